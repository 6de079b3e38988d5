"""What any release has saved keeps opening. tests/fixtures/make.py made these files."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash import storage
from mfdash.data.report import Report
from mfdash.models import model as models
from mfdash.workspace.shares import Shares
from mfdash.workspace.store import Workspace

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDERS = [FIXTURES / f"format-{version + 1}" for version in range(storage.FORMAT_VERSION)]
MODELS = ["bayes", "timesvd++", "ridge-svd", "ials"]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", MODELS)
def test_an_old_model_gives_the_answers_that_it_gave_then(folder, name):
    model = mfdash.load(folder / f"{name}.mfdash")
    then = pd.read_csv(folder / f"{name}.csv", dtype={"user": str, "item": str})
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
