"""What the import check can't see: the scripts outside the package, and the names of classes."""

import ast
import tomllib
from collections import Counter

from tests.serving import ROOT


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, kind)]


def imported(path):
    whole = [name.name for node in nodes(path, ast.Import) for name in node.names]
    return whole + [f"{node.module}.{name.name}" for node in nodes(path, ast.ImportFrom) for name in node.names]


def test_the_app_and_its_pages_use_the_api_alone():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    engine = tuple(f"{module}." for one in contracts for module in one.get("forbidden_modules", []))

    def from_the_engine(path):
        return [name for name in imported(path) if f"{name}.".startswith(engine)]

    assert from_the_engine(ROOT / "mfdash/api/recommender.py")
    for script in (ROOT / "app.py", *(ROOT / "pages").glob("*.py")):
        assert from_the_engine(script) == [], script.name


def test_every_page_begins_by_asking_for_its_frame():
    for page in (ROOT / "pages").glob("*.py"):
        body = ast.parse(page.read_text(encoding="utf-8")).body
        first = next(node for node in body if any(isinstance(part, ast.Call) for part in ast.walk(node)))
        assert ast.unparse(first) == "frame.surround()", page.name


def test_no_class_name_is_used_twice():
    classes = (node for path in (ROOT / "mfdash").rglob("*.py") for node in nodes(path, ast.ClassDef))
    assert [name for name, count in Counter(node.name for node in classes).items() if count > 1] == []
