import os
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import mfdash
from mfdash.cli import main
from mfdash.data.sample import generate, generate_shop
from mfdash.models.presets import PRESETS

FILMS = generate(users=120, items=80, ratings=4000).data


def test_a_real_kernel_shows_summaries_and_charts(tmp_path):
    cells = [
        "import mfdash\nfrom mfdash.data.sample import generate\n"
        "data = generate(users=120, items=80, ratings=4000).data\ndata",
        "result = mfdash.train(data, 'svd', factors=4, epochs=5, regularization=0.05)\nresult",
        "result.model",
        "result.charts()['epochs']",
    ]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    environment = os.environ | {"PYTHONPATH": str(Path(mfdash.__file__).parents[1])}
    NotebookClient(book, resources={"metadata": {"path": tmp_path}}).execute(env=environment)
    data, result, model, chart = (cell.outputs[-1].data for cell in book.cells)
    rmse = mfdash.train(FILMS, "svd", factors=4, epochs=5, regularization=0.05).metrics["rmse"]
    assert f"{len(FILMS.frame):,}" in data["text/html"]
    assert all(f"{rmse:.3f}" in shown["text/html"] for shown in (result, model))
    assert all(len(shown["text/plain"]) < 200 for shown in (data, result, model))
    assert {line["name"].split(",")[0] for line in chart["application/vnd.plotly.v1+json"]["data"]} == {
        "training",
        "validation",
    }


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_has_a_summary_and_titled_charts(preset):
    numbers = {"factors": 3, "epochs": 3, "regularization": 0.1}
    result = mfdash.train(
        FILMS, preset, **{name: numbers[name] for name in numbers if name in PRESETS[preset].defaults}
    )
    assert f">{preset}" in result._repr_html_() and f">{preset}<" in result.model._repr_html_()
    charts = result.charts()
    assert all(chart.layout.title.text and chart.data for chart in charts.values())
    assert "factors" in charts or "factors" not in PRESETS[preset].defaults


def test_the_chart_of_values_counts_the_ratings():
    bars = FILMS.charts()["values"].data[0]
    assert dict(zip(bars.x, bars.y, strict=True)) == FILMS.frame["value"].value_counts().to_dict()
    assert {"repeats", "baskets", "activity"} <= generate_shop(events=5000, items=80).data.charts().keys()


def test_a_comparison_is_summed_up_and_drawn():
    comparison = mfdash.compare(FILMS, ["nmf"])
    assert comparison.charts().keys() == {"rmse", "ndcg"} and "nmf" in comparison._repr_html_()


def test_a_files_name_stays_text_and_too_few_rows_are_no_obstacle(tmp_path):
    pd.DataFrame({"user": [1], "item": [2], "rating": [3]}).to_csv(path := tmp_path / "a&copy.csv", index=False)
    result = mfdash.train(data := mfdash.read(path, kind="ratings"), "biases")
    for shown in (data, result, result.model):
        assert "a&amp;copy" in shown._repr_html_()
        shown.charts()


def test_the_package_lists_its_names_and_its_version(capsys):
    assert {"fit", "read", "Estimator"} <= set(dir(mfdash)) and "import_module" not in dir(mfdash)
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"mfdash {mfdash.__version__}\n"
