"""Nobody who refused marketing is in a mail, unless they are asked for."""

import pandas as pd
import pytest

import mfdash
from mfdash.cli import main
from mfdash.data.sample import generate_shop

LINES, ITEMS = generate_shop(events=3000, items=80).frames()
USERS = pd.DataFrame({"user": LINES["user"].dropna().unique()})
USERS["Accepts Marketing"] = USERS["user"].map(lambda user: "yes" if int(user) % 3 else "no")
USERS["country"] = USERS["user"].map(lambda user: "Peru" if int(user) % 2 else "Chile")
WILLING = set(USERS["user"][USERS["Accepts Marketing"] == "yes"])


@pytest.fixture(scope="module")
def model():
    return mfdash.fit(mfdash.read(LINES, ITEMS, USERS), "neighbours")


def test_the_api_leaves_them_out_unless_they_are_named(model):
    everyone = set(model.recommend()["user"])
    assert set(model.mailing().lists["user"]) == set(model.audience("1", seen=True).users["user"]) == everyone & WILLING
    assert set(model.launch(ITEMS["title"][0], n=1000).users["user"]) == everyone & WILLING < everyone
    assert set(model.mailing(sorted(everyone)).lists["user"]) == everyone


@pytest.mark.parametrize("segment", [[], ["--segment", "country=Peru"]])
def test_the_commands_say_how_many_they_left_out(model, tmp_path, capsys, segment):
    def mailed(*flags):
        assert main(["recommend", str(tmp_path / "model"), *segment, *flags, "--out", str(tmp_path / "mail.csv")]) == 0
        return set(pd.read_csv(tmp_path / "mail.csv", dtype=str)["user"])

    model.save(tmp_path / "model")
    everyone = mailed("--ignore-consent")
    assert mailed() == everyone & WILLING < everyone
    assert f"Left out {len(everyone - WILLING)} users" in capsys.readouterr().err
