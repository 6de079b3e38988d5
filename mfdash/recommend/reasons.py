"""The reason for each entry of a list, in a line: what adds most to its score, and the items behind that."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.compiled import kernel
from mfdash.data.events import DAY, exact
from mfdash.memo import public
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.scorer import Part, Scorer
from mfdash.models.topn import top_n_of_pairs

CITED = 2
SHARES_A_BLOCK = 200_000
TOGETHER = 100  # of one person's pairs are never parted, so that their reasons don't depend on the batch
FATIGUE = 0.5  # each time that an item is cited in a list, it counts for this much in the reasons further down
SLIGHT = 0.25  # an item that adds less than this share of what the strongest adds is never cited
NOTHING = "the best of what is left"


class Citations(NamedTuple):
    """A row a pair, the largest first. Where too few items add anything, a row ends in -1."""

    entries: np.ndarray  # of the histories' pairs
    shares: np.ndarray


def cite(scorer: Scorer, histories: Histories, owner: np.ndarray, item: np.ndarray, most: int) -> Citations:
    """The items of the history that add most to each pair's score."""
    found = Citations(np.full((len(owner), most), -1), np.zeros((len(owner), most)))

    def fill(pairs: np.ndarray, parts: list[Part], entries: np.ndarray, indptr: np.ndarray) -> None:
        shares = sum((part.shares for part in parts if part.shares is not None), np.zeros(len(entries), np.float32))
        pair, adds = np.arange(len(pairs)).repeat(np.diff(indptr)), shares > 0
        best = top_n_of_pairs(pair[adds], entries[adds], shares[adds], len(pairs), most)
        found.entries[pairs], found.shares[pairs] = best

    _in_blocks(scorer, histories, owner, item, fill)
    return found


def reasons_for(
    model: Model, scorer: Scorer, histories: Histories, owner: np.ndarray, item: np.ndarray, blocked: np.ndarray
) -> pd.Series:
    """A line for each pair. A blocked item is never cited, nor one rated in the lower half of the scale."""
    history = histories.pairs
    citable = ~(history.value < _middle_of_scale(model)) & ~blocked[history.item]
    cited, wording = np.full((len(owner), CITED), -1), np.full(len(owner), NOTHING, object)

    def fill(pairs: np.ndarray, parts: list[Part], entries: np.ndarray, indptr: np.ndarray) -> None:
        wording[pairs], credit = _causes(parts, citable[entries], indptr)
        is_single = np.array(["{}" in words for words in wording[pairs]], bool)
        cited[pairs] = _fresh_citations(indptr, entries, credit, is_single)

    _in_blocks(scorer, histories, owner, item, fill)
    lines = pd.Series(wording, dtype="str")
    if (cites := cited[:, 0] >= 0).any():
        lines[cites] = _citing(model, histories, cited[cites], wording[cites]).array
    if (is_had := (had := history.find(owner, item)) >= 0).any():
        lines[is_had] = _repeats(model, histories, had[is_had]).array
    return lines


def _in_blocks(
    scorer: Scorer, histories: Histories, owner: np.ndarray, item: np.ndarray, fill: Callable[..., None]
) -> None:
    """`fill(pairs, their parts, the entries of their shares, where each pair's begin)`."""
    order = np.argsort(owner, kind="stable")
    work = (histories.pairs.counts[owner[order]] + 1).cumsum()

    def of_block(pairs: np.ndarray) -> None:
        people, own = np.unique(owner[pairs], return_inverse=True)
        block = histories if len(people) == len(histories) else histories.take(people)
        fill(pairs, scorer.parts(block, own, item[pairs]), *histories.pairs.entries_of(owner[pairs]))

    if len(owner):
        place = np.arange(len(order))
        work = work[place - (place - np.searchsorted(owner[order], owner[order])) % TOGETHER]
        blocks = np.split(order, np.flatnonzero(np.diff(work // SHARES_A_BLOCK)) + 1)
        of_block(blocks[0])  # alone, so that the threads share whatever a scorer prepares on first use
        parallel.each(of_block, blocks[1:])


def _causes(parts: list[Part], citable: np.ndarray, indptr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, the words of its cause; and what to cite each entry by, which is 0 where the history is not it.

    The terms that are sums over the history stand together against each other term. Their largest gives the words.
    """
    count, pair = len(indptr) - 1, np.arange(len(indptr) - 1).repeat(np.diff(indptr))
    wording, credit = np.full(count, NOTHING, object), np.zeros(len(pair), np.float32)
    largest, personal = np.zeros(count), np.zeros(count)
    others = [part for part in parts if part.shares is None]
    strongest = np.zeros(count)
    for part in others:
        wins = (part.amounts > strongest) & (part.reason != "")
        wording, strongest = np.where(wins, part.reason, wording), np.where(wins, part.amounts, strongest)
    for part in parts:
        if part.shares is not None:
            own = (part.shares if part.credit is None else part.credit) * citable
            amounts = np.maximum(part.amounts, 0) if part.strength is None else part.strength
            wins = (np.bincount(pair, own > 0, count) > 0) & ((amounts > largest) | (part.strength is None))
            wording, credit = np.where(wins, part.reason, wording), np.where(wins[pair], own, credit)
            largest, personal = np.where(wins, amounts, largest), personal + part.amounts
    strongest = np.where(largest > 0, np.maximum(personal, 0), 0)
    for part in others:
        if part.strength is not None:
            wins = (part.strength > strongest) & (part.reason != "")
            wording, strongest = np.where(wins, part.reason, wording), np.where(wins, part.strength, strongest)
            credit[wins[pair]] = 0
    return wording, credit.astype(np.float32)


def _citing(model: Model, histories: Histories, cited: np.ndarray, wording: np.ndarray) -> pd.Series:
    """Words with {} take one title there. Without words, the line says that they chose or rated two items."""
    history, is_ratings = histories.pairs, model.data.kind == "ratings"
    titles, phrases, rated = [], [], []
    for entries in cited.T:
        titles.append(pd.Series(model.data.labels.array.take(history.item[entries])))
        codes, values = pd.factorize(history.value[entries] if is_ratings else entries * np.nan, use_na_sentinel=False)
        marks = ["" if np.isnan(value) else f" {value:g}" for value in exact(values)]
        phrases.append(titles[-1] + pd.array(marks, "str").take(codes))
        rated.append(~np.isnan(values)[codes])
    opening = pd.array(["because you chose ", "because you rated "], "str").take(rated[0].astype(int))
    joint = pd.array([" and chose ", " and rated ", " and "], "str").take(np.where(rated[0] == rated[1], 2, rated[1]))
    plain = opening + phrases[0] + (joint + phrases[1]).where(cited[:, 1] >= 0, "")
    codes, kinds = pd.factorize(wording)
    before, _, after = (
        pd.array(half, "str").take(codes) for half in zip(*(one.partition("{}") for one in kinds), strict=True)
    )
    return plain.where(wording == "", before + titles[0] + after)


def _repeats(model: Model, histories: Histories, entries: np.ndarray) -> pd.Series:
    """For items that they have already."""
    data, history, events = model.data, histories.pairs, histories.evidence
    if data.kind == "ratings":
        values = exact(history.value[entries])
        return pd.Series(
            ["you have seen this" if np.isnan(one) else f"you rated this {one:g}" for one in values], dtype="str"
        )
    entry = history.find(events.owner, events.item)
    is_first = np.ones(len(events), bool)  # lines of one moment are one time
    if events.time is not None:
        is_first[1:] = (entry[1:] != entry[:-1]) | (events.time[1:] != events.time[:-1])
    times = np.bincount(entry[is_first], minlength=len(history))[entries]
    how_often = pd.Series([{1: "before", 2: "twice"}.get(one, f"{one:,} times") for one in times.tolist()], dtype="str")
    lines = f"you {'bought' if data.is_shop else 'chose'} this " + how_often
    if history.time is None or not data.has_dates:
        return lines
    last = history.time[entries]
    codes, months = pd.factorize(last.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64))
    starts = pd.DatetimeIndex(months.astype("datetime64[M]"))
    is_old = months.astype("datetime64[M]").astype("datetime64[s]").astype(np.int64) < (data.now or 0) - 330 * DAY
    names = [
        f"{month} {year}" if old else month
        for month, year, old in zip(starts.month_name(), starts.year, is_old, strict=True)
    ]
    return lines + np.where(times > 1, ", last in ", ", in ") + pd.array(names, "str").take(codes)


@public
def _middle_of_scale(model: Model) -> float:
    if not model.data.has_rows:
        return 0.0 if model.rating is None else (model.rating.lowest + model.rating.highest) / 2
    values = model.data.value
    return float(np.fmin.reduce(values) + np.fmax.reduce(values)) / 2 if model.data.kind == "ratings" else 0.0


@kernel
def _fresh_citations(indptr: np.ndarray, entries: np.ndarray, credit: np.ndarray, is_single: np.ndarray) -> np.ndarray:
    """Pair after pair, so that one strong item of a history does not explain a whole list."""
    first, last = (entries.min(), entries.max()) if len(entries) else (0, 0)
    cited, freshness = np.full((len(is_single), CITED), -1), np.ones(last - first + 1)
    for pair in range(len(cited)):
        own = range(indptr[pair], indptr[pair + 1])
        floor = 0.0
        for at in own:
            floor = max(floor, SLIGHT * credit[at])
        for place in range(1 if is_single[pair] else CITED):
            best = 0.0
            for at in own:
                merit = credit[at] * freshness[entries[at] - first]
                if credit[at] >= floor and merit > best and (place == 0 or entries[at] != cited[pair, 0]):
                    best, cited[pair, place] = merit, entries[at]
        for entry in cited[pair]:
            if entry >= 0:
                freshness[entry - first] *= FATIGUE
    return cited
