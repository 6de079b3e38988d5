"""What each signal of a blend is worth."""

from dataclasses import dataclass

import pandas as pd

from mfdash.api.recommender import Recommender
from mfdash.errors import InputError
from mfdash.inspect import signals
from mfdash.inspect.signals import MEANINGS
from mfdash.models.blend.scorer import Blend

__all__ = ["MEANINGS", "METHOD", "SignalWorth", "has_signals", "worth"]

METHOD = (
    "Each figure is the share of NDCG@10 that is lost on the validation rows when one signal is taken out and the "
    "others are weighted afresh. Signals overlap, so the shares don't add up, and one near zero may be covered by "
    "another."
)


@dataclass(frozen=True)
class SignalWorth:
    table: pd.DataFrame  # signal, meaning, status, new, repeats, why
    sentences: list[str]

    @property
    def measured(self) -> pd.DataFrame:
        return self.table.dropna(subset=["new", "repeats"], how="all")

    @property
    def left_out(self) -> pd.DataFrame:
        return self.table[self.table["status"] != "used"]


def has_signals(recommender: Recommender) -> bool:
    return isinstance(recommender.model.scorer, Blend)


def worth(recommender: Recommender) -> SignalWorth:
    if not has_signals(recommender):
        raise InputError(f"{recommender.model.settings.model} has no signals. Train blend, the default, to see them.")
    table = signals.worth_table(recommender.model, recommender.run.log.worth if recommender.run else [])
    return SignalWorth(table, signals.sentences(table))
