"""`fit` and `train`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from mfdash.api.evaluation import prepared_test
from mfdash.api.planning import checked, split_at
from mfdash.api.recommender import Recommender
from mfdash.data.dataset import Dataset
from mfdash.displayed import Displayed
from mfdash.evaluation import method, verdict
from mfdash.evaluation.periods import Periods, on_periods, periods
from mfdash.evaluation.run import Run
from mfdash.evaluation.splits import Split
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training import fit as fitting
from mfdash.training import train as training


class Headline(NamedTuple):
    """One figure of a run, beside that of the best simple rule."""

    label: str
    meaning: str
    figure: float
    rule: str
    theirs: float
    digits: int = 3
    is_error: bool = False


@dataclass(frozen=True, repr=False)
class Result(Displayed):
    """What `train` returns."""

    run: Run

    def __repr__(self) -> str:
        figures = "".join(f", {name} {self.metrics[name]:.3f}" for name in ("rmse", "ndcg") if name in self.metrics)
        return f"<Result: {self.run.model.settings.model} on {self.run.model.data.name!r}{figures}>"

    @cached_property
    def model(self) -> Recommender:
        """Refitted on all rows."""
        return Recommender(self.run.model, self.run)

    @property
    def metrics(self) -> dict[str, float]:
        """On the test rows."""
        return self.run.model.metrics

    @property
    def verdict(self) -> list[str]:
        return verdict.on_run(self.run)

    @property
    def headlines(self) -> dict[str, list[Headline]]:
        """For each topic of the verdict. For lists, the picks that were taken come first, and NDCG second."""
        run, data, found = self.run, self.run.model.data, {}
        for metric, topic in verdict.TOPICS.items():
            if run.scores and (best := verdict.best_rule(run, metric)):
                (rule, theirs), ours, words = best, run.scores, method.Vocabulary.of(data)
                label, meaning = method.label_of(metric.removeprefix("repeat_")), method.meaning_of(metric, data)
                figures = ours.figures[metric], rule, theirs.figures[metric]
                found[topic] = [Headline(label, meaning, *figures, is_error=metric == "rmse")]
                if metric in verdict.PRECISIONS:
                    picks = "new picks" if metric == "ndcg" else "repeats"
                    label = f"{words.taken.capitalize()}, of {ours.k} {picks}"
                    meaning = f"On average, for the known {words.who}s who had such an item in the test rows."
                    taken = verdict.hits(ours, metric), rule, verdict.hits(theirs, metric)
                    found[topic].insert(0, Headline(label, meaning, *taken, digits=2))
        return found

    @property
    def how_judged(self) -> str:
        return method.on_method(self.run) if self.run.rows else ""

    @property
    def stopped(self) -> str:
        """What was kept, if the run was stopped."""
        return method.on_stop(self.run) if self.run.stopped else ""

    @property
    def chosen(self) -> list[tuple[str, str, str]]:
        """Each number that it was fitted with: its label, its value, and what the user had to do with it."""
        return method.chosen_numbers(self.run)

    @property
    def terms(self) -> list[str]:
        return method.terms_of(self.run)

    def periods(self) -> tuple[str, Periods] | None:
        """When the rows lie that it learned from, was tuned on and was tested on, where there are dates."""
        found = periods(self.run)
        return (on_periods(found), found) if found else None


def fit(data: Dataset, model: str | None = None, *, monitor: Monitor | None = None, **settings: Any) -> Recommender:
    """Learn from every row. Settings that are not given are chosen on a validation slice."""
    return Recommender(fitting.fit(checked(data), Settings.of(model=model, **settings), monitor))


def train(
    data: Dataset,
    model: str | None = None,
    *,
    cut: Any = None,
    test: Dataset | None = None,
    monitor: Monitor | None = None,
    **settings: Any,
) -> Result:
    """Like `fit`, but first judge the model: on the rows of `holdout`, those from the date `cut` on, or `test`."""
    asked = Settings.of(model=model, **settings)
    return Result(run_on(data, asked, split_at(data, asked, cut, test), test, monitor))


def run_on(
    data: Dataset, asked: Settings, split: Split | None, test: Dataset | None = None, monitor: Monitor | None = None
) -> Run:
    """`train`, on a split that has been settled, such as that of an earlier run."""
    return training.train(
        data, asked, split if test is None or split is None else prepared_test(data, split, test), monitor
    )
