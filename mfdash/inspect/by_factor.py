"""An explanation in which p . q is taken apart by readable factor, in place of by history."""

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.data.ids import UNKNOWN
from mfdash.inspect.factors import readable, spaces
from mfdash.models.blend.scorer import Blend
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.ratings.scorer import SIDE_TERMS
from mfdash.models.scorer import UNACCOUNTED, Part
from mfdash.recommend.explain import as_table, figures

Names = dict[str, tuple[str, ...]]
OF_VECTORS = ("taste", UNACCOUNTED, *SIDE_TERMS.values())  # the terms that p . q is made of


@parallel.serial_blas()
def explain_by_factor(
    model: Model, person: Histories, item: int, names: Names | None = None, seen: bool = False
) -> pd.DataFrame:
    """`names` renames the factors of a space."""
    found, vectors = figures(model, person, item, seen), {}
    if model.predictor is not None:
        vectors["rating"] = model.predictor.user_rows(person)[0, 1:], model.predictor.weights.items.factors[item]
    if "interest" in spaces(model) and person.counts[0] and item != UNKNOWN and model.interest is not None:
        query, vector = model.interest.queries(person)[0], model.interest.item_vectors[item]
        if isinstance(model.scorer, Blend):  # its taste term grows with p . q, and is divided in proportion
            taste = sum(part.amounts[0] for part in found["interest"] if part.term == "taste")
            vector = vector * (taste / product if (product := query @ vector) > 1e-4 else 0)
        vectors["interest"] = query, vector
    for space in vectors.keys() & spaces(model):
        (user, vector), factors, parts = vectors[space], readable(model, space), found[space]
        terms = {"average user's taste": factors.user_centre @ vector[: len(factors.user_centre)]}
        labels = (names or {}).get(space, factors.names)
        for place, (label, product) in enumerate(zip(labels, factors.products(user, vector), strict=True), 1):
            terms[f"factor {place}: {label}"] = product
        terms["other factors"] = sum(part.amounts[0] for part in parts if part.term in OF_VECTORS) - sum(terms.values())
        first = next((place for place, part in enumerate(parts) if part.term in OF_VECTORS), 0)
        rest = [part for part in parts if part.term not in OF_VECTORS]
        found[space] = [*rest[:first], *(Part(term, np.array([one])) for term, one in terms.items()), *rest[first:]]
    return as_table(model, person, found)
