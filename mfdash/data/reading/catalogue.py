"""A shop's file of products: what is sold out, and Shopify's export as a plain file of items.

Shopify's has a row for each variant and for each further picture, and describes a product on its first row alone. Most
of its columns, such as weights and tax flags, say nothing of taste.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.data.ids import among
from mfdash.data.reading.known import columns_called
from mfdash.data.reading.numbers import as_numbers
from mfdash.data.reading.table import Table, stripped
from mfdash.data.reading.vocabulary.names import ranked

_HANDLE, _NO_OPTION = "handle|url handle", "Default Title"


def sold_out(table: Table) -> np.ndarray:
    """A mask of the rows whose quantity in stock is 0 or less, unless the shop sells them regardless."""
    names = ranked(table.names, "stock")
    out = as_numbers(stripped(table[names[0]])) <= 0 if names else np.zeros(len(table), bool)
    for listed, regardless in (("variant inventory tracker", ""), ("variant inventory policy", "continue")):
        for name in columns_called(table, listed):
            out &= (stripped(table[name]) != regardless).to_numpy()
    return out


def is_shopify_catalogue(table: Table) -> bool:
    return all(columns_called(table, name) for name in (_HANDLE, "title", "option1 value"))


def variants(table: Table, known: pd.Index, in_stock: bool = False) -> Table:
    """A row for each variant that is on sale or among the `known` items; with `in_stock`, that can be bought now."""

    def cells(listed: str) -> pd.Series:
        names = columns_called(table, listed)
        return stripped(table[names[0]]) if names else pd.Series("", range(len(table)), dtype="str")

    def of_product(listed: str) -> pd.Series:
        return cells(listed).groupby(cells(_HANDLE)).transform("first")

    first, second, third = (cells(f"option{number} value") for number in (1, 2, 3))
    options = (first.replace(_NO_OPTION, "") + " / " + second + " / " + third).str.replace("( / )+$", "", regex=True)
    title = of_product("title") + (" - " + options).where(options != "", "")  # as an order's line names it
    sku = cells("variant sku|sku").str.removeprefix("'")
    by_title = (sku == "") | (among(pd.Index(title), known) & ~among(pd.Index(sku), known))
    facts = {
        "Product type": of_product("type"),
        "Product category": of_product("product category").str.replace(r"^.*> |^Uncategorized$", "", regex=True),
        "Tags": of_product("tags"),
        "Vendor": of_product("vendor"),
    }
    columns = {"SKU": sku.where(~by_title, title), "Title": title}
    columns |= {name: column for name, column in facts.items() if column.nunique() > 1}
    is_on_sale = ~of_product("status").str.lower().isin(["draft", "archived"])
    wanted = is_on_sale & ~sold_out(table) if in_stock else is_on_sale | among(pd.Index(columns["SKU"]), known)
    rows = np.flatnonzero((first != "") & wanted)
    found = table.regrown({name: pa.array(column.iloc[rows]) for name, column in columns.items()}, rows)
    note = f"{table.name} is a Shopify product export. Each variant is an item; drafts that never sold are left out."
    return replace(found, notes=[*table.notes, note])
