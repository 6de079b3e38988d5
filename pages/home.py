import streamlit as st

from mfdash.ui import ahead, empty, frame, home, state
from mfdash.workspace.host import host

frame.surround()
words, picture = st.columns([3, 2], gap="large", vertical_alignment="center")
with words:
    st.title("A recommender from your data")
    st.write(
        "mfdash turns a file of ratings or purchases into a tested recommender with one click, and shows you why it "
        "recommends what it does."
    )
    if state.visit().run:
        home.current_model()
    else:
        with st.container(horizontal=True):
            empty.sample_button()
            empty.upload_button()
        st.caption("The sample is 50,000 generated film ratings. Your own file needs only a user and an item column.")
        if host().demo_pending:
            empty.awaited_demo()
    if not state.shared():
        frame.lifetime()
with picture:
    home.picture()

st.space("small")
home.tasks()
home.tour()
ahead.libraries()
