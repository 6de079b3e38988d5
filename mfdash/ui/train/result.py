"""A finished run: the verdict, its figures, and how it was judged."""

import numpy as np
import streamlit as st

from mfdash.model.presets import PRESETS, TERMS
from mfdash.model.settings import SPECS
from mfdash.training import verdict
from mfdash.training.run import Run, Split
from mfdash.ui import state, text

FIGURES = {
    "rmse": ("RMSE", "The typical error of a predicted rating. Lower is better."),
    "mae": ("MAE", "The mean size of the error. Lower is better."),
    "precision": ("Precision@10", "The share of a top 10 that the user went on to like."),
    "recall": ("Recall@10", "The share of what the user went on to like that is in their top 10."),
    "ndcg": ("NDCG@10", "How near the top of their list users find what they went on to like, from 0 to 1."),
    "coverage": ("Coverage", "The share of the catalogue that is in anyone's top 10."),
    "novelty": ("Novelty", "How rare the listed items are, in bits: one more means half as popular."),
}


def describe(split: Split) -> str:
    if split.cut is not None:
        rows = f"all rows from {np.datetime64(split.cut, 's').astype('datetime64[D]')}"
    else:
        rows = f"each user's latest {split.share:.0%}" if split.holdout == "latest" else f"a random {split.share:.0%}"
    return rows if split.liked is None else f"{rows}, liked from {split.liked:g}"


def say(sentences: list[str]) -> None:
    """A verdict, with each sentence's topic in bold."""
    parts = (sentence.split(":", 1) for sentence in sentences)
    st.markdown("  \n".join(f"**{text.literal(topic)}:** {text.literal(rest)}" for topic, rest in parts))


def headline(run: Run) -> None:
    if run.stopped:
        st.info("You stopped this run. It kept the best model so far, which is ready to use.", icon=":material/stop:")
    say(state.memo("verdict", lambda: verdict.on_run(run)))
    if run.scores is None:
        return
    figures = run.scores.figures
    with st.container(horizontal=True):
        for metric, (key, rival) in verdict.RIVALS.items():
            if metric in figures and key in run.baselines:
                theirs, (label, meaning) = run.baselines[key].figures[metric], FIGURES[metric]
                change = f"{figures[metric] / theirs - 1:+.1%} against {rival}" if theirs else None
                colour = "inverse" if metric == "rmse" else "normal"
                st.metric(f"Test {label}", f"{figures[metric]:.3f}", change, colour, help=meaning, border=True)  # type: ignore[arg-type]
        if "interval" in figures:
            meaning = "The share of test ratings inside their 90% interval. Near 90% is honest."
            st.metric(
                "Inside the 90% interval", f"{figures['interval']:.1%}", help=meaning, border=True, height="stretch"
            )
        meaning = "To tune and fit the model that was tested."
        st.metric("Training time", text.duration(run.seconds), help=meaning, border=True, height="stretch")


def method(run: Run) -> None:
    settings, rows = run.model.settings, run.rows
    preset = PRESETS[str(settings.model)]
    with st.expander("How it was judged, and what was chosen", icon=":material/fact_check:"):
        if rows:
            st.write(
                f"The test rows are {describe(run.split)}: {rows['test']:,} rows, of which {rows['unseen users']:,} "
                f"have a user and {rows['unseen items']:,} an item that the model never saw. All of them count, and "
                f"lists are ranked over the whole catalogue. Settings were chosen on {rows['validation']:,} validation "
                "rows, never on test rows. Ranges are 95% intervals, from a paired bootstrap over users."
                + ("" if run.stopped else " The model that you keep was then refitted on all rows.")
            )
        numbers = [
            f"{SPECS[name].label} **{value:g}**" + (" (yours)" if getattr(run.asked, name) is not None else "")
            for name in SPECS
            if name in preset.defaults and (value := getattr(settings, name)) is not None
        ]
        terms = [SPECS[term].label.lower() for term in TERMS if getattr(settings, term)]
        st.markdown(
            " · ".join([*numbers, f"Seed **{settings.seed}**"]) + f"  \nTerms: {', '.join(terms) or 'factors alone'}"
        )
