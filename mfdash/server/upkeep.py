"""Gives memory back when visitors leave. Streamlit keeps a closed tab's uploads until other tabs push them out."""

import asyncio
import time
from contextlib import suppress

import streamlit as st

from mfdash.server import downloads, memory
from mfdash.workspace.host import host

EVERY_SECONDS = 2


def run(loop: asyncio.AbstractEventLoop) -> None:
    runtime, grace = st.runtime.get_instance(), st.get_option("server.disconnectedSessionTTL") - 2 * EVERY_SECONDS
    last_connected: dict[str, float] = {}

    def present(session: str) -> bool:
        if runtime.is_active_session(session):
            last_connected[session] = time.monotonic()
        return time.monotonic() - last_connected.setdefault(session, time.monotonic()) < grace

    freed = False
    while not loop.is_closed():
        time.sleep(EVERY_SECONDS)
        if freed:  # a round later, so that the loop has closed the sessions
            memory.give_back()
        with suppress(OSError, RuntimeError):  # a folder that vanished; a loop that has just closed
            freed = host().tidy(present)
            for session in last_connected.keys() - host().sessions():
                del last_connected[session]
                downloads.withdraw(session)
                loop.call_soon_threadsafe(runtime.close_session, session)
                freed = True
