"""From order lines to a file for a mailing."""

import io

import openpyxl
import pandas as pd
import pytest

import mfdash
from mfdash.cli import main
from mfdash.data.export import as_excel
from mfdash.data.read import read_ids
from mfdash.data.sample import generate
from mfdash.data.source import Upload

ROWS, ITEMS, USERS = generate(users=150, items=60, ratings=2500, kind="events").frames()
POSTAGE = ROWS["item"].mode()[0]
ITEMS.loc[ITEMS["item"] == POSTAGE, "title"] = "POSTAGE"


@pytest.fixture(scope="module")
def shop():
    return mfdash.fit(mfdash.read(ROWS, ITEMS, USERS), factors=12, regularization=1)


def mentions(lists):
    return (lists["title"] == "POSTAGE").sum(), lists["reason"].str.contains("POSTAGE").sum()


@pytest.mark.parametrize("name", [POSTAGE, "POSTAGE"])
def test_a_blocked_item_is_neither_listed_nor_a_reason(shop, name):
    assert min(mentions(shop.recommend(reasons=True))) > 0
    assert mentions(shop.recommend(reasons=True, block=[name])) == (0, 0)
    assert mentions(shop.recommend_new([POSTAGE], reasons=True, block=[name])) == (0, 0)


def test_a_name_that_fits_no_item_is_not_passed_over(shop, tmp_path, capsys):
    with pytest.warns(UserWarning, match="to block, there is no id or title 'post'"):
        shop.recommend("3", block=["POSTAGE", "post"])
    shop.save(path := tmp_path / "shop.mfdash")
    assert main(["recommend", str(path), "--block", "1,2"]) == 2
    assert "--block names no item" in capsys.readouterr().err


def test_dropped_items_leave_the_data_and_are_reported():
    data, report = mfdash.read_with_report(ROWS, ITEMS, drop_items=["POSTAGE", 7])
    kept = ROWS[~ROWS["item"].isin([POSTAGE, "7"])]
    assert set(data.frame["item"]) == set(kept["item"]) and len(data) == len(kept)
    assert report.rows_skipped == len(ROWS) - len(kept)


def test_since_keeps_the_items_that_were_touched_lately(shop):
    day = ROWS["time"].quantile(0.98)
    lately = set(ROWS.loc[ROWS["time"] >= day, "item"])
    assert set(shop.recommend_new(n=60, since=day)["item"]) == lately < set(ROWS["item"])


def test_a_segment_has_one_value_of_each_kind(shop):
    wanted = USERS["region"].isin(["east", "west"]) & (USERS["occupation"] == "nurse")
    assert set(shop.segment(["region: east", "region: west", "occupation: nurse"])) == set(USERS["user"][wanted])


def test_wide_lists_hold_the_long_ones(shop):
    options = {"n": 3, "reasons": True, "allow": ROWS["item"].value_counts().index[:5]}
    long, wide = shop.recommend(**options), shop.recommend(wide=True, **options).set_index("user")
    assert list(wide)[:4] == ["item_1", "title_1", "reason_1", "item_2"]
    assert wide.filter(like="item_").count().sum() == len(long) < 3 * len(wide)
    assert all(wide.loc[row.user, f"item_{row.rank}"] == row.item for row in long.itertuples())


def test_excel_keeps_text_as_text():
    table = pd.DataFrame({"id": ["007", "9007199254740993", "=1+1", None], "score": [0.25, 1, None, 2]})
    rows = list(openpyxl.load_workbook(io.BytesIO(as_excel(table))).active.iter_rows(min_row=2))
    assert [[cell.value for cell in row] for row in rows] == [
        ["007", 0.25],
        ["9007199254740993", 1],
        ["=1+1", None],
        [None, 2],
    ]
    assert rows[2][0].data_type == "s"


@pytest.mark.parametrize(
    "content",
    [
        b"3\r\n5\r\n8\r\n",
        b"StockCode\n3\n5\n8",
        b"3, 5, 8",
        b"Name;Code;Price\nTea;3;1,5\nCup;5;2,5\nPot;8;9,5\n",
        as_excel(pd.DataFrame({"Code": [3, 5, 8]})),
    ],
    ids=["lines", "heading", "one row", "table", "excel"],
)
def test_a_file_of_ids_as_people_save_it(shop, content):
    assert read_ids(Upload("codes", content), shop.model.data.items) == ["3", "5", "8"]


def test_an_unknown_id_at_the_top_is_no_heading(shop):
    assert read_ids(Upload("users", b"9999\n3\n"), shop.model.data.users) == ["9999", "3"]


def test_empty_choices_give_empty_lists_and_drop_nothing(shop):
    assert list(shop.recommend([], wide=True, reasons=True)) == ["user"]
    assert shop.recommend(allow=[]).empty
    assert len(mfdash.read(ROWS, drop_items=[])) == len(ROWS)


def test_the_command_takes_files_of_users_and_items_and_writes_excel(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop.save("shop.mfdash")
    (tmp_path / "users.csv").write_text("Customer\n4\n9\n")
    (tmp_path / "campaign.txt").write_text("\n".join(map(str, range(1, 30))))
    assert (
        main(
            [
                "recommend",
                "shop.mfdash",
                "users.csv",
                "--allow",
                "campaign.txt",
                "-n",
                "2",
                "--wide",
                "--out",
                "mail.xlsx",
            ]
        )
        == 0
    )
    expected = shop.recommend([4, 9], 2, allow=range(1, 30), wide=True)
    pd.testing.assert_frame_equal(pd.read_excel("mail.xlsx", dtype=str, engine="openpyxl"), expected)
