"""Results in plain words. Every difference comes with a 95% interval, from a paired bootstrap over users."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.evaluation.method import days
from mfdash.evaluation.metrics import TOP
from mfdash.evaluation.run import Entry, Run, Scores
from mfdash.evaluation.splits import Split

RESAMPLES = 1000
FEWEST_USERS = 5  # a bootstrap over fewer can't tell anything apart
OVERFITTED = 0.01  # the share by which the validation error must rise
METRICS = {"rmse": "RMSE", "ndcg": "NDCG@10"}
TOPICS = {"ndcg": "Lists", "repeat_ndcg": "Repeats", "rmse": "Predicted ratings"}
NAMES = METRICS | {"repeat_ndcg": METRICS["ndcg"]}
NOT_GOING_LIVE = {
    "next": "each user's last step, with what others did later already known",
    "latest": "each user's latest rows, with what others did later already known",
    "random": "how well gaps in the past are filled in",
}
MERGED = (
    "Measured the old way: this data set was saved with each user's repeats of an item merged into one row, so a "
    "repeat may count as a discovery, and the figures may be far too good. Read the file again to measure properly."
)


@dataclass(frozen=True)
class Lead:
    """How much better one model is than another. Positive is better, for either metric."""

    size: float
    low: float
    high: float

    @classmethod
    def of(cls, one: Scores, other: Scores, metric: str) -> "Lead":
        (ours, counts), (theirs, _) = one.tallies[metric], other.tallies[metric]
        picks = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)), dtype=np.int32)
        sizes = counts[picks].sum(axis=1)
        means = ours[picks].sum(axis=1) / sizes, theirs[picks].sum(axis=1) / sizes
        leads = np.sqrt(means[1]) - np.sqrt(means[0]) if metric == "rmse" else means[0] - means[1]
        low, high = np.percentile(leads, [2.5, 97.5]) if len(counts) >= FEWEST_USERS else (-np.inf, np.inf)
        return cls(goodness(one, metric) - goodness(other, metric), float(low), float(high))

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0

    def sentence(self, one: str, other: str, metric: str) -> str:
        if self.size < 0:
            return Lead(-self.size, -self.high, -self.low).sentence(other, one, metric)
        digits = 3 if self.size >= 0.002 else 4
        span = f"{self.low:.{digits}f} to {self.high:.{digits}f}" if np.isfinite(self.low) else "too few users to tell"
        if self.clear:
            return f"{one} beats {other} by {self.size:.{digits}f} {NAMES[metric]} ({span})."
        return f"No clear difference in {NAMES[metric]} between {one} and {other} ({span})."


def goodness(scores: Scores, metric: str) -> float:
    return -scores.figures[metric] if metric == "rmse" else scores.figures[metric]


def ranked(entries: list[Entry], metric: str) -> list[Entry]:
    """Those that have this figure, the best first."""
    scored = [entry for entry in entries if metric in entry.scores.tallies]
    return sorted(scored, key=lambda entry: -goodness(entry.scores, metric))


def best_rule(run: Run, metric: str) -> tuple[str, Scores] | None:
    """The simple rule to beat, where the run has this figure."""
    rules = [(name, scores) for name, scores in run.baselines.items() if metric in scores.tallies]
    if run.scores is None or metric not in run.scores.tallies:
        return None
    return max(rules, key=lambda rule: goodness(rule[1], metric), default=None)


def on_run(run: Run) -> list[str]:
    """Against the best of the simple rules: for lists of new items, for repeats, and for predicted ratings."""
    if run.scores is None:
        saved = ", ".join(
            f"{label} {run.model.metrics[name]:.3f}" for name, label in METRICS.items() if name in run.model.metrics
        )
        why = "the data has too few rows to set any aside" if run.seconds else "it was fitted on all rows"
        return [f"Test figures saved with the model: {saved}." if saved else f"No test figures: {why}."]
    sentences, model = [], str(run.model.settings.model)
    for metric, topic in TOPICS.items():
        if found := best_rule(run, metric):
            rule, theirs = found
            lead, figures = Lead.of(run.scores, theirs, metric), (run.scores.figures[metric], theirs.figures[metric])
            said = f"{lead.sentence(model, rule, metric)} {model} scores {figures[0]:.3f}, and {rule} {figures[1]:.3f}."
            if metric != "rmse":
                said = f"{_on_picks(run, metric, rule, theirs)} {said}"
                said += " The simple rule wins here." * (lead.high < 0)
            if metric == "ndcg" and (second := run.model.settings.second_model):
                said += f" These are {second}'s lists, weighed by {model}'s ratings."
                own = run.scores.figures.get("own_ndcg")
                said += "" if own is None else f" Ordered by those ratings alone, lists score {own:.3f}."
            sentences.append(f"{topic}: {said}")
    return sentences + _on_overfitting(run) + on_scope(run.model.data, run.split)


def _on_picks(run: Run, metric: str, rule: str, theirs: Scores) -> str:
    assert run.scores is not None
    precision, picks = ("precision", "new picks") if metric == "ndcg" else ("repeat_precision", "items offered again")
    hits = [TOP * scores.figures[precision] for scores in (run.scores, theirs)]
    data, span = run.model.data, days(run.model.data, run.split)
    who, verb = ("customers", "bought") if data.is_shop else ("users", "liked" if data.kind == "ratings" else "chose")
    when = f"in the next {span}" if span else "in the test"
    return (
        f"Of {TOP} {picks}, {who} {verb} {hits[0]:.2f} {when}, against {hits[1]:.2f} for the best simple rule, {rule}."
    )


def on_scope(data: Dataset, split: Split) -> list[str]:
    """Only a cut at a date, on a log that has kept its repeats, estimates going live."""
    sentences = [MERGED] * bool(data.merged and data.has_rows and (data.value != 1).any())
    if split.cut is None:
        sentences.append(f"What this measures: {NOT_GOING_LIVE[split.holdout]}. It is no forecast of going live.")
    return sentences


def _on_overfitting(run: Run) -> list[str]:
    """Where the fit ran on past its best epoch, as it does if the user sets the epochs."""
    judged = (point for point in run.log.points if point.validation is not None)
    curves = [[point.validation or 0 for point in fit] for _, fit in groupby(judged, lambda point: point.trial)]
    errors = min(curves, key=lambda curve: curve[-1], default=[])
    if run.model.settings.epochs != len(errors) or errors[-1] < (1 + OVERFITTED) * min(errors):
        return []
    return [
        f"Overfitting: the validation RMSE was lowest, {min(errors):.3f}, at epoch {1 + errors.index(min(errors))}, "
        f"and rose to {errors[-1]:.3f}. Try fewer epochs or a higher penalty, or leave them blank."
    ]


def on_comparison(entries: list[Entry]) -> list[str]:
    """For each metric: the best against the next, and against the best baseline."""
    sentences = []
    for metric, topic in TOPICS.items():
        if len(order := ranked(entries, metric)) < 2:
            continue
        best, rest = order[0], order[1:]
        across = next((entry for entry in rest if (entry.model is None) != (best.model is None)), rest[0])
        others = [across] if across is rest[0] or best.model is None else [rest[0], across]
        leads = [Lead.of(best.scores, other.scores, metric) for other in others]
        names = [entry.name if metric == "rmse" else _list_maker(entry) for entry in (best, *others)]
        words = [lead.sentence(names[0], name, metric) for lead, name in zip(leads, names[1:], strict=True)]
        if best.model is None and across.model:
            words.append("A baseline wins here." if leads[-1].clear else "A baseline does as well here.")
        sentences.append(f"{topic}: " + " ".join(words))
    return sentences


def _list_maker(entry: Entry) -> str:
    return f"{entry.lists} with {entry.name}'s ratings" if entry.lists else entry.name


def ladder_metric(rungs: list[Entry]) -> str:
    return "rmse" if "rmse" in rungs[0].scores.tallies and rungs[0].model != "blend" else "ndcg"


def on_ladder(rungs: list[Entry]) -> list[str]:
    metric = ladder_metric(rungs)
    sentences = []
    for below, rung in pairwise(rungs):
        lead = Lead.of(rung.scores, below.scores, metric)
        change = f"{'gains' if lead.size > 0 else 'loses'} {abs(lead.size):.3f} {METRICS[metric]}"
        span = f"a gain of {lead.low:.3f} to {lead.high:.3f}"
        sentences.append(f"{rung.name}: {change if lead.clear else 'no clear difference'} ({span}).")
    return sentences
