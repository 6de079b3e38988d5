"""What each attribute does to a user's taste, and each genre to an item."""

from html import escape

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.data.ids import shortened
from mfdash.inspect.attributes import ANONYMOUS_FROM, Effects, effects, moved_items
from mfdash.models.model import Model
from mfdash.ui import charts, state, text
from mfdash.ui.inspect import factors, lacking, names, plots

MOST_TAGS = 40


def show(model: Model) -> None:
    of_users, of_items = effects(model, "users"), effects(model, "items")
    if of_users is None and of_items is None:
        lacking.offer(model, "attributes", "attribute terms")
        return
    labels = names.in_space(model, "rating")
    st.html(factors.STYLE)
    for found, tags, noun in ((of_users, model.data.user_tags, "attribute"), (of_items, model.data.item_tags, "genre")):
        if found is None:
            continue
        shown = np.sort(np.argsort(-found.owners, kind="stable")[:MOST_TAGS])
        if found is of_users and not state.shows_users():
            shown = shown[found.owners[shown] >= ANONYMOUS_FROM]
        if not len(shown):
            continue
        row, factor = np.unravel_index(np.abs(found.leaning[shown]).argmax(), found.leaning[shown].shape)
        st.markdown(
            f"The {noun} that matters most is **{text.literal(tags.names[shown[row]])}**. It moves "
            f"{'a user' if found is of_users else 'an item'} {found.leaning[shown[row], factor]:+.2f} standard "
            f"deviations along **{text.literal(labels[factor])}**."
        )
        with st.card(
            f"What each {noun} does",
            caption="Bias in points of rating; factors in standard deviations, with + for the end named first",
        ):
            st.html(_table(found, shown, tags.names, labels))
        if found is of_users:
            _one_attribute(model, found, shown, int(row))
    if of_users is None:
        st.caption("Add a file of user attributes, such as age or country, on the Data page to see what those do.")


def _table(found: Effects, shown: np.ndarray, tags: pd.Index, labels: tuple[str, ...]) -> str:
    """HTML, since it takes the theme's text colour and scrolls on a phone, as a chart would not."""
    values = np.column_stack([found.bias[shown], found.leaning[shown]])
    reach = np.append(np.abs(values[:, 0]).max(), np.full(len(labels), np.abs(values[:, 1:]).max())) + 1e-12
    head = "".join(f"<th>{escape(shortened(label, 44))}</th>" for label in ("Bias", *labels))
    lines = []
    for tag, row in zip(shown, values, strict=True):
        cells = "".join(
            f'<td class="mf-{"low" if value < 0 else "high"}" style="--ink:{0.75 * abs(value) / most:.2f}">'
            f"{value:+.2f}</td>".replace(">-", ">−")
            for value, most in zip(row, reach, strict=True)
        )
        lines.append(
            f'<tr><th scope="row">{escape(shortened(tags[tag], 32))}</th><td>{found.owners[tag]:,}</td>{cells}</tr>'
        )
    return f'<div class="mf-effects"><table><tr><td></td><th>How many</th>{head}</tr>{"".join(lines)}</table></div>'


def _one_attribute(model: Model, found: Effects, shown: np.ndarray, strongest: int) -> None:
    data = model.data
    with st.card("One attribute, item by item", icon=":material/badge:", caption="Other things being equal"):
        tag = st.selectbox(
            "Attribute", shown.tolist(), strongest, lambda at: data.user_tags.names[at], key=f"attribute-{data.digest}"
        )
        change, raised, lowered = moved_items(model, found.vectors[tag])
        for column, verb, items in zip(st.columns(2), ("raises", "lowers"), (raised, lowered), strict=True):
            with column:
                st.markdown(f"**What it {verb} most**")
                charts.show(
                    plots.bars(data.labels[items], change[items], "Change in predicted rating"),
                    verb,
                    f"What it {verb} most",
                )
