"""A paper's table on MovieLens: every preset beside Surprise, implicit and LensKit, over five random folds.

    python -m venv peers && peers/bin/pip install "numpy<2" "pandas<2.2" scikit-surprise implicit lenskit==0.14.4
    python benchmarks/paper.py ml-latest-small --peers peers/bin/python --out table

The rivals run in a Python of their own, see only each fold's training rows, and keep their default settings, while
the presets tune themselves on those same rows. No rival gets the genres, and so no preset does.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import pandas as pd

import mfdash
from mfdash.api.evaluation import rows_of
from mfdash.api.planning import models
from mfdash.api.progress import progress_bar
from mfdash.data.dataset import Dataset

RIVALS = Path(__file__).with_name("paper_rivals.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds MovieLens's ratings.csv")
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON", help="a Python that has the rivals")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--rows", type=int, help="use only the first rows, for a quick check")
    parser.add_argument("--out", default="table", help="the name of the .csv, .md and .tex files")
    args = parser.parse_args()
    data = mfdash.read(
        pd.read_csv(args.folder / "ratings.csv", nrows=args.rows) if args.rows else args.folder / "ratings.csv"
    )

    @cache
    def answers(past: Dataset, future: Dataset) -> dict[str, list[pd.DataFrame]]:
        with tempfile.TemporaryDirectory() as name:
            rows_of(past).to_csv(Path(name, "train.csv"), index=False)
            future.frame[["user", "item"]].to_csv(Path(name, "pairs.csv"), index=False)
            subprocess.run([args.peers, RIVALS, name], check=True, stdout=subprocess.DEVNULL)
            tables = {folder.name: sorted(folder.iterdir()) for folder in Path(name).glob("*/")}
            return {rival: [pd.read_csv(file, dtype=str) for file in files] for rival, files in tables.items()}

    def rival(name: str, past: Dataset, future: Dataset) -> list[pd.DataFrame]:
        return answers(past, future)[name]

    names = subprocess.run([args.peers, RIVALS], check=True, capture_output=True, text=True).stdout.splitlines()
    contenders = {option.name: option.name for option in models(data)} | {name: partial(rival, name) for name in names}
    with progress_bar(str) as monitor:
        comparison = mfdash.compare(data, contenders, holdout="random", folds=args.folds, liked=4, monitor=monitor)
    for suffix in ("csv", "md", "tex"):
        comparison.export(f"{args.out}.{suffix}")
    print(comparison.as_file("table.md").decode(), *comparison.verdict, sep="\n")


if __name__ == "__main__":
    main()
