"""Ids are text everywhere. Arrays hold their positions in a vocabulary, and UNKNOWN for the rest."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

WHOLE = re.compile(r"^(-?\d+)[.,]00?$")  # a whole number that a spreadsheet wrote with decimals
SPACES = " \t\r\n\xa0\u3000\ufeff\u200b"
UNKNOWN = -1  # weight tables end with a row for unknown ids, which this position finds


def as_text(ids: Any) -> pd.Index:
    """One id or many, as text: 7, 7.0 and " 7" are all "7", while "007" stays itself."""
    given = pd.Index([ids] if np.isscalar(ids) else ids)
    return given.astype("str").str.strip().str.replace(WHOLE.pattern, r"\1", regex=True)


def encode(vocabulary: pd.Index, ids: Any) -> np.ndarray:
    """The position of each id in the vocabulary, or UNKNOWN."""
    places, distinct = pd.factorize(pd.Index([ids] if np.isscalar(ids) else ids), use_na_sentinel=False)
    return vocabulary.get_indexer(as_text(distinct)).astype(np.int32)[places]


def located(vocabulary: pd.Index, ids: Any) -> tuple[pd.Index, np.ndarray]:
    """The distinct ids as text, and their positions. One known id goes round pandas' slow string methods."""
    if type(ids) in (str, int) and (text := WHOLE.sub(r"\1", str(ids))) in vocabulary:
        place = vocabulary.get_loc(text)
        return pd.Index(vocabulary.array[place : place + 1], copy=False), np.array([place], np.int32)
    names = as_text(ids).unique()
    return names, vocabulary.get_indexer(names).astype(np.int32)


def renumbering(kept: np.ndarray) -> np.ndarray:
    """Each position's new one among those of a mask. UNKNOWN stays UNKNOWN."""
    return np.append(np.cumsum(kept, dtype=np.int32) - 1, np.int32(UNKNOWN))


def among(ids: pd.Index, others: Any) -> np.ndarray:
    """`ids.isin(others)`, which in pandas takes a Python call for each of the others."""
    return np.asarray(pc.is_in(pa.array(ids, pa.large_string()), pa.array(others, pa.large_string())))


def plainly_spelled(ids: pd.Index) -> pd.Index | None:
    """With single spaces, composed accents, and emails in small letters. None if no id could have two spellings."""
    if not ids.str.contains("[^ -~]|  |@").any():
        return None
    plain = ids.str.normalize("NFC").str.replace(f"[{SPACES}]+", " ", regex=True)
    return plain.where(~plain.str.fullmatch(r"\S+@\S+\.\w+"), plain.str.lower())


def plain_spelling(one: str) -> str:
    """Of one id. Most are plain already, and go round pandas' slow string methods."""
    if one.isascii() and one.isprintable() and "  " not in one and ("@" not in one or one == one.lower()):
        return one
    plain = plainly_spelled(pd.Index([one], dtype="str"))
    return one if plain is None else plain[0]


def spelled_like(known: pd.Index, ids: pd.Index) -> pd.Index:
    """Each id as `known` spells it, where a reader could not tell the two apart."""
    if (is_known := among(ids, known)).all():
        return ids
    own, theirs = plainly_spelled(ids), plainly_spelled(known)
    if own is None and theirs is None:
        return ids
    spellings = pd.Series(known, known if theirs is None else theirs)
    found = pd.Index(spellings[~spellings.index.duplicated()].reindex(ids if own is None else own).array)
    return ids.where(is_known | found.isna(), found)


def named_items(ids: pd.Index, titles: pd.Index, names: Any, purpose: str | None = None) -> np.ndarray:
    """A mask of the items with these ids, or else these whole titles. With a purpose, warns of names that fit none."""
    names = as_text(names)
    by_id = among(ids, names)
    others = names.difference(ids[by_id], sort=False)
    by_title = among(titles, others)
    if purpose and len(unknown := others.difference(titles[by_title], sort=False)):
        warnings.warn(f"Among the items to {purpose}, there is no id or title {listed(unknown)}.", stacklevel=2)
    return by_id | by_title


def listed(names: pd.Index, most: int = 3) -> str:
    more = f" or {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


def shortened(label: str, most: int) -> str:
    return label if len(label) <= most else label[: most - 1].rstrip() + "…"
