import json
import zipfile

import pandas as pd
import pytest

import mfdash
from mfdash.data.read import read_with_report
from mfdash.data.sample import generate
from mfdash.data.source import Upload
from mfdash.ui.inspect import names
from mfdash.workspace.host import host
from tests import serving
from tests.twins import twins


@pytest.fixture
def card(workspace):
    ratings = generate(1, users=120, items=90, ratings=3000).frames()[0]
    data, report = read_with_report(Upload("my films.csv", ratings.to_csv(index=False).encode()), min_user_rows=3)
    workspace.attach(workspace.add_data(data).id, "report", report)
    return workspace.add_run(mfdash.train(data, "svd", factors=4, epochs=3, regularization=0.05).run)


def downloads(app):
    return [
        json.loads(one.proto.json)["label"]
        for one in app.get("bidi_component")
        if one.proto.component_name == "download"
    ]


@pytest.mark.parametrize("page", ["train", "workspace"])
def test_a_run_is_offered_as_files_and_as_code(page, card, dashboard):
    app = dashboard(page)
    going_live = ["Download live.mfdash"] * (page == "train")
    assert downloads(app) == ["Download the report", "Download the bundle", "Download the model", *going_live]
    python, command = (block.value for block in app.code[:2])
    assert "mfdash.read('my films.csv', min_user_rows=3)" in python and "factors=4" in python
    assert "'my films.csv'" in command and "--min-user-rows 3" in command


@pytest.mark.parametrize("shows_users", [False, True])
def test_a_shared_link_offers_the_report_alone_and_users_only_if_it_reveals_them(shows_users, card, dashboard):
    app = dashboard("train", share=host().shares.make("local", card.id, shows_users).token)
    assert downloads(app) == ["Download the report"] and not app.code
    assert [box.label for box in app.checkbox] == ["Use real users as examples"] * shows_users


@pytest.mark.parametrize("preset", ["als", "ials"])
def test_every_page_opens_a_model_without_histories_and_says_what_it_lacks(preset, workspace, dashboard):
    workspace.add_model(twins(preset)[1].model, "From Spark")
    app = dashboard()

    def said(page, **state):
        for key, value in state.items():
            app.session_state[key] = value
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception and not app.error
        return " ".join(one.value for one in [*app.markdown, *app.info])

    for page in ("data", "train", "compare"):
        assert "stayed on the Spark cluster" in said(page)
    assert "leaves out items that user" in said("recommend")
    assert "With nothing to go on" in said("recommend", **{"recommend-view": "For a newcomer"})
    assert "The item most like" in said("recommend", **{"recommend-view": "For an item"})
    assert "What most sets people" in said("inspect")
    for view in ("Map", "Biases", "Time", "Attributes", "Trust", "Export"):
        assert said("inspect", **{"inspect-view": view})
    assert said("search") and said("workspace")


def test_the_buttons_download_real_files(card, workspace, browser):
    workspace.attach(card.id, names.LABEL, names.FactorNames({"rating 0": "My <own> name"}))
    with serving.Server(workspace.folder.parent) as server:
        page = serving.visit(browser, server.url)
        serving.go(page, "Workspace")
        files = {}
        for what in ("report", "bundle", "model"):
            with page.expect_download() as download:
                page.get_by_role("button", name=f"Download the {what}").click()
            files[what] = download.value.path()
    assert "My &lt;own&gt; name" in files["report"].read_text(encoding="utf-8")
    with zipfile.ZipFile(files["bundle"]) as bundle, bundle.open("lists.csv") as member:
        lists = pd.read_csv(member, dtype=str)
    assert lists["item"].tolist() == mfdash.load(files["model"]).recommend()["item"].tolist()
