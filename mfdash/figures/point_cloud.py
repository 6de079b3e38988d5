"""The map of items, on ECharts' canvas. For so many points Plotly would need WebGL, which is slow to start.

Rows have the columns of `Inspection.item_map`. ECharts draws users' text as text.
"""

from typing import Any

import numpy as np
import pandas as pd

from mfdash.data.ids import shortened
from mfdash.figures import plots, style

Series = dict[str, Any]

MARK, INK = "#FFC400", "#1B2333"  # no genre has these colours
COLOURS = (*style.PALETTE, "#E0457B", "#2AB7B0", "#7CC242")
DIAMETERS = np.array([3.5, 6, 10, 15, 22])  # points of one colour and size are drawn as one path
NAMED = 14


def chart(series: list[Series], axes: list[str]) -> dict[str, Any]:
    """Without titles, the axes are hidden."""
    axis = {"type": "value", "scale": True, "show": bool(axes[0]), "nameLocation": "middle", "nameGap": 32}
    axis |= {"axisLine": {"show": False, "onZero": False}}
    tools = {"dataZoom": {"filterMode": "none"}, "saveAsImage": {"name": "mfdash", "pixelRatio": 2}}
    return {
        "animation": False,
        "grid": {"left": 8, "right": 8, "top": 64, "bottom": 8},
        "legend": {
            "data": list(dict.fromkeys(one["name"] for one in reversed(series) if "name" in one)),
            "type": "scroll",
            "top": 0,
            "left": 0,
            "itemWidth": 12,
        },
        "toolbox": {"top": 26, "right": 0, "feature": tools},
        "tooltip": {"trigger": "item", "confine": True},
        "xAxis": axis | {"name": axes[0], "splitLine": {"show": False}},
        "yAxis": axis | {"name": axes[1]},
        "series": series,
    }


def cloud(rows: pd.DataFrame, noun: str) -> list[Series]:
    genres = rows["genre"].fillna("")
    colours = dict(zip(sorted(set(genres) - {""}), COLOURS, strict=False))
    sizes = DIAMETERS[np.abs(plots.diameters(rows["users"].to_numpy(), 3)[:, None] - DIAMETERS).argmin(axis=1)]
    points, series = np.array(_points(rows), object), []
    groups = rows.groupby([genres.to_numpy(object), sizes]).indices
    for genre, size in sorted(groups, key=lambda group: (bool(group[0]), group[1])):  # the best known on top
        colour = colours.get(genre, style.GREY if colours else style.BLUE)
        looks = {"symbolSize": size, "itemStyle": {"color": colour, "opacity": 0.3 if colour == style.GREY else 0.75}}
        looks |= {"name": genre or "Other"} if colours else {}
        data = points[groups[genre, size]].tolist()
        series.append(_scatter(data, noun) | looks | {"large": True, "largeThreshold": 1, "progressive": 0})
    return series


def rings(rows: pd.DataFrame, noun: str, name: str, colour: str, size: int) -> Series:
    outline = {"color": "transparent", "borderColor": colour, "borderWidth": size / 8, "opacity": 1}
    return _scatter(_points(rows), noun) | {"name": name, "symbolSize": size, "itemStyle": outline}


def pin(spot: np.ndarray, name: str) -> Series:
    looks = {"symbol": "pin", "symbolSize": 40, "itemStyle": {"color": MARK, "borderColor": INK, "opacity": 1}}
    return {"type": "scatter", "name": name, "data": [spot.tolist()], "tooltip": {"formatter": "{a}"}, "z": 5} | looks


def titles(drawn: pd.DataFrame, candidates: pd.DataFrame) -> Series:
    """Those of the first candidates that don't crowd each other."""
    room = np.ptp(drawn[["x", "y"]].head(500).to_numpy(), axis=0) * [0.24, 0.09]
    points, named = candidates[["x", "y"]].head(40 * NAMED).to_numpy(), list[int]()
    for place, point in enumerate(points):
        if len(named) < NAMED and (np.abs(points[named] - point) >= room).any(axis=1).all():
            named.append(place)
    data = [{"value": points[at].tolist(), "name": shortened(candidates["title"].iloc[at], 28)} for at in named]
    label = {"show": True, "formatter": "{b}", "position": "top", "distance": 10, "padding": [2, 4], "fontSize": 11}
    label |= {"color": "white", "backgroundColor": style.faint(INK, 0.72), "opacity": 1, "textBorderWidth": 0}
    looks = {"symbolSize": 1, "label": label, "labelLayout": {"hideOverlap": True}, "silent": True, "z": 4}
    return {"type": "scatter", "data": data} | looks


def _points(rows: pd.DataFrame) -> list[tuple]:
    x, y = (rows[axis].to_numpy(float).round(6).tolist() for axis in "xy")
    return list(zip(x, y, rows["title"].to_list(), map("{:,}".format, rows["users"].to_list()), strict=True))


def _scatter(points: list, noun: str) -> Series:
    return {"type": "scatter", "data": points, "tooltip": {"formatter": f"{{@[2]}}<br>{{@[3]}} {noun}"}}
