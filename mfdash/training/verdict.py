"""Results in plain words. Every difference comes with a 95% interval, from a paired bootstrap over users."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from mfdash.analysis.metrics import TOP
from mfdash.training.run import Entry, Run, Scores

RESAMPLES = 1000
FEWEST_USERS = 5  # a bootstrap over fewer can't tell anything apart
OVERFITTED = 0.01  # the share by which the validation error must rise
SECOND_MODEL = "The lists rest mostly on a second model, of who touched what."
METRICS = {"rmse": "RMSE", "ndcg": "NDCG@10"}
TOPICS = {"rmse": "Predicted ratings", "ndcg": "Lists"}
RIVALS = {"rmse": ("biases", "biases alone"), "ndcg": ("popularity", "popularity")}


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
            return f"{one} beats {other} by {self.size:.{digits}f} {METRICS[metric]} ({span})."
        return f"No clear difference in {METRICS[metric]} between {one} and {other} ({span})."


def goodness(scores: Scores, metric: str) -> float:
    return -scores.figures[metric] if metric == "rmse" else scores.figures[metric]


def ranked(entries: list[Entry], metric: str) -> list[Entry]:
    """Those that have this figure, the best first."""
    scored = [entry for entry in entries if metric in entry.scores.tallies]
    return sorted(scored, key=lambda entry: -goodness(entry.scores, metric))


def on_run(run: Run) -> list[str]:
    """RMSE against biases alone, and NDCG@10 against popularity."""
    if run.scores is None:
        saved = ", ".join(
            f"{label} {run.model.metrics[name]:.3f}" for name, label in METRICS.items() if name in run.model.metrics
        )
        why = "the data has too few rows to set any aside" if run.seconds else "it was fitted on all rows"
        return [f"Test figures saved with the model: {saved}." if saved else f"No test figures: {why}."]
    sentences, model = [], str(run.model.settings.model)
    for metric, (key, rival) in RIVALS.items():
        if metric in run.scores.tallies:
            ours, theirs = run.scores.figures[metric], run.baselines[key].figures[metric]
            lead = Lead.of(run.scores, run.baselines[key], metric).sentence(model, rival, metric)
            more = _on_lists(run) if metric == "ndcg" else ""
            sentences.append(f"{TOPICS[metric]}: {lead} {model} scores {ours:.3f}, and {rival} {theirs:.3f}.{more}")
    return sentences + _on_overfitting(run)


def _on_lists(run: Run) -> str:
    assert run.scores is not None
    ours, theirs = (TOP * scores.figures["precision"] for scores in (run.scores, run.baselines["popularity"]))
    verb = "like" if run.model.data.kind == "ratings" else "choose"
    said = f" Of {TOP} picks, users went on to {verb} {ours:.2g}, against {theirs:.2g} of the most popular."
    return said + f" {SECOND_MODEL}" * (run.model.rating is not None and run.model.interest is not None)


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
        rivals = [across] if across is rest[0] or best.model is None else [rest[0], across]
        leads = [Lead.of(best.scores, rival.scores, metric) for rival in rivals]
        words = [lead.sentence(best.name, rival.name, metric) for lead, rival in zip(leads, rivals, strict=True)]
        if best.model is None and across.model:
            words.append("A baseline wins here." if leads[-1].clear else "A baseline does as well here.")
        sentences.append(f"{topic}: " + " ".join(words))
    return sentences


def ladder_metric(rungs: list[Entry]) -> str:
    return "rmse" if "rmse" in rungs[0].scores.tallies else "ndcg"


def on_ladder(rungs: list[Entry]) -> list[str]:
    metric = ladder_metric(rungs)
    sentences = []
    for below, rung in pairwise(rungs):
        lead = Lead.of(rung.scores, below.scores, metric)
        change = f"{'gains' if lead.size > 0 else 'loses'} {abs(lead.size):.3f} {METRICS[metric]}"
        span = f"a gain of {lead.low:.3f} to {lead.high:.3f}"
        sentences.append(f"{rung.name}: {change if lead.clear else 'no clear difference'} ({span}).")
    return sentences
