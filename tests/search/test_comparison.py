import io
import json
import multiprocessing
import runpy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

from mfdash import InputError
from mfdash.api import search
from mfdash.api.textbook import experiment
from mfdash.cli import main
from mfdash.monitor import Monitor
from mfdash.search import comparison as comparing
from mfdash.search.advice import Advice, best_trade_offs
from mfdash.search.comparison import IndexComparison, Measurement
from mfdash.search.names import INDEXES
from mfdash.search.problem import Problem
from mfdash.search.scaling import Scaling, enlarged
from mfdash.search.worker import Worker


def result(index, speed, recall, fresh=None, single=1, effort=64):
    fresh = recall if fresh is None else fresh
    return Measurement(
        index, f"at {speed}", effort, recall, recall, fresh, recall, speed, single, 1, 1, 1, 1, np.empty(0)
    )


EXACT = result("exact", 100, 1, single=50)


def test_the_command_prints_every_index_as_json_and_nothing_else(film_model, tmp_path, capsys):
    film_model.save(path := tmp_path / "films.mfdash")
    assert (
        main(
            ["search", str(path), "--json", "--out", str(tmp_path / "all.csv"), "--save", str(tmp_path / "best.index")]
        )
        == 0
    )
    rows = json.loads(capsys.readouterr().out)
    fields = ("index", "setting", "recall", "list_recall", "queries_per_second", "build_seconds")
    assert {tuple(row) for row in rows} == {fields}
    highest = {row["index"]: row for row in rows}
    assert highest.keys() == INDEXES.keys()
    assert all(row["recall"] >= 0.95 and row["list_recall"] >= 0.95 for row in highest.values())
    assert all(row["recall"] == row["list_recall"] == 1 for row in rows if row["index"] in ("exact", "kdtree"))
    assert min(row["recall"] for row in rows) < 0.9
    assert all(row["queries_per_second"] > 0 and row["build_seconds"] > 0 for row in rows)
    assert (pd.read_csv(tmp_path / "all.csv")[["lists_per_second", "single_lists_per_second"]] > 0).all(axis=None)
    assert len(film_model.recommend(index=search.load_index(tmp_path / "best.index"))) == len(film_model.recommend())
    assert main(["recommend", str(path), film_model.model.data.users[0], "--index", str(tmp_path / "best.index")]) == 0


def test_recall_is_reported_both_as_indexed_and_in_full(skewed):
    comparison = search.compare_indexes(skewed, ["kdtree"], dimensions=3)
    exact, _, tree = comparison.results
    problem = comparison.problem
    products = problem.queries[:200] @ problem.vectors.T
    products[np.arange(200), problem.own[:200]] = -np.inf
    shares = [
        np.isin(true, found).mean() for true, found in zip(np.argsort(-products)[:, :10], tree.found, strict=True)
    ]
    assert (
        exact.full_recall == tree.recall == 1
        and tree.full_recall == pytest.approx(np.mean(shares))
        and np.mean(shares) < 0.8
    )
    assert (
        np.isnan(tree.lists_per_second) and 0 < tree.median_ms <= tree.p99_ms and tree.megabytes == 1500 * 4 * 8 / 1e6
    )


def test_an_index_that_refuses_or_crashes_does_not_spoil_the_rest(skewed, monkeypatch):
    class Crashing(Worker):
        def send(self, method, *arguments):
            if method == "build" and arguments[1] == "annoy":
                psutil.Process(self._pid.result()).kill()
            super().send(method, *arguments)

    monkeypatch.setattr(comparing, "Worker", Crashing)
    comparison = search.compare_indexes(skewed[:9], ["annoy", "opq", "lsh"])
    assert set(comparison.table["index"]) == {"exact", "lsh"}
    assert "process ended" in comparison.failures["annoy"] and "at least 16" in comparison.failures["opq"]


def test_stop_keeps_the_results_so_far_and_leaves_no_process(skewed):
    monitor = Monitor(lambda monitor: monitor.stage == "Building annoy" and monitor.stop.set())
    comparison = search.compare_indexes(skewed, monitor=monitor)
    assert list(comparison.table["setting"]) == ["pruned", "brute force"] and not comparison.failures
    assert not multiprocessing.active_children()


def test_no_index_learns_from_the_queries_that_measure_it(film_model):
    problem = Problem.of_model(film_model.model)
    assert problem.measured == 80 and len(np.unique(np.vstack([problem.queries, problem.examples]), axis=0)) == 240


def test_advice_is_the_fastest_that_holds_on_fresh_queries():
    lucky, sound = result("hnsw", 900, 0.96, fresh=0.93), result("hnsw", 400, 0.98, fresh=0.97)
    results = [EXACT, lucky, sound, result("hnsw", 200, 0.99), result("lsh", 2000, 0.7), result("opq", 300, 0.97)]
    advice = Advice.of(results, 0.95)
    assert advice.choice is sound and advice.rejected == [lucky] and "4.0 times as fast" in advice.headline
    assert [one.index for one in advice.best] == ["hnsw", "opq", "exact", "lsh"]
    assert Advice.of(results, 0.7).choice.index == "lsh"
    assert Advice.of(results, 1).headline.startswith("Use exact search")
    assert Advice.of(results, 0.95, single=True).exact_wins
    assert [one.queries_per_second for one in best_trade_offs(results)] == [2000, 900, 400, 200, 100]
    with pytest.raises(InputError, match="at most 1"):
        Advice.of(results, 95)


@pytest.mark.parametrize(("single", "speed"), [(False, "lists_per_second"), (True, "single_lists_per_second")])
def test_for_lists_the_advice_goes_by_whole_lists_and_not_by_bare_queries(single, speed):
    exact = replace(EXACT, **{speed: 50})
    slower, faster = (replace(result("opq", 300, 1, single=150), **{speed: lists}) for lists in (20, 80))
    advice = Advice.of([exact, slower], single=single)
    assert advice.exact_wins and "opq (at 300) is 3.0 times as fast" in advice.reasons
    assert "makes lists 1.6 times as fast" in Advice.of([exact, slower, faster], single=single).headline
    assert Advice.of([exact, replace(faster, list_recall=0.9)], single=single).exact_wins


def test_advice_says_whose_the_forest_is():
    assert "mfdash's own forest" in Advice.of([EXACT, result("annoy", 500, 1)]).headline


@pytest.mark.parametrize("choice", [EXACT, result("annoy", 500, 1)])
@pytest.mark.parametrize("question", ["items-for-user", "similar-items", "similar-users", "inner-product"])
def test_the_advised_code_runs_as_shown(choice, question, film_model, skewed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source, path = (skewed, "it's.npy") if question == "inner-product" else (film_model, "it's.mfdash")
    np.save("it's.npy", skewed)
    film_model.save("it's.mfdash")
    code = Advice.of([EXACT, choice]).code(search.comparison_of(source, INDEXES, question, 4), path)
    (tmp_path / "advice.py").write_text(code)
    names = runpy.run_path("advice.py")
    assert len(capsys.readouterr().out.splitlines()) >= 5
    if question.startswith("similar"):  # a stored vector is its own nearest
        assert names["scores"][0, 0] == pytest.approx(1)
    if question == "items-for-user" and choice is EXACT:
        problem = Problem.of_model(film_model.model)
        np.testing.assert_allclose(names["scores"][0], np.sort(problem.vectors @ problem.queries[0])[:-11:-1], 1e-4)
    if choice is not EXACT:
        index = names["index"]
        assert (index.name, index.effort, index.question, index.axes.shape[1]) == ("annoy", 64, question, 4)


def test_larger_catalogues_keep_the_norms_and_the_shape_of_the_vectors(skewed):
    larger = enlarged(Problem.of_vectors(skewed, "inner-product"), 30_000).vectors
    assert np.array_equal(larger[:1500], skewed) and len(np.unique(larger, axis=0)) > 29_900
    quantiles = [np.quantile(np.linalg.norm(one, axis=1), [0.1, 0.5, 0.9]) for one in (skewed, larger)]
    np.testing.assert_allclose(*quantiles, 0.03)
    assert np.corrcoef((skewed.T @ skewed).ravel(), (larger.T @ larger).ravel())[0, 1] > 0.98


def test_scaling_measures_the_runners_up_at_a_larger_size_and_says_where_the_lead_changes(skewed):
    comparison, advice = IndexComparison(Problem.of_vectors(skewed)), Advice.of([EXACT, result("annoy", 50, 1)], 0.9)
    scaling = search.scale_up(comparison, advice, most=6000)
    assert set(scaling.table.query("vectors == 6000 and recall >= 0.9")["index"]) == {"exact", "annoy"}
    overtaken = Advice.of([EXACT, result("annoy", 300, 1)])
    verdicts = [Scaling(comparison, advice, rungs=[(1500, advice), (6000, one)]).verdict for one in (advice, overtaken)]
    assert "still the fastest at 6,000" in verdicts[0] and "between 1,500 and 6,000" in verdicts[1]


def test_the_textbook_experiment_gains_precision_with_each_limit():
    search.carry_out(comparison := experiment())
    forest = comparison.table[2:]
    assert comparison.problem.vectors.shape == (100_000, 40) and len(comparison.truth.queries) == 100
    assert list(forest["effort"]) == [10, 100, 1000, 10_000] and forest["recall"].is_monotonic_increasing
    true = np.argsort(-comparison.truth.queries @ comparison.problem.vectors.T)[:, :10, None]
    recalls = [(one.found[:, None] == true).any(axis=2).mean() for one in comparison.results[2:]]
    assert list(forest["recall"]) == pytest.approx(recalls) and 0.1 <= recalls[0] < recalls[-1] > 0.85


def test_plain_vectors_are_measured_on_new_queries_but_saved_whole():
    vectors = np.random.default_rng(0).normal(size=(3000, 8))
    problem = search.comparison_of(vectors, [], "cosine", None).problem
    assert len(problem.vectors) == 2600 and not np.isin(problem.askers, problem.rows).any()
    index = search.load_index(io.BytesIO(search._index_file(problem, "exact", 1, None, None)))
    assert np.array_equal(index.search(vectors, k=1)[0][:, 0], np.arange(3000))


def test_a_wait_of_unknown_length_spoils_no_estimate(monkeypatch):
    now = [100.0]
    monkeypatch.setattr("mfdash.monitor.time", SimpleNamespace(monotonic=lambda: now[0]))
    monitor = Monitor()
    monitor.advance(0)
    now[0] += 10
    monitor.advance(0.5)
    monitor.wait("Compiling")
    now[0] += 200
    assert monitor.seconds_left is None
    monitor.advance(0.5)
    assert monitor.seconds_left == 10


def test_json_for_single_queries_gives_their_speed_and_the_advice(skewed, tmp_path, capsys):
    np.save(path := tmp_path / "vectors.npy", skewed)
    assert main(["search", str(path), "--indexes", "annoy", "--single", "--json", "--full"]) == 0
    rows = json.loads(capsys.readouterr().out)
    good = [row for row in rows if min(row["full_recall"], row["fresh_recall"]) >= 0.95]
    assert [row for row in rows if row["advised"]] == [max(good, key=lambda row: row["single_queries_per_second"])]
