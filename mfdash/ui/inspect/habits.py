"""What follows what, and what people come back for."""

import pandas as pd
import streamlit as st

from mfdash.api.inspection import ANONYMOUS_FROM, FEWEST_USERS
from mfdash.api.recommender import Recommender
from mfdash.figures import plots
from mfdash.ui import charts, downloads, pickers, state, text
from mfdash.ui.inspect import lacking, tables

LISTED = 12
MOST_POINTS = 400
CLEAREST = "The clearest pairs. Visits with more than 50 new items are not counted"
SEQUENCES = """
A user's events of one time are a moment, such as an order. A pair counts the users who took the first item for the
first time at one moment, and the second for the first time at their very next. Chance would give each item its overall
share of all that is taken next. A pair is clear if a Poisson test rejects that, allowing for the number of pairs that
there could be. Moments of more than 50 new items are left out, and so are pairs of fewer than {fewest} users. Items
that appeal to the same people, or sell in the same weeks, follow each other too, so this shows what happens, and not
why.
"""
REPEATS = """
A user came back for an item if they took it on two different {visits}, less what they returned. Items are ordered by
the least that their true share is likely to be, so two users out of two don't lead. A new item has had less time to be
taken again.
"""


def sequences(model: Recommender) -> None:
    if lacking.offered(model, "sequences"):
        return
    table, fewest = (
        model.inspect.sequences(),
        FEWEST_USERS if state.shows_users() else ANONYMOUS_FROM,
    )
    clear = table[table["clear"]]
    if clear.empty:
        st.markdown("No item follows another more often than chance would give.")
    else:
        first = clear.iloc[0]
        st.markdown(
            f"Of the {first['came_back']:,} users who took **{text.literal(first['title'])}** and came back, "
            f"**{first['share']:.0%}** took **{text.literal(first['next_title'])}** next, which is "
            f"{first['lift']:,.0f} times what chance would give. "
            f"In all, {text.count(len(clear), 'pair')} stand{'s' * (len(clear) == 1)} out."
        )
        with st.card("What follows what", icon=":material/conversion_path:", caption=CLEAREST):
            _pairs(clear.head(LISTED))
    st.html(tables.STYLE)
    if len(table):
        _around_an_item(model, table, fewest)
        downloads.table("Every pair", "sequences.csv", table.copy)
    with st.expander("The method"):
        st.markdown(SEQUENCES.format(fewest=fewest))


def _around_an_item(model: Recommender, table: pd.DataFrame, fewest: int) -> None:
    with st.card("Before and after an item", icon=":material/search:", caption="Faint rows may be chance"):
        if (item := pickers.item(model.model.data)) is None:
            return
        rows = pd.concat(table[table[side] == item].head(LISTED // 2) for side in ("item", "next_item"))
        if rows.empty:
            st.write(f"No other item came just before or after this one for {fewest} users or more.")
        else:
            _pairs(rows)


def _pairs(rows: pd.DataFrame) -> None:
    lines = (
        tables.row(
            tables.cell(row.title),
            tables.cell(f"→ {row.next_title}", "mf-text"),
            tables.cell(f"{row.users:,} of {row.came_back:,}", "mf-wide"),
            tables.share(row.share),
            tables.cell(f"{row.lift:,.{int(row.lift < 10)}f}", "mf-wide"),
            is_sure=row.clear,
        )
        for row in rows.itertuples()
    )
    kinds = {"Next": "mf-text", "Users": "mf-wide", "Times chance": "mf-wide"}
    tables.show(("First", "Next", "Users", "Share", "Times chance"), lines, kinds)


def repeats(model: Recommender) -> None:
    if lacking.offered(model, "repeats"):
        return
    table = model.inspect.repeats()
    unit = table.attrs["unit"]
    if table.empty:
        st.markdown("No item has been taken again by enough users to show.")
        return
    first = table.iloc[0]
    st.markdown(
        f"What people most surely come back for is **{text.literal(first['title'])}**: **{first['share']:.0%}** of its "
        f"{text.count(first['users'], 'user')} took it again, typically after {text.count(first['gap'], unit)}."
    )
    _rhythms(table.nlargest(MOST_POINTS, "came_back"), unit)
    st.html(tables.STYLE)
    lines = (
        tables.row(
            tables.cell(row.title),
            tables.cell(f"{row.came_back:,} of {row.users:,}", "mf-wide"),
            tables.share(row.share),
            tables.cell(text.count(row.gap, unit)),
        )
        for row in table.head(LISTED).itertuples()
    )
    with st.card("What people come back for", icon=":material/replay:"):
        tables.show(("Item", "Users who came back", "Share", "Median gap"), lines, {"Users who came back": "mf-wide"})
    downloads.table("Every item's repeats", "repeats.csv", table.copy)
    with st.expander("The method"):
        st.markdown(REPEATS.format(visits=f"{unit}s"))


def _rhythms(rows: pd.DataFrame, unit: str) -> None:
    chart = charts.figure(f"Median {unit}s until it is taken again", "Users who came back", margin={"t": 4})
    chart.add_scatter(
        x=rows["gap"],
        y=rows["share"],
        mode="markers",
        marker={"size": plots.diameters(rows["users"].to_numpy()), "color": charts.faint(charts.BLUE, 0.5)},
        hovertext=[
            f"{text.hover(row.title)}<br>{row.came_back:,} of {row.users:,} users, after {text.count(row.gap, unit)}"
            for row in rows.itertuples()
        ],
        hoverinfo="text",
    )
    chart.update_xaxes(rangemode="tozero").update_yaxes(tickformat=".0%", rangemode="tozero")
    with st.card("How many, and how soon", caption="The most repeated items, larger where more users have them"):
        charts.show(chart, "rhythms", "The share of each item's users who came back, against how soon")
