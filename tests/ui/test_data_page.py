import sqlite3
import time

import numpy as np
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.models.rules import Rules
from mfdash.workspace.entered import SavedRules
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
def restarted(dashboard):
    """The page as it is once the server has forgotten all but its files."""

    def open_again():
        host().tidy(lambda session: False)
        return dashboard("data")

    return open_again


@pytest.fixture
def current(workspace):
    return lambda: workspace.data(workspace.chosen()[0].id)


def test_an_upload_is_counted_and_a_side_file_makes_a_data_set_beside_it(app, workspace, current):
    upload(app, RATINGS.to_csv(index=False) + "1,2,,2020-01-01\n" + RATINGS[:2].to_csv(index=False, header=False))
    shown = {"Rows read": "1,503", "Skipped": "1", "Users": "60", "Items": "80", "Sparsity": "68.8%"}
    assert figures(app) == shown
    upload(app, ITEMS, "movies.csv", place=1)
    assert list(current().labels) == list(ITEMS["title"])
    assert [card.name for card in workspace.cards()] == ["ratings.csv (2)", "ratings.csv"]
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


def test_a_question_shows_each_reading_and_outlasts_a_restart(app, restarted, current):
    upload(app, "user,item,rating,date\na,x,4,01/02/2024\nb,x,2,03/02/2024\n")
    app = restarted()
    assert not app.metric
    assert [table.value["time"][0][:10] for table in app.dataframe[:2]] == ["2024-02-01", "2024-01-02"]
    click(app, "The day comes first")
    assert current().frame["time"].dt.month.tolist() == [2, 2]


def test_columns_can_be_swapped_after_a_restart(app, restarted):
    upload(app, RATINGS.to_csv(index=False, header=False))
    app = restarted()
    labelled(app.selectbox, "column 2").select("user")
    labelled(app.selectbox, "column 1").select("item")
    click(app, "Read again")
    assert (figures(app)["Users"], figures(app)["Items"]) == ("80", "60")


def test_event_weights_can_be_edited(app, current):
    upload(app, "user,item,event\na,x,view\nb,x,purchase\nc,x,hide\n")
    labelled(app.number_input, "Weight of purchase").set_value(12)
    labelled(app.selectbox, "hide").select("interest")
    click(app, "Read again")
    assert current().value.tolist() == [1, 12, 1]


def test_one_changed_cell_under_the_same_name_is_a_new_data_set(app, workspace, current):
    upload(app, RATINGS)
    first, changed = current().digest, RATINGS.copy()
    changed.loc[700, "rating"] = 5.5 - changed.loc[700, "rating"]
    upload(app, changed)
    assert current().digest != first
    assert len(workspace.cards()) == 2


def test_a_saved_data_set_can_be_filtered_and_keeps_its_titles_and_tags(app, dashboard, workspace, current):
    click(app, "Generated sample")
    whole = current()
    labelled(app.number_input, "Minimum items").set_value(40).run()
    app = dashboard("data")  # after a reload, what was typed and not yet applied is still there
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
    assert visitor.file_uploader and not visitor.text_input and not visitor.text_area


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


def drop(app, place=0, **files):
    app.file_uploader[place].set_value(
        [(name.replace("_", "."), text.encode(), "text/plain") for name, text in files.items()]
    )
    finish(app)


def orders(days):
    """A shop's lines, with postage on every order."""
    lines = ["order_id,customer_id,sku,description,quantity,price,date"]
    for order in range(days.start * 10, days.stop * 10):
        goods = [f"S{item},Thing {item}" for item in (order % 13, order % 7 + 13, order % 5 + 20)] + ["POST,POSTAGE"]
        lines += [f"{order},{order % 37 + 1},{one},1,2.5,2024-03-{order // 10:02}" for one in goods]
    return "\n".join(lines) + "\n"


def test_titles_join_the_data_set_on_screen_even_if_its_file_was_never_kept(app, workspace, current):
    workspace.add_data(saved := mfdash.read(RATINGS))
    finish(app)
    upload(app, ITEMS, "movies.csv", place=1)
    assert current().frame.equals(saved.frame) and set(current().labels) == set(ITEMS["title"])
    upload(app, RATINGS[:900], "other.csv")
    assert current().titles is None


def test_a_change_keeps_the_old_data_set_and_says_where_its_runs_are(app, workspace, current):
    upload(app, orders(range(1, 20)))
    first = current()
    workspace.add_model(mfdash.fit(first, "ials", factors=2, epochs=1).model, "First")
    click(app, "Leave them out")
    assert set(first.items) - set(current().items) == {"POST"}
    assert any("kept with its 1 run" in caption.value for caption in app.caption)
    click(app, "Go back to it")
    assert (current().digest, workspace.chosen()[1].name) == (first.digest, "First")


def test_newer_rows_count_once_and_reach_the_current_run(app, workspace, current):
    upload(app, orders(range(1, 20)))
    first = workspace.add_model(mfdash.fit(current(), "ials", factors=2, epochs=1).model, "First")
    workspace.attach(first.id, "rules", SavedRules(Rules(n=3)))
    finish(app)
    drop(app, 4, later_csv=orders(range(18, 25)) + "999,newcomer,S1,Thing 1,1,2.5,2024-03-25\n")
    assert len(current().events) == 24 * 40 + 1
    run = workspace.chosen()[1]
    assert run.name == "First, updated" and "newcomer" in workspace.run(run.id).model.data.users
    assert workspace.attached(run.id, "rules", SavedRules).rules.n == 3 and current().name.endswith(", to 2024-03-25")
    assert any("adds 201 newer rows, and 80 that" in one.value.replace("\\", "") for one in app.caption)
    drop(app, 4, other_csv=RATINGS.to_csv().replace("user", "who"))
    assert "columns have changed" in app.error[0].value and len(current().events) == 24 * 40 + 1


def test_files_dropped_together_are_joined_and_a_readme_does_no_harm(app, current):
    halves = {"one_csv": RATINGS[:700].to_csv(index=False), "two_csv": RATINGS[700:].to_csv(index=False)}
    drop(app, README_txt="About this, and that", movies_csv=ITEMS.to_csv(index=False), **halves)
    assert (len(current()), current().titles is None) == (1500, False)
    drop(app, movies_csv="a,b", items_csv="a,b", **halves)
    assert "both seem to describe" in app.error[0].value and figures(app)["Rows read"] == "1,500"


def test_a_message_stands_where_the_user_is_and_names_no_argument(app):
    upload(app, "track,artist\n" + "Song,Band\nOther,Band\n" * 5)
    assert "no column of users" in app.error[0].value and "=" not in app.error[0].value
    labelled(app.selectbox, "artist").select("user")
    click(app, "Read again")
    assert figures(app)["Users"] == "1"
    labelled(app.number_input, "Minimum items").set_value(99)
    click(app, "Apply filters")
    order = [one.value for one in app.main if one.type in ("subheader", "error")]
    assert order[-2] == "Filters" and order[-1].startswith("No row")


def test_uploads_count_towards_the_quota_and_go_with_their_last_data_set(app, workspace):
    upload(app, text := RATINGS.to_csv(index=False))
    upload(app, ITEMS, "movies.csv", place=1)
    records = sum(file.stat().st_size for file in workspace.folder.glob("*.mfdash"))
    assert workspace.used() == records + len(text) + len(ITEMS.to_csv(index=False))
    for card, left in zip(workspace.cards(), (1, 0), strict=True):
        workspace.delete(card.id)
        assert len(list(workspace.folder.glob("*.upload"))) == left
    host().open(LOCAL, "test").workspace.quota = len(text) + 5000
    upload(app, text)
    assert "limit" in app.error[0].value and workspace.used() < 5000


def test_a_database_is_read_and_no_password_is_kept(app, workspace, tmp_path):
    with sqlite3.connect(tmp_path / "shop.db") as database:
        RATINGS.to_sql("ratings", database, index=False)
    for address in (f"sqlite:///{tmp_path}/shop.db", "nosuch://ann:hunter2@localhost/shop"):
        labelled(app.text_input, "Address").set_value(address)
        labelled(app.text_area, "Query").set_value("select * from ratings")
        click(app, "Run the query")
        assert figures(app)["Rows read"] == "1,500"
    assert "ann" in app.error[0].value
    assert not any(b"hunter2" in file.read_bytes() for file in workspace.folder.iterdir())
