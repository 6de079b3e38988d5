"""Numbers as people write them: 4,5 or 1 234 or "4 stars". The decimal mark is settled over the whole column."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.data.question import Question
from mfdash.data.reading.vocabulary.marks import BLANKS

_PLAIN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_WITH_UNIT = r"^[$€£¥]? ?([+-]?\d[\d.,' ]*?)(?: ?/ ?\d+| out of \d+.*| ?[%$€£★星分]| [^\d\s]{1,12}| ?stars?)$"
_THOUSANDS = r"[+-]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+"


def is_blank(text: pd.Series) -> np.ndarray:
    return text.str.lower().isin(BLANKS).to_numpy()


def as_numbers(text: pd.Series, decimal: str | None = None, counts: bool = False) -> np.ndarray:
    """float64, NaN for whatever is no finite number. Among `counts`, 1,200 is not taken for 1.2 without asking."""
    places, spellings = pd.factorize(text)
    text = pd.Series(spellings)
    if decimal != "," and not text.str.contains(r"\.\d{3}$").any():
        with suppress(pa.ArrowInvalid):  # a clean column takes one cast
            return _finite(text)[places]
    text = _bare(text)
    grouping = "." if (decimal or _decimal_mark(text, counts)) == "," else ","
    grouped = text.str.fullmatch(_THOUSANDS.format(grouping) + r"(?:[.,]\d+)?")
    text = text.where(~grouped, text.str.replace(grouping, "", regex=False)).str.replace(",", ".", regex=False)
    return _finite(text.where(text.str.fullmatch(_PLAIN)))[places]


def _bare(text: pd.Series) -> pd.Series:
    """Without units, currencies and spaces between thousands, and with any minus in front."""
    if text.str.fullmatch(r"-?[\d.,]*").all():
        return text
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("−", "-")
    text = text.str.replace(r"^(-?)(?:[A-Z]{0,2}[$€£¥₹]|[A-Z]{3} ) ?|^'", r"\1", regex=True)
    text = text.str.replace(_WITH_UNIT, r"\1", regex=True)
    text = text.str.replace(r"^\([$€£¥]?([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)
    for _ in ("thousands", "millions"):
        text = text.str.replace(r"(\d)[ '](\d{3})\b", r"\1\2", regex=True)
    return text


def decimal_mark(text: pd.Series, counts: bool) -> str | None:
    """None where no number has a mark."""
    marked = text.str.contains(r"\d[.,]\d")
    return _decimal_mark(_bare(text), counts) if marked.any() else None


def _finite(text: pd.Series) -> np.ndarray:
    numbers = np.asarray(pa.array(text).cast(pa.float64()), np.float64)
    return np.where(np.abs(numbers) < 1e30, numbers, np.nan)


def _decimal_mark(text: pd.Series, counts: bool) -> str:
    marked = text[text.str.fullmatch(r"[+-]?\d[\d.,]*[.,]\d+")]
    either = marked.str.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
    if marked.empty:
        return "."
    if not either.all():
        clear = marked[~either]
        commas = clear.str.fullmatch(r"[^,]*,\d+|[^,]*\.\d{3}\.\d{3}")
        return "," if commas.mean() > 0.5 else "."
    mark, other = (",", ".") if "," in marked.iloc[0] else (".", ",")
    whole = text[text.str.fullmatch(r"\d+")].str.len()
    if whole.max() == 3:  # 950 beside 1,234
        return other
    if counts and whole.max() < 3:
        question = f"Does {marked.iloc[0]} mean {marked.iloc[0].replace(mark, '')}, or is it a number with decimals?"
        raise Question(question, "decimal", {"it is in thousands": other, "it has decimals": mark})
    return mark
