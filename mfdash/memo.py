"""Work that is done once for a model or a data set, and forgotten with it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])


def remembered(function: Function) -> Function:
    """Remember `function(owner, *arguments)`. A result must not refer to its owner, or neither would be freed."""
    results: WeakKeyDictionary[Any, dict[tuple, Any]] = WeakKeyDictionary()

    @wraps(function)
    def recalled(owner: Any, *arguments: Any) -> Any:
        known = results.setdefault(owner, {})
        if arguments not in known:
            known[arguments] = function(owner, *arguments)
        return known[arguments]

    return cast(Function, recalled)
