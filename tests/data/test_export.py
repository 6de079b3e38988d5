import csv
import io

import numpy as np
import pandas as pd
import pytest

from mfdash.data.export import as_csv


def cells(frame):
    return list(csv.reader(io.StringIO(as_csv(frame).decode(), newline="")))


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_formulas_become_text_and_other_text_stays(dtype):
    formulas, plain = (
        ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1"],
        ["M*A*S*H", "$5 or $6", 'a,"b"\nc', "-5", "007"],
    )
    found = cells(pd.DataFrame({"=title": pd.Series(formulas + plain, dtype=dtype)}))
    assert [cell for (cell,) in found] == ["'=title", *(f"'{text}" for text in formulas), *plain]


def test_numbers_are_untouched():
    frame = pd.DataFrame({"id": [2**53 + 1, -1], "score": np.float32([-4.6, np.nan]), "title": ["a", None]})
    assert cells(frame)[1:] == [["9007199254740993", "-4.6", "a"], ["-1", "", ""]]
