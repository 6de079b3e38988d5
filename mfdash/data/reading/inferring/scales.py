"""What the spread of values says: ratings or counts, and which values stand for "not rated"."""

import numpy as np
import pandas as pd

from mfdash.data.question import Question
from mfdash.data.reading.vocabulary.names import fits
from mfdash.data.schema import Kind

_FAR_MARKS = (-9999, -999, -99, -9, 99, 999, 9999)


def tally(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, rising, and how often each occurs."""
    counts = pd.Series(values).value_counts(sort=False).sort_index()
    return counts.index.to_numpy(np.float64), counts.to_numpy()


def judge_kind(name: str, levels: np.ndarray, counts: np.ndarray) -> Kind:
    if len(levels) < 2 and (counts.sum() > 4 or levels.sum() == 1):
        return "events"
    if fits(name, "count") and not fits(name, "rating"):
        return "events"
    real = ~np.isin(levels, far_marks(levels)) & (levels > 0)
    if counts[levels < 0].sum() > 0.05 * counts.sum() or not real.any():
        return "ratings"
    levels, counts = levels[real], counts[real]
    middle, high = levels[np.searchsorted(counts.cumsum(), np.array([0.5, 0.999]) * counts.sum())]
    if fits(name, "rating"):  # play counts often go by this name, for the sake of other tools
        return "events" if high > max(100, 20 * middle) and len(levels) > 30 else "ratings"
    if high > max(10, 5 * middle):
        return "events"
    dwindles = levels[0] == 1 and not (levels % 1).any() and counts[0] > 0.4 * counts.sum()
    if not dwindles or len(levels) < 3 or counts.sum() < 30 or not counts[0] > counts[1] > counts[2:].max():
        return "ratings"
    if levels[-1] > 10:
        return "events"
    question = f"Are the values of {name!r} (1 to {levels[-1]:g}, mostly 1) ratings, or counts of events?"
    raise Question(question, "kind", {"they are ratings": "ratings", "they are counts": "events"})


def far_marks(levels: np.ndarray) -> list[float]:
    """Values such as 99 or -999, where they lie far from all the others."""
    is_mark = np.isin(levels, _FAR_MARKS)
    rest = levels[~is_mark]
    if len(rest) < 2:
        return []
    reach = 1.5 * (rest[-1] - rest[0])
    return [float(mark) for mark in levels[is_mark] if not rest[0] - reach <= mark <= rest[-1] + reach]


def unrated_marks(levels: np.ndarray, counts: np.ndarray) -> list[float]:
    """The values that mean "seen but not rated". Where the evidence is thin, it asks."""
    marks = far_marks(levels)
    for mark in (-1.0, 0.0):
        real = ~np.isin(levels, marks)
        levels, counts = levels[real], counts[real]
        if len(levels) > 2 and levels[0] == mark and _is_no_rating(levels, counts, marks):
            marks.append(mark)
    return sorted(marks)


def _is_no_rating(levels: np.ndarray, counts: np.ndarray, marks: list[float]) -> bool:
    mark, top, found = levels[0], levels[-1], counts[0]
    if mark == -1 and (levels[1] < 0 or top <= 1):
        return False
    if mark == -1 and top >= 4:  # no scale runs from -1 to 5
        return True
    step = max(np.diff(levels[1:]).min(), (top - mark) / 10)
    steps = np.ceil((levels[1:] - mark) / step - 1e-4)
    next_up, after = (counts[1:][steps == place].sum() for place in (1, 2))
    # What the scale would hold here if it went on as it does. Angry raters swell the lowest level of a real scale,
    # so some excess is natural; less so where 1 to 5 or 1 to 10 is a whole scale without it.
    expected = next_up * np.clip(next_up / max(after, 1), 1, 4) + 1
    if found <= (1.5 if top in (5, 10) else 3) * expected + 4 * np.sqrt(expected):
        return False
    swamps = found > counts[1:].sum() and found > 3 * expected
    if len(levels) > 4 and (swamps or (found > 8 * expected and found > 0.1 * counts.sum())):
        return True
    question = f"{found / counts.sum():.0%} of the values are {mark:g}, which stands out from the rest of the scale."
    choices = {"it is the lowest rating": list(marks), "it means seen but not rated": [*marks, int(mark)]}
    raise Question(f"{question} What does {mark:g} mean?", "unrated", choices)


def bounds(levels: np.ndarray, counts: np.ndarray) -> list[float]:
    """At or beyond these, a rating is a slip, as 45 is among 1 to 5. Nothing, where there is no scale to judge by."""
    if len(levels) < 3:
        return []
    shares = counts.cumsum() / counts.sum()
    bottom = min(levels[np.searchsorted(shares, 0.05)], 0)
    is_end = np.append(np.diff(levels) >= 2 * (levels[:-1] - bottom), True) & (shares >= 0.9) & (levels > 0)
    is_end[:2] = False
    if not is_end.any() or is_end.argmax() > 101:
        return []
    top = levels[is_end.argmax()]
    return [float(bottom - 2 * (top - bottom)), float(top + 2 * (top - bottom))]
