"""What the lists are worth: the revenue that they matched in the past, and what a mail added."""

import io
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mfdash.api import worth
from mfdash.api.progress import Monitor
from mfdash.api.recommender import Recommender
from mfdash.api.rules import described
from mfdash.ui import charts, downloads, jobs, state, text
from mfdash.ui.recommend import controls, saved
from mfdash.ui.recommend.rules import Toolbar
from mfdash.workspace.entered import SentMail

JOB = "worth"
COLOURS = (charts.BLUE, charts.GREY, charts.BROWN)


@dataclass(frozen=True)
class KeptWorth:
    """A result that is kept with the run."""

    about: str
    verdict: list[str]
    table: str  # JSON

    @classmethod
    def of(cls, about: str, found: worth.Backtest | worth.Effect) -> "KeptWorth":
        return cls(about, found.verdict, found.table.to_json(orient="table", index=False))

    @property
    def frame(self) -> pd.DataFrame:
        return pd.read_json(io.StringIO(self.table), orient="table")


def show(recommender: Recommender) -> None:
    answer = st.container()
    bar = Toolbar(recommender.model.data)
    left, right = st.columns(2)
    with left, st.card("What the picks matched", icon=":material/history:", caption="In the last windows of the data"):
        matched = _backtest(recommender, bar)
    with right, st.card("What a mail added", icon=":material/science:", caption="Against its control group"):
        added = _effect(recommender)
    found = added or matched
    answer.markdown(
        text.literal(found.verdict[0]) if found else "Find out **what these lists are worth**, in two ways."
    )


def _backtest(recommender: Recommender, bar: Toolbar) -> KeptWorth | None:
    workspace, run, options = state.workspace(), saved.run_id(), bar.options
    about = ", ".join(described(bar.rules).values()) or "none"
    found, job = saved.record("backtest", KeptWorth, inherited=True), jobs.latest(JOB, run)
    if found:
        table = found.frame
        charts.show(_by_window(table), "worth-backtest", "What each kind of list matched, by window")
        st.caption(text.literal(" ".join([*found.verdict, f"The rules were: {found.about}."])))
        downloads.table("These figures", "worth.csv", lambda: table)
    else:
        st.write(
            "A model is trained afresh before each of three windows, and its picks are matched with what came next."
        )
        st.caption(worth.ANYWAY)
    if job and (job.active or job.error):
        jobs.progress(job)

    def work(monitor: Monitor) -> None:
        workspace.attach(run, "backtest", KeptWorth.of(about, recommender.worth(monitor=monitor, **options)))

    label, is_free = "Backtest again" if found else "Backtest", not (state.read_only() or (job and job.active))
    if is_free and st.button(label, icon=":material/play_arrow:", type="secondary" if found else "primary"):
        jobs.start(JOB, "Backtesting", work, run)
        st.rerun()
    return found


def _effect(recommender: Recommender) -> KeptWorth | None:
    data, found, mail = recommender.model.data, saved.record("effect", KeptWorth), saved.record("mail", SentMail)
    if found:
        table = found.frame
        charts.show(_differences(table), "worth-effect", "The model's lists against the simple rule's, with intervals")
        st.caption(text.literal(" ".join([*found.verdict, found.about])))
        downloads.table("These figures", "effect.csv", lambda: table, key="effect-figures")
    else:
        st.write(
            "Set a **control group** under For everyone, and send that file. Once the orders are in, add both here."
        )
    with text.errors():
        if file := controls.upload("The mailing's file", "mail", "As it was downloaded, with its column “group”."):
            groups = worth.groups_of(file, data, controls.FILE_LIMITS)
            saved.keep("mail", SentMail(file.name, groups.index, pd.Index(groups)))
            controls.uploaded("mail")
    if mail is None:
        return found
    st.caption(text.literal(f"The mailing is {mail.name}, with {len(mail.groups):,} users."))
    hint = "Earlier orders are left out. If this is empty, the mail went out where the model's data ends."
    since = saved.drafted(st.text_input, "Sent on", "sent-on", "", placeholder="YYYY-MM-DD", help=hint)
    with text.errors():
        if file := controls.upload(
            "The orders that followed", "orders", "With the columns of the data that was trained on."
        ):
            groups = pd.Series(mail.groups, mail.users)
            result = worth.effect(recommender.model, groups, file, since.strip() or None, state.file_limits())
            saved.keep("effect", KeptWorth.of(f"From {mail.name} and {file.name}.", result))
            controls.uploaded("orders")
    return found


def _by_window(table: pd.DataFrame) -> go.Figure:
    measure = "revenue" if "revenue" in table else "hits"
    chart = charts.figure("The window's first day", f"{measure.capitalize()} matched", height=300, barmode="group")
    for (name, own), colour in zip(table.groupby("lists", sort=False), COLOURS, strict=True):
        days = own["start"].dt.strftime("%Y-%m-%d")
        chart.add_bar(x=days, y=own[measure], name=name.capitalize(), marker_color=colour, hovertemplate="%{y:,.0f}")
    return chart.update_xaxes(type="category")


def _differences(table: pd.DataFrame) -> go.Figure:
    table = table[table["control"] > 0]
    change, reach = table["difference"] / table["control"], (table["high"] - table["difference"]) / table["control"]
    chart = charts.figure("Change from the control group, with its 95% interval", height=220, showlegend=False)
    marker, names = {"size": 10, "color": charts.BLUE}, table["measure"].str.capitalize()
    chart.add_scatter(
        x=change,
        y=names,
        mode="markers",
        marker=marker,
        error_x={"array": reach},
        hovertemplate="%{x:+.1%}<extra></extra>",
    )
    return chart.add_vline(0, line={"color": charts.GREY, "dash": "dot"}).update_xaxes(tickformat="+.0%")
