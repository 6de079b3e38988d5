"""A finished run: the verdict, its figures, and how it was judged."""

import streamlit as st

from mfdash.api.training import Headline, Result
from mfdash.figures.periods import periods_chart
from mfdash.ui import charts, state, text

TOPICS = {"Lists": "New items", "Repeats": "Repeats, judged apart"}


def say(sentences: list[str]) -> None:
    """A verdict, with each sentence's topic in bold."""
    for sentence in sentences:
        topic, colon, rest = sentence.partition(": ")
        st.markdown(f"**{text.literal(topic)}:** {text.literal(rest)}" if colon else text.literal(sentence))


def headline(result: Result) -> None:
    if result.stopped:
        st.info(text.literal(result.stopped), icon=":material/stop:")
    say(state.memo("verdict", lambda: result.verdict))
    if not (headlines := result.headlines):
        return
    for column, (topic, figures) in zip(st.columns(len(headlines)), headlines.items(), strict=True):
        with column.container(border=True, height="stretch", gap="xsmall"):
            st.markdown(f"**{TOPICS.get(topic, topic)}**")
            with st.container(horizontal=True):
                for figure in figures:
                    _tile(figure)
                if figures[0].is_error and "interval" in result.metrics:
                    meaning = "The share of test ratings inside their 90% interval. Near 90% is honest."
                    st.metric("Inside the 90% interval", f"{result.metrics['interval']:.1%}", help=meaning)


def _tile(one: Headline) -> None:
    change = f"{one.figure / one.theirs - 1:+.1%} against {one.rule}" if one.theirs else None
    st.metric(
        one.label, f"{one.figure:.{one.digits}f}", change, "inverse" if one.is_error else "normal", help=one.meaning
    )


def time_line(result: Result) -> None:
    if found := state.memo("periods", result.periods):
        sentence, periods = found
        st.markdown("**What it learned from, and was tested on**")
        st.caption(text.literal(sentence))
        charts.show(periods_chart(periods), "train-periods", sentence)


def method(result: Result) -> None:
    with st.expander("How it was judged, and what was chosen", icon=":material/fact_check:"):
        st.write(text.literal(result.how_judged))
        st.markdown(settings_of(result) + f"  \nTerms: {', '.join(result.terms)}" * bool(result.terms))


def settings_of(result: Result) -> str:
    """In Markdown."""
    run = result.run
    numbers = [f"{label} **{value}**" + f" ({source})" * bool(source) for label, value, source in result.chosen]
    numbers.append(f"Seed **{run.model.settings.seed}**")
    numbers += [f"Time to tune and fit **{text.duration(run.seconds)}**"] * bool(run.seconds)
    return " · ".join(numbers)
