"""Open the dashboard."""

import argparse
import os
from pathlib import Path

from mfdash.errors import InputError

LOCAL_UPLOAD_MB = 4096


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="the port to listen on (default: 8501, or the next that is free)")
    parser.add_argument(
        "--host", metavar="ADDRESS", help="serve others on this address, each in a private workspace (0.0.0.0 for all)"
    )
    parser.add_argument(
        "--demo",
        metavar="MODEL",
        nargs="?",
        const="sample",
        help="greet visitors with this saved model, or with one trained on the built-in sample",
    )
    parser.add_argument("--demo-users", action="store_true", help="show visitors the demo's users and their histories")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def run(args: argparse.Namespace) -> None:
    if args.port is not None and not 0 < args.port < 2**16:
        raise InputError(f"The port must be from 1 to 65535, not {args.port}.")
    os.environ["MFDASH_LOCAL"] = "0" if args.host else "1"
    if args.demo:
        os.environ["MFDASH_DEMO"] = args.demo
    if args.demo_users:
        os.environ["MFDASH_DEMO_USERS"] = "1"
    options = {"server.address": args.host or "127.0.0.1", "browser.gatherUsageStats": "false"}
    if args.port:
        options["server.port"] = args.port
    if args.host or args.no_browser:
        options["server.headless"] = "true"
    if not args.host:
        options["server.maxUploadSize"] = LOCAL_UPLOAD_MB

    from streamlit.web.cli import main

    from mfdash.workspace.hosting import check_environment

    check_environment()
    flags = [f"--{name}={value}" for name, value in options.items()]
    try:
        main(["run", str(_script()), *flags], prog_name="streamlit")
    except OSError as error:
        raise InputError(f"Could not listen on {options['server.address']}: {error.strerror}.") from error


def _script() -> Path:
    """A wheel carries app.py inside the package; a checkout has it beside the package."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "dashboard" / "app.py"
    return installed if installed.exists() else package.parent / "app.py"
