"""The ladder, folds and seeds, the tuning view, and what a random split flatters."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import streamlit as st

from mfdash.api import planning
from mfdash.api.comparing import Entry, EntryList
from mfdash.api.planning import Settings
from mfdash.api.progress import Monitor
from mfdash.figures import curves
from mfdash.figures import standings as figures
from mfdash.ui import charts, jobs, live_chart, state, text
from mfdash.ui.compare import standings
from mfdash.ui.compare.leaderboard import Leaderboard
from mfdash.ui.train.form import forecast
from mfdash.ui.train.result import say

REPETITIONS = 5
LADDERS = {"ladder": "The terms of predicted ratings", "list-ladder": "The signals of lists"}


def _experiment(
    board: Leaderboard,
    kind: str,
    action: str,
    candidates: Iterable[Settings],
    work: Callable[[Monitor, list[Entry]], EntryList],
    draw: Callable[[EntryList], None],
    live: bool = True,
    again: bool = False,
) -> None:
    """A button that starts the work, and its entries: drawn as they arrive if `live`, or else once all are there."""
    job, kept, candidates = board.job(kind), board.kept(kind), list(candidates)

    def so_far(_: object = None) -> None:
        if live and (arrived := list(board.arrived(kind))):
            draw(EntryList(arrived, []))

    if job and job.active:
        jobs.progress(job, so_far, key=kind, every=1)
        return
    jobs.failure(board.label(kind), about=board.data.digest)
    if not kept or again:
        cost = planning.estimate(board.data, candidates, fits=1)
        with st.container(horizontal=True, vertical_alignment="center"):
            clicked = jobs.button(action, kind, type="secondary" if kept else "primary", disabled=not candidates)
            st.caption(forecast(cost) if candidates else "")
        if clicked:
            with text.errors():
                state.limits().check_time(cost.seconds)
                board.start(kind, action, work)
                st.rerun()
    if kept:
        draw(kept)
    else:
        so_far()


def ladder(board: Leaderboard) -> None:
    experiment, workspace = board.experiment, state.workspace()
    st.write("Add one term at a time, and see what each is worth on this data. Each rung is kept as a run.")
    kind = "ladder"
    if board.data.kind == "ratings":
        kind = st.radio("Ladder", LADDERS, 0, LADDERS.get, "ladder-kind", horizontal=True, persist_state="session")
    steps, has_run = experiment.rungs(of_lists=kind != "ladder"), state.visit().run is not None

    def climb(monitor: Monitor, arrived: list[Entry]) -> EntryList:
        for name, run in experiment.climb(steps, monitor):
            workspace.add_run(run, f"Rung {len(arrived) + 1}: {name}", choose=not has_run)
            arrived += filter(None, [run.entry(name)])
        return EntryList(arrived, [])

    def draw(rungs: EntryList) -> None:
        if rungs.entries and rungs.entries[0].scores.tallies:
            live_chart.show(figures.ladder(rungs.entries), "ladder", "What each rung gains")
            _bullets(experiment.ladder(rungs.entries).verdict)

    def repeat(monitor: Monitor, arrived: list[Entry]) -> EntryList:
        return experiment.repeat(steps, experiment.repetitions(None, REPETITIONS), monitor, arrived, baselines=False)

    def draw_seeds(rungs: EntryList) -> None:
        _bullets(experiment.spread(rungs, None, REPETITIONS, ladder=True).verdict)

    _experiment(board, kind, "Climb the ladder", steps.values(), climb, draw)
    if board.kept(kind):
        st.markdown(f"**Do the gains hold with {REPETITIONS} seeds?** The ranges above cover the users, not the seed.")
        _experiment(board, f"{kind}-seeds", "Try the seeds", [*steps.values()] * REPETITIONS, repeat, draw_seeds, False)


def _bullets(sentences: list[str]) -> None:
    st.markdown("\n".join(f"- {text.literal(sentence)}" for sentence in sentences))


def spread(board: Leaderboard) -> None:
    experiment, key = board.experiment, board.label(f"spread-{board.data.digest}")
    st.write("One split can be lucky. Train again on other rows or with other seeds, and see how far the figures move.")
    ways = {"folds": "Random folds" if experiment.split.cut is None else "Rolling windows"} | {"seeds": "Seeds"}
    ways = {"seeds": ways["seeds"]} if experiment.held is not None else ways
    with st.container(horizontal=True):
        way = st.radio("Repeat over", ways, 0, ways.get, f"{key}-way", horizontal=True, persist_state="session")
        count = st.slider("How many", 2, 10, REPETITIONS, key=f"{key}-count", width=240, persist_state="session")
    runs = {name: replace(run.asked, model=run.model.settings.model) for name, run in board.runs.items()}
    runs = runs or {name: planning.on_split(experiment.split, name) for name in planning.usual_models(board.data)}
    names = st.multiselect("Models", runs, list(runs)[:4], key=f"{key}-{len(runs)}", persist_state="session")
    folds, seeds = (count, None) if way == "folds" else (None, count)
    contenders = {name: runs[name] for name in names}

    def work(monitor: Monitor, arrived: list[Entry]) -> EntryList:
        return experiment.repeat(contenders, experiment.repetitions(folds, seeds), monitor, arrived)

    def draw(found: EntryList) -> None:
        made = len({entry.repetition for entry in found.entries})
        comparison = experiment.spread(found, folds and made, seeds and made)
        say(comparison.verdict)
        standings.rankings(found.entries, "spread")
        standings.table(comparison, experiment, way)
        st.caption(text.literal(f"{comparison.tested_on}. Small dots are the repetitions, and large ones their means."))

    _experiment(board, way, "Measure the spread", [*contenders.values()] * count, work, draw, live=False, again=True)


def tuning(board: Leaderboard) -> None:
    def draw(log: curves.Log) -> None:
        if curves.factor_trials(log):
            live_chart.show(curves.tuning_chart(log), "compare-tuning", "Validation score by factors and penalty")
        else:
            st.caption("No number of factors has been tried.")

    st.write("Each dot is a setting that was tried on the validation rows. The ring marks the best.")
    job = jobs.latest(jobs.TRAIN, about=board.data.digest)
    if job and job.active:
        jobs.progress(job, lambda job: draw(job.monitor.log), key="tuning")
    elif board.runs:
        draw(board.runs[st.selectbox("Run", list(reversed(board.runs)), width=380)].log)
    else:
        st.info("Train a model, and its search appears here as it runs.")


def flattery(board: Leaderboard) -> None:
    if board.data.time is None:
        st.info("This needs a time column. Without one, only random rows can be held out.")
        return

    def draw(found: EntryList) -> None:
        sentences = board.experiment.flattery(found.entries)
        for column, (metric, sentence) in zip(st.columns(max(len(sentences), 1)), sentences.items(), strict=False):
            with column:
                st.markdown(f"**{text.literal(sentence)}**")
                charts.show(figures.two_splits(found.entries, metric), f"flattery-{metric}", sentence)

    st.write(
        "A random split lets a model peek at what people did later. In use, it never can. "
        "This trains the default model on random rows, and on the split that this data gets by default."
    )
    _experiment(board, "flattery", "Measure it", [Settings()] * 2, board.experiment.against_random, draw)
