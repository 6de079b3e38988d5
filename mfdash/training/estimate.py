"""What a job will cost, before it starts. The rates are rough: `benchmarks/scale.py` prints how they do."""

from dataclasses import dataclass, replace

import numpy as np

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.errors import InputError
from mfdash.machine import free_memory
from mfdash.models.blend import next_factors
from mfdash.models.blend.follows import LINKS_IN_ALL, MOST_LINKS
from mfdash.models.blend.learner import BlendLearner, usable_signals
from mfdash.models.blend.profiles import EvidenceRules
from mfdash.models.ease import TUNING_ITEMS
from mfdash.models.learner import affordable_rank, is_thin, tuning_rows
from mfdash.models.ratings.gibbs import COLLAPSED_CHAINS, window_of, worth_collapsing
from mfdash.models.ratings.gibbs_mean import RANK_MULTIPLE
from mfdash.models.ratings.learners import THIN_CHAIN
from mfdash.models.ratings.neighbourhood import LINKS
from mfdash.models.ridge_svd import USUAL_RANK
from mfdash.models.settings import Settings
from mfdash.training.blending import CHEAP_ROWS, MOST_FOLDS, MOST_WINNERS, TRIAL_EPOCHS, USERS
from mfdash.training.plan import base_model, is_spelled_out, list_preset, preset_of, with_defaults
from mfdash.training.tuning import PAIRS_A_TRIAL


@dataclass(frozen=True)
class Rates:
    row_bytes: float
    copies: float  # of each user's and item's vector, held at once
    row_nanoseconds: float  # of one core, for each epoch
    factor_nanoseconds: float  # more, for each factor
    tuning_epochs: float  # over all trials


RATES = {
    "gibbs": Rates(170, 22, 24, 1.1, 150),
    "sgd": Rates(90, 6, 12, 0.25, 500),
    "als": Rates(70, 5, 15, 0.8, 150),
    "ials": Rates(35, 5, 20, 1.5, 100),
    "filled-svd": Rates(60, 8, 150, 12, 6),
    "nmf": Rates(90, 6, 18, 0.25, 700),
    "bpr": Rates(18, 3, 25, 0.5, 1000),
    "ridge-svd": Rates(50, 4, 50, 1.2, 2),
    "counting": Rates(20, 1, 20, 0, 1),
    "neighbours": Rates(70, 0, 80, 0, 15),
    "ease": Rates(50, 0, 80, 0, 10),
}
COLLAPSED_WORK = 4
FOLD_SECONDS, AXES_SECONDS = 7e-10, 3e-10  # for each cubed column: folding a chain's window in; an epoch of ALS
LIST_TUNING_SECONDS = 25  # of one core, on the most users and items that a trial scores
DENSE_SECONDS, CELL_SECONDS, MEETING_SECONDS = 1.5e-11, 1e-8, 7e-10  # of `ease` and `neighbours`
# A blend's.
CANDIDATES = 160  # for each user
EVENTS_TO_FILL = 12  # of an item: with fewer it has fewer links, and costs less
EVENT_SECONDS, ITEM_SECONDS, CANDIDATE_SECONDS = 1.5e-6, 1e-4, 7e-6
STEP_SECONDS, NEXT_EVENT_SECONDS = 3e-6, 7e-7  # in each epoch
EVENT_BYTES, ITEM_BYTES, LINK_BYTES, CANDIDATE_BYTES = 100, 5000, 60, 600


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: float  # beyond the data itself


def cost(data: Dataset, settings: Settings, fits: int = 1) -> Cost:
    """For planned settings: tuning, where any is needed, and then this many fits."""
    filled, solver = with_defaults(settings, data), preset_of(settings, data).solver
    users, items, rows = len(data.users), len(data.items), len(data)
    tuned_rows = 0 if is_spelled_out(settings) else tuning_rows(rows, data.active_items)
    work = {solver: (filled.factors or 1, filled.epochs or 1)}
    if solver in ("gibbs", "ials", "bpr") and not settings.factors:  # tuning often doubles them
        work[solver] = (2 * work[solver][0], work[solver][1])
    is_blend = list_preset(settings) == "blend"
    searches_rank = not is_blend or settings.holdout == "random"
    if is_blend or list_preset(settings) == "ridge-svd":
        given = settings.factors if solver == "ridge-svd" else None
        usual = affordable_rank(data) // 2 if searches_rank else min(USUAL_RANK, affordable_rank(data))
        work["ridge-svd"] = (min(given or usual, users, items), 1)
    seconds, peak = 0.0, 0.0
    for name, (factors, epochs) in work.items():
        rates = RATES[name]
        tuning_epochs = 2 * THIN_CHAIN if name == "gibbs" and is_thin(data) else rates.tuning_epochs
        visits = fits * rows * epochs + tuned_rows * tuning_epochs
        if name == "gibbs" and worth_collapsing(data):  # which spends as much on an id as on a rating
            visits *= COLLAPSED_WORK * (1 + (data.active_users + data.active_items) / rows)
        seconds += visits * (rates.row_nanoseconds + factors * rates.factor_nanoseconds) / 1e9
        seconds += _decompositions(data, name, factors, epochs, fits, bool(tuned_rows))
        vectors = items if name == "ridge-svd" else users + items
        peak = max(peak, rows * rates.row_bytes + 4 * vectors * factors * rates.copies + 40 * factors**2)
    if solver in ("ease", "neighbours"):
        own = _ease(data, tuned_rows, fits) if solver == "ease" else _neighbours(data, settings, tuned_rows, fits)
        seconds, peak = seconds + own.seconds, peak + own.bytes
    if tuned_rows and searches_rank and work.keys() & {"ridge-svd", "ials"}:
        seconds += LIST_TUNING_SECONDS * min(1, users * items / 1e8) ** 0.5 / (1 + is_blend)
    if is_blend:
        signals = _signals(data, settings, tuned_rows, fits)
        seconds, peak = seconds + signals.seconds, max(peak, signals.bytes)
    return Cost(seconds / parallel.threads() ** 0.8, peak)


def _ease(data: Dataset, tuned_rows: int, fits: int) -> Cost:
    """An inverse for each fit and each penalty that is tried, and a dense table of scores for each trial."""
    side, items = min(data.active_users, data.active_items), data.active_items
    seconds = fits * (side**3 * DENSE_SECONDS + side * items * CELL_SECONDS + _meetings(data) * MEETING_SECONDS / 2)
    if tuned_rows:
        side, items = (TUNING_ITEMS, TUNING_ITEMS) if side > TUNING_ITEMS else (side, items)
        inner = side if side < items else min(side, 10 * len(data) / data.active_users)
        seconds += (4 * side**3 + 8 * min(data.active_users * items, PAIRS_A_TRIAL) * inner) * DENSE_SECONDS
    side = min(data.active_users, data.active_items)
    return Cost(seconds, 8 * side * data.active_items + 4 * side**2 * (side < data.active_items))


def _neighbours(data: Dataset, plan: Settings, tuned_rows: int, fits: int) -> Cost:
    """A table meets every two items of each history. On ratings there is a second table."""
    meetings, items, is_ratings = _meetings(data), data.active_items, data.kind == "ratings"
    table = (meetings + 3 * min(4 * meetings, items**2)) * MEETING_SECONDS
    kept = (plan.neighbours or (300 if tuned_rows else 100)) + LINKS * is_ratings
    seconds = table * (1 + is_ratings) * (fits + 4 * tuned_rows / len(data))
    return Cost(seconds + 10 * tuned_rows * 100 * MEETING_SECONDS, 24 * min(meetings, items * min(kept, items)))


def _meetings(data: Dataset) -> float:
    return float(np.square(data.user_counts, dtype=np.float64).sum())


def _signals(data: Dataset, plan: Settings, tuned_rows: int, fits: int) -> Cost:
    """What a blend adds to its base, on one core. Next factors that may be tried count as if they will be kept."""
    events, items, usable = len(data.evidence), data.active_items, usable_signals(data, plan)
    share = tuned_rows / len(data)
    judged = share * data.active_users
    if plan.horizon and data.now and data.last_times is not None:
        judged = share * np.count_nonzero(data.last_times[:-1][data.user_counts > 0] > data.now - plan.horizon * DAY)
    folds = 0 if not share else int(np.clip(np.ceil(USERS[1] / max(judged, 1)), 1, MOST_FOLDS[str(plan.holdout)]))
    folds = min(folds, max(1, CHEAP_ROWS // max(tuned_rows, 1)))
    candidates = min(folds * judged, MOST_WINNERS) * min(items, CANDIDATES)
    counting = events * EVENT_SECONDS + min(items, events / EVENTS_TO_FILL) * ITEM_SECONDS
    seconds = (fits + folds * share) * counting + candidates * CANDIDATE_SECONDS
    if "next" in usable and (plan.next or next_factors.are_worth_trying(data)):
        steps = next_factors.steps(data, EvidenceRules.of(data, plan))
        visited = next_factors.share_an_epoch(events) * BlendLearner(data).next_epochs(plan)
        seconds += (
            (fits + folds * share * TRIAL_EPOCHS) * visited * (steps * STEP_SECONDS + events * NEXT_EVENT_SECONDS)
        )
    links = min(items * min(items, MOST_LINKS), LINKS_IN_ALL, 20 * events) * ("follows" in usable)
    held = EVENT_BYTES * events + ITEM_BYTES * items + LINK_BYTES * links
    return Cost(seconds, held * (1 + folds * share) / 2 + max(held / 2, candidates * CANDIDATE_BYTES))


def _decompositions(data: Dataset, solver: str, factors: int, epochs: int, fits: int, tunes: bool) -> float:
    """The seconds that go to square tables of the factors. They grow with their cube, however few the rows."""
    if solver in ("als", "ials"):
        return (fits * epochs + tunes * RATES[solver].tuning_epochs) * AXES_SECONDS * factors**3
    if solver != "gibbs":
        return 0.0
    chains = COLLAPSED_CHAINS if worth_collapsing(data) else 1
    width = min(RANK_MULTIPLE * factors, data.active_users, data.active_items) + chains * factors
    return (fits + 1) * epochs / window_of(epochs) * FOLD_SECONDS * width**3


def check_memory(data: Dataset, settings: Settings) -> None:
    """Refuse planned settings that can't fit, and say what would."""
    needed, free = cost(data, settings).bytes, free_memory()
    if needed <= free:
        return
    remedies = []
    fewer = (replace(settings, factors=factors) for factors in (512, 256, 128, 64, 32, 16, 8))
    if smaller := next((one for one in fewer if cost(data, one).bytes <= free), None):
        remedies.append(f"factors={smaller.factors}")
    if base_model(settings, data) == "bayes" and cost(data, replace(settings, model="als", epochs=None)).bytes <= free:
        remedies.append("the als model")
    rows = float(f"{len(data) * max(free, 0) / needed:.1g}")
    remedies.append(f"about {rows:,.0f} rows (keep recent dates, or only well-rated items)")
    raise InputError(
        f"{settings.model} would need about {needed / 1e9:.1f} GB of memory for this data, and {free / 1e9:.1f} GB is "
        f"free. What would fit: {'; or '.join(remedies)}; or a cluster, with `mfdash train --spark`."
    )
