import re
import shutil
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest

import mfdash
from mfdash.api import comparing, planning, training
from mfdash.data.sample import generate, generate_shop
from mfdash.figures import standings
from mfdash.models.presets import PRESETS
from mfdash.models.settings import Settings
from mfdash.training.train import assess, train
from mfdash.ui import state
from mfdash.workspace.host import LOCAL, host
from mfdash.workspace.hosting import VisitorLimits


def click(app, label):
    """Press a button, and wait for the jobs that it starts."""
    next(button for button in app.button if button.label == label).click().run()
    return settled(app)


def settled(app):
    while host().open(LOCAL, "test").active_jobs():
        time.sleep(0.05)
    app.run()
    assert not app.exception
    assert not app.error
    return app


def words(app):
    return " ".join(one.value for one in (*app.markdown, *app.caption)).replace("\\", "").replace("\u2060", "")


def field(app, label):
    return next(field for field in app.number_input if field.label == label)


def holdout(app):
    return next(radio for radio in app.radio if radio.label == "Test on")


def last_run(workspace):
    return workspace.run(workspace.chosen()[1].id)


def in_view(app, view, label=None):
    """AppTest forgets the open tab at each run."""
    app.session_state["compare-view"] = view
    app.run()
    if label:
        app.session_state["compare-view"] = view
        next(button for button in app.button if button.label == label).click().run()
        settled(app).session_state["compare-view"] = view
        app.run()
    assert not app.exception
    return app


FILMS = generate(users=120, items=80, ratings=3000).data
QUICK = Settings("svd", factors=4, epochs=3, regularization=0.1)


@pytest.fixture(scope="module")
def shop():
    return generate_shop(events=40_000, items=150).data


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_trains_from_the_form_and_ends_with_a_verdict(workspace, dashboard, preset):
    workspace.add_data(FILMS)
    app = dashboard("train")
    if PRESETS[preset].is_simple:
        assert preset not in app.pills[0].options
        app.pills[0].set_value("a baseline…").run()
    app.pills[-1].set_value(preset).run()
    if has_factors := any(field.label == "Factors" for field in app.number_input):
        field(app, "Factors").set_value(5)
    click(app, "Train")
    run = last_run(workspace)
    assert (run.model.settings.model, run.model.settings.factors) == (preset, 5 if has_factors else None)
    assert f"{preset} scores {run.scores.figures['ndcg']:.3f}" in words(app)
    assert app.get("plotly_chart")


def test_a_shop_is_tested_on_its_last_days_and_hears_what_was_bought(workspace, dashboard, shop):
    workspace.add_data(shop)
    app = dashboard("train")
    assert holdout(app).value == "date"
    assert [option for option in holdout(app).options if "default" in option] == ["The last days (default)"]
    assert len(holdout(app).options) == 5
    next(toggle for toggle in app.toggle if toggle.label == "Next").set_value(False)
    field(app, "Days to test on").set_value(21)
    click(app, "Train")
    run = last_run(workspace)
    assert (run.split.horizon, run.asked.next) == (21, False)
    labels = [tile.label for tile in app.metric]
    assert labels == ["Bought, of 10 new picks", "NDCG@10", "Bought, of 10 repeats", "NDCG@10"]
    assert app.metric[0].value == f"{10 * run.scores.figures['precision']:.2f}"
    assert f"for the {run.rows['users judged']:,} known customers who bought something new" in words(app)
    assert "like" not in words(app).split("Train another")[0].split()
    assert "tuned on 20" in words(app)

    day = shop.dates[1].date() - timedelta(days=50)
    app.date_input[0].set_value(day)
    click(app, "Train")
    assert np.datetime64(last_run(workspace).split.cut, "s") == np.datetime64(day)


def test_a_failed_training_is_shown_above_the_results_until_it_is_dismissed(workspace, dashboard):
    workspace.add_run(train(FILMS, QUICK))
    app = dashboard("train")
    app.pills[0].set_value("svd").run()
    field(app, "Step size").set_value(900.0)
    next(button for button in app.button if button.label == "Train").click().run()
    while host().open(LOCAL, "test").active_jobs():
        time.sleep(0.05)
    assert "diverged" in app.run().error[0].value
    assert "svd scores" in words(app)
    assert "svd scores" in words(click(app, "Dismiss"))


@pytest.mark.parametrize(
    ("label", "value", "message"), [("Factors", 5000, "from 1 to 2,048"), ("Liked from", 6.0, "highest rating is 5")]
)
def test_a_value_out_of_range_is_refused_and_nothing_can_be_trained(workspace, dashboard, label, value, message):
    workspace.add_data(FILMS)
    app = dashboard("train")
    assert message in field(app, label).set_value(value).run().error[0].value.replace("\\", "")
    assert all(button.disabled for button in app.button if button.label.startswith("Train"))


def test_a_tab_trains_the_data_set_that_it_names(workspace, dashboard):
    other = workspace.add_data(generate(users=40, items=30, ratings=400).data)
    workspace.add_data(FILMS)
    app = dashboard("train")
    workspace.choose(other.id)
    click(app, "Train")
    assert [card.data_id for card in workspace.cards() if card.is_run] == [FILMS.digest]


def test_a_visitor_is_refused_what_would_outlast_the_limit_and_stopped_at_it(workspace, dashboard, monkeypatch):
    workspace.add_data(FILMS)
    monkeypatch.setattr(state, "limits", lambda: VisitorLimits(max_minutes=0.2))
    app = dashboard("train")
    assert "this server allows 0" in field(app, "Factors").set_value(1024).run().error[0].value
    monkeypatch.setattr(state, "limits", lambda: VisitorLimits(max_minutes=0.005))
    monkeypatch.setattr(planning, "cost", lambda *_: planning.Cost(0.1, 0))
    monkeypatch.setattr(
        training, "run_on", lambda *given: given[-1].stop.wait(60) and train(FILMS, QUICK, None, given[-1])
    )
    assert "This run was stopped" in click(app.run(), "Train").info[0].value


def test_runs_and_data_sets_that_share_a_name_all_stay(workspace, dashboard):
    workspace.rename(workspace.add_data(generate(users=40, items=30, ratings=400).data).id, FILMS.name)
    workspace.rename(workspace.add_data(FILMS).id, FILMS.name)
    stopped = replace(train(FILMS, replace(QUICK, epochs=1)), stopped=True)
    for run in (train(FILMS, QUICK), stopped):
        workspace.rename(workspace.add_run(run).id, "mine")
    app = settled(dashboard("compare"))
    table = app.dataframe[0].value.set_index("model")
    assert table.loc[["mine", "mine (2)"], "stopped"].tolist() == [False, True]
    assert [len(set(chooser.options)) for chooser in app.sidebar.selectbox] == [2, 2]
    assert table.loc["mine", "lists"] == "ridge-svd"
    assert table.loc["mine", "own_ndcg"] == train(FILMS, QUICK).scores.figures["own_ndcg"]
    assert table.loc["EASE", "own_ndcg"] == table.loc["EASE", "ndcg"]


def bring(app, file, table):
    in_view(app, "Bring a rival").file_uploader[0].set_value([(file, table.to_csv(index=False).encode(), "text/csv")])
    return in_view(app, "Bring a rival")


def test_a_rival_joins_the_table_and_the_verdict_and_a_bad_file_says_why(workspace, dashboard):
    workspace.add_run(train(FILMS, QUICK))
    past, future = mfdash.split(FILMS)
    lists = mfdash.fit(past, "popular").recommend()[["user", "item", "rank"]]
    app = settled(dashboard("compare"))
    assert "no column for the rank" in bring(app, "theirs.csv", lists[["user", "item"]]).error[0].value
    assert not bring(app, "theirs.csv", lists).error
    assert not bring(app, "theirs.2.csv", future.frame[["user", "item"]].assign(prediction=3)).error
    assert "already has such a file" in bring(app, "theirs.csv", lists).error[0].value
    app = settled(dashboard("compare"))
    table = app.dataframe[0].value.set_index("model")
    assert table.ndcg["theirs"] == table.ndcg["popularity"] == mfdash.evaluate(lists, past, future)["ndcg"]
    assert table.mae["theirs"] == pytest.approx((future.frame["value"] - 3).abs().mean())
    assert re.search(r"theirs.{0,120} \(-?0\.\d+ to", words(app))


def test_runs_baselines_and_rivals_are_judged_at_any_k(workspace, dashboard):
    workspace.add_run(run := train(FILMS, QUICK), "mine")
    workspace.add_run(replace(run, stopped=True), "cut short")
    past, future = mfdash.split(FILMS)
    lists = mfdash.fit(past, "popular").recommend(n=20)[["user", "item", "rank"]]
    bring(settled(dashboard("compare")), "theirs.csv", lists)
    field(dashboard("compare"), "List length, k").set_value(20).run()
    app = settled(click(dashboard("compare"), "Judge 1 run at k = 20"))
    table, liked = app.dataframe[0].value.set_index("model"), future.frame.query(f"value > {past.value.mean()}")
    hits = len(liked.merge(lists, on=["user", "item"])) / liked["user"].nunique()
    assert table.precision["theirs"] == table.precision["popularity"] == pytest.approx(hits / 20)
    assert table.rmse["mine"] == run.scores.figures["rmse"]
    assert table.recall["mine"] > run.scores.figures["recall"]
    assert "NDCG@20" in words(app) and "can't be repeated: cut short" in words(app)
    table = field(app, "List length, k").set_value(10).run().dataframe[0].value.set_index("model")
    assert table.recall["mine"] == run.scores.figures["recall"]


def test_two_models_head_to_head_show_the_term_between_them_and_where_it_gains(workspace, dashboard):
    runs = {name: train(FILMS, replace(QUICK, model=name)) for name in ("svd", "svd++")}
    for name, run in runs.items():
        workspace.add_run(run, name)
    app = in_view(settled(dashboard("compare")), "Head to head")
    plain, implicit = (run.scores for run in runs.values())
    assert f"svd++ scores {implicit.figures['rmse']:.4f}, and svd {plain.figures['rmse']:.4f}" in words(app)
    assert "The lists of svd++ and svd are ridge-svd's, weighed by their ratings." in words(app)
    assert "all that SVD++ adds to SVD" in words(app) and "is the mean rating" not in words(app)
    (errors, counts), (fewer, _) = plain.breakdowns["rmse by user"], implicit.breakdowns["rmse by user"]
    bars = standings.gains(runs["svd++"].entry(), runs["svd"].entry())[0].data[0]
    assert bars.y == pytest.approx((errors - fewer)[counts > 0])


def test_what_was_typed_on_train_is_there_on_the_next_visit(workspace, dashboard, shop):
    workspace.add_data(shop)
    app, day = dashboard("train"), shop.dates[1].date() - timedelta(days=50)
    app.pills[0].set_value("ials").run()
    field(app, "Factors").set_value(7).run()
    field(app, "Epochs").set_value(3).run()
    field(app, "Epochs").set_value(None).run()
    app.date_input[0].set_value(day).run()
    workspace.release()
    app = dashboard("train")
    assert (app.pills[0].value, app.date_input[0].value) == ("ials", day)
    assert (field(app, "Factors").value, field(app, "Epochs").value) == (7, None)


def test_the_weight_of_a_dislike_is_never_crossed_out(workspace, dashboard):
    workspace.add_data(FILMS)
    app = dashboard("train")
    for model in ("ridge-svd", "ials", "bpr", "neighbours", "ease"):
        formula = "".join(one.value for one in app.pills[0].set_value(model).run().markdown)
        assert r"\cancel{c_{uj}}}\, w_{uj}" in formula and "lower it for a dislike" in formula


def test_terms_light_up_and_say_why_they_are_disabled(workspace, dashboard):
    workspace.add_data(generate(users=40, items=30, ratings=400).data)
    app = dashboard("train")
    app.pills[0].set_value("svd").run()
    toggles = {toggle.label.split(" :")[0]: toggle for toggle in app.toggle}
    assert toggles["Confidence"].disabled
    assert "no weight column" in words(app)
    assert r"\cancel{b_u(t)" in "".join(one.value for one in app.markdown)
    toggles["Time"].set_value(True).run()
    assert r"\cancel{b_u(t)" not in "".join(one.value for one in app.markdown)


@pytest.mark.parametrize(("kind", "models", "baselines"), [("ratings", 4, 5), ("events", 3, 3)])
def test_compare_fits_the_baselines_and_draws_every_view(workspace, dashboard, kind, models, baselines):
    workspace.add_data(generate(users=120, items=80, ratings=3000, kind=kind).data)
    app = settled(dashboard("compare"))
    assert len(app.dataframe[0].value) == baselines
    click(app, "Train these")
    assert len(app.dataframe[0].value) == baselines + models
    assert "+ " in words(click(app, "Climb the ladder"))
    assert app.dataframe[0].value["model"].str.startswith("Rung").sum() > 2
    shown = len(app.get("plotly_chart")) - 1
    for view in ("Speed", "Curves", "Where the errors are"):
        assert len(in_view(app, view).get("plotly_chart")) > shown
    assert "Each dot is a setting" in words(in_view(app, "Tuning"))
    assert "A random split makes" in words(in_view(app, "Does a random split flatter?", "Measure it"))


def test_a_test_file_of_ones_own_serves_train_compare_and_the_code(workspace, dashboard):
    past, future = (part.frame.rename(columns={"value": "rating"}) for part in mfdash.split(FILMS, "random"))
    workspace.add_data(mfdash.read(past))
    app = dashboard("train")
    app.pills[0].set_value("als").run()
    assert "Add your test file" in holdout(app).set_value("own").run().error[0].value
    app.file_uploader[0].set_value(("later.csv", future.to_csv(index=False).encode(), "text/csv")).run()
    click(app, "Train")
    assert last_run(workspace).rows["test"] == len(future)
    assert "test=mfdash.read('test.csv', like=data)" in app.code[0].value
    table = settled(dashboard("compare")).dataframe[0].value.set_index("model")
    assert table.rmse["the mean"] == pytest.approx(np.sqrt(((future.rating - past.rating.mean()) ** 2).mean()), 1e-4)


def test_the_runs_and_baselines_of_a_released_workspace_are_shown_beside_new_ones(workspace, dashboard):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1/home/shop", workspace.folder, dirs_exist_ok=True)
    for card in [card for card in workspace.cards() if card.is_run]:
        workspace.choose(card.id)
        figure = workspace.run(card.id).scores.figures["ndcg"]
        assert f"scores {figure:.3f}" in words(dashboard("train"))
        app = dashboard("compare")
        is_kept = any(workspace.folder.glob(f"{card.data_id}.baselines-a2b07002.*"))
        assert not (is_kept and host().open(LOCAL, "test").active_jobs())
        settled(app).pills[0].set_value(["ridge-svd"]).run()
        table = click(app, "Train these").dataframe[0].value.set_index("model")
        assert table.ndcg[card.name] == figure
        assert table.baseline["EASE"]
        assert (~table.baseline).sum() == 2


def test_folds_are_drawn_with_their_spread_and_go_on_from_where_they_were_stopped(workspace, dashboard, monkeypatch):
    workspace.add_run(train(FILMS, QUICK))
    fitted = []

    def stopping_at_the_fourth(test, settings, monitor, name):
        fitted.append(test.held.digest)
        if len(fitted) == 4:
            monitor.stop.set()
        return assess(test, settings, monitor, name)

    monkeypatch.setattr(comparing, "assess", stopping_at_the_fourth)
    in_view(settled(dashboard("compare")), "Folds and seeds", "Measure the spread")
    workspace.release()
    assert "will go on from there" in words(in_view(dashboard("compare"), "Folds and seeds"))
    app = in_view(dashboard("compare"), "Folds and seeds", "Measure the spread")
    assert len(set(fitted)) == 5 and fitted[0] not in fitted[4:]
    whole = mfdash.compare(FILMS, [QUICK.given()], folds=5).table
    assert app.dataframe[1].value.sort_index()["ndcg"].tolist() == pytest.approx(whole["ndcg"].tolist(), nan_ok=True)
    assert (app.dataframe[1].value["ndcg_std"] > 0).sum() == 5
    assert "5 random folds" in words(app)


def test_a_run_that_finds_no_room_can_be_saved_once_there_is(workspace, dashboard):
    workspace.add_data(generate(users=120, items=80, ratings=3000).data)
    workspace.quota = workspace.used() + 20_000
    app = dashboard("train")
    next(button for button in app.button if button.label == "Train").click().run()
    while host().open(LOCAL, "test").active_jobs():
        time.sleep(0.05)
    assert "limit" in app.run().error[0].value
    assert workspace.chosen()[1] is None
    workspace.quota = float("inf")
    click(app, "Save it again")
    assert workspace.run(workspace.chosen()[1].id).scores.figures["rmse"] < 1.2


def test_a_run_that_is_spelled_out_shows_its_defaults_and_is_named_by_its_settings(workspace, dashboard):
    workspace.add_data(generate(users=120, items=80, ratings=3000).data)
    app = dashboard("train")
    app.pills[0].set_value("svd").run()
    fields = {field.label: field for field in app.number_input}
    assert fields["Decay"].placeholder == "automatic"
    for label, value in {"Factors": 60, "Epochs": 40, "Penalty": 0.0}.items():
        fields[label].set_value(value)
    assert next(field for field in app.run().number_input if field.label == "Decay").placeholder == "0.9"
    next(field for field in app.number_input if field.label == "Decay").set_value(1.0)
    click(app, "Train with these settings")
    assert workspace.chosen()[1].name == "svd (factors 60, epochs 40, penalty 0, decay 1)"
    assert "Overfitting" in words(app)
