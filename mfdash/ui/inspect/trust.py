"""The confidence learned in each rater, raters who look like cheats, and retraining without trust in them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.api import planning, trust
from mfdash.api.progress import Monitor
from mfdash.api.recommender import Recommender
from mfdash.figures import plots
from mfdash.ui import charts, jobs, state, text
from mfdash.ui.inspect import lacking
from mfdash.workspace.cards import Card

JOB = LABEL = "distrust"
MOST_POINTS = 1000
MOST_LISTED = 2000
MOVED = 10
LOG_AXIS = {
    "type": "log",
    "tickvals": [step * 10.0**power for power in range(-2, 7) for step in (1, 3)],
    "tickformat": ",~r",
}


@dataclass(frozen=True)
class SuspectTicks:
    """Kept with the run, once the visitor has changed any."""

    distrusted: list[str]


def show(model: Recommender) -> None:
    if lacking.offered(model, "suspects"):
        return
    with st.spinner("Weighing the evidence"):
        suspects, raters = model.suspects(), model.model.data.active_users
    if suspects.empty:
        st.markdown(f"None of the {raters:,} raters looks like a cheat.")
    else:
        st.markdown(
            f"**{len(suspects):,} of {raters:,} raters** look{'s' * (len(suspects) == 1)} suspicious. "
            "That is a suspicion and no more: honest people can be odd too, so read the evidence."
        )
    grid = st.grid(2 if len(suspects) else 1, min_column_width=360)
    with grid.container():
        if not lacking.offered(model, "confidence"):
            _confidence(model.confidence(), suspects["user"])
    if suspects.empty:
        return
    with grid.card("What they are suspected of"):
        kinds = suspects["suspicion"].value_counts()
        chart = plots.bars(kinds.index.str.capitalize(), kinds.to_numpy(), "Raters", style=",")
        charts.show(chart.update_traces(marker_color=charts.RED).update_layout(height=300), "kinds", "Suspects by kind")
    with st.card("The suspects", icon=":material/policy:", caption="Untick any whom you trust"):
        chosen = _choose(model, suspects)
        if not state.read_only():
            _retrain(model, chosen)


def _confidence(raters: pd.DataFrame, suspects: pd.Series) -> None:
    chart = charts.figure("Ratings given", "Weight of each rating", height=300, xaxis=LOG_AXIS, yaxis=LOG_AXIS)
    kinds = np.select([raters["distrusted"], raters["user"].isin(suspects)], ["Distrusted", "Suspects"], "Raters")
    marks = {
        "Raters": {"size": 5, "color": charts.faint(charts.BLUE, 0.45)},
        "Suspects": {"size": 9, "color": charts.RED, "symbol": "x"},
        "Distrusted": {"size": 9, "color": charts.ORANGE, "symbol": "triangle-down"},
    }
    for name, marker in marks.items():
        if len(rows := raters[kinds == name].sample(frac=1, random_state=0).head(MOST_POINTS)):
            ids = [f"User {text.hover(user)}" for user in rows["user"]]
            chart.add_scatter(
                x=rows["ratings"], y=rows["weight"], mode="markers", name=name, marker=marker, hovertext=ids
            )
    with st.card("Confidence in each rater", caption="How much their ratings weigh. The erratic weigh less."):
        charts.show(chart.update_yaxes(hoverformat=".2g"), "confidence", "Each rater's weight against their ratings")


def _choose(model: Recommender, suspects: pd.DataFrame) -> list[str]:
    """At first the ticks are on those whom this run distrusts, or on all if it was trained with none."""
    card, workspace = state.visit().run, state.workspace()
    assert card is not None
    kept = workspace.attached(card.id, LABEL, SuspectTicks)
    ticked = kept.distrusted if kept else (trust.distrusted(model).to_list() or suspects["user"].to_list())
    table = suspects.assign(distrust=suspects["user"].isin(ticked))
    columns = {
        "distrust": st.column_config.CheckboxColumn("Distrust", width=88),
        "user": st.column_config.TextColumn("User", width=60),
        "ratings": st.column_config.NumberColumn("Ratings", format="localized", width=65),
        "weight": st.column_config.NumberColumn("Weight now", format="%.3f", width=90),
        "suspicion": st.column_config.TextColumn("Looks like", width=120),
        "evidence": st.column_config.TextColumn("Evidence", width=480),
    }
    if not model.inspect.lack("confidence"):
        table["weight"] = table["user"].map(model.confidence().set_index("user")["weight"])
    edited = st.data_editor(
        table.head(MOST_LISTED),
        hide_index=True,
        column_order=[name for name in columns if name in table],
        column_config=columns,
        disabled=state.read_only() or list(columns)[1:],
        row_height=76,
        key=f"suspects-{card.id}",
        alt="Suspects, with the evidence against each",
    )
    if len(suspects) > MOST_LISTED:
        st.caption(f"The {MOST_LISTED:,} most suspect are shown.")
    chosen = sorted(set(ticked) - set(edited["user"]) | set(edited["user"][edited["distrust"]]))
    if set(chosen) != set(ticked) and not state.read_only():
        workspace.attach(card.id, LABEL, SuspectTicks(chosen))
    return chosen


def _retrain(model: Recommender, users: list[str]) -> None:
    card, workspace, current = state.visit().run, state.workspace(), state.require_data()
    assert card is not None
    if why := trust.obstacle(model):
        st.caption(text.literal(why))
        return

    def work(monitor: Monitor) -> tuple[Card, pd.DataFrame, float] | None:
        result, items, lists_kept = model.distrust(users, monitor=monitor)
        if monitor.stopped:
            return None
        name = f"{card.name.partition(', distrusting ')[0]}, distrusting {len(users):,}"
        return workspace.add_run(result.run, name, under=current, choose=False), items, lists_kept

    job = jobs.latest(JOB, about=card.id)
    is_idle = set(users) == set(trust.distrusted(model)) or bool(job and job.active)
    if st.button("Retrain with their confidence lowered", type="primary", icon=":material/refresh:", disabled=is_idle):
        state.limits().check(asked := state.require_run().asked)
        state.limits().check_time(planning.estimate(model.model.data, [asked]).seconds)
        state.choose(card.id)  # or the newest run would become the current one
        jobs.start(JOB, "Retraining without the suspects", work, about=card.id)
        st.rerun()
    if job:
        jobs.progress(job, key=JOB)
        if job.result:
            _what_moved(*job.result)


def _what_moved(card: Card, items: pd.DataFrame, lists_kept: float) -> None:
    st.subheader("What moved", anchor=False)
    st.markdown(
        f"Other users' lists kept **{lists_kept:.0%}** of their top ten; any retraining changes some by chance. "
        "The new model is saved beside this one."
    )
    if "change" in items:
        rows = items.head(MOVED).sort_values("change", ascending=False)
        notes = [
            f"From {row['before']:.2f} to {row['after']:.2f}; "
            f"{row['from suspects']:,} of {row['ratings']:,} ratings were suspect"
            for row in rows.to_dict("records")
        ]
        chart = plots.bars(
            rows["title"], rows["change"].to_numpy(), "Change in the average user's predicted rating", notes
        )
        charts.show(chart, "moved", "The items whose predicted ratings moved most")
    st.button("Use the new model", icon=":material/check:", on_click=state.choose, args=[card.id])
