"""Rules for lists, against a plain Python twin."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.api.mailing import cost
from mfdash.cli import main
from mfdash.data.sample import generate_shop

LINES, ITEMS = generate_shop(events=12_000, items=120).frames()
UNSOLD = pd.DataFrame({"item": ["n1", "n2"], "title": ITEMS["title"][:2] + " deluxe", "genres": ITEMS["genres"][:2]})
GENRES = pd.concat([ITEMS, UNSOLD]).set_index("item")["genres"].str.split("|")
BEST = LINES["item"].value_counts().index.to_list()


@pytest.fixture(scope="module")
def shop():
    return mfdash.fit(mfdash.read(LINES, pd.concat([ITEMS, UNSOLD])), "ridge-svd", factors=16, regularization=0.3)


def lists(table):
    return table.groupby("user", sort=False)["item"].agg(list).to_dict()


@pytest.mark.parametrize("seed", range(4))
def test_all_rules_together_give_what_a_plain_loop_does(shop, seed):
    rng, users, n = np.random.default_rng(seed), shop.model.data.users[:40], 8
    stock, most = [*BEST[:6], *rng.choice(BEST[6:], 70, replace=False), "n1", "n2"], int(rng.integers(1, 4))
    sent = shop.recommend(users, 30, seen=True).sample(frac=0.5, random_state=seed)
    pin, boost = BEST[seed], {stock[10]: 6.5, BEST[5]: 0.3}
    rules = {"in_stock": stock, "sent": sent, "per_genre": most, "pin": [pin], "boost": boost}
    found = lists(shop.recommend(users, n, repeats=2, new_items=1, **rules))
    new, fresh = lists(shop.recommend(users, 200, in_stock=stock)), lists(shop.recommend(users, allow=["n1", "n2"]))
    had, was_sent = lists(shop.recommend(users, 200, in_stock=stock, seen="only")), lists(sent)
    for user in users:
        offerable = [*new[user], *had.get(user, [])]
        picks = {"pin": [pin] * (pin in offerable and pin not in was_sent.get(user, []))}
        for slot, ranking, places in (("fresh", fresh[user], 1), ("had", had.get(user, []), 2), ("new", new[user], n)):
            ranking, picks[slot] = [item for item in ranking if item not in was_sent.get(user, [])], []
            for item in sorted(ranking, key=lambda item: (1 + ranking.index(item)) / boost.get(item, 1)):
                listed = [one for chosen in picks.values() for one in chosen]
                counts = Counter(genre for one in listed for genre in GENRES[one])
                fits = item not in listed and all(counts[genre] < most for genre in GENRES[item])
                picks[slot] += [item] * (fits and len(listed) < n and len(picks[slot]) < places)
        assert found[user] == picks["pin"] + picks["had"] + picks["new"] + picks["fresh"]


def test_saved_rules_hold_in_a_file_a_refit_and_an_update_and_beside_a_calls_own(shop, tmp_path):
    ruled = shop.with_rules(n=4, block=BEST[:3], allow=BEST[:40], sent=shop.recommend(n=2))
    ruled.save(tmp_path / "shop.mfdash")
    expected = shop.recommend(n=4, allow=BEST[3:40], sent=shop.recommend(n=2), sold_within=ruled.rules.sold_within)
    assert lists(mfdash.load(tmp_path / "shop.mfdash").recommend()) == lists(expected)
    assert ruled.refit(shop.model.data).rules is ruled.update(LINES[-5:]).rules is ruled.rules
    assert set(ruled.recommend(allow=BEST[30:60])["item"]) <= set(BEST[30:40])
    assert set(ruled.similar(BEST[0], 50)["item"]) | set(ruled.complete(BEST[0], 50)["item"]) <= set(BEST[3:40])
    assert lists(ruled.recommend(rules=False)) == lists(shop.recommend())
    assert "It is blocked." in ruled.why_not(expected["user"][0], BEST[0]).barred


def test_a_new_set_of_rules_leaves_out_what_has_stopped_selling():
    stopped = (LINES["item"] == BEST[0]) & (LINES["time"] > LINES["time"].max() - pd.Timedelta(days=200))
    model = mfdash.fit(mfdash.read(LINES[~stopped]), "popular")
    ruled = model.with_rules(block=BEST[-1:])
    assert BEST[0] not in ruled.recommend_new(n=120)["item"].to_list()
    for unruled in (model, model.with_rules(n=120), ruled.with_rules(sold_within=None)):
        assert BEST[0] in unruled.recommend_new(n=120)["item"].to_list()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"pin": BEST[:1], "block": BEST[:2]}, f"'{BEST[0]}' is pinned.*It is blocked"),
        ({"boost": {BEST[0]: 2}, "in_stock": BEST[1:9]}, f"'{BEST[0]}' is boosted.*not in stock"),
        ({"n": 3, "repeats": 2, "pin": BEST[:2]}, "3 long, and the rules keep 4 places: 2 pinned, 2 for repeats"),
        ({"repeats": 2, "seen": True}, "Give one of the two"),
        ({"allow": BEST[:2], "in_stock": BEST[2:4]}, "No item passes.*allowed items.*not in stock"),
        ({"new_items": 1, "block": ["n1", "n2"]}, "there is none"),
        ({"pin": ["nothing"]}, "to pin, there is no id or title 'nothing'"),
        ({"boost": {BEST[0]: 0}}, "must be from 0.05 to 20"),
        ({"sent": pd.DataFrame({"user": ["x"], "item": ["1"]})}, "No user of what was sent.*'x'"),
    ],
)
def test_rules_that_cannot_hold_are_refused_by_name(shop, rules, message):
    with pytest.raises(mfdash.InputError, match=message):
        shop.with_rules(**rules)


def test_a_mailing_counts_its_file_and_says_who_gets_nothing(shop):
    mailing, frame = shop.mailing(allow=BEST[:1]), shop.model.data.frame
    assert mailing.listed == len(mailing.wide) < mailing.asked == frame["user"].nunique()
    having = mailing.short["user"][mailing.short["why"].str.contains("already have")]
    assert set(having) == set(frame["user"][frame["item"] == BEST[0]])
    assert set(shop.mailing(allow=BEST[:1], sent=mailing.wide).shortfalls["why"]) >= {
        "They were sent every item that qualifies."
    }


def test_blocking_the_best_sellers_costs_hits_and_an_idle_rule_costs_none(shop):
    found = cost(shop.with_rules(block=BEST[:40], per_genre=10, sold_within=None).model)
    changes = found.by_rule.set_index("rule")["change"]
    assert changes["block"] == pytest.approx(found.obeying - found.without) and changes["block"] < 0
    assert changes["per_genre"] == pytest.approx(0, abs=1e-4)


def test_the_commands_save_rules_and_obey_them(shop, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shop.save("shop.mfdash")
    assert main(["recommend", "shop.mfdash", "-n", "2", "--wide", "--out", "first.xlsx"]) == 0
    assert main(["rules", "shop.mfdash", "--sent", "first.xlsx", "-n", "3", "--remove", "sold-within"]) == 0
    assert main(["recommend", "shop.mfdash", "--out", "second.csv"]) == 0
    assert lists(pd.read_csv("second.csv", dtype=str)) == lists(shop.recommend(n=5).query("rank > 2"))
    assert main(["recommend", "shop.mfdash", "--seen-only", "--no-rules", "--out", "again.csv"]) == 0
    assert lists(pd.read_csv("again.csv", dtype=str)) == lists(shop.recommend(seen="only"))
    monkeypatch.setattr("mfdash.api.given.SURELY_FREE", 0)
    monkeypatch.setattr("mfdash.api.given.free_memory", lambda: 10_000)
    assert main(["recommend", "shop.mfdash", "-n", "1000000000"]) == 2
    assert "Ask for shorter lists" in capsys.readouterr().err


def test_titles_serve_as_ids_and_a_list_of_them_may_hold_commas(shop, tmp_path, capsys):
    items = ITEMS.assign(title="No. " + ITEMS["item"] + ", large, red")
    mfdash.fit(mfdash.read(LINES, items), "popular").save(path := tmp_path / "shop.mfdash")
    (tmp_path / "list.txt").write_text("\n".join([BEST[0], *(f"No. {item}, large, red" for item in BEST[1:3])]))
    new = ["--new", f"No. {BEST[1]}, large, red", "nothing"]
    assert (
        main(["recommend", str(path), *new, "--allow", str(tmp_path / "list.txt"), "--out", str(tmp_path / "o.csv")])
        == 0
    )
    table = pd.read_csv(tmp_path / "o.csv", dtype=str)
    assert set(table["item"]) == {BEST[0], BEST[2]} and "'nothing'" in table["note"][0]
