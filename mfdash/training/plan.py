"""From what the user asked for to what will be fitted."""

import warnings
from dataclasses import replace
from typing import Any

from mfdash.data.dataset import Dataset
from mfdash.errors import InputError
from mfdash.evaluation.splits import holdout_for
from mfdash.models.blend.learner import obstacle, usable_signals
from mfdash.models.learner import base_learner_for, learner_for
from mfdash.models.liking import USUAL_POWER
from mfdash.models.presets import DEFAULT_PRESET, PRESETS, SIGNALS, SOLVER_TERMS, TERMS, Preset, base_of, preset_on
from mfdash.models.settings import Settings

NUMBERS = sorted({name for preset in PRESETS.values() for name in preset.defaults})


def base_model(settings: Settings, data: Dataset) -> str:
    return base_of(str(settings.model), data.kind)


def preset_of(settings: Settings, data: Dataset) -> Preset:
    """That of its base model."""
    return preset_on(str(settings.model), data.kind)


def planned(settings: Settings, data: Dataset) -> Settings:
    """The model, the holdout and every term settled. Numbers that the user left out stay None."""
    data.require_rows()
    model = settings.model or ("bayes" if settings.ranking == "rating" and data.kind == "ratings" else DEFAULT_PRESET)
    preset = preset_on(model, data.kind)
    if preset.predicts_ratings and data.kind == "events":
        raise InputError(
            f"{model} predicts ratings, and this data holds events. Use blend, ridge-svd or ials, "
            'or read the file with kind="ratings" if its values are ratings.'
        )
    if not len(data.rated() if preset.predicts_ratings else data):
        raise InputError("There is nothing to learn from: the data has no rows with a value.")
    if model == "trending" and not data.has_dates:
        raise InputError("trending needs dates, and this data has none. Use popular.")
    holdout, horizon = holdout_for(data, settings)
    changes: dict[str, Any] = {"model": model, "holdout": holdout, "horizon": horizon}
    for term in TERMS:
        asked, why = getattr(settings, term), why_not(term, model, data)
        if asked and why:
            raise InputError(f"{term} can't be switched on. {why}")
        changes[term] = (term in preset.terms and not why) if asked is None else asked
    for name in NUMBERS:
        if name not in preset.defaults and getattr(settings, name) is not None and (model, name) != ("blend", "epochs"):
            changes[name] = None
            if name != "epochs":  # a model that is fitted in one step takes any number of epochs
                warnings.warn(f"{model} has no {name}, so that setting does nothing.", stacklevel=4)
    if not preset.predicts_ratings:
        changes["ranking"] = "interest"
    plan = replace(settings, **changes)
    _check_signals(plan, data)
    return plan


def _check_signals(plan: Settings, data: Dataset) -> None:
    switched = [name for name in SIGNALS if plan[name] is not None]
    if switched and list_preset(plan) != "blend":
        raise InputError(f"{switched[0]} is a signal of blend's lists, which these settings don't make. Leave it out.")
    for name in switched:
        if plan[name] and (why := obstacle(name, data, plan)):
            raise InputError(f"{name} can't be switched on. {why}")
    if switched and not usable_signals(data, plan):
        raise InputError("Every signal that this data supports is switched off. Leave at least one on.")


def why_not(term: str, model: str, data: Dataset) -> str | None:
    """Why this model can't take this term on this data, or None if it can."""
    solver = PRESETS[base_of(model, data.kind)].solver
    if term not in SOLVER_TERMS[solver]:
        return f"{model} has no place for this term."
    if term == "time" and data.time is None:
        return "The data has no times."
    if term == "attributes" and not len(data.user_tags) and not (solver == "gibbs" and len(data.item_tags)):
        return "The data has no file of user attributes" + (" or item genres." if solver == "gibbs" else ".")
    if term == "confidence" and solver != "gibbs" and data.weight is None and data.kind == "ratings":
        return "The data has no weight column."
    return None


def list_preset(plan: Settings) -> str | None:
    """The preset whose learner makes the lists. None where the predicted ratings order them."""
    if PRESETS[str(plan.model)].predicts_ratings:
        return plan.second_model
    return plan.model if plan.ranking == "interest" else None


def is_spelled_out(settings: Settings) -> bool:
    """Whether the user gave enough for the model to be trained once, with no tuning. A blend needs its weights."""
    preset = PRESETS[str(settings.model)]
    needed = preset.defaults.keys() & {"factors", "epochs", "regularization"}
    if settings.recipe is not None or (preset.is_simple and settings.model != "trending"):
        return True
    return bool(needed) and all(settings[name] is not None for name in needed)


def with_defaults(plan: Settings, data: Dataset) -> Settings:
    """With nothing left to choose."""
    defaults: dict[str, Any] = dict(preset_of(plan, data).defaults)
    defaults |= base_learner_for(str(plan.model), data).defaults(plan)
    if lists := list_preset(plan):
        defaults |= learner_for(lists, data).defaults(plan)
    if plan.second_model:
        defaults["liking_power"] = USUAL_POWER
    return plan.but(**{name: value for name, value in defaults.items() if plan[name] is None})
