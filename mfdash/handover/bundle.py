"""A zip that serves a model's lists without mfdash: arrays, id maps, everyone's lists and a NumPy script."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from mfdash.analysis.person import Person
from mfdash.analysis.ranking import USERS_A_BATCH
from mfdash.analysis.scoring import person_scores
from mfdash.analysis.similar import directions
from mfdash.api import given
from mfdash.api.recommender import Recommender
from mfdash.data.export import as_csv
from mfdash.data.ids import UNKNOWN
from mfdash.model.fitted import Model

SHIPPED = Path(__file__).with_name("shipped")


def write_zip(model: Model, file: IO[bytes], n: int = 10) -> None:
    """It holds the users who have rows. Tables with a row a user are written in batches, to bound the memory."""
    data, recommender = model.data, Recommender(model)
    given.length(n, len(data.items))
    users = np.flatnonzero(data.user_counts)
    batches = np.split(users, range(USERS_A_BATCH, len(users), USERS_A_BATCH))
    about = {
        "settings": model.settings.given(),
        "metrics": model.metrics,
        "skips_seen": data.has_rows,
        "users": data.users[users].to_list(),
        "items": data.items.to_list(),
        "titles": data.labels.to_list(),
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in ("README.md", "recommend.py"):
            archive.writestr(name, (SHIPPED / name).read_bytes())
        archive.writestr("model.json", json.dumps(about))
        with archive.open("lists.csv", "w", force_zip64=True) as member:
            for place, batch in enumerate(batches):
                member.write(as_csv(recommender.recommend(data.users[batch], n, predictions=True), header=not place))
        for name, array in _arrays(model, users):
            _write_array(archive, name, array.shape, array.dtype, [array])
        if (interest := model.interest) is not None:
            vectors = (interest.user_vectors(data, batch) for batch in batches)
            shape = len(users), interest.item_vectors.shape[1]
            _write_array(archive, "user_interest", shape, np.dtype(np.float32), vectors)


def _arrays(model: Model, users: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """shipped/README.md says what each holds."""
    data = model.data
    yield "item_listed", data.item_counts > 0
    yield "item_crowd", person_scores(model, Person.trained(model, UNKNOWN), np.arange(len(data.items)))
    yield "item_directions", directions(model)
    if data.has_rows:
        yield "seen_starts", np.append(data.indptr[users], len(data))
        yield "seen_items", data.item
    if model.interest is not None:
        yield "item_interest", model.interest.item_vectors
    if (rating := model.rating) is None:
        return
    times = model.times(users)
    periods = np.zeros(len(users), int) if times is None else rating.period(times)
    _, firsts, period = np.unique(periods, return_index=True, return_inverse=True)
    offset, factors = rating.users_at(users, times)
    yield "user_bias", offset
    yield "user_factors", factors
    yield "user_period", period.astype(np.int32)
    yield "item_bias", np.array([rating.item_bias_at(None if times is None else times[one])[:-1] for one in firsts])
    yield "item_factors", rating.items.factors[:-1]
    if model.interest is not None and model.liking is not None:
        yield "user_steepness", model.liking.steepness(rating.user_noise(users))
        yield "liking", np.array([model.liking.cut, model.liking.power])


def _write_array(
    archive: zipfile.ZipFile, name: str, shape: tuple[int, ...], dtype: np.dtype, parts: Iterable[np.ndarray]
) -> None:
    """Uncompressed, since learned weights hardly shrink."""
    with archive.open(zipfile.ZipInfo(f"arrays/{name}.npy"), "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, {"descr": dtype.str, "fortran_order": False, "shape": shape})
        for part in parts:
            member.write(np.ascontiguousarray(part, dtype).data.cast("B"))
