"""Every setting, declared once. Forms, flags, validation and saved files all derive from this."""

import difflib
import math
import numbers
from dataclasses import dataclass, field, fields, replace
from typing import Any

from mfdash.errors import InputError
from mfdash.models.presets import PRESETS


@dataclass(frozen=True)
class Spec:
    label: str
    help: str
    kind: type
    low: float = float("-inf")
    high: float = float("inf")
    choices: tuple[str, ...] = ()

    def checked(self, name: str, value: Any) -> Any:
        if self.choices and value not in self.choices:
            raise InputError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}.")
        if self.kind is bool and value not in (True, False):
            raise InputError(f"{name} must be True or False, not {value!r}.")
        if self.kind in (int, float):
            fits = isinstance(value, numbers.Real) and self.low <= float(value) <= self.high
            if not fits or (self.kind is int and value != int(value)):
                noun = "a whole number" if self.kind is int else "a number"
                raise InputError(f"{name} must be {noun} from {self.low:,} to {self.high:,}, not {value!r}.")
        return self.kind(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value)


def _setting(*spec: Any, default: Any = None, **bounds: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(*spec, **bounds)})


@dataclass(frozen=True)
class Settings:
    """None means "choose for me". A fitted model's settings hold all that was chosen."""

    tag = "Settings"

    model: str | None = _setting("Model", "Which model to fit.", str, choices=tuple(PRESETS))
    factors: int | None = _setting("Factors", "The length of each user's and item's vector.", int, 1, 2048)
    epochs: int | None = _setting("Epochs", "Passes over the training rows.", int, 1, 100_000)
    regularization: float | None = _setting("Penalty", "How hard weights are pulled towards zero.", float, 0, 10**9)
    learning_rate: float | None = _setting(
        "Step size", "How far each rating moves the factors. Biases move half as far.", float, 1e-9, 1000
    )
    decay: float | None = _setting("Decay", "What the step size is multiplied by after each epoch.", float, 0.01, 1)
    background: float | None = _setting("Background", "The weight of each pair that never met.", float, 1e-6, 1000)
    neighbours: int | None = _setting("Neighbours", "How many of its nearest items each item keeps.", int, 1, 10_000)
    patience: int | None = _setting("Stopping", "Stop after this many epochs without a better score.", int, 1, 1000)
    biases: bool | None = _setting("Biases", "The global mean, and an offset for each user and item.", bool)
    implicit: bool | None = _setting("Implicit feedback", "Learn from which items each user touched.", bool)
    attributes: bool | None = _setting("Attributes", "Learn from users' attributes and items' genres.", bool)
    time: bool | None = _setting("Time", "Let biases and tastes change over time.", bool)
    confidence: bool | None = _setting("Confidence", "Trust some rows more than others.", bool)
    taste: bool | None = _setting("Taste", "Items that people with the same history chose.", bool)
    popular: bool | None = _setting("Popular", "How many users have the item.", bool)
    trend: bool | None = _setting("Trend", "What people are taking now, and what is new.", bool)
    again: bool | None = _setting("Again", "What each user keeps coming back to.", bool)
    follows: bool | None = _setting("Follows", "What often comes after, or with, the items of a history.", bool)
    next: bool | None = _setting("Next", "Factors of where a history is heading.", bool)
    content: bool | None = _setting("Content", "Items that share words or genres with a history.", bool)
    liking: bool | None = _setting("Liking", "The rating that the user is expected to give.", bool)
    holdout: str | None = _setting(
        "Hold out",
        "Judge by the last days (going live), by each user's last step or latest fifth, or by random rows.",
        str,
        choices=("date", "next", "latest", "random"),
    )
    horizon: int | None = _setting("Days to test on", "How many of the last days to judge by.", int, 1, 3650)
    ranking: str = _setting(
        "Order lists by",
        "Interest times the chance of liking the item, or the predicted rating alone.",
        str,
        choices=("interest", "rating"),
        default="interest",
    )
    liked: float | None = _setting(
        "Liked from", "The lowest rating that counts as liked. By default, any above the mean.", float, -(10**9), 10**9
    )
    seed: int = _setting("Seed", "One seed gives one result.", int, 0, 2**32 - 1, default=0)
    # The rest of what tuning chose, by name. With it, nothing is tuned again.
    recipe: dict[str, float] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, spec.checked(name, value))
        if self.recipe is not None and not (
            isinstance(self.recipe, dict) and all(map(_is_number, self.recipe.values()))
        ):
            raise InputError("recipe must map names to numbers, as it does in a fitted model's settings.")

    def __getitem__(self, name: str) -> Any:
        """A setting or an entry of the recipe, or None."""
        return getattr(self, name) if name in SPECS else (self.recipe or {}).get(name)

    def but(self, **changes: Any) -> "Settings":
        """With these settings or entries of the recipe changed."""
        entries = {name: changes.pop(name) for name in sorted(changes.keys() - SPECS.keys())}
        return replace(self, **changes, recipe=(self.recipe or {}) | entries)

    @property
    def second_model(self) -> str | None:
        """What makes the lists of a preset that predicts ratings, unless those order them."""
        return "ridge-svd" if PRESETS[str(self.model)].predicts_ratings and self.ranking == "interest" else None

    def numbers(self) -> dict[str, float]:
        return {name: value for name, value in self.given().items() if type(value) in (int, float)}

    @classmethod
    def of(cls, **given: Any) -> "Settings":
        for name in given.keys() - {*SPECS, "recipe"}:
            near = difflib.get_close_matches(name, SPECS, 1)
            hint = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(SPECS)}."
            raise InputError(f"There is no setting called {name}. {hint}")
        return cls(**{name: value for name, value in given.items() if value is not None})

    def given(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) != one.default}


SPECS: dict[str, Spec] = {one.name: one.metadata["spec"] for one in fields(Settings) if one.metadata}
