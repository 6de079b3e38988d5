"""The accuracy and the time of `fit` with nothing set but `holdout`, on each real set.

    python benchmarks/default.py --data FOLDER [--sets NAME ...] [--earlier CHECKOUT]

With --earlier it takes the thin sets, and runs each under that checkout of mfdash and then under this one.
"""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from common import REAL, TOP, arguments, load, timed

import mfdash
from mfdash.training.warmup import warm_up

HERE = Path(__file__).resolve().parents[1]
COLUMNS = ("Set", "NDCG@10", "RMSE", "Inside the 90% interval", "Seconds")
THIN = ("tweetings", "generated-thin", "beauty")
# For judging only: `fit` is not told.
LIKED = {"movielens": 4, "movielens-latest": 4, "tweetings": 8, "generated-thin": 4}


def measure(name: str, folder: Path | None) -> list[str]:
    """It calls only what every release has."""
    case = load(name, folder)
    data, truth, ratings = case.data, case.test["value"], ["", ""]
    model, seconds = timed(lambda: mfdash.fit(data, holdout=case.holdout))
    if case.kind == "ratings":
        guesses = model.predict(case.test.drop(columns="value"))
        inside = truth.between(guesses["low"], guesses["high"]).mean()
        ratings = [f"{case.rmse(guesses['prediction']):.4f}", f"{inside:.1%}"]
    ndcg = replace(case, test=case.test[truth >= LIKED.get(name, 0)]).ndcg(model.recommend(n=TOP))
    return [f"`{name}`", f"{ndcg:.4f}", *ratings, f"{seconds:.1f}"]


def measure_under(checkout: Path, name: str, folder: Path | None) -> list[str]:
    command = [sys.executable, __file__, "--sets", name, *(["--data", str(folder)] if folder else [])]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    table = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [cell.strip() for cell in table.splitlines()[-1].split("|")[1:-1]]


def show(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--earlier", type=Path, metavar="CHECKOUT", help="the folder of an earlier mfdash")
    args = parser.parse_args()
    columns = (*COLUMNS, "Checkout", "Times faster") if args.earlier else COLUMNS
    show(*columns)
    show(*["---"] * len(columns))
    if not args.earlier:
        warm_up()
        for name in args.sets or REAL:
            show(*measure(name, args.data))
        return
    for name in args.sets or THIN:
        theirs, ours = (measure_under(checkout.resolve(), name, args.data) for checkout in (args.earlier, HERE))
        show(*theirs, "earlier", "")
        show(*ours, "this", f"{float(theirs[-1]) / float(ours[-1]):.1f}")


if __name__ == "__main__":
    main()
