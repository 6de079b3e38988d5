"""The flags, buttons and limits that the manual names are the product's own."""

import argparse
import re
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from mfdash.cli import COMMANDS
from mfdash.data.source import LIMITS
from mfdash.workspace.hosting import VisitorLimits

ROOT = Path(__file__).parents[2]
OF_BENCHMARKS = {"benchmarks.md", "scale.md"}  # their flags are those of the scripts in benchmarks/
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]


def text(page):
    return " ".join(page.read_text(encoding="utf-8").split())


def test_every_flag_exists():
    helps = []
    for name in ("dashboard", *COMMANDS):
        parser = argparse.ArgumentParser(name)
        import_module(f"mfdash.cli.{name}").add_arguments(parser)
        helps.append(parser.format_help())
    real = set(re.findall(r"--[a-z-]+", " ".join(helps)))
    named = {
        flag for page in PAGES if page.name not in OF_BENCHMARKS for flag in re.findall(r"`(--[a-z-]+)", text(page))
    }
    assert len(named) > 20
    assert named - real == set()


def test_every_button_and_tab_exists():
    source = " ".join(text(file) for folder in ("pages", "mfdash/ui") for file in (ROOT / folder).rglob("*.py"))
    clicked = r"(?i:click|under|tab is|tabs are) \*\*([^*]+)\*\*|\*\*(\w+ → [^*]+)\*\*"
    paths = {"".join(found) for page in PAGES for found in re.findall(clicked, text(page))}
    labels = {label for path in paths for label in path.split(" → ")} - {"Advanced settings"}  # Community Cloud's
    assert len(labels) > 10
    assert {label for label in labels if not re.search(rf'[" ]{re.escape(label)}[":]', source)} == set()


def test_the_limits_for_visitors_are_the_real_ones():
    rows = re.findall(r"`MFDASH_(MAX_\w+)` \| (\d+) ", text(ROOT / "docs" / "hosting.md"))
    assert {name.lower(): int(value) for name, value in rows} == asdict(VisitorLimits())


def test_the_limits_for_a_file_are_the_real_ones():
    page = text(ROOT / "docs" / "input.md")
    assert f"unpacking | {LIMITS.bytes / 1e9:g} GB" in page
    assert f"Rows | {LIMITS.rows / 1e6:g} million" in page
    assert f"Columns | {LIMITS.columns:,}" in page
    assert f"Cells | {LIMITS.cells / 1e6:g} million" in page
    assert f"field | {LIMITS.field / 1e6:g} MB" in page
