import json
from dataclasses import replace
from html import escape

import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.workspace.host import host

TITLES = ["M*A*S*H", "$5 or $6", "<b>x</b>", "![](x.png)", "=1+1"]


@pytest.fixture(scope="module")
def films():
    return mfdash.fit(generate(users=120, items=90, ratings=3000).data, factors=4, epochs=10)


def entries(app):
    return [block.proto.body for block in app.get("html") if block.proto.body.startswith('<div class="mf-row"')]


def said(app):
    return " ".join(block.value for block in app.markdown)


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
    totals = [json.loads(chart.proto.spec)["data"][-1]["text"][-1] for chart in app.get("plotly_chart")]
    shown = [float(total.removeprefix(" <b>").removesuffix("</b>")) for total in totals]
    assert shown == pytest.approx([expected["score"][0], expected["prediction"][0]], abs=0.051, rel=0.01)


def test_filters_what_if_and_why_not_change_the_page(workspace, dashboard, films):
    workspace.add_model(films.model, "films")
    app, data = dashboard("recommend"), films.model.data
    app.text_input(f"user-{data.digest}-query").set_value("17").run()
    app.multiselect(f"filter-genres-{data.digest}").set_value(["Horror"]).run()
    horror = films.recommend("17", genres="Horror")
    assert [escape(title) in html for html, title in zip(entries(app), horror["title"], strict=True)] == [True] * len(
        horror
    )

    app.text_input(f"what-if-17-0-add-{data.digest}-query").set_value(horror["title"][0]).run()
    app.pills(f"what-if-17-0-add-{data.digest}").set_value([data.items.get_loc(horror["item"][0])]).run()
    assert "With **1 change**" in said(app)
    assert f'mf-title">{escape(horror["title"][0])}' not in "".join(entries(app))

    app.text_input(f"why-not-{data.digest}-query").set_value(horror["title"][0]).run()
    assert "They already have it." in said(app)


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
    card = workspace.add_model(replace(films.model, data=data), "films")
    app = dashboard("recommend", share=host().shares.make("local", card.id, False).token)
    assert [tab.label for tab in app.tabs] == ["For a newcomer", "For an item"]
    for name in ("For a newcomer", "For an item"):
        drawn = "".join(str(getattr(element, "proto", "")) for element in view(app, name).main)
        assert "mf-row" in drawn
        assert "secret-" not in drawn


def test_a_mailing_follows_its_segment_its_file_of_items_and_pasted_ids(workspace, dashboard, films):
    workspace.add_model(films.model, "films")
    app, digest = view(dashboard("recommend"), "For everyone"), films.model.data.digest
    app.multiselect(f"segment-{digest}").set_value(["region: east"])
    app.file_uploader[1].set_value(("codes.txt", b"code\n" + b"\n".join(b"%d" % n for n in range(1, 41)), "text/plain"))
    app.text_input(f"filter-block-{digest}-query").set_value("1, 2 3")
    view(app, "For everyone").button(f"filter-block-{digest}-add").click()
    users = films.segment({"region": "east"})
    assert f"**{len(users)} users**" in said(view(app, "For everyone"))
    expected = films.recommend(users[:10], wide=True, allow=range(4, 41))
    assert app.dataframe[0].value.fillna("").to_numpy().tolist() == expected.fillna("").to_numpy().tolist()
