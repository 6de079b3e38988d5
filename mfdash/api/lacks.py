"""Why a model can't show a view of `Inspection`, and what would."""

from collections.abc import Callable
from dataclasses import dataclass

from mfdash.errors import InputError
from mfdash.inspect import attributes, factors, timeline, trends
from mfdash.memo import public
from mfdash.models.model import Model
from mfdash.models.presets import DEFAULT_PRESET
from mfdash.models.settings import Settings
from mfdash.training.plan import why_not

OF_RATINGS = "They belong to ratings, and this data holds events."


@dataclass(frozen=True)
class Lack:
    headline: str
    why: str
    settings: Settings | None = None  # what to train, where this data can give what is lacking
    sample: str | None = None  # or else the built-in sample that can

    def __str__(self) -> str:
        return f"{self.headline}. {self.why}"


def _term(model: Model, is_there: bool, noun: str, term: str, preset: str = "bayes") -> Lack | None:
    if is_there:
        return None
    data, headline = model.data, f"This model has no {noun}"
    if data.kind != "ratings":
        return Lack(headline, OF_RATINGS, sample="films")
    data.require_rows()  # without them, no other model can be trained
    if obstacle := why_not(term, preset, data):
        return Lack(headline, obstacle, sample="films")
    why = f"This run of {model.settings.model} learned none. {preset} can, on the same data."
    return Lack(headline, why, Settings.of(model=preset, **{term: True}))


def _factors(model: Model) -> Lack | None:
    if factors.spaces(model):
        return None
    why = f"{model.settings.model} works without them. {DEFAULT_PRESET} learns some, on the same data."
    return Lack("This model has no factors", why, Settings(DEFAULT_PRESET))


def _biases(model: Model, *sides: str) -> Lack | None:
    is_there = model.rating is not None and any(getattr(model.rating, side).bias.any() for side in sides)
    return _term(model, is_there, f"biases for {sides[0]}" if len(sides) == 1 else "biases", "biases")


def _item_periods(model: Model) -> Lack | None:
    return _term(model, timeline.item_periods(model) is not None, "item biases by period", "time")


def _drift(model: Model) -> Lack | None:
    return _term(model, timeline.has_taste_drift(model), "drifting tastes", "time", "timesvd++")


def _attributes(model: Model) -> Lack | None:
    is_there = any(attributes.effects(model, of) for of in ("users", "items"))
    return _term(model, is_there, "attribute terms", "attributes")


def _confidence(model: Model) -> Lack | None:
    is_there = model.rating is not None and model.rating.users.confidence is not None
    return _term(model, is_there or model.data.distrusted is not None, "learned confidence", "confidence")


def _suspects(model: Model) -> Lack | None:
    if model.data.kind == "ratings":
        return None
    return Lack(
        "This model has no raters to judge",
        "Cheats are told by their ratings, and this data holds events.",
        sample="films",
    )


def _trends(model: Model) -> Lack | None:
    data = model.data
    data.require_rows()
    if data.has_dates and trends.span_in_days(data) >= 2:
        return None
    why = "It spans less than two days." if data.has_dates else "They need dates, and this data has none."
    return Lack("This data shows no trends", why, sample="shop")


def _sequences(model: Model) -> Lack | None:
    model.data.require_rows()
    if model.data.log.time is not None:
        return None
    return Lack("This data shows no sequences", "They need times, and this data has none.", sample="shop")


def _repeats(model: Model) -> Lack | None:
    data = model.data
    data.require_rows()
    if data.kind == "ratings":
        why = "They belong to events, such as purchases or plays, and this data holds ratings."
    elif data.log.time is None:
        why = "They need times, and this data has none."
    elif data.merged:
        why = "It was saved by mfdash 0.1.0, which merged them. Read its file again."
    elif len(data.evidence) == len(data.pairs):
        why = "Nobody took an item twice."
    else:
        return None
    return Lack("This data shows no repeats", why, sample="shop")


VIEWS: dict[str, Callable[[Model], Lack | None]] = {
    "factors": _factors,
    "biases": lambda model: _biases(model, "items", "users"),
    "biases of items": lambda model: _biases(model, "items"),
    "biases of users": lambda model: _biases(model, "users"),
    "timeline": lambda model: _term(model, timeline.has_time(model), "time terms", "time", "timesvd++"),
    "movers": _item_periods,
    "taste_drift": _drift,
    "attributes": _attributes,
    "confidence": _confidence,
    "suspects": _suspects,
    "trends": _trends,
    "sequences": _sequences,
    "repeats": _repeats,
}


@public
def lack(model: Model, view: str) -> Lack | None:
    if view not in VIEWS:
        raise InputError(f"There is no view called {view!r}. There are {', '.join(VIEWS)}.")
    return VIEWS[view](model)


def require(model: Model, view: str) -> None:
    if found := lack(model, view):
        raise InputError(str(found))
