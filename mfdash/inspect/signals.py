"""What each signal of a blend is worth on its data, as a table and in words."""

import pandas as pd

from mfdash.models.blend.scorer import Blend
from mfdash.models.blend.weights import weighted_signals
from mfdash.models.model import Model
from mfdash.models.presets import SIGNALS
from mfdash.monitor import Worth

MEANINGS = {
    "taste": "what people with a similar history chose",
    "popular": "what is widely chosen",
    "trend": "what has been chosen lately",
    "again": "what the user has taken before",
    "follows": "what often comes after or with the user's items",
    "next": "where the user's latest steps tend to lead",
    "content": "words and genres shared with the user's items",
    "liking": "the rating that the user is expected to give",
}
NOTICEABLE = 0.005
NAMED = 3


def worth_table(model: Model, judged: list[Worth]) -> pd.DataFrame:
    """A row for each signal, the most valuable first. Without `judged`, only which are used is known."""
    assert isinstance(model.scorer, Blend)
    used = weighted_signals(model.scorer.weights)
    worth = judged or [Worth(name, "used" if name in used else "unused") for name in SIGNALS]
    table = pd.DataFrame([vars(one) for one in worth]).astype({"new": float, "repeats": float})
    table.insert(1, "meaning", table["signal"].map(MEANINGS))
    order = table.assign(unused=table["status"] != "used", best=table[["new", "repeats"]].max(axis=1))
    return table.loc[order.sort_values(["unused", "best"], ascending=[True, False]).index].reset_index(drop=True)


def sentences(table: pd.DataFrame) -> list[str]:
    table = table.assign(signal="“" + table["signal"] + "”")  # most are everyday words
    used = table[table["status"] == "used"]
    said = [_on_lists(used, "new", "lists of new items"), _on_lists(used, "repeats", "lists with repeats")]
    if not any(said):
        said = [f"The lists are made from {_listed(used['signal'].to_list())}. What each is worth was not measured."]
    if idle := table["signal"][table["status"] == "no gain"].to_list():
        said.append(f"Left out for adding nothing: {_listed(idle)}.")
    return [sentence for sentence in said if sentence]


def _on_lists(used: pd.DataFrame, column: str, lists: str) -> str:
    rows = used.dropna(subset=column).sort_values(column, ascending=False)
    if rows.empty:
        return ""
    first, others = rows.iloc[0], rows[1:NAMED]
    if len(rows) == 1:
        return f"For {lists}, only {first['signal']} counts: {first['meaning']}."
    if first[column] < NOTICEABLE:
        return f"For {lists}, no one signal matters much, since the others can stand in for it."
    shares = [f"{row['signal']} ({row[column]:.1%})" for _, row in others.iterrows() if row[column] >= NOTICEABLE]
    return (
        f"For {lists}, {first['signal']} matters most: {first['meaning']}. Without it they lose {first[column]:.1%} of "
        f"their NDCG@10." + f" Then come{'s' * (len(shares) == 1)} {_listed(shares)}." * bool(shares)
    )


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
