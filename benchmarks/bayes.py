"""`bayes` against myFM, which gets N(u) on both sides and the day.

python benchmarks/bayes.py default --data FOLDER     the whole default fit, against myFM at rank 16
python benchmarks/bayes.py error                     the time to reach myFM's error, at rank 32 on a million ratings
"""

import numpy as np
from common import Case, arguments, load, timed
from scipy import sparse

import mfdash
from mfdash.data.events import DAY
from mfdash.models.ratings.terms import touch_features
from mfdash.training.warmup import warm_up

SWEEPS = 200
OUR_SWEEPS = (5, 10, 15, 20, 30, 50, 100, 200)


def myfm_fit(case: Case, rank: int) -> tuple[float, float]:
    """Test RMSE and seconds. Predicting is not timed."""
    from myfm import MyFMRegressor, RelationBlock

    data, test = case.data, case.test
    touches, days = data.matrix(), np.unique(data.time // DAY)

    def block(rows: sparse.csr_array) -> sparse.csr_matrix:
        """A one-hot id and its touches, then a row of zeros for unseen ids."""
        features = sparse.hstack([sparse.eye_array(rows.shape[0]), touch_features(rows)])
        return sparse.csr_matrix(sparse.vstack([features, sparse.csr_array((1, features.shape[1]))]), dtype=float)

    def design(user: np.ndarray, item: np.ndarray, seconds: np.ndarray) -> dict:
        day = np.searchsorted(days, seconds // DAY).clip(max=len(days) - 1)
        known = (days[day] == seconds // DAY).astype(float)
        sides = ((user, block(touches)), (item, block(touches.T.tocsr())))
        return {
            "X": sparse.csr_matrix((known, (np.arange(len(day)), day)), (len(day), len(days))),
            "X_rel": [RelationBlock(ids % features.shape[0], features) for ids, features in sides],
        }

    train, groups = design(data.user, data.item, data.time), [len(days), *touches.shape, *touches.shape[::-1]]
    model = MyFMRegressor(rank=rank, random_seed=0)
    options = {"n_iter": SWEEPS, "n_kept_samples": SWEEPS - 5, "group_shapes": groups}
    _, seconds = timed(lambda: model.fit(y=data.value, **train, **options))
    times = test["time"].to_numpy().astype("datetime64[s]").astype(np.int64)
    guesses = model.predict(**design(data.users.get_indexer(test["user"]), data.items.get_indexer(test["item"]), times))
    return case.rmse(guesses.clip(data.value.min(), data.value.max())), seconds


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("race", choices=("default", "error"))
    args = parser.parse_args()
    warm_up()
    for name in args.sets or ["movielens" if args.race == "default" else "generated-1m"]:
        case = load(name, args.data)
        error, seconds = myfm_fit(case, 16 if args.race == "default" else 32)
        print(f"{name}: myFM reaches {error:.4f} in {seconds:.1f} s", flush=True)
        tries = [{"factors": 32, "epochs": sweeps, "ranking": "rating"} for sweeps in OUR_SWEEPS]
        for settings in [{}] if args.race == "default" else tries:
            model, ours = timed(lambda: mfdash.fit(case.data, "bayes", holdout=case.holdout, **settings))  # noqa: B023
            reached = case.rmse_of(model)
            print(f"  mfdash {settings or 'default'} reaches {reached:.4f} in {ours:.2f} s: {seconds / ours:.1f}x")
            if reached <= error:
                break


if __name__ == "__main__":
    main()
