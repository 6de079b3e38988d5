"""Generators that fit weights, one epoch at a time."""
