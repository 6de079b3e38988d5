"""This model's lists, with NumPy alone. Import `recommend`, or run: python recommend.py [-n N] [USER ...]"""

import argparse
import json
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
MODEL = json.loads((HERE / "model.json").read_text(encoding="utf-8"))
ARRAYS = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in (HERE / "arrays").glob("*.npy")}
ROWS = {user: row for row, user in enumerate(MODEL["users"])}
ITEM_ROWS = {item: row for row, item in enumerate(MODEL["items"])}


def recommend(user: object, n: int = MODEL["n"]) -> list[dict]:
    """The best n items, best first. An unknown user gets the list for newcomers."""
    if min(n, len(MODEL["items"])) > MODEL["n"]:
        raise ValueError(f"This bundle holds lists of {MODEL['n']} items. Write it again with n={n}.")
    row = ROWS.get(str(user), -1)
    return entries(ARRAYS["list_items"][row, :n], ARRAYS["list_scores"][row, :n])


def similar(item: object, n: int = 10) -> list[dict]:
    """The n items most like this one, by cosine or by the model's own weights. An unknown item raises a KeyError."""
    row = ITEM_ROWS[str(item)]
    if "similar_items" in ARRAYS:
        if min(n, len(MODEL["items"])) > (kept := ARRAYS["similar_items"].shape[1]):
            raise ValueError(f"This bundle holds {kept} similar items for each item. Write it again with n={n}.")
        return entries(ARRAYS["similar_items"][row, :n], ARRAYS["similar_scores"][row, :n])
    cosines, others = ARRAYS["item_directions"] @ ARRAYS["item_directions"][row], np.flatnonzero(ARRAYS["item_listed"])
    others = others[others != row]
    best = others[np.argsort(-cosines[others], kind="stable")[:n]]
    return entries(best, cosines[best])


def entries(items: np.ndarray, scores: np.ndarray) -> list[dict]:
    found = zip(items.tolist(), scores.tolist(), strict=True)
    return [
        {"item": MODEL["items"][at], "title": MODEL["titles"][at], "score": score} for at, score in found if at >= 0
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print a line of JSON for each user, or for everyone.")
    parser.add_argument("users", nargs="*")
    parser.add_argument("-n", type=int, default=MODEL["n"])
    args = parser.parse_args()
    for user in args.users or MODEL["users"]:
        try:
            items = recommend(user, args.n)
        except ValueError as error:
            parser.error(str(error))
        skipped = user in ROWS and MODEL["skips_seen"]
        print(json.dumps({"user": user, "known": user in ROWS, "skips_seen": skipped, "items": items}))
