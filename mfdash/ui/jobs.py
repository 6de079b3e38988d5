"""Starting background jobs and showing how far they are. A job belongs to the workspace, not to a page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mfdash.data.dataset import Dataset
from mfdash.errors import InputError
from mfdash.evaluation.splits import Split
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.ui import downloads, fragments, state, text
from mfdash.workspace import kernels
from mfdash.workspace.host import host
from mfdash.workspace.queue import Job
from mfdash.workspace.unsaved import Unsaved

TRAIN = "train"
COMPILING = "Compiling the fast code for this machine. This happens once, and takes under a minute"


def start(kind: str, title: str, work: Callable[[Monitor], Any], about: str = "", compiled: bool = True) -> Job:
    """Run `work(monitor)` in the background. It must make no `st` or `state` call.

    One job of a kind runs at a time. `about` is the id of the data set or run that it works on. A job that needs no
    kernels, such as a download, says `compiled=False` and waits neither for them nor for others' training.
    """
    if state.read_only():
        raise InputError("This run is read-only.")

    def once_compiled(monitor: Monitor) -> Any:
        while compiled and kernels.compiling.is_set():
            monitor.stage = COMPILING
            if monitor.stop.wait(0.1):
                return None
        return work(monitor)

    return host().start(state.opened(), kind, title, once_compiled, about, light=not compiled)


def latest(kind: str, about: str | None = None) -> Job | None:
    """The last job of this kind, running or not, unless it was about something else."""
    job = state.opened().jobs.get(kind)
    return job if job and about in (None, job.about) else None


def forget(kind: str) -> None:
    """Drop a finished job, with its result or its message."""
    if (job := latest(kind)) and not job.active:
        state.opened().jobs.pop(kind, None)


def train(settings: Settings, split: Split | None = None, data: Dataset | None = None, name: str | None = None) -> Job:
    """Train on the current data set, or on an edited copy of it, and keep the run. The job's result is its Card."""
    state.limits().check(settings)
    workspace, current = state.workspace(), state.require_data()
    workspace.require_room(4 * (len(current.users) + len(current.items)) * (settings.factors or 16))

    def work(monitor: Monitor) -> Any:
        from mfdash.training import train as evaluate  # the first page does not wait for the solvers

        run = evaluate.train(current if data is None else data, settings, split, monitor)
        return workspace.add_run(run, name, under=current)

    return start(TRAIN, f"Training {name or settings.model or 'the default model'}", work, about=current.digest)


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
