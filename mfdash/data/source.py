"""What `read` takes, and how much of it."""

import os
from dataclasses import dataclass, field

import pandas as pd

from mfdash.errors import InputError


@dataclass(frozen=True)
class Upload:
    """A file that is already in memory."""

    name: str
    content: bytes = field(repr=False)


Source = str | os.PathLike[str] | Upload | pd.DataFrame


@dataclass(frozen=True)
class Limits:
    """The most that one file may hold. MovieLens 32M has 0.9 GB, 32 million rows and 128 million cells."""

    bytes: int = 2_000_000_000  # after unpacking too
    rows: int = 100_000_000
    columns: int = 50_000
    cells: int = 400_000_000  # a tenth of this in a workbook, whose cells take far more memory
    field: int = 1_000_000  # bytes in one cell

    def check(self, name: str, **found: int) -> None:
        for measure, amount in found.items():
            if amount > (most := getattr(self, measure)):
                what = f"a field of over {most:,} bytes" if measure == "field" else f"over {most:,} {measure}"
                raise InputError(f"{name} holds {what}, which is the limit.")


LIMITS = Limits()
