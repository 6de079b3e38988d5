import json
import shlex

import pytest

import mfdash
from mfdash.cli import parse
from mfdash.data.sample import generate
from mfdash.workspace.host import host

ODD = "O'Neil $(x)/`7`"


@pytest.fixture
def card(workspace):
    rows = generate(1, users=120, items=90, ratings=3000).frames()[0].astype({"item": str})
    rows["item"] = rows["item"].replace(rows["item"].value_counts().index[:5].to_list(), ODD)
    return workspace.add_run(mfdash.train(mfdash.read(rows), "popular").run)


def test_the_commands_parse_and_the_calls_keep_ids_as_text(card, dashboard):
    blocks = [block.value for block in dashboard("train").code]
    serve, curl, python, _, refresh = blocks[-5:]
    assert parse(shlex.split(serve)[1:]).model == parse(shlex.split(refresh)[1:]).model
    words = shlex.split(curl, comments=True)
    assert json.loads(words[words.index("-d") + 1])[0]["ItemId"] == ODD
    assert repr(ODD) in python and compile(python, "example", "exec")


def test_a_shared_link_does_not_offer_it(card, dashboard):
    app = dashboard("train", share=host().shares.make("local", card.id, True).token)
    assert app.subheader and not [block for block in app.code if "mfdash serve" in block.value]
