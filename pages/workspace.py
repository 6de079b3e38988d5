import streamlit as st

from mfdash.ui import empty, frame, state
from mfdash.ui.workspace import contents, opening, sharing

st.title("Workspace")
contents.summary()
frame.lifetime()

if state.visit().data is None:
    empty.no_data()
contents.listing()

if run := state.visit().run:
    st.header("Hand over the current model", anchor=False)
    files, link = st.tabs([":material/download: Files", ":material/link: Share a link"])
    with files:
        opening.model_download(run)
    with link:
        sharing.panel(run)

st.header("Open a saved model", anchor=False)
opening.model_upload()
