"""What the Compare page holds for one split, and the background jobs that add to it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import streamlit as st

from mfdash.data.dataset import Dataset
from mfdash.evaluation.method import describe
from mfdash.evaluation.run import Entries, Entry, Run
from mfdash.evaluation.splits import Split, split_for
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training import compare
from mfdash.training.train import train
from mfdash.ui import jobs, state, text
from mfdash.ui.train.form import forecast, models_for
from mfdash.workspace.queue import Job

PAGE_FIRST_SECONDS = 0.5  # the baselines take every core, and the page that starts them has yet to be drawn


@dataclass(frozen=True)
class Bench:
    data: Dataset
    split: Split
    runs: dict[str, Run]  # by name, without their weights

    @classmethod
    def pick(cls, data: Dataset) -> "Bench":
        """The current run's split, unless the user picks another: scores on different splits can't be compared."""
        outlines = {card: state.workspace().outline(card.id) for card in state.runs()}
        outlines = {card: run for card, run in outlines.items() if run.scores}
        current = [run.split for card, run in outlines.items() if card == state.visit().run]
        splits = list(dict.fromkeys([*current, *(run.split for run in outlines.values())]))
        split = splits[0] if splits else split_for(data, Settings())
        if len(splits) > 1:
            split = st.selectbox("Runs tested on", splits, format_func=describe, width=380)
        return cls(data, split, {card.name: run for card, run in outlines.items() if run.split == split})

    @property
    def entries(self) -> list[Entry]:
        return [entry for name, run in self.runs.items() if (entry := run.entry(name))]

    def label(self, kind: str) -> str:
        return f"{kind}-{zlib.crc32(self.split.key.encode()):08x}"

    def kept(self, kind: str) -> Entries | None:
        return state.workspace().attached(self.data.digest, self.label(kind), Entries)

    def job(self, kind: str) -> Job | None:
        return jobs.latest(self.label(kind), about=self.data.digest)

    def arrived(self, kind: str) -> list[Entry]:
        """The entries of the last job of this kind, so far."""
        return state.data_memo(self.label(kind), list)

    def start(self, kind: str, title: str, work: Callable[[Monitor, list[Entry]], Entries]) -> None:
        """Run `work`, which adds entries to the list as they arrive, and keep its result unless it is stopped."""
        workspace, arrived = state.workspace(), self.arrived(kind)
        arrived.clear()

        def keep(monitor: Monitor) -> None:
            result = work(monitor, arrived)
            if not monitor.stopped:
                workspace.attach(self.data.digest, self.label(kind), result)

        jobs.start(self.label(kind), title, keep, about=self.data.digest)

    def baselines(self) -> Entries:
        """Fitted in the background on the first visit."""
        if kept := self.kept("baselines"):
            return kept
        job = self.job("baselines")
        if job is None or (not job.active and st.button("Fit the baselines", icon=":material/refresh:")):
            with text.errors():
                self.start("baselines", "Fitting the baselines", self._fit_baselines)
        if job := self.job("baselines"):
            jobs.progress(job, key="baselines")
        return Entries(list(self.arrived("baselines")), [])

    def _fit_baselines(self, monitor: Monitor, arrived: list[Entry]) -> Entries:
        monitor.stop.wait(PAGE_FIRST_SECONDS)
        return compare.assess_baselines(compare.usable_test(self.data, self.split), monitor, arrived)

    def add_models(self) -> None:
        """A row of presets to tick, and the button that trains them on this split."""
        job = jobs.latest(jobs.TRAIN, about=self.data.digest)
        if job and (job.active or job.error):
            st.caption(text.literal(job.title))
            jobs.progress(job, key="models")
        trained = {run.model.settings.model for run in self.runs.values()}
        usual = [name for name in compare.USUAL_MODELS[self.data.kind] if name not in trained]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            names = st.pills("Add models", models_for(self.data), selection_mode="multi", default=usual)
            busy = job is not None and job.active
            if st.button("Train these", icon=":material/play_arrow:", disabled=busy or not names):
                self._train(names)
                st.rerun()
        if names:
            st.caption(forecast(self.data, [Settings(name) for name in names]))

    def _train(self, names: list[str]) -> None:
        workspace, first = state.workspace(), state.visit().run is None
        asked = self.split.applied_to(Settings())

        def work(monitor: Monitor) -> None:
            for number, name in enumerate(names):
                with monitor.part(number / len(names), (number + 1) / len(names), subject=name):
                    run = train(self.data, replace(asked, model=name), self.split, monitor)
                workspace.add_run(run, choose=first and not number)
                if monitor.stopped:
                    break

        jobs.start(jobs.TRAIN, f"Training {', '.join(names)}", work, about=self.data.digest)
