"""The dashboard. Start it with `mfdash`, or with `streamlit run app.py`."""

import streamlit as st

from mfdash.ui import server


def main() -> None:
    from mfdash.ui import frame  # the server need not wait for pandas and numba before it listens

    frame.draw()


app = st.App(main, **server.options())

if __name__ == "__main__":  # Streamlit's AppTest runs this file as a plain script
    main()
