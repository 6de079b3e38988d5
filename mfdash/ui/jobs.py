"""Starting background jobs and showing how far they are. A job belongs to the workspace, not to a page."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import streamlit as st

from mfdash.api.progress import Monitor
from mfdash.errors import InputError
from mfdash.ui import downloads, fragments, state, text
from mfdash.workspace import kernels
from mfdash.workspace.host import host
from mfdash.workspace.queue import Job
from mfdash.workspace.unsaved import Unsaved

if TYPE_CHECKING:  # the first page does not wait for the solvers
    from mfdash.api.planning import Dataset, Settings, Split

TRAIN = "train"
COMPILING = "Compiling the fast code for this machine. This happens once, and takes under a minute"


def start(kind: str, title: str, work: Callable[[Monitor], Any], about: str = "", compiled: bool = True) -> Job:
    """Run `work(monitor)` in the background. It must make no `st` or `state` call.

    One job of a kind runs at a time. `about` is the id of the data set or run that it works on. A job that needs no
    kernels, such as a download, says `compiled=False` and waits neither for them nor for others' training.
    One that outlasts the server's limit is stopped, as if by its owner.
    """
    if state.read_only():
        raise InputError("This run is read-only.")
    minutes = state.limits().max_minutes

    def once_compiled(monitor: Monitor) -> Any:
        while compiled and kernels.compiling.is_set():
            monitor.stage = COMPILING
            if monitor.stop.wait(0.1):
                return None
        timer = threading.Timer(min(60 * minutes, threading.TIMEOUT_MAX), monitor.stop.set)
        timer.daemon = True
        timer.start()
        try:
            return work(monitor)
        finally:
            timer.cancel()

    return host().start(state.opened(), kind, title, once_compiled, about, light=not compiled)


def latest(kind: str, about: str | None = None) -> Job | None:
    """The last job of this kind, running or not, unless it was about something else."""
    job = state.opened().jobs.get(kind)
    return job if job and about in (None, job.about) else None


def forget(kind: str) -> None:
    """Drop a finished job, with its result or its message."""
    if (job := latest(kind)) and not job.active:
        state.opened().jobs.pop(kind, None)


def train(settings: "Settings | None" = None, split: "Split | None" = None, test: "Dataset | None" = None) -> Job:
    """Train on the current data set, and keep the run. The job's result is its Card."""
    from mfdash.api import planning, training

    workspace, data, asked = state.workspace(), state.require_data(), settings or planning.Settings()
    state.limits().check(asked)
    state.limits().check_time(planning.estimate(data, [asked]).seconds)
    workspace.require_room(4 * (len(data.users) + len(data.items)) * (asked.factors or 16))

    def work(monitor: Monitor) -> Any:
        return workspace.add_run(training.run_on(data, asked, split, test, monitor), under=data)

    return start(TRAIN, f"Training {asked.model or 'the default model'}", work, about=data.digest)


def failure(kind: str, about: str) -> None:
    """The message of a job that failed, until it is dismissed."""
    if (job := latest(kind, about)) and job.error:
        progress(job, key=kind)
        st.button(
            "Dismiss", key=f"dismiss-{kind}", type="tertiary", icon=":material/close:", on_click=forget, args=[kind]
        )


def button(label: str, name: str, **options: Any) -> bool:
    """Starts work on the data set that this tab shows, though another tab may since have chosen another."""
    visit = state.visit()
    assert visit.data
    shown = (visit.run or visit.data).id
    return st.button(
        label, f"{name}-{visit.data.id}", icon=":material/play_arrow:", on_click=state.choose, args=[shown], **options
    )


def progress(job: Job, draw: Callable[[Job], None] | None = None, key: str = "page", every: float = 0.4) -> None:
    """The stage, the time left and Stop, then whatever `draw` adds, kept fresh. The page reruns when the job ends."""
    was_active = job.active

    def show() -> None:
        with st.container():
            if was_active:
                _bar(job, f"stop-{key}-{id(job)}")
            elif job.error:
                text.error(job.error)
                if job.unsaved:
                    _rescue(job, job.unsaved, key)
        if draw:
            draw(job)

    _keep_fresh(show, [job] if was_active else [], every)


def _bar(job: Job, key: str) -> None:
    monitor = job.monitor
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(monitor.fraction, 1.0), text.literal(_status(job)))
        st.button(
            "Stop", key=key, icon=":material/stop:", disabled=monitor.stopped, on_click=host().queue.stop, args=[job]
        )


def _rescue(job: Job, unsaved: Unsaved, key: str) -> None:
    st.write("The model is trained, and kept in memory until you leave or train again.")
    with st.container(horizontal=True):
        again = st.button("Save it again", key=f"save-{key}", icon=":material/save:")
        downloads.record("Download the model", "model.mfdash", unsaved.model, key=f"unsaved-{key}")
    if again:
        with text.errors():
            unsaved.save()
            job.error = job.unsaved = None
            st.rerun()


def _status(job: Job) -> str:
    if place := host().queue.place(job):
        return f"Waiting for a free turn: you are number {place} in the queue"
    if job.monitor.stopped:
        return "Stopping, and keeping what is done"
    left = job.monitor.seconds_left
    return job.monitor.stage + ("" if left is None else f" · about {text.duration(max(round(left), 1))} left")


def overview(under_way: list[Job]) -> None:
    """For the sidebar, so that each job can be seen and stopped from any page, and every page hears when it ends."""

    def draw() -> None:
        for job in under_way:
            with st.container(border=True, gap="xsmall"):
                st.caption(text.literal(job.title))
                _bar(job, f"stop-sidebar-{id(job)}")

    if under_way:
        _keep_fresh(draw, under_way, every=1)


def _keep_fresh(draw: Callable[[], None], under_way: list[Job], every: float) -> None:
    drawn = False

    def watch() -> None:
        nonlocal drawn
        if drawn and not all(job.active for job in under_way):  # a rerun in mid-page would swallow a click
            st.rerun()
        drawn = True
        draw()

    fragments.fragment(watch, run_every=every if under_way else None)()
