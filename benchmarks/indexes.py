"""The default comparison of indexes on each real set's default model: its duration, its advice, and the recall of each
index at its highest effort.

    python -m benchmarks.indexes --data FOLDER [--sets movielens] [--question similar-items]
"""

import mfdash
from benchmarks import common
from mfdash.api.search import advise, compare_indexes
from mfdash.search.names import FOR_USER, QUESTIONS


def report(name: str, model: "mfdash.Recommender", question: str) -> None:
    comparison, seconds = common.timed(lambda: compare_indexes(model, question=question))
    count, dimensions = comparison.problem.vectors.shape
    print(f"\n{name}: {count:,} vectors, {dimensions} dimensions, compared in {seconds:.0f} s")
    highest = comparison.table.groupby("index", sort=False).last()
    print(highest[["setting", "recall", "list_recall", "build_seconds"]].round(3).to_string())
    print("In batches:", advise(comparison).headline)
    print("One at a time:", advise(comparison, single=True).headline)
    for index, reason in comparison.failures.items():
        print(f"{index} failed: {reason}")


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--question", choices=QUESTIONS, default=FOR_USER)
    args = parser.parse_args()
    for name in args.sets or common.REAL:
        report(name, mfdash.fit(common.load(name, args.data).data), args.question)


if __name__ == "__main__":
    main()
