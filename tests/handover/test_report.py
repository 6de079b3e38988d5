import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import mfdash
from mfdash.cli import main
from mfdash.figures import style
from mfdash.handover import svg
from mfdash.handover.report import report_html
from mfdash.models.presets import PRESETS


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def markup(result):
    return report_html(result.run, "<s>run", users=True, factor_names=None)


def test_the_report_has_the_verdict_data_curves_factors_and_explanations(result, markup):
    page, model = Page(markup), result.model
    assert all(sentence in page.text for sentence in result.verdict)
    assert f"{len(model.model.data):,}" in page.text
    assert model.factors()["name"][0] in page.text and model.factors()["high"][0][0] in page.text
    assert "Error, by epoch" in page.text and "to beat: biases alone" in page.text
    user = re.search(r"User (\S+), who", page.text)[1]
    first = model.recommend(user, 1, reasons=True).iloc[0]
    assert f"Why {first['title']} comes first" in page.text and first["reason"] in page.text


def test_each_explanation_in_the_report_adds_up_to_the_figure_of_the_users_first_pick(result, markup):
    users = re.findall(r"User (\S+), who", Page(markup).text)
    picks = result.model.recommend(users, 1, predictions=True)
    tables = re.findall(r'<table class="steps">(.*?)</table>', markup, re.DOTALL)
    assert len(users) == 3
    for table, expected in zip(tables, picks[["score", "prediction"]].to_numpy().ravel(), strict=True):
        figures = re.findall(r"<td>([^<]+)</td>", table)
        *parts, total = (float(figure.replace("−", "-")) for figure in figures)
        rounding = 0.51 * 10 ** -len(figures[0].partition(".")[2])
        assert total == pytest.approx(expected, abs=rounding)
        assert sum(parts) == pytest.approx(expected, abs=len(parts) * rounding)


def test_the_report_is_small_and_fetches_nothing(markup):
    page = Page(markup)
    assert len(markup) < 150_000
    assert not {"script", "link", "img", "a", "iframe"} & {tag for tag, _ in page.tags}
    links = [value for _, found in page.tags for name, value in found.items() if name.endswith(("src", "href"))]
    assert all(link.startswith("#") for link in links)
    assert not re.search(r"url\((?!#)", markup) and "@import" not in markup


def test_titles_are_shown_as_plain_text(markup, awkward):
    page = Page(markup)
    assert all(title in page.text for title in [*awkward, "<s>run on <s>films", "<u>person-"])
    assert not {"s", "u", "img"} & {tag for tag, _ in page.tags} and "<b>x</b>" not in markup


def test_by_default_the_report_names_no_user(result, tmp_path):
    mfdash.write_report(result, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "person-" not in text and "A newcomer who loved" in text


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_has_a_report(preset, little):
    defaults = PRESETS[preset].defaults
    numbers = {"factors": 4, "epochs": 3, "regularization": defaults.get("regularization")}
    data = little("ratings" if PRESETS[preset].predicts_ratings else "events")
    run = mfdash.train(data, preset, **{name: numbers[name] for name in numbers.keys() & defaults}).run
    markup = report_html(run)
    assert "comes first" in markup and not re.search(r"\b(nan|inf|None)\b", markup)


@pytest.mark.parametrize("values", [[4, 4, 4], [1, 5, 3]])
def test_a_model_of_three_rows_has_a_report(values):
    rows = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "rating": values})
    markup = report_html(mfdash.train(mfdash.read(rows, kind="ratings")).run, users=True)
    assert "too few rows" in markup and "already have every item" in markup and "nan" not in markup


def test_a_line_is_drawn_where_its_axes_say():
    chart = style.figure("x", "y", xaxis_range=[0, 10], yaxis_range=[0, 2], yaxis_type="log")
    chart.add_scatter(x=[0, 5, None, 10], y=[1, 10, None, 100], mode="lines", name="line")
    svg.plot(chart, axes := Figure().subplots())
    places = (axes.transData + axes.transAxes.inverted()).transform(axes.lines[0].get_xydata())
    np.testing.assert_allclose(places, [[0, 0], [0.5, 0.5], [np.nan, np.nan], [1, 1]], atol=1e-9)


def test_the_command_writes_a_report_and_replaces_nothing_unasked(result, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    result.model.save("films.mfdash")
    assert main(["export", "report", "films.mfdash", "--with-users"]) == 0
    text = (tmp_path / "films.html").read_text(encoding="utf-8")
    assert (
        "person-" in text
        and all(sentence in Page(text).text for sentence in result.verdict)
        and "Error, by epoch" in text
    )
    assert main(["export", "report", "films.mfdash"]) == 2
    assert main(["export", "bundle", "films.mfdash", "--out", "films.mfdash"]) == 2
    assert "would replace" in capsys.readouterr().err
    assert mfdash.load("films.mfdash").model.metrics == result.metrics
