"""The confidence learned in each rater, raters who look like cheats, and retraining without trust in them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.inspect import trust
from mfdash.models.model import Model
from mfdash.monitor import Monitor
from mfdash.training.plan import why_not
from mfdash.ui import charts, jobs, state, text
from mfdash.ui.inspect import lacking, plots
from mfdash.workspace.cards import Card

JOB = "distrust"
MOST_POINTS = 1000
MOST_LISTED = 2000
MOVED = 10
LOG_AXIS = {
    "type": "log",
    "tickvals": [step * 10.0**power for power in range(-2, 7) for step in (1, 3)],
    "tickformat": ",~r",
}


def show(model: Model) -> None:
    data = model.data
    if data.kind != "ratings":
        lacking.offer(model, "confidence", "raters to judge")
        return
    with st.spinner("Weighing the evidence"):
        suspects, raters = trust.suspects(model), data.active_users
    if suspects.empty:
        st.markdown(f"None of the {raters:,} raters looks like a cheat.")
    else:
        st.markdown(
            f"**{len(suspects):,} of {raters:,} raters** look{'s' * (len(suspects) == 1)} suspicious. "
            "That is a suspicion and no more: honest people can be odd too, so read the evidence."
        )
    grid = st.grid(2 if len(suspects) else 1, min_column_width=360)
    with grid.container():
        _confidence(model, suspects.index.to_numpy())
    if suspects.empty:
        return
    with grid.card("What they are suspected of"):
        kinds = suspects["suspicion"].value_counts()
        chart = plots.bars(kinds.index.str.capitalize(), kinds.to_numpy(), "Raters", style=",")
        charts.show(chart.update_traces(marker_color=charts.RED).update_layout(height=300), "kinds", "Suspects by kind")
    if state.shows_users():
        with st.card("The suspects", icon=":material/policy:", caption="Untick any whom you trust"):
            chosen = _choose(suspects)
            if not state.read_only():
                _retrain(model, chosen)


def _confidence(model: Model, suspects: np.ndarray) -> None:
    confidence, data = None if model.rating is None else model.rating.users.confidence, model.data
    if confidence is None:
        lacking.offer(model, "confidence", "learned confidence")
        return
    others = np.random.default_rng(0).permutation(np.setdiff1d(np.flatnonzero(data.user_counts), suspects))
    chart = charts.figure(
        "Ratings given",
        "Learned confidence",
        height=300,
        xaxis=LOG_AXIS,
        yaxis=LOG_AXIS,
    )
    marks = {
        "Raters": {"size": 5, "color": charts.faint(charts.BLUE, 0.45)},
        "Suspects": {"size": 9, "color": charts.RED, "symbol": "x"},
    }
    for (name, marker), users in zip(marks.items(), (others[:MOST_POINTS], suspects[:MOST_POINTS]), strict=True):
        ids = [f"User {text.hover(user)}" for user in data.users[users]] if state.shows_users() else None
        chart.add_scatter(
            x=data.user_counts[users], y=confidence[users], mode="markers", name=name, marker=marker, hovertext=ids
        )
    with st.card("Confidence in each rater", caption="How much their ratings weigh. The erratic weigh less."):
        charts.show(chart.update_yaxes(hoverformat=".2f"), "confidence", "Learned confidence against number of ratings")


def _choose(suspects: pd.DataFrame) -> np.ndarray:
    columns = {
        "distrust": st.column_config.CheckboxColumn("Distrust", width=88),
        "user": st.column_config.TextColumn("User", width=60),
        "ratings": st.column_config.NumberColumn("Ratings", format="localized", width=65),
        "suspicion": st.column_config.TextColumn("Looks like", width=120),
        "evidence": st.column_config.TextColumn("Evidence", width=540),
    }
    run = state.visit().run
    edited = st.data_editor(
        suspects.head(MOST_LISTED).assign(distrust=True),
        hide_index=True,
        column_order=columns,
        column_config=columns,
        disabled=list(columns)[1:],
        row_height=76,
        key=f"suspects-{run and run.id}",
        alt="Suspects, with the evidence against each",
    )
    if len(suspects) > MOST_LISTED:
        st.caption(f"The {MOST_LISTED:,} most suspect are shown.")
    return np.setdiff1d(suspects.index, edited.index[~edited["distrust"]])


def _retrain(model: Model, users: np.ndarray) -> None:
    card, run, workspace = state.visit().run, state.require_run(), state.workspace()
    assert card is not None and model.settings.model is not None
    lowered, settings = trust.distrusting(model.data, users), replace(run.asked, confidence=True)
    if not run.seconds:  # an opened model's settings are those that tuning chose, and would now switch tuning off
        settings = replace(settings, epochs=None)
    if why_not("confidence", model.settings.model, lowered):
        st.caption(f"{model.settings.model} weighs all ratings alike, so it can't be retrained to trust some less.")
        return
    current = state.require_data()

    def work(monitor: Monitor) -> tuple[Card, trust.Moved] | None:
        from mfdash.training.train import train

        retrained = train(lowered, settings, run.split, monitor)
        if monitor.stopped:
            return None
        name = f"{card.name}, distrusting {len(users):,}"
        return workspace.add_run(retrained, name, under=current, choose=False), trust.moved(
            model, retrained.model, users
        )

    job = jobs.latest(JOB, about=card.id)
    busy = not len(users) or bool(job and job.active)
    if st.button("Retrain with their confidence lowered", type="primary", icon=":material/refresh:", disabled=busy):
        state.limits().check(run.asked)
        state.choose(card.id)  # or the newest run would become the current one
        jobs.start(JOB, "Retraining without the suspects", work, about=card.id)
        st.rerun()
    if job:
        jobs.progress(job, key=JOB)
        if job.result:
            _what_moved(*job.result)


def _what_moved(card: Card, moved: trust.Moved) -> None:
    st.subheader("What moved", anchor=False)
    st.markdown(
        f"Other users' lists kept **{moved.lists_kept:.0%}** of their top ten; any retraining changes some by chance. "
        "The new model is saved beside this one."
    )
    if "change" in moved.items:
        rows = moved.items.head(MOVED).sort_values("change", ascending=False)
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
