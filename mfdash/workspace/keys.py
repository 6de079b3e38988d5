"""The secrets that open a visitor's workspace or a shared run."""

import re
import secrets

COOKIE = "mfdash_workspace"
KEY = re.compile(r"[0-9a-f]{48}")


def new_key() -> str:
    return secrets.token_hex(24)
