"""A finished run: the verdict, its figures, and how it was judged."""

import streamlit as st

from mfdash.evaluation import verdict
from mfdash.evaluation.method import FIGURES, chosen_numbers, on_method
from mfdash.evaluation.run import Run
from mfdash.models.presets import TERMS
from mfdash.models.settings import SPECS
from mfdash.ui import state, text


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
        for metric in verdict.TOPICS:
            if rule := verdict.best_rule(run, metric):
                rival, theirs, (label, meaning) = rule[0], rule[1].figures[metric], FIGURES[metric]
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
    settings = run.model.settings
    with st.expander("How it was judged, and what was chosen", icon=":material/fact_check:"):
        if run.rows:
            st.write(on_method(run))
        numbers = [f"{label} **{value}**" + " (yours)" * yours for label, value, yours in chosen_numbers(run)]
        terms = [SPECS[term].label.lower() for term in TERMS if getattr(settings, term)]
        st.markdown(
            " · ".join([*numbers, f"Seed **{settings.seed}**"]) + f"  \nTerms: {', '.join(terms) or 'factors alone'}"
        )
