"""A suggested name for each factor, from the genres or the titles at its ends."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash.data.dataset import Dataset
from mfdash.data.ids import shortened

TELLING_GENRE, TELLING_ATTRIBUTE = 0.13, 0.3  # the least correlations that earn a place in a name
FAINT = 0.4  # a low end, as a share of the high one
ALONGSIDE = 0.7  # a second genre must reach this share of the first's
SMALL_WORDS = {"a", "an", "and", "at", "for", "from", "in", "of", "on", "or", "the", "to", "with"}
FILLERS = {*SMALL_WORDS, "set", "pack", "assorted"}
FORMATS = r"imax|[234]d|4k|u?hd|dvd|blu-?ray|vhs|other|misc\w*|unknown|[\W\d]*"  # genres that say nothing of a taste
LONGEST_PHRASE = 3  # words
FEWEST_SHARING = 3  # titles
LONGEST_TITLE = 32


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
    """Such as "Horror vs Family". No two begin alike, and a low end that is faint or has no theme is left out."""
    genres = correlations(data.item_tags.matrix(len(data.items)), loadings, data.item_counts)
    genres[np.asarray(data.item_tags.names.str.fullmatch(FORMATS, case=False), bool)] = 0
    attributes = correlations(data.user_tags.matrix(len(data.users)), scores, data.user_counts > 0)
    sides: dict[str, str] = {}
    for factor, (high, low) in enumerate(ends):
        below = _leading(data.item_tags.names, -genres[:, factor])
        if not below and -loadings[low, factor].sum() > FAINT * loadings[high, factor].sum():
            below = next(_themes(data, low, "", -attributes[:, factor]), "")
        themes = _themes(data, high, _leading(data.item_tags.names, genres[:, factor]), attributes[:, factor])
        examples = (_example(data, item) for item in high)
        options = chain(themes, examples, (f"Factor {number}" for number in count(factor + 1)))
        sides[next(one for one in options if one not in {below, *sides} and sides.get(below) != one)] = below
    return tuple(f"{above} vs {below}" if below else above for above, below in sides.items())


def _leading(names: pd.Index, strengths: np.ndarray) -> str:
    order = np.argsort(-strengths)[:2]
    return " & ".join(names[tag] for tag in order if strengths[tag] >= max(TELLING_GENRE, ALONGSIDE * strengths.max()))


def _themes(data: Dataset, end: np.ndarray, genre: str, attributes: np.ndarray) -> Iterator[str]:
    """What the items of an end have in common, the most telling first."""
    titles = data.labels[end].to_list()
    phrase, sharing = _shared_phrase(titles)
    is_series = " " in phrase and 2 * sharing >= len(titles)
    yield from filter(None, (phrase, genre) if is_series else (genre, phrase))
    decades = Counter(found[1] for title in titles if (found := re.search(r"\(((?:19|20)\d)\d\)$", title)))
    yield from (f"The {decade}0s" for decade, sharing in decades.items() if sharing >= 0.75 * len(titles))
    if data.titles is None and attributes.max(initial=0) >= TELLING_ATTRIBUTE:
        kind, _, value = data.user_tags.names[attributes.argmax()].rpartition(": ")
        yield f"Users whose {kind.lower()} is {value}" if kind else f"Users marked {value}"


def _shared_phrase(titles: list[str]) -> tuple[str, int]:
    """The run of words that covers most of these titles, and how many hold it."""
    phrases: Counter[tuple[str, ...]] = Counter()
    for title in titles:
        words = re.findall(r"[\w'-]+|[^\w\s]", _readable(title))
        runs = (words[at : at + size] for size in range(1, LONGEST_PHRASE + 1) for at in range(len(words) - size + 1))
        phrases.update(dict.fromkeys((tuple(run) for run in runs if _is_phrase(run)), 1))
    shared = [phrase for phrase, sharing in phrases.items() if sharing >= FEWEST_SHARING]
    if not shared:
        return "", 0
    best = max(shared, key=lambda phrase: phrases[phrase] * (1 + len(phrase)))
    text = " ".join(best)
    return text[0].upper() + text[1:], phrases[best]


def _is_phrase(words: list[str]) -> bool:
    are_words = all(word[0].isalpha() for word in words)
    return are_words and all(len(word) > 2 and word.lower() not in FILLERS for word in (words[0], words[-1]))


def _example(data: Dataset, item: int) -> str:
    if data.labels[item] == data.items[item] and " " not in data.items[item]:
        return f"Like item {shortened(data.items[item], LONGEST_TITLE)}"
    title = _readable(data.labels[item])
    if len(title) > LONGEST_TITLE:
        title = title[:LONGEST_TITLE].rsplit(maxsplit=1)[0].rstrip(" ,:;-") + "…"
    return f"Like “{title}”"


def _readable(title: str) -> str:
    """Without its brackets, with its article in front, and not all in capitals."""
    title = re.sub(r"^(.*), (The|An?)$", r"\2 \1", re.sub(r"(?<=\S) \(.*", "", " ".join(title.split())))
    if title.isupper() and " " in title:
        return " ".join(word if word in SMALL_WORDS else word.capitalize() for word in title.lower().split())
    return title
