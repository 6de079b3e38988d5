"""What items are, as TF-IDF over the words of their titles and their genres."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash.data.dataset import Dataset
from mfdash.memo import remembered

WORD = r"[^\W_]{2,}"
MOST_WORDS = 30  # of a title


class ItemTerms(NamedTuple):
    matrix: sparse.csr_array  # items by terms; each row is of unit length, or empty
    names: pd.Index  # genres, then words


@remembered
def item_terms(data: Dataset) -> ItemTerms:
    """A term that tells no items apart, or links no two, is left out."""
    count, tags = len(data.items), data.item_tags
    owner, term, names = tags.owner, tags.tag, tags.names
    if data.titles is not None:
        titled = pd.Series(data.titles)[np.asarray(data.titles != data.items)]
        words = titled.str.lower().astype(object).str.findall(WORD).str[:MOST_WORDS].explode().dropna()
        codes, distinct = pd.factorize(words, sort=True)
        owner, term = np.append(owner, words.index), np.append(term, codes + len(names))
        names = names.append(pd.Index(distinct, dtype="str"))
    has = sparse.csr_array((np.ones(len(owner), np.float32), (owner, term)), (count, len(names)))
    holders = np.bincount(has.indices, minlength=len(names))
    kept = np.flatnonzero((holders > 1) & (holders < count))
    has = has[:, kept]
    weights = np.log(count / holders[kept])[has.indices]
    rows = np.repeat(np.arange(count), np.diff(has.indptr))
    weights /= np.sqrt(np.bincount(rows, weights**2, count))[rows]
    return ItemTerms(sparse.csr_array((weights.astype(np.float32), has.indices, has.indptr), has.shape), names[kept])
