"""A zip that serves a model's lists without mfdash: everyone's lists, id maps, and a script that looks them up."""

import json
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.api.recommender import Recommender
from mfdash.data.export import as_csv
from mfdash.data.ids import encode
from mfdash.models.model import Model
from mfdash.models.topn import Lists
from mfdash.recommend.lists import PEOPLE_A_BATCH
from mfdash.recommend.similar import directions, heaviest

SHIPPED = Path(__file__).with_name("shipped")
SIMILAR = 100  # items kept for each item, or n if that is more, where no vectors tell what is alike


def write_zip(model: Model, file: IO[bytes], n: int = 10) -> None:
    """It holds the users who have rows. shipped/README.md says what each file holds."""
    data, recommender = model.data, Recommender(model)
    users, n = data.users[data.user_counts > 0], given.length(n, len(data.items))
    about = {"settings": model.settings.given(), "metrics": model.metrics, "skips_seen": model.skips_seen, "n": n}
    about |= {"users": users.to_list(), "items": data.items.to_list(), "titles": data.labels.to_list()}
    lists = Lists.empty(len(users) + 1, n)

    def keep(rows: np.ndarray | int, table: pd.DataFrame) -> None:
        places = rows, table["rank"].to_numpy() - 1
        lists.items[places], lists.scores[places] = encode(data.items, table["item"]), table["score"]

    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in ("README.md", "recommend.py"):
            archive.writestr(name, (SHIPPED / name).read_bytes())
        archive.writestr("model.json", json.dumps(about))
        with archive.open("lists.csv", "w", force_zip64=True) as member:
            for start in range(0, len(users), PEOPLE_A_BATCH):
                table = recommender.recommend(users[start : start + PEOPLE_A_BATCH], n, predictions=True)
                member.write(as_csv(table, header=not start))
                keep(encode(users, table["user"]), table)
        keep(-1, recommender.recommend_new(n=n))
        arrays = {"list_items": lists.items, "list_scores": lists.scores, "item_listed": data.item_counts > 0}
        for name, array in (arrays | _likeness(model, max(n, SIMILAR))).items():
            with archive.open(zipfile.ZipInfo(f"arrays/{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array)


def _likeness(model: Model, n: int) -> dict[str, np.ndarray]:
    lists = heaviest(model, min(n, len(model.data.items)), model.data.item_counts > 0)
    if lists is None:
        return {"item_directions": directions(model)}
    return {"similar_items": lists.items, "similar_scores": lists.scores}
