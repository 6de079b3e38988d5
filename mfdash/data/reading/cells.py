"""A whole column as numbers or as times. Inferring and applying both need them, so each is worked out once."""

import numpy as np
import pyarrow as pa

from mfdash.data import times
from mfdash.data.reading.numbers import as_numbers, is_blank
from mfdash.data.reading.table import Table, as_strings, is_number, once
from mfdash.data.reading.vocabulary.ratings import spelled_rating
from mfdash.data.schema import Schema
from mfdash.data.times import DateStyle


def values(table: Table, schema: Schema, role: str) -> tuple[np.ndarray, np.ndarray]:
    """float32 values, NaN where there is none; and which cells were blank rather than unreadable."""
    if role not in schema.roles:
        return np.ones(len(table), np.float32), np.zeros(len(table), bool)
    return numbers(table, schema.roles[role], schema.decimal, tuple(schema.verbal.items()) if role == "value" else ())


@once
def numbers(
    table: Table, name: str, decimal: str | None, verbal: tuple[tuple[str, float], ...] = ()
) -> tuple[np.ndarray, np.ndarray]:
    if is_number(table[name].type):
        found = table[name].to_numpy()
        return np.where(np.abs(found) < 1e30, found, np.nan).astype(np.float32), np.isnan(found)
    places, text = table.spellings(name)
    found = as_numbers(text, decimal)
    if verbal:
        found = np.where(np.isnan(found), spelled_rating(text).map(dict(verbal)).to_numpy(float), found)
    return found.astype(np.float32)[places], is_blank(text)[places]


def seconds(table: Table, name: str, style: DateStyle) -> tuple[np.ndarray, DateStyle]:
    """The style that comes back is settled: with it, the column reads the same again."""
    if (name, style) not in table.judged:
        column = table[name]
        is_ready = pa.types.is_timestamp(column.type) or is_number(column.type) or column.type == pa.string()
        found, settled = times.parse(column if is_ready else as_strings(column), style)
        settled = settled._replace(
            steps=bool(found.max() < times.DATES_FROM and found[found != times.MISSING].min(initial=0) >= -1e6)
        )
        table.judged[name, style] = table.judged[name, settled] = found, settled
    return table.judged[name, style]
