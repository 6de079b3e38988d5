"""Put a saved model live, behind Gorse's REST API."""

import argparse
import os
from pathlib import Path

from mfdash.errors import InputError

PORT = 8087


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Every call needs the key in MFDASH_API_KEY. Without one, a key is made and kept in MODEL.key."
    parser.add_argument("model", metavar="MODEL", help="a saved model; it is taken up again whenever it is replaced")
    parser.add_argument("--port", type=int, default=PORT, help=f"the port to listen on (default: {PORT})")
    parser.add_argument("--host", metavar="ADDRESS", default="127.0.0.1", help="where to listen (0.0.0.0 for all)")
    add_store(parser)


def add_store(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--store",
        metavar="ADDRESS",
        default=os.environ.get("MFDASH_STORE") or None,
        help="the service's events: an SQLite file or postgresql://... (default: MFDASH_STORE, or MODEL.sqlite)",
    )


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.port < 2**16:
        raise InputError(f"The port must be from 1 to 65535, not {args.port}.")
    from mfdash.service.server import serve

    serve(Path(args.model), args.host, args.port, args.store)
