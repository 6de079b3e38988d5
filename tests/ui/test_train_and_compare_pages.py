import time

import pytest

from mfdash.data.sample import generate
from mfdash.models.presets import PRESETS
from mfdash.workspace.host import LOCAL, host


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


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_trains_from_the_form_and_ends_with_a_verdict(workspace, dashboard, preset):
    workspace.add_data(generate(users=120, items=80, ratings=3000).data)
    app = dashboard("train")
    app.pills[0].set_value(preset).run()
    next(field for field in app.number_input if field.label == "Factors").set_value(5)
    click(app, "Train")
    settings = workspace.run(workspace.chosen()[1].id).model.settings
    assert (settings.model, settings.factors) == (preset, 5)
    assert f"{preset} scores {workspace.run(workspace.chosen()[1].id).scores.figures['ndcg']:.3f}" in words(app)
    assert app.get("plotly_chart")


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


@pytest.mark.parametrize(("kind", "models", "baselines"), [("ratings", 4, 5), ("events", 2, 3)])
def test_compare_fits_the_baselines_and_draws_every_view(workspace, dashboard, kind, models, baselines):
    workspace.add_data(generate(users=120, items=80, ratings=3000, kind=kind).data)
    app = settled(dashboard("compare"))
    assert len(app.dataframe[0].value) == baselines
    click(app, "Train these")
    assert len(app.dataframe[0].value) == baselines + models
    assert "+ " in words(click(app, "Climb the ladder"))
    shown = len(app.get("plotly_chart")) - 1
    for view in ("Curves", "Where the errors are", "Tuning"):
        app.session_state["compare-view"] = view
        assert len(settled(app).get("plotly_chart")) > shown
    app.session_state["compare-view"] = "Does a random split flatter?"
    app.run()
    app.session_state["compare-view"] = "Does a random split flatter?"
    next(button for button in app.button if button.label == "Measure it").click().run()
    settled(app).session_state["compare-view"] = "Does a random split flatter?"
    assert "A random split makes" in words(app.run())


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
