"""The genres of items and the attributes of users."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash import checks
from mfdash.data.ids import renumbering


@dataclass(frozen=True, eq=False)
class Tags:
    """Which owner has which tag. Empty where there are none."""

    names: pd.Index = field(default_factory=lambda: pd.Index([], dtype="str"))  # "Comedy", or "age: 25 to 34"
    owner: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    tag: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))

    def __len__(self) -> int:
        return len(self.names)

    def matrix(self, owners: int) -> sparse.csr_array:
        """0 or 1, for each owner and tag."""
        ones = np.ones(len(self.owner), np.float32)
        return sparse.csr_array((ones, (self.owner, self.tag)), shape=(owners, len(self)))

    def of(self, kept: np.ndarray) -> "Tags":
        """Those of a mask of owners, who are numbered afresh."""
        own = kept[self.owner]
        used, tag = np.unique(self.tag[own], return_inverse=True)
        return Tags(self.names[used], renumbering(kept)[self.owner[own]], tag.astype(np.int32))

    def check(self, owners: int) -> None:
        checks.positions(self.owner, len(self.owner), owners)
        checks.positions(self.tag, len(self.owner), len(self))
