"""The reason for each entry of a list: the items of the history that add most to its score, in a line."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.data.dataset import exact
from mfdash.memo import remembered
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.scorer import Scorer
from mfdash.models.topn import top_n_of_pairs

CITED = 2
SHARES_A_BLOCK = 500_000
DISLIKED = 0.5  # an item rated in the lower half of the scale is cited only where it adds twice as much as another
NOTHING = "the best of what is left"


class Citations(NamedTuple):
    """A row a pair, the largest first. Where too few items add anything, a row ends in -1."""

    entries: np.ndarray  # of the histories' pairs
    shares: np.ndarray
    otherwise: np.ndarray  # what to say where none is cited


def cite(
    scorer: Scorer,
    histories: Histories,
    owner: np.ndarray,
    item: np.ndarray,
    most: int,
    worth: np.ndarray | None = None,
) -> Citations:
    """`worth` makes them fit for a reason: it marks down the entries of the histories that would mislead."""
    found = Citations(
        np.full((len(owner), most), -1), np.zeros((len(owner), most)), np.full(len(owner), NOTHING, object)
    )
    order = np.argsort(owner, kind="stable")
    work = (histories.pairs.counts[owner[order]] + 1).cumsum()

    def fill(pairs: np.ndarray) -> None:
        people, own = np.unique(owner[pairs], return_inverse=True)
        parts = scorer.parts(histories.take(people), own, item[pairs])
        entries, indptr = histories.pairs.entries_of(owner[pairs])
        shares, strongest = np.zeros(len(entries), np.float32), np.zeros(len(pairs))
        for part in parts:
            if part.shares is not None:
                shares += part.shares if worth is None or part.credit is None else part.credit
            elif part.reason:
                found.otherwise[pairs[part.amounts > strongest]] = part.reason
                strongest = np.maximum(strongest, part.amounts)
        shares *= 1 if worth is None else worth[entries]
        pair, adds = np.arange(len(pairs)).repeat(np.diff(indptr)), shares > 0
        found.entries[pairs], found.shares[pairs] = top_n_of_pairs(
            pair[adds], entries[adds], shares[adds], len(pairs), most
        )

    if len(owner):
        blocks = np.split(order, np.flatnonzero(np.diff(work // SHARES_A_BLOCK)) + 1)
        fill(blocks[0])  # alone, so that the threads share whatever a scorer prepares on first use
        parallel.each(fill, blocks[1:])
    return found


def reasons_for(
    model: Model, scorer: Scorer, histories: Histories, owner: np.ndarray, item: np.ndarray, blocked: np.ndarray
) -> pd.Series:
    """A line for each pair. A blocked item is never cited."""
    history, is_ratings = histories.pairs, model.data.kind == "ratings"
    worth = (
        np.where(history.value < _middle_of_scale(model), np.float32(DISLIKED), np.float32(1)) * ~blocked[history.item]
    )
    cited, _, otherwise = cite(scorer, histories, owner, item, CITED, worth)
    lines = pd.Series(otherwise, dtype="str")
    if not (cited >= 0).any():
        return lines
    phrases, rated = [], []
    for entries in cited.T:
        title = pd.Series(model.data.labels.array.take(history.item[entries]))
        codes, values = pd.factorize(history.value[entries], use_na_sentinel=False)
        marks = [f" {value:g}" if is_ratings and not np.isnan(value) else "" for value in exact(values)]
        phrases.append(title + pd.array(marks, "str").take(codes))
        rated.append(is_ratings & ~np.isnan(history.value[entries]))
    opening = pd.array(["because you chose ", "because you rated "], "str").take(rated[0].astype(int))
    joint = pd.array([" and chose ", " and rated ", " and "], "str").take(np.where(rated[0] == rated[1], 2, rated[1]))
    second = (joint + phrases[1]).where(cited[:, 1] >= 0, "")
    return (opening + phrases[0] + second).where(cited[:, 0] >= 0, lines)


@remembered
def _middle_of_scale(model: Model) -> float:
    if not model.data.has_rows:
        return 0.0 if model.rating is None else (model.rating.lowest + model.rating.highest) / 2
    values = model.data.value
    return float(np.fmin.reduce(values) + np.fmax.reduce(values)) / 2 if model.data.kind == "ratings" else 0.0
