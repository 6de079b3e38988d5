"""How long `read` takes, beside pandas and Surprise, from one million rows up.

    python benchmarks/read.py --rows 1000000 10000000 --forms csv dat

Each reading runs in a process of its own, so that its peak memory is its own. Imports are not timed. The peers are
told the separator and the columns, and do less: pandas parses, numbers the ids, sorts and drops repeats; Surprise
builds a trainset.
"""

import argparse
import gzip
import json
import multiprocessing
import resource
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from common import timed
from pyarrow import csv

from mfdash.data.read import read
from mfdash.data.sample import generate

FORMS = ("csv", "dat", "gz", "dates", "parquet", "jsonl")
COLUMNS = ["user", "item", "rating", "time"]


def write(path: Path, rows: int) -> None:
    """Generated ratings in random order, which is the hardest."""
    frame = generate(users=rows // 160, items=min(85_000, rows // 100), ratings=rows).frames()[0]
    frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    form = path.suffix[1:]
    frame["time"] = frame["time"].dt.strftime("%d/%m/%Y %H:%M") if form == "dates" else frame["time"].astype("int64")
    if form == "parquet":
        frame.to_parquet(path)
    elif form == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        sink = pa.BufferOutputStream()
        csv.write_csv(pa.table(frame), sink, csv.WriteOptions(include_header=False, quoting_style="none"))
        text = sink.getvalue().to_pybytes()
        text = text.replace(b",", b"::") if form == "dat" else b"userId,movieId,rating,timestamp\n" + text
        path.write_bytes(gzip.compress(text, 1) if form == "gz" else text)


def with_pandas(path: Path) -> int:
    form = path.suffix[1:]
    if form == "parquet":
        frame = pd.read_parquet(path)
    elif form == "jsonl":
        frame = pd.read_json(path, lines=True, dtype={"user": str, "item": str})
    else:
        options: dict[str, Any] = {"sep": "::", "engine": "python"} if form == "dat" else {"header": 0}
        frame = pd.read_csv(path, names=COLUMNS, dtype={"user": str, "item": str}, **options)
    if form == "dates":
        frame["time"] = pd.to_datetime(frame["time"], format="%d/%m/%Y %H:%M")
    frame["user"], frame["item"] = pd.factorize(frame["user"])[0], pd.factorize(frame["item"])[0]
    return len(frame.sort_values(["user", "time"]).drop_duplicates(["user", "item"], keep="last"))


def with_surprise(path: Path) -> int:
    import surprise

    is_dat = path.suffix == ".dat"
    reader = surprise.Reader(
        line_format="user item rating timestamp", sep="::" if is_dat else ",", skip_lines=not is_dat
    )
    return surprise.Dataset.load_from_file(str(path), reader).build_full_trainset().n_ratings


def with_mfdash(path: Path) -> int:
    return len(read(path))


READERS = {"mfdash": with_mfdash, "pandas": with_pandas, "surprise": with_surprise}


def measure(tool: str, path: Path, repeats: int) -> dict[str, Any]:
    import_module(tool)
    rows, seconds = timed(lambda: READERS[tool](path), repeats)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return {"tool": tool, "form": path.suffix[1:], "rows": rows, "seconds": round(seconds, 2), "peak MB": round(peak)}


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--tools", nargs="*", choices=READERS, default=list(READERS))
    parser.add_argument("--repeats", type=int, default=1, help="report the quickest of this many")
    parser.add_argument("--folder", type=Path, help="keep the generated files here, for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for path in (Path(args.folder or scratch, f"{rows}.{form}") for rows in args.rows for form in args.forms):
            if not path.exists():
                apart(write, path, int(path.stem))
            for tool in args.tools:
                if tool != "surprise" or path.suffix in (".csv", ".dat"):
                    print(json.dumps(apart(measure, tool, path, args.repeats)), flush=True)


if __name__ == "__main__":
    main()
