"""Files in, `Dataset` out."""

import warnings
from dataclasses import replace
from typing import Any

import pandas as pd

from mfdash.data import times
from mfdash.data.charges import on_charges
from mfdash.data.dataset import Dataset
from mfdash.data.ids import as_text, spelled_like
from mfdash.data.reading.catalogue import is_shopify_catalogue, sold_out, variants
from mfdash.data.reading.inferring.like import same_column
from mfdash.data.reading.inferring.roles import Roles
from mfdash.data.reading.opening.files import open_main, open_table
from mfdash.data.reading.options import Options, earlier
from mfdash.data.reading.pipeline import read_all
from mfdash.data.reading.table import Table
from mfdash.data.report import Report
from mfdash.data.schema import ROLES
from mfdash.data.source import LIMITS, Limits, Source
from mfdash.errors import InputError

_PAIR_ROLES = ("user", "item", "time")


def read(
    source: Source,
    items: Source | None = None,
    users: Source | None = None,
    *,
    implicit: Source | None = None,
    **options: Any,
) -> Dataset:
    """Ratings or events, with optional files of items, users, and views or purchases.

    `source` is a path, a table of pandas, Polars or Arrow, a sparse matrix, a database address, or a list of these
    with the same columns. How to read it is worked out, and kept as `data.schema`. Any of it can be said:

        like                            a model, a data set or a Schema: read as that was, with no guessing
        user, item, value, time, title, event, weight, order, price, total, clock, status, cancelled
                                        a column's name or position, or False for none
        kind                            "ratings" or "events"
        layout                          "long", "baskets", "histories", "wide" (users down) or "wide-transposed"
        member                          the file of a zip, or the sheet of a workbook
        query                           the SQL that gives the rows of a database
        encoding, separator             such as "cp1250" and ";"
        day_first, year_first           whether 01/02/2024 is in February, and 24-01-05 in 2024
        decimal                         "." or ","
        unrated                         the values that mean "seen but not rated"; [] for none
        anonymous                       the user ids that stand for nobody; [] for none
        event_weights                   such as {"view": 1, "purchase": 10, "meh": "rejection"}
        min_user_rows, min_item_rows    leave out thinner users and items
        drop_items                      ids or titles to leave out, such as postage and fees
        since, until                    a range of dates, both included
        limits                          a `mfdash.data.source.Limits`

    Where a file is ambiguous, an `InputError` asks, and names the argument that answers.
    """
    data, report = read_with_report(source, items, users, implicit=implicit, **options)
    is_first = options.get("like") is None  # a later file's charges have been decided on
    for warning in report.warnings + (on_charges(data, "drop_items=") if is_first else []):
        warnings.warn(warning, stacklevel=2)
    return data


def read_with_report(
    source: Source,
    items: Source | None = None,
    users: Source | None = None,
    *,
    implicit: Source | None = None,
    **options: Any,
) -> tuple[Dataset, Report]:
    """`read`, and what it did: the role of each column, and every row that it skipped."""
    report = Report()
    data = read_all(source, items, users, implicit, Options.of(options), report)
    if options.get("like") is not None and isinstance(before := earlier(options["like"]), Dataset):
        spelled: dict[str, Any] = {
            name: spelled_like(getattr(before, name), getattr(data, name)) for name in ("users", "items")
        }
        data = replace(data, **{name: ids for name, ids in spelled.items() if ids.is_unique})
    return data, report


def read_table(source: Source, header: bool = True, limits: Limits = LIMITS) -> pd.DataFrame:
    """The cells of any file that `read` takes, as text. With `header=False`, a row of names is one more row."""
    table = open_table(source, "main", limits)
    return table.whole_frame() if header else _with_names(table)


def _with_names(table: Table) -> pd.DataFrame:
    frame = table.whole_frame()
    names = [pd.DataFrame([[table.written(name) for name in frame]], columns=frame.columns)] if table.header else []
    return pd.concat([*names, frame], ignore_index=True).set_axis(range(frame.shape[1]), axis=1)


def read_ids(source: Source, known: pd.Index, limits: Limits = LIMITS, in_stock: bool = False) -> list[str]:
    """A list of ids from a file: its one row, or the column that holds most of those that are `known`.

    With `in_stock`, the rows whose quantity says that they are sold out are left out.
    """
    columns, problem = [], None
    for separator in (None, "\t"):  # a line may be one title, commas and all
        try:
            table = open_main(source, Options(layout="long", limits=limits, separator=separator))[1]
        except InputError as error:
            problem = problem or error
            continue
        if in_stock and is_shopify_catalogue(table):
            return variants(table, known, in_stock=True).frame()["SKU"].to_list()
        if in_stock and (out := sold_out(table)).any():
            table = replace(table, cells=table.cells.filter(~out), lines=table.lines[~out], short={})
        cells = _with_names(table)
        columns += [as_text(column[column != ""]) for _, column in (cells.T if len(cells) == 1 else cells).items()]
    if problem and not any(len(ids.intersection(known)) for ids in columns):
        raise problem
    ids = max((spelled_like(known, ids) for ids in columns), key=lambda ids: len(ids.intersection(known)))
    is_headed = len(ids) > 1 and ids[0] not in known and not any(map(str.isdigit, ids[0]))
    return ids[int(is_headed) :].to_list()


def read_pairs(source: Source, like: Dataset | None = None, **options: Any) -> pd.DataFrame:
    """user, item[, time] for every row of a file, in its order, to predict for. Times are read as those of `like`."""
    said = Options.of({"layout": "long"} | options)
    table = open_main(source, said)[1]
    columns = _pair_roles(table, like, said)
    frame = table.whole_frame()
    frame = frame[(frame[columns["user"]] != columns["user"]) | (frame[columns["item"]] != columns["item"])]
    pairs = pd.DataFrame({role: frame[name].array for role, name in columns.items()})
    if "time" in pairs:
        pairs["time"] = times.as_seconds(pairs["time"], like, said.day_first).view("datetime64[s]")
    return pairs


def pair_columns(pairs: pd.DataFrame, like: Dataset) -> pd.DataFrame:
    """user, item[, time]: the caller's own columns, found as `read` finds them, with their cells as they are."""
    own = {role: role for role in _PAIR_ROLES if role in pairs}
    if len(own) in (3, pairs.shape[1]) or pairs.empty:
        return pairs
    head = pairs.iloc[:: 1 + len(pairs) // 10_000].reset_index(drop=True)
    table = open_table(head, "main", LIMITS)
    labels = {name: label for label in pairs for name in table.places if name == str(label).strip()}
    labels = labels if table.header else dict(zip(table.places, pairs, strict=False))
    return pd.DataFrame({role: pairs[labels[name]] for role, name in _pair_roles(table, like, Options.of(own)).items()})


def _pair_roles(table: Table, like: Dataset | None, said: Options) -> dict[str, str]:
    """The columns of the model's own data come first, where the table has them."""
    before = like.schema.roles if like is not None and like.schema and like.schema.header else {}
    answers: dict[str, Any] = {role: role in _PAIR_ROLES and same_column(table, before.get(role)) for role in ROLES}
    said = replace(said, **{role: answer for role, answer in answers.items() if getattr(said, role) is None})
    return {role: name for role, name in Roles(table, said).taken.items() if role in _PAIR_ROLES}
