"""`compare`, and the experiments on one split that it is made of."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from mfdash import storage
from mfdash.api.evaluation import MOST_FOLDS, fold_tests, prepared_test, rows_of, scores_of
from mfdash.api.planning import checked, split_at, usual_models
from mfdash.api.training import Result
from mfdash.data.dataset import Dataset
from mfdash.data.export import as_file
from mfdash.displayed import Displayed
from mfdash.errors import InputError
from mfdash.evaluation import method, tables, verdict
from mfdash.evaluation.judging import TestSet
from mfdash.evaluation.metrics import TOP
from mfdash.evaluation.run import Entry, EntryList, Run
from mfdash.evaluation.splits import GIVEN, Split, split_for
from mfdash.models.presets import PRESETS
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training import compare as comparing
from mfdash.training.plan import planned
from mfdash.training.train import assess, train

WRITTEN = {".md": tables.as_markdown, ".tex": tables.as_latex}


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """What `compare` returns."""

    entries: list[Entry]
    verdict: list[str]
    tested_on: str  # the data and the split, in words
    results: dict[str, Result] = field(default_factory=dict)  # the rungs of a ladder, each with its model

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self.table['model']) if self.entries else 'nothing'} on {self.tested_on}>"

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each model, baseline and rival. Over folds or seeds: the means, and columns that end in `_std`."""
        return tables.summary(self.entries)

    @cached_property
    def details(self) -> pd.DataFrame:
        """A row for each of those in each fold, window or seed."""
        return tables.details(self.entries)

    @property
    def k(self) -> int:
        return self.entries[0].scores.k if self.entries else TOP

    def as_file(self, name: str) -> bytes:
        """The table, the split and the versions, in the form that the name calls for: .csv, .xlsx, .md or .tex."""
        if write := WRITTEN.get(export_suffix(name)):
            spread = " Mean ± standard deviation." * ("repetition" in self.details)
            return write(self.table, self.k, f"{self.tested_on}.{spread} Made with {tables.versions()}.").encode()
        return as_file(self.table.assign(k=self.k, split=self.tested_on, versions=tables.versions()), name)

    def export(self, path: storage.Place) -> None:
        content = self.as_file(os.fspath(path))
        with storage.replacing(path) as file:
            file.write(content)


@dataclass(frozen=True, eq=False)
class Experiment:
    """One split of one data set, and all that can be judged on it. Entries go into `arrived` as they are made."""

    data: Dataset
    split: Split
    held: Dataset | None = None  # the test rows, where they came in their own file
    k: int = TOP

    @classmethod
    def of(
        cls, data: Dataset, *, cut: Any = None, test: Dataset | None = None, k: int = TOP, **settings: Any
    ) -> "Experiment":
        return cls(checked(data), split_at(data, Settings.of(**settings), cut, test), test, k)

    @cached_property
    def test(self) -> TestSet:
        return prepared_test(self.data, self.split, self.held, self.k)

    @property
    def test_rows(self) -> str:
        return method.describe(self.split)

    @property
    def scope(self) -> list[str]:
        """What its figures don't mean."""
        return verdict.on_scope(self.data, self.split)

    def meanings(self) -> dict[str, tuple[str, str]]:
        """Each figure's label, and what it is."""
        names = method.METRIC_NAMES
        return {name: (method.label_of(name, self.k), method.meaning_of(name, self.data, self.k)) for name in names}

    def training_rows(self) -> pd.DataFrame:
        return rows_of(self.test.train)

    def questions(self) -> pd.DataFrame:
        """Without their answers: the pairs whose ratings are to be predicted, or the users who need a list."""
        if self.data.kind == "events":
            return pd.DataFrame({"user": self.test.train.users[self.test.new.users]})
        rows = rows_of(self.test.rated)
        return rows[rows.columns.intersection(["user", "item", "time"])]

    def baselines(self, monitor: Monitor, arrived: list[Entry] | None = None) -> EntryList:
        return comparing.assess_baselines(self.test, monitor, arrived)

    def rival(self, name: str, what: Any) -> Entry:
        """`what` is anything that `evaluate` takes."""
        return _rival(name, what, self.test)

    def again(self, run: Run, name: str, monitor: Monitor) -> Entry:
        """A run's figures at this k. The model that was tested is not kept, but its seed gives it back."""
        return assess(self.test, replace(run.asked, model=run.model.settings.model), monitor, name)[0]

    def can_repeat(self, run: Run) -> bool:
        """Not one that was stopped, or that learned from an edited copy of the data."""
        return not run.stopped and run.model.data.digest == self.data.digest

    def head_to_head(self, one: Entry, other: Entry) -> list[str]:
        return verdict.on_pair(one, other)

    def standings(self, entries: list[Entry], notes: Sequence[str] = ()) -> Comparison:
        sentences = [*verdict.on_comparison(entries, self.data, self.split), *self.scope, *notes]
        return Comparison(entries, sentences, self._tested_on())

    def table_of(self, entries: list[Entry]) -> Comparison:
        """Without the verdict, which takes a bootstrap."""
        return Comparison(entries, [], self._tested_on())

    def rungs(self, asked: Settings | None = None, of_lists: bool = False) -> dict[str, Settings]:
        return comparing.rungs(self.data, self.split.applied_to(asked or Settings()), of_lists)

    def climb(self, rungs: Mapping[str, Settings], monitor: Monitor) -> Iterator[tuple[str, Run]]:
        """Each rung as a run of its own, until it is stopped."""
        comparing.check_all(self.data, rungs.values())
        for number, (name, settings) in enumerate(rungs.items()):
            with monitor.part(number / len(rungs), (number + 1) / len(rungs), subject=name):
                run = train(self.data, settings, self.test, monitor)
            if monitor.stopped:
                return
            yield name, run

    def ladder(self, rungs: list[Entry]) -> Comparison:
        return Comparison(rungs, verdict.on_ladder(rungs) if rungs else [], self._tested_on())

    def repetitions(
        self, folds: int | None, seeds: int | None, asked: Settings | None = None
    ) -> dict[str | None, tuple[TestSet, int | None]]:
        """By name: each test set, with the seed that it gives the models."""
        asked = asked or Settings(liked=self.split.liked)
        if seeds is not None and (type(seeds) is not int or not 1 <= seeds <= MOST_FOLDS):
            raise InputError(f"seeds must be a whole number from 1 to {MOST_FOLDS}, not {seeds!r}.")
        if folds is not None and self.split.holdout == GIVEN:
            raise InputError("Folds are cut from one data set, so they can't go with test rows of your own.")
        tests = [self.test] if folds is None else fold_tests(self.data, folds, asked, self.k, self.split)
        found: dict[str | None, tuple[TestSet, int | None]] = {}
        for number, test in enumerate(tests, 1):
            fold = f"fold {number}" if test.split.cut is None else f"from {method.date_of(test.split.cut)}"
            for seed in range(asked.seed, asked.seed + seeds) if seeds and seeds > 1 else [None]:
                words = [fold] * (folds is not None) + [f"seed {seed}"] * (seed is not None)
                found[", ".join(words) or None] = test, seed
        return found

    def repeat(
        self,
        contenders: Mapping[str, Any],
        repetitions: Mapping[str | None, tuple[TestSet, int | None]],
        monitor: Monitor,
        arrived: list[Entry],
        baselines: bool = True,
    ) -> EntryList:
        """Each contender is Settings, or a rival. Baselines and rivals take no seed, and are judged once a test set."""
        ours = {name: what for name, what in contenders.items() if isinstance(what, Settings)}
        comparing.check_all(self.data, ours.values())
        fixed: dict[TestSet, EntryList] = {}
        share = 0.8 if baselines else 1
        for turn, (label, (test, seed)) in enumerate(repetitions.items()):
            with monitor.part(turn / len(repetitions), (turn + 1) / len(repetitions)):
                if is_new := test not in fixed:  # first, since a rival's file may be refused
                    rivals = [_rival(name, what, test) for name, what in contenders.items() if name not in ours]
                for number, (name, settings) in enumerate(ours.items()):
                    subject = f"{name}, {label}" if label else name
                    with monitor.part(share * number / len(ours), share * (number + 1) / len(ours), subject=subject):
                        seeded = settings if seed is None else replace(settings, seed=seed)
                        entry, _ = assess(test, seeded, monitor, name)
                    if monitor.stopped:
                        return EntryList(arrived, [])
                    arrived.append(replace(entry, repetition=label))
                if is_new:
                    with monitor.part(share, 1):
                        rules = comparing.assess_baselines(test, monitor) if baselines else EntryList([], [])
                    fixed[test] = EntryList([*rivals, *_beside(rules.entries, contenders)], rules.notes)
                arrived += [replace(entry, repetition=label) for entry in fixed[test].entries]
        return EntryList(arrived, list(dict.fromkeys(note for found in fixed.values() for note in found.notes)))

    def spread(self, found: EntryList, folds: int | None, seeds: int | None, ladder: bool = False) -> Comparison:
        """The result of `repeat`."""
        entries, split = found.entries, self.split
        if folds is not None and split.cut is None:
            split, rows = Split("random"), f"{folds} random folds"
            rows += "" if self.split.liked is None else f", liked from {self.split.liked:g}"
        else:
            rows = self.test_rows if folds is None else f"{folds} rolling windows, the last of them {self.test_rows}"
        tested_on = self._tested_on(rows + f", with {seeds} seeds" * ((seeds or 1) > 1))
        if ladder:
            return Comparison(entries, tables.on_ladder_spread(entries) if entries else [], tested_on)
        sentences = [*tables.on_spread(entries), *verdict.on_scope(self.data, split), *found.notes]
        return Comparison(entries, sentences, tested_on)

    def against_random(self, monitor: Monitor, arrived: list[Entry]) -> EntryList:
        """The default model on random rows, and then on the split that this data gets by default."""
        usual = split_for(self.data, Settings(liked=self.split.liked))
        usual = replace(usual, holdout="latest") if usual.holdout == "random" else usual
        for number, split in enumerate((Split("random", liked=usual.liked), usual)):
            name = method.HOLDOUTS[split.holdout][0].replace("days", method.days(self.data, split) or "")
            with monitor.part(number / 2, (number + 1) / 2, subject=name):
                entry = assess(prepared_test(self.data, split, k=self.k), Settings(), monitor, name)[0]
            if monitor.stopped:
                break
            arrived.append(entry)
        return EntryList(arrived, [])

    def flattery(self, entries: list[Entry]) -> dict[str, str]:
        """What `against_random` found, for each metric."""
        if len(entries) < 2:
            return {}
        sentences, (random, usual) = {}, (entry.scores.figures for entry in entries)
        for metric in (name for name in ("ndcg", "rmse") if random.get(name) and usual.get(name)):
            change, label = random[metric] / usual[metric] - 1, method.label_of(metric, self.k)
            looks = f"{abs(change):.0%} {'better' if (change < 0) == (metric == 'rmse') else 'worse'}"
            looks = "about the same" if abs(change) < 0.01 else looks
            sentences[metric] = f"A random split makes {label} look {looks}."
        return sentences

    def _tested_on(self, rows: str | None = None) -> str:
        return f"{self.data.name} (fingerprint {self.data.digest[:12]}), tested on {rows or self.test_rows}"


def compare(
    data: Dataset,
    models: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    ladder: bool | Literal["lists"] = False,
    cut: Any = None,
    test: Dataset | None = None,
    k: int = TOP,
    folds: int | None = None,
    seeds: int | None = None,
    monitor: Monitor | None = None,
    **settings: Any,
) -> Comparison:
    """Judge these models and the baselines on one split, or over folds and seeds.

    `ladder` adds one term at a time instead. On events, and as "lists" on ratings, the terms are the blend's signals.
    Each of `models` is a preset's name, a dict of settings, or a rival: anything that `evaluate` takes, or a function
    that makes such a thing from the training rows and the test rows. A dict of them gives their names.
    """
    asked, monitor = Settings.of(**settings), monitor or Monitor()
    experiment = Experiment.of(data, cut=cut, test=test, k=k, **settings)
    if ladder not in (True, False, "lists"):
        raise InputError(f'ladder must be True, False or "lists", not {ladder!r}.')
    if ladder and models is not None:
        raise InputError("The ladder chooses its own models. Leave them out.")
    repetitions = experiment.repetitions(folds, seeds, asked)
    if folds is not None and experiment.split.cut is None:
        experiment = replace(experiment, split=Split("random", liked=asked.liked))
    contenders = experiment.rungs(asked, ladder == "lists") if ladder else _contenders(data, models, asked)
    if ladder and None in repetitions:
        results = {name: Result(run) for name, run in experiment.climb(contenders, monitor)}
        rungs = [entry for name, result in results.items() if (entry := result.run.entry(name))]
        return replace(experiment.ladder(rungs), results=results)
    for name, what in contenders.items():
        if folds is not None and not isinstance(what, Settings) and not _is_recipe(what):
            raise InputError(f"{name} is for one split. For folds, give a function of the training and test rows.")
    found = experiment.repeat(contenders, repetitions, monitor, [], baselines=not ladder)
    if None in repetitions:
        return experiment.standings(found.entries, found.notes)
    return experiment.spread(found, folds, seeds, bool(ladder))


def export_suffix(name: str) -> str:
    if (suffix := Path(name).suffix.lower()) not in (".csv", ".xlsx", *WRITTEN):
        raise InputError(f"Can't tell how to write {Path(name).name}. End its name in .csv, .xlsx, .md or .tex.")
    return suffix


def _contenders(data: Dataset, models: Any, asked: Settings) -> dict[str, Any]:
    if models is None or (isinstance(models, list | tuple | dict) and not models):
        models = usual_models(data)
    if not isinstance(models, list | tuple | Mapping):
        models = [models]
    found: dict[str, Any] = {}
    for name, what in models.items() if isinstance(models, Mapping) else ((None, one) for one in models):
        if isinstance(what, str) and (what in PRESETS or "." not in what):
            what = {"model": what}
        if isinstance(what, Mapping):
            if shared := sorted(what.keys() & {"holdout", "horizon", "liked"}):
                raise InputError(f"All models share one test, so {shared[0]} can't be set for one of them.")
            own, what = Settings.of(**what), Settings.of(**asked.given() | dict(what))
            name = name or method.name_for(replace(own, model=planned(what, data).model))
        name = str(name or _name_of_rival(what))
        if name in found and not (isinstance(what, Settings) and found[name] == what):
            raise InputError(f"Two of the models are called {name}. Pass a dict, which gives each its own name.")
        found[name] = what
    return found


def _name_of_rival(what: Any) -> str:
    if isinstance(what, str | os.PathLike):
        return Path(what).name.partition(".")[0]
    return "rival" if isinstance(what, pd.DataFrame | list | tuple) else getattr(what, "__name__", type(what).__name__)


def _is_recipe(what: Callable[[Dataset, Dataset], Any] | Any) -> bool:
    return callable(what) and not hasattr(what, "scores")


def _rival(name: str, what: Any, test: TestSet) -> Entry:
    try:
        scores, notes = scores_of(what(test.train, test.held) if _is_recipe(what) else what, test)
    except InputError as problem:
        raise InputError(f"{name}: {problem}") from None
    return Entry(name, scores, 0.0, 0, is_rival=True, notes=notes)


def _beside(baselines: list[Entry], contenders: Mapping[str, Any]) -> list[Entry]:
    """A baseline that was also asked for as a model must not share its name."""
    return [replace(one, name=f"{one.name} (baseline)") if one.name in contenders else one for one in baselines]
