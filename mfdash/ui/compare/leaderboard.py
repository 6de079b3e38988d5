"""What the Compare page holds for one split, and the background jobs that add to it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from mfdash.api import planning
from mfdash.api.comparing import Entry, EntryList, Experiment
from mfdash.api.planning import Dataset
from mfdash.api.progress import Monitor
from mfdash.api.training import Run, run_on
from mfdash.ui import jobs, state, text
from mfdash.ui.train.form import forecast
from mfdash.ui.train.testing import test_rows
from mfdash.workspace.cards import distinct_names
from mfdash.workspace.queue import Job

PAGE_FIRST_SECONDS = 0.5  # the baselines take every core, and the page that starts them has yet to be drawn


@dataclass(frozen=True)
class Leaderboard:
    experiment: Experiment
    runs: dict[str, Run]  # without their weights, under names that differ

    @classmethod
    def pick(cls, data: Dataset) -> "Leaderboard":
        """The current run's split, unless the user picks another: scores on different splits can't be compared."""
        names = distinct_names(state.runs())
        runs = {id: run for id in names if (run := state.workspace().outline(id)).scores}
        current = [runs[card.id]] if (card := state.visit().run) and card.id in runs else []
        splits = dict.fromkeys(run.split for run in (*current, *runs.values()))
        found = [Experiment(data, split, test_rows(data, split)) for split in splits]
        found = [one for one in found if one.held is not None or one.split.source is None] or [Experiment.of(data)]
        labels, place = [one.test_rows for one in found], 0
        if len(found) > 1:
            key = f"compare-split-{data.digest}-{zlib.crc32(repr(labels).encode())}"
            options = range(len(found))
            place = st.selectbox(
                "Runs tested on", options, 0, labels.__getitem__, key, width=380, persist_state="session"
            )
        return cls(found[place], {names[id]: run for id, run in runs.items() if run.split == found[place].split})

    @property
    def data(self) -> Dataset:
        return self.experiment.data

    @property
    def entries(self) -> list[Entry]:
        return [entry for name, run in self.runs.items() if (entry := run.entry(name))]

    def label(self, kind: str) -> str:
        return f"{kind}-{zlib.crc32(self.experiment.split.key.encode()):08x}"

    def kept(self, kind: str) -> EntryList | None:
        return state.workspace().attached(self.data.digest, self.label(kind), EntryList)

    def keep(self, kind: str, entries: EntryList) -> None:
        state.workspace().attach(self.data.digest, self.label(kind), entries)

    def job(self, kind: str) -> Job | None:
        return jobs.latest(self.label(kind), about=self.data.digest)

    def arrived(self, kind: str) -> list[Entry]:
        """The entries of the last job of this kind, so far."""
        return state.data_memo(self.label(kind), list)

    def start(self, kind: str, title: str, work: Callable[[Monitor, list[Entry]], EntryList]) -> None:
        """Run `work`, which adds entries to the list as they arrive, and keep its result unless it is stopped."""
        workspace, arrived = state.workspace(), self.arrived(kind)
        arrived.clear()

        def keep(monitor: Monitor) -> None:
            result = work(monitor, arrived)
            if not monitor.stopped:
                workspace.attach(self.data.digest, self.label(kind), result)

        jobs.start(self.label(kind), title, keep, about=self.data.digest)

    def baselines(self) -> EntryList:
        """Fitted in the background on the first visit."""
        if kept := self.kept("baselines"):
            return kept
        job = self.job("baselines")
        if job is None or (not job.active and jobs.button("Fit the baselines", "baselines")):
            with text.errors():
                self.start("baselines", "Fitting the baselines", self._fit_baselines)
        if job := self.job("baselines"):
            jobs.progress(job, key="baselines")
        return EntryList(list(self.arrived("baselines")), [])

    def _fit_baselines(self, monitor: Monitor, arrived: list[Entry]) -> EntryList:
        monitor.stop.wait(PAGE_FIRST_SECONDS)
        return self.experiment.baselines(monitor, arrived)

    def add_models(self) -> None:
        """A row of presets to tick, and the button that trains them on this split."""
        jobs.failure(jobs.TRAIN, about=self.data.digest)
        job = jobs.latest(jobs.TRAIN, about=self.data.digest)
        if busy := job is not None and job.active:
            assert job
            st.caption(text.literal(job.title))
            jobs.progress(job, key="models")
        trained = {run.model.settings.model for run in self.runs.values()}
        usual = [name for name in planning.usual_models(self.data) if name not in trained]
        choices = [option.name for option in planning.models(self.data)]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            names = st.pills("Add models", choices, selection_mode="multi", default=usual)
            clicked = jobs.button("Train these", "add-models", disabled=busy or not names)
        if names:
            candidates = [planning.on_split(self.experiment.split, name) for name in names]
            cost = planning.estimate(self.data, candidates)
            st.caption(f"{forecast(cost)} To compare one model at two settings, train each on the Train page.")
            if clicked:
                with text.errors():
                    state.limits().check_time(cost.seconds)
                    self._train(candidates)
                    st.rerun()

    def _train(self, candidates: list[planning.Settings]) -> None:
        workspace, first, experiment = state.workspace(), state.visit().run is None, self.experiment

        def work(monitor: Monitor) -> None:
            for number, asked in enumerate(candidates):
                with monitor.part(number / len(candidates), (number + 1) / len(candidates), subject=asked.model):
                    run = run_on(self.data, asked, experiment.split, experiment.held, monitor)
                workspace.add_run(run, choose=first and not number)
                if monitor.stopped:
                    break

        title = f"Training {', '.join(str(asked.model) for asked in candidates)}"
        jobs.start(jobs.TRAIN, title, work, about=self.data.digest)
