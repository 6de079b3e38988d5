"""Where the vectors come from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mfdash.api.reading import Upload
from mfdash.api.search import METRICS, QUESTIONS, read_vectors, textbook_vectors, why_no_index
from mfdash.ui import state, text
from mfdash.ui.search import work
from mfdash.workspace.host import host

MODEL, UPLOAD, TEXTBOOK = "Trained model", "Upload", "Textbook points"
MODEL_FILE = "model.mfdash"
UPLOADED, GAUSSIAN = "uploaded-vectors", "textbook-vectors"  # in place of a run's id, as the owner of saved results


@dataclass(frozen=True, eq=False)
class UploadedVectors:
    name: str
    vectors: np.ndarray


@dataclass(frozen=True)
class VectorSource:
    about: str  # tells its jobs from those of other vectors
    questions: dict[str, str]
    path: str | None  # what the advice's code opens
    load: Callable[[], Any]  # a Recommender or an array
    why_no_index: Callable[[str], str] = lambda question: ""


def choose(row: DeltaGenerator) -> VectorSource | None:
    kind = row.segmented_control(
        "Vectors", [MODEL, UPLOAD, TEXTBOOK], default=MODEL, required=True, key="vectors", **work.KEPT
    )
    if kind == MODEL:
        recommender, card = state.recommender(), state.visit().run
        assert card is not None
        return VectorSource(card.id, QUESTIONS, MODEL_FILE, lambda: recommender, partial(why_no_index, recommender))
    if kind == TEXTBOOK:
        st.caption("100,000 Gaussian points in 40 dimensions. They have no structure, which is hard on every index.")
        return VectorSource(GAUSSIAN, METRICS, None, textbook_vectors)
    return _uploaded()


def _uploaded() -> VectorSource | None:
    """The last upload stays in the workspace, with its results, until another takes its place."""
    workspace, turn = state.workspace(), st.session_state.get("vector-uploads", 0)
    label = "A .npy or CSV file, with one vector a row"
    if file := st.file_uploader(label, ["npy", "csv", "tsv", "txt"], key=f"vectors-{turn}"):
        with text.errors(), st.spinner("Reading the vectors"):
            vectors = read_vectors(Upload(file.name, file.getvalue()), state.file_limits())
            workspace.require_room(vectors.nbytes)
            _delete_upload()
            workspace.attach(UPLOADED, "vectors", UploadedVectors(file.name, vectors))
            st.session_state["vector-uploads"] = turn + 1  # empties the box
            state.discard(file)
            st.rerun()
    if (kept := workspace.attached(UPLOADED, "vectors", UploadedVectors)) is None:
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        st.write("**{}**: {:,} vectors of {:,} dimensions".format(text.literal(kept.name), *kept.vectors.shape))
        st.button("Delete", type="tertiary", icon=":material/delete:", on_click=_delete_upload)
    return VectorSource(UPLOADED, METRICS, kept.name, lambda: kept.vectors)


def _delete_upload() -> None:
    host().delete(state.opened(), UPLOADED)
