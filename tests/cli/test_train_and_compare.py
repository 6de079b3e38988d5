import json
import subprocess
import sys

import pytest

import mfdash
from mfdash.cli import main
from mfdash.data.sample import generate


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate(users=150, items=100, ratings=4000).frames()[0].to_csv("ratings.csv", index=False)
    return tmp_path


def test_train_saves_the_model_of_the_api_and_prints_json_alone(capsys):
    assert main(["train", "ratings.csv", "--out", "m.mfdash", "--model", "svd", "--factors", "6", "--json"]) == 0
    printed, expected = json.loads(capsys.readouterr().out), mfdash.train(mfdash.read("ratings.csv"), "svd", factors=6)
    assert printed["metrics"] == expected.metrics
    assert printed["settings"]["factors"] == 6
    assert mfdash.load("m.mfdash").recommend().equals(expected.model.recommend())


def test_compare_prints_a_table_and_a_verdict(capsys):
    assert main(["compare", "ratings.csv", "--models", "als"]) == 0
    printed = capsys.readouterr().out
    assert "item neighbours" in printed
    assert "Predicted ratings: als beats item neighbours" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ratings.csv", "--out", "ratings.csv"], "would replace the data"),
        (["ratings.csv", "--out", "nowhere/m.mfdash"], "folder doesn't exist"),
        (["ratings.csv"], "exists already"),
        (["missing.csv"], "missing.csv"),
        (["ratings.csv", "--out", "m.mfdash", "--epochs", "0"], "epochs must be"),
        (["dates.csv"], "--no-day-first"),
    ],
)
def test_slips_are_refused_and_nothing_is_lost(arguments, cause, folder, capsys):
    (folder / "ratings.mfdash").write_text("kept")
    (folder / "dates.csv").write_text("user,item,rating,date\na,x,1,01/02/2024\nb,y,5,03/04/2024\nb,x,4,05/01/2024\n")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert main(["train", *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_help_imports_no_numerical_library():
    script = "import sys; from mfdash.cli import parse; parse([]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pandas", "numba", "streamlit"} & set(loaded)
