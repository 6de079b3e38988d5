"""A few things kept in memory, each made once however many threads ask for it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

Value = TypeVar("Value")


@dataclass
class _Slot:
    lock: Any = field(default_factory=threading.Lock)
    filled: bool = False
    value: Any = None


class Memo:
    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._slots: OrderedDict[Hashable, _Slot] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """The value for this key. The one that has gone longest unused makes room for it."""
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            if len(self._slots) > self._size:
                self._slots.popitem(last=False)
        with slot.lock:
            if not slot.filled:
                slot.value, slot.filled = make(), True
            return slot.value

    def clear(self) -> None:
        with self._lock:
            self._slots.clear()
