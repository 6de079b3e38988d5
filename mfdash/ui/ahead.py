"""Works out what the pages will want of a run while the user reads, so that a first click is as quick as the next."""

import threading
from contextlib import suppress
from importlib import import_module

from mfdash.errors import InputError
from mfdash.ui import state
from mfdash.workspace.store import Workspace

VIEWS = ("train.form", "recommend.for_user", "inspect.biases", "inspect.trust", "data.summary", "compare.experiments")


def start() -> None:
    """Once for each run. A host's cores belong to its queue, so this is for a local dashboard only."""
    if state.local() and (card := state.visit().run):
        state.memo("ahead", threading.Thread(target=_work, args=[state.workspace(), card.id], daemon=True).start)


def _work(workspace: Workspace, id: str) -> None:
    from mfdash.api.training import Result

    for view in VIEWS:
        import_module(f"mfdash.ui.{view}")
    with suppress(InputError):  # a damaged run, or one without histories: its pages say so
        result = Result(workspace.run(id))
        workspace.derived(id, "verdict", lambda: result.verdict)
        result.model.inspect.prepare()
