"""The one migration: it turns the manifest of a file in format 1 into one in format 2. The arrays stay as they are."""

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


_STEPS = {"Dataset": _dataset}
