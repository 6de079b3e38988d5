"""What a job will cost, before it starts. The rates are rough: `benchmarks/scale.py` prints how they do."""

from dataclasses import dataclass, replace

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.errors import InputError
from mfdash.machine import free_memory
from mfdash.models.learner import affordable_rank, tuning_rows
from mfdash.models.ratings.gibbs import worth_collapsing
from mfdash.models.settings import Settings
from mfdash.training.plan import is_spelled_out, list_preset, preset_of, with_defaults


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
    "ials": Rates(70, 5, 20, 1.5, 100),
    "filled-svd": Rates(60, 8, 150, 12, 6),
    "ridge-svd": Rates(50, 4, 50, 1.2, 2),
    "counting": Rates(20, 1, 20, 0, 1),
    "neighbours": Rates(40, 400, 500, 0, 3),
    "ease": Rates(40, 0, 2000, 0, 3),
}
COLLAPSED_WORK = 4
LIST_TUNING_SECONDS = 25  # of one core, on the most users and items that a trial scores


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
    if solver in ("gibbs", "ials") and not settings.factors:  # tuning often doubles them
        work[solver] = (2 * work[solver][0], work[solver][1])
    if list_preset(settings) in ("ridge-svd", "blend"):
        given = settings.factors if solver == "ridge-svd" else None
        work["ridge-svd"] = (min(given or affordable_rank(data) // 2, users, items), 1)
    seconds, peak = 0.0, 0.0
    for name, (factors, epochs) in work.items():
        rates = RATES[name]
        visits = fits * rows * epochs + tuned_rows * rates.tuning_epochs
        visits *= COLLAPSED_WORK if name == "gibbs" and worth_collapsing(data) else 1
        seconds += visits * (rates.row_nanoseconds + factors * rates.factor_nanoseconds) / 1e9
        vectors = items if name == "ridge-svd" else users + items
        peak = max(peak, rows * rates.row_bytes + 4 * vectors * factors * rates.copies + 40 * factors**2)
    if solver == "ease":
        side = min(data.active_users, data.active_items)
        seconds, peak = seconds + (fits + 3 * bool(tuned_rows)) * side**3 / 3e10, peak + 8 * side * data.active_items
    if tuned_rows and work.keys() & {"ridge-svd", "ials"}:
        seconds += LIST_TUNING_SECONDS * min(1, users * items / 1e8) ** 0.5
    return Cost(seconds / parallel.threads() ** 0.8, peak)


def check_memory(data: Dataset, settings: Settings) -> None:
    """Refuse planned settings that can't fit, and say what would."""
    needed, free = cost(data, settings).bytes, free_memory()
    if needed <= free:
        return
    remedies = []
    fewer = (replace(settings, factors=factors) for factors in (512, 256, 128, 64, 32, 16, 8))
    if smaller := next((one for one in fewer if cost(data, one).bytes <= free), None):
        remedies.append(f"factors={smaller.factors}")
    if settings.model == "bayes" and cost(data, replace(settings, model="als", epochs=None)).bytes <= free:
        remedies.append("the als model")
    rows = float(f"{len(data) * max(free, 0) / needed:.1g}")
    remedies.append(f"about {rows:,.0f} rows (keep recent dates, or only well-rated items)")
    raise InputError(
        f"{settings.model} would need about {needed / 1e9:.1f} GB of memory for this data, and {free / 1e9:.1f} GB is "
        f"free. What would fit: {'; or '.join(remedies)}; or a cluster, with `mfdash train --spark`."
    )
