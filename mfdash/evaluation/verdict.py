"""Results in plain words. Every difference comes with a 95% interval, from a paired bootstrap over users."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.evaluation.method import Vocabulary, days, label_of
from mfdash.evaluation.metrics import TOP
from mfdash.evaluation.run import Entry, Run, Scores
from mfdash.evaluation.splits import GIVEN, Split
from mfdash.memo import public

RESAMPLES = 1000
FEWEST_USERS = 5  # a bootstrap over fewer can't tell anything apart
OVERFITTED = 0.01  # the share by which the validation error must rise
METRICS = {"rmse": "RMSE", "ndcg": "NDCG@10"}
TOPICS = {"ndcg": "Lists", "repeat_ndcg": "Repeats", "rmse": "Predicted ratings"}
PRECISIONS = {"ndcg": "precision", "repeat_ndcg": "repeat_precision"}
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
    k: int = TOP

    @classmethod
    def of(cls, one: Scores, other: Scores, metric: str) -> "Lead":
        (ours, counts), (theirs, their_counts) = one.tallies[metric], other.tallies[metric]
        picks = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)), dtype=np.int32)
        their_picks = picks
        if len(their_counts) != len(counts):  # an earlier release judged other users, so they can't be paired
            their_picks = np.random.default_rng(1).integers(len(theirs), size=(RESAMPLES, len(theirs)), dtype=np.int32)
        means = (
            ours[picks].sum(axis=1) / counts[picks].sum(axis=1),
            theirs[their_picks].sum(axis=1) / their_counts[their_picks].sum(axis=1),
        )
        leads = np.sqrt(means[1]) - np.sqrt(means[0]) if metric == "rmse" else means[0] - means[1]
        low, high = np.percentile(leads, [2.5, 97.5]) if len(counts) >= FEWEST_USERS else (-np.inf, np.inf)
        return cls(goodness(one, metric) - goodness(other, metric), float(low), float(high), one.k)

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0

    def sentence(self, one: str, other: str, metric: str) -> str:
        if self.size < 0:
            return Lead(-self.size, -self.high, -self.low, self.k).sentence(other, one, metric)
        digits, label = 3 if self.size >= 0.002 else 4, label_of(metric.removeprefix("repeat_"), self.k)
        span = f"{self.low:.{digits}f} to {self.high:.{digits}f}" if np.isfinite(self.low) else "too few users to tell"
        if self.clear:
            return f"{one} beats {other} by {self.size:.{digits}f} {label} ({span})."
        return f"No clear difference in {label} between {one} and {other} ({span})."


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
                picks = _on_picks(run.model.data, run.split, metric, run.scores)
                said = f"{picks}, against {hits(theirs, metric):.2f} for the best simple rule, {rule}. {said}"
                said += " The simple rule wins here." * (lead.high < 0)
            if metric == "ndcg" and (second := run.model.settings.second_model):
                said += f" These are {second}'s lists, weighed by {model}'s ratings."
                own = run.scores.figures.get("own_ndcg")
                said += "" if own is None else f" Ordered by those ratings alone, lists score {own:.3f}."
            sentences.append(f"{topic}: {said}")
    return sentences + _on_overfitting(run) + on_scope(run.model.data, run.split)


def hits(scores: Scores, metric: str) -> float:
    """How many picks of a list were taken, on average."""
    return scores.k * scores.figures[PRECISIONS[metric]]


def _on_picks(data: Dataset, split: Split, metric: str, scores: Scores, source: str = "") -> str:
    words, span = Vocabulary.of(data), days(data, split)
    picks = "new picks" if metric == "ndcg" else "items offered again"
    when = f"in the next {span}" if span else "in the test"
    return f"Of {scores.k} {picks}{source}, {words.who}s {words.took} {hits(scores, metric):.2f} {when}"


def on_scope(data: Dataset, split: Split) -> list[str]:
    """Only a cut at a date, on a log that has kept its repeats, estimates going live."""
    sentences = [MERGED] * _lost_repeats(data)
    if split.cut is None and split.holdout != GIVEN:
        sentences.append(f"What this measures: {NOT_GOING_LIVE[split.holdout]}. It is no forecast of going live.")
    return sentences


@public
def _lost_repeats(data: Dataset) -> bool:
    return bool(data.merged and data.has_rows and (data.value != 1).any())


def _on_overfitting(run: Run) -> list[str]:
    """Where the fit ran on past its best epoch, as it does if the user sets the epochs."""
    errors = [point.validation or 0 for point in run.log.chosen_fit()]
    if run.model.settings.epochs != len(errors) or errors[-1] < (1 + OVERFITTED) * min(errors):
        return []
    return [
        f"Overfitting: the validation RMSE was lowest, {min(errors):.3f}, at epoch {1 + errors.index(min(errors))}, "
        f"and rose to {errors[-1]:.3f}. Try fewer epochs or a higher penalty, or leave them blank."
    ]


def on_comparison(entries: list[Entry], data: Dataset | None = None, split: Split | None = None) -> list[str]:
    """For each metric: the best against the next, our best model against the best baseline, and against each rival."""
    sentences = []
    for metric, topic in TOPICS.items():
        if len(order := ranked(entries, metric)) < 2:
            continue
        model = next((entry for entry in order if entry.model), None)
        rule = next((entry for entry in order if entry.is_baseline), None)
        pairs = [] if order[0] is rule and model else [(order[0], order[1])]
        pairs += [(model, rule)] if model and rule else []
        pairs += [(ours, rival) for rival in order if rival.is_rival and (ours := model or rule)]
        pairs = list({frozenset(pair): pair for pair in pairs}.values())
        leads = {pair: Lead.of(pair[0].scores, pair[1].scores, metric) for pair in pairs}
        names, words = Names([entry for pair in pairs for entry in pair], metric), []
        if data and split and rule and metric in PRECISIONS:
            best = next((entry for entry in order if not entry.is_baseline), rule)
            against = f", against {hits(rule.scores, metric):.2f} from the best baseline, {rule.name}"
            picks = _on_picks(data, split, metric, best.scores, f" from {names.of(best)}")
            words.append(f"{picks}{against * (best is not rule)}.")
        words += [lead.sentence(names.of(one), names.of(other), metric) for (one, other), lead in leads.items()]
        if model and rule and order.index(rule) < order.index(model):
            words.append("A baseline wins here." if leads[model, rule].clear else "A baseline does as well here.")
        sentences.append(f"{topic}: " + " ".join(words + names.credits()))
    return sentences + [f"{entry.name}: {' '.join(entry.notes)}" for entry in entries if entry.notes]


def on_pair(one: Entry, other: Entry) -> list[str]:
    """Predicted ratings come first: they are each model's own, where its lists may be a second model's."""
    sentences = []
    for metric, topic in reversed(TOPICS.items()):
        if len(ranked([one, other], metric)) == 2:
            names = Names([one, other], metric)
            said = Lead.of(one.scores, other.scores, metric).sentence(names.of(one), names.of(other), metric)
            ours, theirs = one.scores.figures[metric], other.scores.figures[metric]
            figures = f"{names.of(one)} scores {ours:.4f}, and {names.of(other)} {theirs:.4f}."
            sentences.append(" ".join([f"{topic}:", said, figures, *names.credits()]))
    return sentences


class Names:
    """What one paragraph calls some entries. Once one is named in full, its model will do, if no other has that."""

    def __init__(self, entries: list[Entry], metric: str) -> None:
        self._models = [entry.model or entry.name for entry in dict.fromkeys(entries)]
        self._metric, self._named = metric, dict[Entry, None]()

    def of(self, entry: Entry) -> str:
        name = entry.name + " (stopped)" * entry.is_stopped
        if entry in self._named and name.startswith(f"{entry.model} (") and self._models.count(str(entry.model)) == 1:
            name = str(entry.model)
        self._named[entry] = None
        return name

    def credits(self) -> list[str]:
        """Where a second model made the lists of those that were named."""
        made: dict[str, list[str]] = {}
        for entry in list(self._named):
            if entry.lists and self._metric != "rmse":
                made.setdefault(entry.lists, []).append(self.of(entry))
        return [
            f"The lists of {' and '.join(names)} are {second}'s, weighed by {'their' if names[1:] else 'its'} ratings."
            for second, names in made.items()
        ]


def ladder_metric(rungs: list[Entry]) -> str:
    return "rmse" if "rmse" in rungs[0].scores.tallies and rungs[0].model != "blend" else "ndcg"


def on_ladder(rungs: list[Entry]) -> list[str]:
    metric = ladder_metric(rungs)
    sentences = []
    for below, rung in pairwise(rungs):
        lead = Lead.of(rung.scores, below.scores, metric)
        change = f"{'gains' if lead.size > 0 else 'loses'} {abs(lead.size):.3f} {label_of(metric, lead.k)}"
        span = f"a gain of {lead.low:.3f} to {lead.high:.3f}"
        sentences.append(f"{rung.name}: {change if lead.clear else 'no clear difference'} ({span}).")
    return sentences
