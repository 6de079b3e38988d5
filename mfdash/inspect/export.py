"""Factors and biases for other programs. Rating factors are the readable ones, the named first."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from mfdash import storage
from mfdash.data.export import as_csv
from mfdash.errors import InputError
from mfdash.inspect import factors
from mfdash.models.model import Model

ROWS_A_PART = 20_000


def arrays(model: Model, users: bool = True) -> dict[str, np.ndarray]:
    """Time terms aside, a rating is mean + user_bias + item_bias + user_factors . item_factors, and interest is
    user_interest . item_interest. Without `users`, nothing about users is included."""
    data = model.data
    factors.require_spaces(model)
    found = {"item_ids": np.array(data.items, str), "item_titles": np.array(data.labels, str)}
    if users:
        found["user_ids"] = np.array(data.users, str)
    if (rating := model.rating) is not None:
        turn = factors.readable(model, "rating")
        found |= {"mean": np.array(rating.mean), "item_bias": rating.items.bias[:-1]}
        found["item_factors"] = _turned(rating.items.factors[:-1], turn.item_turn)
        if users:
            found["user_bias"] = rating.users.bias[:-1]
            found["user_factors"] = _turned(rating.users.factors[:-1], turn.user_turn)
    if (interest := model.interest) is not None:
        turn = factors.readable(model, "interest")
        found["item_interest"] = _turned(interest.item_vectors, turn.item_turn)
        if users:
            found["user_interest"] = _turned(
                interest.queries(model.histories(np.arange(len(data.users)))), turn.user_turn
            )
    return found


def _turned(vectors: np.ndarray, turn: np.ndarray) -> np.ndarray:
    return np.hstack([vectors[:, : len(turn)] @ turn, vectors[:, len(turn) :]], dtype=np.float32)


def write_numpy(model: Model, file: IO[bytes], users: bool = True) -> None:
    np.savez(file, allow_pickle=False, **arrays(model, users))


def write_tables(
    model: Model, file: IO[bytes], users: bool = True, names: dict[str, tuple[str, ...]] | None = None
) -> None:
    """A zip of items.csv, users.csv and factors.csv, which names the columns of the other two."""
    found = arrays(model, users)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for side in ("item", "user") if users else ("item",):
            with archive.open(f"{side}s.csv", "w", force_zip64=True) as member:
                for start in range(0, len(found[f"{side}_ids"]), ROWS_A_PART):
                    member.write(as_csv(_table(found, side, slice(start, start + ROWS_A_PART)), header=not start))
        legend = []
        for space in factors.spaces(model):
            turn, prefix = factors.readable(model, space), "factor" if space == "rating" else space
            for place, name in enumerate((names or {}).get(space, turn.names)):
                legend.append({"column": f"{prefix}_{place + 1}", "name": name, "variance": turn.variance[place]})
        archive.writestr("factors.csv", as_csv(pd.DataFrame(legend)))


def _table(found: dict[str, np.ndarray], side: str, rows: slice) -> pd.DataFrame:
    columns = {side: found[f"{side}_ids"][rows]}
    if side == "item":
        columns["title"] = found["item_titles"][rows]
    if "mean" in found:
        columns |= {"mean": found["mean"].item(), "bias": found[f"{side}_bias"][rows]}
    for prefix, name in (("factor", f"{side}_factors"), ("interest", f"{side}_interest")):
        if name in found:
            columns |= {f"{prefix}_{place + 1}": column for place, column in enumerate(found[name][rows].T)}
    return pd.DataFrame(columns)


def export(model: Model, path: storage.Place) -> None:
    if (suffix := Path(path).suffix.lower()) not in (".npz", ".zip"):
        raise InputError(f"{Path(path).name} must end in .npz, for NumPy arrays, or in .zip, for CSV tables.")
    with storage.replacing(path) as file:
        (write_numpy if suffix == ".npz" else write_tables)(model, file)
