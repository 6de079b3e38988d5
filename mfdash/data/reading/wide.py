"""A matrix: users down, items across, and blanks or zeros for the gaps."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.data.dataset import Kind
from mfdash.data.question import Question
from mfdash.data.reading import contents, scales
from mfdash.data.reading.numbers import as_numbers, is_blank
from mfdash.data.reading.options import Options
from mfdash.data.reading.rows import Rows, read_ids
from mfdash.data.reading.table import Table, as_strings, distinct, stripped
from mfdash.data.reading.vocabulary import fits, words
from mfdash.data.report import Report
from mfdash.errors import InputError

_SUMMARIES = ("total", "grand total", "sum", "mean", "average")
_JUDGED = 24


def find_layout(table: Table, options: Options) -> str:
    if options.layout:
        return options.layout
    label, names = _split(table)
    named = [name for name in names[:_JUDGED] if fits(table.written(name), "user", "item", "rating", "count", "time")]
    is_long = any(fits(name, "user", "item") for name in named) and (len(names) < _JUDGED or len(named) > 1)
    if options.item is not None or options.value is not None or is_long or len(names) < 2:
        return "long"
    samples = [table.sample(name)[:1000] for name in names[:: 1 + len(names) // _JUDGED]]
    text = pd.concat(samples)
    cells, blank = as_numbers(text).reshape(len(samples), -1), is_blank(text).reshape(len(samples), -1)
    used = ~blank.all(axis=0)
    cells, blank = cells[:, used], blank[:, used]
    ticks = text.str.lower().isin(["x", "true", "false"]).to_numpy().reshape(len(samples), -1)[:, used]
    if not cells.size or (np.isnan(cells) & ~blank & ~ticks).mean() > 0.1:
        return "long"
    gaps = blank | ticks | (cells == 0) | (cells == 99)
    tops = np.where(gaps, 0, np.abs(np.nan_to_num(cells))).max(axis=1)
    one_scale = tops.max() <= max(10, 2 * np.median(tops))
    is_gappy = np.mean(gaps.mean(axis=1) > 0.1) > 0.6
    if label is not None and (is_gappy or (one_scale and len(names) > 2 and bool(table.header))):
        is_transposed = fits(label, "item", "title") and not fits(label, "user") and words(label) != "name"
        is_transposed &= not fits(table.sample(label)[0], "user")  # pandas names the rows on a line of their own
        return "wide-transposed" if is_transposed else "wide"
    if len(names) > 5 and (is_gappy or one_scale):
        return "wide"
    if label is None and len(names) > 3 and one_scale and is_gappy:
        choices = {"one rating a row": "long", "one user a row, with items across": "wide"}
        raise Question(f"What is a row of {table.name}?", "layout", choices)
    return "long"


def _split(table: Table) -> tuple[str | None, list[str]]:
    """The column that labels the rows, if there is one, and the columns of values."""
    names = table.names if table.header else list(table.places)
    if len(names) > 2 and table.header and not table.written(names[0]) and fits(names[1], "user"):
        names = names[1:]  # pandas's index
    labels = contents.filled(table, names[0])
    labels = labels[labels != table.written(names[0])]
    is_named = bool(table.header) and (not table.written(names[0]) or fits(names[0], "user"))
    numbers = contents.numbers(table, names[0])
    are_ids = numbers is None or is_named or (not (numbers % 1).any() and len(labels) == len(table.sample(names[0])))
    few = numbers is not None and len(labels) < 10 and not is_named and not (np.diff(numbers) > 0).all()
    if len(labels) and labels.nunique() >= 0.95 * len(labels) and are_ids and not few:
        return names[0], names[1:]
    return None, names


def read_wide(table: Table, transposed: bool, options: Options, report: Report) -> tuple[Rows, Kind]:
    label, names = _split(table)
    if label is None and options.layout and table.header and contents.numbers(table, names[0]) is None:
        label, names = names[0], names[1:]
    names = [name for name in names if words(name) not in _SUMMARIES]
    if not names:
        raise InputError(f"{table.name} has no columns of values, so it is no matrix.")
    places, text = distinct(pa.chunked_array([part for name in names for part in _strings(table[name]).chunks]))
    places, numbers = places.reshape(len(names), -1), as_numbers(text, options.decimal).astype(np.float32)
    numbers[text.str.lower().isin(["x", "true"])], numbers[text.str.lower() == "false"] = 1, 0
    if label is None and _counts_the_rest(numbers[places[:, :200]]):
        report.notes.append("The first column counts each row's ratings, and is left out.")
        names, places = names[1:], places[1:]
    numbered = pd.RangeIndex(1, len(table) + 1) if table.row_labels is None else table.row_labels
    labels = table[label] if label else pa.chunked_array([pa.array(numbered.astype("str"))])
    down, down_ids = read_ids(labels)
    spelled = stripped(labels)
    is_data = ~(spelled.str.lower().isin(_SUMMARIES) | (spelled == (label or "\0"))).to_numpy()
    first = int(table.row_labels is None)
    across_names = [table.written(name) or str(at + first) for at, name in enumerate(names)]
    across, across_ids = read_ids(pa.chunked_array([across_names]))

    counts = np.bincount(places[:, is_data & (down >= 0)].ravel(), minlength=len(text))
    gaps = _gaps(numbers, counts, bool(counts[is_blank(text)].sum() > 0.01 * counts.sum()), options)
    report.notes.append(
        f"Read as a matrix with {'items down and users' if transposed else 'users down and items'} across; each value "
        f"counts as a row. Gaps are {' or '.join(['blank', *(f'{gap:g}' for gap in gaps)])}."
    )
    row, column = np.nonzero((~is_blank(text) & ~np.isin(numbers, gaps))[places].T & is_data[:, None])
    value = numbers[places[column, row]]
    sides = [(down_ids, down[row]), (across_ids, across[column])][:: -1 if transposed else 1]
    # Each value gets a row of its own, so that the report can quote it.
    quoted = [pa.DictionaryArray.from_arrays(np.maximum(at, 0), pa.array(ids.to_numpy())) for ids, at in sides]
    cells = pa.table([*quoted, pa.DictionaryArray.from_arrays(places[column, row], text.to_numpy())], names=list("uiv"))
    melted = Table(table.name, cells, None, table.lines[row])
    origin = np.arange(len(row), dtype=np.int32)
    rows = Rows(sides[0][0], sides[1][0], sides[0][1], sides[1][1], value, None, None, origin, (melted,))
    rows = rows.without(report, {"no id": (rows.user < 0) | (rows.item < 0), "not a number": np.isnan(value)})
    kind = options.kind or scales.judge_kind("the cells", *scales.tally(rows.value))
    return rows.without(report, {"a count of 0 or less": rows.value <= 0} if kind == "events" else {}), kind


def _strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column if column.type == pa.string() else as_strings(column).cast(pa.string())


def _counts_the_rest(cells: np.ndarray) -> bool:
    rest = cells[1:]
    return bool(np.mean(cells[0] == (~np.isnan(rest) & (rest != 99)).sum(axis=0)) > 0.9)


def _gaps(numbers: np.ndarray, counts: np.ndarray, has_blanks: bool, options: Options) -> list[float]:
    """The numbers that stand for a gap. A matrix with no other way to show one shows it by 0."""
    if options.marks is not None:
        return options.marks
    found = pd.Series(counts[counts > 0]).groupby(numbers[counts > 0]).sum()
    levels, counts = found.index.to_numpy(np.float64), found.to_numpy()
    marks = scales.placeholders(levels)
    if has_blanks or marks or 0 not in levels:
        return scales.unrated_marks(levels, counts)
    is_centred = levels[0] < 0 and len(levels) > 3 and found[0] < 3 * found.drop(0).max()
    return [] if is_centred else [0.0]
