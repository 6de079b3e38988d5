"""Looking around a model's data: finding items by what is typed, and what to offer someone who makes up a history."""

import weakref

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mfdash.data.dataset import Dataset
from mfdash.data.events import exact
from mfdash.data.ids import shortened
from mfdash.memo import public
from mfdash.models.model import Model

MOST_WORDS, MOST_TAGS = 8, 2000
_ASIDES = r"\s*\(.*$|^the |, (the|an?)\b.*$"  # what an exact title may be typed without
_folded_labels: dict[int, tuple[pd.Index, pd.Index]] = {}


def matches(query: str, ids: pd.Index, labels: pd.Index, counts: np.ndarray, most: int) -> list[int]:
    """The positions whose label has every word, whatever its case, accents and punctuation.

    Exact titles come first, then the exact id, then labels that start so; and within each, the most taken.
    """
    query, found = query.strip(), np.arange(len(ids))
    merit = counts - found / len(ids)
    if query:
        whole, bare = _folded(labels)
        words = [word for word in _plain(pd.Index(query.split()[:MOST_WORDS], dtype="str")) if word]
        for word in words or [query]:
            found = found[(whole if words else labels)[found].str.contains(word, regex=False)]
        typed = _bare(pd.Index([query], dtype="str"))[0]
        is_title = (bare[found] == typed) | (whole[found] == "".join(words))
        merit[found] += 1e10 * bare[found].str.startswith(typed) + 1e12 * (is_title & (labels is not ids))
        merit[same := np.flatnonzero(ids == query)] += 1e11
        found = np.union1d(found, same)
    best = found[np.argpartition(-merit[found], most)[:most]] if len(found) > most else found
    return best[np.argsort(-merit[best])].tolist()


def brief(text: str, most: int = 40) -> str:
    return shortened(text, most)


def title(data: Dataset, item: str) -> str:
    return data.labels[data.items.get_loc(item)]


def genres_of(data: Dataset, item: str) -> list[str]:
    tags = data.item_tags
    return tags.names[tags.tag[tags.owner == data.items.get_loc(item)]].to_list()


def common_genres(data: Dataset) -> list[str]:
    return sorted(data.item_tags.names[pd.Series(data.item_tags.tag).value_counts().index[:MOST_TAGS]])


def common_attributes(data: Dataset) -> list[str]:
    owners = np.bincount(data.user_tags.tag, minlength=len(data.user_tags))
    common = np.argsort(-owners, kind="stable")[:MOST_TAGS]
    return data.user_tags.names[np.sort(common[owners[common] > 0])].to_list()


@public
def value_scale(model: Model) -> tuple[float, float, float]:
    """The lowest and highest values, and the step between levels."""
    if not model.data.has_rows and model.rating is None:  # such a model takes every item alike
        return 1.0, 1.0, 1.0
    levels = pd.Series(model.data.value[:: 1 + len(model.data) // 20_000]).dropna().drop_duplicates().sort_values()
    low, high = (levels.min(), levels.max()) if model.rating is None else (model.rating.lowest, model.rating.highest)
    step = levels.diff().min() if 1 < len(levels) <= 101 else (high - low) / 100
    return round(float(low), 4), round(float(high), 4), round(float(step), 4) or 1.0


def history(data: Dataset, user: str) -> pd.DataFrame:
    """title and value, indexed by item: the latest first or, without times, the highest."""
    own = data.pairs.row(data.users.get_loc(user))
    order = np.arange(len(own))[::-1] if own.time is not None else np.argsort(-own.value, kind="stable")
    items = own.item[order]
    return pd.DataFrame({"title": data.labels[items], "value": exact(own.value[order])}, data.items[items])


def _plain(text: pd.Index) -> pd.Index:
    """Only letters and digits, in lower case and without accents."""
    lowered = pc.utf8_lower(pc.utf8_normalize(pa.array(text, pa.large_string()), "NFKD"))
    return pd.Index(pd.array(pc.replace_substring_regex(lowered, r"[^\p{L}\p{N}]+", ""), "str"))


def _bare(text: pd.Index) -> pd.Index:
    return _plain(text.str.lower().str.replace(_ASIDES, "", regex=True))


def _folded(labels: pd.Index) -> tuple[pd.Index, pd.Index]:
    """Kept for as long as the labels are. An index can't be a key."""
    if (found := _folded_labels.get(key := id(labels))) is None:
        found = _folded_labels[key] = _plain(labels), _bare(labels)
        weakref.finalize(labels, _folded_labels.pop, key, None)
    return found
