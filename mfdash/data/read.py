"""Files in, `Dataset` out."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset, Tags
from mfdash.data.ids import as_text, encode
from mfdash.data.tags import describe
from mfdash.data.times import as_seconds


def _table(source: Any, names: list[str]) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    first = pd.read_csv(source, sep="\0", nrows=0).columns[0]
    if "::" in first:
        return pd.read_csv(source, sep="::", dtype=str, engine="python", names=names)
    return pd.read_csv(source, sep="\t" if "\t" in first else ",", dtype=str, keep_default_na=False, na_values=[""])


def read(source: Any, items: Any = None, users: Any = None, kind: Any = None, **said: Any) -> Dataset:
    table = _table(source, ["user", "item", "rating", "time"])
    words = {
        "user": ("user", "customer"),
        "item": ("item", "movie", "artist", "stock"),
        "value": ("rating", "value", "quantity", "count", "weight"),
        "time": ("time", "date"),
    }
    roles = {
        role: said.get(role) or next((c for w in found for c in table if w in c.lower()), None)
        for role, found in words.items()
    }
    rows = pd.DataFrame({role: table[name] for role, name in roles.items() if name}).dropna(subset=["user", "item"])
    kind = kind or ("ratings" if str(roles["value"]).lower() in ("rating", "value") else "events")
    rows["value"] = rows["value"].astype(float) if roles["value"] else 1.0
    rows = rows[rows["value"] > 0] if kind == "events" else rows
    if roles["time"]:
        rows = rows.assign(time=as_seconds(rows["time"])).sort_values("time", kind="stable")
    names = {}
    for role in ("user", "item"):
        names[role] = pd.Index(sorted(as_text(rows[role].unique()).unique(), key=lambda id: (len(id), id)), dtype="str")
        rows[role] = encode(names[role], rows[role])
    how = {"value": "sum" if kind == "events" else "last"} | ({"time": "last"} if roles["time"] else {})
    rows = rows.groupby(["user", "item"], as_index=False).agg(how)
    rows = rows.sort_values(["user", "time"] if roles["time"] else "user", kind="stable")
    titles, tags = None, {"user": Tags(), "item": Tags()}
    for role, side in (("item", items), ("user", users)):
        if side is not None:
            side = _table(side, ["item", "title", "genres"])
            owners = encode(names[role], side.iloc[:, 0])
            side, owners = side[owners >= 0], owners[owners >= 0]
            tags[role] = describe(side.iloc[:, 1 + (role == "item") :], owners)[0]
            if role == "item":
                labels = names[role].to_numpy(copy=True)
                labels[owners] = side.iloc[:, 1]
                titles = pd.Index(labels, dtype="str")
    columns = [rows[role].to_numpy(dtype) for role, dtype in (("user", "i4"), ("item", "i4"), ("value", "f4"))]
    time = rows["time"].to_numpy(np.int64) if roles["time"] else None
    name = "data" if isinstance(source, pd.DataFrame) else Path(source).name
    return Dataset(kind, names["user"], names["item"], *columns, time, None, titles, tags["user"], tags["item"], name)
