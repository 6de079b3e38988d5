"""Starts the service: its key, its store and its socket."""

import gc
import logging
import os
import secrets
import socket
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import uvicorn

from mfdash import parallel
from mfdash.errors import InputError
from mfdash.service.app import Service
from mfdash.service.keeper import Keeper
from mfdash.service.store import Store, default_address

TURN = 0.0005  # seconds that the store's thread waits for the interpreter, after each call into the database


def serve(path: Path, host: str, port: int, address: str | None) -> None:
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Save one with mfdash train, or from the Train page.")
    logging.basicConfig(format="%(asctime)s mfdash: %(message)s")
    logging.getLogger("mfdash").setLevel(logging.INFO)
    with closing(Store(address or default_address(path))) as store, parallel.serial_blas():
        keeper = Keeper(path, store)
        with _listening(host, port) as listener:
            key = _key(path)
            url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            print(f"Serving {path.name} at {url}, with its events in {store.name}.", flush=True)
            sys.setswitchinterval(TURN)
            gc.collect()
            gc.freeze()  # or every full collection would walk all the libraries' objects while requests wait
            options: dict[str, Any] = {"access_log": False, "server_header": False, "proxy_headers": False}
            config = uvicorn.Config(
                Service(keeper, key), ws="none", log_level="warning", timeout_graceful_shutdown=10, **options
            )
            uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(f"Could not listen on {host}, port {port}: {cause}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _key(model: Path) -> str:
    """From the environment, or else from a file beside the model, which is made the first time."""
    if key := os.environ.get("MFDASH_API_KEY", "").strip():
        return key
    path = Path(f"{model}.key")
    try:
        with open(path, "a+", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.seek(0)
            if not (key := file.read().strip()):
                print(key := secrets.token_hex(24), file=file)
    except OSError as error:
        raise InputError(f"Could not keep a key in {path}: {error.strerror}. Set MFDASH_API_KEY.") from error
    print(f"MFDASH_API_KEY is not set, so the key is kept in {path}: {key}", flush=True)
    return key
