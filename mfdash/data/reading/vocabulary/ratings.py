"""Ratings that are written as words or stars."""

import pandas as pd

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


def spelled_rating(text: pd.Series) -> pd.Series:
    return text.str.lower().str.replace(r"[_-]", " ", regex=True)


def verbal_scale(text: pd.Series) -> dict[str, float] | None:
    """The rating of each word, as `spelled_rating` spells it, if nearly all belong to one scale."""
    shares = spelled_rating(text[text != ""]).value_counts(normalize=True)
    covered = [shares[shares.index.isin(list(scale))].sum() for scale in _SCALES]
    best = 1 if covered[1] == max(covered) else covered.index(max(covered))  # two words alone are 0 and 1
    return {word: float(rating) for word, rating in _SCALES[best].items()} if covered[best] > 0.9 else None
