"""How a run was judged and what was chosen, in words."""

import numpy as np

from mfdash.model.presets import PRESETS
from mfdash.model.settings import SPECS
from mfdash.training.run import Run, Split

FIGURES = {
    "rmse": ("RMSE", "The typical error of a predicted rating. Lower is better."),
    "mae": ("MAE", "The mean size of the error. Lower is better."),
    "precision": ("Precision@10", "The share of a top 10 that the user went on to like."),
    "recall": ("Recall@10", "The share of what the user went on to like that is in their top 10."),
    "ndcg": ("NDCG@10", "How near the top of their list users find what they went on to like, from 0 to 1."),
    "coverage": ("Coverage", "The share of the catalogue that is in anyone's top 10."),
    "novelty": ("Novelty", "How rare the listed items are, in bits: one more means half as popular."),
}


def describe(split: Split) -> str:
    if split.cut is not None:
        rows = f"all rows from {np.datetime64(split.cut, 's').astype('datetime64[D]')}"
    else:
        rows = f"each user's latest {split.share:.0%}" if split.holdout == "latest" else f"a random {split.share:.0%}"
    return rows if split.liked is None else f"{rows}, liked from {split.liked:g}"


def name_of(run: Run) -> str:
    """The model, and whatever the user changed, so that two runs of one model can be told apart."""
    words = []
    for name, value in run.asked.given().items():
        label = SPECS[name].label.lower()
        if isinstance(value, bool):
            words.append(label if value else f"no {label}")
        elif name == "ranking":
            words.append(f"lists by {value}")
        elif name not in ("model", "holdout"):
            words.append(f"{label} {value:g}")
    return str(run.model.settings.model) + f" ({', '.join(words)})" * bool(words)


def on_method(run: Run) -> str:
    rows = run.rows
    tuned = f"Settings were chosen on {rows['validation']:,} validation rows, never on test rows. "
    return (
        f"The test rows are {describe(run.split)}: {rows['test']:,} rows, of which {rows['unseen users']:,} "
        f"have a user and {rows['unseen items']:,} an item that the model never saw. All of them count, and "
        f"lists are ranked over the whole catalogue. {tuned if rows['validation'] else ''}"
        "Ranges are 95% intervals, from a paired bootstrap over users."
        + ("" if run.stopped else " The model that you keep was then refitted on all rows.")
    )


def chosen_numbers(run: Run) -> list[tuple[str, str, bool]]:
    """Each number that the model takes: its label, its value, and whether the user set it."""
    settings = run.model.settings
    return [
        (SPECS[name].label, f"{value:g}", getattr(run.asked, name) is not None)
        for name in SPECS
        if name in PRESETS[str(settings.model)].defaults and (value := getattr(settings, name)) is not None
    ]
