"""Why a person gets the figures that they do for an item, as rows that add up to those figures."""

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.data.events import exact
from mfdash.data.ids import UNKNOWN
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.new_items import new_item_scorer
from mfdash.models.scorer import Part
from mfdash.recommend.new_items import is_described

HISTORY = "history"
ONE = np.zeros(1, int)  # the owner of the only pair


@parallel.serial_blas()
def explain(model: Model, person: Histories, item: int, seen: bool = False, by_signal: bool = False) -> pd.DataFrame:
    """of, source, item, title, value, contribution. Rating rows sum to the prediction, interest rows to the score."""
    return as_table(model, person, figures(model, person, item, seen), by_signal)


def figures(model: Model, person: Histories, item: int, seen: bool = False) -> dict[str, list[Part]]:
    """The parts of the predicted "rating", and of the "interest" that orders the list, where that is another figure.

    With `seen`, or for an item that they have, the list is one that holds repeats.
    """
    items, found = np.array([item]), {}
    if (predictor := model.predictor) is not None:
        unclipped = predictor.scores(person, ONE, items)
        clipping = np.clip(unclipped, predictor.weights.lowest, predictor.weights.highest) - unclipped
        found["rating"] = [*predictor.parts(person, ONE, items), Part("clipping", clipping)]
    if item != UNKNOWN and model.data.has_rows and not model.data.item_counts[item] and is_described(model.data, item):
        found["interest"] = new_item_scorer(model.data).parts(person, ONE, items)
    elif model.scorer is not predictor or not model.ranker.answers(person)[0]:
        scorer = model.ranker.with_repeats if seen or item in person.pairs.item else model.ranker
        found["interest"] = [Part("unknown item", np.zeros(1))] if item == UNKNOWN else scorer.parts(person, ONE, items)
    return found


def as_table(model: Model, person: Histories, found: dict[str, list[Part]], by_signal: bool = False) -> pd.DataFrame:
    """A term that adds nothing is left out, unless it is the only one.

    Each item of the history gets one row or, `by_signal`, one for each term that it adds to, under that term's name.
    """
    history, rows = person.pairs, list[tuple]()
    for of, parts in found.items():
        listed = [part for part in parts if part.amounts[0] or (part.shares is not None and len(part.shares))]
        for part in (listed if by_signal else _history_as_one(listed)) or parts[:1]:
            if part.shares is None or not len(history):
                rows.append(([of], [part.term], [UNKNOWN], np.full(1, np.nan, np.float32), part.amounts))
                continue
            order = np.argsort(-part.shares, kind="stable")
            order = order[~np.isnan(history.value[order])] if of == "rating" else order
            order = order[part.shares[order] != 0] if by_signal and (part.shares.any() or len(listed) > 1) else order
            labels = ([label] * len(order) for label in (of, part.term if by_signal else HISTORY))
            rows.append((*labels, history.item[order], history.value[order], part.shares[order]))
    figure, source, cited, value, contribution = map(np.concatenate, zip(*rows, strict=True))
    ids, titles = (names.array.take(cited, allow_fill=True) for names in (model.data.items, model.data.labels))
    columns = {"item": ids, "title": titles, "value": exact(value), "contribution": contribution.astype(np.float64)}
    return pd.DataFrame({"of": figure, "source": source} | columns)


def _history_as_one(parts: list[Part]) -> list[Part]:
    """The terms that are sums over the history, added up where the first of them stands."""
    shared = [part for part in parts if part.shares is not None]
    if len(shared) < 2:
        return parts
    amounts, shares = np.array([part.amounts for part in shared]), np.array([part.shares for part in shared])
    whole = Part(HISTORY, amounts.sum(axis=0), shares.sum(axis=0))
    return [whole if part is shared[0] else part for part in parts if part.shares is None or part is shared[0]]
