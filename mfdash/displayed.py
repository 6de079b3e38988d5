"""What gives a data set, a result or a model its summary and its charts in a notebook."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_NOTEBOOK = "mfdash.handover.notebook"  # imported on first use: it knows every such class, and loads Plotly


class Displayed:
    def _repr_html_(self) -> str:
        return import_module(_NOTEBOOK).summary(self)

    def charts(self) -> "dict[str, Figure]":
        """The dashboard's charts of it, as Plotly figures by name."""
        return import_module(_NOTEBOOK).charts(self)
