"""The Train form. Its fields derive from the declared settings and presets."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from mfdash.data.dataset import Dataset
from mfdash.evaluation.splits import split_for
from mfdash.models.presets import DEFAULT_PRESET, PRESETS, TERMS, base_of
from mfdash.models.settings import SPECS, Settings
from mfdash.training.estimate import cost
from mfdash.training.plan import is_spelled_out, planned, why_not
from mfdash.ui import arrival, jobs, state, text
from mfdash.ui.train import formula

HOLDOUTS = {"latest": "Each user's latest rows", "random": "Random rows", "date": "All rows from one date"}
RANKINGS = {"interest": "Interest × chance of liking", "rating": "Predicted rating alone"}


def models_for(data: Dataset) -> list[str]:
    """The presets that can learn from this data: the default, then those of its kind."""
    names = [name for name, preset in PRESETS.items() if data.kind == "ratings" or not preset.predicts_ratings]
    return sorted(names, key=lambda name: (name != DEFAULT_PRESET, not PRESETS[name].predicts_ratings))


def show(data: Dataset, first: bool, training: bool) -> None:
    """Keys carry the data set's id, so that new data starts from the defaults."""
    key, default = f"train-{data.digest}", DEFAULT_PRESET
    action = st.container(horizontal=True, vertical_alignment="center")
    with st.container(border=True):
        model = st.pills("Model", models_for(data), default=default, required=True, key=key, persist_state="session")
        assert model
        st.caption(PRESETS[model].advice)
        shown = st.container(gap="xsmall")
        given = {"model": model} | _terms(data, model, f"{key}-{model}")
        symbols = st.expander("What the symbols mean", icon=":material/function:")
        with st.expander("Advanced", icon=":material/tune:"):
            given |= _numbers(model, data.kind, f"{key}-{model}")
            judging, cut = _judging(data, model, key)
            clicked = st.button("Train with these settings", icon=":material/play_arrow:", disabled=training)
    settings = Settings.of(**given, **judging)
    plan = planned(settings, data)
    base = replace(plan, model=base_of(model, data.kind))
    for line in formula.lines(base):
        shown.markdown(f"${line}$", text_alignment="center")
    symbols.markdown(formula.key(base))
    kind: Any = "primary" if first else "secondary"
    if action.button("Train", type=kind, icon=":material/play_arrow:", disabled=training, width=160) or clicked:
        jobs.train(settings, split_for(data, settings, cut))
        arrival.again()
        st.rerun()
    action.caption(forecast(data, [settings]))


def forecast(data: Dataset, candidates: Iterable[Settings], fits: int = 2) -> str:
    """For training these one after another."""
    costs = [cost(data, planned(settings, data), fits) for settings in candidates]
    seconds, peak = sum(one.seconds for one in costs), max(one.bytes for one in costs)
    memory = f", and {text.size(peak)} of memory" if peak > 2e8 else ""
    return f"It will take roughly {text.duration(max(round(seconds), 1))}{memory}."


def _terms(data: Dataset, model: str, key: str) -> dict[str, Any]:
    """Only the switches that differ from the preset's own."""
    given = {}
    for column, term in zip(st.columns(len(TERMS)), TERMS, strict=True):
        spec, obstacle = SPECS[term], why_not(term, model, data)
        usual = term in PRESETS[base_of(model, data.kind)].terms and not obstacle
        label = spec.label if obstacle else f"{spec.label} {formula.swatch(term)}"
        on = column.toggle(label, usual, f"{key}-{term}", disabled=bool(obstacle), persist_state="session")
        column.caption(text.literal(obstacle or spec.help))
        if on != usual:
            given[term] = on
    return given


def _numbers(model: str, kind: str, key: str) -> dict[str, Any]:
    defaults = PRESETS[base_of(model, kind)].defaults
    names = [name for name in SPECS if name in defaults]
    once = is_spelled_out(Settings.of(model=model, **{name: st.session_state.get(f"{key}-{name}") for name in names}))
    st.caption(
        "You have set enough for it to be trained once, with no tuning. Blank boxes take the values that they show."
        if once
        else "What you leave blank is chosen on validation rows."
    )
    blanks = {name: "never early" if name == "patience" else f"{defaults[name]:g}" for name in names} if once else {}
    most = {"factors": state.limits().max_factors, "epochs": state.limits().max_epochs}
    columns = st.columns(3)
    return {
        name: _number(columns[place % 3], name, key, most.get(name, np.inf), blank=blanks.get(name, "automatic"))
        for place, name in enumerate(names)
    }


def _number(
    place: Any, name: str, key: str, most: float = np.inf, default: int | None = None, blank: str = "automatic"
) -> Any:
    spec = SPECS[name]
    return place.number_input(
        spec.label,
        spec.kind(spec.low),
        spec.kind(min(spec.high, most)),
        default,
        format="%g" if spec.kind is float else None,
        key=f"{key}-{name}",
        help=spec.help,
        placeholder=blank,
        persist_state="session",
    )


def _judging(data: Dataset, model: str, key: str) -> tuple[dict[str, Any], int | None]:
    left, middle, right = st.columns(3)
    given: dict[str, Any] = {"seed": _number(right, "seed", key, default=0)}
    cut = None
    if data.time is not None:
        holdout = _choice(left, "holdout", HOLDOUTS, key)
        given["holdout"] = "random" if holdout == "random" else None
        if holdout == "date":
            first, late, last = state.data_memo("dates", lambda: _dates(data))
            day = left.date_input("Test from", late, first, last, key=f"{key}-cut", persist_state="session")
            cut = int(np.datetime64(day, "s").astype(np.int64))
    else:
        left.caption("The data has no times, so random rows are held out for testing.")
    if data.kind == "ratings":
        given["liked"] = _number(right, "liked", key)
    if PRESETS[base_of(model, data.kind)].predicts_ratings:
        given["ranking"] = _choice(middle, "ranking", RANKINGS, key)
    return given, cut


def _choice(place: Any, name: str, labels: dict[str, str], key: str) -> str:
    spec = SPECS[name]
    return place.radio(
        spec.label, labels, format_func=labels.get, key=f"{key}-{name}", help=spec.help, persist_state="session"
    )


def _dates(data: Dataset) -> list[Any]:
    """The first day, the one that leaves a fifth of the rows after it, and the last."""
    assert data.time is not None
    return np.percentile(data.time, [0, 80, 100]).astype("datetime64[s]").astype("datetime64[D]").tolist()
