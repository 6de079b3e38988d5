"""Evidence that several raters act together to push or sink an item."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from mfdash.data.events import DAY
from mfdash.inspect.trust.consensus import Consensus, Sign

LEAST_GANG = 3
WINDOWS = (DAY, 4 * DAY, 16 * DAY, 64 * DAY)
BY_CHANCE = 0.05  # false alarms to expect from one test, over the whole data set
MOST_GIVERS = 100  # a surprising rating that more people gave links nobody


@dataclass(frozen=True, eq=False)
class Collusion:
    rows: np.ndarray  # the ratings that took part
    how: str


def campaign(crowd: Consensus, pushing: bool, oddness: np.ndarray) -> Sign:
    """`oddness` is the strength of the other evidence against each rater."""
    data = crowd.data
    extreme = data.value.max() if pushing else data.value.min()
    rows = np.flatnonzero(data.value == extreme)
    strength = np.zeros(len(data.users))
    said: dict[int, dict[int, str]] = {}  # by user, then item
    findings = [*_in_a_rush(crowd, rows), *_in_lockstep(crowd, rows), *_by_odd_raters(crowd, rows, oddness)]
    for finding in findings:
        for user, item in zip(data.user[finding.rows].tolist(), data.item[finding.rows], strict=True):
            said.setdefault(user, {}).setdefault(item, finding.how)
            strength[user] = min(1.5, strength[user] + 0.25) if strength[user] else 1

    def describe(user: int) -> str:
        (item, how), more = next(iter(said[user].items())), len(said[user]) - 1
        also = f", and did likewise to {more} more item{'s' * (more > 1)}" if more else ""
        return f"they gave {extreme:g} to {data.labels[item]} {how}{also}"

    return Sign("pushing an item" if pushing else "sinking an item", strength, describe)


def _in_a_rush(crowd: Consensus, rows: np.ndarray) -> list[Collusion]:
    """Extremes that came close together, and were out of character for the item at other times."""
    data = crowd.data
    if data.time is None:
        return []
    elapsed = data.time - data.time.min()
    span = int(elapsed.max()) + 2 * max(WINDOWS)
    every = np.sort(data.item * np.int64(span) + elapsed)
    rows = rows[np.argsort(data.item[rows] * np.int64(span) + elapsed[rows], kind="stable")]
    item, keys = data.item[rows], data.item[rows] * np.int64(span) + elapsed[rows]
    extremes, counts = np.bincount(item, minlength=len(data.items)), data.item_counts
    traffic = np.append(0, np.bincount(elapsed // DAY, minlength=span // DAY + 1).cumsum())
    usual = len(rows) / len(data)
    best: dict[int, tuple] = {}  # by item: the least likely window's chance, start and size
    for window in WINDOWS:
        inside = np.searchsorted(keys, keys + window, "right") - np.arange(len(keys))
        first = np.flatnonzero(inside >= LEAST_GANG)
        rated = np.searchsorted(every, keys[first] + window, "right") - np.searchsorted(every, keys[first])
        lopsided = inside[first] >= 0.7 * rated
        first, rated = first[lopsided], rated[lopsided]
        inside, target, day = inside[first], item[first], elapsed[rows[first]] // DAY
        habit = (extremes[target] - inside + 5 * usual) / (counts[target] - rated + 5)
        one_sided = special.bdtrc(inside - 1, rated, np.minimum(habit, 1))
        busy = np.maximum((traffic[day + window // DAY + 1] - traffic[day]) / len(data), window / span)
        sudden = special.pdtrc(inside - 1, habit * counts[target] * busy)
        for at in np.flatnonzero((one_sided < 1e-4) & (sudden * len(rows) < BY_CHANCE)):
            found = (one_sided[at] * sudden[at], first[at], inside[at])
            best[target[at]] = min(best.get(target[at], found), found)
    findings = []
    for _, start, size in best.values():
        days = 1 + (keys[start + size - 1] - keys[start]) // DAY
        how = f"within {'a day' if days == 1 else f'{days} days'} of {size - 1} others who did the same"
        findings.append(Collusion(rows[start : start + size], how))
    return findings


def _in_lockstep(crowd: Consensus, rows: np.ndarray) -> list[Collusion]:
    """Raters most of whose surprising extremes are the same ones."""
    data = crowd.data
    rows = rows[np.abs(crowd.residual[rows]) > 1.5 * crowd.residual.std()]
    rows = rows[np.bincount(data.item[rows], minlength=len(data.items))[data.item[rows]] <= MOST_GIVERS]
    sizes = np.bincount(data.user[rows], minlength=len(data.users))
    rows = rows[sizes[data.user[rows]] >= LEAST_GANG]
    marks = sparse.csr_array((np.ones(len(rows)), (data.user[rows], data.item[rows])), (len(sizes), len(data.items)))
    shared = (marks @ marks.T).tocoo()
    close = (shared.data >= LEAST_GANG) & (3 * shared.data >= sizes[shared.row] + sizes[shared.col])
    gang = np.bincount(shared.row[close], minlength=len(sizes))  # each rater is close to themselves
    rows = rows[gang[data.user[rows]] >= LEAST_GANG]
    rows = rows[np.bincount(data.item[rows], minlength=len(data.items))[data.item[rows]] >= LEAST_GANG]
    return [Collusion(rows, "against the consensus, in step with the same few raters")]


def _by_odd_raters(crowd: Consensus, rows: np.ndarray, oddness: np.ndarray) -> list[Collusion]:
    """Items whose extremes come from raters who are a little odd in other ways, far more often than by chance."""
    data, odd = crowd.data, oddness >= 0.3
    odd_rows = rows[odd[data.user[rows]]]
    givers, odd_givers = (np.bincount(data.item[some], minlength=len(data.items)) for some in (rows, odd_rows))
    usual = max(len(odd_rows) / len(rows), odd[data.user].mean())
    aimed_at = (odd_givers >= LEAST_GANG) & (special.bdtrc(odd_givers - 1, givers, usual) * len(givers) < BY_CHANCE)
    return [
        Collusion(odd_rows[data.item[odd_rows] == item], f"along with {odd_givers[item] - 1} other unusual raters")
        for item in np.flatnonzero(aimed_at)
    ]
