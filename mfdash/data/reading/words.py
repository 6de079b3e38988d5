"""Values that are words: kinds of event, and verbal ratings."""

import re

import pandas as pd

from mfdash.data.reading.names import words

# The first pattern that a word matches gives its weight. Events of weight 0 are left out.
_EVENT_WEIGHTS = {
    r"remov|return|refund|cancel|dislik|\bun(like|fav|sub|follow)|skip|impression|退": 0.0,
    r"purchas|buy|bought|order|transaction|checkout|paid|pay|\bsale|conver|subscri|kauf|achat|compra|购买|下单": 5.0,
    r"cart|basket|warenkorb|panier|加购|购物车": 3.0,
    r"\bfav|wish|\blike|bookmark|\bsave|share|comment|follow|download|\brate|review|收藏": 2.0,
    r"view|click|\bpv\b|play|listen|watch|visit|\bopen|\bread|browse|search|\bseen|浏览|点击": 1.0,
}
_SCALES = (
    {"dislike": -1, "neutral": 0, "like": 1, "love": 2, "hate": -2, "negative": -1, "positive": 1},
    dict.fromkeys(["dislike", "disliked", "no", "n", "false", "down", "thumbs down", "not recommended", "bad", "👎"], 0)
    | dict.fromkeys(["like", "liked", "yes", "y", "true", "up", "thumbs up", "recommended", "good", "👍"], 1),
    {"terrible": 1, "very bad": 1, "very poor": 1, "bad": 2, "poor": 2, "fair": 3, "ok": 3, "okay": 3, "average": 3}
    | {"good": 4, "very good": 4.5, "great": 5, "excellent": 5},
    {"很差": 1, "较差": 2, "还行": 3, "推荐": 4, "力荐": 5},
    {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5},
    {
        star * count + empty * (5 - count): count
        for star, empty in ("★☆", ("★", ""), ("*", ""))
        for count in range(1, 6)
    },
)


def event_weight(word: str) -> float | None:
    """What an event says of interest, next to a view's 1. None for a word that we do not know."""
    return next((weight for pattern, weight in _EVENT_WEIGHTS.items() if re.search(pattern, words(word))), None)


def are_events(sample: pd.Series) -> bool:
    shares = sample[sample != ""].value_counts(normalize=True)
    known = [event_weight(str(word)) is not None and len(str(word)) < 30 for word in shares.index[:30]]
    return 0 < len(shares) <= 30 and shares[known].sum() > 0.6


def verbal_ratings(text: pd.Series) -> pd.Series | None:
    """The rating of each word, if nearly all belong to one scale."""
    spelled = text.str.lower().str.replace(r"[_-]", " ", regex=True)
    shares = spelled[spelled != ""].value_counts(normalize=True)
    covered = [shares[shares.index.isin(list(scale))].sum() for scale in _SCALES]
    best = 1 if covered[1] == max(covered) else covered.index(max(covered))  # two words alone are 0 and 1
    return spelled.map(_SCALES[best]).astype(float) if covered[best] > 0.9 else None
