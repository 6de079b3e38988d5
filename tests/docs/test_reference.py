"""docs/api.md gives every public name with its true signature, and the manual imports no other."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

import mfdash

DOCS = Path(__file__).parents[2] / "docs"
OWNERS = {
    "model": "mfdash.Recommender",
    "model.inspect": "mfdash.api.inspection.Inspection",
    "result": "mfdash.api.training.Result",
    "comparison": "mfdash.api.comparing.Comparison",
    "data": "mfdash.Dataset",
}
CALLS = dict(re.findall(r"^\| `([\w.]+)(\(.*\))` \|", (DOCS / "api.md").read_text(encoding="utf-8"), re.MULTILINE))


def signature(name):
    owner, _, method = name.rpartition(".")
    whole = inspect.signature(resolve_name(f"{OWNERS.get(owner, owner)}.{method}"))
    bare = [one.replace(annotation=one.empty) for one in whole.parameters.values() if one.name != "self"]
    text = str(whole.replace(parameters=bare, return_annotation=whole.empty))
    return re.sub(r"=\w*\([^()]*\)", "=...", text).replace("'", '"')


@pytest.mark.parametrize("name", CALLS)
def test_each_signature_is_the_real_one(name):
    assert CALLS[name] == signature(name)


def test_every_function_of_the_package_is_there():
    functions = {f"mfdash.{name}" for name in mfdash.__all__ if inspect.isfunction(getattr(mfdash, name))}
    assert functions - CALLS.keys() == set()


@pytest.mark.parametrize(
    "page",
    sorted({DOCS.parent / "README.md", *DOCS.glob("*.md")} - {DOCS / "architecture.md"}),
    ids=lambda page: page.name,
)
def test_the_manual_uses_no_other_name(page):
    text = page.read_text(encoding="utf-8")
    imports = re.findall(r"^from (mfdash[\w.]*) import (.*)", text, re.MULTILINE)
    used = {f"{module}.{name}" for module, names in imports for name in names.split(", ")}
    used |= set(re.findall(r"\b(mfdash\.[\w.]+|model\.inspect\.\w+|model\.\w+)\(", text))
    assert used - CALLS.keys() == set()
