"""A suggested name for each factor, from the genres or attributes that go with it."""

import re

import numpy as np
from scipy import sparse

from mfdash.data.dataset import Dataset

TELLING = 0.13  # the least correlation that earns a tag a place in a name
ALONGSIDE = 0.7  # a second tag must reach this share of the first's


def correlations(tags: sparse.csr_array, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Tags by columns of `values`, over weighted owners."""
    weights = weights / weights.sum()
    centred = values - weights @ values
    shares = tags.T @ weights
    spreads = np.outer(np.sqrt(np.maximum(shares * (1 - shares), 0)), np.sqrt(weights @ centred**2))
    return tags.T @ (centred * weights[:, None]) / (spreads + 1e-12)


def suggested_names(
    data: Dataset, loadings: np.ndarray, scores: np.ndarray, ends: list[tuple[np.ndarray, np.ndarray]]
) -> tuple[str, ...]:
    """ "High end vs low end". An end that no genre or attribute goes with is named after its first item."""
    genres = correlations(data.item_tags.matrix(len(data.items)), loadings, data.item_counts)
    attributes = correlations(data.user_tags.matrix(len(data.users)), scores, data.user_counts > 0)
    names = []
    for factor, (high, low) in enumerate(ends):
        sides = []
        for sign, end in ((1, high), (-1, low)):
            by_genre = _leading(data.item_tags.names.to_list(), sign * genres[:, factor])
            by_attribute = _leading(data.user_tags.names.to_list(), sign * attributes[:, factor])
            like = shortened(re.sub(r"(?<=\S) \(.*", "", data.labels[end[0]]), 24)
            sides.append(by_genre or (by_attribute and f"for {by_attribute}") or f"like {like}")
        names.append(" vs ".join(sides))
    return tuple(names)


def _leading(names: list[str], strengths: np.ndarray) -> str:
    order = np.argsort(-strengths)[:2]
    return " & ".join(names[tag] for tag in order if strengths[tag] >= max(TELLING, ALONGSIDE * strengths[order[0]]))


def shortened(label: str, most: int) -> str:
    return label if len(label) <= most else label[: most - 1].rstrip() + "…"
