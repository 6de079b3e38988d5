"""The named models. Each is a set of terms and a solver. Imports nothing heavy: `mfdash --help` reads it."""

from dataclasses import dataclass, field

TERMS = ("biases", "implicit", "attributes", "time", "confidence")

SOLVER_TERMS: dict[str, tuple[str, ...]] = {
    "gibbs": TERMS,
    "sgd": TERMS,
    "als": ("biases", "attributes", "confidence"),
    "filled-svd": (),
    "ridge-svd": ("confidence",),
    "ials": ("confidence",),
}


@dataclass(frozen=True)
class Preset:
    solver: str
    advice: str
    terms: tuple[str, ...]  # switched on unless the user says otherwise, where the data has what they need
    defaults: dict[str, float] = field(default_factory=dict)  # every number that it takes, for when nothing is tuned
    predicts_ratings: bool = True


_SGD = {"epochs": 20, "regularization": 0.05, "learning_rate": 0.06, "decay": 0.9, "patience": 5}

PRESETS = {
    "bayes": Preset(
        "gibbs",
        "The most accurate on ratings, with nothing to tune. It learns how far to trust each rater.",
        TERMS,
        {"factors": 16, "epochs": 200},
    ),
    "ridge-svd": Preset(
        "ridge-svd",
        "The best lists from purchases, plays or clicks. Newcomers need no retraining.",
        ("confidence",),
        {"factors": 256, "regularization": 1.0},
        predicts_ratings=False,
    ),
    "ials": Preset(
        "ials",
        "The classic for purchases, plays or clicks, and the one that scales out to a cluster.",
        ("confidence",),
        {"factors": 64, "epochs": 10, "regularization": 0.01, "background": 0.1},
        predicts_ratings=False,
    ),
    "filled-svd": Preset(
        "filled-svd",
        "The oldest recipe: fill the gaps with item means, then take an SVD. A yardstick for the rest.",
        (),
        {"factors": 10},
    ),
    "lfm": Preset(
        "sgd",
        "Factors alone: the simplest model that learns tastes.",
        ("confidence",),
        {"factors": 20, **_SGD},
    ),
    "als": Preset(
        "als",
        "Factors and biases by alternating least squares. It has no step size, and never diverges.",
        ("biases", "confidence"),
        {"factors": 50, "epochs": 10, "regularization": 0.06, "patience": 3},
    ),
    "svd": Preset(
        "sgd",
        "Factors and biases by gradient descent: the usual starting point.",
        ("biases", "confidence"),
        {"factors": 100, **_SGD},
    ),
    "svd++": Preset(
        "sgd",
        "Also learns from which items a user touched. It helps most where users rate little.",
        ("biases", "implicit", "confidence"),
        {"factors": 20, **_SGD, "learning_rate": 0.05},
    ),
    "timesvd++": Preset(
        "sgd",
        "Also lets biases and tastes change over time. Use it on years of dated ratings.",
        ("biases", "implicit", "time", "confidence"),
        {"factors": 20, **_SGD, "learning_rate": 0.05},
    ),
}

DEFAULT_PRESET = {"ratings": "bayes", "events": "ridge-svd"}
