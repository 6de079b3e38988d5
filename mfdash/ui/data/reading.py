"""Reading as a background job. Its files, its choices and whatever stopped it are all kept in the workspace."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from mfdash.api import reading
from mfdash.api.progress import Monitor
from mfdash.api.reading import Dataset, Limits, NamedFile, Question, Report, Source, Upload
from mfdash.errors import InputError
from mfdash.ui import jobs, state
from mfdash.workspace.queue import Job, explain
from mfdash.workspace.store import Workspace
from mfdash.workspace.uploads import DRAFT, Draft, KeptFile, digest_of

KIND, PENDING = "read", "pending"
TOP = "top"  # the place on the page for what concerns a new file
_QUICK_SECONDS = 1.5  # most files are read by then, and need no progress bar


@dataclass(frozen=True)
class Answer:
    label: str
    value: Any
    example: dict[str, list[str]]  # the first rows, column by column, as this answer would read them


@dataclass(frozen=True, eq=False)
class Attempt:
    """A reading that has not ended in a data set. With no error and no question, it is under way or was cut short."""

    draft: Draft
    place: str  # the part of the page where the user asked for it
    report: Report = field(default_factory=Report)  # as far as it got
    error: str = ""
    question: str = ""
    argument: str = ""
    answers: list[Answer] = field(default_factory=list)


def running() -> Job | None:
    job = jobs.latest(KIND)
    return job if job and job.active else None


def attempt() -> Attempt | None:
    """A change that failed belongs to its own data set, and is not shown with another."""
    found, card = state.workspace().attached(PENDING, "attempt", Attempt), state.visit().data
    return found if found and found.draft.previous in ("", card and card.id) else None


def current() -> Draft | None:
    """What to change, in order to change the data set on screen."""
    workspace, card = state.workspace(), state.visit().data
    if card is None:
        return None
    draft = workspace.attached(card.id, DRAFT, Draft)
    if draft is None or (draft.base and all(one.id != draft.base for one in workspace.cards())):
        draft = Draft(base=card.id)
    return replace(draft, previous=card.id)


def kept(upload: Upload, query: str = "") -> KeptFile:
    return KeptFile(upload.name, digest_of(upload.content), query=query)


def read(draft: Draft, place: str = TOP, uploads: list[Upload] | None = None) -> None:
    """`uploads` are the draft's files that the workspace does not have yet."""
    _start("Reading your file", lambda monitor: (draft, uploads or []), place)


def add_newer(draft: Draft, uploads: list[Upload], place: str) -> None:
    """The current run learns of the rows too."""
    draft, run = draft.changed({"newer": [*draft.files.get("newer", []), *map(kept, uploads)]}), state.visit().run
    then = partial(_update_run, state.workspace(), run.id, run.name, uploads) if run else None
    _start("Adding newer rows", lambda monitor: (draft, uploads), place, then)


def download(edition: str) -> None:
    def fetch(monitor: Monitor) -> tuple[Draft, list[Upload]]:
        def progress(share: float) -> None:
            monitor.advance(0.8 * share)
            _heed_stop(monitor)

        monitor.stage = f"Downloading {reading.movielens.EDITIONS[edition].title} from GroupLens"
        upload = reading.movielens.download(edition, progress)
        return Draft({"source": [kept(upload)]}), [upload]

    _start("Fetching MovieLens", fetch, TOP)


def query(address: str, sql: str) -> None:
    limits = state.file_limits()

    def fetch(monitor: Monitor) -> tuple[Draft, list[Upload]]:
        monitor.stage = "Running the query"
        upload = reading.query_snapshot(address, sql, limits)
        return Draft({"source": [kept(upload, sql)]}), [upload]

    _start("Reading the database", fetch, TOP)


def refuse(message: object, place: str) -> None:
    """For a callback, in which an exception would take the whole page with it."""
    st.session_state["refusal"] = place, str(message)


def dismiss() -> None:
    st.session_state.pop("refusal", None)
    jobs.forget(KIND)
    state.workspace().delete(PENDING)


def wait(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while running() and time.monotonic() < deadline:
        time.sleep(0.01)
    state.refresh()


def _start(
    title: str,
    fetch: Callable[[Monitor], tuple[Draft, list[Upload]]],
    place: str,
    then: Callable[[Monitor], None] | None = None,
) -> None:
    workspace, limits = state.workspace(), state.file_limits()

    def work(monitor: Monitor) -> None:
        draft, uploads = fetch(monitor)
        try:
            workspace.keep_uploads(PENDING, draft, [upload.content for upload in uploads])
            monitor.stage = "Reading"
            outcome = _try(workspace, Attempt(draft, place), limits)
            _heed_stop(monitor)
            if isinstance(outcome, Attempt):
                return workspace.attach(PENDING, "attempt", outcome, counted=False)
            monitor.stage = "Saving"
            _keep(workspace, draft, *outcome)
        except InputError:  # such as for want of room, and then the files must not stay either
            workspace.delete(PENDING)
            raise
        workspace.delete(PENDING)
        return then(monitor) if then and outcome[0].digest != draft.previous else None

    st.session_state.pop("refusal", None)
    if running():
        return refuse("A file is still being read. Let it finish, or stop it first.", place)
    try:
        jobs.start(KIND, title, work, compiled=False)
    except InputError as error:
        return refuse(error, place)
    st.session_state["reading-place"] = place
    return wait(_QUICK_SECONDS)


def _try(workspace: Workspace, tried: Attempt, limits: Limits) -> tuple[Dataset, Report] | Attempt:
    draft, report = tried.draft, Report()
    if not draft.has_rows:
        return tried
    workspace.attach(PENDING, "attempt", tried, counted=False)  # in case the server stops
    try:
        files = {name: [_source(workspace, one) for one in files] for name, files in draft.files.items()}
        base = workspace.data(draft.base) if draft.base else None
        return reading.assemble(files, draft.options | {"limits": limits}, report, base), report
    except Question as question:
        tried = replace(tried, question=question.question, argument=question.argument, answers=_answers(question))
    except Exception as error:
        tried = replace(tried, error=explain(error))
    return replace(tried, report=replace(report, findings=[], side_findings=[]))


def _source(workspace: Workspace, file: KeptFile) -> Source:
    return NamedFile(file.name, workspace.upload_path(file.digest)) if file.digest else file.path


def _answers(question: Question) -> list[Answer]:
    shown = {label: rows.astype("str").fillna("").to_dict("list") for label, rows in question.examples.items()}
    return [Answer(label, value, shown.get(label, {})) for label, value in question.choices.items()]


def _keep(workspace: Workspace, draft: Draft, data: Dataset, report: Report) -> None:
    """A change makes a new data set beside the old one. One that leads back to a saved data set opens that."""
    name = re.sub(r"(, to \d+-\d+-\d+)?(, filtered)?$", "", data.name, count=1)
    name += f", to {data.dates[1]:%Y-%m-%d}" if "newer" in draft.files and data.dates else ""
    name += ", filtered" * bool(filters_of(draft))
    if report.arguments and (sql := draft.files["source"][0].query):
        report.arguments["query"] = sql
    before = workspace.attached(data.digest, DRAFT, Draft)
    is_new = not workspace.owns(data.digest)
    with workspace.adding(data.digest):
        workspace.add_data(replace(data, name=name))
        if is_new or not draft.base:  # saved rows say nothing about their file
            workspace.attach(data.digest, "report", report)
        if draft.base != data.digest:
            previous = draft.previous if is_new else before.previous if before else ""
            workspace.attach(data.digest, DRAFT, replace(draft, previous=previous))


def _update_run(workspace: Workspace, id: str, name: str, rows: list[Upload], monitor: Monitor) -> None:
    from mfdash.api.recommender import Recommender  # the first page does not wait for the models

    monitor.stage = "Adding the rows to the current run"
    model = Recommender(workspace.run(id).model)
    for upload in rows:
        model = model.update(upload)
    workspace.add_model(model.model, f"{name.removesuffix(', updated')}, updated", after=id)


def filters_of(draft: Draft) -> dict[str, Any]:
    return {name: draft.options[name] for name in reading.FILTERS if name in draft.options}


def _heed_stop(monitor: Monitor) -> None:
    if monitor.stopped:
        raise InputError("Stopped. Nothing was changed.")
