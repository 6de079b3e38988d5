"""Lines that are lists of items, such as a basket a line, perhaps after a label or two.

Columns of a table each hold their own sort of thing. Here every position holds the same sort, and lengths vary.
"""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mfdash.data.ids import SPACES
from mfdash.data.reading.options import Options
from mfdash.data.reading.table import ABOVE, Table, distinct, lines_finding, matching, numbered
from mfdash.data.reading.vocabulary.marks import BLANKS, is_summary
from mfdash.data.reading.vocabulary.names import fits
from mfdash.data.schema import named
from mfdash.errors import InputError

ITEMS = "items"
Lines = list[list[str]]

_DATE = re.compile(r"\d{1,4}[./-]\w{1,3}[./-]\d{1,4}([ T].*)?")
_DECIMAL, _WHOLE, _HAS_DIGIT = re.compile(r"-?\d*[.,]\d+"), re.compile(r"-?\d+"), re.compile(r"(?s)\D*\d.*")
_SPOILED = re.compile(r"\d+\.0")  # pandas writes whole numbers so, in a column that has gaps
_JUDGED_LINES, _JUDGED_CELLS, _TOP_LINES, _MOST_LABELS = 3000, 300, 8, 3
_FEW_ITEMS, _MOST_STRAYS = 50, 12


@dataclass(frozen=True)
class _Shape:
    start: int  # the first line of data
    header: list[str] | None
    margin: int  # the empty columns on the left
    labels: int  # the fields before the items
    body: Lines


def are_lists(lines: Lines, options: Options) -> bool:
    """Whether the first lines of a file are lists, unless the caller has said."""
    if options.like and options.like.roles:
        return options.like.item_separator == "" and _shape(lines) is not None
    has_columns = options.layout is None and (options.item is not None or options.value is not None)
    if has_columns or options.layout not in (None, "baskets", "histories"):
        return False
    shape = _shape(lines)
    if shape is None or not shape.body:
        return False
    items = [line[shape.labels :] for line in shape.body]
    return hold_items(items) or (options.layout is not None and max(map(len, items)) > 1)


def hold_items(lines: Lines, strict: bool = False) -> bool:
    """With `strict`, only if the same items turn up in different positions."""
    gappy, lines = [line for line in lines if "" in line], [[cell for cell in line if cell] for line in lines]
    lines = [line for line in lines if line]
    cells, lengths = Counter(cell for line in lines for cell in line), Counter(map(len, lines))
    if len(lines) < 3 or _share(list(cells), _DECIMAL) > 0.1:
        return False
    numeric, repeating = _share(list(cells), _WHOLE) > 0.5, fmean(len(set(line)) < len(line) for line in lines)
    if (len(cells) <= 11 and repeating > 0.3) or (len(gappy) > len(lines) / 10 and (numeric or repeating > 0.1)):
        return False  # a matrix
    columns = [column for place in range(4) if len(column := _column(lines, place)) >= max(2, len(lines) / 10)]
    if len(columns) < 2 or not all(_alike(column, columns[0]) for column in columns):
        return False
    shared = [_shared(column, cells) for column in columns]
    usual, share = lengths.most_common(1)[0][0], lengths.most_common(1)[0][1] / len(lines)
    if share > 0.9:
        return usual >= (5 if numeric else 3) and repeating < 0.3 and min(shared) > 0.5 and len(lines) > 5
    all_varied = all(len(set(column)) > 0.6 * len(column) for column in columns)
    is_ragged = share < 0.7 and len(lengths) > 2 and not gappy
    return (median(shared) > 0.3 and min(shared) > 0.1) or (is_ragged and all_varied and not strict)


def folded(name: str, fields: pa.ListArray, lines: np.ndarray, options: Options) -> Table:
    """A table of each line's labels, and then its items in one column. `fields` has the fields of every line."""
    shape = _shape(pc.list_slice(fields[:_JUDGED_LINES], 0, _JUDGED_CELLS).to_pylist())
    if shape is None:
        raise InputError(f"{name} has the header of a table, where a list of items on each line was expected.")
    labels = max(shape.labels, int(options.layout == "histories"))
    if options.like and options.like.roles:
        labels = options.like.columns.index(options.like.roles["item"])
    line, cells = np.asarray(pc.list_parent_indices(fields)), pc.utf8_trim(fields.flatten(), SPACES)
    place = np.arange(len(line)) - np.searchsorted(line, np.arange(len(fields)))[line] - shape.margin
    filled = ~np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(list(BLANKS))))
    kept = np.bincount(line[filled], minlength=len(fields)) > 0
    edges = _edges(fields, kept, shape)
    kept[: shape.start] = False
    kept[[at for found in edges.values() for at in found]] = False
    if not kept.any():
        raise InputError(f"{name} has no rows.")
    columns = []
    for label in range(labels):
        at = np.full(len(fields), -1)
        at[line[place == label]] = np.flatnonzero(place == label)
        columns.append(pc.utf8_rtrim(cells.take(pa.array(at[kept], mask=at[kept] < 0)).fill_null(""), ":"))
    is_item = filled & (place >= labels) & kept[line]
    ends = np.append(0, np.bincount(line[is_item], minlength=len(fields))[kept].cumsum())
    columns.append(pa.ListArray.from_arrays(ends.astype(np.int32), cells.filter(is_item)))
    table = Table(name, numbered(columns), [*((shape.header or []) + [""] * labels)[:labels], ITEMS], lines[kept])
    table.folded = True
    for reason, found in edges.items():
        table.findings += lines_finding(reason, name, {int(lines[at]): " ".join(fields[at].as_py()) for at in found})
    if not options.like and (strays := _strays(cells.filter(is_item), line[is_item])):
        table.warnings.append(
            f"Nothing on these lines of {name} comes with any other line's items, so they may be headings or notes: "
            f"{named([f'line {lines[at]} ({item[:40]})' for at, item in strays.items()])}. They are read as items. To "
            "leave them out, delete them or pass drop_items=."
        )
    return table


def _strays(items: pa.Array, line: np.ndarray) -> dict[int, str]:
    """The lines of words that have nothing to do with the rest, each with its first item. Many are just rare items."""
    if len(items) < _FEW_ITEMS:
        return {}
    item, names = distinct(pa.chunked_array([items]))
    never_in_company = np.bincount(item, np.bincount(line)[line] > 1) == 0
    is_stray = (never_in_company | (np.bincount(item) == 1))[item]
    is_stray &= (np.bincount(line, ~is_stray)[line] == 0) & matching(names, r"\pL\pL")[item]
    if len(np.unique(item[is_stray])) > _MOST_STRAYS:
        return {}
    found, first = np.unique(line[is_stray], return_index=True)
    return dict(zip(found.tolist(), names[item[is_stray][first]], strict=True))


def _edges(fields: pa.ListArray, filled: np.ndarray, shape: _Shape) -> dict[str, list[int]]:
    """The lines that are no data: titles above, comments, and a total below."""
    last, first_fields = np.flatnonzero(filled)[-1:], pc.binary_join(pc.list_slice(fields, 0, 1), "")
    comments = np.flatnonzero(pc.match_substring_regex(first_fields, "^(# |```)"))
    closing = [int(at) for at in last if is_summary(next(filter(None, fields[at].as_py()), ""))]
    return {
        ABOVE: [at for at in range(shape.start - bool(shape.header)) if filled[at]],
        "a comment": comments[comments >= shape.start].tolist(),
        "a row of totals": closing,
    }


def _shape(lines: Lines) -> _Shape | None:
    """None where a line near the top names the columns of an ordinary table."""
    lines = [_tidy(line) for line in lines]
    margin = min((next(at for at, cell in enumerate(line) if cell) for line in lines[_TOP_LINES:] if line), default=0)
    lines = [line[margin:] if not any(line[:margin]) else line for line in lines]
    cells = Counter(cell for line in lines for cell in set(line))
    start, header = 0, None
    for at, line in enumerate(lines[:_TOP_LINES]):
        is_new = all(cells[cell] == 1 for cell in line if cell)
        if (labels := _labels_named(line, is_new)) is not None and len(lines) > at + 1:
            start, header = at + 1, line[:labels]
            break
        if sum(fits(cell) and cells[cell] < 3 for cell in line[:60]) > 1 and any(
            fits(cell, "user", "order", "rating", "count", "time") for cell in line[:60]
        ):
            return None
        if at == start and (
            not line or line[0].startswith(("# ", "```", "%", "@", "sep=")) or _is_title(lines, at, cells)
        ):
            start += 1
    body = [line for line in lines[start:] if line]
    labels = len(header) if header else 0
    while labels < _MOST_LABELS and body and _is_label(body, labels):
        labels += 1
    return _Shape(start, [*header, ITEMS] if header is not None else None, margin, labels, body)


def _tidy(line: list[str]) -> list[str]:
    cells = [cell.strip(SPACES) for cell in line[:_JUDGED_CELLS]]
    cells = ["" if cell.lower() in BLANKS else cell[:-2] if _SPOILED.fullmatch(cell) else cell for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _labels_named(line: list[str], is_new: bool) -> int | None:
    """For a header such as `id, item 1, item 2` or `id, items`, how many names come before those of the items."""
    if not line:
        return None
    counted = [re.fullmatch(r"(\D*)(\d+)", cell) for cell in line]
    for labels in range(min(_MOST_LABELS + 1, len(line) - 1)):
        if all(found := counted[labels:]):
            stems, numbers = {one[1] for one in found if one}, [int(one[2][:9]) for one in found if one]
            in_turn = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
            is_pandas = stems == {""} and len(numbers) > 2 and numbers[0] == 0 and (is_new or labels or len(line) > 5)
            if len(stems) == 1 and in_turn and ((is_new and stems != {""}) or is_pandas):
                return labels
    is_named = is_new and fits(line[-1], "items") and len(line) <= _MOST_LABELS + 1
    return len(line) - 1 if is_named else None


def _is_title(lines: Lines, at: int, cells: Counter[str]) -> bool:
    """A line of words that never come again, where an empty line sets it apart or nearly all else does come again."""
    if any(cells[cell] > 1 or _WHOLE.fullmatch(cell) for cell in lines[at][:1]) or len(lines) < 20:
        return False
    is_apart = [] in lines[at + 1 : 5] and sum(not line for line in lines) < 5
    items = [cell for line in lines[_TOP_LINES:] for cell in line[1:]]
    all_recur = sum(cells[cell] == 1 for cell in items) < len(items) / 200
    is_label = len(lines[at]) > 1 and any(cells[cell] > 1 for cell in lines[at])
    return (is_apart or all_recur) and not is_label


def _is_label(lines: Lines, place: int) -> bool:
    """Whether this field says whose or when the line is, or counts its items."""
    own, following = _column(lines, place), _column(lines, place + 1)
    if len(own) < 0.9 * len(lines) or not following:
        return False
    if _share(own, _DATE) > 0.9 or fmean(line[place:][:1] == [str(len(line) - place - 1)] for line in lines) > 0.9:
        return True
    if place and _share(_column(lines, place - 1), _DATE) < 0.9 and _share(following, _DATE) < 0.9:
        return False
    own = [cell.removesuffix(":") for cell in own]
    rest = Counter(cell for line in lines for cell in line[place + 1 :])
    if len(set(own)) == len(own) > 2 and _share(own, _WHOLE) == 1 and np.all(np.diff(np.array(own, float)) > 0):
        return True
    if not _alike(own, following):
        return True
    if len(set(own)) == len(own) and len(following) - len(set(following)) >= max(5, len(following) / 20):
        return True
    return fmean(cell in rest for cell in own) < 0.02 and fmean(rest[cell] > 1 for cell in following) > 0.5


def _column(lines: Lines, place: int) -> list[str]:
    return [line[place] for line in lines if len(line) > place and line[place]]


def _share(cells: list[str], pattern: re.Pattern[str]) -> float:
    return sum(map(bool, map(pattern.fullmatch, cells))) / max(len(cells), 1)


def _shared(column: list[str], cells: Counter[str]) -> float:
    """How much of a column turns up in another position too."""
    return sum(count for cell, count in Counter(column).items() if cells[cell] > count) / len(column)


def _alike(one: list[str], other: list[str]) -> bool:
    shorter, longer = sorted(sum(map(len, cells)) / len(cells) for cells in (one, other))
    whole = abs(_share(one, _WHOLE) - _share(other, _WHOLE))
    return max(abs(_share(one, _HAS_DIGIT) - _share(other, _HAS_DIGIT)), whole) < 0.6 and longer < 2 * shorter + 2
