"""Speed against Surprise, cmfrec and implicit, on the same rows, factors and epochs, with each side's test error.

    python benchmarks/peers.py [svd svd++ als ials top10] [--data FOLDER] [--sets NAME ...] [--repeats N]

mfdash's time is the whole `fit` or `recommend` call, with kernels compiled. The penalty is each preset's default.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import rivals
from common import GENERATED, TOP, Case, arguments, load, timed

import mfdash
from mfdash.models.presets import PRESETS


class Showing(NamedTuple):
    quality: float  # RMSE, or NDCG@10 on events
    seconds: float


@dataclass(frozen=True)
class Race:
    peer: str
    target: int  # how many times faster mfdash should be, on the first of the sets
    sets: tuple[str, ...]
    run: Callable[[Case, int], tuple[Showing, Showing]]  # ours, and the peer's


def fit(case: Case, model: str, factors: int, epochs: int, repeats: int) -> tuple["mfdash.Recommender", float]:
    settings: dict[str, Any] = {"factors": factors, "regularization": PRESETS[model].defaults["regularization"]}
    if case.kind == "ratings":
        settings["ranking"] = "rating"
    mfdash.fit(case.data, model, epochs=1, **settings)
    # A data set remembers its counts, so each run gets a fresh one.
    copies = [case.data.take(slice(None)) for _ in range(repeats)]
    return timed(lambda: mfdash.fit(copies.pop(), model, epochs=epochs, **settings), repeats)


def ratings(case: Case, model: str, factors: int, epochs: int, repeats: int) -> Showing:
    fitted, seconds = fit(case, model, factors, epochs, repeats)
    return Showing(case.rmse_of(fitted), seconds)


def svd(case: Case, repeats: int) -> tuple[Showing, Showing]:
    theirs = rivals.surprise_fit(case, "SVD", repeats, n_factors=100, n_epochs=20)
    return ratings(case, "svd", 100, 20, repeats), Showing(*theirs)


def svd_plus_plus(case: Case, repeats: int) -> tuple[Showing, Showing]:
    theirs = rivals.surprise_fit(case, "SVDpp", repeats, n_factors=20, n_epochs=20, cache_ratings=True)
    return ratings(case, "svd++", 20, 20, repeats), Showing(*theirs)


def als(case: Case, repeats: int) -> tuple[Showing, Showing]:
    return ratings(case, "als", 50, 10, repeats), Showing(*rivals.cmfrec_fit(case, 50, 10, repeats))


def ials(case: Case, repeats: int) -> tuple[Showing, Showing]:
    model, seconds = fit(case, "ials", 64, 10, repeats)
    peer = rivals.Implicit(model.model)
    _, peer_seconds = timed(peer.fit, repeats)
    peer_lists = peer.as_lists(peer.recommend())
    return Showing(case.ndcg(model.recommend(n=TOP)), seconds), Showing(case.ndcg(peer_lists), peer_seconds)


def top10(case: Case, repeats: int) -> tuple[Showing, Showing]:
    models = [fit(case, "ials", 64, 10, 1)[0] for _ in range(repeats + 1)]  # a model keeps its sorted catalogue
    peer = rivals.Implicit(models[0].model)
    models.pop().recommend(n=TOP)
    lists, seconds = timed(lambda: models.pop().recommend(n=TOP), repeats)
    peer.fit()
    items, peer_seconds = timed(peer.recommend, repeats)
    return Showing(case.ndcg(lists), seconds), Showing(case.ndcg(peer.as_lists(items)), peer_seconds)


REAL_RATINGS, EVENTS = ("movielens", "tweetings"), ("generated-1m-events", "lastfm", "retail")
RACES = {
    "svd": Race("Surprise SVD", 8, ("generated-1m", *REAL_RATINGS), svd),
    "svd++": Race("Surprise SVD++", 100, ("generated-100k", *REAL_RATINGS), svd_plus_plus),
    "als": Race("cmfrec", 3, ("generated-1m", *REAL_RATINGS), als),
    "ials": Race("implicit", 2, EVENTS, ials),
    "top10": Race("implicit", 8, EVENTS, top10),
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("races", nargs="*", metavar="RACE", help=f"any of {', '.join(RACES)}")
    parser.add_argument("--repeats", type=int, default=3, help="each side's quickest of this many runs counts")
    args = parser.parse_args()
    print("| Work | Data | Peer | mfdash (s) | Peer (s) | Times faster | Target | Measure | mfdash | Peer |")
    print("| --- " * 10 + "|")
    for name in args.races or RACES:
        race = RACES[name]
        for data in race.sets:
            if data in args.sets if args.sets else args.data or data in GENERATED:
                case = load(data, args.data)
                ours, theirs = race.run(case, args.repeats)
                speed = f"{ours.seconds:.3f} | {theirs.seconds:.3f} | {theirs.seconds / ours.seconds:.1f}"
                target = race.target if data == race.sets[0] else ""
                measure = "RMSE" if case.kind == "ratings" else "NDCG@10"
                quality = f"{measure} | {ours.quality:.4f} | {theirs.quality:.4f}"
                print(f"| {name} | {data} | {race.peer} | {speed} | {target} | {quality} |", flush=True)


if __name__ == "__main__":
    main()
