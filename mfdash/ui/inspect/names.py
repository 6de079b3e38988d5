"""The names that the visitor gave to factors, kept with the run."""

from dataclasses import dataclass, field

from mfdash.api.inspection import Inspection
from mfdash.api.recommender import Model
from mfdash.ui import state

LABEL = "factors"


@dataclass(frozen=True)
class FactorNames:
    is_public = True

    given: dict[str, str] = field(default_factory=dict)  # by "rating 0", "interest 3", ...


def saved() -> dict[str, str]:
    run = state.visit().run
    kept = None if run is None else state.workspace().attached(run.id, LABEL, FactorNames)
    return {} if kept is None else kept.given


def in_space(model: Model, space: str, given: dict[str, str] | None = None) -> tuple[str, ...]:
    """Outside a page, such as in a download, pass what `saved` gave."""
    given = saved() if given is None else given
    suggested = Inspection(model).factor_names(space)
    return tuple(given.get(f"{space} {place}") or name for place, name in enumerate(suggested))


def of(model: Model, given: dict[str, str] | None = None) -> dict[str, tuple[str, ...]]:
    return {space: in_space(model, space, given) for space in Inspection(model).spaces}


def rename(space: str, place: int, name: str) -> None:
    """An empty name brings back the suggested one."""
    if (run := state.visit().run) is not None:
        state.workspace().attach(run.id, LABEL, FactorNames(saved() | {f"{space} {place}": name.strip()}))
