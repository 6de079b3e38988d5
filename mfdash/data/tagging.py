"""Columns that describe users or items, as tags. Numbers go into bands; what would not generalise is left out."""

from itertools import pairwise

import numpy as np
import pandas as pd

from mfdash.data.reading.vocabulary.marks import BLANKS, FLAGS
from mfdash.data.reading.vocabulary.names import fits
from mfdash.data.reading.vocabulary.spelling import words
from mfdash.data.tags import Tags

MOST_GENRES, MOST_TAGS = 2000, 50  # from a column of genres, and from any other
_AGES = [18, 25, 35, 45, 55, 65]
_BLANK = [*(blank for blank in BLANKS if blank != "na"), "(no genres listed)"]  # NA is also Namibia


def describe(columns: pd.DataFrame, owners: np.ndarray) -> tuple[Tags, list[str]]:
    """The tags of `owners`, who have one row each; and the columns that gave any."""
    found = {str(name): _column_tags(str(name), _tidy(column)) for name, column in columns.items()}
    found = {name: tags for name, tags in found.items() if len(tags)}
    if not found:
        return Tags(), []
    labels = pd.concat(found.values())
    tag, names = pd.factorize(labels, sort=True)
    pairs = np.unique(owners[labels.index.to_numpy()].astype(np.int64) * len(names) + tag)
    owner, tag = np.divmod(pairs, len(names))
    return Tags(pd.Index(names, dtype="str"), owner.astype(np.int32), tag.astype(np.int32)), list(found)


def _tidy(column: pd.Series) -> pd.Series:
    text = column.reset_index(drop=True).dropna().astype("str").str.strip()
    return text[~text.str.lower().isin(_BLANK)]


def _column_tags(name: str, text: pd.Series) -> pd.Series:
    """Tags, indexed by the row that has each."""
    nothing, key = text[:0], words(name)
    if text.empty or fits(name, "private", "outcome") or text.head(100).str.match(r"https?:|www\.").mean() > 0.5:
        return nothing
    lowered = text.str.lower()
    if lowered.isin(list(FLAGS)).all() and not fits(name, "attribute"):
        return pd.Series(name, text.index[lowered.map(FLAGS).to_numpy(bool)], dtype="str")
    is_number = text.str.fullmatch(r"-?(0|[1-9]\d*)([.,]\d+)?")
    if is_number.mean() > 0.9 and not fits(name, "genres") and not key.endswith(("id", "code")):
        return name + ": " + _bands(key, text[is_number].str.replace(",", ".").astype(np.float64))
    if fits(name, "genres") or text.str.contains("|", regex=False).mean() > 0.1:
        return _commonest(_listed(text), MOST_GENRES)
    is_date = text.head(100).str.match(r"\d{1,4}[./-]\w{1,3}[./-]\d{2,4}").mean() > 0.5
    common = _commonest(text, MOST_TAGS)
    is_free_text = text.nunique() > max(len(text) / 2, 5) or text.str.len().mean() > 60
    if is_date or is_free_text or len(common) < len(text) / 2:
        return nothing
    return name + ": " + common


def _listed(text: pd.Series) -> pd.Series:
    """Each name in `a|b`, `a, b` or `['a', 'b']`."""
    if text.str.contains("'name':", regex=False).any():
        return text.str.findall(r"'name': '([^']+)'").explode().dropna().astype("str")
    separator = next((mark for mark in ("|", ";", ",", "/") if text.str.contains(mark, regex=False).any()), "|")
    names = text.str.split(separator, regex=False).explode().astype("str").str.strip(" []'\"")
    return names[names != ""]


def _commonest(tags: pd.Series, most: int) -> pd.Series:
    counts = tags.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return tags[tags.isin(counts.index[:most])]


def _bands(key: str, numbers: pd.Series) -> pd.Series:
    if fits(key, "age"):
        numbers = numbers[numbers.between(1, 110)]
        inner = [f"{low} to {high - 1}" for low, high in pairwise(_AGES)]
        labels, edges = [f"under {_AGES[0]}", *inner, f"{_AGES[-1]} or over"], np.array(_AGES, float)
    elif numbers.between(1800, 2100).mean() > 0.9:
        return (numbers[numbers.between(1800, 2100)] // 10 * 10).astype(int).astype("str") + "s"
    elif numbers.nunique() <= 25:
        return numbers.map({number: f"{number:g}" for number in numbers.unique()}).astype("str")
    else:
        edges = np.unique(np.quantile(numbers, [0.2, 0.4, 0.6, 0.8], method="lower"))
        inner = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
        labels = [f"under {edges[0]:g}", *inner, f"{edges[-1]:g} or over"]
    return pd.Series(pd.Index(labels, dtype="str")[np.searchsorted(edges, numbers, side="right")], numbers.index)
