"""A run without its users holds nothing of them, and still gives what the whole one gives to a newcomer."""

import gc
import re
from dataclasses import replace
from functools import cache
from types import FunctionType, ModuleType

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.events import Events
from mfdash.data.interactions import Interactions
from mfdash.data.sample import generate, generate_shop
from mfdash.data.tags import Tags
from mfdash.errors import NoHistoriesError
from mfdash.evaluation.run import Run
from mfdash.handover.report import report_html
from mfdash.models.rules import Rules, Sent
from mfdash.workspace.private import without_users

NUMBERS = {"factors": 4, "epochs": 4, "regularization": 0.1}
CASES = {
    "ratings": ("blend", {"factors": 4, "epochs": 10}),
    "shop": ("blend", {}),
    "timesvd++": ("timesvd++", NUMBERS | {"attributes": True}),
    "ials": ("ials", NUMBERS),
    "neighbours": ("neighbours", {"regularization": 10}),
    "ease": ("ease", {"regularization": 50}),
}


def secret(data):
    """With ids that can be recognised, and an attribute that only one user has."""
    tags = data.user_tags
    names = tags.names.insert(0, "name: secret-Ada")
    tags = Tags(names, np.append(tags.owner, np.int32(0)), np.append(tags.tag + 1, np.int32(0)))
    orders = None if data.orders is None else "secret-" + data.orders
    return replace(data, users="secret-" + data.users, user_tags=tags, orders=orders)


@cache
def runs(case):
    preset, settings = CASES[case]
    sample = generate_shop(events=6000, items=90) if case == "shop" else generate(users=211, items=90, ratings=5000)
    model = mfdash.fit(secret(sample.data), preset, **settings).model
    run = Run.of_saved(replace(model, rules=Rules(sent=Sent.of(model.data.frame[:5]))))
    return run, without_users(run)


def reachable(root):
    """Every object that attributes and items lead to."""
    found, waiting = {}, [root]
    while waiting:
        one = waiting.pop()
        if id(one) not in found and not isinstance(one, type | ModuleType | FunctionType):
            found[id(one)] = one
            waiting += [one.base] if isinstance(one, np.ndarray) else gc.get_referents(one)
    return list(found.values())


def traces(model, whole):
    """The kinds of private thing that can be reached from a model."""
    sizes = {len(whole.users), len(whole.users) + 1, len(whole.log), len(whole)}
    kinds = {
        "ids": lambda one: isinstance(one, str | pd.Index) and any("secret-" in str(text) for text in np.ravel(one)),
        "events": lambda one: isinstance(one, Events | Interactions) and len(one),
        "weights": lambda one: isinstance(one, np.ndarray) and sizes & set(one.shape),
    }
    objects = reachable(model)
    return {kind for kind, is_one in kinds.items() if any(map(is_one, objects))}


def readable(page):
    """Without the tags, whose ids are random."""
    return re.sub(r"<[^>]*>", "", page)


def answers(model):
    recommender, data = mfdash.Recommender(model), model.data
    popular = data.items[np.argsort(-data.item_counts, kind="stable")]
    history, details = pd.DataFrame({"item": popular[5:9], "value": 4}), {"reasons": True, "predictions": True}
    tables = [recommender.recommend_new(history, **details), recommender.recommend_new(**details)]
    tables += [recommender.recommend_new(history, seen=True), recommender.similar(popular[0])]
    tables.append(recommender.complete(popular[:2]))
    if data.kind == "ratings":
        tables.append(recommender.recommend_new(attributes=data.user_tags.names[-1], **details))
    if model.scorer.vectors:
        tables.append(recommender.factors())
    inside = recommender.inspect
    return tables + [getattr(inside, view)() for view in ("trends", "biases", "movers") if not inside.lack(view)]


@pytest.mark.parametrize("case", CASES)
def test_newcomers_items_and_the_report_are_as_with_users_and_leave_no_trace_of_them(case):
    whole, private = runs(case)
    for ours, theirs in zip(answers(private.model), answers(whole.model), strict=True):
        assert len(ours)
        pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)
    assert readable(report_html(private, users=True)) == readable(report_html(whole))
    assert traces(whole.model, whole.model.data) == {"ids", "events", "weights"}
    assert traces(private.model, whole.model.data) == set()


def test_a_page_that_forgets_to_check_gets_nothing():
    whole, private = runs("ratings")
    recommender, user, item = mfdash.Recommender(private.model), whole.model.data.users[0], whole.model.data.items[0]
    assert recommender.recommend(user)["note"].str.startswith("unknown user").all()
    for ask in (lambda: private.model.data.events, lambda: recommender.best_users(item), recommender.suspects):
        with pytest.raises(NoHistoriesError, match="private"):
            ask()
