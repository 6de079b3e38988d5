"""What each attribute does to a user's taste, and each genre to an item."""

from html import escape

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.api.tables import shortened
from mfdash.figures import plots
from mfdash.ui import charts, text, typed
from mfdash.ui.inspect import lacking, names, tables

MOST_TAGS = 40


def show(model: Recommender) -> None:
    if lacking.offered(model, "attributes"):
        return
    effects, labels = model.inspect.attributes(), names.in_space(model.model, "rating")
    st.html(tables.STYLE)
    for of, rows in effects.groupby("of", sort=False):
        noun, owner = ("attribute", "a user") if of == "users" else ("genre", "an item")
        shown = rows.nlargest(MOST_TAGS, "owners").sort_index()
        leaning = shown.filter(like="factor ").to_numpy()
        row, factor = np.unravel_index(np.abs(leaning).argmax(), leaning.shape)
        st.markdown(
            f"The {noun} that matters most is **{text.literal(shown['name'].iloc[row])}**. It moves {owner} "
            f"{leaning[row, factor]:+.2f} standard deviations along **{text.literal(labels[factor])}**."
        )
        with st.card(
            f"What each {noun} does",
            caption="Bias in points of rating; factors in standard deviations, with + for the end named first",
        ):
            st.html(_table(shown, leaning, labels))
        if of == "users":
            _one_attribute(model, shown["name"].to_list(), int(row))
    if model.model.data.has_rows and not (effects["of"] == "users").any():
        st.caption("Add a file of user attributes, such as age or country, on the Data page to see what those do.")


def _table(shown: pd.DataFrame, leaning: np.ndarray, labels: tuple[str, ...]) -> str:
    """HTML, since it takes the theme's text colour and scrolls on a phone, as a chart would not."""
    values = np.column_stack([shown["bias"], leaning])
    reach = np.append(np.abs(values[:, 0]).max(), np.full(len(labels), np.abs(values[:, 1:]).max())) + 1e-12
    head = "".join(f"<th>{escape(shortened(label, 44))}</th>" for label in ("Bias", *labels))
    lines = []
    for tag, row in zip(shown.itertuples(), values, strict=True):
        cells = "".join(
            f'<td class="mf-{"low" if value < 0 else "high"}" style="--ink:{0.75 * abs(value) / most:.2f}">'
            f"{value:+.2f}</td>".replace(">-", ">−")
            for value, most in zip(row, reach, strict=True)
        )
        lines.append(f'<tr><th scope="row">{escape(shortened(tag.name, 32))}</th><td>{tag.owners:,}</td>{cells}</tr>')
    return f'<div class="mf-effects"><table><tr><td></td><th>How many</th>{head}</tr>{"".join(lines)}</table></div>'


def _one_attribute(model: Recommender, attributes: list[str], strongest: int) -> None:
    with st.card("One attribute, item by item", icon=":material/badge:", caption="Other things being equal"):
        key = f"attribute-{model.model.data.digest}"
        moved = model.inspect.attribute_items(st.selectbox("Attribute", attributes, strongest, **typed.kept(key)))
        halves = moved.head(len(moved) // 2), moved[::-1].head(len(moved) // 2)
        for column, verb, rows in zip(st.columns(2), ("raises", "lowers"), halves, strict=True):
            with column:
                st.markdown(f"**What it {verb} most**")
                chart = plots.bars(rows["title"], rows["change"].to_numpy(), "Change in predicted rating")
                charts.show(chart, verb, f"What it {verb} most")
