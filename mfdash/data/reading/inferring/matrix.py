"""Whether a table is a matrix, which column labels its rows, and what stands for a gap."""

import numpy as np
import pandas as pd

from mfdash.data.question import Question
from mfdash.data.reading.applying import shapes
from mfdash.data.reading.inferring import contents, scales
from mfdash.data.reading.numbers import as_numbers, is_blank
from mfdash.data.reading.options import Options
from mfdash.data.reading.table import Table
from mfdash.data.reading.vocabulary.marks import is_summary
from mfdash.data.reading.vocabulary.names import fits
from mfdash.data.reading.vocabulary.spelling import words
from mfdash.errors import InputError

_JUDGED = 24


def matrix_layout(table: Table) -> str | None:
    label, names = _split(table)
    named = [name for name in names[:_JUDGED] if fits(table.written(name), "user", "item", "rating", "count", "time")]
    is_long = any(fits(name, "user", "item") for name in named) and (len(names) < _JUDGED or len(named) > 1)
    if len(names) > 3 and all(contents.is_flag(table, name) and not table.is_empty(name) for name in names[:_JUDGED]):
        is_long = False  # products are called beer and wine, as columns of items are
    if is_long or len(names) < 2:
        return None
    samples = [table.sample(name)[:1000] for name in names[:: 1 + len(names) // _JUDGED]]
    text = pd.concat(samples)
    cells, blank = as_numbers(text).reshape(len(samples), -1), is_blank(text).reshape(len(samples), -1)
    used = ~blank.all(axis=0)
    cells, blank = cells[:, used], blank[:, used]
    ticks = text.str.lower().isin(list(shapes.TICKS)).to_numpy().reshape(len(samples), -1)[:, used]
    if not cells.size or (np.isnan(cells) & ~blank & ~ticks).mean() > 0.1:
        return None
    gaps = blank | ticks | (cells == 0) | (cells == 99)
    tops = np.where(gaps, 0, np.abs(np.nan_to_num(cells))).max(axis=1)
    one_scale = tops.max() <= max(10, 2 * np.median(tops))
    is_gappy = np.mean(gaps.mean(axis=1) > 0.1) > 0.6
    if label is not None and (is_gappy or (one_scale and len(names) > 2 and bool(table.header))):
        is_transposed = fits(label, "item", "title") and not fits(label, "user") and words(label) != "name"
        is_transposed &= not fits(table.sample(label)[0], "user")  # pandas names the rows on a line of their own
        return "wide-transposed" if is_transposed else "wide"
    if (len(names) > 5 and (is_gappy or one_scale)) or (len(names) > 2 and ticks.all()):
        return "wide"
    if label is None and len(names) > 3 and one_scale and is_gappy:
        choices = {"one rating a row": "long", "one user a row, with items across": "wide"}
        raise Question(f"What is a row of {table.name}?", "layout", choices)
    return None


def _split(table: Table) -> tuple[str | None, list[str]]:
    """The column that labels the rows, if there is one, and the columns of values."""
    names = table.names if table.header else list(table.places)
    if len(names) > 2 and table.header and not table.written(names[0]) and fits(names[1], "user"):
        names = names[1:]  # pandas's index
    labels = contents.filled(table, names[0])
    labels = labels[labels != table.written(names[0])]
    is_named = bool(table.header) and (not table.written(names[0]) or fits(names[0], "user", "order"))
    numbers = contents.numbers(table, names[0])
    are_ids = numbers is None or is_named or (not (numbers % 1).any() and len(labels) == len(table.sample(names[0])))
    few = numbers is not None and len(labels) < 10 and not is_named and not (np.diff(numbers) > 0).all()
    if len(labels) and labels.nunique() >= 0.95 * len(labels) and are_ids and not few:
        return names[0], names[1:]
    return None, names


def as_long(table: Table, layout: str, options: Options) -> tuple[Table, list[float]]:
    """Also returns the numbers that stand for a gap."""
    label, names = _split(table)
    if label is None and options.layout and table.header and not contents.is_flag(table, names[0]):
        label, names = (names[0], names[1:]) if contents.numbers(table, names[0]) is None else (None, names)
    names = [name for name in names if not is_summary(name)]
    if not names:
        raise InputError(f"{table.name} has no columns of values, so it is no matrix.")
    places, text = shapes.matrix_cells(table, tuple(names))
    numbers, notes = as_numbers(text, options.decimal).astype(np.float32), []
    if label is None and len(names) > 1 and _counts_the_rest(numbers[places[:, :200]]):
        notes.append("The first column counts each row's ratings, and is left out.")
        names, places = names[1:], places[1:]
        table.judged["matrix_cells", tuple(names)] = places, text
    counts = np.bincount(places[:, (shapes.matrix_labels(table, label) != "").to_numpy()].ravel(), minlength=len(text))
    has_blanks = bool(counts[is_blank(text)].sum() > 0.01 * counts.sum())
    gaps = _gaps(numbers, counts, has_blanks) if options.marks is None else [float(gap) for gap in options.marks]
    long = shapes.melted(table, label, names, layout == "wide-transposed", gaps, options.decimal)
    long.notes = [*table.notes, *notes, f"Gaps are {' or '.join(['blank', *(f'{gap:g}' for gap in gaps)])}."]
    return long, gaps


def _counts_the_rest(cells: np.ndarray) -> bool:
    rest = cells[1:]
    return bool(np.mean(cells[0] == (~np.isnan(rest) & (rest != 99)).sum(axis=0)) > 0.9)


def _gaps(numbers: np.ndarray, counts: np.ndarray, has_blanks: bool) -> list[float]:
    """A matrix with no other way to show a gap shows it by 0."""
    found = pd.Series(counts[counts > 0]).groupby(numbers[counts > 0]).sum()
    levels, counts = found.index.to_numpy(np.float64), found.to_numpy()
    marks = scales.far_marks(levels)
    if has_blanks or marks or 0 not in levels:
        return scales.unrated_marks(levels, counts)
    is_centred = levels[0] < 0 and len(levels) > 3 and found[0] < 3 * found.drop(0).max()
    return [] if is_centred else [0.0]
