"""A basket a line, or a user's history a line, however it is written."""

import io
import json
import os

import numpy as np
import pandas as pd
import pytest

from mfdash.data.read import read, read_with_report
from mfdash.data.source import Upload

GOODS = [
    f"{sort} {good}".strip() for sort in ("", "red", "dry", "wild") for good in ("tea", "rice", "beer", "jam", "figs")
]


def any_lists(rng, numbered):
    shelf = np.array(
        [str(at + 1) for at in range(rng.choice([30, 400, 20_000]))] if numbered else GOODS[: rng.integers(8, 21)]
    )
    shares = 1 / np.arange(1, len(shelf) + 1) ** rng.choice([0, 0.7])
    longest, is_sorted = rng.choice([4, 6, 8]), rng.random() < 0.3
    lists = [
        rng.choice(shelf, rng.integers(1, longest + 1), False, shares / shares.sum()).tolist()
        for _ in range(rng.integers(40, 300))
    ]
    return [sorted(items, key=lambda item: (len(item), item)) if is_sorted else items for items in lists]


def written(rng, lines, numbered, labelled):
    form = rng.choice(["ragged", "ragged", "padded", "headed", "xlsx", "frame", "cell", "json"])
    separator = rng.choice([",", ";", "\t", "|", *[" "] * (numbered and form == "ragged")])
    table = pd.DataFrame([dict(enumerate(line)) for line in lines])
    if form == "frame":
        return table
    if form == "xlsx":
        table.to_excel(sink := io.BytesIO(), header=False, index=False)
        return Upload("lists", sink.getvalue())
    if form in ("cell", "json") and labelled:
        records = [{"customer": line[0], "products": line[1:]} for line in lines]
        cells = pd.DataFrame(records).assign(
            products=lambda rows: rows["products"].map(rng.choice([", ".join, "|".join, str]))
        )
        text = "\n".join(map(json.dumps, records)) if form == "json" else cells.to_csv(index=False)
    elif form in ("padded", "headed"):
        names = ["customer"] * labelled + [f"Item {at + 1}" for at in range(table.shape[1] - labelled)]
        text = table.to_csv(sep=separator, header=names if form == "headed" else False, index=False)
    else:
        text = "".join(separator.join(line) + "\n" for line in lines)
    return Upload(
        "lists", text.replace("\n", rng.choice(["\n", "\r\n"])).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("MFDASH_TEST_SEEDS", "40"))))
def test_any_lists_in_any_form_read_back_the_same(seed):
    rng = np.random.default_rng(seed)
    numbered, label = rng.random() < 0.5, rng.choice(["", "", "{}", "u{}"])
    lists = any_lists(rng, numbered)
    owners = [(label or "{}").format(at + 1) for at in range(len(lists))]
    lines = [[owner] * bool(label) + items for owner, items in zip(owners, lists, strict=True)]
    data = read(written(rng, lines, numbered, bool(label)))
    found = data.events.groupby("user")["item"].agg(list)
    arrange = list if data.schema.layout == "histories" else sorted
    assert found.map(arrange).to_dict() == dict(zip(owners, map(arrange, lists), strict=True))
    assert (data.orders is None) == (data.schema.layout == "histories")
    assert data.schema.layout == {"": "baskets", "u{}": "histories"}.get(label, data.schema.layout)


@pytest.mark.parametrize(
    ("line", "user", "order"),
    [
        ("{size},{items}", "1", "1"),
        ("2024-01-{day:02},{items}", "1", "1"),
        ("c{customer},2024-01-{day:02},{items}", "c0", "1"),
        ("c{customer},{items}", "c0", "1"),
        ("T{number},{items}", "T0", "T0"),
        ("T{number}: {items}", "T0", "T0"),
        ('"{items}"', "1", "1"),
    ],
)
def test_what_stands_before_the_items_is_no_item(line, user, order, upload):
    lists = any_lists(np.random.default_rng(1), numbered=False)
    fields = [
        {"size": len(one), "items": ",".join(one), "day": at % 28 + 1, "customer": at % 9, "number": at}
        for at, one in enumerate(lists)
    ]
    events = read(upload("".join(line.format(**one) + "\n" for one in fields))).events
    first = events[events["order"] == order]
    assert (len(events), set(first["user"]), set(first["item"])) == (sum(map(len, lists)), {user}, set(lists[0]))
    assert ("time" in events) == ("day" in line)


def test_the_layout_can_be_said_where_there_is_too_little_to_tell(upload, triples):
    assert set(triples(read(upload("tea,jam\nrye,tea\n"), layout="baskets"))) == {
        ("1", "tea"),
        ("1", "jam"),
        ("2", "rye"),
        ("2", "tea"),
    }
    assert read(upload("ann,tea,jam\nbo,rye\n"), layout="histories").events["item"].tolist() == ["tea", "jam", "rye"]


def test_a_table_with_optional_last_fields_is_no_list(ratings, upload, triples):
    table = ratings(items=30).assign(item=lambda rows: rows["item"] - 100)
    text = "".join(
        f"{user},{item},{stars}" + ",nice,really"[: 5 * (at % 9 == 0)] + "\n"
        for at, (user, item, stars, _) in enumerate(table.to_numpy())
    )
    assert triples(read(upload("user,item,rating,note\n" + text))) == triples(table)
    assert read(upload(text)).schema.layout == "long"


def test_names_with_commas_and_a_column_of_genres_are_no_lists(upload):
    rows = [
        f'u{at % 9},"Shirt{", red" * (at % 2)}{", L" * (at % 3 > 0)}",{"A|B|C"[: 1 + at % 3 * 2]}\n' for at in range(90)
    ]
    data = read(upload("user,product,genres\n" + "".join(rows)))
    assert (data.schema.layout, len(data.items)) == ("long", 4)


def test_baskets_as_arrays_of_json_or_as_columns_of_ticks(upload):
    lists = any_lists(np.random.default_rng(2), numbered=False)
    ticks = pd.DataFrame([{good: good in items for good in GOODS[:8]} for items in lists])
    keyed = {str(at + 1): items for at, items in enumerate(lists)}
    for text in (json.dumps(lists), "\n".join(map(json.dumps, lists)), json.dumps(keyed)):
        assert read(upload(text)).events.groupby("user")["item"].agg(set).to_dict() == {
            at: set(one) for at, one in keyed.items()
        }
    for table in (ticks, ticks.astype(int)):
        assert read(upload(table.to_csv(index=False))).frame["item"].value_counts().to_dict() == ticks.sum().to_dict()


def test_names_that_look_alike_are_one_item(upload):
    lines = [",".join(items).replace("tea", "thé") for items in any_lists(np.random.default_rng(1), numbered=False)]
    mixed = [line.replace(" ", "\xa0").replace("é", "e\u0301") if at % 4 else line for at, line in enumerate(lines)]
    data, report = read_with_report(upload("\n".join(mixed)))
    assert data.digest == read(upload("\n".join(lines))).digest and "several ways" in str(report)


@pytest.mark.parametrize("heading", ["Sales in March", "Baskets, page 2"])
def test_a_heading_among_baskets_is_pointed_out(heading, upload):
    lines = [",".join(items) for items in any_lists(np.random.default_rng(1), numbered=False)]
    assert not read_with_report(upload("\n".join(lines)))[1].warnings
    assert "line 31 (" in read_with_report(upload("\n".join([*lines[:30], heading, *lines[30:]])))[1].warnings[0]
