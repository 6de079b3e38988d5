"""Which separator a text has, and that text in the form that Arrow parses."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mfdash.data.reading.table import HEAD_ROWS
from mfdash.data.reading.vocabulary.names import fits

STAND_IN = "\x1f"  # for separators of more than one byte, which Arrow does not take
# Spaces also occur within titles and names, so they must fit clearly better to be chosen.
_SEPARATORS = {"::": 1.1, "\t": 1.05, ";": 1.01, ",": 1.0, "|": 0.99, "  ": 0.8, " ": 0.7}
HEAD_BYTES = 1 << 16


def separator_of(head: str) -> str | None:
    """The one that gives most rows the same number of fields."""
    only_decimal_commas = "," not in re.sub(r"(?<=[ \t;|])-?\d+,\d+(?=[\s;|]|$)", "", head)
    scores, alike = {}, {}
    for candidate, trust in _SEPARATORS.items():
        if candidate in head and not (candidate == "," and only_decimal_commas):
            text, separator = one_byte(head.encode(), candidate)
            sound = sound_quotes(text, separator)
            rows, _ = first_rows(sound.decode(), separator)
            widths = Counter(len(row) for row in rows if row)
            count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
            alike[candidate] = count
            share = (count + (widths.total() - widths[1] - count) / 2) / max(widths.total(), 1)
            # Bars also join the genres within a field, and then the text has no bar beside a quote.
            fields = 2 if candidate == "|" and '|"' not in head else min(width, 4)
            scores[candidate] = share * trust * (1 + 0.04 * fields) * (1 if sound == text else 0.95)
            if any(len(row) == width and sum(map(fits, row[:30])) > 1 for row in rows[:8]):  # it splits a header
                scores[candidate] *= 1.15
    if "  " in alike and alike["  "] <= alike[" "]:  # in aligned columns, a wide number leaves a single space
        del scores["  "]
    best = max(scores, key=lambda candidate: scores[candidate], default=None)
    return best if best and scores[best] > 0.2 else None


def first_rows(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """Rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(head), delimiter=separator)
    found = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
    return [row for row, _ in found], [line for _, line in found]


def one_byte(text: bytes, separator: str) -> tuple[bytes, str]:
    if separator.strip(" "):
        is_one = len(separator.encode()) == 1
        return (text, separator) if is_one else (text.replace(separator.encode(), STAND_IN.encode()), STAND_IN)
    text = text.replace(b"\t", separator.encode())
    if re.search(rb"\d-\d\d \d\d:\d\d", text[:HEAD_BYTES]):
        text = pc.replace_substring_regex(_cell(text), r"(\d-\d\d) (\d\d:\d\d)", r"\1T\2")[0].as_py()
    if b'"' in text:  # spaces within quotes are not separators
        parts = text.split(b'"')
        parts[::2] = [re.sub(separator.encode() + b" *", STAND_IN.encode(), part) for part in parts[::2]]
        text = b'"'.join(parts)
    else:
        while (longer := separator.encode() + b" ") in text:
            text = text.replace(longer + b" " * 3, separator.encode()).replace(longer, separator.encode())
        text = text.replace(separator.encode(), STAND_IN.encode())
    return text.replace(b"\n\x1f", b"\n").replace(b"\x1f\n", b"\n").strip(b"\x1f"), STAND_IN


def sound_quotes(text: bytes, separator: str) -> bytes:
    """A quote that opens a field and never closes it would swallow the rows below. Make such quotes plain text."""
    mark = f"\\x{ord(separator):02x}"
    field = f'(?:"(?:[^"]|"")*" *| *(?:[^" {mark}\\n][^{mark}\\n]*)?)'
    if pc.match_substring_regex(_cell(text), f"\\A(?:{field}[{mark}\\n])*{field}\\z")[0].as_py():
        return text
    inside = '[^"]' if separator in ",;" else '[^"\\n]'
    opened = f'(?<![^{mark}\\n]) *(?:("(?:{inside}++|"")*+") *(?![^{mark}\\n])|("[^{mark}\\n]*))'
    text = re.sub(rb'\\"(?![%b\n])' % mark.encode(), b'""', text)
    return re.sub(opened.encode(), lambda found: found[1] or b'"%b"' % found[2].replace(b'"', b'""'), text)


def _cell(text: bytes) -> pa.Array:
    """The whole text as one value, without a copy, for Arrow's linear-time regular expressions."""
    ends = pa.py_buffer(np.array([0, len(text)], np.int64))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(text)])
