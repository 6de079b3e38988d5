"""Saving any table that mfdash returns, so that nobody's text can run as a spreadsheet formula."""

import pandas as pd

from mfdash import storage
from mfdash.data.export import as_file, fits_excel
from mfdash.data.ids import shortened

__all__ = ["as_file", "fits_excel", "shortened", "write_table"]


def write_table(table: pd.DataFrame, path: storage.Place) -> None:
    """An Excel workbook if the path ends in .xlsx, and otherwise CSV. The file is replaced whole or not at all."""
    with storage.replacing(path) as file:
        file.write(as_file(table, str(path)))
