"""Works out what the pages will want of a run while the user reads, so that a first click is as quick as the next."""

import threading
from contextlib import suppress
from importlib import import_module

import streamlit as st

from mfdash.errors import InputError
from mfdash.server import app as server
from mfdash.ui import charts, state
from mfdash.workspace.store import Workspace

VIEWS = ("train.form", "recommend.for_user", "inspect.biases", "inspect.trust", "data.summary", "compare.experiments")


def libraries() -> None:
    """Unseen, one of each element whose code the browser fetches only when it first meets one."""
    if server.running.is_set():
        charts.preload()
        with st.container(key="libraries"):
            st.markdown("$x$")
            st.code("x")
            st.dataframe({"x": [0]})
            st.echarts_chart({"series": []}, height=1)


def start() -> None:
    """Once for each run. A host's cores belong to its queue, so this is for a local dashboard only."""
    if state.local() and server.running.is_set() and (card := state.visit().run):
        state.memo("ahead", threading.Thread(target=_work, args=[state.workspace(), card.id], daemon=True).start)


def _work(workspace: Workspace, id: str) -> None:
    from mfdash.api import baskets, launch, mailing
    from mfdash.api.training import Result
    from mfdash.ui.data.charts import views

    for view in VIEWS:
        import_module(f"mfdash.ui.{view}")
    with suppress(InputError):  # a damaged run, or one without histories: its pages say so
        result = Result(workspace.run(id))
        workspace.derived(id, "verdict", lambda: result.verdict)
        model, data = result.model, workspace.data(data_id := id.partition("-")[0])
        if data.has_rows:
            workspace.derived(id, "periods", result.periods)
            for title, make in (view for row in views(data) for view in row.items()):
                workspace.derived(data_id, title, make)
        model.inspect.prepare()
        model.recommend(data.users[0], reasons=data.has_rows, variety=0.5)
        if baskets.has_baskets(model.model):
            model.complete(data.items[:1])
        model.segments()
        mailing.cost(model.model, data.users[data.user_counts.argmax()])  # Audience needs its chances too
        if launch.can_launch(model.model):
            model.launch(data.labels[0], [], 1)
