"""The layouts that their makers have fixed. To add one, add an entry. Names are as `words` spells them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from mfdash.data.reading.table import Table
from mfdash.data.reading.vocabulary.spelling import words
from mfdash.data.schema import Kind

NETFLIX, MATRIX_MARKET, SPARSE = "a file of the Netflix Prize", "a Matrix Market file", "a sparse matrix"


@dataclass(frozen=True)
class PackedItems:
    """An order's items, all on the order's own row."""

    columns: str  # a pattern for the names of the columns that hold them
    boundary: str  # between two items of one cell. Its group is the start of the second
    fields: Mapping[str, str]  # for each new column, the pattern whose group is its cell


@dataclass(frozen=True)
class KnownLayout:
    name: str
    marks: tuple[str, ...] = ()  # each of these patterns must match a column. With none, the file's first bytes tell
    as_written: bool = False  # the marks match the names exactly as the file has them
    roles: Mapping[str, str] = field(default_factory=dict)  # names, the best first, between bars; "" for none
    kind: Kind | None = None
    event_weights: Mapping[str, float] = field(default_factory=dict)
    placeholders: Mapping[str, str] = field(default_factory=dict)  # by role, a pattern for the ids that stand for none
    child: str = ""  # a column that is filled where a line only repeats a part of another
    packed: PackedItems | None = None
    refusal: str = ""  # for an export that has no items, what to export instead


_WOO_ROLES = {
    "user": "billing email|customer email|email billing|customer user email|customer id|customer user id|customer",
    "item": "item sku|sku|item product id|product id|item name|product name",
    "title": "item name|product name",
    "value": "item quantity|quantity refund|quantity|qty",
    "time": "order date|date|date created",
    "order": "order number|order id|order|number",
    "price": "item cost|item price",
    "total": "item subtotal|item total",
    "status": "order status|status",
    "event": "",
}
_WOO_FIELDS = {
    f"item {name}": rf"(?:^|\|)\s*{name}[:=]([^|]*)" for name in ("name", "sku", "quantity", "total", "refunded_qty")
}
_WOO_PLACEHOLDERS = {"user": "0", "item": "0|unknown_product"}  # a guest, and a product that has been deleted
_WOO = "a WooCommerce order export"
_IN_ORDER = {"user": "user", "item": "item"}

LAYOUTS = (
    KnownLayout(
        "a Shopify order export",
        ("name", "lineitem name|lineitem sku", "lineitem quantity"),
        roles={
            "user": "email|customer id",
            "item": "lineitem sku|lineitem name",
            "title": "lineitem name",
            "value": "lineitem quantity",
            "time": "created at|paid at",
            "order": "name",
            "price": "lineitem price",
            "status": "financial status",
            "cancelled": "cancelled at|canceled at",
            "event": "",
        },
        kind="events",
    ),
    KnownLayout(
        f"{_WOO}, with an order a row",
        ("order id|order number|date created", r"line items|line item 1"),
        roles=_WOO_ROLES,
        kind="events",
        placeholders=_WOO_PLACEHOLDERS,
        packed=PackedItems(r"line items|line item \d+", r";\s*((?:id|name)[:=])", _WOO_FIELDS),
    ),
    KnownLayout(
        "the orders report of WooCommerce Analytics",
        ("order", "product s", "items sold"),
        roles=_WOO_ROLES,
        kind="events",
        packed=PackedItems("product s", r", (-?\d+ ?×)", {"item name": "× ?(.*)", "item quantity": r"^(-?\d+) ?×"}),
    ),
    KnownLayout(
        _WOO,
        (
            "order id|order number",
            "item name|item sku|product name",
            "item quantity|quantity refund|item cost",
            "billing (email|first name)|(email|first name) billing|item product id|quantity refund",
        ),
        roles=_WOO_ROLES,
        kind="events",
        placeholders=_WOO_PLACEHOLDERS,
    ),
    KnownLayout(
        "an export of Magento's order items",
        ("qty ordered", "sku|product id"),
        roles={
            "user": "customer email|customer id",
            "item": "sku|product id|name",
            "title": "name|product name",
            "value": "qty ordered",
            "time": "created at",
            "order": "increment id|order increment id|order id",
            "price": "price|base price",
            "status": "status|state|order status",
            "event": "",
            "weight": "",
        },
        kind="events",
        child="parent item id",
    ),
    KnownLayout(
        "Magento's grid of orders",
        ("purchase point", "bill to name", "grand total base"),
        refusal="Export the table sales_order_item, with each order's increment_id, status and customer_email.",
    ),
    KnownLayout(
        "Square's export of item details",
        ("item", "qty", "price point name|modifiers applied|gross sales", "transaction id|price point name"),
        roles={
            "user": "customer id|customer reference id|customer name",
            "item": "sku|item",
            "title": "item",
            "value": "qty",
            "time": "date",
            "clock": "time",
            "order": "transaction id|payment id",
            "price": "",
            "total": "gross sales|product sales",
            "event": "event type",
        },
        kind="events",
        event_weights={"payment": 1},
    ),
    KnownLayout(
        "Square's export of transactions",
        ("transaction id", "total collected", "gross sales", "description"),
        refusal="Export the Items Detail CSV instead.",
    ),
    KnownLayout(
        "a Google Analytics 4 export",
        ("event name", "user pseudo id", "(items )?item (id|name)"),
        roles={
            "user": "user id|user pseudo id",
            "time": "event timestamp|event date",
            "event": "event name",
            "order": "transaction id|ecommerce transaction id",
        },
        kind="events",
    ),
    KnownLayout(
        "a Google Analytics 4 export with its items nested",
        ("event name", "user pseudo id", "items"),
        refusal="Export it with UNNEST(items), so that each item has a row.",
    ),
    KnownLayout("an Amazon Personalize data set", ("USER_ID", "ITEM_ID", "TIMESTAMP"), as_written=True),
    KnownLayout("a RecBole atomic file", (r".+:token", r".+:(token|float)(_seq)?"), as_written=True),
    KnownLayout("a MovieLens file of ratings", ("userId", "movieId", "rating", "timestamp"), True, kind="ratings"),
    KnownLayout(NETFLIX, roles=_IN_ORDER, kind="ratings"),
    KnownLayout(MATRIX_MARKET, roles=_IN_ORDER),
    KnownLayout(SPARSE, roles=_IN_ORDER),
)
BY_NAME = {layout.name: layout for layout in LAYOUTS}

# The order of the 19 unnamed columns that end each line of MovieLens 100K's u.item.
MOVIELENS_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror Musical "
    "Mystery Romance Sci-Fi Thriller War Western"
)


def recognise(table: Table) -> KnownLayout | None:
    if table.known or not table.header:
        return BY_NAME.get(table.known or "")
    written = table.header[:500]
    spelled = [words(name) for name in written]
    for layout in LAYOUTS:
        names = written if layout.as_written else spelled
        has_items = layout.refusal and {"sku", "product sku", "item"} & set(spelled)
        if layout.marks and not has_items and all(any(re.fullmatch(m, name) for name in names) for m in layout.marks):
            return layout
    return None


def columns_called(table: Table, listed: str) -> list[str]:
    """The columns with these names, in the order of the list."""
    return [name for wanted in listed.split("|") if wanted for name in table.names if words(name) == wanted]
