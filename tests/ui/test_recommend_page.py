import json
import time
from dataclasses import replace
from html import escape

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import mfdash
from mfdash.api.recommender import Recommender
from mfdash.data.sample import generate, generate_shop
from mfdash.data.tags import Tags
from mfdash.evaluation.run import Run
from mfdash.ui.recommend import for_everyone, made_lists
from mfdash.workspace.host import LOCAL, host
from mfdash.workspace.uploads import DRAFT, Draft
from tests import serving

TITLES = ["M*A*S*H", "$5 or $6", "<b>x</b>", "![](x.png)", "=1+1"]


@pytest.fixture(scope="module")
def films():
    return mfdash.fit(generate(users=120, items=90, ratings=3000).data, factors=4, epochs=10)


def entries(app):
    return [block.proto.body for block in app.get("html") if block.proto.body.startswith('<div class="mf-row"')]


def said(app):
    return " ".join(block.value for block in app.markdown)


def widget(kind, name):
    """By the start of its key, whose end names the run."""
    return next(one for one in kind if (one.key or "").startswith(name))


def view(app, name):
    app.session_state["recommend-view"] = name
    assert not app.run().exception
    assert not app.error
    return app


def test_a_user_gets_their_list_with_reasons_and_waterfalls(workspace, dashboard, films):
    workspace.add_model(films.model, "films")
    app = dashboard("recommend")
    app.text_input(f"user-{films.model.data.digest}-query").set_value("17").run()
    expected = films.recommend("17", reasons=True, predictions=True)
    for html, entry in zip(entries(app), expected.itertuples(), strict=True):
        assert all(part in html for part in (escape(entry.title), escape(entry.reason), f"{entry.prediction:.1f}"))

    app.button("why-1").click().run()
    (total,) = [json.loads(chart.proto.spec)["data"][-1]["text"][-1] for chart in app.get("plotly_chart")]
    assert float(total.removeprefix(" <b>").removesuffix("</b>")) == pytest.approx(expected["prediction"][0], abs=0.051)
    assert f"A score of {expected['score'][0]:#.3g}" in said(app)


def test_filters_what_if_and_why_not_change_the_page(workspace, dashboard, films):
    workspace.add_model(films.model, "films")
    app, data = dashboard("recommend"), films.model.data
    app.text_input(f"user-{data.digest}-query").set_value("17").run()
    widget(app.multiselect, "rule-genres").set_value(["Horror"]).run()
    horror = films.recommend("17", genres="Horror")
    assert [escape(title) in html for html, title in zip(entries(app), horror["title"], strict=True)] == [True] * len(
        horror
    )

    widget(app.text_input, "what-if-17-add").set_value(horror["title"][0]).run()
    widget(app.pills, "what-if-17-add").set_value([data.items.get_loc(horror["item"][0])]).run()
    assert "With **1 change**" in said(app)
    assert f'mf-title">{escape(horror["title"][0])}' not in "".join(entries(app))

    app.text_input(f"why-not-{data.digest}-query").set_value(horror["title"][0]).run()
    assert "They already have it." in said(app)

    assert app.query_params["user"] in ("17", ["17"])
    assert entries(dashboard("recommend")) == entries(app)  # a new session has the user, the rule and the edit


@pytest.mark.parametrize("kind", ["ratings", "events"])
def test_every_view_works_without_titles_genres_or_times(workspace, dashboard, kind):
    rows = generate(users=60, items=50, ratings=900, kind=kind).data.frame.drop(columns="time")
    workspace.add_model(mfdash.fit(mfdash.read(rows, kind=kind), factors=4, epochs=5).model, "bare")
    app = dashboard("recommend")
    assert len(entries(app)) == 10
    assert "With nothing to go on" in said(view(app, "For a newcomer"))
    assert "The item most like" in said(view(app, "For an item"))


def test_titles_are_shown_as_text(workspace, dashboard, films):
    titles = pd.Index([f"{TITLES[at % 5]} {at}" for at in range(90)])
    workspace.add_model(replace(films.model, data=replace(films.model.data, titles=titles)), "odd")
    app = dashboard("recommend").button("why-1").click().run()
    charts = "".join(json.dumps(json.loads(chart.proto.spec)) for chart in app.get("plotly_chart"))
    assert "&lt;b&gt;x" in charts
    assert "&lt;b&gt;x" in "".join(entries(app))
    assert not any(title in said(app) for title in TITLES)
    assert "<b>x" not in charts + "".join(entries(app))


def test_a_link_that_hides_users_shows_none(workspace, dashboard, films):
    data = replace(films.model.data, users="secret-" + films.model.data.users)
    secret = Recommender(replace(films.model, data=data))
    card = workspace.add_model(secret.with_rules(sent=secret.recommend(n=1)).model, "films")
    app = dashboard("recommend", share=host().shares.make("local", card.id, False).token)
    assert [tab.label for tab in app.tabs] == ["For a newcomer", "For an item", "Launch"]
    widget(view(app, "Launch").multiselect, "launch-genres").set_value(["Horror"])
    for name in ("Launch", "For a newcomer", "For an item"):
        drawn = "".join(str(getattr(element, "proto", "")) for element in view(app, name).main)
        assert "mf-row" in drawn
        assert "secret-" not in drawn


def test_a_mailing_follows_its_segment_its_file_of_items_and_pasted_ids(workspace, dashboard, films):
    workspace.add_model(films.model, "films")
    app = view(dashboard("recommend"), "For everyone")
    widget(app.multiselect, "attributes").set_value(["region: east"])
    codes = b"code\n" + b"\n".join(b"%d" % n for n in range(1, 41))
    widget(view(app, "For everyone").file_uploader, "upload-stock").set_value(("codes.txt", codes, "text/plain"))
    widget(view(app, "For everyone").text_input, "rule-block").set_value("1, 2 3")
    widget(view(app, "For everyone").button, "rule-block").click()
    users = films.segment({"region": "east"})
    assert f"**{len(users)} users**" in said(view(app, "For everyone"))
    expected = films.recommend(users[:10], wide=True, allow=range(4, 41))
    assert app.dataframe[0].value.fillna("").to_numpy().tolist() == expected.fillna("").to_numpy().tolist()

    widget(view(app, "For a user").text_input, "user-").set_value("17")
    titles = films.recommend("17", allow=range(4, 41))["title"]
    assert all(escape(title) in html for html, title in zip(entries(view(app, "For a user")), titles, strict=True))


@pytest.fixture(scope="module")
def shop():
    data = generate_shop(events=12_000, items=120).data
    titles = pd.Index([f"{TITLES[at % 5]} {title}" for at, title in enumerate(data.titles)])
    return mfdash.fit(replace(data, titles=titles), "trending")


def test_every_job_is_drawn_for_a_baseline_and_its_titles_stay_text(workspace, dashboard, shop):
    workspace.add_model(shop.model, "shop")
    app = view(dashboard("recommend"), "Basket")
    first = shop.complete([])["item"][0]
    app.button(f"add-{first}").click()
    assert escape(shop.complete([first])["title"][0]) in entries(view(app, "Basket"))[0]
    widget(view(app, "Launch").text_input, "launch-title").set_value(shop.model.data.titles[2])
    answers = {"Launch": "most like", "Audience": "should take it", "Segments": "Users fall into", "Worth": "are worth"}
    for name, answer in {**answers, "For everyone": "get a list", "For a user": "best pick"}.items():
        assert answer in said(view(app, name))
        drawn = said(app) + " ".join(block.value for block in app.caption)
        assert not any(title in drawn for title in TITLES)
        assert "<b>x" not in "".join(block.proto.body for block in app.get("html"))


def test_a_rule_that_contradicts_another_is_refused_with_both_named(workspace, dashboard, shop):
    workspace.add_model(shop.with_rules(pin=["1", "2"]).model, "shop")
    app = dashboard("recommend")
    widget(app.number_input, "rule-n").set_value(1).run()
    assert "are 1 long" in app.error[0].value and "2 pinned" in app.error[0].value
    assert len(entries(app)) == 10


def test_a_new_run_starts_with_what_was_entered_for_the_last(workspace, dashboard, shop):
    data, picked = shop.model.data, shop.complete([])["item"][1]
    workspace.add_model(shop.with_rules(pin=["1"]).model, "shop")
    app = view(dashboard("recommend"), "For everyone")
    for name, value in (("rule-repeats", 2), ("rule-per_genre", 5)):
        widget(app.number_input, name).set_value(value)
        view(app, "For everyone")
    widget(app.slider, "control").set_value(20)
    view(view(app, "For everyone"), "Basket").button(f"add-{picked}").click()
    view(app, "Basket")

    def retrained(data):
        workspace.add_run(Run.of_saved(mfdash.fit(data, "popular").model))
        app = view(dashboard("recommend"), "For everyone")
        assert (widget(app.number_input, "rule-repeats").value, widget(app.slider, "control").value) == (2, 20)
        return set(app.dataframe[0].value["item_1"]), said(view(app, "Basket"))

    first_picks, basket = retrained(data)
    assert first_picks == {"1"} and "goes best with this basket" in basket

    workspace.add_data(fewer := mfdash.read(data.events[~data.events["item"].isin(["1", picked])], kind="events"))
    workspace.attach(fewer.digest, DRAFT, Draft(base=data.digest, previous=data.digest))
    first_picks, basket = retrained(fewer)
    assert "1" not in first_picks and "With nothing to go on" in basket

    workspace.add_model(shop.model, "from elsewhere")
    assert widget(view(dashboard("recommend"), "For everyone").number_input, "rule-repeats").value == 0


def test_lists_that_a_job_made_outlive_the_server(workspace, dashboard, shop, monkeypatch):
    monkeypatch.setattr(made_lists, "AT_ONCE", 10)
    monkeypatch.setattr(for_everyone, "SAMPLE", 10)
    workspace.add_model(shop.model, "shop")
    app, opened = view(dashboard("recommend"), "For everyone"), host().open(LOCAL, "test")
    next(one for one in app.button if one.label.startswith("Make every list")).click().run()
    while opened.active_jobs():
        time.sleep(0.01)
    opened.jobs.clear()
    workspace.release()
    app = view(dashboard("recommend"), "For everyone")
    assert f"**{shop.mailing().listed:,} users** get a list" in said(app)
    assert app.dataframe[0].value.to_numpy().tolist() == shop.mailing().wide[:10].to_numpy().tolist()

    widget(app.number_input, "rule-repeats").set_value(2)
    assert "get a list" not in said(view(app, "For everyone"))


def test_a_mail_leaves_out_those_who_refuse_marketing_and_points_out_postage(workspace, dashboard, shop):
    data = shop.model.data
    owners = np.arange(len(data.users), dtype=np.int32)
    answers = Tags(pd.Index(["Accepts Marketing: no", "Accepts Marketing: yes"]), owners, owners % 2)
    titles = data.titles.where(data.items != shop.recommend_new()["item"][0], "Postage")
    model = mfdash.fit(replace(data, user_tags=answers, titles=titles), "trending")
    workspace.add_model(model.model, "shop")
    app, active = view(dashboard("recommend"), "For everyone"), data.user_counts > 0
    assert f"**{active[1::2].sum():,} users** get a list" in said(app)
    assert app.dataframe[0].value["user"].isin(data.users[1::2]).all()
    assert (app.dataframe[0].value == "Postage").any(axis=None)

    next(one for one in app.button if one.label == "Never show them").click()
    widget(view(app, "For everyone").toggle, "willing").set_value(False)
    assert f"**{active.sum():,} users** get a list" in said(view(app, "For everyone"))
    assert not (app.dataframe[0].value == "Postage").any(axis=None) and "postage or fees" not in said(app)
    assert "mfdash serve live.mfdash" in [block.value for block in view(app, "Go live").code]


def test_the_pages_counts_are_the_files_after_a_change_of_tab_and_a_reload(serve, browser, shop, tmp_path):
    shop.save(model := tmp_path / "shop.mfdash")
    (stock := tmp_path / "stock.txt").write_text(item := shop.recommend_new()["item"][0])
    expected, server = shop.mailing(in_stock=[item]), serve("--demo", model, "--demo-users")
    assert 0 < expected.listed < expected.asked
    page = serving.visit(browser, f"{server.url}/recommend?tab=For+everyone")
    serving.upload(page, stock, place=1)

    def check():
        expect(page.get_by_text(f"{expected.listed:,} users get a list")).to_be_visible()
        expect(page.get_by_text(f"{expected.asked - expected.listed:,} get none")).to_be_visible()
        serving.settle(page)
        file = pd.read_csv(serving.download(page, "As CSV"), dtype=str)
        assert file["user"].to_list() == expected.wide["user"].to_list() and set(file["item_1"]) == {item}

    check()
    page.get_by_role("tab", name="For a newcomer").click()
    expect(page.locator(".mf-row")).to_have_count(1)
    page.get_by_role("button", name="Rules").click()  # a menu that was closed until now shows the rules as they stand
    expect(page.get_by_role("spinbutton", name="Length of the list")).to_have_value("10")
    expect(page.get_by_role("spinbutton", name="Taken in the last days")).not_to_have_value("0")
    page.keyboard.press("Tab")
    expect(page.get_by_role("spinbutton", name="Length of the list")).to_be_focused()
    page.keyboard.press("Escape")
    page.get_by_role("tab", name="For everyone").click()
    check()
    page.reload()
    check()
