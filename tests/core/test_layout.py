"""What the import check can't see: the scripts outside the package, and the names of classes."""

import ast
from collections import Counter

from tests.serving import ROOT


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, kind)]


def test_no_class_name_is_used_twice():
    classes = (node for path in (ROOT / "mfdash").rglob("*.py") for node in nodes(path, ast.ClassDef))
    assert [name for name, count in Counter(node.name for node in classes).items() if count > 1] == []
