import streamlit as st

from mfdash.ui import frame, typed
from mfdash.ui.search import compare, lesson, textbook

frame.surround()
st.title("Search")
st.write("Which index should serve your vectors? Measure seven of them on your own, usually within a minute.")

VIEWS = {"Compare indexes": compare.show, "How it works": lesson.show, "The textbook experiment": textbook.show}

for tab, show in zip(st.tabs(list(VIEWS), **typed.kept("search-tab")), VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            show()
