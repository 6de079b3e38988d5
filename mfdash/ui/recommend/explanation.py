"""One item's figures for one person, as waterfalls."""

import pandas as pd
import streamlit as st

from mfdash.api.explaining import Explanation, Histories, Steps
from mfdash.api.recommender import Model
from mfdash.ui import charts, downloads, fragments
from mfdash.ui.inspect import names
from mfdash.ui.recommend import waterfall

MATHS = r"""
With the items' vectors held fixed, a user's vector is linear in their history, so each figure is a plain sum.

- **Rating.** A rated item $j$ adds $(q_i^\top W q_j)\,c_j\,e_j$, where $e_j$ is how far its rating lay above what the
  biases expect, $c_j$ is the confidence in it, and $W = (\sum_j c_j q_j q_j^\top + \Lambda)^{-1}$, with
  $\Lambda$ the penalty. These rows and the next four are the parts of $q_i \cdot p_u$ in the model's formula.
- **Implicit feedback**, **attributes** and **typical taste** are what the model would guess without those ratings.
  Whatever still differs from its real prediction is **not accounted for**: training solves this only roughly.
- **Signals.** A blend's score is the sum of its signals' terms. Each measure that a signal takes is a sum over the
  history, or belongs to the item alone. So a term divides exactly among the history's items, in proportion to what each
  adds to those measures.
- **Interest**, in other models, comes from who touched what. Under `ridge-svd` an item $j$ adds
  $w_j k_j (V_j \cdot q_i)$: its weight in the history, a damping for popular items, and its likeness to this one. Under
  `ials` it adds $(q_i^\top W q_j)\,c_j$. The score is the interest times a power of the **chance of liking** the item;
  that row is what this takes off.
"""


def show(model: Model, person: Histories, item: int, key: str, seen: bool = False) -> None:
    explanation = Explanation(model, person, item, bool(seen))
    by, *others = ways = explanation.ways
    if others:
        by = st.segmented_control(
            "Take it apart",
            ways,
            default=by,
            required=True,
            format_func="By {}".format,
            key=f"{key}-by-{by}",
            label_visibility="collapsed",
        )
    figures = explanation.figures(by, names.of(model) if by == "factor" else None)
    for column, (of, rows) in zip(st.columns(len(figures), gap="medium"), figures.items(), strict=True):
        with column:
            total = rows["contribution"].sum()
            if of == "rating":
                low, high = explanation.interval
                st.markdown(f"**A predicted rating of {total:.2f}**, likely from {low:.1f} to {high:.1f}")
            else:
                st.markdown(f"**A score of {total:#.3g}**, which decides its place in the list")
            if of == "interest" and by == "signal":
                waterfall.of_signals(rows, model.data.kind == "ratings")
                continue
            labels = ("Prediction", "Rating") if of == "rating" else ("Score", "Interest")
            chart = waterfall.waterfall(Steps.of(model, rows), *labels)
            charts.show(chart, f"{key}-{of}", f"The parts that add up to the {of}")

    def every_part() -> None:
        every = pd.concat(figures.values())
        shown = every.drop(columns="item").dropna(axis=1, how="all")
        formats = {"contribution": st.column_config.NumberColumn(format="%+.4f")}
        st.dataframe(shown, hide_index=True, column_config=formats, placeholder="", alt="Every part of the explanation")
        downloads.table("Download these rows", "explanation.csv", every.copy, key=f"{key}-download")
        st.markdown(MATHS)

    fragments.expander("Every part, and the maths", every_part, key=f"{key}-parts")
