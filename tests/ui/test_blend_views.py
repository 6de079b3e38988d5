"""A blend on the Train and Recommend pages: its signals' worth, Why?, and what happened next."""

import re
from dataclasses import replace

import pytest

import mfdash
from mfdash.data.sample import generate_shop
from mfdash.workspace.host import LOCAL, host

TAB = "What happened next"


@pytest.fixture(scope="module")
def result():
    data = generate_shop(events=12_000, items=160).data
    marked = replace(data, users="secret-" + data.users, titles="<b>x</b> " + data.labels)
    return mfdash.train(marked, cut="2024-11-01", next=False)


def opened(dashboard, tab, **query):
    app = dashboard("recommend", **query)
    app.session_state["recommend-view"] = tab
    assert not app.run().exception
    return app


def markup(app):
    return "".join(block.proto.body for block in [*app.get("html"), *app.markdown])


def test_train_says_what_each_signal_is_worth(workspace, dashboard, result):
    workspace.add_model(result.run, "blend")
    best = result.model.signals().set_index("signal")["new"].idxmax()
    assert f"“{best}” matters most" in markup(dashboard("train"))


def test_why_shows_signals_that_add_up_to_the_score_and_open_into_items(workspace, dashboard, result):
    workspace.add_model(result.run, "blend")
    app = opened(dashboard, "For a user")
    shown = markup(app.button("why-1").click().run()).partition('<div class="mf-fall">')[2]
    *terms, score = (float(one.replace("−", "-")) for one in re.findall(r"<span>([+−]?\d+\.\d{3})</span>", shown))
    assert len(terms) > 1 and sum(terms) == pytest.approx(score)
    assert "<details>" in shown and "&lt;b&gt;x" in shown and "<b>x" not in shown


def test_what_happened_next_marks_the_hits_of_a_saved_run(workspace, dashboard, result):
    workspace.add_model(result.run, "blend")
    workspace.release()  # so that it is read from its file, as after a restart
    app = opened(dashboard, TAB)
    rows = result.model.what_happened(app.text_input("tested-user").value)
    assert "On 1 November 2024" in markup(app) and "<b>x" not in markup(app)
    assert markup(app).count('<li class="mf-hit">') == rows["hit"].sum() and markup(app).count("<li ") == len(rows)
    app.text_input("tested-user").set_value("nobody")
    app.session_state["recommend-view"] = TAB
    assert "no user with the id" in app.run().info[0].value


def test_an_untested_model_is_one_click_from_a_test(workspace, dashboard, result):
    workspace.add_model(result.run.model, "opened")
    assert "Train and test it" in [button.label for button in opened(dashboard, TAB).button]


def test_a_link_that_hides_users_has_no_such_tab(workspace, dashboard, result):
    token = host().shares.make(LOCAL, workspace.add_model(result.run, "blend").id, False).token
    app = opened(dashboard, TAB, share=token)
    assert TAB not in [tab.label for tab in app.tabs] and "secret-" not in markup(app)
