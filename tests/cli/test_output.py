"""Where the commands write, and what they refuse to write over."""

import os
import shutil
from pathlib import Path

import pytest

from mfdash.cli import main

MODEL = Path(__file__).parents[1] / "fixtures" / "format-1" / "bayes.mfdash"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(MODEL, "x.mfdash")
    Path("ids.csv").write_text("user,item\n1,2\n")
    Path("link").symlink_to("x.mfdash")
    os.link("x.mfdash", "twin")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "recommend x.mfdash --out x.mfdash",
        "recommend x.mfdash --out ./link",
        "recommend twin --out x.mfdash",
        "recommend x.mfdash ids.csv --out ids.csv",
        "recommend x.mfdash --block ids.csv --out ids.csv",
        "recommend x.mfdash --index ids.csv --out ids.csv",
        "predict x.mfdash ids.csv --out ids.csv",
        "similar x.mfdash 1 --out x.mfdash",
        "explain x.mfdash 1 2 --out x.mfdash",
        "inspect x.mfdash --out x.mfdash",
        "search x.mfdash --save x.mfdash",
        "search x.mfdash --save new --out new",
        "export report x.mfdash --out x.mfdash",
        "train ids.csv --report ids.csv",
    ],
)
def test_no_command_writes_over_a_file_that_it_uses(command, folder, capsys):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert main(command.split()) == 2
    assert "would replace" in capsys.readouterr().err
    assert before == {file: file.read_bytes() for file in folder.iterdir()}


def test_an_earlier_output_is_replaced(folder):
    assert main(["recommend", "x.mfdash", "--out", "ids.csv"]) == 0
    assert "rank" in Path("ids.csv").read_text()
