"""Files in, `Dataset` out."""

from typing import Any

import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.ids import as_text
from mfdash.data.reading.files import open_table
from mfdash.data.reading.options import Options
from mfdash.data.reading.pipeline import pairs_of, read_all
from mfdash.data.report import Report
from mfdash.data.source import LIMITS, Limits, Source


def read(
    source: Source,
    items: Source | None = None,
    users: Source | None = None,
    *,
    implicit: Source | None = None,
    **options: Any,
) -> Dataset:
    """Ratings or events from a path or a DataFrame, with optional files of items, users, and views or purchases.

    Everything else is worked out from the file, or can be said:

        user, item, value, time, weight, event, title   a column's name or position, or False for none
        kind                            "ratings" or "events"
        layout                          "long", "wide" (users down) or "wide-transposed" (items down)
        member                          the file of a zip, or the sheet of a workbook
        day_first                       whether 01/02/2024 is the first of February
        decimal                         "." or ","
        unrated                         the values that mean "seen but not rated"; [] for none
        event_weights                   such as {"view": 1, "purchase": 10}
        min_user_rows, min_item_rows    leave out thinner users and items
        drop_items                      ids or titles to leave out, such as postage and fees
        since, until                    a range of dates, both included
        limits                          a `mfdash.data.source.Limits`

    Where a file is ambiguous, an `InputError` asks, and names the argument that answers.
    """
    return read_with_report(source, items, users, implicit=implicit, **options)[0]


def read_with_report(
    source: Source,
    items: Source | None = None,
    users: Source | None = None,
    *,
    implicit: Source | None = None,
    **options: Any,
) -> tuple[Dataset, Report]:
    """`read`, and what it did: the role of each column, and every row skipped or merged."""
    report = Report()
    return read_all(source, items, users, implicit, Options.of(options), report), report


def read_table(source: Source, header: bool = True, limits: Limits = LIMITS) -> pd.DataFrame:
    """The cells of any file that `read` takes, as text. With `header=False`, a row of names is one more row."""
    table = open_table(source, "main", limits)
    frame = table.whole_frame()
    if header:
        return frame
    names = [pd.DataFrame([[table.written(name) for name in frame]], columns=frame.columns)] if table.header else []
    return pd.concat([*names, frame], ignore_index=True).set_axis(range(frame.shape[1]), axis=1)


def read_ids(source: Source, known: pd.Index, limits: Limits = LIMITS) -> list[str]:
    """A list of ids from a file: its one row, or the column that holds most of those that are `known`."""
    cells = read_table(source, header=False, limits=limits)
    columns = [as_text(column[column != ""]) for _, column in (cells.T if len(cells) == 1 else cells).items()]
    ids = max(columns, key=lambda ids: len(ids.intersection(known)))
    is_headed = len(ids) > 1 and ids[0] not in known and not any(map(str.isdigit, ids[0]))
    return ids[int(is_headed) :].to_list()


def read_pairs(source: Source, like: Dataset | None = None, **options: Any) -> pd.DataFrame:
    """user, item[, time] for every row of a file, in its order, to predict for. Times are read as those of `like`."""
    said = Options.of(options)
    return pairs_of(open_table(source, "main", said.limits), like, said)
