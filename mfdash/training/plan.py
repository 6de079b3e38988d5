"""From what the user asked for to what will be fitted."""

import math
import warnings
from dataclasses import replace
from typing import Any

from mfdash.data.dataset import Dataset
from mfdash.data.splits import default_holdout
from mfdash.errors import InputError
from mfdash.model.presets import DEFAULT_PRESET, PRESETS, TERMS, Preset
from mfdash.model.settings import Settings
from mfdash.model.terms import why_not
from mfdash.solvers.gibbs import usual_sweeps

TUNING_ROWS = (300_000, 1_500_000)  # the bounds on a sample
TUNING_ROWS_AN_ITEM = 500
NUMBERS = sorted({name for preset in PRESETS.values() for name in preset.defaults})


def preset_of(settings: Settings) -> Preset:
    assert settings.model
    return PRESETS[settings.model]


def planned(settings: Settings, data: Dataset) -> Settings:
    """The model, the holdout and every term settled. Numbers that the user left out stay None."""
    data.require_rows()
    model = settings.model or DEFAULT_PRESET[data.kind]
    preset = PRESETS[model]
    if preset.predicts_ratings and data.kind == "events":
        raise InputError(
            f"{model} predicts ratings, and this data holds events. Use ridge-svd or ials, "
            'or read the file with kind="ratings" if its values are ratings.'
        )
    if not len(data.rated() if preset.predicts_ratings else data):
        raise InputError("There is nothing to learn from: the data has no rows with a value.")
    if settings.holdout == "latest" and data.time is None:
        raise InputError('holdout="latest" needs a time column, and this data has none. Use holdout="random".')
    changes: dict[str, Any] = {"model": model, "holdout": settings.holdout or default_holdout(data)}
    for term in TERMS:
        asked, obstacle = getattr(settings, term), why_not(term, model, data)
        if asked and obstacle:
            raise InputError(f"{term} can't be switched on. {obstacle}")
        changes[term] = (term in preset.terms and not obstacle) if asked is None else asked
    for name in NUMBERS:
        if name not in preset.defaults and getattr(settings, name) is not None:
            changes[name] = None
            if name != "epochs":  # a model that is fitted in one step takes any number of epochs
                warnings.warn(f"{model} has no {name}, so that setting does nothing.", stacklevel=4)
    if not preset.predicts_ratings:
        changes["ranking"] = "interest"
    return replace(settings, **changes)


def tuning_rows(rows: int, items: int) -> int:
    """Large data is tuned on a sample of its users. Once every item is well known, more users change no choice."""
    least, most = TUNING_ROWS
    return min(rows, most, max(least, TUNING_ROWS_AN_ITEM * items))


def affordable_rank(data: Dataset, with_users: bool = False) -> int:
    """The highest rank to choose unasked: the vectors stay within 96 MB, or 6 bytes a row on large data."""
    numbers, vectors = max(24_000_000, 1.5 * len(data)), len(data.items) + with_users * len(data.users)
    return min(max(2 ** int(math.log2(numbers / vectors)), 16), 1024)


def is_spelled_out(settings: Settings) -> bool:
    """Whether the user gave enough for the model to be trained once, with no tuning."""
    needed = preset_of(settings).defaults.keys() & {"factors", "epochs", "regularization"}
    return all(getattr(settings, name) is not None for name in needed)


def with_defaults(settings: Settings, data: Dataset | None = None) -> Settings:
    defaults: dict[str, Any] = preset_of(settings).defaults
    if settings.model == "bayes" and data is not None:
        defaults = defaults | {"epochs": usual_sweeps(data)}
    return replace(settings, **{name: value for name, value in defaults.items() if getattr(settings, name) is None})
