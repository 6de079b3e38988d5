"""Text with separators. We find the separator and the header; Arrow parses."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from mfdash.data.reading.known import NETFLIX
from mfdash.data.reading.opening import lists
from mfdash.data.reading.opening.header import find_header, title_lines
from mfdash.data.reading.opening.separators import (
    HEAD_BYTES,
    STAND_IN,
    first_rows,
    one_byte,
    separator_of,
    sound_quotes,
)
from mfdash.data.reading.options import Options
from mfdash.data.reading.table import HEAD_ROWS, Table, lines_finding
from mfdash.data.source import Limits
from mfdash.errors import InputError

_MOST_UNEVEN_ROWS = 1_000_000
_FIRST_BLOCK = re.compile(rb"\d+:\n\d+,\d,\d{4}-\d\d-\d\d(\n|\Z)")


def read_delimited(name: str, text: bytes, options: Options) -> Table:
    """`text` is UTF-8 with \\n at the end of lines."""
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 30))
    known = NETFLIX if _FIRST_BLOCK.match(text) else None
    text = _unblocked(text) if known else text
    head = _head(name, text, options.limits)
    declared = re.match(r'"?sep=(.)"?[,;]*\n', head, re.IGNORECASE)
    found = options.separator or (declared[1] if declared else _separator_before(head, options))
    candidates = [found] if found else _list_separators(head)
    if not declared and re.match(r"(?:[^,;\t:\n]+: [^\n:]*\n){5}", head):  # as in "ann: tea, jam"
        text = re.sub(rb"(?m)^([^:\n]+): ", lambda label: label[1] + candidates[0].encode(), text)
        head = _head(name, text, options.limits)
    listed = next((mark for mark in candidates if lists.are_lists(_rows(head, mark), options)), None)
    found = listed or found or separator_of(head) or STAND_IN
    text, separator = one_byte(text, found)
    if b'"' in text:
        text = sound_quotes(text, separator)
    if listed:
        options.limits.check(name, cells=text.count(separator.encode()))
        table = lists.folded(name, *_fields(text, separator), options)
    else:
        table = _columns(name, text, separator, bool(declared), options)
    return replace(table, form="text file", separator=None if found == STAND_IN else found, known=known)


def _separator_before(head: str, options: Options) -> str | None:
    """That of the earlier file, unless this one's first line plainly has another."""
    before = options.like and options.like.separator
    if options.like and before and (before in head.partition("\n")[0] or options.like.item_separator == ""):
        return before if before in head or not re.search("[,;\t]", head) else None
    return None


def _list_separators(head: str) -> list[str]:
    """Lists have no usual number of fields to tell their separator by. Spaces come last, as names have them too."""
    lines = [line for line in head.split("\n") if line.strip()]
    shares = {mark: sum(mark in line for line in lines) / max(len(lines), 1) for mark in ("\t", ";", ",", "|", "::")}
    common = [mark for mark, share in shares.items() if share > max(0.15, 0.8 * max(shares.values()))]
    return common[:1] or [" "]


def _rows(head: str, found: str) -> list[list[str]]:
    text, separator = one_byte(head.encode(), found)
    return first_rows(sound_quotes(text, separator).decode(errors="replace"), separator)[0]


def _fields(text: bytes, separator: str) -> tuple[pa.ListArray, np.ndarray]:
    """Those of every line, however many it has; and the lines' numbers."""
    if b'"' in text:
        reader = csv.reader(io.StringIO(text.decode(errors="replace")), delimiter=separator)
        rows, lines = zip(*((row, reader.line_num) for row in reader), strict=True)
        return pa.array(rows, pa.list_(pa.string())), np.array(lines, np.int32)
    fields = pc.split_pattern(pa.array(text.decode(errors="replace").split("\n")), separator)
    return fields, np.arange(1, len(fields) + 1, dtype=np.int32)


def _columns(name: str, text: bytes, separator: str, declared: bool, options: Options) -> Table:
    limits, quoted = options.limits, b'"' in text
    rows, ends = first_rows(_head(name, text, limits), separator)
    if declared:
        rows[0] = []
    start, header = find_header(rows, options.like)
    widths = Counter(len(row) for row in rows[start:] if any(row))
    if not widths:
        raise InputError(f"{name} has a header but no rows.")
    width = max(widths, key=lambda width: (widths[width], width == len(header or ()), width))
    if header and len(widths) > 1:
        width = max(width, len(header))
    lines = text.count(b"\n") + (not text.endswith(b"\n"))
    limits.check(name, columns=width, cells=width * lines)
    skip, offset = ends[start - 1] if start else 0, 0
    for _ in range(skip):
        offset = text.index(b"\n", offset) + 1
    cells, uneven = _parse(name, pa.py_buffer(text)[offset:], separator, width, quoted, limits)
    has_breaks = quoted and skip + cells.num_rows + len(uneven) < lines  # within fields
    table = _evened(name, cells, header and (header + [""] * width)[:width], uneven, separator, skip, has_breaks)
    table.findings[:0] = title_lines(name, rows[: start - bool(header)], ends)
    if not text.endswith(b"\n") and _is_cut_off(table):
        table.short[len(table) - 1] = 0
        table.warnings.append(f"{name} ends in the middle of a row, so it may have been cut off.")
    return table


def _is_cut_off(table: Table) -> bool:
    """Whether the last row has too few fields, or stops short in one whose length never varies."""
    if len(table) - 1 in table.short:
        return len(table.short) <= 1 + len(table) // 20
    *others, last = pc.utf8_length(table.cells.columns[-1][-200:]).to_pylist() or [0]
    return len(others) > 10 and len(set(others)) == 1 and others[0] > 7 and 0 < last < others[0]


def _unblocked(text: bytes) -> bytes:
    """The Netflix Prize's files head each film's rows with `id:`. Put that id in the rows, on the same lines."""
    item, *blocks = text.split(b":\n")
    lines = [b"item,user,rating,date"]
    for number, block in enumerate(blocks, 1):
        rows, following = (block, b"") if number == len(blocks) else block.rpartition(b"\n")[::2]
        lines += [b"%b,%b" % (item, rows.rstrip(b"\n").replace(b"\n", b"\n%b," % item)), b""] if rows else [b""]
        item = following
    return b"\n".join(lines)


def _head(name: str, text: bytes, limits: Limits) -> str:
    """Enough whole lines to judge by, even of a matrix whose lines are long."""
    end = 0
    for count in range(HEAD_ROWS):
        found = text.find(b"\n", end) + 1 or len(text)
        line = text[end : min(found, end + 16 * limits.field + 1)]
        if len(line) > min(limits.columns, limits.field):
            marks = max(line.count(mark.encode()) for mark in ",;\t|")
            limits.check(name, field=len(line) // (marks + line.count(b" ") + 1), columns=marks * (b'"' not in line))
            limits.check(name, field=len(line) // 16 + (len(line) > 16 * limits.field))
        end = found
        if end == len(text) or (end > HEAD_BYTES and count > 30):
            break
    return text[:end].decode(errors="replace")


def _parse(
    name: str, text: pa.Buffer, separator: str, width: int, quoted: bool, limits: Limits
) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the right width, and the text of the others by their position."""
    names = [str(place) for place in range(width)]
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip" if len(uneven) <= _MOST_UNEVEN_ROWS else "error"

    def parse(forgiving: bool) -> pa.Table:
        block = min(max(4 * limits.field, 20_000 * width, 1 << 20), 1 << 28)
        return arrow_csv.read_csv(
            text,
            arrow_csv.ReadOptions(column_names=names, block_size=block, use_threads=not forgiving),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside if forgiving else None,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )

    try:
        return parse(forgiving=False), uneven
    except pa.ArrowInvalid:
        pass  # only a single thread can say where the uneven rows are
    try:
        return parse(forgiving=True), uneven
    except pa.ArrowInvalid as error:
        limits.check(name, field=(limits.field + 1) * ("straddl" in str(error)))
        cause = f"over {_MOST_UNEVEN_ROWS:,} rows do not have {width} fields" if uneven else "it is not valid text"
        raise InputError(f"{name} cannot be read as a table: {cause}.") from error


def _evened(
    name: str,
    cells: pa.Table,
    header: list[str] | None,
    uneven: dict[int, str],
    separator: str,
    skip: int,
    has_breaks: bool,
) -> Table:
    """Pad the short rows, set the long ones aside, and number every row's line."""
    width, total = cells.num_columns, cells.num_rows + len(uneven)
    if not uneven and not has_breaks:
        return Table(name, cells, header, np.arange(skip + 1, skip + 1 + total, dtype=np.int32))
    even = np.delete(np.arange(total, dtype=np.int32), list(uneven))
    heights = np.ones(total, np.int32)
    if has_breaks and width < 1000:
        heights[even] += sum(pc.count_substring(column, "\n").to_numpy() for column in cells.columns)
    heights[list(uneven)] = [text.count("\n") + 1 for text in uneven.values()]
    lines = skip + 1 + heights.cumsum(dtype=np.int32) - heights
    if not uneven:
        return Table(name, cells, header, lines)
    split = {at: next(csv.reader([text], delimiter=separator), []) for at, text in uneven.items()}
    fitting = {at: row[:width] for at, row in split.items() if not "".join(row[width:]).strip()}
    long = {int(lines[at]): text.replace(STAND_IN, " ") for at, text in uneven.items() if at not in fitting}
    padded = [[row[place] if place < len(row) else "" for row in fitting.values()] for place in range(width)]
    places = np.concatenate([even, np.array(list(fitting), np.int32)])
    order = np.argsort(places, kind="stable")
    if fitting:
        cells = pa.concat_tables([cells, pa.table(padded, schema=cells.schema)]).take(order)
    rows = np.searchsorted(places[order], list(fitting))
    short = {int(at): len(row) for at, row in zip(rows, fitting.values(), strict=True) if len(row) < width}
    return Table(name, cells, header, lines[places[order]], short, lines_finding("too many fields", name, long))
