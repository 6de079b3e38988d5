"""The Train form. Its fields derive from the declared settings and presets."""

from typing import Any

import streamlit as st

from mfdash.api import planning
from mfdash.api.planning import Cost, Dataset, ModelOptions, Plan
from mfdash.errors import InputError
from mfdash.ui import arrival, fragments, jobs, state, text, typed
from mfdash.ui.train import fields, formula, testing
from mfdash.ui.train.signals import blend_formula

BASELINE = "a baseline…"
RANKINGS = {"interest": "Interest × chance of liking", "rating": "Predicted rating alone"}


@fragments.fragment  # so that a choice does not wait for the results above it
def show(data: Dataset, first: bool, training: bool) -> None:
    """Keys carry the data set's id, so that new data starts from the defaults."""
    key = f"train-{data.digest}"
    action, complaint = st.container(horizontal=True, vertical_alignment="center"), st.container()
    with st.container(border=True):
        model = _model(data, key)
        signals, ratings = st.container(), st.container()
        with st.expander("Advanced", icon=":material/tune:"):
            base, numbers = st.container(), st.container()
            st.divider()
            given: dict[str, Any] = {"model": model} | testing.choose(data, key)
            holdout = given.get("holdout")
            options = state.data_memo(("options", model, holdout), lambda: planning.options(data, model, holdout))
            with signals:
                summed = st.container()
                given |= fields.switches(options.signals, f"{key}-{model}")
                if on := [one.name for one in options.signals if given.get(one.name, one.is_default)]:
                    summed.markdown(f"${blend_formula(on)}$", text_alignment="center")
            with base if options.signals else ratings:
                if options.signals:
                    st.caption(f"The blend is built on **{options.base}**, and these settings are that model's.")
                shown = st.container(gap="xsmall")
                given |= fields.switches(options.terms, f"{key}-{model}")
                symbols = st.container()
            with numbers:
                given |= _numbers(model, options, f"{key}-{model}") | _others(data, options, key)
            outcome = st.container()
            plan, refusal = _planned(data, given)
            clicked = jobs.button("Train with these settings", "train-set", disabled=training or not plan)
    with action:
        kind = "primary" if first else "secondary"
        clicked |= jobs.button("Train", "train-go", type=kind, disabled=training or not plan, width=160)
    if plan is None:
        for place in (complaint, outcome):
            with place:
                text.error(refusal)
        return
    for line in (lines := formula.lines(plan.settled, options)):
        shown.markdown(f"${line}$", text_alignment="center")
    if lines:
        with symbols:
            fragments.expander(
                "What the symbols mean", lambda: st.markdown(formula.key(options)), ":material/function:"
            )
    for place in (action, outcome):
        place.caption(text.literal(f"It will be tested on {plan.test_rows}. {forecast(plan.cost)}"))
    if clicked:
        with complaint, text.errors():
            jobs.train(plan.asked, plan.split, given.get("test"))
            arrival.again()
            st.rerun()


def forecast(cost: Cost) -> str:
    memory = f", and {text.size(cost.bytes)} of memory" if cost.bytes > 2e8 else ""
    return f"It will take roughly {text.duration(max(round(cost.seconds), 1))}{memory}."


def _planned(data: Dataset, given: dict[str, Any]) -> tuple[Plan | None, str]:
    if "test" in given and given["test"] is None:
        return None, "Add your test file under Advanced, or choose other rows to test on."
    try:
        plan = planning.plan(data, **given)
        state.limits().check(plan.asked)
        state.limits().check_time(plan.cost.seconds)
    except InputError as refusal:
        return None, str(refusal)
    return plan, ""


def _model(data: Dataset, key: str) -> str:
    """The baselines wait behind one choice of their own."""
    models, baselines = state.data_memo("models", lambda: (planning.models(data), planning.models(data, True)))
    names = [option.name for option in models]
    pills: Any = st.pills
    model = pills("Model", [*names, BASELINE], default=names[0], required=True, **typed.kept(key))
    if model == BASELINE:
        names = [option.name for option in baselines]
        first = "trending" if "trending" in names else names[0]
        model = pills("Baseline", names, default=first, required=True, **typed.kept(f"{key}-rule"))
    st.caption(next(option.help for option in models + baselines if option.name == model))
    return model


def _numbers(model: str, options: ModelOptions, key: str) -> dict[str, Any]:
    if not (numbers := options.numbers):
        return {}
    once = not planning.is_tuned(model, [name for name in numbers if typed.value(f"{key}-{name}") is not None])
    st.caption(
        "You have set enough for it to be trained once, with no tuning. Blank boxes take the values that they show."
        if once
        else "What you leave blank is chosen on validation rows."
    )
    blanks = {name: "never early" if name == "patience" else f"{numbers[name]:g}" for name in numbers} if once else {}
    columns = st.columns(3)
    return {
        name: fields.number(columns[place % 3], name, key, blank=blanks.get(name, "automatic"))
        for place, name in enumerate(numbers)
    }


def _others(data: Dataset, options: ModelOptions, key: str) -> dict[str, Any]:
    left, middle, right = st.columns(3)
    given: dict[str, Any] = {"seed": fields.number(left, "seed", key, default=0)}
    if data.kind == "ratings":
        given["liked"] = fields.number(middle, "liked", key, blank="above the mean")
    if options.predicts_ratings:
        spec = planning.spec("ranking")
        labels = RANKINGS | ({"interest": "Interest"} if options.base == "neighbours" else {})
        given["ranking"] = right.radio(
            spec.label,
            RANKINGS,
            format_func=labels.get,
            help=spec.help,
            **typed.kept(f"{key}-ranking"),
        )
    return given
