import pandas as pd
import pytest

from mfdash.evaluation.tables import as_latex


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("*star", "{*}star"),  # after a row's end, a bare star or bracket would be read as its option
        ("[a]_b & 5%", r"{[}a{]}\_b \& 5\%"),
        ('--k "x" ?`', r'-{}-k \texttt{"}x\texttt{"} ?\textasciigrave{}'),
        ("λ ≤ 1", r"$\lambda$ $\le$ 1"),
    ],
)
def test_a_name_stays_text_in_latex(name, written):
    table = pd.DataFrame({"model": ["first", name], "rmse": [0.8, 0.9]})
    assert rf"{written} & 0.9000 \\" in as_latex(table, 10, "").splitlines()
