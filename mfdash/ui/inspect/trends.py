"""What is rising and falling."""

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.api.inspection import Inspection
from mfdash.api.recommender import Recommender
from mfdash.figures import plots
from mfdash.ui import charts, downloads, pickers, state, text
from mfdash.ui.inspect import lacking, tables

LISTED = 10
GENRES = 12
FEWEST_FOR_A_GENRE = 30  # in the earlier period, for a percentage to mean much
METHOD = """
Each count is of the signed-in users who took the item in a period, less what they returned. An item whose share of all
demand held steady would divide between the last two periods as all demand did. It is called rising or falling if a
binomial test rejects that, and its own count moved the same way. Of the items so called, about one in twenty may have
moved by chance. The counts come from the data, so every model shows the same.
"""


def show(model: Recommender) -> None:
    if lacking.offered(model, "trends"):
        return
    inside = model.inspect
    table = state.memo("trends", inside.trends)
    days, until = table.attrs["days"], table.attrs["until"]
    st.markdown(f"In the {text.count(days, 'day')} to {until.day} {until:%B %Y}, {_answer(table)}")
    st.html(tables.STYLE)
    grid = st.grid(2, min_column_width=420)
    for verb, rows in (("Rising", table[table["z"] > 0]), ("Falling", table[table["z"] < 0][::-1])):
        if len(rows := rows.head(LISTED)):
            caption = f"Users in each {text.count(days, 'day')}"
            caption += ". Faint rows may be chance" * bool((rows["trend"] == "").any())
            with grid.card(verb, icon=f":material/trending_{'up' if verb == 'Rising' else 'down'}:", caption=caption):
                _ranking(inside, rows, "high" if verb == "Rising" else "low")
    _genres(inside, days)
    with st.card("An item over time", icon=":material/bar_chart:"):
        if (item := pickers.item(inside.data)) is not None:
            _demand(inside.demand(item), days)
    downloads.table("Every item's change", "trends.csv", table.copy)
    with st.expander("The method"):
        st.markdown(METHOD)


def _answer(table: pd.DataFrame) -> str:
    rising, falling = table[table["trend"] == "rising"], table[table["trend"] == "falling"][::-1]
    if rising.empty and falling.empty:
        return "no item rose or fell by more than chance would give."
    clearest = [
        f"The clearest {noun} is **{text.literal(row.title)}**, "
        f"from {row.before:,} to {text.count(row.lately, 'user')}."
        for noun, rows in (("rise", rising), ("fall", falling))
        for row in rows.head(1).itertuples()
    ]
    counts = f"**{text.count(len(rising), 'item')} rose** and **{len(falling) or 'none'} fell**"
    return f"{counts} by more than chance would give. {' '.join(clearest)}"


def _ranking(inside: Inspection, rows: pd.DataFrame, end: str) -> None:
    counts = inside.demand(rows["item"])["users"].to_numpy().reshape(len(rows), -1)
    lines = (
        tables.row(
            tables.cell(row.title),
            tables.spark(own, end),
            tables.cell(f"{row.before:,}"),
            tables.cell(f"{row.lately:,}"),
            is_sure=bool(row.trend),
        )
        for row, own in zip(rows.itertuples(), counts, strict=True)
    )
    tables.show(("Item", "Over time", "Before", "Lately"), lines)


def _genres(inside: Inspection, days: int) -> None:
    rows = inside.trends(by="genre")
    if len(rows := rows[rows["before"] >= FEWEST_FOR_A_GENRE]) < 2:
        return
    rows = rows.loc[rows.index.isin((rows["lately"] - rows["before"]).abs().nlargest(GENRES).index)]
    notes = [f"From {row.before:,} to {row.lately:,}" for row in rows.itertuples()]
    chart = plots.bars(rows["genre"], rows["change"].to_numpy(), f"Change on the {days} days before", notes, "+.0%")
    with st.card("By genre", caption="The sum of its items' users, for the genres that moved most"):
        charts.show(chart.update_xaxes(tickformat="+.0%"), "genres", "The change in demand for each genre")


def _demand(rows: pd.DataFrame, days: int) -> None:
    chart = charts.figure(f"The {text.count(days, 'day')} up to", "Users", height=280, bargap=0.15, margin={"t": 4})
    colours = np.where(rows.index == rows.index[-1], charts.BLUE, charts.faint(charts.BLUE, 0.5))
    chart.add_bar(
        x=rows["until"], y=rows["users"], marker_color=colours, hovertemplate="%{y:,}, to %{x}<extra></extra>"
    )
    chart.update_xaxes(hoverformat="%-d %b %Y").update_yaxes(rangemode="nonnegative")
    if rows["users"].max() < 6:
        chart.update_yaxes(dtick=1)
    charts.show(chart, "demand", "This item's users in each period")
