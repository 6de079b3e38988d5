"""Why a person gets the figures that they do for an item, as rows that add up to those figures."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.analysis.factors import readable
from mfdash.analysis.history import Evidence, History
from mfdash.analysis.person import Person
from mfdash.analysis.popular import lift, popularity
from mfdash.analysis.prior import prior_of, side_terms
from mfdash.analysis.scoring import interest_in, person_scores
from mfdash.analysis.shares import interest_shares, taste_shares
from mfdash.data.dataset import exact
from mfdash.data.ids import UNKNOWN
from mfdash.model.fitted import Model
from mfdash.model.interest import AlsInterest

HISTORY, GLOBAL_MEAN = "history", "global mean"
UNACCOUNTED = "not accounted for"
SIDE_TERMS = {"implicit": "implicit feedback", "attributes": "attributes"}

Names = dict[str, tuple[str, ...]]


class Parts(NamedTuple):
    """One figure, taken apart: what comes before the history, what each of its rows adds, and what follows."""

    before: dict[str, float]
    history: History
    shares: np.ndarray
    after: dict[str, float]


@parallel.serial_blas()
def explain(model: Model, person: Person, item: int) -> pd.DataFrame:
    """of, source, item, title, value, contribution. Rating rows sum to the prediction, interest rows to the score."""
    figures = {"rating": rating_parts(model, person, item), "interest": interest_parts(model, person, item)}
    return _table(model, figures)


@parallel.serial_blas()
def explain_by_factor(model: Model, person: Person, item: int, names: Names | None = None) -> pd.DataFrame:
    """The same figures, with p . q taken apart by readable factor. `names` renames the factors of a space."""

    def by_factor(space: str, user: np.ndarray, vector: np.ndarray) -> dict[str, float]:
        found = readable(model, space)
        products, average = found.products(user, vector), found.user_centre @ vector[: len(found.user_centre)]
        labels = (names or {}).get(space, found.names)
        terms = {f"factor {place + 1}: {label}": float(products[place]) for place, label in enumerate(labels)}
        return {"average user's taste": float(average)} | terms

    figures, nothing = {"rating": None, "interest": interest_parts(model, person, item)}, person.history.take(slice(0))
    if model.rating is not None:
        figure = float(person.unclipped(model, np.array([item]))[0])
        terms = baseline(model, person, item)
        terms |= by_factor("rating", person.vector(model)[1:], model.rating.items.factors[item])
        rest = {"other factors": figure - sum(terms.values())}
        figures["rating"] = Parts(terms, nothing, np.empty(0), rest | clipping(model, figure))
    if (parts := figures["interest"]) is not None and len(parts.history):
        assert model.interest is not None and person.interest is not None
        terms = by_factor("interest", person.interest, model.interest.item_vectors[item])
        after = dict(parts.after)
        rest = {"other factors": parts.shares.sum() + after.pop(UNACCOUNTED, 0) - sum(terms.values())}
        figures["interest"] = Parts(terms, nothing, np.empty(0), rest | after)
    return _table(model, figures)


def _table(model: Model, figures: dict[str, Parts | None]) -> pd.DataFrame:
    rows = [_rows(of, parts) for of, parts in figures.items() if parts is not None]
    of, source, cited, value, contribution = map(np.concatenate, zip(*rows, strict=True))
    ids, titles = (names.array.take(cited, allow_fill=True) for names in (model.data.items, model.data.labels))
    columns = {"item": ids, "title": titles, "value": exact(value), "contribution": contribution}
    return pd.DataFrame({"of": of, "source": source} | columns)


def rating_parts(model: Model, person: Person, item: int) -> Parts | None:
    if model.rating is None:
        return None
    items, vector = np.array([item]), person.vector(model)
    before, evidence = baseline(model, person, item), Evidence.of(model, person.user, person.history)
    shares, leaning = taste_shares(model, evidence, vector[0], items)
    means = {SIDE_TERMS[term]: mean for term, mean in side_terms(model, person.history, person.tags).items()}
    if len(person.history):
        means["typical taste"] = prior_of(model).typical_taste(len(person.history))
    after = {name: float(mean[1:] @ leaning[:, 0]) for name, mean in means.items()}
    figure = float(person.unclipped(model, items)[0])
    rest = figure - sum(before.values()) - shares.sum() - sum(after.values())
    after[UNACCOUNTED if len(person.history) else "typical taste"] = rest
    return Parts(before, evidence.rows, shares[:, 0], after | clipping(model, figure))


def baseline(model: Model, person: Person, item: int) -> dict[str, float]:
    """All of a predicted rating but q_i . p_u. Terms that add nothing are left out."""
    rating, users, items = model.rating, np.array([person.user]), np.array([item])
    assert rating is not None
    terms = {GLOBAL_MEAN: rating.mean, "item bias": rating.items.bias[item], "user bias": person.vector(model)[0]}
    if (time := model.times(users)) is not None:
        terms |= {f"time: {group.name}": group.weights[group.find(users, items, time)[0]] for group in rating.groups}
        if rating.drift is not None:
            moved = rating.drift.deviation(users, time)[0] * rating.drift.slopes[person.user]
            terms |= {"drift of bias": moved[0], "drift of taste": moved[1:] @ rating.items.factors[item]}
    return {name: float(term) for name, term in terms.items() if term}


def clipping(model: Model, unclipped: float) -> dict[str, float]:
    assert model.rating is not None
    cut = min(max(unclipped, model.rating.lowest), model.rating.highest) - unclipped
    return {"clipping": cut} if cut else {}


def interest_parts(model: Model, person: Person, item: int) -> Parts | None:
    interest, items, history = interest_in(model, person), np.array([item]), person.history
    if interest is None:
        return None
    if item == UNKNOWN:
        return Parts({"unknown item": 0.0}, history.take(slice(0)), np.empty(0), {})
    before, shares, after = {}, np.empty(0), {}
    if len(history):
        assert model.interest is not None
        weights = history.emphasised(model.interest.emphasis, len(interest)).data
        shares = interest_shares(model, history.item, weights, items)[:, 0].astype(np.float64)
        if isinstance(model.interest, AlsInterest):
            after[UNACCOUNTED] = float(interest[item] - shares.sum())
    else:
        names = model.data.user_tags.names
        before = {"popularity": float(popularity(model)[item])}
        before |= {f"attribute: {names[tag]}": float(lift(model, int(tag))[item]) for tag in person.tags}
    return Parts(before, history, shares, after | discount(model, person, item, interest[item]))


def discount(model: Model, person: Person, item: int, interest: float) -> dict[str, float]:
    """What multiplying by the chance of liking the item takes off its interest."""
    if model.rating is None:
        return {}
    return {"chance of liking": float(person_scores(model, person, np.array([item]))[0] - interest)}


def _rows(of: str, parts: Parts) -> tuple[np.ndarray, ...]:
    order, around = np.argsort(-parts.shares, kind="stable"), (len(parts.before), len(parts.after))
    source = np.array([*parts.before, *[HISTORY] * len(order), *parts.after], object)
    return (
        np.full(len(source), of, object),
        source,
        np.pad(parts.history.item[order], around, constant_values=UNKNOWN),
        np.pad(parts.history.value[order], around, constant_values=np.nan),
        np.concatenate([list(parts.before.values()), parts.shares[order], list(parts.after.values())]),
    )
