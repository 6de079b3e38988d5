"""Another tool's lists, predictions or scorer, checked and turned into answers to a test set."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.ids import as_text, encode, listed
from mfdash.errors import InputError
from mfdash.evaluation.judging import Answers, TestSet
from mfdash.evaluation.metrics import positions_in
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.scorer import Scorer
from mfdash.models.topn import Lists

COLUMN_NAMES = {
    "user": ("user", "userid", "uid", "customer", "customerid"),
    "item": ("item", "itemid", "iid", "movieid", "product", "productid"),
    "rank": ("rank", "position"),
    "prediction": ("prediction", "predicted", "pred", "est"),
    "score": ("score",),
}
FORMS = "Lists need the columns user, item and rank (or score). Predictions need user, item and prediction."
ENOUGH = 0.5  # of the ids or test ratings: with fewer, the table is not about this split
SURE_HITS = 10  # lists that popularity would give this many hits do not get none by chance


def answers_in(table: pd.DataFrame, test: TestSet) -> Answers:
    rows = _tidied(table, test.train)
    if "prediction" in rows and "rank" not in rows and test.train.kind == "ratings":
        return _predictions(rows, test)
    return _lists(rows, test)


def answers_of_scorer(scorer: Any, test: TestSet) -> Answers:
    return Answers(lists=test.lists_of(scorer if isinstance(scorer, Scorer) else ForeignScorer(scorer)))


def model_for(model: Model, test: TestSet) -> Model:
    """A fitted model, to be asked about the training rows' histories. One that has seen the answers is refused."""
    train, own = test.train, model.data
    if own is train:
        return model
    if own.kind != train.kind:
        raise InputError(f"The model learned from {own.kind}, and these rows hold {train.kind}.")
    if own.has_rows and (leaked := np.count_nonzero(_has(own, test.held) & ~_has(train, test.held))):
        raise InputError(
            f"The model has learned from {leaked:,} of the test rows, so its figures would be false. "
            "Fit it on the training rows alone."
        )
    return model.for_data(train)


def repeated_ratings(test: TestSet) -> int:
    """Test ratings whose user and item are in the training rows too."""
    return int(np.count_nonzero(_has(test.train.rated(), test.rated))) if test.train.kind == "ratings" else 0


@dataclass(frozen=True, eq=False)
class ForeignScorer(Scorer):
    """Any object with a scorer's `scores`, and perhaps its `candidates`."""

    inner: Any

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        scores = np.asarray(self.inner.scores(histories, owner, item), np.float32)
        if scores.shape != item.shape or np.isnan(scores).any():
            raise InputError(f"{type(self.inner).__name__}.scores must give one number for each pair, and no NaN.")
        return scores

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        return Lists(*getattr(self.inner, "candidates", super().candidates)(histories, n, allowed))


def _has(data: Dataset, other: Dataset) -> np.ndarray:
    """Which pairs of `other` are in `data`."""
    user, item = positions_in(data.users, other.users)[other.user], positions_in(data.items, other.items)[other.item]
    return data.pairs.find(user, item) >= 0


def _tidied(table: pd.DataFrame, train: Dataset) -> pd.DataFrame:
    """Under our names for its columns, with ids as text and figures as numbers."""
    columns = {_plain(name): column for name, column in reversed(list(table.items()))}
    own = {role: (_plain(name),) for role, name in (train.schema.roles if train.schema else {}).items()}
    found = {}
    for role, names in COLUMN_NAMES.items():
        if name := next((name for name in (*names, *own.get(role, ())) if name in columns), None):
            found[role] = columns[name].reset_index(drop=True)
    if not {"user", "item"} < found.keys():
        lacking = [role for role in ("user", "item") if role not in found] or ["rank, score or prediction"]
        have = ", ".join(repr(str(name)[:40]) for name in table.columns[:8]) or "none"
        raise InputError(f"There is no column for the {' or '.join(lacking)}: the columns are {have}. {FORMS}")
    if not len(table):
        raise InputError("The table has no rows.")
    order = next(role for role in ("rank", "prediction", "score") if role in found)
    rows = pd.DataFrame({role: as_text(found[role]) for role in ("user", "item")})
    rows[order] = pd.to_numeric(found[order], errors="coerce").astype(float)
    for role in ("user", "item"):
        if (blank := rows[role].isna() | (rows[role] == "")).any():
            raise InputError(f"Row {blank.argmax() + 1:,} has no {role}.")
    if (bad := ~np.isfinite(rows[order])).any():
        cell = str(found[order][bad.argmax()])[:40]
        raise InputError(f"Row {bad.argmax() + 1:,} has {cell!r} for its {order}, which must be a number.")
    return rows


def _plain(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name).lower())


def _refuse_repeats(rows: pd.DataFrame) -> None:
    if (twice := rows.duplicated(["user", "item"])).any():
        user, item = rows.loc[twice.idxmax(), ["user", "item"]]
        raise InputError(f"Row {twice.idxmax() + 1:,} repeats item {item[:60]!r} for user {user[:60]!r}.")


def _check_ids(rows: pd.DataFrame, test: TestSet) -> None:
    for role, vocabularies in (
        ("user", (test.train.users, test.held.users)),
        ("item", (test.train.items, test.held.items)),
    ):
        ids = pd.Index(rows[role].unique())
        unknown = ids[(vocabularies[0].get_indexer(ids) < 0) & (vocabularies[1].get_indexer(ids) < 0)]
        if len(unknown) > ENOUGH * len(ids):
            raise InputError(
                f"{len(unknown):,} of its {len(ids):,} {role}s are not in this data, such as {listed(unknown[:3])}. "
                f"Ids must be written as in the training rows, such as {vocabularies[0][0][:60]!r}, and not renumbered."
            )


def _predictions(rows: pd.DataFrame, test: TestSet) -> Answers:
    _refuse_repeats(rows := rows.drop_duplicates())
    _check_ids(rows, test)
    held, rated = test.held, test.rated
    places = rated.pairs.find(encode(held.users, rows["user"]), encode(held.items, rows["item"]))
    predictions = np.full(len(rated), np.nan)
    predictions[places[places >= 0]] = rows["prediction"][places >= 0]
    missing, train = np.isnan(predictions), test.train
    trained = train.pairs.find(encode(train.users, rows["user"]), encode(train.items, rows["item"])) >= 0
    strays = np.count_nonzero(trained & (places < 0))
    lack = f"It has no prediction for {missing.sum():,} of the {len(rated):,} test ratings"
    if missing.mean() > ENOUGH or (missing.any() and strays):
        cause = f", and {strays:,} of its rows are training rows" * bool(strays)
        raise InputError(f"{lack}{cause}. It seems to come from another split: predict the pairs of this test.")
    predictions[missing] = np.nanmean(train.value, dtype=np.float64)
    return Answers(predictions, notes=(f"{lack}. They are given the training mean.",) * bool(missing.any()))


def _lists(rows: pd.DataFrame, test: TestSet) -> Answers:
    _refuse_repeats(rows)
    _check_ids(rows, test)
    train, truth, k = test.train, test.new, test.k
    order = rows.columns[-1]
    rows = rows.sort_values(order, ascending=order == "rank", kind="stable")
    row, place = encode(train.users[truth.users], rows["user"]), rows.groupby("user").cumcount().to_numpy()
    if not (judged := (row >= 0) & (place < k)).any():
        raise InputError(
            f"It has a list for none of the {len(truth.users):,} users judged, so it is from another split."
        )
    row, place, ids = row[judged], place[judged], rows["item"][judged]
    item, late = encode(train.items, ids), encode(test.held.items, ids)
    lists = np.full((len(truth.users), k), -1, np.int32)
    lists[row, place] = np.where((item < 0) & (late >= 0), len(train.items) + late, item)

    notes, sizes = [], np.bincount(row, minlength=len(lists))
    if absent := np.count_nonzero(sizes == 0):
        notes.append(f"It has no list for {absent:,} of the {len(lists):,} users who are judged, and they score 0.")
    if short := np.count_nonzero((sizes > 0) & (sizes < k)):
        notes.append(f"{short:,} of its lists have fewer than {k} items.")
    if had := np.count_nonzero(train.pairs.find(truth.users[row], item) >= 0):
        notes.append(
            f"{had:,} of its {len(row):,} picks are in that user's training rows, and count as misses. Either the tool "
            "does not leave those out, or it learned from another split and has seen test rows."
        )
    if foreseen := np.count_nonzero((item < 0) & (late >= 0)):
        notes.append(f"{foreseen:,} of its picks are items that only the test rows have, so it may have seen those.")
    if unknown := np.count_nonzero((item < 0) & (late < 0)):
        example = ids[(item < 0) & (late < 0)].iloc[0][:60]
        notes.append(f"{unknown:,} of its picks are not in this data, such as {example!r}.")
    if not had and not truth.hits(lists).any() and _popular_hits(test, sizes > 0) >= SURE_HITS:
        notes.append("Not one pick is a hit. If it learned from the test rows too, it has left them out as seen.")
    return Answers(lists=lists, notes=tuple(notes))


def _popular_hits(test: TestSet, users: np.ndarray) -> int:
    best = np.argsort(-test.train.item_counts)[: test.k]
    return int(test.new.hits(np.tile(best, (len(users), 1)))[users].sum())
