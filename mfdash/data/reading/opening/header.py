"""Where the table begins among the first rows of a file, and whether its first row holds names."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from mfdash.data.reading.table import ABOVE, lines_finding
from mfdash.data.reading.vocabulary.marks import BLANKS
from mfdash.data.reading.vocabulary.names import fits
from mfdash.data.report import Finding
from mfdash.data.schema import Schema

_NUMBER = re.compile(r"[+-]?[\d.,]*\d(e[+-]?\d+)?|\d{1,4}[./-]\d\d?[./-]\d{1,4}([ T].*)?", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_TITLE_ROWS, _COLUMNS_JUDGED = 40, 60


@dataclass(frozen=True)
class _Column:
    """What a column holds further down."""

    cells: Counter[str]

    @cached_property
    def numbers(self) -> float:
        return self._share(_NUMBER.fullmatch)

    def _share(self, test: Callable[[str], object]) -> float:
        return sum(map(self.cells.__getitem__, filter(test, self.cells))) / self.cells.total()

    def vote(self, cell: str) -> float:
        """Above 0 for a cell that looks like the column's name, below 0 for one that looks like its contents."""
        if cell.lower() in BLANKS or not self.cells:
            return 0
        if _NUMBER.fullmatch(cell):
            return -1 if self.numbers else 0.5
        if self.numbers > 0.8:
            return 1
        if self.cells[cell] > (cell.lower() != cell.upper() and fits(cell)) * self.cells.total() / 3:
            return -1
        if self._share(_DIGIT.search) > 0.8:
            return -0.4 if _DIGIT.search(cell) else 1
        return 0.6 * fits(cell) + 0.3 * (len(self.cells) < self.cells.total() / 8) - 0.2


def find_header(rows: list[list[str]], like: Schema | None = None) -> tuple[int, list[str] | None]:
    """The position of the first row of data, and the names above it."""
    rows = [[cell.strip().strip("\ufeff") for cell in row] for row in rows]
    filled = [at for at, row in enumerate(rows) if sum(map(bool, row)) > 1]
    if not filled:
        top = next((at for at, row in enumerate(rows) if any(row)), None)
        return (top + 1, rows[top]) if top is not None and fits("".join(rows[top]), "items") else (0, None)
    if like and like.roles and like.layout == "long":  # a file of one row gives too little to judge by
        named = [at for at in filled[:_TITLE_ROWS] if {like.roles["user"], like.roles["item"]} <= set(rows[at])]
        if named and len(rows[named[0]]) >= len(rows[filled[-1]]):
            return named[0] + 1, [" ".join(cell.split()) for cell in rows[named[0]]]
        if not like.header and not any(fits(cell, "user") for cell in rows[filled[0]]):
            return next((at for at in filled if len(rows[at]) >= len(like.columns)), filled[0]), None
    width = Counter(len(rows[at]) for at in reversed(filled)).most_common(1)[0][0]
    body = [rows[at] for at in filled[max(1, min(len(filled) // 2, _TITLE_ROWS)) :]]
    first = min(next(place for place, cell in enumerate(row) if cell) for row in body or [rows[filled[0]]])
    judged = range(first, min(width, first + _COLUMNS_JUDGED))
    usual = sorted(sum(map(bool, row)) for row in body)[len(body) // 2] if body else 2
    best, start = None, None
    for order, at in enumerate(filled[:_TITLE_ROWS]):
        row, below = rows[at], [rows[later] for later in filled[order + 1 :]]
        others = [other for other in below[-max(len(body), 20) :] if other != row]
        columns = [_column(others, place) for place in judged]
        votes = sum(column.vote(cell) for column, cell in zip(columns, row[first:], strict=False))
        known = sum(fits(cell) for cell in row[:_COLUMNS_JUDGED])
        size, is_comment = sum(map(bool, row)), row[0].startswith(("#", "%")) and known < 2
        is_banner = size > 3 and len(set(row) - {""}) == 1 and votes > 0  # one name over all the columns
        if size < 0.6 * usual or is_banner or (is_comment and not (body and body[-1][0].startswith(row[0][0]))):
            continue
        is_names = known >= 2 and not any(_NUMBER.fullmatch(cell) for cell in row) and votes > -1
        if start is None and (votes > 0 or is_names or _heads_matrix(row[first:], [one[first:] for one in below])):
            merit = (len(row) >= width - 1, known, size)
            best = max(best or (merit, -at), (merit, -at))
        elif is_names and known > size / 2 and best is None and start is not None and size >= usual:
            best = ((True, known, size), -at)  # what came before was facts about the export
        elif start is None:
            start = order
        if start is not None and order > start + 3:
            break
    if best is None:
        return filled[start or 0], None
    return 1 - best[1], _names(rows[-best[1]], width, body)


def title_lines(name: str, rows: list[list[str]], lines: Iterable[int]) -> list[Finding]:
    """The finding for the rows above a header."""
    return lines_finding(
        ABOVE, name, {at: " ".join(row).strip() for row, at in zip(rows, lines, strict=False) if any(row)}
    )


def _column(rows: list[list[str]], place: int) -> _Column:
    return _Column(Counter([row[place] for row in rows if place < len(row) and row[place].lower() not in BLANKS]))


def _heads_matrix(row: list[str], below: list[list[str]]) -> bool:
    """Names that are numbers: items across a matrix, or pandas's 0, 1, 2, 3."""
    if len(row) > 3 and row == [str(place) for place in range(len(row))]:
        return True
    labels = [other[0] for other in below if other]
    across = row[1:] if row[-1] else row[1:-1]
    if len(across) < 2 or not all(across) or len(set(across)) < len(across) or len(set(labels)) < len(labels):
        return False
    cells = [cell for other in below[:5] for cell in other[1:_COLUMNS_JUDGED] if cell.lower() not in BLANKS]
    if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) < 0.9 * len(cells):
        return False
    is_word = (
        row[0].lower() not in BLANKS and not _DIGIT.search(row[0]) and all(_DIGIT.search(label) for label in labels)
    )
    return bool(labels) and (not row[0] or is_word or fits(row[0]) or bool(re.search(r"user.*[/\\]", row[0], re.I)))


def _names(row: list[str], width: int, body: list[list[str]]) -> list[str]:
    if row[0] in ("#", "%") and len(row) == width + 1:
        row = row[1:]
    is_r_style = len(row) == width - 1 and all(other[-1] for other in body)  # R leaves out the name of its row labels
    if is_r_style and len({other[0] for other in body}) == len(body):
        row = ["", *row]
    return [" ".join(cell.split()) for cell in row]
