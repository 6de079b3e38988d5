"""One item's figures for one person, as waterfalls."""

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.inspect.by_factor import explain_by_factor
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.recommend.explain import explain
from mfdash.recommend.steps import Steps, condensed
from mfdash.ui import charts
from mfdash.ui.inspect import names
from mfdash.ui.recommend.waterfall import waterfall

MOST_ROWS = 300  # of a history, for each figure
MATHS = r"""
With the items' vectors held fixed, a user's vector is linear in their history, so each figure is a plain sum.

- **Rating.** A rated item $j$ adds $(q_i^\top W q_j)\,c_j\,e_j$, where $e_j$ is how far its rating lay above what the
  biases expect, $c_j$ is the confidence in it, and $W = (\sum_j c_j q_j q_j^\top + \Lambda)^{-1}$, with
  $\Lambda$ the penalty. These rows and the next four are the parts of $q_i \cdot p_u$ in the model's formula.
- **Implicit feedback**, **attributes** and **typical taste** are what the model would guess without those ratings.
  Whatever still differs from its real prediction is **not accounted for**: training solves this only roughly.
- **Interest** comes from who touched what. Under `ridge-svd` an item $j$ adds $w_j k_j (V_j \cdot q_i)$: its weight in
  the history, a damping for popular items, and its likeness to this one. Under `ials` it adds $(q_i^\top W q_j)\,c_j$.
  The score is the interest times a power of the **chance of liking** the item; that row is what this takes off.
"""


def show(model: Model, person: Histories, item: int, key: str) -> None:
    ways = ["By history", "By factor"]
    way = st.segmented_control(
        "Take it apart", ways, default=ways[0], required=True, key=f"{key}-by", label_visibility="collapsed"
    )
    rows = explain(model, person, item) if way == ways[0] else explain_by_factor(model, person, item, names.of(model))
    figures = dict(tuple(rows.groupby("of", sort=True)))
    for column, (of, parts) in zip(st.columns(len(figures), gap="medium"), figures.items(), strict=True):
        with column:
            total, steps = parts["contribution"].sum(), Steps.of(model, parts)
            if of == "rating" and model.predictor is not None:
                _, low, high = model.predictor.interval(person, np.array([0]), np.array([item]))[:, 0]
                st.markdown(f"**A predicted rating of {total:.2f}**, likely from {low:.1f} to {high:.1f}")
            else:
                st.markdown(f"**A score of {total:#.3g}**, which decides its place in the list")
            chart = waterfall(steps, *(("Prediction", "Rating") if of == "rating" else ("Score", "Interest")))
            charts.show(chart, f"{key}-{of}", f"The parts that add up to the {of}")
    with st.expander("Every part, and the maths"):
        shown = (
            pd.concat(condensed(parts, MOST_ROWS) for parts in figures.values())
            .drop(columns="item")
            .dropna(axis=1, how="all")
        )
        formats = {"contribution": st.column_config.NumberColumn(format="%+.4f")}
        st.dataframe(shown, hide_index=True, column_config=formats, placeholder="", alt="Every part of the explanation")
        st.markdown(MATHS)
