"""What each signal of a blend is worth on this data, and the blend's formula."""

from collections.abc import Container

import streamlit as st

from mfdash.api import signals
from mfdash.api.recommender import Recommender, Run
from mfdash.figures.signals import worth_chart
from mfdash.ui import charts, fragments, text
from mfdash.ui.train.formula import DIM

TERM = (
    r"f_s(u, i) = \big(1 + g_s \cdot c_{ui}\big)_+ "
    r"\sum_k \big(a_{sk} \log(1 + 10\, z_{sk}) + b_{sk} \log(1 + z_{sk})\big)"
)
SYMBOLS = r"""
- $z_{sk}$ is one measure that the signal $s$ takes of the user $u$ and the item $i$, such as the item's users of the
  last 4 days, over a value that counts as high. `next` and `liking` have curves of their own.
- $c_{ui}$ is the context: how long the user's history is, how long they have been away, and whether they have the item.
- The weights $a$, $b$ and $g$ are learned together on the validation rows. Lists of new items have one set, and lists
  with repeats another. A signal that is crossed out has none.
"""


def blend_formula(used: Container[str]) -> str:
    """In LaTeX, with these signals lit and the rest dimmed."""
    terms = {name: rf"f_\text{{{name}}}" for name in signals.MEANINGS}
    lit = (
        rf"\textcolor{{{charts.BLUE}}}{{{term}}}" if name in used else rf"\textcolor{{{DIM}}}{{\cancel{{{term}}}}}"
        for name, term in terms.items()
    )
    return r"\text{score}_{ui} = " + " + ".join(lit)


def show(run: Run) -> None:
    if not signals.has_signals(model := Recommender(run.model, run)):
        return
    worth = signals.worth(model)
    with st.card("What each signal is worth", icon=":material/tune:"):
        st.markdown("\n\n".join(map(text.literal, worth.sentences)))
        if len(worth.measured) > 1:
            charts.show(worth_chart(worth.measured), "signal-worth", "What the lists lose without each signal")
            st.caption(signals.METHOD)

        def formula() -> None:
            st.markdown(rf"$\displaystyle {blend_formula(set(worth.table['signal']) - set(worth.left_out['signal']))}$")
            lines = (
                f"- **{row.signal}**: {row.meaning}."
                + f" :gray[Not used. {text.literal(row.why)}]" * (row.status != "used")
                for row in worth.table.itertuples()
            )
            st.markdown("\n".join(lines))
            st.markdown(rf"$\displaystyle {TERM}$")
            st.markdown(SYMBOLS)

        fragments.expander("The signals, and the formula", formula)
