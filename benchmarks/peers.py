"""Speed against each preset's peer, on the same rows, factors and epochs, with each side's quality on test rows.

    python benchmarks/peers.py [RACE ...] [--data FOLDER] [--sets NAME ...] [--repeats N]
                               [--rectools PYTHON] [--earlier CHECKOUT]

mfdash's time is the whole `fit` or `recommend` call, with kernels compiled. The penalty is each preset's default,
but for `neighbours`, whose peer has none.
RecTools pins older libraries, so `ease` needs the Python of an environment that has it. The tuned races set this
mfdash against an earlier checkout of it.
"""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import rivals
from common import GENERATED, TOP, Case, arguments, load, timed

import mfdash
from mfdash.models.presets import PRESETS


class Showing(NamedTuple):
    quality: float  # RMSE, or NDCG@10 for lists
    seconds: float


Showings = tuple[Showing, Showing]  # ours, and the peer's


@dataclass(frozen=True)
class Race:
    peer: str
    target: int  # how many times faster mfdash should be, on the first of the sets
    sets: tuple[str, ...]
    run: Callable[[Case, Namespace], Showings]
    measure: str = "NDCG@10"
    needs: str | None = None  # the option without which it can't run


def fit(case: Case, model: str, repeats: int, **settings: Any) -> tuple["mfdash.Recommender", float]:
    defaults = PRESETS[model].defaults
    settings = {name: defaults[name] for name in defaults.keys() & {"factors", "epochs", "regularization"}} | settings
    if PRESETS[model].predicts_ratings:
        settings["ranking"] = "rating"
    mfdash.fit(case.data.take(slice(2000)), model, **settings)
    # A data set remembers its pairs and counts, so each run gets a fresh one.
    copies = [case.data.take(slice(None)) for _ in range(repeats)]
    return timed(lambda: mfdash.fit(copies.pop(), model, **settings), repeats)


def ratings(case: Case, model: str, repeats: int, **settings: Any) -> Showing:
    fitted, seconds = fit(case, model, repeats, **settings)
    return Showing(case.rmse_of(fitted), seconds)


def against_surprise(
    model: str, algorithm: str, factors: int, epochs: int, case: Case, args: Namespace, **options: Any
) -> Showings:
    theirs = rivals.surprise_fit(case, algorithm, args.repeats, n_factors=factors, n_epochs=epochs, **options)
    return ratings(case, model, args.repeats, factors=factors, epochs=epochs), Showing(*theirs)


def als(case: Case, args: Namespace) -> Showings:
    ours = ratings(case, "als", args.repeats, factors=50, epochs=10)
    return ours, Showing(*rivals.cmfrec_fit(case, 50, 10, args.repeats))


def against_implicit(
    preset: str, rival: Callable[..., rivals.Implicit], case: Case, args: Namespace, **settings: Any
) -> Showings:
    model, seconds = fit(case, preset, args.repeats, **settings)
    peer = rival(model.model)
    _, peer_seconds = timed(peer.fit, args.repeats)
    peer_lists = peer.as_lists(peer.recommend())
    return Showing(case.ndcg(model.recommend(n=TOP)), seconds), Showing(case.ndcg(peer_lists), peer_seconds)


def top10(case: Case, args: Namespace) -> Showings:
    models = [fit(case, "ials", 1)[0] for _ in range(args.repeats + 1)]  # a model keeps its sorted catalogue
    peer, unused = rivals.Implicit.als(models[0].model), iter(models)
    next(unused).recommend(n=TOP)
    lists, seconds = timed(lambda: next(unused).recommend(n=TOP), args.repeats)
    peer.fit()
    items, peer_seconds = timed(peer.recommend, args.repeats)
    return Showing(case.ndcg(lists), seconds), Showing(case.ndcg(peer.as_lists(items)), peer_seconds)


def ease(case: Case, args: Namespace) -> Showings:
    model, seconds = fit(case, "ease", args.repeats)
    penalty = model.model.settings.regularization
    lists, peer_seconds = rivals.elsewhere(case, "rectools_ease", penalty, args.repeats, python=args.rectools)
    return Showing(case.ndcg(model.recommend(n=TOP)), seconds), Showing(case.ndcg(lists), peer_seconds)


def tuned(preset: str, case: Case, args: Namespace) -> Showings:
    checkouts = Path(mfdash.__file__).parents[1], args.earlier
    runs = (rivals.elsewhere(case, "tuned", preset, case.holdout, checkout=checkout) for checkout in checkouts)
    ours, theirs = (Showing(case.rmse(table["prediction"]), seconds) for table, seconds in runs)
    return ours, theirs


REAL_RATINGS, REAL_EVENTS = ("movielens", "tweetings"), ("lastfm", "retail")
RATINGS, EVENTS = ("generated-1m", *REAL_RATINGS), ("generated-1m-events", *REAL_EVENTS)
DENSE = "generated-1m-dense"
RACES = {
    "svd": Race("Surprise SVD", 8, RATINGS, partial(against_surprise, "svd", "SVD", 100, 20), "RMSE"),
    "svd++": Race(
        "Surprise SVD++",
        100,
        ("generated-100k", *REAL_RATINGS),
        partial(against_surprise, "svd++", "SVDpp", 20, 20, cache_ratings=True),
        "RMSE",
    ),
    "nmf": Race("Surprise NMF", 10, RATINGS, partial(against_surprise, "nmf", "NMF", 15, 50), "RMSE"),
    "als": Race("cmfrec", 8, RATINGS, als, "RMSE"),
    "ials": Race("implicit ALS", 6, EVENTS, partial(against_implicit, "ials", rivals.Implicit.als)),
    "top10": Race("implicit ALS", 12, (DENSE, *EVENTS), top10),
    "bpr": Race("implicit BPR", 2, EVENTS, partial(against_implicit, "bpr", rivals.Implicit.bpr)),
    "neighbours": Race(
        "implicit cosine", 2, EVENTS, partial(against_implicit, "neighbours", rivals.Implicit.cosine, regularization=0)
    ),
    "ease": Race("RecTools EASE", 2, (DENSE, "retail"), ease, needs="rectools"),
    "tuned-svd++": Race("earlier mfdash", 2, (DENSE,), partial(tuned, "svd++"), "RMSE", "earlier"),
    "tuned-timesvd++": Race("earlier mfdash", 2, (DENSE,), partial(tuned, "timesvd++"), "RMSE", "earlier"),
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("races", nargs="*", metavar="RACE", help=f"any of {', '.join(RACES)}")
    parser.add_argument("--repeats", type=int, default=3, help="each side's quickest of this many runs counts")
    parser.add_argument("--rectools", metavar="PYTHON", help="a Python that has RecTools")
    parser.add_argument("--earlier", type=Path, metavar="CHECKOUT", help="the folder of an earlier mfdash")
    args = parser.parse_args()
    if unknown := set(args.races) - RACES.keys():
        parser.error(f"there is no race called {unknown.pop()}")
    print("| Work | Data | Peer | mfdash (s) | Peer (s) | Times faster | Target | Measure | mfdash | Peer |")
    print("| --- " * 10 + "|")
    loaded = cache(partial(load, folder=args.data))
    for name in args.races or RACES:
        race = RACES[name]
        if race.needs and getattr(args, race.needs) is None:
            print(f"{name} is left out: it needs --{race.needs}.", file=sys.stderr)
            continue
        for data in race.sets:
            if data in args.sets if args.sets else args.data or data in GENERATED:
                ours, theirs = race.run(loaded(data), args)
                speed = f"{ours.seconds:.3f} | {theirs.seconds:.3f} | {theirs.seconds / ours.seconds:.1f}"
                target = race.target if data == race.sets[0] else ""
                quality = f"{race.measure} | {ours.quality:.4f} | {theirs.quality:.4f}"
                print(f"| {name} | {data} | {race.peer} | {speed} | {target} | {quality} |", flush=True)


if __name__ == "__main__":
    main()
