"""Files that cannot be read get a message that names the cause."""

import gzip
import io
import os
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mfdash import InputError
from mfdash.data.question import Question
from mfdash.data.read import read, read_with_report
from mfdash.data.source import Limits


def zipped(**files):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{name}.csv", content)
    return sink.getvalue()


def workbook(**sheets):
    sink = io.BytesIO()
    with pd.ExcelWriter(sink) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return sink.getvalue()


def forms(table):
    text = table.to_csv(index=False).encode()
    return {
        "gzip": gzip.compress(text),
        "zip": zipped(ratings=text),
        "xlsx": workbook(a=table),
        "pq": table.to_parquet(),
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"user,item,rating\n", "no rows"),
        (b"user\na\nb\n", "one column"),
        (b"user,rating\na,1\nb,2\n", "one of items"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (b"<!DOCTYPE html><html>Not found, sorry</html>", "web page"),
        (b'[{"user": 1, "item": 2}, {"us', "cut off"),
        (b"user,item,rating\na,x,\nb,y,\n", "no rating"),
        (b"user,item,rating\na,x,tasty\nb,y,bland\n", "'tasty', which is no rating"),
        (b"movieId,title\n" + b"".join(b"%d,Film %d\n" % (n, n) for n in range(99)), "list of items"),
        (b"".join(b"%d" % n + b" 7" * (2 + n % 9) + b"\n" for n in range(99)), "too many or too few"),
        (zipped(), "no table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_message_names_the_cause(content, cause, upload):
    with pytest.raises(InputError, match=cause):
        read(upload(content))


def test_paths_that_are_no_file(tmp_path):
    for source, cause in [(tmp_path, "folder"), (tmp_path / "gone.csv", "no file"), (7, "path or a DataFrame")]:
        with pytest.raises(InputError, match=cause):
            read(source)


def test_cut_off_files_say_so(ratings, upload):
    table = ratings()
    for content in forms(table).values():
        with pytest.raises(InputError, match="cut off"):
            read(upload(content[: len(content) // 2]))
    for lost in (4, 15):
        data, report = read_with_report(upload(table.to_csv(index=False)[:-lost]))
        assert len(data) == len(table) - 1
        assert "cut off" in report.sentences()[0]


@pytest.mark.parametrize("limit", [{"bytes": 5000}, {"rows": 500}, {"columns": 3}, {"cells": 2000}])
def test_each_limit_holds_in_every_form(limit, ratings, upload):
    table = ratings()
    contents = [*forms(table).values(), table.to_csv(index=False), table.to_json(orient="records", lines=True)]
    for content in contents:
        with pytest.raises(InputError, match=f"{next(iter(limit))}, which is the limit"):
            read(upload(content), limits=Limits(**limit))


@pytest.mark.parametrize("rows_before", [0, 300])
@pytest.mark.parametrize("length", [1_100_000, 20_000_000])
def test_a_huge_field_is_refused(rows_before, length, upload):
    with pytest.raises(InputError, match="a field of over 1,000,000 bytes"):
        read(upload("user,item\n" + "a,x\n" * rows_before + "b," + "y" * length + "\n"))


def test_a_bomb_is_refused_without_being_kept(upload):
    bomb = upload(gzip.compress(b"0" * 10_000_000) * 100)
    tracemalloc.start()
    with pytest.raises(InputError, match="bytes"):
        read(bomb, limits=Limits(bytes=400_000_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000_000


def test_a_workbook_with_one_far_cell_is_refused(upload):
    book, sink = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "user", 1
    book.save(sink)
    with pytest.raises(InputError, match="cells"):
        read(upload(sink.getvalue()))


def test_the_part_to_read_is_found_or_asked_for(ratings, upload):
    table, films = ratings(), pd.DataFrame({"id": [101], "title": ["First"]})
    data = read(upload(workbook(Notes=pd.DataFrame({"a": [1], "b": [2]}), Movies=films, Sheet3=table)))
    assert (len(data), data.labels[0]) == (600, "First")
    halves = upload(zipped(one=table[:350].to_csv(), two=table[350:].iloc[:, :3].to_csv()))
    with pytest.raises(Question, match=r"member='two\.csv'"):
        read(halves)
    assert len(read(halves, member="two.csv")) == 250


@pytest.mark.parametrize("seed", range(6))
def test_damage_gives_data_or_a_message_and_never_a_crash(seed, ratings, upload):
    rng, table = np.random.default_rng(seed), ratings(rows=30)
    contents = [*forms(table).values(), table.to_csv().encode(), table.to_json(orient="records", lines=True).encode()]
    for content in contents * 3:
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(len(damaged), size=4)] = rng.choice(list(b'",\n{e-\xff0'), 4)
        try:
            data, _ = read_with_report(upload(damaged.tobytes()))
        except InputError as error:
            assert str(error).endswith((".", "?"))
        else:
            assert len(data) and not np.isinf(data.value).any()


PIECES = [
    *(bytes([byte]) for byte in b'",;|\t \n\r:-.%0{[\xff\0'),
    b"1e99",
    b"NA",
    b"Total",
    b"9" * 30,
    b"\n\n",
    b"user",
    b"\xc2\xb2",
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("MFDASH_TEST_SEEDS", "6"))))
def test_any_change_to_a_sample_file_gives_data_or_a_message(seed, upload):
    rng = np.random.default_rng(seed)
    for path in sorted((Path(__file__).parent / "inputs").iterdir()):
        content = bytearray(path.read_bytes()[: rng.choice([60, 300, 2000])])
        for _ in range(rng.choice([1, 5, 40])):
            at = rng.integers(len(content) + 1)
            content[at : at + rng.choice([0, 1, 30])] = PIECES[rng.integers(len(PIECES))]
        layout = rng.choice([None] * 5 + ["baskets", "histories", "wide"])
        try:
            data, _ = read_with_report(upload(bytes(content)), layout=layout)
        except InputError as error:
            assert str(error).endswith((".", "?"))
        else:
            data.check()
            assert len(data.log) and not np.isinf(data.log.value).any()
