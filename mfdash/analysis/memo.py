"""Work that is done once for each model, and forgotten with it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from mfdash.model.fitted import Model

Function = TypeVar("Function", bound=Callable[..., Any])


def per_model(function: Function) -> Function:
    """Remember `function(model, *arguments)`. A result must not refer to its model, or neither would be freed."""
    results: WeakKeyDictionary[Model, dict[tuple, Any]] = WeakKeyDictionary()

    @wraps(function)
    def remembered(model: Model, *arguments: Any) -> Any:
        known = results.setdefault(model, {})
        if arguments not in known:
            known[arguments] = function(model, *arguments)
        return known[arguments]

    return cast(Function, remembered)
