"""One look for every chart. The colours suit both themes and colour-blind readers (after Okabe and Ito)."""

from typing import Any

import plotly.graph_objects as go

BLUE, ORANGE, GREEN, PINK, SKY = "#3D7FE0", "#E69F00", "#009E73", "#CC79A7", "#56B4E9"
RED, VIOLET, OLIVE, BROWN, GREY = "#D55E00", "#8F6BD9", "#A6A12B", "#A9744F", "#8A93A3"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, VIOLET, OLIVE, BROWN)
POSITIVE, NEGATIVE = BLUE, RED

RIVAL = "#C445D6"  # no preset has it
TEAL, WINE, INDIGO, SAND, LIME = "#2BB5B0", "#B03A62", "#5B5FC7", "#C9A66B", "#6FAF3C"

# Models that are often compared have the colours that are easiest to tell apart.
_MODELS = {
    "blend": BLUE,
    "bayes": ORANGE,
    "ridge-svd": GREEN,
    "ials": PINK,
    "svd": SKY,
    "svd++": RED,
    "als": VIOLET,
    "timesvd++": OLIVE,
    "lfm": BROWN,
    "bpr": WINE,
    "nmf": TEAL,
    "ease": INDIGO,
    "neighbours": LIME,
    "filled-svd": SAND,
}


def colour(model: str | None) -> str:
    """A preset's colour, on every page. Baselines are grey."""
    return _MODELS.get(model or "", GREY)


def faint(colour: str, opacity: float = 0.2) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"


def figure(x: str | None = None, y: str | None = None, height: int = 340, **layout: Any) -> go.Figure:
    """An empty chart with named axes. The page's theme supplies the font, the grid and the background."""
    base = {
        "height": height,
        "template": "none",
        "colorway": PALETTE,
        "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "modebar": {"orientation": "v"},  # clear of the legend
        "hoverlabel": {"namelength": -1},
        "xaxis": {"title": {"text": x}, "automargin": True, "zeroline": False},
        "yaxis": {"title": {"text": y}, "automargin": True, "zeroline": False},
    }
    chart = go.Figure(layout=base)
    return chart.update_layout(**layout) if layout else chart
