"""Tests that need more than the dev extra are skipped without it, unless TESTS_REQUIRE names it, as in CI."""

import os
import shutil
import subprocess

import pytest

from mfdash.spark.session import lacking


def missing(tool, reason):
    (pytest.fail if tool in os.environ.get("TESTS_REQUIRE", "").split() else pytest.skip)(reason)


def require_spark():
    if lack := lacking():
        missing("spark", lack)


def require_program(name):
    """Its path. Debian keeps servers outside an ordinary user's PATH."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(name, f"This test needs {name}.")


def self_signed(folder):
    """The files of a new certificate and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    options = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", "/CN=127.0.0.1"]
    subprocess.run([require_program("openssl"), *options, "-out", certificate, "-keyout", key], check=True)
    return certificate, key
