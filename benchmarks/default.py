"""The accuracy of `fit` with nothing set but `holdout`, on each real set.

python benchmarks/default.py --data FOLDER
"""

from dataclasses import replace

from common import REAL, TOP, arguments, load, timed

import mfdash
from mfdash.training.warmup import warm_up

LIKED = {"movielens": 4, "movielens-latest": 4, "tweetings": 8}  # for judging only: `fit` is not told


def main() -> None:
    args = arguments(__doc__).parse_args()
    warm_up()
    print("| Set | NDCG@10 | RMSE | Inside the 90% interval | Seconds |\n" + "| --- " * 5 + "|")
    for name in args.sets or REAL:
        case = load(name, args.data)
        data, truth, ratings = case.data, case.test["value"], " | "
        model, seconds = timed(lambda: mfdash.fit(data, holdout=case.holdout))  # noqa: B023
        if case.kind == "ratings":
            guesses = model.predict(case.test.drop(columns="value"))
            inside = truth.between(guesses["low"], guesses["high"]).mean()
            ratings = f"{case.rmse(guesses['prediction']):.3f} | {inside:.1%}"
        ndcg = replace(case, test=case.test[truth >= LIKED.get(name, 0)]).ndcg(model.recommend(n=TOP))
        print(f"| `{name}` | {ndcg:.3f} | {ratings} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
