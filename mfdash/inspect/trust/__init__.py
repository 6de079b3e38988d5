"""Raters who look like cheats. The evidence comes from the ratings themselves, so every preset gives the same."""

from mfdash.inspect.trust.verdict import Moved, distrusting, moved, suspects

__all__ = ["Moved", "distrusting", "moved", "suspects"]
