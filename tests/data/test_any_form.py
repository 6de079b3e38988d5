"""Any table, written in any form, reads back the same."""

import gzip
import io
import os
import zipfile

import numpy as np
import pandas as pd
import pytest

from mfdash.data.read import read_with_report
from mfdash.data.source import Upload

NAMES = {
    "user": ["user", "userId", "User-ID", "CustomerID", "reviewerID", "USER_ID", "用户"],
    "item": ["item", "movieId", "asin", "ISBN", "placeID", "Product Code", "电影"],
    "value": ["rating", "score", "overall", "Book-Rating", "STARS", "评分"],
    "time": ["time", "timestamp", "Date", "created_at", "unixReviewTime", "时间"],
}
SCALES = [
    np.arange(1, 6),
    np.arange(1, 11) / 2,
    np.arange(3),
    np.arange(1, 11),
    np.arange(-40, 41) / 4,
    np.array([0, 1]),
]
PLAIN_IDS = ["{}", "{:07d}", "x{}", "90071992547{:05d}"]
AWKWARD_IDS = ["Café nº{}", "a, b; c|{}", 'the "{}" one', "two\nlines {}"]
TIMES = {
    "seconds": lambda when: when.astype("int64"),
    "milliseconds": lambda when: when.astype("int64") * 1000 + 250,
    "iso": lambda when: when.dt.strftime("%Y-%m-%d %H:%M:%S"),
    "zoned": lambda when: (when + pd.Timedelta(hours=5.5)).dt.strftime("%Y-%m-%dT%H:%M:%S+05:30"),
    "excel": lambda when: when.astype("int64") / 86400 + 25569,
    "day first": lambda when: when.dt.strftime("%d/%m/%Y %H:%M:%S"),
    "month first": lambda when: when.dt.strftime("%m/%d/%y %I:%M:%S %p"),
}


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def any_table(rng, id_forms):
    users, items = rng.integers(25, 60, 2)
    pairs = rng.choice(users * items, rng.integers(60, 400), replace=False)
    user, item = pick(rng, id_forms), pick(rng, id_forms)
    return pd.DataFrame(
        {
            "user": [user.format(number + 1) for number in pairs // items],
            "item": [item.format(number + 1) for number in pairs % items],
            "value": rng.choice(pick(rng, SCALES), len(pairs)),
            "time": rng.integers(1_000_000_000, 1_700_000_000, len(pairs)).astype("datetime64[s]"),
        }
    )


def as_text(rng, table, separator, header):
    decimal = "," if separator in ";\t|" and rng.random() < 0.5 else "."
    one_byte = separator if len(separator) == 1 else "\x01"
    index = header and separator.strip(" ") and rng.random() < 0.2
    if separator in ",;" and rng.random() < 0.2:
        table = table.copy()
        table.insert(rng.integers(table.shape[1] + 1), "", "")
    options = {"sep": one_byte, "decimal": decimal, "index": bool(index), "header": False, "lineterminator": "\n"}
    lines = [table.iloc[part].to_csv(**options) for part in np.array_split(np.arange(len(table)), 4)]
    names = table[:0].to_csv(**options | {"header": True})
    if header and rng.random() < 0.3:
        lines.insert(2, names)
    if rng.random() < 0.3:
        lines.insert(1, pick(rng, ["\n", "  \n", one_byte * (table.shape[1] - 1) + "\n"]))
    if header:
        lines.insert(0, names)
    if header and rng.random() < 0.3:
        lines.insert(0, pick(rng, ["Ratings export\n", "Made on 3 May, by the shop\n\n", f"Export{one_byte * 3}\n"]))
    if separator == ";" and rng.random() < 0.3:
        lines.insert(0, "sep=;\n")
    text = "".join(lines)
    if separator == "," and '"' not in text and rng.random() < 0.3:
        separator = " , "
    return text.replace(one_byte, separator).replace("\n", pick(rng, ["\n", "\r\n", "\r"]))


def any_file(rng, said):
    form = pick(rng, [",", ",", ";", ";", "\t", "|", "::", "   ", "xlsx", "parquet", "jsonl"])
    truth = any_table(rng, PLAIN_IDS + ([] if form in ("::", "   ") else AWKWARD_IDS))
    spelling = pick(rng, list(TIMES)[: 2 if form == "   " else None])
    table = truth.assign(time=TIMES[spelling](truth["time"]))
    if rng.random() < 0.25:
        truth, table = truth.drop(columns="time"), table.drop(columns="time")
    header = form in ("parquet", "jsonl") or rng.random() < 0.7
    if header:
        names = {role: pick(rng, [name for name in NAMES[role] if " " not in name or form != "   "]) for role in table}
        table = table[rng.permutation(table.columns)].rename(columns=names)
    sink = io.BytesIO()
    if form == "xlsx":
        table.to_excel(sink, index=False, header=header, startrow=rng.integers(3), startcol=rng.integers(2))
        return truth, sink.getvalue()
    if form == "parquet":
        return truth, table.to_parquet()
    if form == "jsonl":
        text = table.assign(more=[{"helpful": [1, 2]}] * len(table)).to_json(orient="records", lines=True)
    else:
        text = as_text(rng, table, form, header)
    legacy = "cp1252" if text.encode("cp1252", "replace").count(b"?") == 0 else "gb18030"
    encoding = pick(rng, ["utf-8", "utf-8-sig", "utf-16", legacy])
    content = text.encode(encoding)
    said["encoding"] = legacy if encoding == legacy else None  # a few letters do not tell such encodings apart
    if rng.random() < 0.15:
        with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("export/README.txt", "About this data")
            archive.writestr("export/table.dat", content)
        return truth, sink.getvalue()
    return truth, gzip.compress(content) if rng.random() < 0.15 else content


@pytest.mark.parametrize("seed", range(int(os.environ.get("MFDASH_TEST_SEEDS", "100"))))
def test_any_table_in_any_form_reads_back_the_same(seed):
    truth, content = any_file(np.random.default_rng(seed), said := {})
    data, report = read_with_report(Upload("file", content), **said)
    found, expected = (frame.sort_values(["user", "item"], ignore_index=True) for frame in (data.frame, truth))
    assert data.kind == "ratings"
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    assert report.rows_kept == len(truth)
    assert {finding.reason for finding in report.findings} <= {"above the table", "the header again"}
