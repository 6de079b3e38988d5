"""The ladder, the tuning view, and what a random split flatters."""

from collections.abc import Callable, Iterable

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from mfdash.evaluation import verdict
from mfdash.evaluation.run import Entries, Entry
from mfdash.evaluation.splits import Split
from mfdash.figures import curves
from mfdash.models.settings import Settings
from mfdash.monitor import Log, Monitor
from mfdash.training import compare
from mfdash.ui import charts, jobs, live_chart, text
from mfdash.ui.compare import standings
from mfdash.ui.compare.bench import Bench
from mfdash.ui.train.form import forecast


def _experiment(
    bench: Bench,
    kind: str,
    action: str,
    candidates: Iterable[Settings],
    work: Callable[[Monitor, list[Entry]], Entries],
    draw: Callable[[list[Entry]], None],
) -> None:
    """A button that starts the work, and its entries drawn as they arrive."""
    job, kept = bench.job(kind), bench.kept(kind)
    if job and job.active:
        jobs.progress(job, lambda _: draw(list(bench.arrived(kind))), key=kind, every=1)
        return
    if job and job.error:
        text.error(job.error)
    if not kept:
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button(action, type="primary", icon=":material/play_arrow:"):
                bench.start(kind, action, work)
                st.rerun()
            st.caption(forecast(bench.data, candidates, fits=1))
    draw(kept.entries if kept else list(bench.arrived(kind)))


def ladder(bench: Bench) -> None:
    steps = compare.rungs(bench.data, Settings())

    def work(monitor: Monitor, arrived: list[Entry]) -> Entries:
        test = compare.usable_test(bench.data, bench.split)
        return Entries(compare.assess_all(test, steps, monitor, arrived), [])

    def draw(rungs: list[Entry]) -> None:
        if rungs and rungs[0].scores.tallies:
            live_chart.show(_ladder_chart(rungs), "ladder", "What each rung gains")
            st.markdown("\n".join(f"- {text.literal(sentence)}" for sentence in verdict.on_ladder(rungs)))

    st.write("Start from factors alone, add one term at a time, and see what each is worth on this data.")
    _experiment(bench, "ladder", "Climb the ladder", steps.values(), work, draw)


def _ladder_chart(rungs: list[Entry]) -> go.Figure:
    metric = verdict.ladder_metric(rungs)
    figures = [rung.scores.figures[metric] for rung in rungs]
    steps = np.diff(figures)
    changes = ["", *(f" ({step:+.3f})".replace("-", "−") for step in steps)]
    names = [
        f"{rung.name}<br><b>{figure:.3f}</b>{change}"
        for rung, figure, change in zip(rungs, figures, changes, strict=True)
    ]
    chart = charts.figure(standings.AXES[metric], height=110 + 50 * len(rungs), showlegend=False)
    gains = (steps < 0) == (metric == "rmse")
    colours = [charts.faint(charts.POSITIVE if gain else charts.NEGATIVE, 0.35) for gain in gains]
    chart.add_bar(
        y=names,
        x=[0, *steps],
        base=figures[:1] + figures[:-1],
        orientation="h",
        marker_color=[charts.GREY, *colours],
        width=0.5,
        hoverinfo="skip",
    )
    chart.add_scatter(
        x=figures,
        y=names,
        mode="markers",
        marker={"size": 13, "color": [charts.colour(rung.model) for rung in rungs]},
        hovertemplate="%{x:.4f}<extra></extra>",
    )
    room = 0.08 * (max(figures) - min(figures)) or 0.01
    return chart.update_layout(yaxis_autorange="reversed", xaxis_range=[min(figures) - room, max(figures) + room])


def tuning(bench: Bench) -> None:
    def draw(log: Log) -> None:
        if any(trial.metric == curves.tuned_metric(log) for trial in log.trials):
            live_chart.show(curves.tuning_chart(log), "compare-tuning", "Validation score by factors and penalty")
        else:
            st.caption("No setting has been tried.")

    st.write("Each dot is a setting that was tried on the validation rows. The ring marks the best.")
    job = jobs.latest(jobs.TRAIN, about=bench.data.digest)
    if job and job.active:
        jobs.progress(job, lambda job: draw(job.monitor.log), key="tuning")
    elif bench.runs:
        draw(bench.runs[st.selectbox("Run", list(reversed(bench.runs)), width=380)].log)
    else:
        st.info("Train a model, and its search appears here as it runs.")


def flattery(bench: Bench) -> None:
    if bench.data.time is None:
        st.info("This needs a time column. Without one, only random rows can be held out.")
        return

    def work(monitor: Monitor, arrived: list[Entry]) -> Entries:
        for number, (name, holdout) in enumerate({"Random rows": "random", "Latest rows": "latest"}.items()):
            with monitor.part(number / 2, (number + 1) / 2):
                test = compare.usable_test(bench.data, Split(holdout, liked=bench.split.liked))
                compare.assess_all(test, {name: Settings()}, monitor, arrived)
        return Entries(arrived, [])

    def draw(entries: list[Entry]) -> None:
        if len(entries) < 2:
            return
        random, latest = (entry.scores.figures for entry in entries)
        metrics = [metric for metric in verdict.METRICS if random.get(metric) and latest.get(metric)]
        for column, metric in zip(st.columns(max(len(metrics), 1)), metrics, strict=False):
            change = random[metric] / latest[metric] - 1
            looks = "better" if (change < 0) == (metric == "rmse") else "worse"
            chart = charts.figure(y=standings.AXES[metric], height=280)
            heights, colour = [random[metric], latest[metric]], charts.colour(entries[0].model)
            chart.add_bar(
                x=[entry.name for entry in entries],
                y=heights,
                marker_color=[charts.faint(colour, 0.45), colour],
                texttemplate="%{y:.3f}",
            )
            with column:
                st.markdown(
                    f"**A random split makes {text.literal(verdict.METRICS[metric])} look {abs(change):.0%} {looks}.**"
                )
                charts.show(chart, f"flattery-{metric}", standings.AXES[metric])

    st.write(
        "A random split lets a model peek at what each user did later. In use, it never can. "
        "This trains the default model both ways."
    )
    _experiment(bench, "flattery", "Measure it", [Settings()] * 2, work, draw)
