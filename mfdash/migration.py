"""The one migration: it turns the manifest of a file in format 1 into one in format 2. The arrays stay as they are."""

from collections.abc import Callable
from typing import Any

Record = dict[str, Any]


def upgraded(packed: Any) -> Any:
    if isinstance(packed, list):
        return [upgraded(part) for part in packed]
    if not isinstance(packed, dict):
        return packed
    record = {name: upgraded(part) for name, part in packed.items()}
    step = _STEPS.get(str(record.get("type")))
    return step(record) if step else record


def _dataset(data: Record) -> Record:
    """Its rows, one for each pair, become the log."""
    log = {name: data.pop(name, None) for name in ("user", "item", "value", "time", "weight")}
    return data | {"log": {"type": "Events", **log}, "merged": data["kind"] == "events"}


def _report(report: Record) -> Record:
    """What it knew of the columns becomes its schema."""
    schema = {name: report.pop(name) for name in ("layout", "roles", "guessed", "unrated")}
    words = [
        {"type": "EventWord", "name": name, "weight": weight, "effect": "interest" if weight else "none"}
        for name, weight in report.pop("event_weights").items()
    ]
    columns = list(schema["roles"].values())
    return report | {"schema": {"type": "Schema", "columns": columns, "words": words, **schema}}


def _model(model: Record) -> Record:
    """Its three optional slots become one scorer, with a fallback for people without a history."""
    rating, interest, liking = (model.pop(name) for name in ("rating", "interest", "liking"))
    settings, crowd = model["settings"], {"type": "crowd", "liked": model["settings"]["liked"]}
    if interest:  # of what was chosen for the lists, format 1 kept only these
        settings["recipe"] = {name: interest["weighting"][name] for name in ("count_power", "memory", "disliked")}
    if rating is None:
        return model | {"scorer": interest, "fallback": crowd}
    predictor = {"type": "ratings", "weights": rating, "weighted": settings["confidence"] is not False, "$id": "rating"}
    shared = {"type": "ratings", "$ref": "rating"}
    if liking is None:
        return model | {"predictor": predictor, "scorer": shared, "fallback": crowd}
    weighed = liking | {"type": "liking", "predictor": shared}
    scorer = weighed | {"interest": interest} if interest else shared
    return model | {"predictor": predictor, "scorer": scorer, "fallback": weighed | {"interest": crowd, "power": 1.0}}


def _run(run: Record) -> Record:
    return run | {"baselines": _renamed(run["baselines"], biases="biases alone")}


def _renamed(record: Record, **names: str) -> Record:
    return {names.get(name, name): part for name, part in record.items()}


_STEPS: dict[str, Callable[[Record], Record]] = {
    "Dataset": _dataset,
    "Model": _model,
    "Run": _run,
    "Report": _report,
    "Emphasis": lambda record: record | {"type": "weighting"},
    "RidgeInterest": lambda record: _renamed(record, emphasis="weighting") | {"type": "ridge-svd"},
    "AlsInterest": lambda record: (
        _renamed(record, emphasis="weighting", item_vectors="item_factors") | {"type": "ials"}
    ),
}
