"""Opening a model file in the workspace."""

from pathlib import Path
from typing import IO

import streamlit as st

from mfdash.ui import state, text


def model_upload() -> None:
    st.write("Open a file from `mfdash train FILE --out MODEL` or `model.save(...)`. Its data comes with it.")
    turn = st.session_state.setdefault("models-opened", 0)  # a new uploader lets go of the last file
    if upload := st.file_uploader("Model file", key=f"model-{turn}", label_visibility="collapsed"):
        with text.errors():
            _open(upload, upload.name)
    if state.local():
        with st.form("model-path", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            path = st.text_input("Or its path on this computer", key=f"path-{turn}", placeholder="films.mfdash")
            submitted = st.form_submit_button("Open the file")
        if submitted and (path := path.strip(" \"'")):
            with text.errors():
                _open(Path(path).expanduser(), Path(path).name)


def _open(source: Path | IO[bytes], name: str) -> None:
    from mfdash.api.recommender import load

    with st.spinner("Opening the model"):
        saved = load(source, name)
        card = state.workspace().add_model(saved.run or saved.model, name.removesuffix(".mfdash"))
    st.session_state["models-opened"] += 1
    state.discard()
    st.toast(f"Opened {text.literal(card.name)}.", icon=":material/check:")
    st.rerun()
