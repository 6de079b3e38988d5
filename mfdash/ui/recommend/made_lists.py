"""The lists of a mailing. Those of many users are made by a job, and kept with the run."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import streamlit as st

from mfdash import storage
from mfdash.api.mailing import Mailing
from mfdash.api.progress import Monitor
from mfdash.api.recommender import Rules
from mfdash.ui import jobs, state
from mfdash.ui.recommend import saved

JOB = "mailing"
AT_ONCE = 6000  # users; more than these are a job


@dataclass(frozen=True, eq=False)
class KeptMailing:
    about: str  # a digest of all that the lists depend on
    lists: np.ndarray  # the bytes of a Parquet file
    short: np.ndarray
    n: int
    asked: int

    @classmethod
    def of(cls, about: str, made: Mailing) -> "KeptMailing":
        lists, short = (np.frombuffer(table.to_parquet(), np.uint8) for table in (made.lists, made.short))
        return cls(about, lists, short, made.n, made.asked)

    @cached_property
    def mailing(self) -> Mailing:
        lists, short = (pd.read_parquet(io.BytesIO(part.tobytes())) for part in (self.lists, self.short))
        return Mailing(lists, short, self.n, self.asked)


@dataclass(frozen=True, eq=False)
class _Request:
    users: pd.Index
    rules: Rules
    choices: str


def whole(make: Callable[..., Mailing], users: pd.Index, rules: Rules, who: tuple, choices: tuple) -> Mailing | None:
    """None until the lists of so many users have been asked for, and made. `who` tells choices of users apart."""
    key = JOB, rules, who, choices
    if len(users) <= AT_ONCE or state.read_only():
        with st.spinner("Making the lists"):
            return state.memo(key, lambda: make(users))
    about = state.memo(key, lambda: hashlib.sha256(storage.as_bytes(_Request(users, rules, repr(choices)))).hexdigest())
    workspace, run, job = state.workspace(), saved.run_id(), jobs.latest(JOB)
    is_busy = job is not None and job.active  # before the look at what is kept, or a job could end in between
    if (kept := saved.record(JOB, KeptMailing)) and kept.about == about:
        return kept.mailing

    def work(monitor: Monitor) -> None:
        workspace.attach(run, JOB, KeptMailing.of(about, make(users, monitor=monitor)))

    if job and (is_busy or job.error):
        jobs.progress(job)
    if not is_busy and st.button("Make every list, and count them", icon=":material/play_arrow:"):
        jobs.start(JOB, "Making lists", work, run)
        st.rerun()
    return None
