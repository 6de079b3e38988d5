"""The log, and what is derived from it, against a twin in plain Python."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY, Events, EventWord
from mfdash.data.joining import joined

WORDS = (
    EventWord("buy", 5, "purchase"),
    EventWord("view", 1, "interest"),
    EventWord("refund", 5, "return"),
    EventWord("hide", 0, "rejection"),
    EventWord("shown", 0, "none"),
)


def random_log(seed, rows=300):
    rng = np.random.default_rng(seed)
    word = rng.choice(5, rows, p=[0.4, 0.25, 0.25, 0.03, 0.07]).astype(np.int16)
    value = np.float32([5, 1, -5, 0, 0])[word] * rng.integers(1, 4, rows).astype(np.float32)
    user, item = (rng.integers(low, 9, rows, dtype=np.int32) for low in (-1, 0))
    ids = pd.Index(list("abcdefghi"))
    return Dataset(
        "events", ids, ids, Events(user, item, value, rng.integers(0, 9, rows), word=word).sorted(), words=WORDS
    )


def twin(events):
    sums, rejected = {}, set()
    for pair, rows in events.dropna(subset="user").groupby(["user", "item"]):
        held = 0
        for _, moment in rows.groupby("time"):
            held = max(0, held + moment.value[moment.event.isin(["buy", "refund"])].sum())
        if (rows.event == "hide").any() or ((rows.event == "buy").any() and not held):
            rejected.add(pair)
        elif total := held + rows.value[rows.event == "view"].sum():
            sums[pair] = total
    return sums, rejected


@pytest.mark.parametrize("seed", range(4))
def test_returns_and_rejections_are_taken_off_as_a_twin_does(seed):
    data = random_log(seed)
    sums, rejected = twin(data.events)
    assert data.frame.set_index(["user", "item"]).value.to_dict() == sums
    assert set(zip(data.users[data.rejected.owner], data.items[data.rejected.item], strict=True)) == rejected
    assert data.evidence.value.sum() == sum(sums.values()) and (data.evidence.value > 0).all()
    assert len(data.events) == 300 and data.events.user.isna().any()
    assert data.events.dropna().groupby("user").time.is_monotonic_increasing.all()


def orders(*lines):
    return mfdash.read(pd.DataFrame(lines, columns=["user", "item", "quantity", "date"]))


def test_a_return_comes_off_the_latest_earlier_purchase_and_an_early_one_cancels_nothing():
    data = orders(
        ("ann", "jar", -9, "2024-01-01"),
        ("ann", "jar", 2, "2024-01-02"),
        ("ann", "jar", 74_215, "2024-03-01"),
        ("ann", "jar", -74_215, "2024-03-02"),
        ("bob", "jar", 3, "2024-03-03"),
    )
    assert data.frame.values.tolist() == [
        ["ann", "jar", 2, pd.Timestamp("2024-01-02")],
        ["bob", "jar", 3, pd.Timestamp("2024-03-03")],
    ]
    assert len(data.events) == 5


def test_entries_are_found_by_pair():
    pairs = random_log(0).pairs
    owner, item = np.mgrid[-1:9, -1:9].reshape(2, -1)
    places = {pair: at for at, pair in enumerate(zip(pairs.owner, pairs.item, strict=True))}
    assert pairs.find(owner, item).tolist() == [places.get(pair, -1) for pair in zip(owner, item, strict=True)]


def test_a_few_far_dates_do_not_move_now_but_new_rows_do():
    days = pd.date_range("2024-01-01", periods=200)
    data = orders(
        *((f"u{n}", "tea", 1, day) for n, day in enumerate(days)), ("zed", "tea", 1, pd.Timestamp("2042-01-01"))
    )
    assert data.dates[1] == days[-1]
    later = joined(data, orders(("zed", "jam", 1, days[-1] + pd.Timedelta(days=400)))).data
    assert later.now == data.now + 400 * DAY


def test_newer_rows_append_ids_and_count_an_overlap_once():
    line = ("bob", "tea", 2, "2024-01-02")
    old = orders(("cy", "tea", 1, "2024-01-01"), line, line)
    data, added, repeated = joined(old, orders(line, line, line, ("ann", "jam", 4, "2024-01-03")))
    assert (added, repeated) == (2, 2)
    assert list(data.users) == ["bob", "cy", "ann"] and list(data.items) == ["tea", "jam"]
    assert data.frame.value.tolist() == [6, 1, 4]


def test_a_log_joined_from_overlapping_halves_is_the_whole():
    data = random_log(1)
    first, second = (data.take_events(rows).without_unused_ids() for rows in (data.log.time < 6, data.log.time > 3))
    whole = joined(first, second).data
    by = ["user", "item", "time", "value", "event"]
    pd.testing.assert_frame_equal(*(one.events.sort_values(by, ignore_index=True) for one in (whole, data)))


def test_sums_saved_by_the_first_release_are_not_counted_again():
    old = replace(orders(("ann", "tea", 5, "2024-02-01"), ("bob", "tea", 1, "2024-01-01")), merged=True)
    export = orders(("ann", "tea", 2, "2024-01-01"), ("ann", "tea", 3, "2024-02-01"), ("ann", "tea", 7, "2024-03-01"))
    assert joined(old, export).data.frame.value.tolist() == [12, 1]
