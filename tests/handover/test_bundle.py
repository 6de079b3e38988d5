import json
import runpy
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.cli import main
from mfdash.handover import bundle
from mfdash.models.presets import PRESETS

# Runs the script where nothing but NumPy and the standard library can be imported.
ALONE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["mfdash", "pandas", "scipy", "numba", "pyarrow"]))
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""
CASES = [(name, "interest") for name in PRESETS] + [("bayes", "rating"), ("timesvd++", "rating")]


def served(archive, *arguments):
    folder = archive.with_suffix("")
    zipfile.ZipFile(archive).extractall(folder)
    command = [sys.executable, "-c", ALONE, folder / "recommend.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def as_table(output):
    lines = map(json.loads, output.splitlines())
    return pd.DataFrame([{"user": line["user"]} | entry for line in lines for entry in line["items"]])


@pytest.mark.parametrize(("preset", "ranking"), CASES)
def test_the_script_gives_the_models_lists(preset, ranking, little, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "PEOPLE_A_BATCH", 50)
    defaults = PRESETS[preset].defaults
    numbers = {"factors": 6, "epochs": 5, "regularization": defaults.get("regularization")}
    data = little("ratings" if PRESETS[preset].predicts_ratings else "events")
    model = mfdash.fit(data, preset, ranking=ranking, **{name: numbers[name] for name in numbers.keys() & defaults})
    mfdash.write_bundle(model, tmp_path / "bundle.zip", n=7)

    ours, theirs = model.recommend(n=7), as_table(served(tmp_path / "bundle.zip", "-n", "7"))
    written = pd.read_csv(tmp_path / "bundle" / "lists.csv", dtype={"user": str, "item": str})
    for table in (theirs, written):
        assert table[["user", "item"]].to_numpy().tolist() == ours[["user", "item"]].to_numpy().tolist()
        np.testing.assert_allclose(table["score"], ours["score"], rtol=1e-3, atol=1e-5)


def test_a_stranger_gets_the_crowds_list_and_a_long_list_ends_with_the_catalogue(result, tmp_path):
    users = ["stranger", result.model.model.data.users[0]]
    result.model.save(tmp_path / "films.mfdash")
    assert (
        main(["export", "bundle", str(tmp_path / "films.mfdash"), "--out", str(tmp_path / "bundle.zip"), "-n", "500"])
        == 0
    )
    output = served(tmp_path / "bundle.zip", "-n", "500", *users)
    assert [json.loads(line)["known"] for line in output.splitlines()] == [False, True]
    assert as_table(output)["item"].tolist() == result.model.recommend(users, 500)["item"].tolist()


def test_a_longer_list_than_the_bundle_holds_is_refused_with_the_remedy(result, tmp_path):
    mfdash.write_bundle(result, tmp_path / "bundle.zip", n=3)
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        served(tmp_path / "bundle.zip", "-n", "4")
    assert "Write it again with n=4" in refusal.value.stderr


def test_titles_stay_text_in_the_spreadsheet_and_the_terminal(result, tmp_path):
    mfdash.write_bundle(result, tmp_path / "bundle.zip")
    output = served(tmp_path / "bundle.zip")
    assert "\x1b" not in output and as_table(output)["title"].str.contains("\x1b").any()
    assert as_table(output)["title"].str.startswith("=1+1").any()
    titles = pd.read_csv(tmp_path / "bundle" / "lists.csv")["title"]
    assert titles.str.startswith("'=1+1").any() and not titles.str.startswith("=").any()


def test_a_refused_bundle_leaves_the_old_file(result, tmp_path):
    (tmp_path / "bundle.zip").write_text("old")
    with pytest.raises(mfdash.InputError):
        mfdash.write_bundle(result, tmp_path / "bundle.zip", n=0)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("preset", ["blend", "ease", "neighbours"])
def test_the_script_gives_the_models_similar_items(little, preset, tmp_path, monkeypatch):
    monkeypatch.setattr("mfdash.recommend.similar.CELLS_A_BLOCK", 500)
    settings = {"factors": 6, "epochs": 5} if preset == "blend" else {"regularization": 10}
    model = mfdash.fit(little("ratings"), preset, **settings)
    mfdash.write_bundle(model, tmp_path / "bundle.zip")
    zipfile.ZipFile(tmp_path / "bundle.zip").extractall(tmp_path)
    similar = runpy.run_path(str(tmp_path / "recommend.py"))["similar"]
    for item in model.model.data.items[::7]:
        found, expected = similar(item), model.similar(item)
        assert found and [entry["item"] for entry in found] == expected["item"].to_list()
        np.testing.assert_allclose([entry["score"] for entry in found], expected["similarity"], atol=1e-5)


def test_more_similar_items_than_the_bundle_holds_are_refused_with_the_remedy(little, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "SIMILAR", 4)
    mfdash.write_bundle(mfdash.fit(little("ratings"), "ease", regularization=10), tmp_path / "bundle.zip", n=3)
    zipfile.ZipFile(tmp_path / "bundle.zip").extractall(tmp_path)
    similar = runpy.run_path(str(tmp_path / "recommend.py"))["similar"]
    assert len(similar(7, 4)) == 4
    with pytest.raises(ValueError, match="Write it again with n=5"):
        similar(7, 5)
