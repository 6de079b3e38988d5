"""When the rows lie that a run learned from, was tuned on and was tested on."""

from dataclasses import dataclass

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY, first_time
from mfdash.evaluation.method import date_of
from mfdash.evaluation.run import Run
from mfdash.evaluation.splits import GIVEN, earlier_split, validation_split

LEARNED, TUNED, TESTED, AFTER = "learned from", "tuned on", "tested on", "after the test"
WIDTHS = {"day": 1, "week": 7, "four weeks": 28, "quarter": 91, "year": 364}
MOST_BARS = 130


@dataclass(frozen=True)
class Periods:
    edges: np.ndarray  # of the bars, in seconds
    unit: str  # how long a bar is
    counts: dict[str, np.ndarray]  # the rows in each bar, by what they were used for
    spans: dict[str, tuple[int, int]]  # their first and last times


def periods(run: Run) -> Periods | None:
    """None where there are no dates, or no test rows among the run's own."""
    data, split = run.model.data, run.split
    if not (run.scores and data.has_rows and data.has_dates) or split.holdout == GIVEN:
        return None
    past, future = split.apart(data)
    assert data.log.time is not None and past.log.time is not None and data.now is not None
    times = {LEARNED: past.log.time, TUNED: past.log.time[:0], TESTED: future.log.time}
    is_tuned_by_user = run.validation_from is None and run.rows.get("validation")
    if is_tuned_by_user:
        times[TUNED] = _validation_times(past, run)
    elif run.validation_from is not None:
        is_late = past.log.time >= run.validation_from
        times |= {LEARNED: past.log.time[~is_late], TUNED: past.log.time[is_late]}
    if split.cut is not None and split.horizon:
        times[AFTER] = data.log.time[data.log.time >= split.cut + split.horizon * DAY]

    first, origin = first_time(data.log.time), split.cut or data.now // DAY * DAY  # no bar straddles the cut
    unit = next((name for name, days in WIDTHS.items() if data.now - first <= MOST_BARS * days * DAY), "year")
    width = WIDTHS[unit] * DAY
    edges = origin + width * np.arange((first - origin) // width, (data.now - origin) // width + 2)
    clipped = {role: np.clip(own, first, data.now) for role, own in times.items() if own is not None and len(own)}
    counts = {role: np.bincount((own - edges[0]) // width, minlength=len(edges) - 1) for role, own in clipped.items()}
    if is_tuned_by_user and TUNED in counts:
        counts[LEARNED] -= counts[TUNED]
    return Periods(edges, unit, counts, {role: (int(own.min()), int(own.max())) for role, own in clipped.items()})


def _validation_times(past: Dataset, run: Run) -> np.ndarray:
    """A blend cuts its validation rows several times, each within the last."""
    cuts = [validation_split(past, run.model.settings)]
    while len(cuts[-1].held.log) and sum(len(cut.held.log) for cut in cuts) < run.rows["validation"]:
        cuts.append(earlier_split(cuts[-1], run.model.settings))
    return np.concatenate([np.asarray(cut.held.log.time) for cut in cuts])


def on_periods(found: Periods) -> str:
    spans = {role: span for role, span in found.spans.items() if role != AFTER}
    if spans[LEARNED][1] >= spans[TESTED][0]:
        return "The test rows lie among those that the model learned from, so it knew some of what came after them."
    said = ", ".join(f"{role} {date_of(first)} to {date_of(last)}" for role, (first, last) in spans.items())
    again = " Once tuned, the model was fitted on everything before the test." * (TUNED in spans)
    return f"{said.capitalize()}.{again}"
