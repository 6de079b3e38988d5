"""How long a shop's jobs take: a basket, an audience, a launch, segments, and a mailing with every rule.

python benchmarks/jobs.py [--users 100000] [--items 4000]
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import mfdash
from mfdash.data.sample import generate_shop

VISITS, LINES_A_USER = 3, 26


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(users: int, items: int, report: Callable[[str], None]) -> None:
    shop = generate_shop(events=users * LINES_A_USER, items=items, visits=VISITS).data
    model, rng = mfdash.fit(shop), np.random.default_rng(0)
    ids = shop.items[np.argsort(-shop.item_counts)][: shop.active_items]
    unsold = {"item": [f"new-{at}" for at in range(50)], "title": rng.choice(shop.labels, 50)}
    model = model.with_items(pd.DataFrame(unsold))
    report(f"{shop!r}")

    def row(name: str, work: Callable[[int], Any], repeats: int) -> None:
        first = seconds(lambda: work(0))
        times = [seconds(lambda at=at: work(at)) for at in range(repeats)]
        report(f"{name:<34} first use {first:6.2f} s   then {1000 * np.median(times):9.2f} ms (median of {repeats})")

    baskets = [list(rng.choice(ids[: len(ids) // 4], 5)) for _ in range(500)]
    row("A basket of 5", lambda at: model.complete(baskets[at]), 500)
    row("A known user's basket", lambda at: model.complete(baskets[at], user=shop.users[at % len(shop.users)]), 500)
    row("An audience for one item", lambda at: model.audience(ids[at], 1000, seen=True), 10)
    row("Users for a typed product", lambda at: model.launch(shop.labels[at], n=1000), 3)
    row("Segments", lambda at: model.segments(), 3)
    ruled = model.with_rules(
        repeats=3,
        new_items=1,
        per_genre=3,
        variety=0.2,
        sent=model.recommend(),
        in_stock=[*ids[:10], *ids[10:][rng.random(len(ids) - 10) < 0.8], *unsold["item"]],
        block=ids[2:4],
        pin=ids[:1],
        boost={ids[9]: 3},
        sold_within=365,
    )
    row("A mailing with every rule", lambda at: ruled.mailing(control=0.1), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000, help="about how many")
    parser.add_argument("--items", type=int, default=4000)
    args = parser.parse_args()
    measure(400, 200, lambda line: None)  # so that no figure includes compiling
    measure(args.users, args.items, lambda line: print(line, flush=True))


if __name__ == "__main__":
    main()
