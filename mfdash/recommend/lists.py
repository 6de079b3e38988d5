"""Finished lists from any scorer: new items, repeats, or both."""

from typing import Literal, NamedTuple

import numpy as np

from mfdash import parallel
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.new_items import new_item_scorer
from mfdash.models.scorer import Scorer, in_blocks
from mfdash.models.topn import Lists, top_n_of_pairs
from mfdash.recommend.filters import Filters

Seen = bool | Literal["only"]
PEOPLE_A_BATCH = 8192


class Standing(NamedTuple):
    """Where one item stands for one person."""

    rank: int  # among the items that qualify, were it one of them, before pins, boosts and variety
    among: int
    score: float
    barred: list[str]  # why it can't be in their list


@parallel.serial_blas()
def lists_for(scorer: Scorer, histories: Histories, n: int, allowed: np.ndarray, seen: Seen = False) -> Lists:
    """`seen` lets in what a person has, or nothing else. What they rejected is never listed."""
    scorer = scorer.with_repeats if seen else scorer

    def best(batch: Histories) -> Lists:
        new = Lists.empty(len(batch), n) if seen == "only" else scorer.candidates(batch, n, allowed)
        if not seen:
            return new
        had, (row, place) = batch.pairs.where(allowed[batch.pairs.item]), np.nonzero(new.items >= 0)
        scores = np.append(new.scores[row, place], scorer.scores(batch, had.owner, had.item))
        return top_n_of_pairs(
            np.append(row, had.owner), np.append(new.items[row, place], had.item), scores, len(batch), n
        )

    return in_blocks(histories, PEOPLE_A_BATCH, best)


def scores_for(model: Model, user: np.ndarray, item: np.ndarray, seen: Seen = False) -> np.ndarray:
    """For any number of pairs of trained-in or unknown users and known items. One that they have is a repeat."""
    order, scores = np.argsort(user, kind="stable"), np.empty(len(user), np.float32)
    users, starts, owner = np.unique(user[order], return_index=True, return_inverse=True)
    starts, scorer = np.append(starts, len(order)), model.ranker.with_repeats if seen else model.ranker

    def fill(first: int, last: int) -> None:
        span = slice(starts[first], starts[last])
        pairs = histories, own, items = model.histories(users[first:last]), owner[span] - first, item[order[span]]
        found = scorer.scores(*pairs)
        if model.scorer.with_repeats is not model.scorer and (had := histories.pairs.find(own, items) >= 0).any():
            found[had] = model.ranker.with_repeats.scores(histories, own[had], items[had])
        scores[order[span]] = found

    parallel.over(parallel.blocks(len(users), PEOPLE_A_BATCH), fill)
    return scores


@parallel.serial_blas()
def standing(model: Model, person: Histories, item: int, filters: Filters) -> Standing:
    """An item that is listed for its title and genres alone is ranked among the others that are."""
    items = np.arange(len(model.data.items))
    has, rules = (
        np.isin(items, person.pairs.item),
        {"They returned, disliked or hid it.": ~np.isin(items, person.rejected.item)},
    )
    if (sent := filters.sent_to(person.users)) is not None:
        rules["They were sent it before."] = ~np.isin(items, sent.indices)
    if filters.seen == "only":
        rules["They have not had it."] = has
    elif not filters.seen:
        rules["They already have it."] = has if has[item] and filters.rules.repeats else ~has
    others = np.logical_and.reduce([filters.new if filters.new[item] else filters.allowed, *rules.values()])
    others[item] = True
    scorer = model.ranker.with_repeats if filters.seen or (has[item] and filters.rules.repeats) else model.ranker
    scorer = new_item_scorer(model.data) if filters.new[item] else scorer
    scores = scorer.scores(person, np.zeros(others.sum(), int), items[others])
    score = float(scores[np.count_nonzero(others[:item])])
    barred = [*filters.barring(item), *(reason for reason, passes in rules.items() if not passes[item])]
    return Standing(1 + int(np.sum(scores > score)), len(scores), score, barred)
