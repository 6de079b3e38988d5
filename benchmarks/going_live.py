"""NDCG@10 on what people did next: the default beside the simple rules and `ridge-svd`, each tuned on its own past.

    python benchmarks/going_live.py --data FOLDER [--cases NAME ...]

A case that ends in `-strict` has the limits of the papers on next-item models: no genres, and each user's last item but
one is in their history, but not among the training rows.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import mfdash
from mfdash.evaluation.metrics import GroundTruth
from mfdash.evaluation.splits import Split
from mfdash.models.histories import Histories
from mfdash.recommend.lists import lists_for

IDS = {"user": str, "item": str}
PRESETS = ("popular", "trending", "favourites", "ridge-svd", "blend")
Row = tuple[str, dict[str, float]]


def ndcg(lists: pd.DataFrame, hits: pd.DataFrame) -> float:
    """In plain pandas, over everyone with a hit to find."""
    discount = pd.Series({rank: 1 / math.log2(rank + 1) for rank in range(1, 11)})
    found, wanted = lists.merge(hits), hits.groupby("user").size().clip(upper=10)
    gain = found["rank"].map(discount).groupby(found["user"]).sum().reindex(wanted.index, fill_value=0)
    return float((gain / wanted.map(discount.cumsum())).mean())


def judged(
    data: mfdash.Dataset, past: pd.DataFrame, future: pd.DataFrame, *seen: bool, **settings: str
) -> Iterator[Row]:
    pair = ["user", "item"]
    taken = future.loc[future["user"].isin(past["user"]), pair].drop_duplicates()
    new = taken.merge(past[pair].drop_duplicates(), "left", indicator="had").query("had == 'left_only'")[pair]
    skipped = {"trending"} if not data.has_dates else set()
    models = {name: mfdash.fit(data, name, **settings) for name in PRESETS if name not in skipped}
    for repeats in seen:
        hits = taken if repeats else new
        lists = {name: model.recommend(hits["user"].unique(), seen=repeats) for name, model in models.items()}
        yield "with repeats" if repeats else "new items", {name: ndcg(one, hits) for name, one in lists.items()}


def retail(folder: Path, cut: str = "2011-11-01") -> Iterator[Row]:
    names = {"CustomerID": "user", "StockCode": "item"}
    lines = pd.read_csv(folder / "online-retail/online-retail.csv.gz", dtype=dict.fromkeys([*names, "InvoiceNo"], str))
    day = (pd.to_datetime(lines["InvoiceDate"]) - pd.Timestamp(cut)).dt.days
    bought = lines.assign(day=day).query("Quantity > 0").rename(columns=names).dropna(subset="user")
    return judged(mfdash.read(lines[day < 0]), bought.query("day < 0"), bought.query("0 <= day < 14"), False, True)


def tweetings(folder: Path) -> Iterator[Row]:
    folder /= "movietweetings-100k"
    rows = pd.read_csv(folder / "ratings.dat", sep="::", names=[*IDS, "rating", "time"], dtype=IDS, engine="python")
    day = (rows["time"] - rows["time"].quantile(0.85)) / 86_400
    past, liked = rows[day < 0], rows[(day >= 0) & (day < 14) & (rows["rating"] >= 8)]
    return judged(mfdash.read(past, items=folder / "movies.dat"), past, liked, False)


def last_step(name: str, repeats: bool, folder: Path) -> Iterator[Row]:
    rows, items = pd.read_csv(folder / name / "events.csv.gz", dtype=IDS), folder / name / "items.csv"
    last = rows["time"] == rows.groupby("user")["time"].transform("max")
    data = mfdash.read(rows[~last], items=items if items.exists() else None)
    return judged(data, rows[~last], rows[last], repeats, holdout="next")


def strict(name: str, folder: Path) -> Iterator[Row]:
    past, last = Split("next").apart(mfdash.read(folder / name / "events.csv.gz"))
    model, truth = mfdash.fit(Split("next").apart(past)[0], holdout="next").model, GroundTruth.of(past, last)
    histories = Histories(model.data, truth.users, past, truth.users)
    lists = lists_for(model.ranker, histories, 10, model.data.item_counts > 0)
    yield "new items", {"blend": float(truth.ndcg(lists.items).mean())}


CASES: dict[str, Callable[[Path], Iterator[Row]]] = {
    "retail": retail,
    "tweetings": tweetings,
    "ta-feng": partial(last_step, "ta-feng", True),
    "beauty": partial(last_step, "amazon-beauty", False),
    "toys": partial(last_step, "amazon-toys", False),
    "lastfm-tagging": partial(last_step, "lastfm-tagging", False),
    "beauty-strict": partial(strict, "amazon-beauty"),
    "toys-strict": partial(strict, "amazon-toys"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    args = parser.parse_args()
    print(f"| Set | Lists of | {' | '.join(f'`{name}`' for name in PRESETS)} |\n" + "| --- " * 7 + "|")
    for case in args.cases:
        for lists, figures in CASES[case](args.data):
            cells = (f"{figures[name]:.3f}" if name in figures else "" for name in PRESETS)
            print(f"| `{case}` | {lists} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
