"""Jobs that `peers.py` runs in a process of their own, as they need other libraries or another checkout of mfdash.

Each reads train.csv and test.csv in the working folder, writes result.csv there, and prints its seconds.
"""

import os
import sys
import time
import timeit

import pandas as pd

clock = getattr(time, os.environ.get("BENCHMARK_CLOCK", "perf_counter"))


def rectools_ease(train: pd.DataFrame, penalty: str, repeats: str) -> tuple[pd.DataFrame, float]:
    from rectools.dataset import Dataset
    from rectools.models import EASEModel

    rows = pd.DataFrame({"user_id": train["user"], "item_id": train["item"], "weight": 1.0, "datetime": "2020-01-01"})
    data, model = Dataset.construct(rows), EASEModel(float(penalty))
    seconds = min(timeit.repeat(lambda: model.fit(data), timer=clock, repeat=int(repeats), number=1))
    lists = model.recommend(train["user"].unique(), data, k=10, filter_viewed=True)
    return lists.rename(columns={"user_id": "user", "item_id": "item"}), seconds


def tuned(train: pd.DataFrame, preset: str, holdout: str) -> tuple[pd.DataFrame, float]:
    import mfdash

    mfdash.fit(mfdash.read(train.head(5000), kind="ratings"), preset, holdout=holdout)  # compiles the kernels
    data, start = mfdash.read(train, kind="ratings"), clock()
    model = mfdash.fit(data, preset, holdout=holdout)
    seconds = clock() - start
    return model.predict(_rows("test.csv")), seconds


def _rows(name: str) -> pd.DataFrame:
    return pd.read_csv(name, dtype={"user": str, "item": str})


if __name__ == "__main__":
    table, seconds = {"rectools_ease": rectools_ease, "tuned": tuned}[sys.argv[1]](_rows("train.csv"), *sys.argv[2:])
    table.to_csv("result.csv", index=False)
    print(seconds)
