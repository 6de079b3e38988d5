"""Works out what the pages will want of a run while the user reads, so that a first click is as quick as the next."""

import threading
from contextlib import suppress
from functools import partial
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
    from mfdash.evaluation.verdict import on_run
    from mfdash.inspect import biases, factors, item_map, timeline, trust
    from mfdash.recommend import similar

    for view in VIEWS:
        import_module(f"mfdash.ui.{view}")
    with suppress(InputError):  # a damaged run, or one without histories: its pages say so
        run = workspace.run(id)
        workspace.derived(id, "verdict", partial(on_run, run))
        model = run.model
        if model.predictor is not None:
            model.predictor.fold_in(model.data)
        similar.directions(model, "items")
        similar.directions(model, "users")
        for space in factors.spaces(model):
            factors.readable(model, space)
        if model.rating is not None:
            biases.variance_shares(model)
            for side in ("items", "users"):
                biases.bias_table(model, side)
            trust.suspects(model)
        if timeline.has_time(model) and timeline.item_periods(model) is not None:
            timeline.movers(model)
        item_map.embedding(model)
