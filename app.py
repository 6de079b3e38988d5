"""The dashboard. Start it with `mfdash`, or with `streamlit run app.py`."""

import streamlit as st

from mfdash.server import app as server
from mfdash.ui import text
from mfdash.workspace.queue import explain


def main() -> None:
    from mfdash.ui import frame  # the server need not wait for pandas and numba before it listens

    frame.draw()


def show_error(error: Exception) -> bool:
    text.error(explain(error))
    return True


app = st.App(main, on_script_error=show_error, **server.options("mfdash.ui.frame"))

if __name__ == "__main__":  # Streamlit's AppTest runs this file as a plain script
    main()
