"""What the contents of a column say of its role. Everything here judges a sample of rows."""

from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.data import times
from mfdash.data.ids import among
from mfdash.data.reading.numbers import as_numbers, is_blank
from mfdash.data.reading.table import Table, matching, once
from mfdash.data.reading.vocabulary.marks import FLAGS, GUESTS, NOBODY, NOBODY_NUMBERS, UNSET
from mfdash.data.reading.vocabulary.names import fits, rank
from mfdash.data.reading.vocabulary.ratings import verbal_scale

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
    cells = filled(table, name)
    # Words are slow to try as numbers. The first pattern is only a quicker way to the second's answer.
    starts = (r"^-?\d", r"^\PL{0,2}[A-Z]{0,3}\PL{0,2}\pN")
    if cells.empty or all(matching(cells, start).mean() < 0.5 for start in starts):
        return None
    found = as_numbers(cells)
    return found[~np.isnan(found)] if np.isnan(found).mean() < 0.35 else None


def has_values(table: Table, name: str) -> bool:
    return numbers(table, name) is not None or verbal_scale(filled(table, name)) is not None


def is_scale(table: Table, name: str) -> bool:
    """Few small numbers, or numbers with decimals: more like ratings than ids."""
    found = numbers(table, name)
    if found is None:
        return verbal_scale(filled(table, name)) is not None
    return bool((found % 1).any()) or (len(np.unique(found)) <= 21 and np.abs(found).max() <= 20)


def is_flag(table: Table, name: str) -> bool:
    return bool(filled(table, name).str.lower().isin([*FLAGS, "x"]).all())


def is_mark(table: Table, name: str) -> bool:
    """Yes and no, or a date where something happened. Not an amount."""
    return is_flag(table, name) or bool(filled(table, name).str.match(r"\d+[./-]\w+[./-]\d").mean() > 0.9)


def is_clock(table: Table, name: str) -> bool:
    cells = filled(table, name)[:200]
    return bool(len(cells)) and np.isnan(times.time_of_day(cells)).mean() < 0.1


def are_words(table: Table, name: str) -> bool:
    return not table.sample(name).str.contains(r"\d").any() and not has_values(table, name)


def never_repeats(table: Table, name: str) -> bool:
    return len(filled(table, name)) > 20 and filled(table, name).is_unique


def holds_orders(table: Table, name: str) -> bool:
    """A column called purchase or sale may hold a yes or a sum of money."""
    found = numbers(table, name)
    is_money = found is not None and bool((found % 1).any())
    return not is_money and (not is_flag(table, name) or (rank(name, "order") == 0 and len(filled(table, name)) > 0))


def counts_orders(table: Table, name: str, user: str) -> bool:
    """Whether it numbers each user's own orders from 1, so that many users share each number."""
    pairs = pd.DataFrame({"order": filled(table, name), "user": table.sample(user)}).dropna().drop_duplicates()
    return len(pairs) > 2.5 * pairs["order"].nunique()


def best_filled(table: Table, names: list[str], enough: float) -> list[str]:
    """Those that have ids in at least this share of the rows that the fullest has, in their order."""
    rows = {name: int((~filled(table, name).str.lower().isin(NOBODY)).sum()) for name in names}
    rows = {name: count or (not table.is_empty(name) and len(table) > 10_000) for name, count in rows.items()}
    return [name for name, count in rows.items() if count and count >= enough * max(rows.values())]


def placeholders(table: Table, name: str, has_guests: bool, by_number: bool) -> list[str]:
    """The ids that stand for none. "NA" or 0 can be somebody, but not by far the busiest somebody."""
    places, ids = table.ids(name)
    lowered = ids.str.lower()
    by_word, is_sure = among(lowered, NOBODY), among(lowered, UNSET + GUESTS * has_guests)
    numbered = np.asarray(ids.str.fullmatch(NOBODY_NUMBERS)) & by_number
    real = ~by_word & ~numbered
    if real.all() or real.sum() < 3:
        return ids[is_sure].to_list()
    counts = np.bincount(places + 1, minlength=len(ids) + 1)[1:]
    busiest, usual = counts[real].max(), np.median(counts[real])
    by_word = by_word & (counts > max(busiest, 5 * usual))
    numbered &= counts > max(2.5 * busiest, 5 * usual, 0.03 * len(places))
    return ids[is_sure | by_word | numbered].to_list()


def is_no_id(table: Table, name: str, role: str) -> bool:
    """Whether its name or its contents say that a column holds something other than this role's ids."""
    others = ("time", "genres", "figure", "count", "rating", "price", *(("item", "title") if role == "user" else ()))
    if fits(table.written(name), *others) or is_time(table, name, by_name=False):
        return True
    found = numbers(table, name)
    is_measure = found is not None and len(found) > 50 and len(np.unique(found)) > 0.9 * len(found)
    return (is_measure and not fits(name, "id") and len(table.names) > 3) or (len(table) > 20 and is_flag(table, name))


def catalogue_refusal(table: Table) -> str:
    return (
        f"{table.name} has one row for each id, like a list of items or users. The main file needs a row for each "
        "time that a user met an item. If it has, name the columns with user= and item=."
    )


def is_row_number(table: Table, name: str) -> bool:
    found = numbers(table, name)
    return found is not None and len(found) > 4 and found[0] in (0, 1) and np.mean(np.diff(found) == 1) > 0.95


def is_time(table: Table, name: str, by_name: bool) -> bool:
    """Without a name to go by, a number is a time only in the usual range of epoch times."""
    sample = filled(table, name)
    if len(sample) < len(table.sample(name)) / (20 if by_name else 2):  # it may stand on each order's first line alone
        return False
    sample = sample[:: 1 + len(sample) // 100]
    seconds, _ = times.parse(pa.array(sample), times.DateStyle(day_first=True, year_first=False))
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


def are_steps(table: Table, name: str) -> bool:
    found = numbers(table, name)
    return found is not None and found.max() < 20_000


def is_excel_time(table: Table, name: str) -> bool:
    found = numbers(table, name)
    return found is not None and found.min() > 32_000 and found.max() < 52_000


def follows(table: Table, name: str, key: str) -> bool:
    """Whether rows that share a key nearly always share this column's value too."""
    both = (table.sample(key) != "").to_numpy() & (table.sample(name) != "").to_numpy()
    keys, values = _codes(table, key)[both], _codes(table, name)[both]
    least, by_chance = len(pd.unique(keys)), _pairs(keys, np.random.default_rng(0).permutation(values))
    return least > 0 and _pairs(keys, values) - least <= 0.25 * (by_chance - least)


def are_twins(table: Table, one: str, other: str) -> bool:
    """Whether two columns are the id and the name of the same thing."""
    first, second = _codes(table, one), _codes(table, other)
    return 1 < _pairs(first, second) == first.max() + 1 == second.max() + 1 <= len(first) / 2


@once
def _codes(table: Table, name: str) -> np.ndarray:
    """The sample, with its different cells numbered from 0."""
    return pd.factorize(table.sample(name))[0]


def _pairs(first: np.ndarray, second: np.ndarray) -> int:
    """How many different pairs two columns of codes make."""
    return len(pd.unique(first.astype(np.int64) << 32 | second))


def is_title(table: Table, name: str, item: str) -> bool:
    titles = filled(table, name)
    is_text = len(titles) and matching(titles, r"\pL\pL").mean() > 0.5 and not titles.iloc[0].startswith("http")
    return (
        (bool(is_text) or rank(name, "title") == 0)
        and titles.nunique() > filled(table, item).nunique() / 2
        and follows(table, name, item)
    )


def find_ids(table: Table, free: list[str], user: str | None, item: str | None) -> tuple[str, str] | None:
    """The two columns that best identify a row together, though each repeats; the earlier one is the user."""
    known = [name for name in (user, item) if name]
    free = free[:_CANDIDATES]
    twins = [b for a, b in combinations(free, 2) if are_twins(table, a, b) and numbers(table, b) is None]
    free = [name for name in free if name not in twins or len(known + free) - len(set(twins)) < 2]
    names = sorted(known + free, key=table.places.__getitem__)
    doubts = {name: _doubt(table, name) + 0.02 * at for at, name in enumerate(names)}

    def merit(pair: tuple[str, str]) -> float:
        first, second = (_codes(table, name) for name in pair)
        unique = _pairs(first, second) / len(first)
        is_usual = list(pair) == names[:2] and (unique > 0.99 or len(first) < 10)
        same_thing = len(first) > 20 and unique < 0.9 and follows(table, *pair) and follows(table, *pair[::-1])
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


def _doubt(table: Table, name: str) -> float:
    found, sample, codes = numbers(table, name), table.sample(name), _codes(table, name)
    has_decimals = found is not None and bool((found % 1).any() or (found < 0).any())
    is_unique = len(codes) > 20 and codes.max() + 1 == len(codes)
    is_prose = sample.str.len().mean() > 70
    is_constant = len(codes) > 5 and codes.max() == 0
    unlikely = has_decimals + is_prose + is_constant + (sample == "").mean()
    return unlikely + 0.25 * is_scale(table, name) + 0.2 * is_unique + 0.3 * is_row_number(table, name)


def _itemness(table: Table, name: str) -> float:
    sample = table.sample(name)
    if sample.str.isdigit().all():
        return 0
    return sample.str.fullmatch(_ITEM_LIKE).mean() - sample.str.fullmatch(_USER_LIKE).mean()
