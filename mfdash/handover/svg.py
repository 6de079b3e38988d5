"""The dashboard's line and bar figures, drawn by Matplotlib as plain SVG, so that a report needs no script."""

import io
import threading
from typing import Any

import matplotlib
import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator
from plotly.colors import unlabel_rgb

from mfdash.figures.style import GREY, PALETTE

INCHES, WIDE_INCHES = (4.6, 3.1), (9.2, 2.4)
MOST_TICKS = 6
DASHES = {"dot": ":", "dash": "--"}
STYLE: Any = {
    "svg.fonttype": "none",  # text stays text, which the report's style sheet colours for either theme
    "text.parse_math": False,
    "font.size": 9,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "legend.frameon": False,
}

_styling = threading.Lock()  # Matplotlib's settings are global


def drawn(chart: go.Figure, wide: bool = False) -> Markup:
    with _styling, matplotlib.rc_context(STYLE):
        figure = Figure(WIDE_INCHES if wide else INCHES, layout="constrained")
        plot(chart, figure.subplots())
        if any(trace.type != "bar" or trace.name for trace in chart.data):
            figure.legend(loc="outside upper left", ncols=4 if wide else 2)
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(file := io.StringIO(), format="svg", transparent=True, metadata=blank)
    document = file.getvalue()
    return Markup(document[document.index("<svg") :])


def plot(chart: go.Figure, axes: Axes) -> None:
    for trace in chart.data:
        (_bars if trace.type == "bar" else _line)(trace, axes)
    for level in chart.layout.shapes:
        axes.axhline(level.y0, label=level.name, color=_colour(level.line.color), linestyle=DASHES.get(level.line.dash))
    for name in "xy":
        _axis(chart, name, axes)
    axes.spines[:].set_visible(False)
    axes.tick_params(which="both", length=0)
    axes.grid(axis="y", color=GREY, alpha=0.25)


def _bars(trace: go.Bar, axes: Axes) -> None:
    places = np.asarray(trace.x)
    gap = np.diff(places).min() if places.dtype.kind in "iuf" and len(places) > 1 else 1
    width = 0.8 * gap if trace.width is None else np.timedelta64(int(trace.width), "ms")  # only dates say theirs
    looks = {"label": trace.name, "color": trace.marker.color} if trace.name else {}
    axes.bar(places, np.nan_to_num(np.array(trace.y, float)), width, trace.base, **looks)


def _line(trace: go.Scatter, axes: Axes) -> None:
    axes.plot(
        np.array(trace.x, float),
        np.array(trace.y, float),
        label=trace.name,
        color=_colour(trace.line.color or trace.marker.color),
        linestyle=DASHES.get(trace.line.dash, "-") if "lines" in trace.mode else "",
        linewidth=0.6 * (trace.line.width or 3),
        drawstyle="steps-post" if trace.line.shape == "hv" else "default",
        marker="o" if "markers" in trace.mode else "",
        markersize=4,
    )


def _axis(chart: go.Figure, name: str, axes: Axes) -> None:
    layout, axis = chart.layout[f"{name}axis"], getattr(axes, f"{name}axis")
    axis.set_label_text(layout.title.text)
    if layout.type == "date":
        axis.set_major_formatter(ConciseDateFormatter(axis.get_major_locator(), show_offset=False))
        return
    if layout.type == "log":
        axes.set(**{f"{name}scale": "log"})
        axis.set_minor_locator(NullLocator())
    else:
        whole = layout.type == "category" or not any((np.array(one[name], float) % 1 > 0).any() for one in chart.data)
        axis.set_major_locator(MaxNLocator(MOST_TICKS, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    if layout.range:
        axes.set(**{f"{name}lim": np.power(10.0, layout.range) if layout.type == "log" else layout.range})
    if layout.type != "category":
        axis.set_major_formatter(EngFormatter(sep="") if axis.get_view_interval()[1] >= 1000 else "{x:g}")


def _colour(css: str | None) -> Any:
    if css is None or not css.startswith("rgba"):
        return css
    return tuple(part / 255 for part in unlabel_rgb(css)), float(css.rpartition(",")[2].rstrip(")"))
