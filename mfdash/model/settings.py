"""Every setting, declared once. Forms, flags, validation and saved files all derive from this."""

import difflib
import numbers
from dataclasses import dataclass, field, fields
from typing import Any

from mfdash.errors import InputError
from mfdash.model.presets import PRESETS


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


def _setting(*spec: Any, default: Any = None, **bounds: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(*spec, **bounds)})


@dataclass(frozen=True)
class Settings:
    """None means "choose for me". A fitted model's settings hold what was chosen."""

    model: str | None = _setting("Model", "Which model to fit.", str, choices=tuple(PRESETS))
    factors: int | None = _setting("Factors", "The length of each user's and item's vector.", int, 1, 2048)
    epochs: int | None = _setting("Epochs", "Passes over the training rows.", int, 1, 100_000)
    regularization: float | None = _setting("Penalty", "How hard weights are pulled towards zero.", float, 0, 10**9)
    learning_rate: float | None = _setting(
        "Step size", "How far each rating moves the factors. Biases move half as far.", float, 1e-9, 1000
    )
    decay: float | None = _setting("Decay", "What the step size is multiplied by after each epoch.", float, 0.01, 1)
    background: float | None = _setting("Background", "The weight of each pair that never met.", float, 1e-6, 1000)
    patience: int | None = _setting("Stopping", "Stop after this many epochs without a better score.", int, 1, 1000)
    biases: bool | None = _setting("Biases", "The global mean, and an offset for each user and item.", bool)
    implicit: bool | None = _setting("Implicit feedback", "Learn from which items each user touched.", bool)
    attributes: bool | None = _setting("Attributes", "Learn from users' attributes and items' genres.", bool)
    time: bool | None = _setting("Time", "Let biases and tastes change over time.", bool)
    confidence: bool | None = _setting("Confidence", "Trust some rows more than others.", bool)
    holdout: str | None = _setting(
        "Hold out",
        "Judge by each user's latest rows (what people do next) or by random rows (gaps in the past).",
        str,
        choices=("latest", "random"),
    )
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

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, spec.checked(name, value))

    @classmethod
    def of(cls, **given: Any) -> "Settings":
        for name in given.keys() - SPECS.keys():
            near = difflib.get_close_matches(name, SPECS, 1)
            hint = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(SPECS)}."
            raise InputError(f"There is no setting called {name}. {hint}")
        return cls(**{name: value for name, value in given.items() if value is not None})

    def given(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) != one.default}


SPECS: dict[str, Spec] = {one.name: one.metadata["spec"] for one in fields(Settings)}
