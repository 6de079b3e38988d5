"""A finished run that the disk or the quota had no room for. It stays in memory, so that the work is not lost."""

from collections.abc import Callable
from dataclasses import dataclass

from mfdash.errors import InputError
from mfdash.models.model import Model


@dataclass(frozen=True)
class Unsaved:
    model: Model
    save: Callable[[], object]


class UnsavedError(InputError):
    def __init__(self, cause: str, unsaved: Unsaved) -> None:
        super().__init__(cause)
        self.unsaved = unsaved
