"""Who is visiting, and what their pages show. The work itself lives in their workspace, so a reload loses nothing."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile

from mfdash.api.reading import LIMITS, Dataset, Limits, Report
from mfdash.workspace.access import DEAD_LINK, Access, AccessError
from mfdash.workspace.cards import Card
from mfdash.workspace.host import OpenWorkspace, host
from mfdash.workspace.hosting import VisitorLimits
from mfdash.workspace.keys import COOKIE, KEY, new_key
from mfdash.workspace.shares import Share
from mfdash.workspace.store import Workspace

if TYPE_CHECKING:  # the first page does not wait for it
    from mfdash.api.recommender import Model, Recommender, Run

Value = TypeVar("Value")

PAGE = "_page"  # in the session's state: the name of the page on screen
SHARED_PAGES = ("home", "train", "recommend", "inspect")  # these can show a run without its users


@dataclass(frozen=True)
class Visit:
    """Fixed at the top of each page, so that a job ending midway cannot mix one data set with another's model."""

    name: str
    lasting: bool
    share: Share | None
    access: Access
    shows_users: bool
    data: Card | None = None
    run: Card | None = None


def refresh() -> Visit:
    """Work out who this is, and which data set and run are current."""
    cookie = st.context.cookies.get(COOKIE)
    lasting = isinstance(cookie, str) and bool(KEY.fullmatch(cookie))
    key = str(cookie) if lasting else st.session_state.setdefault("_key", new_key())
    name, share = host().name_for(key, lasting), None
    if token := st.query_params.get("share") or st.session_state.get("_share"):
        st.session_state["_share"] = token
        if st.query_params.get("share") != token:  # a page switch clears it, and a reload needs it
            st.query_params["share"] = token
        if (share := host().shares.find(token)) is None:
            raise AccessError(DEAD_LINK)
    workspace = _open(name, share).workspace
    chosen = workspace.chosen()
    shows_users = chosen[0] is None or workspace.shows_users(chosen[0].id)
    if not (shows_users or share or st.session_state.get(PAGE) in (*SHARED_PAGES, "workspace")):
        chosen, shows_users = (None, None), True  # to the other pages, a private demo does not exist
    ids = tuple(card.id for card in chosen if card)
    access = Access(workspace, ids, host().shares, share, key if lasting and not host().hosting.local else None)
    st.session_state["_visit"] = Visit(name, lasting or host().hosting.local, share, access, shows_users, *chosen)
    return st.session_state["_visit"]


def visit() -> Visit:
    return st.session_state.get("_visit") or refresh()


def leave_share() -> None:
    st.session_state.pop("_share", None)
    st.query_params.pop("share", None)


def access() -> Access:
    return visit().access


def session() -> str:
    """The id of this browser tab."""
    context = get_script_run_ctx()
    return context.session_id if context else ""


def _open(name: str, share: Share | None) -> OpenWorkspace:
    if share is None:
        return host().open(name, session())
    if host().shares.find(share.token) is None:
        raise AccessError(DEAD_LINK)
    return host().open_shared(share, session())


def opened() -> OpenWorkspace:
    return _open(visit().name, visit().share)


def workspace() -> Workspace:
    """Unlike the rest of this module, it may be used inside a job: fetch it before the job starts."""
    return opened().workspace


def shared() -> bool:
    """True for a visitor who came by a shared link."""
    return visit().share is not None


def read_only() -> bool:
    """True on a shared link and on a private demo, where nothing can be saved and no job started."""
    return shared() or not shows_users()


def shows_users() -> bool:
    """False on a shared link or a demo that must not reveal any user's id or history."""
    return visit().shows_users


def local() -> bool:
    """True if the visitor is the person who runs the server, and so may name its paths."""
    return host().hosting.local and not shared()


def limits() -> VisitorLimits:
    return host().hosting.limits


def upload_limit() -> int:
    """In bytes."""
    return st.get_option("server.maxUploadSize") * 2**20


def file_limits() -> Limits:
    """For reading a visitor's file. They also bind what a compressed one unpacks to."""
    size, usual = upload_limit(), LIMITS
    return usual if local() else Limits(bytes=min(size, usual.bytes), cells=min(size // 4, usual.cells))


def discard(*uploads: UploadedFile) -> None:
    """Free the server's copy of these uploads, or of all. Streamlit keeps it even after the uploader is gone."""
    context: Any = get_script_run_ctx()
    for upload in uploads:
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)
    if not uploads:
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def data() -> Dataset | None:
    card = visit().data
    return None if card is None else workspace().data(card.id)


def add_data(data: Dataset, report: Report | None = None) -> None:
    """Keep a data set, with the report of how it was read, and make it current."""
    with workspace().adding(data.digest):
        workspace().add_data(data)
        if report is not None:
            workspace().attach(data.digest, "report", report)
    refresh()


def report() -> Report | None:
    """How the current data set was read. It quotes lines of the file, so no shared link shows it."""
    card = visit().data
    return None if card is None or read_only() else workspace().attached(card.id, "report", Report)


def runs() -> list[Card]:
    """The current data set's runs, the oldest first. `workspace().outline(card.id)` has their scores and curves."""
    data = visit().data
    return [card for card in reversed(workspace().cards()) if data and card.is_run and card.data_id == data.id]


def run() -> "Run | None":
    card = visit().run
    return None if card is None else workspace().run(card.id)


def choose(id: str) -> None:
    workspace().choose(id)
    refresh()


def require_data() -> Dataset:
    """The current data set. Without one, the page says so and ends here."""
    if (current := data()) is None:
        from mfdash.ui import empty

        empty.no_data()
        st.stop()
    return current


def require_run() -> "Run":
    """The current run. Without one, the page says so and ends here."""
    require_data()
    if (current := run()) is None:
        from mfdash.ui import empty

        empty.no_model()
        st.stop()
    return current


def require_model() -> "Model":
    return require_run().model


def memo(key: Hashable, make: Callable[[], Value]) -> Value:
    """Something derived from the current run, made once. Only the last few dozen are kept."""
    card = visit().run
    return make() if card is None else workspace().derived(card.id, key, make)


def data_memo(key: Hashable, make: Callable[[], Value]) -> Value:
    """The same, for something derived from the current data set."""
    card = visit().data
    return make() if card is None else workspace().derived(card.id, key, make)


def recommender() -> "Recommender":
    from mfdash.api.recommender import Recommender

    model = require_model()
    return memo(Recommender, lambda: Recommender(model))
