import json
import time
from dataclasses import replace

import pytest

import mfdash
from mfdash.data.sample import generate, generate_shop
from mfdash.models.presets import PRESETS
from mfdash.ui.inspect.trust import LABEL, SuspectTicks
from mfdash.workspace.host import LOCAL, host

VIEWS = ("Factors", "Map", "Trends", "Sequences", "Repeats", "Biases", "Time", "Attributes", "Trust", "Export")


@pytest.fixture(scope="module")
def data():
    return generate(users=150, items=120, ratings=4000, cheats=10).data


def fitted(data, preset):
    numbers = {"factors": 4, "epochs": 5, "regularization": 0.1}
    given = {name: numbers[name] for name in numbers.keys() & PRESETS[preset].defaults}
    return mfdash.fit(data, preset, **given, **{"ranking": "rating"} if PRESETS[preset].is_simple else {}).model


def view(app, name):
    app.session_state["inspect-view"] = name
    assert not app.run().exception
    assert not [error.value for error in app.error]
    return app


def drawn(app):
    return "".join(str(getattr(element, "proto", "")) for element in app.main)


def lacking(app):
    return [title.value.removeprefix("This model has no ") for title in app.subheader if "has no" in title.value]


def finish_jobs():
    while host().open(LOCAL, "test").active_jobs():
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("preset", "missing"),
    [
        ("bayes", ["drifting tastes"]),
        ("timesvd++", ["attribute terms", "learned confidence"]),
        ("lfm", ["biases", "time terms", "attribute terms", "learned confidence"]),
        ("filled-svd", ["biases for users", "time terms", "attribute terms", "learned confidence"]),
        ("ials", ["biases", "time terms", "attribute terms", "learned confidence"]),
        ("biases", ["factors", "time terms", "attribute terms", "learned confidence", "factors"]),
        ("popular", ["factors", "biases", "time terms", "attribute terms", "learned confidence", "factors"]),
    ],
)
def test_each_view_shows_its_term_or_says_that_it_is_missing(workspace, dashboard, data, preset, missing):
    workspace.add_model(fitted(data, preset), preset)
    app = dashboard("inspect")
    assert ("What most sets" in drawn(app)) == ("factors" not in missing)
    assert [term for name in VIEWS for term in lacking(view(app, name))] == missing


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_shows_each_view_or_offers_a_remedy(workspace, dashboard, data, preset):
    rows = data if PRESETS[preset].predicts_ratings else generate_shop(events=3000, items=80).data
    workspace.add_model(fitted(rows, preset), preset)
    app = dashboard("inspect")
    for name in VIEWS:
        tab = view(app, name).tabs[VIEWS.index(name)]
        is_lacking = any(title.value.startswith("This ") for title in tab.subheader)
        assert any(button.label.startswith("Train") for button in tab.button) if is_lacking else tab.markdown


def test_a_shop_shows_its_trends_sequences_and_repeats(workspace, dashboard):
    shop = generate_shop()
    workspace.add_model(fitted(shop.data, "popular"), "popular")
    app = dashboard("inspect")
    assert "In the 14 days to 30 November 2024" in drawn(view(app, "Trends"))
    assert "Book 4** next" in drawn(view(app, "Sequences"))
    assert "typically after 14 days" in drawn(view(app, "Repeats"))


def test_events_without_titles_have_factors_and_a_map(workspace, dashboard):
    rows = generate(users=60, items=50, ratings=900, kind="events").data.frame
    workspace.add_model(fitted(mfdash.read(rows, kind="events"), "ridge-svd"), "plays")
    app = dashboard("inspect")
    assert [len(view(app, name).get("plotly_chart")) for name in VIEWS] == [1, 0, 1, 0, 0, 0, 0, 0, 0, 0]
    (cloud,) = (json.loads(chart.proto.spec) for chart in view(app, "Map").get("echarts_chart"))
    points = {point[2]: point[3] for series in cloud["series"] if series.get("large") for point in series["data"]}
    assert points == rows["item"].value_counts().astype(str).to_dict()
    assert "this data holds events" in drawn(view(app, "Trust"))


def test_a_missing_term_is_one_click_from_a_model_that_has_it(workspace, dashboard, data):
    workspace.add_model(fitted(data, "lfm"), "lfm")
    app = view(dashboard("inspect"), "Attributes")
    app.button("attributes").click().run()
    finish_jobs()
    assert "The attribute that matters most" in drawn(view(app, "Attributes"))


def test_a_factor_keeps_the_name_that_it_is_given(workspace, dashboard, data):
    workspace.add_model(fitted(data, "svd"), "svd")
    dashboard("inspect").text_input[0].set_value("Popcorn").run()
    assert "apart is **Popcorn**" in drawn(dashboard("inspect"))


def test_retraining_without_the_suspects_shows_what_moved(workspace, dashboard, data):
    card = workspace.add_model(fitted(data, "als"), "als")
    app = view(dashboard("inspect"), "Trust")
    next(button for button in app.button if button.label.startswith("Retrain")).click()
    view(app, "Trust")
    finish_jobs()
    assert "What moved" in drawn(view(app, "Trust"))
    (new,) = [one for one in workspace.cards() if one.is_run and one.id != card.id]
    lowered = workspace.run(new.id).model.data
    suspects = mfdash.Recommender(workspace.run(card.id).model).suspects().index
    assert set(lowered.user[lowered.weight < 0.1]) == set(suspects)

    workspace.choose(new.id)
    app = view(dashboard("inspect"), "Trust")
    assert next(button for button in app.button if button.label.startswith("Retrain")).disabled
    workspace.attach(new.id, LABEL, SuspectTicks(data.users[suspects[1:]].to_list()))  # as unticking the first does
    app = view(dashboard("inspect"), "Trust")
    next(button for button in app.button if button.label.startswith("Retrain")).click()
    view(app, "Trust")
    finish_jobs()
    weights = mfdash.Recommender(workspace.run(workspace.cards()[0].id).model).confidence().set_index("user")["weight"]
    assert weights[data.users[suspects]].to_list() == pytest.approx([1] + [0.02] * (len(suspects) - 1))


@pytest.mark.parametrize("shows_users", [True, False])
def test_a_shared_link_changes_nothing_and_hides_what_it_should(workspace, dashboard, data, shows_users):
    marked = replace(data, users="secret-" + data.users, titles="<b>x</b> " + data.labels)
    card = workspace.add_model(fitted(marked, "bayes"), "bayes")
    app = dashboard("inspect", share=host().shares.make(LOCAL, card.id, shows_users).token)
    everything = markup = ""
    for name in VIEWS:
        assert not view(app, name).main.button
        everything += drawn(app)
        markup += "".join(json.dumps(json.loads(chart.proto.spec)) for chart in app.get("plotly_chart"))
        markup += "".join(block.proto.body for block in [*app.get("html"), *app.markdown])
    assert ("secret-" in everything) == shows_users
    assert "&lt;b&gt;x" in markup
    assert "<b>x" not in markup
