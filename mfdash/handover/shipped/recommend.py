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


def ratings(row: int) -> np.ndarray:
    """One user's predicted rating of every item, before clipping."""
    tastes = ARRAYS["item_factors"] @ ARRAYS["user_factors"][row]
    return ARRAYS["user_bias"][row] + ARRAYS["item_bias"][ARRAYS["user_period"][row]] + tastes


def scores(row: int) -> np.ndarray:
    """What orders one user's list."""
    if "item_interest" not in ARRAYS:
        return ratings(row)
    interest = ARRAYS["item_interest"] @ ARRAYS["user_interest"][row]
    if "liking" not in ARRAYS:
        return interest
    cut, power = ARRAYS["liking"]
    lean = ARRAYS["user_steepness"][row] * (ratings(row) - cut)
    return np.where(interest > 0, interest * np.exp(-power * np.logaddexp(0, -lean)), interest)


def recommend(user: object, n: int = 10) -> list[dict]:
    """The best n items, best first. An unknown user gets what the crowd likes."""
    row, allowed = ROWS.get(str(user)), ARRAYS["item_listed"].copy()
    if row is not None and MODEL["skips_seen"]:
        allowed[ARRAYS["seen_items"][slice(*ARRAYS["seen_starts"][row : row + 2])]] = False
    return best(ARRAYS["item_crowd"] if row is None else scores(row), allowed, n)


def similar(item: object, n: int = 10) -> list[dict]:
    """The n items most like this one, by cosine. An unknown item raises a KeyError."""
    row, allowed = ITEM_ROWS[str(item)], ARRAYS["item_listed"].copy()
    allowed[row] = False
    return best(ARRAYS["item_directions"] @ ARRAYS["item_directions"][row], allowed, n)


def best(found: np.ndarray, allowed: np.ndarray, n: int) -> list[dict]:
    items = np.flatnonzero(allowed)
    if len(items) > n > 0:
        items = items[found[items] >= np.partition(found[items], -n)[-n]]
    items = items[np.argsort(-found[items], kind="stable")[:n]]
    return [{"item": MODEL["items"][at], "title": MODEL["titles"][at], "score": float(found[at])} for at in items]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print a line of JSON for each user, or for everyone.")
    parser.add_argument("users", nargs="*")
    parser.add_argument("-n", type=int, default=10)
    args = parser.parse_args()
    for user in args.users or MODEL["users"]:
        skipped = user in ROWS and MODEL["skips_seen"]
        print(
            json.dumps({"user": user, "known": user in ROWS, "skips_seen": skipped, "items": recommend(user, args.n)})
        )
