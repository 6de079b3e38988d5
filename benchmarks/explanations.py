"""Explanations, newcomers and the search for cheats. Run one part at a time:

python -m benchmarks.explanations speed                 an explanation and a what-if, on a million ratings
python -m benchmarks.explanations clicks                the pages, in a browser, on the same
python -m benchmarks.explanations batch                 the ten largest parts of many pairs, beside implicit's `explain`
python -m benchmarks.explanations faithful --data DIR   what removing the cited item does; what is not accounted for
python -m benchmarks.explanations newcomers --data DIR  NDCG@10 of users folded in, beside the same users trained in
python -m benchmarks.explanations cheats --data DIR     the share of planted cheats found, and of other raters flagged
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import mfdash
from benchmarks import cheats, common
from mfdash.data.sample import generate
from mfdash.inspect.trust.verdict import suspects_in
from mfdash.models.scorer import UNACCOUNTED
from mfdash.recommend.explain import HISTORY

IDLE = "document.querySelector('[data-test-script-state=notRunning]')"


def kept(args: argparse.Namespace, name: str, fit: partial) -> mfdash.Recommender:
    """A model from the folder of --keep, fitted and saved there if it is missing."""
    if args.keep is None:
        return fit()
    if not (path := args.keep / f"{name}.mfdash").exists():
        fit().save(path)
    return mfdash.load(path)


def default_model(args: argparse.Namespace, name: str) -> mfdash.Recommender:
    def fit() -> mfdash.Recommender:
        case = common.load(name, args.data)
        return mfdash.fit(case.data, holdout=case.holdout)

    return kept(args, name, partial(fit))


def report(label: str, times: list[float]) -> None:
    first, *rest = times
    print(f"  {label:<22} median {np.median(rest):6.1f} ms   slowest {max(rest):6.1f} ms   first {first:6.0f} ms")


def milliseconds(label: str, calls: list[partial]) -> None:
    report(label, [1000 * common.timed(call)[1] for call in calls])


def speed(args: argparse.Namespace) -> None:
    for name in args.sets or ["generated-1m"]:
        model = default_model(args, name)
        data, random = model.model.data, np.random.default_rng(0)
        users = data.users[[*random.choice(np.flatnonzero(data.user_counts), 100), data.user_counts.argmax()]]
        pairs, value = list(zip(users, random.choice(data.items, len(users)), strict=True)), np.nanmax(data.value)
        print(f"{model}; the last user has {data.user_counts.max():,} rows")
        milliseconds("explain", [partial(model.explain, *pair) for pair in pairs])
        milliseconds("explain by factor", [partial(model.explain, *pair, by="factor") for pair in pairs])
        milliseconds("what-if", [partial(model.what_if, user, {item: value}) for user, item in pairs])
        milliseconds("list with reasons", [partial(model.recommend, user, reasons=True) for user in users])
        milliseconds("why not", [partial(model.why_not, *pair) for pair in pairs])
        milliseconds("similar", [partial(model.similar, item) for _, item in pairs])


def clicks(args: argparse.Namespace) -> None:
    """In Chromium, from a click until its result is on the page and the server has finished."""
    from playwright.sync_api import Locator, sync_playwright

    from tests import serving

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        default_model(args, (args.sets or ["generated-1m"])[0]).save(demo := Path(folder, "demo.mfdash"))
        with serving.Server(Path(folder, "home"), "--demo", demo, port=args.port) as server:
            page = serving.visit(serving.launch(playwright), f"{server.url}/recommend")

            def measure(label: str, target: Locator, done: str, undo: Callable[[], object]) -> None:
                times = []
                for _ in range(5):
                    target.hover()
                    page.wait_for_timeout(400)
                    start = time.perf_counter()
                    page.mouse.down(), page.mouse.up()
                    page.wait_for_function(f"{IDLE} && {done}")
                    times.append(1000 * (time.perf_counter() - start))
                    undo()
                report(label, times)

            def tab(name: str) -> Locator:
                return page.get_by_role("tab", name=name)

            def says(words: str) -> str:
                return f"document.body.textContent.includes({words!r})"

            page.wait_for_function(f"{IDLE} && {says('Similar users')}")
            why = page.get_by_role("button", name="Why?").first
            measure("Why?", why, "document.querySelector('.barlayer .point')", lambda: page.keyboard.press("Escape"))
            measure("For an item", tab("For an item"), says("The best users for it"), tab("For a newcomer").click)
            measure("For a user", tab("For a user"), says("Similar users"), tab("For a newcomer").click)
            serving.go(page, "Inspect")
            for name in ("Factors", "Map", "Biases", "Time", "Trust"):
                tab("Export").click()
                measure(name, tab(name), "document.querySelector('.main-svg')", tab("Export").click)


def batch(args: argparse.Namespace) -> None:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    data = generate(users=12_000, items=10_000, ratings=1_000_000, kind="events").data
    users, touches = np.arange(300), sparse.csr_matrix(data.matrix(), copy=True)
    with threadpool_limits(1, "blas"):  # as implicit asks
        peer = AlternatingLeastSquares(64, iterations=2, random_state=0)
        peer.fit(touches, show_progress=False)
        lists = peer.recommend(users, touches[users])[0]

        def explain_all() -> None:
            for user, items in zip(users, lists, strict=True):
                weights = None  # implicit's own way to share a user's solve between items
                for item in items:
                    weights = peer.explain(user, touches, item, weights, N=10)[2]

        theirs = common.timed(explain_all, 2)[1]
    pairs = pd.DataFrame({"user": data.users[users.repeat(10)], "item": data.items[lists.ravel()]})
    print(f"{lists.size:,} explanations, of the top 10 of {len(users)} users\n  implicit, 64 factors  {theirs:7.3f} s")
    for name, settings in (("ials", {"epochs": 2, "regularization": 0.01}), ("ridge-svd", {"regularization": 1})):
        model = mfdash.fit(data, name, factors=64, **settings)
        ours = common.timed(partial(model.explain_many, pairs, 10), 2)[1]
        print(f"  {name:<21} {ours:7.3f} s, {theirs / ours:.1f}x as fast")


def faithful(args: argparse.Namespace) -> None:
    for name in args.sets or common.REAL:
        model, random, drops, rests = default_model(args, name), np.random.default_rng(0), [], []
        fitted, data = model.model, model.model.data
        for user in random.permutation(data.users[data.user_counts >= 5])[:300]:
            person, item = model.person(user), model.recommend(user, 1)["item"].iloc[0]
            rows, place = model.explain(user, item), data.items.get_indexer([item])
            past = rows["item"][(rows["of"] == "interest") & (rows["source"] == HISTORY)]
            cuts = [person.edited({data.items.get_loc(one): None}) for one in (past.iloc[0], random.choice(past))]
            whole, *without = (fitted.ranker.scores(one, np.array([0]), place)[0] for one in (person, *cuts))
            drops.append(1 - np.array(without) / whole)
            rests.append(rows["contribution"][rows["source"] == UNACCOUNTED].sum())
        cited, other = np.transpose(drops)
        print(
            f"{name}: the top score falls by {cited.mean():.1%} without its top-cited item, and by {other.mean():.1%} "
            f"without a random one; at least as much for {np.mean(cited >= other):.1%} of users. "
            f"Not accounted for: {np.mean(np.abs(rests)):.3f} on average"
        )


def newcomers(args: argparse.Namespace) -> None:
    """Each tenth of the users is left out in turn, for as many tenths as --folds says.

    Those models have less data, and are tuned afresh. What that costs the users who stayed in is shown too.
    """

    def ndcg(case: common.Case, lists: pd.DataFrame) -> float:
        return replace(case, test=case.test[case.test["user"].isin(lists["user"].unique())]).ndcg(lists)

    for name in args.sets or common.REAL:
        case, whole, lists, stayed = common.load(name, args.data), default_model(args, name), [], []
        users = np.random.default_rng(0).permutation(case.train["user"].unique())
        for fold in range(args.folds):
            left_out = case.train["user"].isin(users[fold::10])
            rest = replace(case, train=case.train[~left_out])
            model = kept(args, f"{name}-{fold}", partial(mfdash.fit, rest.data, holdout=case.holdout))
            tested = case.train[left_out & case.train["user"].isin(case.test["user"].unique())]
            lists += [model.recommend_new(rows).assign(user=user) for user, rows in tested.groupby("user")]
            stayed.append(ndcg(case, model.recommend()) / ndcg(case, whole.recommend(rest.data.users)))
        folded = pd.concat(lists)
        new, trained = ndcg(case, folded), ndcg(case, whole.recommend(folded["user"].unique()))
        print(
            f"{name}: {len(lists):,} users, NDCG@10 {new:.4f} folded in, {trained:.4f} trained in: "
            f"{new / trained:.1%}. Those who stayed in: {np.mean(stayed):.1%}"
        )


def found_cheats(args: argparse.Namespace) -> None:
    shares = []
    for sample in map(generate, range(10)):
        flagged = np.isin(np.arange(len(sample.data.users)), suspects_in(sample.data).index)
        shares.append([flagged[sample.truth.cheats != ""].mean(), flagged[sample.truth.cheats == ""].mean()])
    print("the sample, ten seeds: {:.1%} found, {:.2%} of honest raters flagged".format(*np.mean(shares, axis=0)))
    for name in args.sets or ["movielens", "tweetings"]:
        case = common.load(name, args.data)
        data = mfdash.read(pd.concat([case.train, case.test]), kind="ratings")
        print(
            f"{name}: ten cheats, five seeds. With none planted, {len(suspects_in(data)) / len(data.users):.2%} flagged"
        )
        for kind in cheats.KINDS:
            found = [
                suspects_in(cheats.planted(data, kind, 10, np.random.default_rng(seed))).index for seed in range(5)
            ]
            planted = np.concatenate(found) >= len(data.users)
            others = (~planted).sum() / 5 / len(data.users)
            print(f"  {kind:<22} {planted.sum() / 50:4.0%} found, {others:.2%} of others flagged")


PARTS = {
    "speed": speed,
    "clicks": clicks,
    "batch": batch,
    "faithful": faithful,
    "newcomers": newcomers,
    "cheats": found_cheats,
}

if __name__ == "__main__":
    parser = common.arguments(__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--keep", type=Path, help="a folder in which fitted models are kept between runs")
    parser.add_argument("--folds", type=int, default=3, choices=range(1, 11))
    parser.add_argument("--port", type=int, help="for the server of `clicks` (default: any free one)")
    arguments = parser.parse_args()
    PARTS[arguments.part](arguments)
