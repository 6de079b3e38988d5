"""How a run was judged and what was chosen, in words."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.events import DATES_FROM, DAY
from mfdash.evaluation.metrics import TOP
from mfdash.evaluation.run import Run
from mfdash.evaluation.splits import GIVEN, Split
from mfdash.models.presets import PRESETS, TERMS, base_of
from mfdash.models.settings import SPECS, Settings
from mfdash.monitor import TESTING, TUNING

HOLDOUTS = {
    "date": ("The last days", "Learn up to a date, and test on the days after it. Only this estimates going live."),
    "next": ("Each user's last step", "Their last item or basket, as papers on sequences do."),
    "latest": ("Each user's latest fifth", "What each did last, with what others did later already known."),
    "random": ("Random rows", "How well gaps in the past are filled in."),
}
_FIGURES = {
    "rmse": ("RMSE", "The typical error of a predicted rating. Lower is better."),
    "mae": ("MAE", "The mean size of the error. Lower is better."),
    "precision": ("Precision@{k}", "The share of a top {k} of new items that the {who} went on to {take}."),
    "ndcg": ("NDCG@{k}", "How near the top of their list {who}s find the new items that they {took}, from 0 to 1."),
    "own_ndcg": ("Own NDCG@{k}", "NDCG of the lists that this model makes by itself, with no second model."),
    "recall": ("Recall@{k}", "The share of the new items that a {who} {took} which is in their top {k}."),
    "hit_rate": ("Hit rate@{k}", "The share of {who}s who {took} anything from their top {k}."),
    "map": ("MAP@{k}", "The precision at each hit, summed, over the number of new items that the {who} {took}."),
    "mrr": ("MRR@{k}", "One over the rank of the first hit."),
    "repeat_precision": ("Repeats' precision@{k}", "The share of {k} items offered again that were {taken} again."),
    "repeat_ndcg": ("Repeats' NDCG@{k}", "NDCG of lists of what each {who} already has, by what they {took} again."),
    "coverage": ("Coverage", "The share of the catalogue that is in the top {k} of some {who} who was judged."),
    "novelty": ("Novelty", "How rare the listed items are, in bits: one more means half as popular."),
    "diversity": ("Diversity", "How few {who}s the items of one list have in common, from 0 to 1."),
}
METRIC_NAMES = tuple(_FIGURES)


class Vocabulary(NamedTuple):
    who: str
    take: str
    took: str
    taken: str

    @classmethod
    def of(cls, data: Dataset) -> "Vocabulary":
        if data.is_shop:
            return cls("customer", "buy", "bought", "bought")
        return cls("user", *(("like", "liked", "liked") if data.kind == "ratings" else ("choose", "chose", "chosen")))


def label_of(metric: str, k: int = TOP) -> str:
    return _FIGURES[metric][0].format(k=k)


def meaning_of(metric: str, data: Dataset, k: int = TOP) -> str:
    return _FIGURES[metric][1].format(k=k, **Vocabulary.of(data)._asdict())


def describe(split: Split) -> str:
    if split.cut is not None:
        rows = f"the {_counted_days(split.horizon)}" if split.horizon else "all rows"
        rows += f" from {date_of(split.cut)}" if split.cut >= DATES_FROM else f" from step {split.cut:,}"
    elif split.holdout == GIVEN:
        rows = "those of the test file" + (f" ({split.source[:6]})" if split.source else "")
    elif split.holdout == "random":
        rows = f"a random {split.share:.0%}"
    else:
        rows = "each user's last step" if split.holdout == "next" else f"up to each user's latest {split.share:.0%}"
    return rows if split.liked is None else f"{rows}, liked from {split.liked:g}"


def date_of(seconds: int) -> str:
    return str(np.datetime64(int(seconds), "s").astype("datetime64[D]"))


def days(data: Dataset, split: Split) -> str | None:
    """How long the test lasts, where it is from a date on."""
    if split.cut is None or not data.has_dates:
        return None
    left = -((split.cut - 1 - (data.now or 0)) // DAY)
    return _counted_days(min(split.horizon or left, left))


def _counted_days(count: int) -> str:
    return "day" if count == 1 else f"{count:,} days"


def name_of(run: Run) -> str:
    return name_for(replace(run.asked, model=run.model.settings.model))


def name_for(asked: Settings) -> str:
    """The model, and whatever the user changed, so that two runs of one model can be told apart."""
    words = []
    for name, value in asked.given().items():
        if name not in SPECS:
            continue
        label = SPECS[name].label.lower()
        if isinstance(value, bool):
            words.append(label if value else f"no {label}")
        elif name == "ranking":
            words.append(f"lists by {value}")
        elif name not in ("model", "holdout"):
            words.append(f"{label} {value:g}")
    return str(asked.model) + f" ({', '.join(words)})" * bool(words)


def on_method(run: Run) -> str:
    rows, words = run.rows, Vocabulary.of(run.model.data)
    share = rows["test"] / (rows["training"] + rows["validation"] + rows["test"])
    sentences = [
        f"The test rows are {describe(run.split)}: {rows['test']:,} rows, or {share:.1%}.",
        f"Of those, {rows['unseen users']:,} have no known {words.who} and {rows['unseen items']:,} no known item.",
        "Every test rating counts for the error." * (run.model.rating is not None),
    ]
    if "users judged" in rows:
        who = f"{rows['users judged']:,} known {words.who}s who {words.took} something new to them"
        sentences.append(f"Lists of new items are judged for the {who}, over the whole catalogue.")
    if rows.get("users with repeats"):
        sentences.append(f"Repeats are judged apart, for the {rows['users with repeats']:,} who {words.took} again.")
    if rows["validation"]:
        sentences.append(f"Settings were chosen on {rows['validation']:,} validation rows, never on test rows.")
    sentences.append(f"Ranges are 95% intervals, from a paired bootstrap over {words.who}s.")
    if not run.stopped and run.split.holdout != GIVEN:
        sentences.append("The model that you keep was then refitted on all rows.")
    return " ".join(filter(None, sentences))


def on_stop(run: Run) -> str:
    """What a stopped run kept."""
    epochs = run.model.settings.epochs
    length = f", after {epochs:,} epoch{'s' * (epochs != 1)}" if epochs else ""
    kept = {
        None: "the model that it had reached",
        TUNING: f"the best model that tuning had found{length}. That has not learned from validation or test rows",
        TESTING: f"the model that was tested{length}. That has not learned from the test rows",
    }
    return f"This run was stopped. It kept {kept.get(run.log.kept, f'a model fitted on all rows{length}')}."


def chosen_numbers(run: Run) -> list[tuple[str, str, str]]:
    """Each number that the model was fitted with: its label, its value, and what the user had to do with it."""
    settings, asked, found = run.model.settings, run.asked, []
    numbers = PRESETS[base_of(str(settings.model), run.model.data.kind)].defaults
    for name in SPECS:
        is_idle = name == "patience" and asked.patience is None and asked.epochs is not None
        if name in numbers and (value := settings[name]) is not None and not is_idle:
            source = "" if asked[name] is None else "yours" if asked[name] == value else f"you set {asked[name]:g}"
            found.append((SPECS[name].label, f"{value:g}", source))
    return found


def terms_of(run: Run) -> list[str]:
    return [SPECS[term].label.lower() for term in TERMS if run.model.settings[term]]
