"""What each attribute does to a user's taste, and each genre to an item."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mfdash.analysis.attributes import Effects, effects, moved_items
from mfdash.analysis.naming import shortened
from mfdash.model.fitted import Model
from mfdash.ui import charts, text
from mfdash.ui.inspect import lacking, names, plots

MOST_TAGS = 40


def show(model: Model) -> None:
    of_users, of_items = effects(model, "users"), effects(model, "items")
    if of_users is None and of_items is None:
        lacking.offer(model, "attributes", "attribute terms")
        return
    labels = names.in_space(model, "rating")
    for found, tags, noun in ((of_users, model.data.user_tags, "attribute"), (of_items, model.data.item_tags, "genre")):
        if found is None:
            continue
        shown = np.sort(np.argsort(-found.owners, kind="stable")[:MOST_TAGS])
        row, factor = np.unravel_index(np.abs(found.leaning[shown]).argmax(), found.leaning[shown].shape)
        st.markdown(
            f"The {noun} that matters most is **{text.literal(tags.names[shown[row]])}**. It moves "
            f"{'a user' if found is of_users else 'an item'} {found.leaning[shown[row], factor]:+.2f} standard "
            f"deviations along **{text.literal(labels[factor])}**."
        )
        with st.card(f"What each {noun} does", caption="Blue leans to a factor's high end, which is named first"):
            charts.show(_heatmap(found, shown, tags.names, labels), f"effects-{noun}", f"What each {noun} does")
        if found is of_users:
            _one_attribute(model, found, shown, int(row))
    if of_users is None:
        st.caption("Add a file of user attributes, such as age or country, on the Data page to see what those do.")


def _heatmap(found: Effects, shown: np.ndarray, tags: pd.Index, labels: tuple[str, ...]) -> go.Figure:
    chart = charts.figure(height=130 + 24 * len(shown), margin={"t": 4}, dragmode=False)
    rows = [f"{text.hover(shortened(tags[tag], 30))}" for tag in shown]
    scale = [
        [0, charts.faint(charts.NEGATIVE, 0.9)],
        [0.5, charts.faint(charts.GREY, 0.06)],
        [1, charts.faint(charts.POSITIVE, 0.9)],
    ]
    columns = ["Bias", *(text.hover(shortened(label, 44)).replace(" vs ", "<br>vs ") for label in labels)]
    for first, values, unit in (
        (0, found.bias[shown, None], "in rating"),
        (1, found.leaning[shown], "standard deviations"),
    ):
        reach = float(np.abs(values).max()) or 1
        chart.add_heatmap(
            z=values,
            x=first + np.arange(values.shape[1]),
            y=np.arange(len(shown)),
            zmin=-reach,
            zmax=reach,
            colorscale=scale,
            showscale=False,
            xgap=3,
            ygap=3,
            texttemplate="%{z:+.2f}",
            textfont={"size": 11},
            hovertext=[
                [f"{row} ({found.owners[tag]:,})"] * values.shape[1] for row, tag in zip(rows, shown, strict=True)
            ],
            hovertemplate=f"%{{hovertext}}: %{{z:+.2f}} {unit}<extra></extra>",
        )
    chart.update_xaxes(tickvals=np.arange(len(columns)), ticktext=columns, side="top", showgrid=False)
    return chart.update_yaxes(tickvals=np.arange(len(shown)), ticktext=rows, autorange="reversed", showgrid=False)


def _one_attribute(model: Model, found: Effects, shown: np.ndarray, strongest: int) -> None:
    data = model.data
    with st.card("One attribute, item by item", icon=":material/badge:", caption="Other things being equal"):
        tag = st.selectbox(
            "Attribute", shown.tolist(), strongest, lambda at: data.user_tags.names[at], key=f"attribute-{data.digest}"
        )
        change, raised, lowered = moved_items(model, found.vectors[tag])
        for column, verb, items in zip(st.columns(2), ("raises", "lowers"), (raised, lowered), strict=True):
            with column:
                st.markdown(f"**What it {verb} most**")
                charts.show(
                    plots.bars(data.labels[items], change[items], "Change in predicted rating"),
                    verb,
                    f"What it {verb} most",
                )
