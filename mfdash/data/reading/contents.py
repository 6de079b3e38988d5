"""What the contents of a column say of its role. Everything here judges a sample of rows."""

from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.data import times
from mfdash.data.reading.numbers import as_numbers, is_blank
from mfdash.data.reading.table import Table, once
from mfdash.data.reading.vocabulary import rank, verbal_scale

_CANDIDATES = 8
_ITEM_LIKE = r"(?i:(item|i|movie|m|film|product|prod|p|sku|book|song|tt)[ _-]?\d+)|B[0-9A-Z]{9}|\d{9}X|.+\(\d{4}\)"
_USER_LIKE = r"(?i:(user|u|customer|cust|c|member)[ _-]?\d+)|A[0-9A-Z]{11,27}|.+@.+\..+"


@once
def filled(table: Table, name: str) -> pd.Series:
    sample = table.sample(name)
    return sample[~is_blank(sample)]


@once
def numbers(table: Table, name: str) -> np.ndarray | None:
    """The sample's numbers, if it holds little else."""
    found = as_numbers(filled(table, name))
    return found[~np.isnan(found)] if len(found) and np.isnan(found).mean() < 0.35 else None


def has_values(table: Table, name: str) -> bool:
    return numbers(table, name) is not None or verbal_scale(filled(table, name)) is not None


def is_scale(table: Table, name: str) -> bool:
    """Few small numbers, or numbers with decimals: more like ratings than ids."""
    found = numbers(table, name)
    if found is None:
        return verbal_scale(filled(table, name)) is not None
    return bool((found % 1).any()) or (len(np.unique(found)) <= 21 and np.abs(found).max() <= 20)


def is_row_number(table: Table, name: str) -> bool:
    found = numbers(table, name)
    return found is not None and len(found) > 4 and found[0] in (0, 1) and np.mean(np.diff(found) == 1) > 0.95


def is_time(table: Table, name: str, by_name: bool) -> bool:
    """Without a name to go by, a number is a time only in the usual range of epoch times."""
    sample = filled(table, name)
    if len(sample) < len(table.sample(name)) / 2:
        return False
    sample = sample[:: 1 + len(sample) // 100]
    seconds, _ = times.parse(pa.array(sample), day_first=True)
    if np.mean(seconds != times.MISSING) < 0.6:
        return False
    if by_name:  # but a day of the week or an hour orders nothing
        return bool(seconds.max() > 60) or rank(name, "time") in (0, 1)
    if (found := numbers(table, name)) is None:
        return bool(
            sample.str.fullmatch(r".*\d[./: -]\w+[./:, -]+\d.*|\d+年.*|\w+ \d+, \d{4}.*|[A-Z][a-z]+").mean() > 0.6
        )
    low, high = np.quantile(seconds[seconds != times.MISSING], [0.02, 0.98])
    return bool(np.median(found) > 1e7 and low > 6e8 and high < 2.1e9)


def is_excel_time(table: Table, name: str) -> bool:
    found = numbers(table, name)
    return found is not None and found.min() > 32_000 and found.max() < 52_000


def follows(table: Table, name: str, key: str) -> bool:
    """Whether rows that share a key nearly always share this column's value too."""
    pairs = pd.DataFrame({"key": table.sample(key), "value": table.sample(name)})
    pairs = pairs[(pairs["key"] != "") & (pairs["value"] != "")]
    keys, by_chance = pairs["key"].nunique(), pairs.assign(value=pairs["value"].sample(frac=1, random_state=0).array)
    return keys > 0 and len(pairs.drop_duplicates()) - keys <= 0.25 * (len(by_chance.drop_duplicates()) - keys)


def is_title(table: Table, name: str, item: str) -> bool:
    titles = filled(table, name)
    is_text = len(titles) and titles.str.contains(r"\pL\pL").mean() > 0.5 and not titles.iloc[0].startswith("http")
    return (
        (bool(is_text) or rank(name, "title") == 0)
        and titles.nunique() > filled(table, item).nunique() / 2
        and follows(table, name, item)
    )


def find_ids(table: Table, free: list[str], user: str | None, item: str | None) -> tuple[str, str] | None:
    """The two columns that best identify a row together, though each repeats; the earlier one is the user."""
    known = [name for name in (user, item) if name]
    names = sorted(known + free[:_CANDIDATES], key=table.places.__getitem__)
    codes = {name: pd.factorize(table.sample(name))[0] for name in names}
    doubts = {name: _doubt(table, name, codes[name]) + 0.02 * at for at, name in enumerate(names)}

    def merit(pair: tuple[str, str]) -> float:
        first, second = (codes[name] for name in pair)
        unique = len(np.unique(first * len(first) + second)) / len(first)
        is_usual = list(pair) == names[:2] and (unique > 0.99 or len(first) < 10)
        same_thing = len(first) > 20 and follows(table, *pair) and follows(table, *pair[::-1]) and unique < 0.9
        return (
            0.5 * unique
            + (0.15 if len(first) > 20 else 0.5) * is_usual
            - same_thing
            - sum(doubts[name] for name in pair)
        )

    pairs = [pair for pair in combinations(names, 2) if set(known) <= set(pair)]
    if not pairs:
        return None
    first, second = max(pairs, key=merit)
    if known:
        return (first, second) if first == user or second == item else (second, first)
    return (second, first) if _itemness(table, first) > _itemness(table, second) + 0.5 else (first, second)


def _doubt(table: Table, name: str, codes: np.ndarray) -> float:
    found, sample = numbers(table, name), table.sample(name)
    has_decimals = found is not None and bool((found % 1).any() or (found < 0).any())
    never_repeats = len(codes) > 20 and codes.max() + 1 == len(codes)
    is_prose = sample.str.len().mean() > 70
    is_constant = len(codes) > 5 and codes.max() == 0
    unlikely = has_decimals + is_prose + is_constant + (sample == "").mean()
    return unlikely + 0.25 * is_scale(table, name) + 0.2 * never_repeats + 0.3 * is_row_number(table, name)


def _itemness(table: Table, name: str) -> float:
    sample = table.sample(name)
    return sample.str.fullmatch(_ITEM_LIKE).mean() - sample.str.fullmatch(_USER_LIKE).mean()
