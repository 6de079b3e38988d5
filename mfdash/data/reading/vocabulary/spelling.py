"""The one spelling in which names are compared, and patterns for words in it."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(4096)
def words(name: str) -> str:
    """`userId`, `User-ID` and `user_id:token` as `user id`."""
    name = re.sub(r":(token|float)(_seq)?$", "", name[:100])
    name = re.sub(r"[\u0300-\u0305\u0307-\u036f]", "", unicodedata.normalize("NFKD", name))
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name))
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def any_of(listed: str) -> str:
    """A pattern for any of these words. An underscore stands for a space that may be left out."""
    return f"(?:{'|'.join(listed.split()).replace('_', ' ?').replace('(', '(?:')})"
