"""Every Python example in the manual runs as it stands, and every command in it parses."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from mfdash.cli import parse
from mfdash.data.sample import generate
from tests.needs import require_spark

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [README, *MANUAL]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if re.match(r"mfdash\b", line)]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def folder(tmp_path):
    for name, frame in zip(("ratings", "items", "users"), generate().frames(), strict=True):
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path


def run(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, folder):
    if page.name == "spark.md":
        require_spark()
    (folder / "example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    run(folder, "example.py")


def test_the_reference_pages_commands_run(folder):
    for arguments in commands(ROOT / "docs" / "api.md"):
        run(folder, "-m", "mfdash", *arguments)
    assert (folder / "lists.csv").exists()


def test_the_readme_needs_no_file_and_its_commands_follow_from_its_example(tmp_path):
    run(tmp_path, "-c", "\n".join(blocks(README, "python")))
    for arguments in filter(None, commands(README)):  # `mfdash` alone opens the dashboard
        run(tmp_path, "-m", "mfdash", *arguments)
    assert (tmp_path / "lists.csv").exists()


def test_the_readme_links_to_every_page():
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in README.read_text(encoding="utf-8")] == []


def test_every_command_parses():
    found = [arguments for page in PAGES for arguments in commands(page)]
    assert len(found) > 10
    for arguments in found:
        parse(arguments)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    targets = [(page.parent / file if file else page, anchor) for file, anchor in links]
    assert [file for file, _ in targets if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in targets if anchor and anchor not in anchors(file)] == []


@pytest.mark.parametrize(("required", "outcome"), [("", pytest.skip.Exception), ("spark", pytest.fail.Exception)])
def test_without_pyspark_its_example_is_skipped_unless_it_is_required(required, outcome, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    monkeypatch.setenv("TESTS_REQUIRE", required)
    with pytest.raises(outcome):
        test_python_examples_run(ROOT / "docs" / "spark.md", None)
