"""Test RMSE of the classic presets with nothing set but `holdout`, against Surprise's defaults and item means.

    python benchmarks/accuracy.py --data FOLDER [--sets NAME ...] [--models NAME ...]

Exits with 1 if a model misses its margin.
"""

import sys
from collections.abc import Callable
from functools import cache, partial

import rivals
from common import Case, arguments, load, timed

import mfdash

SETS = ("movielens", "movielens-latest", "tweetings")
# Each model's rival, and the share by which it must beat it on `movielens`. Elsewhere any lead will do.
MARGINS = {
    "filled-svd": ("item means", 0),
    "lfm": ("item means", 0),
    "nmf": ("Surprise NMF", 0.01),
    "neighbours": ("Surprise SVD", 0),
    "als": ("Surprise SVD", 0.01),
    "svd": ("Surprise SVD", 0.01),
    "svd++": ("Surprise SVD++", 0.005),
    "timesvd++": ("Surprise SVD++", 0.01),
}


def item_means(case: Case) -> float:
    means = case.train.groupby("item")["value"].mean()
    return case.rmse(case.test["item"].map(means).fillna(case.train["value"].mean()))


RIVALS: dict[str, Callable[[Case], float]] = {
    "item means": item_means,
    "Surprise NMF": cache(lambda case: rivals.surprise_fit(case, "NMF")[0]),
    "Surprise SVD": cache(lambda case: rivals.surprise_fit(case, "SVD")[0]),
    "Surprise SVD++": cache(lambda case: rivals.surprise_fit(case, "SVDpp", cache_ratings=True)[0]),
}


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--models", nargs="+", choices=MARGINS, default=list(MARGINS))
    args = parser.parse_args()
    print("| Data | Model | RMSE | In the 90% interval | Seconds | Rival | Its RMSE | Lead | Needed | Met |")
    print("| --- " * 10 + "|")
    missed = False
    for name in args.sets or SETS:
        case = load(name, args.data)
        for preset in args.models:
            model, seconds = timed(partial(mfdash.fit, case.data, preset, holdout=case.holdout))
            guesses, truth = model.predict(case.test.drop(columns="value")), case.test["value"].to_numpy()
            inside = ((guesses["low"] <= truth) & (truth <= guesses["high"])).mean()
            rival, margin = MARGINS[preset]
            ours, theirs = case.rmse(guesses["prediction"]), RIVALS[rival](case)
            lead, needed = 1 - ours / theirs, margin if name == "movielens" else 0
            missed |= lead <= needed
            verdict = f"{lead:.1%} | {needed:.1%} | {'yes' if lead > needed else 'NO'}"
            figures = f"{ours:.4f} | {inside:.1%} | {seconds:.1f} | {rival} | {theirs:.4f}"
            print(f"| {name} | {preset} | {figures} | {verdict} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
