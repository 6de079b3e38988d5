"""Workbooks, several files, typed tables, databases and encodings."""

import io
import sqlite3
import tracemalloc
import uuid
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet
from scipy import sparse
from scipy.io import mmwrite

import mfdash
from mfdash import InputError
from mfdash.data.read import read, read_with_report


def workbook(hidden="", **sheets):
    with pd.ExcelWriter(sink := io.BytesIO(), engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
        if hidden:
            writer.book[hidden].sheet_state = "hidden"
    return sink.getvalue()


def test_like_sheets_are_joined_and_the_others_are_named(ratings, upload, triples):
    table, notes = ratings(), pd.DataFrame({"a": [1], "b": [2]})
    sheets = {
        "2017": table[:500],
        "2018": table[500:][table.columns[::-1]],
        "Old": ratings(900, seed=1),
        "Notes": notes,
    }
    data, report = read_with_report(upload(workbook("Old", **sheets), "book.xlsx"))
    assert triples(data) == triples(table)
    assert "left out: Old (hidden), Notes" in str(report)
    assert len(read(upload(workbook("Old", **sheets)), member="Old")) == 900


def test_files_are_joined_and_what_a_later_one_repeats_counts_once(ratings, upload):
    table = ratings().rename(columns={"rating": "quantity"})
    table = pd.concat([table[:300], table[299:]])  # one line is really there twice
    early, late = upload(table[:400].to_csv(index=False), "early.csv"), upload(table[250:].to_parquet(), "late.parquet")
    data, report = read_with_report([early, late])
    assert data.digest == read(table).digest
    assert [(one.file, len(one), one.lines[0]) for one in report.findings] == [("late.parquet", 150, 1)]
    with pytest.raises(InputError, match="different columns"):
        read([early, table.drop(columns="time")])


@pytest.mark.parametrize(
    "closing", ["Total,,1800,", "Grand Total,600,1800,", ",Summe,1800,", "Total,Total,3,1500000000\n,,,"]
)
def test_a_closing_row_of_totals_is_skipped_and_reported(closing, ratings, upload, triples):
    data, report = read_with_report(upload(ratings().to_csv(index=False) + closing + "\n"))
    assert triples(data) == triples(ratings())
    assert [(one.reason, one.lines.tolist()) for one in report.findings] == [("a row of totals", [602])]


@pytest.mark.parametrize("serial", [-1e15, 1e15, -1e300])
def test_a_date_outside_the_calendar_gives_data_or_a_message(serial, upload):
    book = openpyxl.Workbook()
    for row in (["user", "item", "date"], ["a", "x", 45000], ["b", "x", 45001], ["b", "y", serial]):
        book.active.append(row)
        book.active.cell(book.active.max_row, 3).number_format = "yyyy-mm-dd"
    book.save(sink := io.BytesIO())
    try:
        assert len(read_with_report(upload(sink.getvalue()))[0]) == 3
    except InputError as error:
        assert "a date far outside the calendar" in str(error)


ODD = {
    "uuid": lambda n: [uuid.UUID(int=(1 << 127) + at) for at in range(n)],
    "binary": lambda n: [b"\xff\xfe%d" % at for at in range(n)],
    "interval": lambda n: pd.interval_range(0, n),
    "period": lambda n: pd.period_range("2024-01-01", periods=n),
    "decimal": lambda n: [Decimal(at).quantize(Decimal("1e-10")) for at in range(n)],
    "duration": lambda n: pd.to_timedelta(range(n), unit="s"),
    "category": lambda n: pd.Categorical(range(n)),
    "mapping": lambda n: [{"a": at, "b": [{"c": 1}]} for at in range(n)],
}


@pytest.mark.parametrize("sort", ODD)
def test_a_column_of_any_type_is_read_or_passed_over(sort, ratings, upload, triples):
    table = ratings()
    more = table.assign(extra=ODD[sort](600))
    for source in (more, upload(more.to_parquet())):
        assert triples(read(source)) == triples(table)
    if sort in ("uuid", "binary", "decimal", "category"):
        ids = pd.Series(ODD[sort](41))[table["user"] - 1].array
        for source in (table.assign(user=ids), upload(table.assign(user=ids).to_parquet())):
            users = read(source).users
            assert len(users) == 40 and users[0] == {"uuid": str(ODD[sort](1)[0]), "binary": "fffe30"}.get(sort, "0")


@pytest.mark.parametrize("sort", [pa.list_(pa.string()), pa.large_list(pa.large_string()), pa.list_(pa.string(), 2)])
def test_genres_in_any_sort_of_list(sort, ratings, upload):
    parquet.write_table(pa.table({"item": [101], "genres": pa.array([["War", "Drama"]], sort)}), sink := io.BytesIO())
    assert list(read(ratings(), upload(sink.getvalue())).item_tags.names) == ["Drama", "War"]


def test_one_long_text_in_every_row_is_passed_over_or_refused_cheaply(upload):
    rows, text = 30_000, "x" * 32_000
    codes = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])
    cells = pa.table({"user": np.arange(rows) % 99, "item": np.arange(rows) % 97, "note": codes})
    cells = cells.append_column("notes", pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32), codes))
    parquet.write_table(cells, packed := io.BytesIO(), store_schema=False)
    with xlsxwriter.Workbook(sink := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, [text] * rows)
    pool = pa.proxy_memory_pool(pa.default_memory_pool())
    usual = pa.default_memory_pool()
    pa.set_memory_pool(pool)
    tracemalloc.start()
    try:
        assert "left out: note, notes" in str(read_with_report(upload(packed.getvalue()))[1])
        with pytest.raises(InputError, match="repeats long texts"):
            read(upload(sink.getvalue()))
        assert tracemalloc.get_traced_memory()[1] + pool.max_memory() < rows * len(text) / 10
    finally:
        tracemalloc.stop()
        pa.set_memory_pool(usual)


def test_polars_arrow_and_sparse_matrices_read_as_pandas_does(ratings, upload, triples):
    polars, table = pytest.importorskip("polars"), ratings()
    worded = table.astype({"user": str})
    for source in (pa.table(worded), polars.from_pandas(worded), pa.table(worded).to_batches()[0]):
        assert read(source).digest == read(table).digest
    matrix = sparse.coo_array((table["rating"], (table["user"], table["item"])))
    for source in (matrix, sparse.csr_matrix(matrix), matrix.tolil()):
        assert (read(source).kind, triples(read(source))) == ("ratings", triples(table))
    mmwrite(sink := io.BytesIO(), sparse.coo_array((table["rating"], (table["user"] - 1, table["item"] - 1))))
    assert triples(read(upload(sink.getvalue()))) == triples(table)
    with pytest.raises(InputError, match="cut off"):
        read(upload(sink.getvalue()[:-200]))


def test_a_query_reads_as_its_rows_and_changes_nothing(ratings, tmp_path):
    with sqlite3.connect(tmp_path / "shop.db") as database:
        ratings().to_sql("stars", database, index=False)
    address = f"sqlite:///{tmp_path}/shop.db"
    for query, cause in [("delete from stars", "readonly"), ("select * from gone", "no such table"), (None, "query=")]:
        with pytest.raises(InputError, match=cause):
            read(address, query=query)
    query = "select * from stars where user not like '%:x'"
    data, report = read_with_report(address, query=query)
    assert (data.digest, report.arguments) == (read(ratings()).digest, {"source": address, "query": query})
    with pytest.raises(InputError, match="no file"):
        read(f"sqlite:///{tmp_path}/gone.db", query=query)
    with pytest.raises(InputError, match="a SQLite database"):
        read(tmp_path / "shop.db")


@pytest.mark.parametrize(
    "address",
    ["x://ann:hunter2@h/d", "x://ann:a@b/hunter2@h/d", "x://h/d?password=hunter2&a=1", "xy://ann:hunter2@h:port/d"],
)
def test_no_message_or_report_holds_a_password(address):
    for call in (
        lambda url: read(url, query="select 1"),
        read,
        lambda url: read(pd.DataFrame({"user": [1], "item": [1]}), url),
    ):
        with pytest.raises(InputError) as refusal:
            call("nosuch" + address)
        assert "hunter2" not in str(refusal.value) and refusal.value.__cause__ is None


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1250", "Żółta łódź podwodna"),
        ("cp1254", "Şekerli ığdır çayı"),
        ("cp1251", "Зелёный чай"),
        ("cp932", "緑茶とおにぎり"),
    ],
)
def test_an_encoding_that_is_not_unicode_is_named_with_a_line_and_can_be_said(encoding, title, upload):
    main, side = upload("user,item\nZoë,1\nBo,2\n"), upload(f"item;title\n1;{title}\n2;Tea\n", "items.csv", encoding)
    with pytest.warns(UserWarning, match=r"items\.csv is not Unicode.* Line 2 then reads .*encoding="):
        assert read(main, side).labels[0] == title
    data, report = read_with_report(main, side, encoding=encoding)
    assert (data.labels[0], data.users[1], report.warnings) == (title, "Zoë", [])


def test_a_stray_byte_in_utf8_is_said_and_costs_one_letter(upload):
    file = upload("user,item\nZoë,Amélie\nBo,L".encode() + b"\xe9on\n")
    assert "not Unicode" in read_with_report(file)[1].warnings[0]
    assert list(read(file, encoding="utf-8").items) == ["Amélie", "L\ufffdon"]


@pytest.mark.parametrize("separator", ["^", "~~", "¦"])
def test_any_separator_can_be_said_and_is_remembered(separator, upload, triples):
    file = upload("user,item\na,x y\nb,z\n".replace(",", separator))
    data = read(file, separator=separator)
    assert set(triples(read(file, like=data))) == {("a", "x y"), ("b", "z")}


def test_predict_finds_its_columns_as_read_does(ratings):
    table = ratings()
    model = mfdash.fit(read(table), "timesvd++", factors=2, epochs=3)
    pairs = table[["user", "item", "time"]]
    expected = model.predict(pairs)["prediction"]
    assert not expected.equals(model.predict(pairs[["user", "item"]])["prediction"])
    for names in (["user", "item", "timestamp"], ["userId", "movieId", "Date"]):
        found = model.predict(pairs.set_axis(names, axis=1).assign(rating=3))
        assert found["prediction"].equals(expected) and list(found.columns[:3]) == names
