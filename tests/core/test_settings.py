import subprocess
import sys

import pytest

import mfdash
from mfdash.data.sample import generate

RATINGS = generate(users=40, items=30, ratings=400).data
EVENTS = generate(users=40, items=30, ratings=400, kind="events").data


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        (RATINGS, {"factor": 3}, "Did you mean factors"),
        (RATINGS, {"factors": 0}, "factors must be a whole number from 1"),
        (RATINGS, {"epochs": 2.5}, "epochs must be a whole number"),
        (RATINGS, {"regularization": float("nan")}, "regularization must be a number"),
        (RATINGS, {"model": "knn"}, "model must be one of blend, bayes"),
        (RATINGS, {"time": "yes"}, "True or False"),
        (RATINGS, {"model": "als", "time": True}, "time can't be switched on"),
        (EVENTS, {"model": "svd"}, "holds events"),
        ("ratings.csv", {}, "mfdash.read"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_cause(data, settings, cause):
    with pytest.raises(mfdash.InputError, match=cause):
        mfdash.fit(data, **settings)


def test_a_setting_that_the_model_lacks_is_pointed_out():
    with pytest.warns(UserWarning, match="blend has no learning_rate"):
        model = mfdash.fit(RATINGS, factors=2, epochs=2, learning_rate=0.1)
    assert model.model.settings.learning_rate is None


def test_the_api_imports_nothing_of_the_dashboard_or_the_indexes():
    script = "import sys, mfdash; mfdash.read, mfdash.fit, mfdash.load; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"streamlit", "faiss", "pynndescent"} & set(loaded)
