"""Where the commands write, and what they refuse to write over."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.cli import main

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="This needs /proc or /dev/full.")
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


def run(*arguments, **options):
    command = [sys.executable, "-m", "mfdash", *arguments]
    environment = os.environ | {"PYTHONPATH": str(Path(mfdash.__file__).parents[1]), "PYTHONIOENCODING": "cp1252"}
    return subprocess.run(command, env=environment, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options)


@linux_only
def test_a_folder_that_cannot_be_written_is_found_before_the_data_is_read(folder, capsys):
    assert main(["train", "ids.csv", "--out", "/proc/model.mfdash"]) == 2
    assert capsys.readouterr().err.startswith("mfdash: Can't save to /proc/model.mfdash")


@linux_only
def test_a_full_disk_under_standard_output_is_one_line(folder):
    with Path("/dev/full").open("wb") as full:
        done = run("recommend", "x.mfdash", stdout=full)
    assert (done.returncode, done.stderr) == (2, b"mfdash: Could not finish. No space left on device.\n")


@linux_only
@pytest.mark.parametrize("users", [[], ["1"]], ids=["among the rows", "on closing"])
def test_a_full_disk_under_a_workbook_is_one_line(folder, users):
    import resource

    assert main(["recommend", "x.mfdash", *users]) == 0  # so that no kernel has to be cached on the full disk
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (5000, 5000))
    done = run("recommend", "x.mfdash", *users, "--out", "lists.xlsx", preexec_fn=limit)
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1, done.stderr
    assert b"File too large" in done.stderr and not Path("lists.xlsx").exists()


def test_redirected_output_is_utf8_whatever_the_code_page(folder):
    done = run("recommend", "x.mfdash", "Tōkyō")
    assert done.returncode == 0 and "Tōkyō" in done.stdout.decode()


def test_lists_that_cannot_fit_in_memory_are_refused_before_they_are_made(tmp_path, monkeypatch, capsys):
    rows = pd.DataFrame({"user": np.arange(6000) // 2, "item": np.arange(6000) % 2000})
    (model := mfdash.fit(mfdash.read(rows), "popular")).save(tmp_path / "wide.mfdash")
    monkeypatch.setattr("mfdash.api.given.free_memory", lambda: 5e8)
    monkeypatch.setattr("mfdash.api.mailing.USERS_A_STEP", 100)
    assert main(["recommend", str(tmp_path / "wide.mfdash"), "-n", "1000000000"]) == 2
    assert "3,000 lists of 2,000 items" in capsys.readouterr().err
    with pytest.raises(mfdash.InputError, match="shorter lists"):
        model.recommend(n=10**9)
    assert len(model.recommend("1", n=10**9)) == 1998
