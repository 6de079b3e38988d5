"""The dashboard's line and bar figures as plain SVG, so that a report needs no script, and prints."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mfdash.figures.style import PALETTE
from mfdash.handover.markup import Html, joined, tag

WIDTH, HEIGHT = 440, 280
LEFT, RIGHT, TOP, BOTTOM = 62, WIDTH - 12, 8, HEIGHT - 42
MOST_TICKS = 6
DASHES = {"dot": "2 4", "dash": "7 5"}


@dataclass(frozen=True)
class Axis:
    """`low` and `high` are powers of ten on a log axis."""

    low: float
    high: float
    start: float
    stop: float
    log: bool
    whole: bool  # all of its values are whole numbers

    @classmethod
    def of(cls, layout: Any, values: np.ndarray, start: float, stop: float) -> "Axis":
        log, values = layout.type == "log", values[np.isfinite(values)]
        scaled = np.log10(values) if log else values
        margin = 0.03 * np.ptp(scaled) or 0.5
        low, high = layout.range or (scaled.min() - margin * bool(scaled.min()), scaled.max() + margin)
        return cls(low, high, start, stop, log, not (values % 1).any())

    def place(self, values: Any) -> Any:
        share = ((np.log10(values) if self.log else np.asarray(values)) - self.low) / (self.high - self.low)
        return np.round(self.start + share * (self.stop - self.start), 1)

    def ticks(self) -> dict[float, str]:
        if self.log:
            ticks = 10.0 ** np.arange(np.ceil(self.low), np.floor(self.high) + 1)
        else:
            least = max((self.high - self.low) / MOST_TICKS, self.whole)
            steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
            step = steps[steps >= least][0]
            ticks = step * np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1)
        return {tick: _short(tick + 0.0) for tick in ticks}


def drawn(chart: go.Figure, description: str) -> Html:
    """The legend, then the picture."""
    layout, traces = chart.layout, chart.data
    names = list(traces[0].x) if layout.xaxis.type == "category" else None
    xs = [np.arange(len(names), dtype=float) if names else np.array(trace.x, float) for trace in traces]
    ys = [np.array(trace.y, float) for trace in traces]
    across, up = np.concatenate(xs), np.concatenate(ys)
    gap = float(np.diff(xs[0]).min()) if len(xs[0]) > 1 else 1.0
    if traces[0].type == "bar":
        across, up = np.append(across, [across.min() - gap / 2, across.max() + gap / 2]), np.append(up, 0)
    x, y = Axis.of(layout.xaxis, across, LEFT, RIGHT), Axis.of(layout.yaxis, up, BOTTOM, TOP)

    marks, legend = [], []
    for place, trace in enumerate(traces):
        if trace.type == "bar":
            marks += [_bar(x, y, middle, height, 0.4 * gap) for middle, height in zip(xs[0], ys[0], strict=True)]
            continue
        colour = trace.line.color or trace.marker.color or PALETTE[place]
        points = x.place(xs[place]), y.place(ys[place])
        if "lines" in trace.mode:
            marks.append(_line(_path(*points, steps=trace.line.shape == "hv"), colour, trace.line))
        if "markers" in trace.mode:
            marks += [tag("circle", cx=cx, cy=cy, r=3, fill=colour) for cx, cy in zip(*points, strict=True)]
        legend.append(_key(trace.name, colour, trace.line.dash))
    for level in layout.shapes:
        marks.append(_line(f"M{LEFT} {y.place(level.y0)}H{RIGHT}", level.line.color, level.line))
        legend.append(_key(level.name, level.line.color, level.line.dash))

    labels = dict(list(enumerate(names))[:: 1 + len(names) // 7]) if names else x.ticks()
    window = f"{LEFT} 0 {WIDTH - LEFT} {BOTTOM}"  # an inner <svg> clips what leaves the range
    picture = tag(
        "svg",
        *(tag("path.grid", d=f"M{LEFT} {y.place(tick)}H{RIGHT}") for tick in y.ticks()),
        *(tag("text.end", text, x=LEFT - 6, y=round(y.place(tick) + 4, 1)) for tick, text in y.ticks().items()),
        *(tag("text", text, x=x.place(tick), y=BOTTOM + 16) for tick, text in labels.items()),
        tag("text", layout.xaxis.title.text, x=(LEFT + RIGHT) / 2, y=HEIGHT - 6),
        tag("text", layout.yaxis.title.text, transform=f"translate(12 {HEIGHT / 2 - 8}) rotate(-90)"),
        tag("svg", *marks, x=LEFT, width=WIDTH - LEFT, height=BOTTOM, viewBox=window),
        viewBox=f"0 0 {WIDTH} {HEIGHT}",
        role="img",
        aria_label=description,
    )
    return joined(tag("div.legend", *legend), picture)


def _short(number: float) -> str:
    size, suffix = (1e6, "M") if abs(number) >= 1e6 else (1e3, "k") if abs(number) >= 1e3 else (1, "")
    return f"{number / size:,g}{suffix}"


def _bar(x: Axis, y: Axis, middle: float, height: float, half: float) -> Html:
    left, right = x.place([middle - half, middle + half])
    outline = f"M{left} {y.place(0)}V{y.place(np.nan_to_num(height))}H{right}V{y.place(0)}"
    return tag("path", d=outline, fill=PALETTE[0])


def _path(xs: np.ndarray, ys: np.ndarray, steps: bool) -> str:
    """A missing point lifts the pen."""
    known = np.isfinite(xs + ys)
    continues = np.append(False, known[:-1])
    return "".join(
        f"M{x:g} {y:g}" if not goes_on else f"H{x:g}V{y:g}" if steps else f"L{x:g} {y:g}"
        for x, y, goes_on in zip(xs[known], ys[known], continues[known], strict=True)
    )


def _line(path: str, colour: str, line: Any) -> Html:
    dashes = DASHES.get(line.dash)
    return tag(
        "path", d=path, fill="none", stroke=colour, stroke_width=0.8 * (line.width or 3), stroke_dasharray=dashes
    )


def _key(name: str, colour: str, dash: str | None) -> Html:
    pattern = {"dot": "dotted", "dash": "dashed"}.get(dash or "", "solid")
    return tag("span", tag("i", style=f"border-top:3px {pattern} {colour}"), name)
