"""What one person touched, and what those rows tell the models."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.analysis.memo import per_model
from mfdash.data.dataset import Dataset
from mfdash.model.fitted import Model
from mfdash.model.interest import Emphasis


@dataclass(frozen=True, eq=False)
class History:
    """One row an item, in order of time. The columns are those of a Dataset."""

    item: np.ndarray
    value: np.ndarray
    time: np.ndarray | None = None
    weight: np.ndarray | None = None

    @classmethod
    def of(cls, data: Dataset, user: int) -> "History":
        rows = slice(0, 0) if user < 0 else slice(*data.indptr[user : user + 2])
        return cls(data.item, data.value, data.time, data.weight).take(rows)

    def __len__(self) -> int:
        return len(self.item)

    def take(self, rows: np.ndarray | slice) -> "History":
        time, weight = (None if column is None else column[rows] for column in (self.time, self.weight))
        return History(self.item[rows], self.value[rows], time, weight)

    def rated(self) -> "History":
        return self.take(~np.isnan(self.value))

    def edited(self, changes: dict[int, float | None]) -> "History":
        """Each item takes its new value, or is removed where that is None. New items come last."""
        kept = self.take(~np.isin(self.item, [item for item, value in changes.items() if value is None]))
        given = {item: value for item, value in changes.items() if value is not None}
        values = dict(zip(kept.item.tolist(), kept.value.tolist(), strict=True)) | given
        added = len(values) - len(kept)
        time = weight = None
        if self.time is not None and kept.time is not None and len(self):
            time = np.append(kept.time, np.full(added, self.time[-1] + 1))
        if kept.weight is not None:
            weight = np.append(kept.weight, np.ones(added, np.float32))
        return History(np.array(list(values), np.int32), np.array(list(values.values()), np.float32), time, weight)

    def emphasised(self, emphasis: Emphasis, items: int) -> sparse.csr_array:
        """w_uj, as one sparse row."""
        indptr = np.array([0, len(self)])
        weights = emphasis.weights(indptr, self.value, self.time)
        if emphasis.weighted and self.weight is not None:
            weights *= self.weight
        return sparse.csr_array((weights, self.item, indptr), (1, items))


@dataclass(frozen=True, eq=False)
class Evidence:
    """A user's ratings as a weighted regression of `surprise` on `vectors`, whose solution is [b_u, p_u]."""

    rows: History
    vectors: np.ndarray  # z_j = [1, q_j], with 0 for the 1 in a model without users' biases
    confidence: np.ndarray  # c_j
    surprise: np.ndarray  # e_j: the rating, less all of its prediction that is not [b_u, p_u] . z_j

    @classmethod
    def of(cls, model: Model, user: int, history: History) -> "Evidence":
        rating, rows = model.rating, history.rated()
        assert rating is not None
        users = np.full(len(rows), user)
        time = rows.time if rows.time is not None else model.times(users)
        vectors = item_rows(model, rows.item)
        surprise = rows.value - rating.unclipped(users, rows.item, time) + vectors @ user_row(model, user)
        confidence = np.ones(len(rows))
        if rows.weight is not None and model.settings.confidence is not False:
            confidence *= rows.weight
        for side, places in ((rating.users, users), (rating.items, rows.item)):
            if side.confidence is not None:
                confidence *= side.confidence[places]
        return cls(rows, vectors, confidence, surprise)

    @property
    def pull(self) -> np.ndarray:
        return (self.confidence * self.surprise) @ self.vectors


def user_row(model: Model, user: int) -> np.ndarray:
    """[b_u, p_u]."""
    assert model.rating is not None
    return np.append(model.rating.users.bias[user], model.rating.users.factors[user]).astype(np.float64)


def item_rows(model: Model, items: np.ndarray) -> np.ndarray:
    """What multiplies [b_u, p_u] for each of these items."""
    assert model.rating is not None
    return np.column_stack([np.full(len(items), float(has_user_biases(model))), model.rating.items.factors[items]])


@per_model
def has_user_biases(model: Model) -> bool:
    return model.rating is not None and bool(model.rating.users.bias.any())


@per_model
def all_histories(model: Model) -> sparse.csr_array:
    """w_uj for every user. It is made a block at a time and shares the data's arrays, so it adds four bytes a row."""
    data, interest = model.data, model.interest
    assert interest is not None

    def weights(first: int, last: int) -> np.ndarray:
        return interest.emphasis.histories(data, np.arange(first, last)).data

    return data.matrix(np.concatenate(parallel.over(parallel.balanced(data.indptr), weights)))


def tags_of(data: Dataset, user: int) -> np.ndarray:
    return data.user_tags.tag[data.user_tags.owner == user]
