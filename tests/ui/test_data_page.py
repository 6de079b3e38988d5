import time

import numpy as np
import pytest

from mfdash.data.sample import generate
from mfdash.workspace.host import LOCAL, host
from tests.publisher import publisher

RATINGS, ITEMS, _ = generate(users=60, items=80, ratings=1500).frames()


def finish(app):
    app.run()
    while host().open(LOCAL, "test").active_jobs():
        time.sleep(0.02)
    app.run()
    assert not app.exception


def upload(app, content, name="ratings.csv", place=0):
    text = content if isinstance(content, str) else content.to_csv(index=False)
    app.file_uploader[place].upload(name, text.encode())
    finish(app)


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.replace("\\", "").startswith(label))


def click(app, label):
    labelled(app.button, label).click()
    finish(app)


def figures(app):
    return {metric.label: metric.value for metric in app.metric}


@pytest.fixture
def app(dashboard):
    return dashboard("data")


@pytest.fixture
def current(workspace):
    return lambda: workspace.data(workspace.chosen()[0].id)


def test_an_upload_is_counted_and_a_side_file_amends_it(app, workspace, current):
    upload(app, RATINGS.to_csv(index=False) + "1,2,,2020-01-01\n" + RATINGS[:2].to_csv(index=False, header=False))
    shown = {"Rows read": "1,503", "Merged": "2", "Skipped": "1", "Users": "60", "Items": "80", "Sparsity": "68.8%"}
    assert figures(app) == shown
    upload(app, ITEMS, "movies.csv", place=1)
    assert list(current().labels) == list(ITEMS["title"])
    assert [card.name for card in workspace.cards()] == ["ratings.csv"]
    click(app, "movies.csv")
    assert current().titles is None


def test_a_side_file_waits_for_its_main_file_and_does_not_follow_to_the_next(app, current):
    upload(app, ITEMS, "movies.csv", place=1)
    upload(app, RATINGS)
    assert current().titles is not None
    upload(app, RATINGS[:900], "other.csv")
    assert (len(current()), current().titles) == (900, None)


def test_a_bad_file_gets_a_message_and_what_was_loaded_stays(app, current):
    upload(app, RATINGS)
    upload(app, "\n", "nothing.csv")
    assert "is empty" in app.error[0].value
    assert figures(app)["Rows read"] == "1,500"
    click(app, "Keep the data")
    upload(app, "id,age\nnobody,30\n", "strangers.csv", place=2)
    assert "No id in" in app.error[0].value
    upload(app, ITEMS, "movies.csv", place=1)
    assert not app.error
    assert current().titles is not None


def test_a_question_is_answered_with_a_button(app, current):
    upload(app, "user,item,rating,date\na,x,4,01/02/2024\nb,x,2,03/02/2024\n")
    assert not app.metric
    click(app, "The day comes first")
    assert current().frame["time"].dt.month.tolist() == [2, 2]


def test_columns_can_be_swapped_after_a_page_switch(app, dashboard):
    upload(app, RATINGS.to_csv(index=False, header=False))
    app = dashboard("data")
    labelled(app.selectbox, "User").select("column 2")
    labelled(app.selectbox, "Item").select("column 1")
    click(app, "Read again")
    assert (figures(app)["Users"], figures(app)["Items"]) == ("80", "60")


def test_event_weights_can_be_edited(app, current):
    upload(app, "user,item,event\na,x,view\nb,x,purchase\n")
    labelled(app.number_input, "purchase").set_value(12)
    click(app, "Read again")
    assert current().value.tolist() == [1, 12]


def test_one_changed_cell_under_the_same_name_is_a_new_data_set(app, workspace, current):
    upload(app, RATINGS)
    first, changed = current().digest, RATINGS.copy()
    changed.loc[700, "rating"] = 5.5 - changed.loc[700, "rating"]
    upload(app, changed)
    assert current().digest != first
    assert len(workspace.cards()) == 2


def test_a_saved_data_set_can_be_filtered_and_keeps_its_titles_and_tags(app, workspace, current):
    click(app, "Generated sample")
    whole = current()
    labelled(app.number_input, "Minimum items").set_value(40)
    click(app, "Apply filters")
    data = current()
    assert len(data) == whole.user_counts[whole.user_counts >= 40].sum()
    assert data.titles.equals(whole.titles) and data.user_tags.names.equals(whole.user_tags.names)
    assert np.array_equal(data.item_tags.tag, whole.item_tags.tag)
    assert workspace.owns(whole.digest)


def test_movielens_is_one_click_and_says_when_it_is_out_of_reach(app, current, monkeypatch):
    with publisher(monkeypatch):
        click(app, "MovieLens small")
    assert (current().name, len(current())) == ("ml-latest-small.zip", 5000)
    click(app, "MovieLens 1M")
    assert "offline" in app.error[0].value


def test_only_the_local_user_may_name_a_path(app, dashboard, tmp_path, monkeypatch):
    RATINGS.to_csv(tmp_path / "mine.csv")
    labelled(app.text_input, "A file on").set_value(str(tmp_path / "mine.csv"))
    click(app, "Open")
    assert figures(app)["Rows read"] == "1,500"
    monkeypatch.delenv("MFDASH_LOCAL")
    monkeypatch.setenv("MFDASH_HOME", str(tmp_path / "served"))
    visitor = dashboard("data")
    assert visitor.file_uploader and not visitor.text_input


@pytest.mark.parametrize("away", [False, True])
def test_a_filter_keeps_the_original_and_its_report_and_can_be_undone(app, dashboard, workspace, current, away):
    upload(app, RATINGS.to_csv(index=False) + "1,2,,2020-01-01\n")
    whole = current()
    labelled(app.number_input, "Minimum items").set_value(25)
    click(app, "Apply filters")
    narrowed, shown = current(), figures(app)
    assert len(narrowed) == whole.user_counts[whole.user_counts >= 25].sum() < len(whole)
    if away:
        host().tidy(lambda session: False)
        app = dashboard("data")
    assert "users with at least 25 items" in app.info[0].value
    click(app, "Apply filters")
    assert figures(app) == shown
    click(app, "Undo the filters")
    click(app, "Apply filters")
    assert (figures(app)["Rows read"], figures(app)["Skipped"], len(app.info)) == ("1,501", "1", 0)
    assert workspace.owns(whole.digest)


def test_data_does_not_stay_when_its_report_is_past_the_quota(app, workspace):
    workspace.quota = 60_000
    upload(app, RATINGS.to_csv(index=False) + f"1,{'x' * 100},,2020-01-01\n" * 1000)
    assert "limit" in app.error[0].value
    assert workspace.cards() == [] and workspace.used() < 1000
