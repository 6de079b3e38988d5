"""The frame, the Home and Workspace pages and the pickers, without a browser."""

import io
import time
import zipfile
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash import storage
from mfdash.api.training import Result
from mfdash.data.sample import generate
from mfdash.models.settings import Settings
from mfdash.training.train import train
from mfdash.ui import downloads, frame, jobs, pickers, state
from mfdash.workspace import kernels
from mfdash.workspace.host import LOCAL, host


@pytest.fixture(scope="module")
def run():
    data = generate(users=80, items=60, ratings=1500).data
    return train(replace(data, users="secret-" + data.users), Settings(factors=3, epochs=6))


def button(app, label):
    return next(one for one in app.button if one.label == label)


def finished_job():
    job, deadline = host().open(LOCAL, "test").jobs[jobs.TRAIN], time.monotonic() + 240
    while job.active and time.monotonic() < deadline:
        time.sleep(0.02)
    return job


def test_the_sample_is_one_click_from_a_trained_model(dashboard, workspace):
    app = button(dashboard(), "Train on the sample").click().run()
    assert app.title[0].value == "Train"
    assert finished_job().status == "done"
    scores = workspace.run(workspace.chosen()[1].id)
    assert scores.scores.figures["rmse"] < scores.baselines["biases alone"].figures["rmse"]
    assert button(dashboard(), "See recommendations")


def test_an_empty_page_says_why_and_offers_the_button_that_mends_it(dashboard, workspace, run):
    assert dashboard("recommend").subheader[0].value == "There is no data yet"
    workspace.add_data(run.model.data)
    app = dashboard("recommend")
    assert app.subheader[0].value == "There is no model yet"
    button(app, "Train a model").click().run()
    finished_job()
    assert "For a user" in [tab.label for tab in app.run().tabs]


def test_a_first_train_that_waits_says_why_and_can_be_stopped(dashboard, workspace, run):
    workspace.add_data(run.model.data)
    kernels.compiling.set()
    try:
        app = button(dashboard("recommend"), "Train a model").click().run()
        assert "Compiling" in app.run().get("progress")[0].proto.text
        button(app, "Stop").click().run()
        assert finished_job().status == "cancelled"
    finally:
        kernels.compiling.clear()


def test_the_sidebar_changes_the_model(dashboard, workspace, run):
    first, second = workspace.add_run(run), workspace.add_run(run)
    app = dashboard()
    for card in (first, second, first):
        app.sidebar.selectbox[1].select(card.id).run()
        assert workspace.chosen()[1] == card
    workspace.choose(second.id)  # as a job does
    assert app.run().sidebar.selectbox[1].value == workspace.chosen()[1].id == second.id


def test_a_model_opens_from_an_upload_and_a_damaged_one_changes_nothing(dashboard, workspace, run):
    storage.write(run.model, file := io.BytesIO())
    app = dashboard("workspace")
    app.file_uploader[0].upload("films.mfdash", file.getvalue()).run()
    assert workspace.chosen()[1].name == "films"
    app.file_uploader[0].upload("cut.mfdash", file.getvalue()[:-9]).run()
    assert "damaged" in app.error[0].value
    assert len(workspace.cards()) == 2


def test_only_the_local_user_may_name_a_path(dashboard, workspace, run, tmp_path, monkeypatch):
    storage.save(run.model, tmp_path / "films.mfdash")
    app = dashboard("workspace")
    app.text_input[0].input(str(tmp_path / "films.mfdash"))
    button(app, "Open the file").click().run()
    assert workspace.chosen()[1].name == "films"
    monkeypatch.setenv("MFDASH_LOCAL", "0")
    app = dashboard("workspace")
    assert not app.text_input
    assert any("this visit only" in caption.value for caption in app.caption)
    assert app.subheader[0].value == "There is no data yet"


def test_a_damaged_run_is_a_message_and_can_still_be_deleted(dashboard, workspace, run):
    card = workspace.add_run(run)
    (workspace.folder / f"{card.id}.mfdash").write_bytes(b"")
    workspace.release()
    assert "damaged" in dashboard("recommend").error[0].value
    assert not dashboard("workspace").button(f"delete-{card.id}").disabled


def unpacked(content):
    if isinstance(content, str) or not zipfile.is_zipfile(file := io.BytesIO(content)):
        return content.encode() if isinstance(content, str) else content
    with zipfile.ZipFile(file) as archive:  # NumPy writes text with four bytes to a letter
        return b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")


def every_view(dashboard, names=state.SHARED_PAGES, may_fail=False, **query):
    """All that these pages send to the browser, with each tab opened in turn; and each file that they offer."""
    offered = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(downloads, "button", lambda label, name, content, *_, **__: offered.update({label: content}))
        for name in names:
            app = dashboard("home", **query).switch_page(f"pages/{name}.py").run()
            for label in [tab.label for tab in app.tabs] if name in ("recommend", "inspect") else [None]:
                app.session_state[f"{name}-view"] = label
                app.run()
                assert may_fail or not (app.exception or app.error), (name, label)
                yield b"".join(node.proto.SerializeToString() for node in app if getattr(node, "proto", None))
    for label, content in offered.items():
        with suppress(*[Exception] * may_fail):
            yield label.encode() + unpacked(content())


@pytest.mark.parametrize("shows_users", [False, True])
def test_a_shared_link_reveals_users_only_where_asked(dashboard, workspace, run, shows_users):
    token = host().shares.make(LOCAL, workspace.add_run(run).id, shows_users).token
    files = {file: file.read_bytes() for file in workspace.folder.iterdir()}
    views = list(every_view(dashboard, share=token))
    assert len(views) > 8 and any(view.startswith(b"Download the report") for view in views)
    assert any(b"secret-" in view for view in views) == shows_users
    assert files == {file: file.read_bytes() for file in workspace.folder.iterdir()}


def test_pages_that_forget_every_check_still_reveal_no_user(dashboard, workspace, run, monkeypatch):
    token = host().shares.make(LOCAL, workspace.add_run(run).id, shows_users=False).token
    monkeypatch.setattr(state, "shows_users", lambda: True)
    monkeypatch.setattr(state, "read_only", lambda: False)
    monkeypatch.setattr(frame, "pages", lambda: frame.PAGES)
    views = list(every_view(dashboard, frame.PAGES, may_fail=True, share=token))
    assert any(b"For a newcomer" in view for view in views)
    assert not any(b"secret-" in view for view in views)


@pytest.mark.parametrize("asked", [False, True])
def test_a_demo_reveals_users_only_where_the_host_asks(dashboard, run, asked, tmp_path, monkeypatch):
    storage.save(run.model, tmp_path / "films.mfdash")
    monkeypatch.delenv("MFDASH_LOCAL")
    monkeypatch.setenv("MFDASH_DEMO", str(tmp_path / "films.mfdash"))
    monkeypatch.setenv("MFDASH_DEMO_USERS", "1" * asked)
    views = b"".join(every_view(dashboard, frame.PAGES))
    for sign in (b"secret-", b"Download the model", b"Download the bundle", b"Train another", b"Apply filters"):
        assert (sign in views) == asked
    assert b"For a newcomer" in views and b"Upload your data" in views


def test_matches_put_exact_titles_first_then_the_exact_id_then_beginnings_then_the_popular():
    ids = pd.Index(["1", "2", "3", "4", "5", "matrix"])
    labels = pd.Index(["Matrix, The", "The Animatrix", "Matrix Reloaded, The", "Heat", "M*A*S*H (1970)", "Alien"])
    counts = np.array([50, 900, 20, 70, 5, 1])
    assert pickers.matches("matrix", ids, labels, counts) == [0, 5, 2, 1]
    assert pickers.matches("The  reloaded", ids, labels, counts) == [2]
    assert pickers.matches("m*a*s*h (", ids, labels, counts) == [4]
    assert pickers.matches("nothing", ids, labels, counts) == []
    assert pickers.matches("", ids, labels, counts) == [1, 3, 0, 2, 4, 5]


def test_matches_ignore_accents_and_punctuation():
    labels = pd.Index(["Napoleon", "Walled In", "WALL·E (2008)", "Spider-Man", "Léon (1994)", "300 (2007)", "$"])
    ids, counts = pd.Index(["300", *"abcdef"]), np.array([90, 80, 1, 1, 1, 1, 1])
    for query, place in (("wall-e", 2), ("spiderman", 3), ("leon", 4), ("300", 5), ("$", 6)):
        assert pickers.matches(query, ids, labels, counts)[0] == place


def test_a_picker_sends_the_browser_a_few_of_200_000_users(dashboard, workspace, run):
    data = run.model.data
    crowd = replace(data, users=data.users.append(pd.Index(np.arange(200_000)).astype("str")))
    workspace.add_run(train(crowd, Settings("svd", factors=2, epochs=1, regularization=0.1, ranking="rating")))
    app = dashboard("recommend")
    assert len(app.main.selectbox[0].options) <= pickers.SHOWN + 1
    app.main.text_input[0].input("1999").run()
    options = app.main.selectbox[0].options
    assert len(options) == pickers.SHOWN
    assert options[0].startswith("1999 ·")
    assert app.main.selectbox[0].index == 0


def test_a_demo_from_a_file_has_its_curves_and_its_test_results(dashboard, run, tmp_path, monkeypatch):
    Result(run).model.save(tmp_path / "first.mfdash")
    mfdash.load(tmp_path / "first.mfdash").save(tmp_path / "films.mfdash")
    monkeypatch.setenv("MFDASH_DEMO", str(tmp_path / "films.mfdash"))
    monkeypatch.setenv("MFDASH_DEMO_USERS", "1")
    app = dashboard("train")
    assert any('"validation, in tuning"' in chart.proto.spec for chart in app.get("plotly_chart"))
    kept = host().demo.owner.run(host().demo.run)
    assert Result(kept).verdict == Result(run).verdict and kept.log.points == run.log.points
    assert not any("No model has been tested" in one.value for one in dashboard("compare").markdown)
