"""The factors, each with its name and the well-known items at its ends."""

from html import escape

import pandas as pd
import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.figures import plots
from mfdash.ui import charts, fragments, state, text, typed
from mfdash.ui.inspect import lacking, names, tables

MEANINGS = {"rating": "What people like", "interest": "What people choose"}
MATHS = r"""
Factors are defined only up to rotation: $p \cdot q = (T^{-1} p) \cdot (T^\top q)$ for any invertible $T$. Here $T$
finds the principal axes of $p \cdot q$, weighting items by their popularity, and then applies varimax to the leading
ones, so that each has a few strong items. No prediction changes. The ends hold only well-known items, and a suggested
name comes from the genres that correlate most with the factor, or from what the titles at its ends share.
"""


def choose_space(model: Recommender) -> str:
    if len(offered := model.inspect.spaces) == 1:
        return offered[0]
    return st.segmented_control(
        "Factors of",
        offered,
        default=offered[0],
        required=True,
        format_func=MEANINGS.__getitem__,
        help="Likes are learned from the ratings, and choices from who touched what.",
        **typed.kept("space"),
    )


def show(model: Recommender) -> None:
    if lacking.offered(model, "factors"):
        return
    answer, space = st.container(), choose_space(model)
    variance, ends = model.inspect.factors(space)["variance"].to_numpy(), model.inspect.factor_ends(space)
    labels = names.in_space(model.model, space)
    differ = "tastes" if space == "rating" else "choices"
    answer.markdown(
        f"What most sets people's {differ} apart is **{text.literal(labels[0])}**. "
        f"The {text.count(len(labels), 'factor')} below explain{'s' * (len(labels) == 1)} "
        f"**{variance.sum():.0%}** of the differences that the model sees."
    )
    charts.show(plots.factor_bars(labels, variance), "variance", "The variance that each factor explains")
    st.html(tables.STYLE)
    grid = st.grid(2, min_column_width=380)
    for place, label in enumerate(labels):
        caption = f"Factor {place + 1} · {variance[place]:.1%} of the variance"
        with grid.card(text.literal(label), caption=caption) as card:
            st.html(_ends(ends[ends["factor"] == place + 1]))
            if not state.read_only():
                with card.header_extras.popover("Rename", icon=":material/edit:", type="tertiary"):
                    _rename_box(space, place, label)
    fragments.expander("The maths", lambda: st.markdown(MATHS))


def _rename_box(space: str, place: int, label: str) -> None:
    run = state.visit().run
    key = f"name-{run and run.id}-{space}-{place}-{label}"
    st.text_input(
        f"Name of factor {place + 1}",
        label,
        max_chars=100,
        key=key,
        help="Clear it to get the suggested name back.",
        on_change=lambda: names.rename(space, place, st.session_state[key]),
    )


def _ends(rows: pd.DataFrame) -> str:
    longest, columns = rows["loading"].abs().max() or 1, []
    for side, own in rows.groupby("end"):
        entries = "".join(
            f'<div class="mf-end-item" style="--fill:{abs(row.loading) / longest:.0%}" '
            f'title="{escape(row.title)}: {row.loading:+.2g}">{escape(row.title)}</div>'
            for row in own.itertuples()
        )
        columns.append(f'<div class="mf-{side}"><div class="mf-end-name">{side} end</div>{entries}</div>')
    return f'<div class="mf-ends">{"".join(columns)}</div>'
