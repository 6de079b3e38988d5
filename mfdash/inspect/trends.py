"""What is rising and falling: how many signed-in users took each item in each of the last periods."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY, first_time
from mfdash.memo import public

LENGTHS = (7, 14, 28, 91, 182, 365)  # of a period, in days
ENOUGH_EVENTS = 3000  # in a period, for changes to stand out from chance
PERIODS = 26
FEWEST_TO_TEST = 10  # users of two periods. Testing rarer items, which can never be clear, would only hide the rest
FALSE_DISCOVERIES = 0.05  # the share of the items called rising or falling that may have moved by chance


@dataclass(frozen=True, eq=False)
class Demand:
    days: int  # in a period
    ends: np.ndarray  # each period's last second. The last period ends now
    users: np.ndarray  # items by periods


@public
def span_in_days(data: Dataset) -> int:
    data.require_rows()
    assert data.log.time is not None and data.now is not None
    return (data.now - first_time(data.log.time)) // DAY


@public
def demand(data: Dataset, days: int | None) -> Demand:
    """By default the periods are the shortest that hold enough events."""
    data.require_rows()
    rows, span = data.evidence, span_in_days(data)
    assert rows.time is not None and data.now is not None
    age = (data.now - rows.time) // DAY
    if days is None:
        fitting = [one for one in LENGTHS if 2 * one <= span] or [max(span // 2, 1)]
        days = next((one for one in fitting if np.count_nonzero(age < one) >= ENOUGH_EVENTS), fitting[-1])
    periods = int(np.clip(span // days, 2, PERIODS))
    kept = np.flatnonzero((age >= 0) & (age < periods * days))
    cell = rows.item[kept].astype(np.int64) * periods + periods - 1 - age[kept] // days
    keys = np.sort(cell * len(data.users) + rows.owner[kept])
    users = np.bincount(keys[np.diff(keys, prepend=-1) > 0] // len(data.users), minlength=len(data.items) * periods)
    ends = data.now - days * DAY * np.arange(periods)[::-1]
    return Demand(days, ends.astype("datetime64[s]"), users.reshape(-1, periods).astype(np.int32))


def of_items(data: Dataset, counted: Demand) -> pd.DataFrame:
    """The items of the last two periods, from the surest rise to the surest fall.

    One whose share of all demand held steady would divide between the two as all demand did. It is rising or falling
    if a binomial test rejects that, and its own count moved the same way.
    """
    from scipy.stats import false_discovery_control  # slow to import

    before, lately = counted.users[:, -2:].T.astype(np.int64)
    both, usual = before + lately, lately.sum() / max(before.sum() + lately.sum(), 1)
    excess = (lately - both * usual) / np.sqrt(both * usual * (1 - usual) + 1e-12)
    excess = np.where(excess * (lately - before) > 0, excess, 0)
    chance = np.minimum(2 * np.minimum(special.bdtr(lately, both, usual), special.bdtr(before, both, 1 - usual)), 1)
    is_clear = both >= FEWEST_TO_TEST
    if is_clear.any():
        is_clear[is_clear] = false_discovery_control(chance[is_clear]) <= FALSE_DISCOVERIES
    trend = np.where(is_clear & (excess != 0), np.where(excess > 0, "rising", "falling"), "")
    columns = {"item": data.items, "title": data.labels, "before": before, "lately": lately}
    table = pd.DataFrame(columns | {"z": excess, "trend": trend})[both > 0]
    return table.sort_values("z", ascending=False, kind="stable", ignore_index=True)


def of_genres(data: Dataset, counted: Demand) -> pd.DataFrame:
    """With no test, since one user can account for many of a genre's items."""
    before, lately = (data.item_tags.matrix(len(data.items)).T @ counted.users[:, -2:]).T.astype(np.int64)
    table = pd.DataFrame({"genre": data.item_tags.names, "before": before, "lately": lately})[before + lately > 0]
    table["change"] = table["lately"] / table["before"].where(table["before"] > 0) - 1
    return table.sort_values("change", ascending=False, kind="stable", ignore_index=True)
