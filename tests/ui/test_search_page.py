import io
import subprocess
import sys
import time

import numpy as np
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.search.comparison import Measurement
from mfdash.search.index import Index
from mfdash.ui import downloads
from mfdash.workspace.host import LOCAL, host
from tests import serving


@pytest.fixture(scope="module")
def model():
    return mfdash.fit(generate(users=150, items=500, ratings=4000, kind="events").data, factors=24, regularization=1)


def press(app, label):
    """Press a button, and come back when the job that it starts has ended."""
    next(button for button in app.button if button.label == label).click().run()
    return finished(app)


def finished(app):
    while host().open(LOCAL, "test").active_jobs():
        time.sleep(0.05)
    assert not app.run().exception
    return app


def test_a_comparison_ends_in_advice_a_table_and_one_query_side_by_side(workspace, dashboard, model):
    workspace.add_model(model.model, "shop")
    app = dashboard("search")
    app.pills(key="search-names").set_value(["annoy"]).run()
    press(app, "Compare indexes")
    assert "exact search" in app.subheader[0].value and "mfdash.load(" in app.code[0].value
    summary = app.dataframe[0].value
    assert sorted(summary["index"]) == ["annoy", "exact"] and (summary["full_recall"] >= 0.95).all()
    neighbours = app.segmented_control(key="search-effort").set_value("Lowest").run().dataframe[1].value
    assert neighbours["True neighbour"].isin(model.model.data.labels).all() and "missed" in set(neighbours["annoy"])


def test_uploaded_vectors_need_no_model_and_a_bad_file_gets_a_message(dashboard):
    app = dashboard("search")
    assert app.subheader[0].value == "There is no data yet"
    app.segmented_control(key="vectors").set_value("Upload").run()
    app.file_uploader[0].set_value(("mine.npy", b"nonsense", "application/octet-stream")).run()
    assert "damaged" in app.error[0].value
    np.save(file := io.BytesIO(), np.random.default_rng(0).normal(size=(12, 4)))
    app.file_uploader[0].set_value(("mine.npy", file.getvalue(), "application/octet-stream")).run()
    app.pills(key="search-names").set_value(["opq"]).run()
    press(app, "Compare indexes")
    assert "at least 16" in app.warning[0].value and "read_vectors('mine.npy')" in app.code[0].value
    host().tidy(lambda session: False)
    app = dashboard("search").segmented_control(key="vectors").set_value("Upload").run()
    assert "at least 16" in app.warning[0].value and "read_vectors('mine.npy')" in app.code[0].value
    press(app, "Delete")
    assert not app.code and not list(host().open(LOCAL, "test").workspace.folder.glob("uploaded*"))


def test_the_lesson_follows_its_sliders(dashboard):
    app = dashboard("search")

    def counts(trees):
        app.session_state["search-tab"] = "How it works"
        app.session_state["search-trees"] = trees
        words = next(one.value for one in app.run().markdown if "candidates** out of" in one.value).split("**")
        return int(words[1].split()[0]), int(words[3].split()[0])

    (few, many_missed), (many, few_missed) = counts(1), counts(12)
    assert few < many and many_missed > few_missed


@pytest.mark.parametrize(("view", "index"), [("For a user", "pynndescent"), ("For an item", "annoy")])
def test_the_recommend_page_switches_to_an_index_and_says_what_changes(workspace, dashboard, model, view, index):
    workspace.add_model(model.model, "shop")
    app = dashboard("recommend")
    app.pills(key="search-switch-exact").set_value(index)
    for _ in ("starts the job", "shows its result"):
        app.session_state["recommend-view"] = view
        finished(app)
    assert any(one.value.startswith(f"Nothing changes\\: {index}") for one in app.markdown)


def test_each_question_keeps_its_own_comparison(workspace, dashboard, model):
    workspace.add_model(model.model, "shop")
    app = dashboard("search")
    app.pills(key="search-names").set_value([]).run()
    assert "model.recommend(" in press(app, "Compare indexes").code[0].value
    assert not app.segmented_control(key="question").set_value("similar-items").run().code
    assert "model.similar(" in press(app, "Compare indexes").code[0].value
    assert "model.recommend(" in app.segmented_control(key="question").set_value("items-for-user").run().code[0].value


def test_the_page_and_a_comparison_import_neither_faiss_nor_pynndescent(workspace):
    script = """
import sys, numpy
from streamlit.testing.v1 import AppTest
from mfdash.api.search import compare_indexes
app = AppTest.from_file(sys.argv[1], default_timeout=300).run().switch_page("pages/search.py").run()
measured = compare_indexes(numpy.eye(20), ["lsh"]).table["index"].unique().tolist()
print(app.title[0].value, measured, {"faiss", "pynndescent"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script, serving.ROOT / "app.py"], capture_output=True, text=True)
    assert done.stdout.strip() == "Search ['exact', 'lsh'] set()", done.stderr


def test_a_comparison_outlasts_the_visit_and_one_click_applies_its_advice_everywhere(
    workspace, dashboard, model, monkeypatch
):
    def speed(result, single, lists=False):  # on so few items, exact search would always win
        return 1000.0 if (result.index, result.effort) == ("annoy", 4096) else 10.0

    monkeypatch.setattr(Measurement, "speed", speed)
    workspace.add_model(model.model, "shop")
    app = dashboard("search")
    app.pills(key="search-names").set_value(["annoy"]).run()
    table = press(app, "Compare indexes").dataframe[0].value
    host().tidy(lambda session: False)
    app = dashboard("search")
    assert app.dataframe[0].value.equals(table)
    assert "annoy (limit 4,096)" in press(app, "Use annoy (limit 4,096) on Recommend").success[0].value

    host().tidy(lambda session: False)
    files, used, nearest = {}, set(), Index.nearest
    monkeypatch.setattr(downloads, "button", lambda label, name, content, **_: files.update({label: content}))
    monkeypatch.setattr(Index, "nearest", lambda index, *rest: used.add(index.setting) or nearest(index, *rest))
    app = finished(dashboard("recommend"))
    assert app.select_slider[0].value == 4096
    used.clear()
    assert files["Everyone's lists"]() and used == {"limit 4,096"}
    used.clear()
    app.session_state["recommend-view"] = "For everyone"
    app.run()  # the page makes the lists, to count them, and the file holds those
    assert files["As CSV"]() and used == {"limit 4,096"}


def test_a_model_without_vectors_says_so_and_offers_what_does_work(workspace, dashboard, model):
    workspace.add_model(mfdash.fit(model.model.data, "popular").model, "best sellers")
    app = dashboard("search")
    assert "without vectors" in app.markdown[-1].value and "Compare indexes" not in [one.label for one in app.button]
    press(app, "Search for similar items").pills(key="search-names").set_value([]).run()
    assert "model.similar(" in press(app, "Compare indexes").code[0].value
    press(app.segmented_control(key="question").set_value("items-for-user").run(), "Train ridge-svd")
    assert workspace.chosen()[1].model == "ridge-svd" and "Compare indexes" in [one.label for one in app.button]
