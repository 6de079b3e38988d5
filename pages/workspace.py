import streamlit as st

from mfdash.ui import empty, frame, handover, state
from mfdash.ui.workspace import contents, opening, sharing

frame.surround()
st.title("Workspace")
contents.summary()
frame.lifetime()

if state.visit().data is None:
    empty.no_data()
contents.listing()

if run := state.visit().run:
    st.header("Hand over the current model", anchor=False)
    files, code, link = st.tabs(
        [":material/download: Files", ":material/code: Do this in code", ":material/link: Share a link"]
    )
    with files:
        handover.files(run)
    with code:
        handover.code(run)
    with link:
        sharing.panel(run)

st.header("Open a saved model", anchor=False)
opening.model_upload()
