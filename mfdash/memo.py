"""Work that is done once for a model or a data set, and forgotten with it."""

from collections.abc import Callable
from functools import wraps
from inspect import unwrap
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])

_results: dict[Callable[..., Any], WeakKeyDictionary[Any, dict[tuple, Any]]] = {}
_originals: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def remembered(function: Function) -> Function:
    """Remember `function(owner, *arguments)`. A result must not refer to its owner, or neither would be freed."""
    results: WeakKeyDictionary[Any, dict[tuple, Any]] = WeakKeyDictionary()

    @wraps(function)
    def recalled(owner: Any, *arguments: Any) -> Any:
        known = results.setdefault(owner, {})
        if arguments not in known:
            known[arguments] = function(owner, *arguments)
        return known[arguments]

    _results[unwrap(function)] = results
    return cast(Function, recalled)


def stand_in(private: Any, original: Any) -> None:
    """From now on, `public` functions of this copy without users are worked out from the original."""
    _originals[private] = original


def public(function: Function) -> Function:
    """`remembered`, for figures that need the rows and may be shown to anyone: no result may tell of any one user."""
    recalled = remembered(function)

    @wraps(function)
    def of_original(*arguments: Any) -> Any:
        copies = [one in _originals for one in arguments]
        return recalled(*(_originals[one] if is_copy else one for one, is_copy in zip(arguments, copies, strict=True)))

    return cast(Function, of_original)


def known(function: Callable[..., Any], owner: Any) -> Any:
    """What a remembered `function(owner)` has given, or None if it has not been asked yet."""
    return _results[unwrap(function)].get(owner, {}).get(())


def keep(function: Callable[..., Any], owner: Any, result: Any) -> None:
    """Let a remembered `function(owner)` give this, with no work."""
    _results[unwrap(function)].setdefault(owner, {})[()] = result
