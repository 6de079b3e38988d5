"""The generated shop holds what it says was planted, as plain pandas finds it, and nothing where that is off."""

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate_shop
from mfdash.evaluation.splits import default_holdout

PLANTED = ("tastes", "seasons", "launches", "cycles", "sequences", "baskets")
TRUTH = generate_shop().truth


def purchases(**planted):
    lines = generate_shop(**planted).frames()[0]
    return lines[lines["quantity"] > 0]


def season(lines):
    christmas = lines["item"].map(TRUTH["genres"]) == "Christmas"
    return christmas[lines["time"] >= "2024-11-23"].mean() / christmas[lines["time"].dt.month == 3].mean() > 2


def launch(lines):
    return not (lines["time"] < lines["item"].map(TRUTH["launch"])).any()


def cycle(lines):
    gaps = lines.dropna(subset="user").groupby(["user", "item"])["time"].diff().dt.days.dropna()
    return ((gaps - lines["item"].map(TRUTH["cycle"])).dropna().abs() <= 4).mean() > 0.5


def sequence(lines):
    lines = lines.dropna(subset="user")
    lines = lines.assign(step=lines.groupby("user")["time"].rank(method="dense"))
    due = lines.assign(step=lines["step"] + 1, item=lines["item"].map(TRUTH["sequel"])).dropna(subset="item")
    return len(due.merge(lines, on=["user", "step", "item"])) / len(due) > 0.25


def basket(lines):
    due = lines.assign(item=lines["item"].map(TRUTH["companion"])).dropna(subset="item")
    return len(due.merge(lines, on=["order", "item"])) / len(due) > 0.25


def taste(lines):
    lines = lines.dropna(subset="user").drop_duplicates(["user", "item"]).groupby("order").sample(random_state=0)
    collection = lines["item"].map(TRUTH["title"].str.split().str[0])
    earlier = collection.groupby(lines["user"]).shift(2).dropna()
    return (collection[earlier.index] == earlier).mean() > 0.15


@pytest.mark.parametrize(
    ("name", "is_found"), list(zip(PLANTED, (taste, season, launch, cycle, sequence, basket), strict=True))
)
def test_each_pattern_is_there_unless_it_is_switched_off(name, is_found):
    assert is_found(purchases())
    assert not is_found(purchases(**{name: False}))


@pytest.mark.parametrize(("events", "items"), [(1, 80), (777, 81), (250_000, 3000)])
def test_a_shop_has_exactly_the_lines_asked_for_in_stored_order(events, items):
    data = generate_shop(1, events, items).data
    data.check()
    assert (len(data.log), len(data.items)) == (events, items) and data.labels.is_unique
    assert all(np.array_equal(column, data.log.sorted().columns[name]) for name, column in data.log.columns.items())


def test_one_seed_gives_one_shop():
    digests = [generate_shop(seed, 5000).data.digest for seed in (0, 0, 1)]
    assert digests[0] == digests[1] != digests[2]


def test_it_has_guests_returns_prices_and_enough_customers_for_a_backtest():
    data = generate_shop().data
    events = data.events
    assert 0.02 < events["user"].isna().mean() < 0.2 and 0.01 < (events["value"] < 0).mean() < 0.03
    assert events.groupby(["user", "item"])["value"].cumsum().min() >= 0  # every return has its purchase
    assert events.groupby("order")[["user", "time"]].nunique().max().max() == 1
    assert data.is_shop and default_holdout(data) == "date"


def test_its_files_read_back_as_the_same_events():
    shop = generate_shop(events=5000)
    ours, read = (
        data.events.sort_values(["order", "item", "value"], ignore_index=True)
        for data in (shop.data, mfdash.read(*shop.frames()))
    )
    pd.testing.assert_frame_equal(ours, read)


@pytest.mark.parametrize("asked", [{"events": 0}, {"items": 5}, {"season": False}])
def test_what_cannot_be_generated_is_refused(asked):
    with pytest.raises(mfdash.InputError):
        generate_shop(**asked)
