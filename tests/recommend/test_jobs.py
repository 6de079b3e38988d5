"""Baskets, launches, audiences, segments and worth, on planted data."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mfdash
from mfdash.api.segments import memberships
from mfdash.cli import main
from mfdash.data.sample import generate_shop
from mfdash.models.basket_learning import basket_scorer
from mfdash.models.new_items import new_item_scorer
from mfdash.models.scorer import total
from mfdash.recommend.baskets import completed
from mfdash.recommend.filters import Filters

SETTINGS = {"factors": 16, "regularization": 0.3}
LINES, ITEMS = generate_shop(events=40_000, items=150).frames()
CUT = LINES["time"].max().normalize() - pd.Timedelta(days=13)


def two_tastes():
    """Gardeners and motorists. Only anonymous orders show that a0 goes with b0. Nobody has a10 or b10."""
    rng, rows = np.random.default_rng(0), []
    for order in range(600):
        user, side = order % 120, "ab"[order % 2]
        rows += [(f"{side}-{user}", f"{side}{item}", order) for item in rng.choice(range(1, 10), 2, replace=False)]
    rows += [(None, item, order) for order in range(600, 640) for item in ("a0", "b0")]
    lines = pd.DataFrame(rows, columns=["user", "item", "order"])
    lines["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(lines["order"] * 7 % 640, "h")
    ids = [f"{side}{number}" for side in "ab" for number in range(11)]
    items = pd.DataFrame(
        {"item": ids, "title": [f"Thing {one}" for one in ids], "genres": ["Garden"] * 11 + ["Motor"] * 11}
    )
    return mfdash.read(lines, items)


@pytest.fixture(scope="module")
def tastes():
    return mfdash.fit(two_tastes(), "ridge-svd", **SETTINGS)


@pytest.fixture(scope="module")
def shop():
    return mfdash.fit(mfdash.read(LINES[LINES["time"] < CUT], ITEMS), "ridge-svd", **SETTINGS)


@pytest.mark.parametrize("preset", ["popular", "neighbours", "blend"])
def test_every_job_works_for_any_preset_and_a_loaded_model(preset, tmp_path):
    mfdash.fit(two_tastes(), preset).save(tmp_path / "m.mfdash")
    model = mfdash.load(tmp_path / "m.mfdash")
    assert model.complete(["Thing a0"])["item"][0] == "b0"
    assert set(model.best_users("a10", 50)["user"].str[0]) == set(model.similar("a10", 9)["item"].str[0]) == {"a"}
    assert model.recommend(["a-0", "b-1"], 1, allow=["a10", "b10"])["item"].to_list() == ["a10", "b10"]
    assert not model.recommend()["item"].isin(["a10", "b10"]).any()
    assert set(model.launch("Anything", "motor", 50).users["user"].str[0]) == {"b"}
    assert set(model.segments(2)["name"]) == {"Garden", "Motor"}
    assert set(model.segment("garden", 2).str[0]) == {"a"}
    assert len(model.audience(genres="Motor", n=5, seen=True).users) == 5


def test_a_basket_passes_over_unknown_items_and_with_none_left_gets_what_sells_now(shop):
    item = LINES["item"][0]
    known, noisy = shop.complete([item]), shop.complete([item, "no such"])
    assert known["item"].equals(noisy["item"]) and item not in known["item"].to_list()
    assert noisy["note"][0] == "unknown items left out: 'no such'"
    lately = LINES[LINES["time"].between(CUT - pd.Timedelta(days=7), CUT)]["item"].value_counts().index[:10]
    assert shop.complete(["no such"], 3)["item"].isin(lately).all()


def test_the_parts_of_both_scorers_add_up_to_their_scores(tastes):
    model, data = tastes.model, tastes.model.data
    basket = completed(model, np.array([1, 2]), 0, 5, Filters.of(data)).basket
    for scorer, people in ((basket_scorer(data), basket), (new_item_scorer(data), model.histories([3]))):
        allowed = np.ones(len(data.items), bool) if people is basket else data.item_counts == 0
        items, scores = (one[0] for one in scorer.candidates(people, 4, allowed))
        assert total(scorer.parts(people, np.zeros(4, int), items)) == pytest.approx(scores, abs=1e-4)
    listed = tastes.recommend("a-0", new_items=1, n=1, reasons=True).iloc[0]
    assert listed["reason"].startswith("new, and like Thing a")
    assert tastes.explain("a-0", "a10")["contribution"].sum() == pytest.approx(listed["score"], abs=1e-4)


def test_typed_items_enter_lists_when_asked_for(tastes):
    typed = pd.DataFrame({"item": ["hose", "tyre"], "title": ["Hose", "Tyre"], "genres": ["garden", ["Motor"]]})
    assert tastes.with_items(typed).recommend(["b-1", "a-0"], 1, allow=typed["item"])["title"].to_list() == [
        "Tyre",
        "Hose",
    ]
    with pytest.raises(mfdash.InputError, match="nothing to go on"):
        tastes.launch("Zzz")


def test_an_audiences_chances_come_true_in_the_next_fortnight(shop):
    bought = set(LINES[LINES["time"] >= CUT][["user", "item"]].itertuples(index=False, name=None))
    sellers, (promised, best, worst) = LINES["item"].value_counts().index[:40], np.zeros(3)
    for item in sellers:
        found = shop.audience(item, seen=True)
        hits = np.array([(user, item) in bought for user in found.users["user"]])
        promised += found.forecast["expected"][99]
        best, worst = best + hits[:100].sum(), worst + hits[-100:].sum()
    assert best > 4 * worst and 0.6 < promised / best < 1.6


def test_an_audience_leaves_out_past_buyers_unless_asked_and_keeps_to_its_users(shop):
    frame, items = shop.model.data.frame, LINES["item"].value_counts().index[:2]
    having, segment = set(frame["user"][frame["item"].isin(items)]), shop.segment(1)
    assert set(shop.audience(items, users=segment).users["user"]) <= set(segment) - having
    both, one = (shop.audience(asked, seen=True).users.set_index("user")["chance"] for asked in (items, items[0]))
    assert having & set(both.index) and (both[one.index] >= one - 1e-6).all()


def test_segments_have_the_sizes_and_spending_of_the_file(shop):
    lines = LINES[LINES["time"] < CUT].merge(memberships(shop.model))
    table = shop.segments().set_index("name")
    assert table["spending"].to_dict() == pytest.approx(
        (lines["quantity"] * lines["price"]).groupby(lines["name"]).sum().to_dict()
    )
    assert table["users"].to_dict() == lines.groupby("name")["user"].nunique().to_dict()


def test_the_backtest_is_a_fit_on_the_past_matched_with_pandas():
    row = mfdash.fit(mfdash.read(LINES), "popular").worth(windows=1, seen=True).table.set_index("lists").loc["model"]
    past, future = LINES[LINES["time"] < row["start"]], LINES[LINES["time"] >= row["start"]]
    matched = future.merge(mfdash.fit(mfdash.read(past), "popular").recommend(seen=True)[["user", "item"]])
    paid = (matched["quantity"] * matched["price"]).groupby([matched["user"], matched["item"]]).sum()
    assert row["revenue"] == pytest.approx(paid.clip(lower=0).sum()) and row["revenue"] > 0


def test_a_control_group_gets_the_simple_rule_and_a_planted_effect_is_found(shop, tmp_path, capsys):
    mailing = shop.mailing(control=0.3, reasons=True)
    groups = mailing.wide.set_index("user")["group"]
    assert (groups == "control").mean() == pytest.approx(0.3, abs=0.06)
    assert mailing.lists.query("group == 'control'")["reason"].str.contains("chosen").all()
    assert shop.mailing(groups.index[5:50], control=0.3).wide["group"].to_list() == groups[5:50].to_list()
    later = LINES[LINES["time"] >= CUT]
    extra = (
        later[:1]
        .drop(columns="user")
        .assign(quantity=1, price=50.0)
        .merge(groups[groups == "model"].reset_index()["user"], "cross")
    )
    for orders, is_found in ((later, False), (pd.concat([later, extra]), True)):
        found = shop.effect(mailing, pd.concat([LINES[:50], orders]))
        spent = (orders["quantity"] * orders["price"]).groupby(orders["user"]).sum().reindex(groups.index, fill_value=0)
        interval = stats.ttest_ind(
            spent[groups == "model"], spent[groups == "control"], equal_var=False
        ).confidence_interval()
        assert found.table.iloc[-1][["low", "high"]].to_list() == pytest.approx(list(interval), rel=1e-4)
        assert ("The model did better" in found.verdict[0]) == is_found
    with pytest.raises(mfdash.InputError, match="no control group"):
        shop.effect(shop.mailing(), later)


def test_each_job_is_one_command(shop, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shop.save("s.mfdash")
    LINES[LINES["time"] >= CUT].to_csv("later.csv", index=False)
    item, title = ITEMS.set_index("item")["title"].loc[LINES["item"][:1]].reset_index().iloc[0]
    for words, column, expected in (
        (["complete", title], "item", shop.complete([item])),
        (
            ["audience", item, "--seen", "--segment", "2"],
            "user",
            shop.audience(item, 100, seen=True, users=shop.segment(2)).users,
        ),
        (["launch", title, "-n", "7"], "user", shop.launch(title, n=7).users),
        (["segments"], "name", shop.segments()),
        (["recommend", "--control", "0.2", "--wide"], "group", shop.mailing(control=0.2).wide),
    ):
        assert main([words[0], "s.mfdash", *words[1:], "--out", "out.csv"]) == 0
        assert pd.read_csv("out.csv", dtype=str)[column].to_list() == expected[column].to_list()
    assert main(["worth", "s.mfdash", "--mailing", "out.csv", "--orders", "later.csv"]) == 0
    assert "95% interval" in capsys.readouterr().err
