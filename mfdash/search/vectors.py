"""The user's own vectors, from an array or a file."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data.reading.numbers import as_numbers
from mfdash.data.reading.opening.files import open_table
from mfdash.data.reading.vocabulary.names import fits
from mfdash.data.source import LIMITS, Limits, Source, Upload
from mfdash.errors import InputError

MOST_DIMENSIONS = 4096
LARGEST_VALUE = 1e15  # beyond this, products overflow float32


def as_vectors(values: Any, what: str = "The vectors") -> np.ndarray:
    """A float32 matrix with a vector in each row."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise InputError(f"{what} must hold real numbers only.")
    if array.ndim != 2 or not array.size:
        raise InputError(f"{what} must be a table with one vector a row, but the shape is {array.shape}.")
    if array.shape[1] > MOST_DIMENSIONS:
        raise InputError(f"{what} have {array.shape[1]:,} dimensions, and the limit is {MOST_DIMENSIONS:,}.")
    peak = max(-float(array.min()), float(array.max()))
    if 0 < peak < 1 / LARGEST_VALUE:
        raise InputError(f"{what} have no value above 1e-15, which is too small to multiply. Scale them up.")
    if not peak < LARGEST_VALUE:
        row = np.flatnonzero(~(np.abs(array, dtype=np.float64) < LARGEST_VALUE).all(axis=1))[0]
        raise InputError(f"{what} have a value that is missing, infinite or beyond 1e15, in row {row + 1:,}.")
    return np.require(array, np.float32, ["C", "A", "W", "E"])


def read_vectors(source: Source, limits: Limits = LIMITS) -> np.ndarray:
    """A .npy file, or a table with one vector a row. A header, and columns of ids or names, are left out."""
    if isinstance(source, Upload) and source.name.lower().endswith(".npy"):
        return _array(source.name, io.BytesIO(source.content))
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".npy":
        return _array(Path(source).name, source)
    table = open_table(source, "main", limits)
    if (width := table.cells.num_columns) > MOST_DIMENSIONS + 2:
        raise InputError(f"{table.name} has {width:,} columns, and the limit is {MOST_DIMENSIONS:,} dimensions.")
    cells = table.whole_frame()
    numbers = pd.DataFrame({name: _numbers(cells[name]) for name in cells}, cells.index)
    numbers = numbers.loc[:, numbers.notna().mean() > 0.5]
    if not table.header and _starts_with_names(numbers, cells):
        numbers = numbers.iloc[1:]
    while numbers.shape[1] > 1 and _holds_ids(numbers):
        numbers = numbers.iloc[:, 1:]
    if numbers.empty:
        raise InputError(f"{table.name} has no columns of numbers.")
    if len(gaps := np.argwhere(numbers.isna())):
        line, name = numbers.index[gaps[0, 0]], numbers.columns[gaps[0, 1]]
        raise InputError(f"Line {line:,} of {table.name} has no number in {name}.")
    return as_vectors(numbers, f"The vectors in {table.name}")


def _array(name: str, file: Any) -> np.ndarray:
    try:
        array = np.load(file, allow_pickle=False)
    except OSError as error:
        raise InputError(f"Could not open {name}: {error.strerror}.") from error
    except (ValueError, EOFError, MemoryError) as error:
        raise InputError(f"{name} is damaged, cut off, or not an array of numbers saved by numpy.save.") from error
    return as_vectors(array, f"The vectors in {name}")


def _numbers(text: pd.Series) -> np.ndarray:
    try:
        return text.astype("float64[pyarrow]").to_numpy(np.float64)
    except ValueError:  # decimal commas, gaps or words
        return as_numbers(text)


def _starts_with_names(numbers: pd.DataFrame, cells: pd.DataFrame) -> bool:
    """Whether the first row numbers the columns, as pandas does, above rows that are unlike it."""
    if len(numbers) < 2 or len(first := numbers.iloc[0].dropna()) < 2:
        return False
    counts = first.iloc[0] in (0, 1) and (first.diff().iloc[1:] == 1).all()
    has_fractions = (numbers.iloc[1:] % 1).any(axis=None)
    return bool(counts and (has_fractions or any(fits(name, "title", "item", "user") for name in cells.iloc[0])))


def _holds_ids(numbers: pd.DataFrame) -> bool:
    """Whether the first column is of distinct whole numbers that are named as ids, count the rows, or stand beside
    fractions."""
    first, rest = numbers.iloc[:, 0], numbers.iloc[:, 1:]
    if not first.is_unique or (first % 1).any():
        return False
    named = first.name == "id" or fits(str(first.name), "user", "item")
    return bool(named or (len(first) > 2 and ((first.diff().iloc[1:] == 1).all() or (rest % 1).any(axis=None))))
