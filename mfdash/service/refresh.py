"""The nightly job: read the feed, add the store, backtest two recipes, and replace the model's file."""

import shutil
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfdash import storage
from mfdash.data.dataset import Dataset
from mfdash.data.ids import among
from mfdash.data.read import read_with_report
from mfdash.data.reading.filters import filters_of
from mfdash.data.source import Source, is_address
from mfdash.errors import InputError
from mfdash.evaluation import verdict
from mfdash.evaluation.judging import TestSet
from mfdash.evaluation.run import Run
from mfdash.evaluation.splits import RETURNING_USERS, Split, split_for
from mfdash.inspect.trust.verdict import distrusting
from mfdash.models.model import Model, load
from mfdash.models.rules import Rules, Sent
from mfdash.models.settings import SPECS, Settings
from mfdash.monitor import Monitor
from mfdash.service.feed import FeedError, check_feed, feed_of, has_grown, with_descriptions, with_store, without_users
from mfdash.service.store import Store, default_address
from mfdash.training.fit import fit
from mfdash.training.train import assess, simple_rules

KEPT_SETTINGS = ("model", "ranking", "liked", "seed")


@dataclass
class Refreshed:
    replaced: bool = False
    sentences: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)


def previous(model: Path) -> Path:
    return model.with_name(f"{model.stem}.previous{model.suffix}")


def refresh(
    path: Path,
    source: Source,
    store: str | None = None,
    force: bool = False,
    monitor: Monitor | None = None,
    **options: Any,
) -> Refreshed:
    """Raises a FeedError if the source is not fit to learn from. `force` takes it even so, and any result."""
    old, outcome, monitor = load(path), Refreshed(), monitor or Monitor()
    if not old.data.has_rows:
        raise InputError(f"{path.name} was trained on Spark, and has no rows. Train it again there.")
    data, deleted = _gathered(path, old.data, source, store, force, options, outcome.sentences)
    split = _last_window(data, old.settings)
    test = TestSet.of(data, split)
    if test.usable and len(test.new.users):
        with monitor.part(0, 0.8):
            run, loses = _backtested(old, data, test, monitor, outcome.sentences)
        outcome.metrics = run.model.metrics
        if loses and not force:
            outcome.sentences.append(f"{path.name} was not replaced, since a simple rule clearly does better.")
            return outcome
        settings = run.model.settings
    else:
        outcome.sentences.append("Too few users came back in the last window for a backtest, so the recipe stays.")
        run, settings = None, old.settings
    del test  # the last fit needs its memory
    with monitor.part(0.8, 1):
        model = replace(fit(data, settings.but(), monitor), metrics=outcome.metrics, rules=_rules_for(data, old.rules))
    _keep_for_going_back(path, old, deleted)
    storage.save(model, path, appendix=run and replace(run, model=model))
    kept = f" The last model is kept as {previous(path).name}." * previous(path).exists()
    outcome.sentences.append(f"Replaced {path.name}.{kept}")
    outcome.replaced = True
    return outcome


def _gathered(
    path: Path, old: Dataset, source: Source, address: str | None, force: bool, options: dict[str, Any], said: list[str]
) -> tuple[Dataset, dict[bytes, int]]:
    """The rows to learn from, and the deleted users."""
    deleted: dict[bytes, int] = {}
    try:
        fresh, report = read_with_report(source, like=old, **filters_of(old) | options)
    except InputError as error:
        raise FeedError(str(error)) from error
    before, now, data = feed_of(old), feed_of(fresh), with_descriptions(fresh, old)
    said += [f"Read {now.rows:,} rows from {fresh.name}, which had {before.rows:,} last time.", *report.warnings]
    if address and not is_address(address) and not Path(address).exists():
        raise InputError(f"There is no store {address}.")
    if address or Path(default_address(path)).exists():
        with closing(Store(address or default_address(path))) as store:
            data, last, deleted, notes = with_store(data, store)
        now = replace(now, store=store.id, last_change=last)
        said += notes
    if not force:
        if before.store not in (None, now.store):
            raise InputError(
                f"{path.name} was last refreshed with another store, whose events would be lost and whose deleted "
                "users would come back. Name it with --store."
            )
        check_feed(before, fresh, store_has_news=now.last_change > before.last_change)
    if old.distrusted is not None:
        data = distrusting(data, np.flatnonzero(among(data.users, old.distrusted)))
    return replace(data, feed=replace(now, grows=before.grows or has_grown(before, now))), deleted


def _last_window(data: Dataset, settings: Settings) -> Split:
    """The last days, unless the model is for filling in gaps, or there are no dates."""
    by_date = data.has_dates and settings.holdout in ("date", "latest")
    return split_for(data, replace(settings, holdout="date") if by_date else settings)


def _backtested(old: Model, data: Dataset, test: TestSet, monitor: Monitor, said: list[str]) -> tuple[Run, bool]:
    """The run of the better recipe, and whether it clearly loses to the best simple rule."""
    present, tuned = old.settings.but(), _untuned(old.settings)
    runs, rules = [], simple_rules(test)
    for settings, share in ((present, (0, 0.25)), (tuned, (0.25, 1))):
        with monitor.part(*share):
            entry, found = assess(test, settings, monitor)
        assert found.draft is not None
        judged, rows = replace(found.draft, metrics=entry.scores.figures), test.row_counts(found.validation_rows)
        runs.append(Run(judged, settings, test.split, monitor.log, entry.seconds, entry.scores, rules, rows))
    metric = "rmse" if old.scorer is old.predictor else "ndcg"
    assert runs[0].scores is not None and runs[1].scores is not None
    lead, users = verdict.Lead.of(runs[1].scores, runs[0].scores, metric), len(test.new.users)
    is_few = users < RETURNING_USERS
    retunes = lead.size > 0 and (lead.clear or not is_few)
    compared = lead.sentence("the newly tuned recipe", "the present recipe", metric)
    said.append(compared[0].upper() + compared[1:])
    if is_few:
        said.append(f"Too few users decide this: {users:,}, where about {RETURNING_USERS} can tell two models apart.")
    said.append("The newly tuned recipe takes over." if retunes else "The present recipe stays.")
    run = replace(runs[retunes], model=runs[retunes].model.for_data(data))  # the verdict counts the days from its end
    said += verdict.on_run(run)
    rule = verdict.best_rule(run, metric)
    assert run.scores is not None
    return run, rule is not None and verdict.Lead.of(run.scores, rule[1], metric).high < 0


def _untuned(settings: Settings) -> Settings:
    """The same kind of model with the same terms, and every number left to choose."""
    kept = {name: settings[name] for name, spec in SPECS.items() if spec.kind is bool or name in KEPT_SETTINGS}
    return Settings(**kept, holdout=settings.holdout if settings.holdout in ("next", "random") else None)


def _rules_for(data: Dataset, rules: Rules) -> Rules:
    """Without what was sent to users who are gone."""
    if rules.sent is None:
        return rules
    sent = rules.sent.frame
    return replace(rules, sent=Sent.of(sent[among(pd.Index(sent["user"]), data.users)]))


def _keep_for_going_back(path: Path, old: Model, deleted: dict[bytes, int]) -> None:
    """A copy of the file or, if it holds deleted users, the model without them and without the run that tested them."""
    data = without_users(old.data, deleted)
    if len(data.log) == len(old.data.log) and len(data.users) == len(old.data.users):
        with path.open("rb") as last, storage.replacing(previous(path)) as copy:
            shutil.copyfileobj(last, copy)
    elif len(data.log):
        storage.save(replace(old.for_data(data), rules=_rules_for(data, old.rules)), previous(path))
    else:
        previous(path).unlink(missing_ok=True)
        return
    shutil.copymode(path, previous(path))
