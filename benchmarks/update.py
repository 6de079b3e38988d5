"""Each fortnight of online-retail, added with `update`, against a new fit on the same rows.

    python benchmarks/update.py --data FOLDER

Each model is judged by NDCG@10 of its new items, on the fortnight after.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import timed

import mfdash

FORTNIGHT = pd.Timedelta(days=14)


def ndcg(model, past, future):
    def pairs(lines):
        lines = lines[lines.iloc[:, 3].astype(float) > 0].iloc[:, [6, 1]].dropna().drop_duplicates()
        return lines.set_axis(["user", "item"], axis=1)

    had, wanted = pairs(past), pairs(future)
    wanted = wanted[wanted["user"].isin(had["user"])].merge(had, how="left", indicator=True)
    wanted = wanted[wanted["_merge"] == "left_only"]
    counts = wanted.groupby("user").size().clip(upper=10)
    hits = model.recommend(counts.index).merge(wanted, on=["user", "item"])
    gains = (1 / np.log2(1 + hits["rank"])).groupby(hits["user"]).sum().reindex(counts.index, fill_value=0)
    return (gains / np.cumsum(1 / np.log2(np.arange(2, 12)))[counts - 1]).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data sets")
    parser.add_argument("--last", default="2011-11-18", help="the day on which the last fortnight ends")
    parser.add_argument("--fortnights", type=int, default=8)
    parser.add_argument("--model", help="a preset (default: mfdash's own default)")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    lines = pd.read_csv(args.data / "online-retail/online-retail.csv.gz", dtype=str)
    when = pd.to_datetime(lines.iloc[:, 4])

    def fitted(rows):
        return mfdash.fit(mfdash.read(rows), args.model)

    first, *ends = pd.date_range(end=args.last, periods=args.fortnights + 1, freq=FORTNIGHT)
    old, table = fitted(lines[when < first]), {}
    for end in ends:
        past, future = lines[when < end], lines[(when >= end) & (when < end + FORTNIGHT)]
        newer = past[when[past.index] >= end - FORTNIGHT]
        if not table:
            old.update(newer)  # so that no timing includes loading the kernels
        (updated, quick), (new, slow) = timed(partial(old.update, newer), 1), timed(partial(fitted, past), 1)
        stale, folded, fresh = (ndcg(model, past, future) for model in (old, updated, new))
        table[f"{end:%Y-%m-%d}"], old = (stale, folded, fresh, folded / fresh, quick, slow), new
    table = pd.DataFrame(table, ["left", "update", "new fit", "update / new fit", "update (s)", "new fit (s)"]).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(4).to_string())


if __name__ == "__main__":
    main()
