"""`like=` reads tomorrow's rows as today's were read, and says what has changed where it cannot."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash import InputError
from mfdash.data.joining import joined
from mfdash.data.read import read, read_with_report
from mfdash.data.schema import Schema

HEADER = "Kunde;Artikel;Menge;Datum;Aktion;Bestellung\n"
TODAY = HEADER + "".join(
    f"{0 if at % 2 else at % 14 + 1};{at % 9};1,5;{13 + at % 15}/02/2024;{('view', 'kauf')[at % 3 > 0]};B{at}\n"
    for at in range(90)
)


@pytest.fixture
def today(upload):
    return read(upload(TODAY), event="Aktion", event_weights={"kauf": 8}, drop_items=["8"])


def lines(data):
    return data.events.fillna({"user": ""}).astype({"time": "str"}).to_numpy().tolist()


def test_one_row_that_settles_nothing_is_read_as_the_whole_file_was(today, upload):
    rows = HEADER + "0;3;1,200;01/03/2024;kauf;B100\n0;8;1;01/03/2024;kauf;B100\n"
    assert lines(read(upload(rows), like=today)) == [["", "3", pytest.approx(9.6), "2024-03-01", "B100", "kauf"]]


def test_the_same_file_gives_the_same_data_in_any_form(today, upload):
    frame = pd.read_csv(io.StringIO(TODAY), sep=";", dtype=str)
    for source in (upload(TODAY), frame, upload(frame[frame.columns[::-1]].to_csv(index=False)), today.events):
        assert lines(read(source, like=today)) == lines(today)


def test_a_saved_model_remembers_how_its_data_was_read(today, upload, tmp_path):
    mfdash.fit(today, "ials", factors=2, epochs=1).save(tmp_path / "model")
    model = mfdash.load(tmp_path / "model")
    assert read(upload(TODAY), like=model).digest == today.digest
    assert "user = Kunde" in str(model.model.data.schema)


def test_a_schema_can_be_edited_and_arguments_come_first(today, upload):
    assert "8" in read(upload(TODAY), like=replace(today.schema, drop_items=[])).items
    assert read(upload(TODAY), like=today, time=False).log.time is None
    with pytest.raises(InputError, match="like= takes"):
        read(upload(TODAY), like="yesterday.csv")


@pytest.mark.parametrize(("column", "role"), [("Kunde", "user"), ("Menge", "value"), ("Datum", "time")])
def test_a_column_that_is_gone_is_named(column, role, today, upload):
    with pytest.raises(InputError, match=rf"columns have changed: .* no '{column}' \(the {role}\)"):
        read(upload(TODAY.replace(column, "Neu")), like=today)


def test_other_changes_are_said(today, upload):
    rows = HEADER.replace("Bestellung", "Filiale") + "1;3;1;03/25/2024;poke;Nord\n2;3;1;03/25/2024;refund;Nord\n"
    data, report = read_with_report(upload(rows), like=today)
    assert data.events["value"].tolist() == [0, -8]
    for change in ("no column 'Bestellung'", "did not have: Filiale", "begin with the month", "nothing: poke"):
        assert change in str(report)
    with pytest.raises(InputError, match="holds steps, and the earlier data had dates"):
        read(upload(HEADER + "1;3;1;7;kauf;B1\n"), like=today)


def test_ratings_keep_their_kind_their_scale_and_their_mark_for_unrated(ratings, upload, triples):
    table = ratings(rows=2000, levels=range(6), shares=(150, 2, 6, 25, 35, 32))
    before = read(upload(table.to_csv(index=False, header=False)))
    rows = "1,101,0,1700000000\n2,101,1,1700000000\n3,101,45,1700000000\n"
    assert triples(read(upload(rows), like=before)) == {("1", "101"): None, ("2", "101"): 1}
    with pytest.raises(InputError, match="has 3 columns, and the earlier data had 4"):
        read(upload("1,101,4\n"), like=before)


def test_rows_in_mfdashs_own_columns_are_always_understood(today):
    rows = pd.DataFrame({"user": ["ann", None], "item": ["1", "2"], "event": ["kauf", "view"]})
    assert read(rows, like=today).events["value"].tolist() == [1, 8]


def test_data_without_a_schema_lends_its_kind_and_its_dates(upload):
    before = replace(read(upload("user,item,rating,date\na,x,4,31/01/2024\nb,x,2,01/02/2024\n")), schema=None)
    data = read(upload("user,item,rating,date\nc,x,1,01/02/2024\n"), like=before)
    assert (data.kind, data.dates[0].month, type(data.schema)) == ("ratings", 2, Schema)


def test_new_baskets_are_not_taken_for_the_old_ones_on_the_same_lines(upload):
    rng = np.random.default_rng(0)
    shelf = ["tea", "jam", "milk", "rye", "oats"]
    old = read(upload("".join(",".join(rng.choice(shelf, 1 + at % 4, replace=False)) + "\n" for at in range(40))))
    both = joined(old, read(upload("tea,jam\n"), like=old))
    assert (both.added, both.data.users[-1], len(both.data.orders)) == (2, "41", 41)
