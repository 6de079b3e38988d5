"""Cells that are not what their column holds: blanks, guests, rows of totals, and charges among the products."""

import re

from mfdash.data.reading.vocabulary.spelling import any_of, words

BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n", "-", "--", "?", "."}
UNSET = ["(not set)", "undefined", "#n/a"]  # no id, however rare
GUESTS = ["guest", "anonymous", "gast", "invité", "invitado", "ospite", "laufkunde", "cash customer", "guest customer"]
GUESTS += [f"walk{mark}in{noun}" for mark in "- " for noun in ("", " customer")]
NOBODY = [*BLANKS - {""}, *UNSET, *GUESTS, "anon", "unknown", "cash"]  # no id, if it has far more rows than any other
ROUNDED_ID = r"\d(?:[.,]\d+)?E\+\d+"  # what a spreadsheet makes of a barcode
NOBODY_NUMBERS = r"0+|-1|-?9{4,}|0{8}-[0-]+"
FLAGS = dict.fromkeys(["0", "0.0", "false", "no", "n", "f"], False) | dict.fromkeys(
    ["1", "1.0", "true", "yes", "y", "t"], True
)
_SUMMARY = re.compile(any_of("(grand|sub)_totals? totals? sum summe gesamt(summe)? mean average итого 合计 总计 合計"))
CHARGE_WORD = any_of(
    "postage carriage shipping delivery freight handling fees? charges? surcharge commission discounts? coupon "
    "adjust(ments?)? manual tips? gratuity tax vat rounding donation insurance protection samples versand(kosten)? "
    "custom_amount porto rabatt pfand livraison envio"
)
_BESIDE_CHARGE = any_of(
    "bank amazon dotcom paypal card service standard express next day international extra bad debt order package gift "
    "wrap(ping)? and of for de frais gastos amount costs? sales flat rate free local"
)
_EITHER = f"(?:{_BESIDE_CHARGE}|{CHARGE_WORD})"
_CHARGE_LINE = re.compile(rf"(?=.*\b{CHARGE_WORD}\b){_EITHER}( {_EITHER}| \d+){{0,6}}|\w+ commission")


def is_summary(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(words(cell)))


def is_charge(title: str) -> bool:
    """Whether a line is postage, a fee or an adjustment. "Postage stamp album" is a product."""
    return bool(_CHARGE_LINE.fullmatch(words(title)))
