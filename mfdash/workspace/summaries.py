"""The line under each name in a workspace's listing."""

from mfdash.data.dataset import Dataset
from mfdash.evaluation.run import Run


def describe_data(data: Dataset) -> str:
    rows = len(data.log) if data.kind == "events" and data.has_rows else len(data)
    return f"{rows:,} {data.kind} · {data.active_users:,} users · {data.active_items:,} items"


def describe_run(run: Run) -> str:
    figures = run.scores.figures if run.scores else run.model.metrics
    parts = [f"{label} {figures[key]:.3f}" for key, label in (("rmse", "RMSE"), ("ndcg", "NDCG@10")) if key in figures]
    return " · ".join(parts + ["stopped early"] * run.stopped) or "not tested"
