"""How a run was judged and what was chosen, in words."""

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.evaluation.run import Run
from mfdash.evaluation.splits import Split
from mfdash.models.presets import PRESETS, base_of
from mfdash.models.settings import SPECS

FIGURES = {
    "rmse": ("RMSE", "The typical error of a predicted rating. Lower is better."),
    "mae": ("MAE", "The mean size of the error. Lower is better."),
    "precision": ("Precision@10", "The share of a top 10 that the user went on to like."),
    "recall": ("Recall@10", "The share of what the user went on to like that is in their top 10."),
    "ndcg": ("NDCG@10", "How near the top of their list users find what they went on to like, from 0 to 1."),
    "own_ndcg": ("Own NDCG@10", "The same, for lists in the order of this model's predicted ratings alone."),
    "repeat_ndcg": ("Repeats' NDCG@10", "The same, for lists of what each user already has, and took again."),
    "coverage": ("Coverage", "The share of the catalogue that is in anyone's top 10."),
    "novelty": ("Novelty", "How rare the listed items are, in bits: one more means half as popular."),
}


def describe(split: Split) -> str:
    if split.cut is not None:
        rows = f"the {_counted_days(split.horizon)}" if split.horizon else "all rows"
        rows += f" from {np.datetime64(split.cut, 's').astype('datetime64[D]')}"
    elif split.holdout == "random":
        rows = f"a random {split.share:.0%}"
    else:
        rows = "each user's last step" if split.holdout == "next" else f"up to each user's latest {split.share:.0%}"
    return rows if split.liked is None else f"{rows}, liked from {split.liked:g}"


def days(data: Dataset, split: Split) -> str | None:
    """How long the test lasts, where it is from a date on."""
    if split.cut is None or not data.has_dates:
        return None
    left = -((split.cut - 1 - (data.now or 0)) // DAY)
    return _counted_days(min(split.horizon or left, left))


def _counted_days(count: int) -> str:
    return "day" if count == 1 else f"{count:,} days"


def name_of(run: Run) -> str:
    """The model, and whatever the user changed, so that two runs of one model can be told apart."""
    words = []
    for name, value in run.asked.given().items():
        if name not in SPECS:
            continue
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
    share = rows["test"] / (rows["training"] + rows["validation"] + rows["test"])
    judged = f" for the {rows['users judged']:,} known users with a new item to find" if "users judged" in rows else ""
    return (
        f"The test rows are {describe(run.split)}: {rows['test']:,} rows, or {share:.0%}. Of those, "
        f"{rows['unseen users']:,} have a user and {rows['unseen items']:,} an item that the model never saw. "
        f"{'Every test rating counts for the error. ' * (run.model.rating is not None)}"
        f"Lists are judged{judged}, over the whole catalogue. {tuned if rows['validation'] else ''}"
        "Ranges are 95% intervals, from a paired bootstrap over users."
        + ("" if run.stopped else " The model that you keep was then refitted on all rows.")
    )


def chosen_numbers(run: Run) -> list[tuple[str, str, bool]]:
    """Each number that the model takes: its label, its value, and whether the user set it."""
    settings = run.model.settings
    numbers = PRESETS[base_of(str(settings.model), run.model.data.kind)].defaults
    return [
        (SPECS[name].label, f"{value:g}", getattr(run.asked, name) is not None)
        for name in SPECS
        if name in numbers and (value := getattr(settings, name)) is not None
    ]
