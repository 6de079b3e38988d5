"""Raters who look like cheats. The evidence comes from the ratings themselves, so every preset gives the same."""

from mfdash.analysis.trust.verdict import distrusting, moved, suspects

__all__ = ["distrusting", "moved", "suspects"]
