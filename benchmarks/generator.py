"""Each real data set beside generated rows of its size, on the measures that decide how fast a model is.

python benchmarks/generator.py --data FOLDER
"""

import numpy as np
import pandas as pd
from common import REAL, arguments, generate, load
from scipy import sparse
from scipy.sparse.linalg import svds


def shape(rows: pd.DataFrame) -> str:
    """The share of the rows in the top tenth of the items and users, and how slowly the singular values fall."""
    user, item = (pd.factorize(rows[column])[0] for column in ("user", "item"))
    tops = [np.sort(counts)[-len(counts) // 10 :].sum() / len(rows) for counts in map(np.bincount, (item, user))]
    touches = sparse.csr_array((np.ones(len(rows), np.float32), (user, item)))
    values = np.sort(svds(touches, 64, return_singular_vectors=False, rng=0))[::-1]
    return f"{tops[0]:.0%} | {tops[1]:.0%} | {values[7] / values[1]:.2f} | {values[63] / values[1]:.2f}"


def main() -> None:
    args = arguments(__doc__).parse_args()
    print("| Data | Rows in the top tenth of items | Of users | s_8 / s_2 | s_64 / s_2 |\n" + "| --- " * 5 + "|")
    for name in args.sets or [name for name in REAL if name != "movielens-latest"]:
        rows = load(name, args.data).train
        print(f"| {name} | {shape(rows)} |", flush=True)
        if name in REAL:
            print(f"| generated, at that size | {shape(generate(*rows[['user', 'item']].nunique(), len(rows)))} |")


if __name__ == "__main__":
    main()
