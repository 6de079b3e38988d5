"""Times in any common spelling, as seconds since 1970 (UTC). The spelling is settled over the whole column."""

import re
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from mfdash.data.dataset import Dataset
from mfdash.data.events import DATES_FROM, DAY
from mfdash.data.question import Question
from mfdash.errors import InputError

MISSING = np.iinfo(np.int64).min  # NaT, as an integer
_EXCEL_1970 = 25_569
_EXCEL_RANGE = (20_000, 60_000)  # 1954 to 2064
_CALENDAR = (-5_364_662_400, 7_258_118_400)  # 1800 to 2200: beyond lie placeholders such as 9999-12-31
_YEAR_LAST = r"^(\d{1,2})[./ -](\d{1,2})(?:[./ -]|, )(\d{4}|\d{2})(?:,? |T|$)"
_FORMATS_TRIED, _ODD_ONES_TRIED = 6, 2000


class DateStyle(NamedTuple):
    """What a column of times can leave open. None where that did not arise."""

    day_first: bool | None = None
    year_first: bool | None = None
    steps: bool = False


def as_seconds(values: Any, like: Dataset | None = None, day_first: bool | None = None) -> np.ndarray:
    """int64 seconds, MISSING for blanks. What a few values leave open is read as the times of `like` were."""
    given = pd.Series([values] if np.ndim(values) == 0 else values).reset_index(drop=True)
    style = DateStyle(day_first)
    if like is not None and like.now is not None:
        day_first = like.day_first if day_first is None else day_first
        style = DateStyle(day_first, like.schema.year_first if like.schema else None, not like.has_dates)
    column = given if given.dtype.kind in "iufM" else given.astype("str")
    seconds, _ = parse(pa.array(column, from_pandas=True), style)
    unread = given[seconds == MISSING].dropna().astype("str").str.strip()
    if (unread != "").any():
        raise InputError(f"Could not read {unread[unread != ''].iloc[0][:40]!r} as a time. Write it as 2024-01-31.")
    return seconds


def parse(column: pa.Array | pa.ChunkedArray, style: DateStyle) -> tuple[np.ndarray, DateStyle]:
    """Seconds, MISSING for whatever is no time; and the style, as far as the column has settled it."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        seconds = _from_numbers(np.asarray(column.cast(pa.float64(), safe=False)), style.steps)
    elif pa.types.is_timestamp(column.type):
        seconds = np.asarray(column.cast(pa.timestamp(column.type.unit))).astype("datetime64[s]").view(np.int64)
    else:
        style = style._replace(year_first=_year_comes_first(column, style.year_first))
        if style.year_first:
            column = pc.replace_substring_regex(column, r"^\s*([0-6]\d)[./-](\d+)[./-]", r"20\1-\2-")
            column = pc.replace_substring_regex(column, r"^\s*([7-9]\d)[./-](\d+)[./-]", r"19\1-\2-")
        seconds, day_first = _from_text(column, style.day_first, style.steps)
        style = style._replace(day_first=day_first)
    seconds[(seconds < _CALENDAR[0]) | (seconds >= _CALENDAR[1])] = MISSING
    return seconds, style


def time_of_day(text: pd.Series) -> np.ndarray:
    """Seconds since midnight, for cells such as 14:30 or 2:30:15 PM; NaN for any other."""
    parts = text.str.lower().str.extract(r"^(\d\d?):(\d\d)(?::(\d\d)[.\d]*)? ?([ap])?\.?m?\.?$")
    hours, minutes, seconds = (parts[place].astype(float) for place in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * (parts[3] == "p"))
    return (3600 * hours + 60 * minutes + seconds.fillna(0)).to_numpy()


def within_second(text: pd.Series) -> np.ndarray:
    """A number that puts times of the same second in order."""
    fraction = ("0." + text.str.extract(r":\d\d[.,](\d+)")[0]).astype(float)
    return pd.to_numeric(text, errors="coerce").fillna(fraction).fillna(0).to_numpy(float)


def _year_comes_first(column: pa.Array | pa.ChunkedArray, said: bool | None) -> bool | None:
    """24-01-05 is in 2024 or in 2005. Years vary less than days, so it is open only if the first number does."""
    short = r"^\s*(\d\d)([./-])(\d\d?)[./-](\d\d?)(?:\D|$)"
    if not any(re.match(short, cell or "") for cell in column[:200].to_pylist()):
        return said
    sample = pd.Series(column.take(np.arange(0, len(column), 1 + len(column) // 5000)).to_pylist(), dtype="str")
    parts = sample.str.extract(short).dropna()
    first, middle, last = (parts[place].astype(int) for place in (0, 2, 3))
    if parts.empty or middle.between(1, 12).mean() < 0.95 or last.between(1, 31).mean() < 0.95:
        return False
    if first.between(1, 31).mean() < 0.95 or said is not None:
        return bool(said or first.between(1, 31).mean() < 0.95)
    if first.nunique() >= last.nunique() + (parts[1].iloc[0] == "-"):
        return False
    choices = {"the year comes first": True, "the year comes last": False}
    raise Question(f"In {sample[parts.index[0]]}, does the year come first or last?", "year_first", choices)


def _from_numbers(numbers: np.ndarray, steps: bool) -> np.ndarray:
    sample = numbers[:: 1 + len(numbers) // 100_000]
    sample = sample[np.isfinite(sample) & (sample > 0)]
    low, middle, high = np.quantile(sample, [0.01, 0.5, 0.99], method="nearest") if len(sample) else (0, 0, 0)
    seconds, known = numbers, np.isfinite(numbers)
    if steps and high < DATES_FROM:
        pass
    elif (dates := _from_digits(numbers, low, high)) is not None:
        return dates
    elif _EXCEL_RANGE[0] <= low and high <= _EXCEL_RANGE[1]:
        seconds, known = np.round((numbers - _EXCEL_1970) * DAY), known & (numbers > 0)
    elif middle >= DATES_FROM:
        least = DATES_FROM if low >= 5 * DATES_FROM else 2  # below lie 0, -1 and numbers that were cut off
        known &= (numbers >= least) | (numbers <= -least)
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            if (finer := seconds >= 1e11).any():
                seconds = np.where(finer, seconds / 1000, seconds)
    with np.errstate(invalid="ignore"):
        whole = seconds.astype(np.int64)
    whole[~known] = MISSING
    return whole


def _from_digits(numbers: np.ndarray, low: float, high: float) -> np.ndarray | None:
    """Dates written as one number: 2024, 202401, 20240131, and so on down to the second."""
    for digits, pattern in ((0, "%Y"), (2, "%Y%m"), (4, "%Y%m%d"), (8, "%Y%m%d%H%M"), (10, "%Y%m%d%H%M%S")):
        if low >= 1900 * 10**digits and high < 2100 * 10**digits:
            places, distinct = pd.factorize(np.nan_to_num(numbers).clip(0, 1e15).astype(np.int64))
            seconds = _from_dates(pd.Series(distinct).astype("str"), pattern)[places]
            if np.count_nonzero(seconds != MISSING) >= 0.95 * np.count_nonzero(numbers > 0):
                return seconds
    return None


def _from_dates(values: pd.Series, pattern: str | None = None) -> np.ndarray:
    dates = pd.to_datetime(values, format=pattern, utc=True, errors="coerce")
    return dates.dt.tz_localize(None).to_numpy().astype("datetime64[s]").view(np.int64).copy()


def _from_text(
    cells: pa.Array | pa.ChunkedArray, day_first: bool | None, steps: bool
) -> tuple[np.ndarray, bool | None]:
    for is_trimmed in (False, True):
        for kind in (pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):  # a clean column takes one cast
                cells[:100].cast(kind)
                return parse(cells.cast(kind), DateStyle(steps=steps))[0], day_first
        if settled := _from_one_pattern(cells):
            return settled
        if not is_trimmed:
            cells = pc.utf8_trim_whitespace(cells)
            cells = pc.if_else(pc.match_substring_regex(cells, r"\d|^[A-Z][a-z]{2,8}$"), cells, None)
    places, distinct = pd.factorize(pd.array(cells, dtype="str"))
    spelled = pd.Series(distinct)
    is_number = spelled.str.fullmatch(r"-?\d+([.,]\d+)?([eE]\+?\d+)?").to_numpy()
    seconds = np.full(len(spelled) + 1, MISSING)
    numbers = np.asarray(pa.array(spelled[is_number].str.replace(",", ".")).cast(pa.float64()))
    if 2 * len(numbers) < len(spelled):  # a stray number among dates must be a date itself, not a count of steps
        numbers = np.where(numbers < _EXCEL_RANGE[0], np.nan, numbers)
    seconds[:-1][is_number] = _from_numbers(numbers, steps)
    dates, day_first = _turned_round(spelled[~is_number], day_first)
    seconds[:-1][~is_number] = _from_words(dates)
    return seconds[places], day_first


def _from_one_pattern(cells: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, bool] | None:
    """The quick way, for dates that are all written alike and that fit only one order of day and month."""
    first = cells[0].as_py() if len(cells) else None
    if not (found := re.fullmatch(r"\d\d?([./-])\d\d?\1(\d{4}|\d\d)( \d\d?:\d\d)?(:\d\d)?", first or "")):
        return None
    rest = ("%Y" if len(found[2]) == 4 else "%y") + " %H:%M" * bool(found[3]) + ":%S" * bool(found[4])
    fitting = []
    for day_first, order in ((True, ["%d", "%m"]), (False, ["%m", "%d"])):
        with suppress(pa.ArrowInvalid):
            fitting.append((pc.strptime(cells, found[1].join([*order, rest]), "s"), day_first))
    if len(fitting) != 1 or pc.min(fitting[0][0]).value < _CALENDAR[0]:
        return None
    dates, day_first = fitting[0]
    early = pc.less_equal(pc.day(dates), 3)  # strptime takes 31 February for a day in March
    late = r"^(29|3[01])\D" if day_first else r"^\d+\D(29|3[01])\D"
    if pc.any(pc.match_substring_regex(cells.filter(early), late)).as_py():
        return None
    return parse(dates, DateStyle())[0], day_first


def _turned_round(dates: pd.Series, day_first: bool | None) -> tuple[pd.Series, bool | None]:
    """31/01/2024 and 1/31/24 as 2024-01-31."""
    year_last = dates.str.match(_YEAR_LAST)
    if not year_last.any():
        return dates, day_first
    found = _day_comes_first(dates[year_last], day_first)
    turned = dates.str.replace(_YEAR_LAST, r"\3-\2-\1 " if found else r"\3-\1-\2 ", regex=True).str.strip()
    turned = turned.str.replace(r"^([0-6]\d-\d+-)", r"20\1", regex=True)
    return turned.str.replace(r"^([7-9]\d-\d+-)", r"19\1", regex=True), found


def _day_comes_first(dates: pd.Series, said: bool | None) -> bool | None:
    above_twelve = r"(?:1[3-9]|2\d|3[01])\D"
    days, months = dates[dates.str.match(above_twelve)], dates[dates.str.match(r"\d+\D" + above_twelve)]
    if bool(len(days)) != bool(len(months)):
        return bool(len(days))
    if said is not None:
        return said
    choices = {"the day comes first": True, "the month comes first": False}
    if len(days):
        question = f"The dates disagree: {days.iloc[0]} starts with its day, and {months.iloc[0]} with its month."
        raise Question(f"{question} Which is right?", "day_first", choices)
    if dates.str.match(r"\d+\.").all():  # nobody writes the month first with dots
        return True
    open_dates = dates[~dates.str.match("|".join(rf"0?{n}\D0?{n}\D" for n in range(1, 13)))]
    if len(open_dates):
        raise Question(f"In {open_dates.iloc[0]}, does the day or the month come first?", "day_first", choices)
    return None


def _from_words(dates: pd.Series) -> np.ndarray:
    dates = dates.str.replace(r"^(\d{4})年(\d+)月(\d+)日 ?", r"\1-\2-\3 ", regex=True).str.strip()
    # Go, Java and JavaScript name the zone after its offset.
    dates = dates.str.replace(
        r"(?:GMT)?([+-]\d\d:?\d\d|Z)( [A-Z+-][A-Z\d]+( m=.*)?| \(.*\)|\[.*\])$", r"\1", regex=True
    )
    dates = dates.str.replace(r"^([A-Z][a-z]{2,8})$", r"\1 2000", regex=True)  # bare months still give an order
    dates = dates.where(dates.str.contains(r"\d{4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d"))  # a time of day is not today's
    seconds = _from_dates(dates, "ISO8601")
    untried = (seconds == MISSING) & dates.notna().to_numpy()
    with warnings.catch_warnings(action="ignore"):
        for _ in range(_FORMATS_TRIED):
            if not untried.any():
                return seconds
            example = np.flatnonzero(untried)[np.count_nonzero(untried) // 2]
            if pattern := guess_datetime_format(dates.iloc[example]):
                seconds[untried] = _from_dates(dates[untried], pattern)
                untried &= seconds == MISSING
        # One at a time is slow, so it goes on only for as long as it finds dates.
        for rows in np.array_split(np.flatnonzero(untried), 1 + np.count_nonzero(untried) // _ODD_ONES_TRIED):
            seconds[rows] = _from_dates(dates.iloc[rows], "mixed")
            if (seconds[rows] == MISSING).all():
                break
    return seconds
