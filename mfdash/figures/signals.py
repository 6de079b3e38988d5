"""What each signal of a blend is worth, as bars."""

import pandas as pd
import plotly.graph_objects as go

from mfdash.figures.style import BLUE, ORANGE, figure

LISTS = {"new": ("New items", BLUE), "repeats": ("With repeats", ORANGE)}


def worth_chart(table: pd.DataFrame) -> go.Figure:
    lists = [name for name in LISTS if table[name].notna().any()]
    height = 90 + (12 + 16 * len(lists)) * len(table)
    chart = figure("Share of NDCG@10 lost without it", height=height, bargap=0.25, showlegend=len(lists) > 1)
    for name in lists:
        chart.add_bar(
            x=table[name],
            y=table["signal"].str.capitalize(),
            orientation="h",
            name=LISTS[name][0],
            marker={"color": LISTS[name][1], "cornerradius": 3},
            text=["" if pd.isna(share) else f"{share:z.1%}".replace("-", "−") for share in table[name]],
            textposition="outside",
            constraintext="none",
            cliponaxis=False,
            hovertext=table["meaning"].str.capitalize(),
            hoverinfo="text+name",
        )
    low, high = min(table[lists].min(axis=None), 0), max(table[lists].max(axis=None), 0.01)
    room = 0.14 * (high - low)
    chart.update_xaxes(tickformat=".1~%", range=[low - room * (low < 0), high + room], zeroline=True, fixedrange=True)
    return chart.update_yaxes(autorange="reversed", showgrid=False, fixedrange=True)
