"""What any release has saved keeps opening. tests/fixtures/make.py made these files."""

import io
import json
import shutil
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash import storage
from mfdash.api.search import load_index
from mfdash.data.report import Report
from mfdash.evaluation.run import EntryList
from mfdash.evaluation.verdict import on_run
from mfdash.models import model as models
from mfdash.ui.inspect.names import LABEL, FactorNames
from mfdash.workspace.shares import Shares
from mfdash.workspace.store import Workspace

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDERS = [FIXTURES / f"format-{version + 1}" for version in range(storage.FORMAT_VERSION)]
MODELS = [path for folder in FOLDERS for path in sorted(folder.glob("*.mfdash"))]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_an_old_model_gives_the_answers_that_it_gave_then(path):
    model = mfdash.load(path)
    then = pd.read_csv(path.with_suffix(".csv"), dtype={"user": str, "item": str})
    now = model.recommend(then["user"].unique().tolist(), n=5)
    assert now["item"].tolist() == then["item"].tolist()
    np.testing.assert_allclose(now["score"], then["score"], rtol=1e-3)
    if "prediction" in then:
        columns = ["prediction", "low", "high"]
        np.testing.assert_allclose(model.predict(then[["user", "item"]])[columns], then[columns], atol=1e-4)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_an_old_workspace_opens_with_its_names_results_and_links(folder, tmp_path):
    home = shutil.copytree(folder / "home", tmp_path / "home")
    workspace = Workspace(home / "local")
    data, card = workspace.chosen()
    assert (data.name, card.name) == ("Films", "First try")
    run = workspace.run(card.id)
    assert f"RMSE {run.scores.figures['rmse']:.3f}" in card.summary
    assert run.log.points
    assert len(mfdash.Recommender(run.model).recommend(run.model.data.users[0], n=3)) == 3
    assert workspace.attached(data.id, "report", Report).sentences()
    assert workspace.data(data.id).digest == data.id
    assert [share.run for share in Shares(home / "shares").of("local")] == [card.id]


@pytest.mark.parametrize("name", ["hnsw", "annoy"])
def test_an_old_index_serves_its_model(name):
    model, index = mfdash.load(FOLDERS[0] / "ials.mfdash"), load_index(FOLDERS[0] / f"{name}.index")
    assert model.recommend(n=2, index=index)["item"].tolist() == model.recommend(n=2)["item"].tolist()


def test_old_runs_keep_their_figures_and_attachments_and_are_marked_where_repeats_were_merged(tmp_path):
    workspace = Workspace(shutil.copytree(FOLDERS[0] / "home" / "shop", tmp_path / "shop"))
    names = {card.id: card.name for card in workspace.cards()}
    cards = {names[card.data_id]: card for card in workspace.cards() if card.is_run}
    for name, card in cards.items():
        run = workspace.run(card.id)
        assert f"{run.scores.figures['ndcg']:.3f}" in card.summary
        assert any("Measured the old way" in sentence for sentence in on_run(run)) == (name == "Repeats")
    card = cards["Repeats"]
    label = f"baselines-{zlib.crc32(workspace.outline(card.id).split.key.encode()):08x}"
    assert [one.name for one in workspace.attached(card.data_id, label, EntryList).entries][-1] == "EASE"
    assert "Garden" in repr(workspace.attached(card.id, LABEL, FactorNames))
    assert len(mfdash.Recommender(workspace.run(card.id).model).refit(workspace.data(card.data_id)).recommend())


def fields(source):
    """The names of the fields of each type in a file."""
    found = set()

    def note(record):
        found.update((record["type"], name) for name in record if "type" in record)
        return record

    json.loads(zipfile.ZipFile(source).read(storage.MANIFEST), object_hook=note)
    return found


def test_fields_do_not_change_without_a_new_format_version():
    workspace = Workspace(FOLDERS[-1] / "home" / "local")
    run = workspace.chosen()[1].id
    saved = {path: models.load(path) for path in FOLDERS[-1].glob("*.mfdash")}
    saved[workspace.folder / f"{run}.mfdash"] = workspace.run(run)
    for path, record in saved.items():
        storage.write(record, again := io.BytesIO(), elsewhere=workspace.run(run).model.data)
        changed = fields(again) ^ fields(path)
        assert not changed, "Raise FORMAT_VERSION, and run tests/fixtures/make.py."
