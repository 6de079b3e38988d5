"""What happened next: users' lists as they were before the test, and what those users then took."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.api.recommender import Recommender
from mfdash.data.events import exact
from mfdash.data.ids import UNKNOWN, as_text
from mfdash.errors import InputError
from mfdash.evaluation.method import Vocabulary
from mfdash.evaluation.splits import GIVEN
from mfdash.evaluation.tested_lists import MOST_USERS, TestedLists


class Story(NamedTuple):
    """The words in which to tell of a test."""

    lists_from: str  # the subject of a sentence
    then: str  # the start of the next
    of_ratings: bool
    who: str
    took: str
    taken: str

    @property
    def did(self) -> str:
        """What makes a row, hit or not."""
        return "rated" if self.of_ratings else self.took


def story(recommender: Recommender) -> Story:
    assert recommender.run is not None
    split, data = recommender.run.split, recommender.model.data
    if split.cut is not None and data.has_dates:
        cut = pd.Timestamp(split.cut, unit="s")
        lists_from = f"On {cut.day} {cut:%B %Y}, a model that knew only the past"
        then = f"In the next {split.horizon} days" if (split.horizon or 0) > 1 else "After that"
    elif split.holdout in ("random", GIVEN):
        lists_from, then = "A model that never saw the test rows", "In those rows"
    else:
        lists_from, then = "A model that never saw anyone's latest rows", "Then"
    words = Vocabulary.of(data)
    return Story(lists_from, then, data.kind == "ratings", words.who, words.took, words.taken)


def obstacle(recommender: Recommender) -> str | None:
    """Why there is nothing to show, or None if there is."""
    run = recommender.run
    if run and run.tested_lists:
        return None
    recommender.model.data.require_rows()
    if run and run.scores:
        return "This run did not keep the lists of its test. Train it again to see them."
    if run and run.seconds:
        return "This data has too few rows to hold any out, so there was no test."
    return "This model was fitted to every row, and never tested. Use train, which holds the last rows out first."


def tested_users(recommender: Recommender) -> pd.DataFrame:
    """user, taken, wanted, hits: the items that each took in the test; the new ones to be found; those that were."""
    lists = _lists(recommender)
    is_wanted = lists.is_wanted & ~lists.is_repeat
    is_hit = is_wanted & (lists.new[lists.user] == lists.item[:, None]).any(axis=1)
    owners = {"taken": lists.user, "wanted": lists.user[is_wanted], "hits": lists.user[is_hit]}
    counts = {name: np.bincount(owner, minlength=len(lists.users)) for name, owner in owners.items()}
    return pd.DataFrame({"user": lists.users} | counts)


def what_happened(recommender: Recommender, user: Any) -> pd.DataFrame:
    lists = _lists(recommender)
    if (place := given.position(lists.users, user, "user")) == UNKNOWN:
        given.known_user(recommender.model.data, user)
        why = f", or is not among the {MOST_USERS:,} whose lists were kept" * (len(lists.users) == MOST_USERS)
        raise InputError(f"The user {as_text(user)[0]!r} had no history before the test{why}.")
    own = slice(*np.searchsorted(lists.user, [place, place + 1]))
    took = pd.DataFrame({"list": np.where(lists.is_repeat[own], "repeats", "new"), "place": lists.item[own]})
    took = took.assign(value=exact(lists.value[own]), wanted=lists.is_wanted[own], order=np.arange(len(took)))
    if lists.time is not None:
        took["time"] = lists.time[own].astype("datetime64[s]")
    picks = pd.concat(
        pd.DataFrame({"list": name, "rank": np.arange(1, table.shape[1] + 1), "place": table[place]})
        for name, table in (("new", lists.new), ("repeats", lists.repeats))
        if table is not None
    )
    rows = picks[picks["place"] >= 0].merge(took.astype({"list": "str"}), "outer", ["list", "place"])
    rows = rows.sort_values(["list", "rank", "order"], ignore_index=True).astype({"rank": "Int64"})
    items = rows["place"].to_numpy()
    table = rows.assign(
        item=lists.items[items],
        title=lists.titles[items],
        taken=rows["order"].notna(),
        hit=rows["wanted"].eq(True) & rows["rank"].notna(),
        note=np.where(lists.was_offered[items], "", "nobody had it before the test"),
    )
    return table.filter(["list", "rank", "item", "title", "taken", "hit", "value", "time", "note"])


def _lists(recommender: Recommender) -> TestedLists:
    if why := obstacle(recommender):
        raise InputError(why)
    assert recommender.run and recommender.run.tested_lists
    return recommender.run.tested_lists
