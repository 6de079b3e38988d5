import threading

import pandas as pd

import mfdash
from mfdash import parallel
from mfdash.data.sample import generate
from mfdash.models.ratings import sgd
from mfdash.monitor import Monitor

DATA = generate(users=150, items=100, ratings=5000).data


def tuned(monkeypatch, threads, monitor):
    monkeypatch.setattr(parallel, "threads", lambda: threads)
    return mfdash.fit(DATA, "svd++", ranking="rating", monitor=monitor)


def test_trials_overlap_and_leave_the_model_and_the_log_of_one_thread(monkeypatch):
    alone, together, solve = Monitor(), Monitor(), sgd.solve
    expected, first_two, meeting = tuned(monkeypatch, 1, alone), threading.Semaphore(2), threading.Barrier(2)

    def after_meeting(*arguments):
        if first_two.acquire(blocking=False):
            meeting.wait(timeout=30)
        return solve(*arguments)

    monkeypatch.setattr(sgd, "solve", after_meeting)
    found = tuned(monkeypatch, 3, together)
    assert together.log == alone.log and len(alone.log.trials) > 5
    pd.testing.assert_frame_equal(found.recommend(), expected.recommend())


def test_a_stop_ends_every_trial_and_keeps_a_model(monkeypatch):
    monitor = Monitor(lambda own: len(own.log.trials) == 2 and own.stop.set())
    assert len(tuned(monkeypatch, 3, monitor).recommend()) and len(monitor.log.trials) == 2
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("mfdash-trial")]
