"""What the Compare page holds for one split, and the background jobs that add to it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mfdash.api import planning
from mfdash.api.comparing import TOP, Entry, EntryList, Experiment
from mfdash.api.planning import Dataset
from mfdash.api.progress import Monitor
from mfdash.api.training import Run, run_on
from mfdash.ui import jobs, state, text, typed
from mfdash.ui.train.form import forecast
from mfdash.ui.train.testing import test_rows
from mfdash.workspace.cards import distinct_names
from mfdash.workspace.queue import Job

LONGEST_LIST = 1000
PAGE_FIRST_SECONDS = 0.5  # the baselines take every core, and the page that starts them has yet to be drawn


@dataclass(frozen=True)
class Leaderboard:
    experiment: Experiment
    runs: dict[str, Run]  # without their weights, under names that differ
    ids: dict[str, str]  # of those runs, by name

    @classmethod
    def pick(cls, data: Dataset, row: DeltaGenerator) -> "Leaderboard":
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
            place = row.selectbox(
                "Runs tested on", range(len(found)), 0, labels.__getitem__, width=380, **typed.kept(key)
            )
        hint = "How many items of each list are judged, as in NDCG@10. Models are tuned for 10 whatever you choose."
        k = row.number_input("List length, k", 1, LONGEST_LIST, TOP, help=hint, width=150, **typed.kept("compare-k"))
        ids = {names[id]: id for id, run in runs.items() if run.split == found[place].split}
        return cls(replace(found[place], k=k), {name: runs[id] for name, id in ids.items()}, ids)

    @property
    def k(self) -> int:
        return self.experiment.k

    @property
    def usual(self) -> "Leaderboard":
        """For lists of the length at which every run is judged when it is trained."""
        return replace(self, experiment=replace(self.experiment, k=TOP))

    @property
    def data(self) -> Dataset:
        return self.experiment.data

    @property
    def entries(self) -> list[Entry]:
        if self.k == TOP:
            return [entry for name, run in self.runs.items() if (entry := run.entry(name))]
        by_id = {entry.name: entry for entry in (self.kept("runs") or EntryList([], [])).entries}
        return [replace(by_id[id], name=name) for name, id in self.ids.items() if id in by_id]

    def judge_again(self) -> bool:
        """Offers to judge the runs that have no figures for lists of this length. True while that offer stands."""
        judged, experiment = {entry.name for entry in self.entries}, self.experiment
        waiting = {name: run for name, run in self.runs.items() if name not in judged}
        if lost := [name for name, run in waiting.items() if not experiment.can_repeat(run)]:
            st.caption(text.literal(f"Judged at k = {TOP} only, as they can't be repeated: {', '.join(lost)}."))
        if not (waiting := {name: run for name, run in waiting.items() if name not in lost}):
            return False
        if (job := self.job("runs")) and job.active:
            jobs.progress(job, key="runs")
            return False
        jobs.failure(self.label("runs"), about=self.data.digest)
        cost = planning.estimate(self.data, [run.asked for run in waiting.values()], fits=1)
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            clicked = jobs.button(f"Judge {text.count(len(waiting), 'run')} at k = {self.k}", "runs", type="primary")
            st.caption(
                f"Runs are judged at k = {TOP}. For another k, each is trained again with its seed. {forecast(cost)}"
            )
        workspace, entries = state.workspace(), list((self.kept("runs") or EntryList([], [])).entries)

        def work(monitor: Monitor) -> None:
            for number, (name, run) in enumerate(waiting.items()):
                with monitor.part(number / len(waiting), (number + 1) / len(waiting), subject=name):
                    entries.append(experiment.again(run, self.ids[name], monitor))
                if monitor.stopped:
                    break
                workspace.attach(self.data.digest, self.label("runs"), EntryList(entries, []))

        if clicked:
            with text.errors():
                state.limits().check_time(cost.seconds)
                jobs.start(self.label("runs"), f"Judging at k = {self.k}", work, about=self.data.digest)
                st.rerun()
        return True

    def label(self, kind: str) -> str:
        return f"{kind}-{zlib.crc32(self.experiment.split.key.encode()):08x}" + f"-at-{self.k}" * (self.k != TOP)

    def kept(self, kind: str) -> EntryList | None:
        return state.workspace().attached(self.data.digest, self.label(kind), EntryList)

    def job(self, kind: str) -> Job | None:
        return jobs.latest(self.label(kind), about=self.data.digest)

    def arrived(self, kind: str) -> list[Entry]:
        """The entries of the last job of this kind, so far."""
        return state.data_memo(self.label(kind), list)

    def unfinished(self, kind: str, plan: str) -> list[Entry]:
        """What a job with this same plan had done when it was stopped, by its owner or by a restart."""
        kept = self.kept(f"{kind}-unfinished")
        return kept.entries if kept and kept.notes == [plan] else []

    def start(self, kind: str, title: str, work: Callable[[Monitor, list[Entry]], EntryList], plan: str = "") -> None:
        """Run `work`, which adds entries to the list as they arrive. With a `plan`, the list starts as it was left."""
        workspace, arrived = state.workspace(), self.arrived(kind)
        arrived[:] = self.unfinished(kind, plan)

        def keep(monitor: Monitor) -> None:
            result = work(monitor, arrived)
            if not (stopped := monitor.stopped):
                workspace.attach(self.data.digest, self.label(kind), result)
            if plan:
                left = EntryList(list(arrived) if stopped else [], [plan])
                workspace.attach(self.data.digest, self.label(f"{kind}-unfinished"), left)

        jobs.start(self.label(kind), title, keep, about=self.data.digest)

    def baselines(self) -> EntryList:
        """Fitted in the background on the first visit."""
        if kept := self.kept("baselines"):
            return kept
        job = self.job("baselines")
        is_first = job is None and (self.k == TOP or self.job("runs"))  # not at each step through the lengths
        if is_first or (not (job and job.active) and jobs.button("Fit the baselines", "baselines")):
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
        key = f"add-models-{zlib.crc32(repr(sorted(map(str, trained))).encode())}"  # afresh once they are trained
        choices = [option.name for option in planning.models(self.data)]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            names = st.pills("Add models", choices, selection_mode="multi", default=usual, **typed.kept(key))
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
