"""A suggested name for each factor, from the genres or attributes that go with it."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash.data.dataset import Dataset
from mfdash.data.ids import shortened

TELLING_GENRE, TELLING_ATTRIBUTE = 0.13, 0.3  # the least correlations that earn a place in a name
FAINT = 0.4  # a low end, as a share of the high one
FILLERS = ("the", "and", "with")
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
    """Such as "Horror vs Family": the high end, then the low one, unless that is faint and no genre goes with it."""
    genres = correlations(data.item_tags.matrix(len(data.items)), loadings, data.item_counts)
    attributes = correlations(data.user_tags.matrix(len(data.users)), scores, data.user_counts > 0)
    names = []
    for factor, (high, low) in enumerate(ends):
        sides = []
        for sign, end in ((1, high), (-1, low)):
            if genre := _leading(data.item_tags.names, sign * genres[:, factor], TELLING_GENRE):
                sides.append(genre)
            elif sign > 0 or -loadings[low, factor].sum() > FAINT * loadings[high, factor].sum():
                attribute = _leading(data.user_tags.names, sign * attributes[:, factor], TELLING_ATTRIBUTE)
                sides.append(f"for {attribute}" if attribute else _from_titles(data.labels[end].to_list()))
        name = " vs ".join(sides)
        names.append(f"{name} ({_from_titles(data.labels[high].to_list())})" if name in names else name)
    return tuple(names)


def _leading(names: pd.Index, strengths: np.ndarray, least: float) -> str:
    order = np.argsort(-strengths)[:2]
    return " & ".join(names[tag] for tag in order if strengths[tag] >= max(least, ALONGSIDE * strengths[order[0]]))


def _from_titles(titles: list[str]) -> str:
    """The words that half of these titles share, or else the first of them, without its brackets."""
    titles = [re.sub(r"(?<=\S) \(.*", "", title) for title in titles]
    words = Counter(word for title in titles for word in dict.fromkeys(re.findall(r"[^\W\d_]{3,}", title)))
    shared = [word for word, count in words.items() if count >= max(3, len(titles) / 2) and word.lower() not in FILLERS]
    return " ".join(shared[:3]) or f"“{shortened(titles[0], 24)}”"
