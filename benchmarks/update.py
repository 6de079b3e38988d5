"""A fortnight of online-retail, added with `update`, against a new fit on the same rows.

    python benchmarks/update.py --data FOLDER

Each model is judged by NDCG@10 of its new items, on the fortnight after. Times are those of the clock and of the CPU.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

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


def timed(work, *arguments):
    clock, cpu = time.perf_counter(), time.process_time()
    return work(*arguments), f"{time.perf_counter() - clock:6.2f} s ({time.process_time() - cpu:.2f} s of CPU)"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data sets")
    parser.add_argument(
        "--ends", nargs="+", default=["2011-09-30", "2011-10-28", "2011-11-25"], help="of each fortnight"
    )
    parser.add_argument("--model", help="a preset (default: mfdash's own default)")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    lines = pd.read_csv(args.data / "online-retail/online-retail.csv.gz", dtype=str)
    when = pd.to_datetime(lines.iloc[:, 4])

    def fitted(rows):
        return mfdash.fit(mfdash.read(rows), args.model)

    for end in map(pd.Timestamp, args.ends):
        past, future = lines[when < end], lines[(when >= end) & (when < end + FORTNIGHT)]
        old, newer = fitted(past[when[past.index] < end - FORTNIGHT]), past[when[past.index] >= end - FORTNIGHT]
        old.update(newer)  # so that neither timing includes loading the kernels
        (updated, quick), (new, slow) = timed(old.update, newer), timed(fitted, past)
        stale, folded, fresh = (ndcg(model, past, future) for model in (old, updated, new))
        print(f"to {end:%Y-%m-%d}: stale {stale:.4f}; update {folded:.4f} in {quick}; new fit {fresh:.4f} in {slow}")


if __name__ == "__main__":
    main()
