"""What the person who runs the server may set. Each setting is an environment variable: MFDASH_ and its name."""

import os
from dataclasses import dataclass, fields
from pathlib import Path

import platformdirs

from mfdash.errors import InputError
from mfdash.models.settings import Settings

SAMPLE = "sample"  # as the demo: train the built-in sample at start-up


@dataclass(frozen=True)
class VisitorLimits:
    """They bind visitors, and never the one user of a local server."""

    max_factors: float = 1024
    max_epochs: float = 2000
    max_minutes: float = 20  # for one job
    max_disk_mb: float = 5000  # for each visitor
    max_jobs: float = 3  # running or waiting, for each visitor
    max_running: float = 2  # for all visitors together

    def check_time(self, seconds: float) -> None:
        if seconds > 60 * self.max_minutes:
            raise InputError(
                f"This would take about {seconds / 60:,.0f} min, and this server allows {self.max_minutes:g}. "
                "Ask for less, such as fewer factors or epochs, or run mfdash yourself."
            )

    def check(self, settings: Settings) -> None:
        for name, limit in (("factors", self.max_factors), ("epochs", self.max_epochs)):
            if (getattr(settings, name) or 0) > limit:
                raise InputError(f"This server allows up to {limit:,.0f} {name}. Run mfdash yourself for more.")


UNLIMITED = VisitorLimits(*[float("inf")] * len(fields(VisitorLimits)))


@dataclass(frozen=True)
class Hosting:
    home: Path
    local: bool = False
    demo: str | None = None  # a model's path, or SAMPLE
    demo_users: bool = False  # whether visitors see the ids and histories of that model's users
    expire_hours: float | None = None
    limits: VisitorLimits = VisitorLimits()

    @classmethod
    def from_environment(cls) -> "Hosting":
        local = is_local()
        limits = {one.name: value for one in fields(VisitorLimits) if (value := _number(one.name))}
        return cls(
            home=Path(os.environ.get("MFDASH_HOME") or platformdirs.user_data_dir("mfdash", appauthor=False)),
            local=local,
            demo=os.environ.get("MFDASH_DEMO") or None,
            demo_users=os.environ.get("MFDASH_DEMO_USERS") == "1",
            expire_hours=None if local else _number("expire_hours"),
            limits=UNLIMITED if local else VisitorLimits(**limits),
        )


def check_environment() -> None:
    """A wrong setting or a damaged demo should stop the start, not greet a visitor."""
    if Hosting.from_environment().demo:
        from mfdash.workspace.host import host

        host()


def is_local() -> bool:
    """True under `mfdash` without --host, which listens on loopback only and has one workspace."""
    return os.environ.get("MFDASH_LOCAL") == "1"


def _number(name: str) -> float | None:
    variable = f"MFDASH_{name.upper()}"
    if not (text := os.environ.get(variable, "").strip()):
        return None
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise InputError(f"{variable} must be a number above 0, not {text!r}.")
    return float(text)
