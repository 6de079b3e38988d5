"""Splits, metrics and verdicts."""
