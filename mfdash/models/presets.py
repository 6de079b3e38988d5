"""The named models. Each is a learner and a set of terms. Imports nothing heavy: `mfdash --help` reads it."""

from dataclasses import dataclass, field, replace

TERMS = ("biases", "implicit", "attributes", "time", "confidence")

SIGNALS = ("taste", "popular", "trend", "again", "follows", "next", "content", "liking")

SOLVER_TERMS: dict[str, tuple[str, ...]] = {
    "blend": (),  # it takes those of its base
    "gibbs": TERMS,
    "sgd": TERMS,
    "als": ("biases", "attributes", "confidence"),
    "ridge-svd": ("confidence",),
    **dict.fromkeys(("filled-svd", "counting"), ()),
    **dict.fromkeys(("ials", "bpr", "neighbours", "ease"), ("confidence",)),
    "nmf": ("biases", "confidence"),
}


@dataclass(frozen=True)
class Preset:
    solver: str
    learner: str  # its module under mfdash.models, and its class
    advice: str
    terms: tuple[str, ...]  # switched on unless the user says otherwise, where the data has what they need
    defaults: dict[str, float] = field(default_factory=dict)  # every number that it takes, for when nothing is tuned
    predicts_ratings: bool = True
    baseline: str | None = None  # what to call it where models are set against it
    is_simple: bool = False  # a baseline that costs so little that every run is judged against it
    rating_learner: str | None = None  # with which a model of lists also predicts, where the data holds ratings


def _rule(learner: str, advice: str, label: str, ratings: bool = False) -> Preset:
    return Preset("counting", learner, advice, (), predicts_ratings=ratings, baseline=label, is_simple=True)


_SGD = {"epochs": 20, "regularization": 0.05, "learning_rate": 0.06, "decay": 0.9, "patience": 5}

PRESETS = {
    "blend": Preset(
        "blend",
        "blend.learner:BlendLearner",
        "The best lists, with nothing to set. It learns how much taste, trends, repeats, order and titles count.",
        (),
        predicts_ratings=False,
    ),
    "bayes": Preset(
        "gibbs",
        "ratings.learners:BayesLearner",
        "The most accurate on ratings, with nothing to tune. It learns how far to trust each rater.",
        TERMS,
        {"factors": 16, "epochs": 200},
    ),
    "ridge-svd": Preset(
        "ridge-svd",
        "ridge_svd:RidgeSvdLearner",
        "Strong lists from who chose what, in one step. Newcomers need no retraining.",
        ("confidence",),
        {"factors": 256, "regularization": 1.0},
        predicts_ratings=False,
    ),
    "ials": Preset(
        "ials",
        "ials:IalsLearner",
        "The classic for purchases, plays or clicks, and the one that scales out to a cluster.",
        ("confidence",),
        {"factors": 64, "epochs": 10, "regularization": 0.01, "background": 0.1},
        predicts_ratings=False,
    ),
    "filled-svd": Preset(
        "filled-svd",
        "ratings.learners:FilledSvdLearner",
        "The oldest recipe: fill the gaps with item means, then take an SVD. A yardstick for the rest.",
        (),
        {"factors": 10},
    ),
    "lfm": Preset(
        "sgd",
        "ratings.learners:SgdLearner",
        "Factors alone: the simplest model that learns tastes.",
        ("confidence",),
        {"factors": 20, **_SGD},
    ),
    "als": Preset(
        "als",
        "ratings.learners:AlsLearner",
        "Factors and biases by alternating least squares. It has no step size, and never diverges.",
        ("biases", "confidence"),
        {"factors": 50, "epochs": 10, "regularization": 0.06, "patience": 3},
    ),
    "svd": Preset(
        "sgd",
        "ratings.learners:SgdLearner",
        "Factors and biases by gradient descent: the usual starting point.",
        ("biases", "confidence"),
        {"factors": 100, **_SGD},
    ),
    "svd++": Preset(
        "sgd",
        "ratings.learners:SgdLearner",
        "Also learns from which items a user touched, whatever they thought of them.",
        ("biases", "implicit", "confidence"),
        {"factors": 20, **_SGD, "learning_rate": 0.05},
    ),
    "timesvd++": Preset(
        "sgd",
        "ratings.learners:SgdLearner",
        "Also lets biases and tastes change over time. Use it on years of dated ratings.",
        ("biases", "implicit", "time", "confidence"),
        {"factors": 20, **_SGD, "learning_rate": 0.05},
    ),
    "nmf": Preset(
        "nmf",
        "nmf:NmfLearner",
        "Factors that are never negative, so that a rating is a sum of parts.",
        ("confidence",),
        {"factors": 14, **_SGD, "epochs": 30, "regularization": 0.06, "learning_rate": 0.03},
    ),
    "bpr": Preset(
        "bpr",
        "bpr:BprLearner",
        "Factors that learn to rank what a user chose above what they did not.",
        ("confidence",),
        {"factors": 64, "epochs": 50, "regularization": 0.01, "learning_rate": 0.1},
        predicts_ratings=False,
    ),
    "mean": _rule("ratings.learners:MeanLearner", "The mean of all ratings, for everyone.", "the mean", ratings=True),
    "biases": _rule(
        "ratings.learners:BiasesLearner",
        "The mean, and an offset for each user and item.",
        "biases alone",
        ratings=True,
    ),
    "popular": _rule("popular:PopularLearner", "The all-time best sellers, for everyone.", "popularity"),
    "trending": _rule("popular:TrendingLearner", "The best sellers of the last days, for everyone.", "trending"),
    "favourites": _rule("popular:FavouritesLearner", "What each user takes most often.", "favourites"),
    "neighbours": Preset(
        "neighbours",
        "neighbours:NeighboursLearner",
        "Items that the same people chose, with no factors. It predicts ratings too.",
        ("confidence",),
        {"regularization": 10.0, "neighbours": 100},
        predicts_ratings=False,
        baseline="item neighbours",
        rating_learner="ratings.neighbourhood:NeighbourhoodLearner",
    ),
    "ease": Preset(
        "ease",
        "ease:EaseLearner",
        "One weight for each pair of items. Strong, on up to 12,000 items.",
        ("confidence",),
        {"regularization": 100.0},
        predicts_ratings=False,
        baseline="EASE",
    ),
}

DEFAULT_PRESET = "blend"


def base_of(model: str, kind: str) -> str:
    """The preset whose terms and numbers a model takes on this kind of data. Only `blend` has another's."""
    return model if model != "blend" else "bayes" if kind == "ratings" else "ridge-svd"


def preset_on(model: str, kind: str) -> Preset:
    """What a model is on this kind of data. Where it predicts ratings, its `learner` is the one for those."""
    preset = PRESETS[base_of(model, kind)]
    if kind == "ratings" and preset.rating_learner:
        return replace(preset, learner=preset.rating_learner, predicts_ratings=True)
    return preset
