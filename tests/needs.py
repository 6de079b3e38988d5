"""Tests that need more than the dev extra are skipped without it, unless TESTS_REQUIRE names it, as in CI."""

import os

import pytest

from mfdash.spark.session import lacking


def missing(tool, reason):
    (pytest.fail if tool in os.environ.get("TESTS_REQUIRE", "").split() else pytest.skip)(reason)


def require_spark():
    if lack := lacking():
        missing("spark", lack)
