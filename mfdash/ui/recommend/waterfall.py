"""A sum drawn as steps."""

from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mfdash.api.explaining import Steps, signal_sums
from mfdash.api.signals import MEANINGS
from mfdash.api.tables import shortened
from mfdash.ui import charts, text

MOST_ITEMS = 1000  # drawn under one signal
DECIMALS = 3


def of_signals(rows: pd.DataFrame, shows_ratings: bool) -> None:
    """A step for each signal, which opens into the history's items. It is HTML, so that opening one needs no rerun."""
    steps, sums = Steps.of_signals(rows), signal_sums(rows)
    low, width = steps.scale

    def step(label: str, start: float, end: float, figure: str, tag: str = "div", kind: str = "") -> str:
        span = f"left:{(min(start, end) - low) / width:.2%};width:{abs(end - start) / width:.2%}"
        bar = f'<span class="mf-track"><i class="{"mf-down" * bool(end < start)}" style="{span}"></i></span>'
        return f'<{tag} class="mf-step {kind}">{label}{bar}<span>{figure}</span></{tag}>'

    def shares(own: pd.DataFrame, start: float) -> str:
        shown, lines = own.loc[own["contribution"].abs().nlargest(MOST_ITEMS).index], []
        for row in shown.itertuples():
            title = escape(row.title) + (f" · {row.value:g}" if shows_ratings and pd.notna(row.value) else "")
            figure = steps.spelled(row.contribution, "+", DECIMALS + 1)
            left, right = np.clip([start, start + row.contribution], low, low + width)
            lines.append(step(f'<span title="{title}">{title}</span>', left, right, figure))
            start += row.contribution
        note = f"<p>These are the {len(shown):,} largest. The download has them all.</p>" * (len(own) > len(shown))
        return f'<div class="mf-shares" tabindex="0">{"".join(lines)}{note}</div>'

    lines, amounts = [], steps.rounded(DECIMALS)
    for name, start, end, amount in zip(sums.index, steps.starts, steps.ends, amounts, strict=True):
        own, figure = rows[(rows["source"] == name) & rows["item"].notna()], steps.spelled(amount, "+", DECIMALS)
        about = MEANINGS.get(name, "").capitalize() + f" · {text.count(len(own), 'item')}" * (len(own) > 0)
        label = f"<span>{escape(name.capitalize())}<small>{about}</small></span>"
        if len(own):
            lines.append(f"<details>{step(label, start, end, figure, 'summary')}{shares(own, start)}</details>")
        else:
            lines.append(step(label, start, end, figure))
    total = step("<span>Score</span>", 0, steps.ends[-1], steps.spelled(amounts.sum(), "", DECIMALS), kind="mf-total")
    st.html(Path(__file__).with_suffix(".css"))
    st.html(f'<div class="mf-fall">{"".join(lines)}{total}</div>')
    notes = ["Click a signal to see the items behind it."] * bool(rows["item"].notna().any())
    if sums.get("popular", 0) * sums.get("trend", 0) < 0:
        notes.append("Trend and popular overlap, so one takes back part of the other.")
    st.caption(" ".join(notes))


def waterfall(steps: Steps, total: str, axis: str) -> go.Figure:
    labels, amounts, starts, ends = steps.labels, steps.amounts, steps.starts, steps.ends
    places, first, (low, width) = np.arange(len(labels) + 1), int(steps.from_mean), steps.scale
    chart = charts.figure(axis, height=70 + 27 * len(places), showlegend=False, bargap=0.3, margin={"t": 4, "r": 56})
    chart.add_scatter(
        x=[x for end in ends for x in (end, end, None)],
        y=[y for place in places[:-1] for y in (place, place + 1, None)],
        mode="lines",
        line={"color": charts.faint(charts.GREY, 0.6), "width": 1},
        hoverinfo="skip",
    )
    chart.add_bar(
        x=amounts[first:],
        base=starts[first:],
        y=places[first:-1],
        orientation="h",
        marker={"color": np.where(amounts[first:] < 0, charts.NEGATIVE, charts.POSITIVE), "cornerradius": 2},
        hovertext=[f"{text.hover(label)}: {amount:+.4g}" for label, amount in zip(labels, amounts, strict=True)][
            first:
        ],
        hoverinfo="text",
    )
    chart.add_scatter(
        x=np.maximum(ends, starts)[first:],
        y=places[first:-1],
        mode="text",
        text=[" " + steps.spelled(amount, "+") for amount in amounts[first:]],
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
    )
    points = [0, -1] if first else [-1]
    chart.add_scatter(
        x=ends[points],
        y=places[points],
        mode="markers+text",
        marker={"symbol": "diamond", "size": 13, "color": [charts.GREY, charts.GREEN][-len(points) :]},
        text=[f" <b>{steps.spelled(end)}</b>" for end in ends[points]],
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
    )
    ticks = [*(text.hover(shortened(label, 38)) for label in labels), f"<b>{total}</b>"]
    chart.update_yaxes(tickvals=places, ticktext=ticks, range=[places[-1] + 0.6, -0.6], showgrid=False, fixedrange=True)
    return chart.update_xaxes(range=[low - 0.06 * width, low + 1.06 * width], showgrid=True, fixedrange=True)
