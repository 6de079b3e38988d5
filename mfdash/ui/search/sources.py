"""Where the vectors come from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mfdash.api.search import read_vectors, textbook_vectors
from mfdash.data.source import Upload
from mfdash.search.names import METRICS, QUESTIONS
from mfdash.ui import jobs, state
from mfdash.ui.search import work

MODEL, UPLOAD, TEXTBOOK = "Trained model", "Upload", "Textbook points"
MODEL_FILE = "model.mfdash"


@dataclass(frozen=True)
class Source:
    about: str  # tells its jobs from those of other vectors
    questions: dict[str, str]
    path: str | None  # what the advice's code opens
    load: Callable[[], Any] | None  # a Recommender or an array


def choose(row: DeltaGenerator) -> Source | None:
    kind = row.segmented_control(
        "Vectors", [MODEL, UPLOAD, TEXTBOOK], default=MODEL, required=True, key="vectors", **work.KEPT
    )
    if kind == MODEL:
        recommender, card = state.recommender(), state.visit().run
        assert card is not None
        return Source(card.id, QUESTIONS, MODEL_FILE, lambda: recommender)
    if kind == TEXTBOOK:
        st.caption("100,000 Gaussian points in 40 dimensions. They have no structure, which is hard on every index.")
        return Source(TEXTBOOK, METRICS, None, textbook_vectors)
    file = st.file_uploader("A .npy or CSV file, with one vector a row", ["npy", "csv", "tsv", "txt"])
    if file is not None:
        upload, limits = Upload(file.name, file.getvalue()), state.file_limits()
        return Source(f"{UPLOAD}/{file.file_id}/{file.name}", METRICS, file.name, lambda: read_vectors(upload, limits))
    for job in (jobs.latest(work.comparing(metric)) for metric in METRICS):
        if job and job.about.startswith(UPLOAD):  # the uploader forgets its file on a change of page; results remain
            return Source(job.about, METRICS, job.about.split("/", 2)[2], None)
    return None
