"""`train_on_spark`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from mfdash import storage
from mfdash.api.training import Result
from mfdash.data.source import Source
from mfdash.errors import InputError
from mfdash.models.settings import Settings
from mfdash.models.shortlists import SHORTLIST
from mfdash.monitor import Monitor
from mfdash.spark.session import session
from mfdash.training.plan import planned

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

MODELS = {"ratings": "als", "events": "ials"}
READ_OPTIONS = ("user", "item", "value", "time", "title", "event", "weight", "kind", "unrated", "event_weights")
SETTINGS = ("factors", "epochs", "regularization", "background", "confidence", "holdout", "liked", "seed")
LIMIT = (
    f"Histories: they stayed on the cluster. The model keeps each user's {SHORTLIST} best new items to draw lists "
    "from, and only a newcomer's list can be explained."
)


@dataclass(frozen=True)
class SparkResult(Result):
    notes: list[str]  # what was done to the file

    @property
    def verdict(self) -> list[str]:
        return [*super().verdict, LIMIT]


def train_on_spark(
    path: storage.Place,
    master: "str | SparkSession",
    model: str | None = None,
    *,
    items: Source | None = None,
    monitor: Monitor | None = None,
    **options: Any,
) -> SparkResult:
    """`train`, for CSV or Parquet that only a cluster can hold: `als` for ratings, `ials` for events.

    `master` is a Spark master, such as "local[*]" or "spark://host:7077", or a running session. `options` are
    READ_OPTIONS, as `read` takes them, and SETTINGS. The model holds no histories, but it has each
    user's best new items, so that no list offers what its user has.
    """
    given = {name: value for name, value in options.items() if value is not None}
    reads = {name: given.pop(name) for name in READ_OPTIONS if name in given}
    if model not in (None, *MODELS.values()):
        raise InputError(f"Spark trains als or ials, not {model}.")
    for name in given.keys() - SETTINGS:
        raise InputError(f"Spark takes no {name}. It takes: {', '.join([*SETTINGS, 'items', *READ_OPTIONS])}.")
    asked, monitor = Settings.of(model=model, **given), monitor or Monitor()
    if asked.holdout in ("date", "next"):
        raise InputError(f'Spark holds out the latest or random rows, not holdout="{asked.holdout}".')
    with monitor.part(0, 1, "Starting Spark"), session(master) as spark:
        from mfdash.spark.reading import read
        from mfdash.spark.train import train

        with monitor.part(0, 0.05, "Reading"):
            reading = read(spark, str(path), reads)
        counts = reading.head.kind == "events" and asked.confidence is not False
        plan = planned(replace(asked, model=model or MODELS[reading.head.kind], confidence=counts), reading.head)
        plan = replace(plan, ranking="rating") if plan.model == "als" else plan
        plan = replace(plan, holdout="latest", horizon=None) if plan.holdout == "date" else plan
        with monitor.part(0.05, 1):
            return SparkResult(*train(reading, asked, plan, items, monitor))
