"""The cells of any file, before they mean anything."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mfdash.data.ids import SPACES, among, as_text, plainly_spelled
from mfdash.data.report import QUOTED_ROWS, Finding
from mfdash.errors import InputError

Judgement = TypeVar("Judgement")

ABOVE = "above the table"
HEAD_ROWS = 200  # a file's separator, header and shape are judged by this many
_SAMPLE_RUNS, _RUN_ROWS = 10, 1000
_QUOTED_COLUMNS, _QUOTED_LENGTH = 12, 60


def matching(text: pd.Series | pd.Index, pattern: str) -> np.ndarray:
    """A mask of the cells that hold a match. Unlike Python's patterns, Arrow's have \\pL for a letter of any script."""
    return np.asarray(pc.match_substring_regex(pa.array(text, pa.large_string()), pattern).fill_null(False))


def once(judge: Callable[..., Judgement]) -> Callable[..., Judgement]:
    """Remember what a function says of a table's column, for as long as the table lives."""

    @wraps(judge)
    def remembered(table: "Table", *arguments: Hashable) -> Judgement:
        if (key := (judge.__name__, *arguments)) not in table.judged:
            table.judged[key] = judge(table, *arguments)
        return table.judged[key]

    return remembered


@dataclass(eq=False)
class Table:
    name: str
    cells: pa.Table  # text, numbers, times, or lists of text
    header: list[str] | None  # as written; None where the file has none
    lines: np.ndarray  # where each row begins in its file
    short: dict[int, int] = field(default_factory=dict)  # the rows that ended early, and how many fields each had
    findings: list[Finding] = field(default_factory=list)  # lines that are no row of the table
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    row_labels: pd.Index | None = None  # a DataFrame's index
    form: str = "table"
    encoding: str | None = None
    separator: str | None = None
    known: str | None = None  # the known layout that the file's first bytes gave away
    folded: bool = False  # each line was a list of items, which the last column now holds
    parts: list[tuple[str, int]] = field(default_factory=list)  # the files that it joins, and each one's first row
    respelled: dict[str, list[str]] = field(default_factory=dict, init=False)  # by column, the ids that `ids` joined
    judged: dict[Hashable, Any] = field(default_factory=dict, init=False)  # see `once`

    def __len__(self) -> int:
        return self.cells.num_rows

    @cached_property
    def places(self) -> dict[str, int]:
        """Each column's position, by a name that is never blank and never repeats."""
        seen: Counter[str] = Counter()
        places = {}
        for place, written in enumerate(self.header or [""] * self.cells.num_columns):
            name = written or f"column {place + 1}"
            seen[name] += 1
            places[name if seen[name] == 1 else f"{name} ({seen[name]})"] = place
        return places

    @cached_property
    def names(self) -> list[str]:
        """The columns that have a name or any content."""
        return [name for name in self.places if self.written(name) or not self.is_empty(name)]

    def written(self, name: str) -> str:
        """The column's name in the file, which may be blank."""
        written = self.header[self.places[name]] if self.header else ""
        return "" if written.startswith("Unnamed: ") else written

    @once
    def is_empty(self, name: str) -> bool:
        parts = (part.dictionary if pa.types.is_dictionary(part.type) else part for part in self[name].chunks)
        runs = (part[at : at + 100_000] for part in parts for at in range(0, len(part), 100_000))
        return not any(pc.any(pc.not_equal(as_strings(run), "")).as_py() for run in runs)

    def __getitem__(self, name: str) -> pa.ChunkedArray:
        return self.cells.column(self.places[name])

    @once
    def sample(self, name: str) -> pd.Series:
        """Runs of rows from all over the column, as stripped text. Every column gives the same rows."""
        column = self[name]
        if len(self) > _SAMPLE_RUNS * _RUN_ROWS:
            starts = np.linspace(0, len(self) - _RUN_ROWS, _SAMPLE_RUNS).astype(int)
            column = pa.chunked_array([part for at in starts for part in column.slice(at, _RUN_ROWS).chunks])
        return stripped(as_strings(column).combine_chunks())  # Arrow compiles a pattern again for each chunk

    @once
    def spellings(self, name: str) -> tuple[np.ndarray, pd.Series]:
        return distinct(self[name])

    @once
    def ids(self, name: str) -> tuple[np.ndarray, pd.Index]:
        """Each row's position among the column's distinct ids, or -1 where it is empty.

        Spellings that a reader could not tell apart become one. An id with a single spelling keeps it.
        """
        places, spellings = distinct(self[name])
        ids = as_text(spellings)
        if (plain := plainly_spelled(ids)) is not None:
            once_each = plain[~ids.duplicated()]
            self.respelled[name] = once_each[once_each.duplicated()].unique().to_list()
            ids = ids.where(~among(plain, self.respelled[name]), plain)
        merged, ids = pd.factorize(ids.where(ids != ""))
        return merged.astype(np.int32)[places], ids

    def head(self, rows: int) -> "Table":
        short = {row: width for row, width in self.short.items() if row < rows}
        labels = None if self.row_labels is None else self.row_labels[:rows]
        return replace(self, cells=self.cells[:rows], lines=self.lines[:rows], short=short, row_labels=labels, parts=[])

    def regrown(self, columns: dict[str, Any], rows: np.ndarray) -> "Table":
        """Other columns in place of these, in which row r comes from `rows[r]`. Those must be rising."""
        parts = [(name, int(np.searchsorted(rows, start))) for name, start in self.parts]
        cells = numbered(list(columns.values()))
        return replace(self, cells=cells, header=list(columns), lines=self.lines[rows], short={}, parts=parts)

    def frame(self, rows: int | None = None) -> pd.DataFrame:
        """The first rows as text, indexed by line."""
        columns = {name: stripped(self[name][:rows]) for name in self.names}
        return pd.DataFrame(columns).set_index(pd.Index(self.lines[:rows], name="line"))

    def whole_frame(self) -> pd.DataFrame:
        """Every row that is not empty, for callers to whom a lost row would be an error."""
        for finding in self.findings:
            if finding.reason != ABOVE:
                raise InputError(f"Line {finding.lines[0]} of {self.name} cannot be read: {finding.reason}.")
        frame = self.frame()
        return frame[(frame != "").any(axis=1)]

    def quoted(self, action: str, reason: str, rows: np.ndarray) -> list[Finding]:
        """A finding for each file that has any of these rows, which are rising positions."""
        names, starts = zip(*self.parts or [(self.name, 0)], strict=True)
        found = zip(names, np.split(rows, np.searchsorted(rows, starts[1:])), strict=True)
        return [Finding(action, reason, name, self.lines[own], self._text(own)) for name, own in found if len(own)]

    def _text(self, rows: np.ndarray) -> pd.Index:
        wanted = np.zeros(len(self), bool)
        wanted[rows[:QUOTED_ROWS]] = True
        shown = self.cells.select(range(min(self.cells.num_columns, _QUOTED_COLUMNS))).filter(wanted)
        text = pc.binary_join_element_wise(*map(_clipped, shown.columns), pa.scalar(", ", pa.large_string()))
        return pd.Index(pd.array(text, dtype="str"))


def _clipped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = as_strings(column)
    is_long = (pc.max(pc.binary_length(text)).as_py() or 0) > _QUOTED_LENGTH  # measuring is far quicker than cutting
    return pc.utf8_slice_codeunits(text, 0, _QUOTED_LENGTH) if is_long else text


def numbered(columns: list[Any]) -> pa.Table:
    return pa.table(columns, names=[str(place) for place in range(len(columns))])


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def as_strings(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Any column as text, with "" for nulls and bars within lists. Whole numbers keep every digit."""
    if pa.types.is_floating(column.type):
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**62))
        digits = pc.if_else(whole, column, 0).cast(pa.int64(), safe=False).cast(pa.string())
        column = pc.if_else(whole, digits, pc.if_else(pc.is_nan(column), "", column.cast(pa.string())))
    elif pa.types.is_list(column.type):
        column = pc.binary_join(column, "|")
    return column.cast(pa.large_string()).fill_null("")


def stripped(column: pa.Array | pa.ChunkedArray) -> pd.Series:
    return pd.Series(pd.array(pc.utf8_trim(as_strings(column), SPACES), dtype="str"))


def distinct(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the column's spellings, and those as stripped text. Cleaning then costs little."""
    column = as_strings(column) if pa.types.is_list(column.type) else column
    coded = column.unify_dictionaries() if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    spellings = coded.chunks[-1].dictionary
    parts = [part.indices.cast(pa.int32()) for part in coded.chunks]
    places = np.concatenate([part.fill_null(len(spellings)) if part.null_count else part for part in parts])
    if coded.null_count:
        spellings = pa.concat_arrays([spellings, pa.nulls(1, spellings.type)])
    return places, stripped(spellings)


def lines_finding(reason: str, file: str, lines: dict[int, str]) -> list[Finding]:
    """A finding for lines that are no row of the table, if there are any."""
    text = pd.Index([line[:300] for line in lines.values()][:QUOTED_ROWS], dtype="str")
    return [Finding("skipped", reason, file, np.array(list(lines), np.int32), text)] if lines else []
