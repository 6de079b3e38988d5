"""What Prometheus reads."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from mfdash.models.model import Model

SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "mfdash_request_seconds", "Time to answer.", ("call", "status"), buckets=SECONDS, registry=registry
        )
        self.feedback = Counter(
            "mfdash_feedback", "Events acknowledged, by whether they are evidence.", ("evidence",), registry=registry
        )
        self.store_is_up = Gauge("mfdash_store_up", "Whether the store answered last time.", registry=registry)
        self.store_is_up.set(1)
        self.refused_models = Counter("mfdash_models_refused", "Model files that were damaged.", registry=registry)
        self._models = Counter("mfdash_models_loaded", "Model files taken up, the first too.", registry=registry)
        self._loaded = Gauge("mfdash_model_loaded_seconds", "When this model was taken up.", registry=registry)
        self._newest = Gauge("mfdash_model_newest_row_seconds", "The time of its last row.", registry=registry)

    def took_up(self, model: Model) -> None:
        self._models.inc()
        self._loaded.set_to_current_time()
        self._newest.set((model.data.now or 0) * model.data.has_dates)
