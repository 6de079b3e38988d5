import json
from dataclasses import replace

import pandas as pd
import pytest

import mfdash
from mfdash.cli import main


@pytest.fixture(scope="module")
def model(small):
    fitted = small("bayes").model
    titles = pd.Index(["\x1b[31mRed", "=1+1", *fitted.data.labels[2:]])
    return mfdash.Recommender(replace(fitted, data=replace(fitted.data, titles=titles)))


@pytest.fixture
def run(model, tmp_path, capsys):
    model.save(path := tmp_path / "films.mfdash")

    def command(name, *arguments, status=0):
        assert main([name, str(path), *map(str, arguments)]) == status
        return capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        ("recommend", lambda model: model.recommend()),
        ("recommend 3 4 -n 2 --reasons", lambda model: model.recommend([3, 4], 2, reasons=True)),
        (
            "recommend --user 3 --genres action drama --block 9 --min-ratings 9 --seen --variety 0.5",
            lambda model: model.recommend(
                3, genres=["Action", "Drama"], block=9, min_ratings=9, seen=True, variety=0.5
            ),
        ),
        ("recommend --new 1=5 2", lambda model: model.recommend_new({1: 5, 2: None})),
        ("recommend --attributes region=east", lambda model: model.recommend_new(attributes={"region": "east"})),
        ("recommend -n 2 3 --wide", lambda model: model.recommend(3, 2, wide=True)),
        ("recommend 3 --what-if 1=5 2=", lambda model: model.what_if(3, {1: 5, 2: None})),
        ("recommend --segment region=east", lambda model: model.recommend(model.segment({"region": "east"}))),
        ("recommend 3 --since 2024-06-01", lambda model: model.recommend(3, since="2024-06-01")),
        ("inspect", lambda model: model.factors()),
        ("inspect --suspects", lambda model: model.suspects()),
        ("similar -n 3 9", lambda model: model.similar(9, 3)),
        ("explain 3 9", lambda model: model.explain(3, 9)),
        ("explain --user 3 --item 9 --by factor", lambda model: model.explain(3, 9, "factor")),
        ("similar 9 -n 3", lambda model: model.similar(9, 3)),
        ("similar --user 9", lambda model: model.similar_users(9)),
        ("similar --best-users-for 9", lambda model: model.best_users(9)),
        ("predict --user 3 --item 9 x", lambda model: model.predict(pd.DataFrame({"user": "3", "item": ["9", "x"]}))),
    ],
)
def test_commands_print_what_the_api_returns(run, model, arguments, call):
    assert json.loads(run(*arguments.split(), "--json").out) == json.loads(call(model).to_json(orient="records"))


def test_predict_reads_a_file_of_pairs(run, model, tmp_path):
    pairs = pd.DataFrame({"user": ["4", "3", "4"], "item": ["9", "2", "9"]})
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    run("predict", tmp_path / "pairs.csv", "--out", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["prediction"].tolist() == pytest.approx(
        model.predict(pairs)["prediction"].tolist()
    )


def test_titles_stay_text_on_a_terminal_and_in_a_file(run, tmp_path):
    for arguments in (("recommend", 3, "--seen", "--allow", 1, 2), ("explain", 3, 1), ("similar", 9, "--allow", 1)):
        printed = run(*arguments).out
        assert "Red" in printed
        assert "\x1b" not in printed
    run("recommend", 3, "--seen", "--allow", 2, "--out", tmp_path / "list.csv")
    assert pd.read_csv(tmp_path / "list.csv")["title"].tolist() == ["'=1+1"]


def test_an_empty_list_gives_its_reason_apart_from_the_json(run):
    printed = run("recommend", 3, "--min-ratings", 10**6, "--json")
    assert json.loads(printed.out) == []
    assert "No item passes the filters" in printed.err


@pytest.mark.parametrize("arguments", ["predict", "explain 3", "recommend 3 --new 1", "similar --user 3 --genres War"])
def test_muddled_commands_are_refused(run, arguments):
    assert run(*arguments.split(), status=2).err.startswith("mfdash: ")
