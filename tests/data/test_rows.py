"""Ids, merging, skipping, filters, and the report of it all."""

import numpy as np
import pandas as pd
import pytest

from mfdash import InputError, storage
from mfdash.data.export import as_csv
from mfdash.data.ids import UNKNOWN, encode
from mfdash.data.read import read, read_pairs, read_table, read_with_report
from mfdash.data.report import Report


def fates(report):
    return {finding.reason: finding.lines.tolist() for finding in report.findings}


def test_ids_are_text_and_a_number_finds_its_own(upload):
    data = read(upload("user,item,rating\n7,a,1\n007,a,2\nNA,b,3\n"))
    assert list(data.users) == ["7", "007", "NA"]
    assert encode(data.users, [7, "007", "NA", "999"]).tolist() == [0, 1, 2, UNKNOWN]


@pytest.mark.parametrize("text", ["1,2,4", "1,101,5\n2,102,3", "NA,b,3\n7,a,1\n007,a,2", "Al,Up,4\nBo,Play,2"])
def test_a_tiny_file_without_a_header_is_user_item_and_rating(text, upload, triples):
    data, rows = read(upload(text)), [line.split(",") for line in text.split("\n")]
    assert (data.kind, triples(data)) == ("ratings", {(user, item): int(stars) for user, item, stars in rows})


def test_na_is_a_user_unless_it_is_by_far_the_busiest(ratings, upload):
    text = ratings().to_csv(index=False)
    few, many = ("".join(f"NA,{item},3,1500000000\n" for item in range(101, last)) for last in (110, 300))
    assert "NA" in read(upload(text + few)).users
    assert "NA" not in read(upload(text + many)).users


def test_huge_ids_stay_distinct_and_exact(upload):
    ids = [9007199254740992, 9007199254740993]
    frame = pd.DataFrame({"user": [1, 1], "item": ids, "rating": [1, 5]})
    for source in (frame, upload(frame.to_csv()), upload(frame.to_parquet()), upload(frame.to_json(orient="records"))):
        data = read(source)
        assert list(data.items) == [str(id) for id in ids]
        assert b"9007199254740993" in as_csv(data.frame)


def test_ids_that_a_spreadsheet_made_decimal_are_whole_again(upload):
    assert list(read(upload("user,item\n17850.0,a\n17850,b\n")).users) == ["17850"]
    assert list(read(pd.DataFrame({"user": [123456789012.0, np.nan, 5.0], "item": list("abc")})).users) == [
        "5",
        "123456789012",
    ]


def test_a_european_export_reads_as_a_clean_file_and_its_blank_rating_is_reported(upload):
    messy = "Film;Nutzer;Bewertung\r\nAmélie;Zoë;4,5\r\nLéon;Zoë;\r\nLéon;René;3\r\n"
    data, report = read_with_report(upload(messy, encoding="cp1252"))
    assert data.digest == read(upload("user,item,rating\nZoë,Amélie,4.5\nRené,Léon,3\n")).digest
    assert fates(report) == {"no rating": [3]}
    assert "line 3" in str(report)


@pytest.mark.parametrize(("name", "value"), [("rating", 5), ("quantity", 7)])
@pytest.mark.parametrize("rows", ["u1,a,2,Jan\nu1,a,5,Feb\n", "u1,a,5,2024-02-01\nu1,a,2,2024-01-01\n"])
def test_the_latest_rating_stands_and_events_add_up(name, value, rows, upload):
    data, report = read_with_report(upload(f"user,item,{name},time\n{rows}"))
    assert data.value.tolist() == [value]
    assert data.frame["time"].dt.month.tolist() == [2]
    assert report.rows_kept == len(data.events) == 2


@pytest.mark.parametrize(
    "text", ["user,item\na,x\na,y\nb,x\n", "a,x\na,y\nb,x\n", "user,item,rating\na,x,1\na,y,1\nb,x,1\n"]
)
def test_two_columns_or_only_ones_are_events(text, upload, triples):
    data = read(upload(text))
    assert data.kind == "events"
    assert triples(data) == {("a", "x"): 1, ("a", "y"): 1, ("b", "x"): 1}


@pytest.mark.parametrize("kind", ["ratings", "events"])
def test_merging_agrees_with_pandas_whatever_the_order_of_rows(kind):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {name: rng.integers(1, top, 90_000) for name, top in (("user", 900), ("item", 80), ("value", 6))}
    )
    table["time"] = 1_500_000_000 + 1000 * rng.permutation(len(table))
    how = {"value": "last" if kind == "ratings" else "sum", "time": "last"}
    expected = (
        table.sort_values("time").groupby(["user", "item"], as_index=False).agg(how).sort_values(["user", "time"])
    )
    data, report = read_with_report(table, kind=kind)
    assert np.array_equal(data.frame.astype("int64"), expected)
    assert [column.dtype.name for column in (data.user, data.item, data.value, data.time)] == [
        "int32",
        "int32",
        "float32",
        "int64",
    ]
    assert report.rows_read == len(table)
    assert read(table[::-1], kind=kind).digest == data.digest


def test_every_odd_line_is_reported_with_its_number(upload, triples):
    text = (
        "Shop export\n\nuser,item,rating,note\n"
        'a,x,4,"two\nlines"\n\n,x,3,\nb,,3,\nb,x,good,\nb,y\nb,z,2\n'
        "c,x,1,one,too many\nuser,item,rating,note\nc,y,5,,,\n"
    )
    data, report = read_with_report(upload(text))
    assert triples(data) == {("a", "x"): 4, ("b", "z"): 2, ("c", "y"): 5}
    assert fates(report) == {
        "above the table": [1],
        "no user": [7],
        "no item": [8],
        "the rating is not a number": [9],
        "too few fields": [10],
        "too many fields": [12],
        "the header again": [13],
    }
    assert report.frame().set_index("line").loc[9, "text"].startswith("b, x, good")


def test_a_quote_that_never_closes_swallows_no_rows(upload):
    data = read(upload('user,item,rating\na,"x,1\nb,y,2\nc,"z, z",3\n'))
    assert list(data.items) == ['"x', "y", "z, z"]


def test_order_lines_keep_returns_anonymous_lines_orders_prices_and_titles(upload, triples):
    text = """InvoiceNo,StockCode,Description,Quantity,UnitPrice,CustomerID
        1,85A,LANTERN,6,2.55,17850.0
        1,22,MUG,1,1.25,17850.0
        2,85A,LANTERN,4,2.55,17850.0
        C3,85A,LANTERN,-2,2.55,17850.0
        4,22,MUG,3,1.25,
    """
    data, report = read_with_report(upload(text))
    assert triples(data) == {("17850", "85A"): 8, ("17850", "22"): 1}
    assert list(data.labels) == ["MUG", "LANTERN"]
    assert (report.rows_kept, report.rows_skipped) == (5, 0)
    lines = data.events.fillna({"user": ""})[["order", "user", "value", "price"]].to_numpy().tolist()
    assert lines[0] == ["4", "", 3, 1.25] and lines[-1] == ["C3", "17850", -2, 2.55]


def test_titles_that_look_like_markup_stay_as_written(upload):
    titles = ["M*A*S*H", "$5 or $6", "<b>x</b>", "![](x.png)", "=1+1"]
    rows = "".join(f"a,{item},{title},{item + 1}\n" for item, title in enumerate(titles))
    assert list(read(upload(f"user,item,title,rating\n{rows}")).labels) == titles
    side = "".join(f"{item},{title}\n" for item, title in enumerate(titles))
    assert list(read(upload("a,0\na,1\nb,2\n"), upload(f"id,title\n{side}")).labels) == titles


def test_event_words_have_weights_that_can_be_edited(upload, triples):
    log = upload("user,item,event\na,x,view\na,x,View\na,y,cart\nb,x,purchase\nb,y,remove_from_cart\n")
    assert triples(read(log)) == {("a", "x"): 2, ("a", "y"): 3, ("b", "x"): 5}
    assert triples(read(log, event_weights={"view": 0, "purchase": 20})) == {("a", "y"): 3, ("b", "x"): 20}
    with pytest.raises(InputError, match="'veiw'"):
        read(log, event_weights={"veiw": 2})


def test_a_second_file_adds_touches_and_never_replaces_a_rating(upload, triples):
    rated = upload("user,item,rating,time\na,x,4,2024-01-05\nb,y,2,2024-01-07\n")
    data = read(rated, implicit=upload("visitor,product\na,x\na,z\na,z\nc,y\n", "views.csv"))
    assert triples(data) == {("a", "x"): 4, ("a", "z"): None, ("b", "y"): 2, ("c", "y"): None}
    assert data.frame["time"].dt.day.tolist() == [5, 5, 7, 5]


def test_a_weight_beside_a_rating_is_confidence_and_alone_is_a_count(upload):
    assert read(upload("user,item,rating,weight\na,x,4,0.5\nb,x,2,\n")).weight.tolist() == [0.5, 1]
    plays = read(upload("user,item,weight\na,x,4\nb,x,2\n"))
    assert (plays.kind, plays.weight, plays.value.tolist()) == ("events", None, [4, 2])


def test_filters_hold_together_and_are_reported(ratings, triples):
    table = ratings(rows=500)
    data, report = read_with_report(table, since="2015-01-01", until="2022-12-31", min_user_rows=8, min_item_rows=5)
    left = table[table["time"].between(1_420_070_400, 1_672_531_199)]
    for _ in range(30):
        sizes = [left.groupby(side)["rating"].transform("size") for side in ("user", "item")]
        left = left[(sizes[0] >= 8) & (sizes[1] >= 5)]
    assert 0 < len(left) < 400
    assert triples(data) == triples(left)
    assert (len(data.users), report.rows_read) == (left["user"].nunique(), 500)
    with pytest.raises(InputError, match="under 100 items"):
        read(table, min_user_rows=100)


def test_side_files_say_how_many_ids_match_and_keep_those_without_rows(upload):
    main = upload("user,item,rating\na,007,4\na,8,2\nb,9,3\n")
    items = upload("id;name;Action;Comedy\n7;Bond;1;0\n8;Eight;1;1\n10;Ten;0;1\n", "films.csv")
    data, report = read_with_report(main, items)
    assert dict(zip(data.items, data.labels, strict=True)) == {"8": "Eight", "9": "9", "10": "Ten", "007": "Bond"}
    assert data.item_tags.matrix(4).toarray().tolist() == [[1, 1], [0, 0], [0, 1], [1, 0]]
    assert "describes 2 of the 3 items" in str(report)
    assert "3 items" in repr(data)
    with pytest.raises(InputError, match=r"No id in films\.csv matches any user"):
        read(main, users=items)


def test_a_side_file_is_not_joined_on_numbers_that_match_by_chance(ratings, upload):
    table = ratings()
    people = pd.DataFrame({"id": np.arange(40, 20, -1), "gender": ["F"] * 20})
    data = read(table, users=upload(people.to_csv()))
    assert sorted(data.users[data.user_tags.owner].astype(int)) == list(range(21, 41))
    with pytest.raises(InputError, match="No id"):
        read(table, users=upload("id,age\nnobody,30\n"))


def test_columns_can_be_named_numbered_or_refused(ratings, triples):
    table = ratings()
    assert triples(read(table, user="item", item=0, time=False)) == triples(table[["item", "user", "rating"]])
    assert read(table, time=False).time is None
    for options, cause in [({"user": "who"}, "no column 'who'"), ({"kind": "stars"}, "kind must"), ({"usr": 1}, "usr")]:
        with pytest.raises(InputError, match=cause):
            read(table, **options)


def test_a_report_can_be_saved(tmp_path, upload):
    _, report = read_with_report(upload("user,item,rating\na,x,4\na,x,3\nb,x,\nb,y,1\n"))
    storage.save(report, tmp_path / "report")
    assert storage.load(tmp_path / "report", Report).sentences() == report.sentences()


def test_pairs_to_predict_keep_their_order_and_the_training_file_settles_their_dates(upload):
    data = read(upload("user,item,rating,date\na,x,4,31/01/2024\nb,x,2,01/02/2024\n"))
    asked = upload("movie;date;user\ny;03/04/2024;b\nx;;a\ny;03/04/2024;b\n")
    pairs = read_pairs(asked, data)
    assert (pairs["user"] + pairs["item"]).tolist() == ["by", "ax", "by"]
    assert pairs["time"].dt.month.fillna(0).tolist() == [4, 0, 4]
    assert read_table(asked).shape == (3, 3)
    assert read_table(asked, header=False).iloc[0].tolist() == ["movie", "date", "user"]
