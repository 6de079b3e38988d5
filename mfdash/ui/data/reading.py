"""Reading as a background job. The last one keeps its files, so that a choice can be changed without a new upload."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data import movielens
from mfdash.data.dataset import Dataset, Tags
from mfdash.data.question import Question
from mfdash.data.reading.options import Options
from mfdash.data.reading.pipeline import read_all
from mfdash.data.report import Report
from mfdash.data.source import Source
from mfdash.errors import InputError
from mfdash.monitor import Monitor
from mfdash.ui import jobs, state
from mfdash.workspace.host import OpenWorkspace, host
from mfdash.workspace.queue import Job, explain

KIND = "read"
NO_FILTERS: dict[str, Any] = {"min_user_rows": 1, "min_item_rows": 1, "since": None, "until": None, "drop_items": None}
_QUICK_SECONDS = 1.5  # most files are read by then, and need no progress bar


@dataclass(frozen=True, eq=False)
class Draft:
    """Files by their argument of `read`, and what the user has said about them."""

    files: dict[str, Source] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    name: str | None = None  # set where the files are DataFrames that stand in for a saved data set
    original: str | None = None  # the data set that its filters narrow
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # for widgets, which must start afresh with each draft

    def changed(self, files: dict[str, Source | None] | None = None, **options: Any) -> "Draft":
        """None removes a file or an option."""
        kept = [
            {key: one for key, one in merged.items() if one is not None}
            for merged in (self.files | (files or {}), self.options | options)
        ]
        return Draft(kept[0], kept[1], self.name, self.original)


@dataclass(frozen=True)
class Filtered:
    """Saved beside a filtered data set, so that its filters can be shown, changed and undone at any time."""

    original: str
    options: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Done:
    draft: Draft
    digest: str
    is_new: bool  # the workspace did not have this data set before


@dataclass(frozen=True, eq=False)
class Outcome:
    done: Done | None = None  # the last reading that worked, which a failure leaves in place
    pending: Draft | None = None  # one that failed, or that still lacks its main file
    report: Report = field(default_factory=Report)  # as far as `pending` got
    error: str | None = None
    question: Question | None = None


def outcome() -> Outcome:
    job = jobs.latest(KIND)
    return job.result if job and job.result else Outcome()


def running() -> Job | None:
    job = jobs.latest(KIND)
    return job if job and job.active else None


def current() -> Draft | None:
    """The files behind the current data set, while they are still held."""
    done, card = outcome().done, state.visit().data
    return done.draft if done and card and done.digest == card.id else None


def amends(draft: Draft) -> bool:
    """Whether the draft reads the current data set's file in another way."""
    behind = current()
    return behind is not None and behind.files["source"] is draft.files.get("source")


def from_saved(data: Dataset) -> Draft:
    """A data set whose files are gone can still be filtered, by reading its own rows again."""
    items, users = _side(data.items, data.item_tags), _side(data.users, data.user_tags)
    files = {"source": data.events, "items": items if data.titles is None else items.assign(title=data.titles)}
    options = {"kind": data.kind, "unrated": [np.nan], "day_first": data.day_first, "value": "value", "item": "item"}
    return Draft(dict(files, users=users), options, f"{data.name.removesuffix(', filtered')}, filtered")


def filtered() -> Filtered | None:
    """How the current data set was filtered, while its original is still there."""
    card, workspace = state.visit().data, state.workspace()
    found = workspace.attached(card.id, "filtered", Filtered) if card else None
    return found if found and any(one.id == found.original for one in workspace.cards()) else None


def apply_filters(options: dict[str, Any]) -> None:
    """Filter the original again. It is never replaced, and with no filters it becomes current."""
    before, draft = filtered(), current()
    original = before.original if before else state.require_data().digest
    if before and before.options == _filters_in(options):
        return
    if not _filters_in(options) and (draft is None or draft.name):
        state.choose(original)
        return
    draft = (draft or from_saved(state.workspace().data(original))).changed(**NO_FILTERS | options)
    read(replace(draft, original=original if _filters_in(options) else None))


def _filters_in(options: dict[str, Any]) -> dict[str, Any]:
    said = {name: options[name] for name, none in NO_FILTERS.items() if options.get(name, none) != none}
    return {name: str(value) if name in ("since", "until") else value for name, value in said.items()}


def _side(ids: pd.Index, tags: Tags) -> pd.DataFrame:
    joined = pd.Series(tags.names[tags.tag] + "|").groupby(tags.owner).sum()
    return pd.DataFrame({"id": ids, "tags": joined.reindex(range(len(ids)), fill_value="")})


def read(draft: Draft) -> None:
    """A new reading of the same file replaces the last one, unless that has been put to use."""
    _start("Reading your file", lambda monitor: draft, amends(draft))


def download(edition: str) -> None:
    def fetch(monitor: Monitor) -> Draft:
        def progress(share: float) -> None:
            monitor.advance(0.8 * share)
            _heed_stop(monitor)

        monitor.stage = f"Downloading {movielens.EDITIONS[edition].title} from GroupLens"
        return Draft({"source": movielens.download(edition, progress)})

    _start("Fetching MovieLens", fetch, replaces=False)


def dismiss() -> None:
    if job := jobs.latest(KIND):
        job.result = Outcome(outcome().done)


def _start(title: str, make: Callable[[Monitor], Draft], replaces: bool) -> None:
    if running():
        raise InputError("A file is still being read. Let it finish, or stop it first.")
    opened, before, limits = state.opened(), outcome().done, state.file_limits()

    def work(monitor: Monitor) -> Outcome:
        draft, report = None, Report()
        try:
            draft = make(monitor)
            if "source" not in draft.files:
                return Outcome(before, draft)
            monitor.stage = "Reading"
            items, users, implicit = (draft.files.get(name) for name in ("items", "users", "implicit"))
            options = Options.of(draft.options | {"limits": limits})
            data = read_all(draft.files["source"], items, users, implicit, options, report)
            _heed_stop(monitor)
            monitor.stage = "Saving"
            return Outcome(_keep(opened, draft, data, report, before if replaces else None))
        except Question as question:
            return Outcome(before, draft, report, question=Question(*question.args))  # without its frames' memory
        except Exception as error:
            return Outcome(before, draft, report, explain(error))

    jobs.start(KIND, title, work, compiled=False)
    wait(_QUICK_SECONDS)


def wait(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while running() and time.monotonic() < deadline:
        time.sleep(0.01)
    state.refresh()


def _keep(opened: OpenWorkspace, draft: Draft, data: Dataset, report: Report, replaced: Done | None) -> Done:
    workspace, data = (
        opened.workspace,
        replace(data, name=draft.name or data.name + ", filtered" * bool(draft.original)),
    )
    is_new = not workspace.owns(data.digest)
    with workspace.adding(data.digest):
        workspace.add_data(data)
        if is_new or not draft.name:  # reading saved rows again says nothing about their file
            workspace.attach(data.digest, "report", report)
    if draft.original not in (None, data.digest):
        workspace.attach(data.digest, "filtered", Filtered(str(draft.original), _filters_in(draft.options)))
    if replaced and replaced.digest == data.digest:
        is_new = replaced.is_new
    elif replaced and replaced.is_new and replaced.digest != draft.original:
        cards = [card for card in workspace.cards() if card.id.startswith(replaced.digest)]
        if len(cards) == 1 and not any(job.about.startswith(replaced.digest) for job in opened.active_jobs()):
            host().delete(opened, replaced.digest)
            if is_new and draft.original == replaced.draft.original:
                workspace.rename(data.digest, cards[0].name)
    opened.jobs[KIND].about = data.digest  # so that deleting the data set frees its files too
    return Done(draft, data.digest, is_new)


def _heed_stop(monitor: Monitor) -> None:
    if monitor.stopped:
        raise InputError("Stopped. Nothing was changed.")
