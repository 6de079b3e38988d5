"""The ladder, folds and seeds, the tuning view, and what a random split flatters."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import streamlit as st

from mfdash.api import planning
from mfdash.api.comparing import Entry, EntryList
from mfdash.api.planning import Settings
from mfdash.api.progress import Monitor
from mfdash.figures import curves
from mfdash.figures import standings as figures
from mfdash.ui import charts, jobs, state, text, typed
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
    plan: str = "",
) -> None:
    """A button that starts the work, and its entries: drawn as they arrive if `live`, or else once all are there.

    `plan` describes work that can go on from the entries that it had when it was stopped.
    """
    job, kept, candidates = board.job(kind), board.kept(kind), list(candidates)

    def so_far(_: object = None) -> None:
        if live and (arrived := list(board.arrived(kind)) or board.unfinished(kind, plan)):
            draw(EntryList(arrived, []))

    if job and job.active:
        jobs.progress(job, so_far, key=kind, every=1)
        return
    jobs.failure(board.label(kind), about=board.data.digest)
    if not kept or again:
        cost = planning.estimate(board.data, candidates, fits=1)
        with st.container(horizontal=True, vertical_alignment="center"):
            clicked = jobs.button(action, kind, type="secondary" if kept else "primary", disabled=not candidates)
            resumed = "It was stopped, and will go on from there. " * bool(board.unfinished(kind, plan))
            st.caption(resumed or forecast(cost) * bool(candidates))
        if clicked:
            with text.errors():
                state.limits().check_time(cost.seconds)
                board.start(kind, action, work, plan)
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
        kind = st.radio("Ladder", LADDERS, 0, LADDERS.get, horizontal=True, **typed.kept("ladder-kind"))
    steps, has_run = experiment.rungs(of_lists=kind != "ladder"), state.visit().run is not None

    def climb(monitor: Monitor, arrived: list[Entry]) -> EntryList:
        for name, run in experiment.climb(dict([*steps.items()][len(arrived) :]), monitor):
            workspace.add_run(run, f"Rung {len(arrived) + 1}: {name}", choose=not has_run)
            arrived += filter(None, [run.entry(name)])
        return EntryList(arrived, [])

    def draw(rungs: EntryList) -> None:
        if rungs.entries and rungs.entries[0].scores.tallies:
            charts.show(figures.ladder(rungs.entries), "ladder", "What each rung gains")
            _bullets(experiment.ladder(rungs.entries).verdict)

    def repeat(monitor: Monitor, arrived: list[Entry]) -> EntryList:
        return experiment.repeat(
            steps, _left(experiment.repetitions(None, REPETITIONS), arrived), monitor, arrived, False
        )

    def draw_seeds(rungs: EntryList) -> None:
        _bullets(experiment.spread(rungs, None, REPETITIONS, ladder=True).verdict)

    _experiment(board, kind, "Climb the ladder", steps.values(), climb, draw, plan=repr(steps))
    if board.kept(kind):
        st.markdown(f"**Do the gains hold with {REPETITIONS} seeds?** The ranges above cover the users, not the seed.")
        _experiment(
            board,
            f"{kind}-seeds",
            "Try the seeds",
            [*steps.values()] * REPETITIONS,
            repeat,
            draw_seeds,
            False,
            plan=repr(steps),
        )


def _left(repetitions: dict[str | None, Any], arrived: list[Entry]) -> dict[str | None, Any]:
    """Those still to do. The last that was begun may be incomplete, so its entries are dropped and it is done again."""
    arrived[:] = [entry for entry in arrived if entry.repetition != arrived[-1].repetition]
    done = {entry.repetition for entry in arrived}
    return {name: one for name, one in repetitions.items() if name not in done}


def _bullets(sentences: list[str]) -> None:
    st.markdown("\n".join(f"- {text.literal(sentence)}" for sentence in sentences))


def spread(board: Leaderboard) -> None:
    experiment, key = board.experiment, board.usual.label(f"spread-{board.data.digest}")
    st.write("One split can be lucky. Train again on other rows or with other seeds, and see how far the figures move.")
    ways = {"folds": "Random folds" if experiment.split.cut is None else "Rolling windows"} | {"seeds": "Seeds"}
    ways = {"seeds": ways["seeds"]} if experiment.held is not None else ways
    with st.container(horizontal=True):
        way = st.radio("Repeat over", ways, 0, ways.get, horizontal=True, **typed.kept(f"{key}-way"))
        count = st.slider("How many", 2, 10, REPETITIONS, width=240, **typed.kept(f"{key}-count"))
    runs = {name: replace(run.asked, model=run.model.settings.model) for name, run in board.runs.items()}
    runs = runs or {name: planning.on_split(experiment.split, name) for name in planning.usual_models(board.data)}
    names = st.multiselect("Models", runs, list(runs)[:4], **typed.kept(f"{key}-{len(runs)}"))
    folds, seeds = (count, None) if way == "folds" else (None, count)
    contenders = {name: runs[name] for name in names}

    def work(monitor: Monitor, arrived: list[Entry]) -> EntryList:
        return experiment.repeat(contenders, _left(experiment.repetitions(folds, seeds), arrived), monitor, arrived)

    def draw(found: EntryList) -> None:
        made = len({entry.repetition for entry in found.entries})
        comparison = experiment.spread(found, folds and made, seeds and made)
        say(comparison.verdict)
        standings.rankings(found.entries, "spread")
        standings.table(comparison, experiment, way)
        st.caption(text.literal(f"{comparison.tested_on}. Small dots are the repetitions, and large ones their means."))

    fits, plan = [*contenders.values()] * count, repr((count, contenders))
    _experiment(board, way, "Measure the spread", fits, work, draw, live=False, again=True, plan=plan)


def tuning(board: Leaderboard) -> None:
    def draw(log: curves.Log) -> None:
        if curves.factor_trials(log):
            charts.show(curves.tuning_chart(log), "compare-tuning", "Validation score by factors and penalty")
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
