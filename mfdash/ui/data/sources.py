"""Where data comes from: uploads, a path, a database, the sample and MovieLens."""

from pathlib import Path

import streamlit as st

from mfdash.api.reading import LIMITS, Upload, is_address, is_table_name, movielens, side_role
from mfdash.api.samples import sample
from mfdash.errors import InputError
from mfdash.ui import state, text
from mfdash.ui.data import outcome, reading
from mfdash.ui.data.reading import TOP
from mfdash.workspace.uploads import Draft, KeptFile

SIDES = {
    "items": ("Item titles and genres", "A row for each item, such as MovieLens's movies.csv."),
    "users": ("User attributes", "A row for each user, with columns such as age or country."),
    "implicit": ("Views or purchases", "A second log of who touched what. It tells the model what people look at."),
    "newer": (
        "Add newer rows",
        "A later export with the same columns. It is read as this one was, lines that are here already count once, "
        "and the current run learns of the rest without training again.",
    ),
}
_PLACE, _PATIENCE_SECONDS = "files", 120


def main_upload(has_data: bool) -> None:
    _uploader(
        "source",
        "Start another data set" if has_data else "Ratings, purchases or plays",
        "A shop's export, any table with a user and an item in each row, a basket a line, or a matrix: CSV or other "
        "text, Excel, Parquet, JSON Lines, gzip or zip. Files with the same columns become one data set, and you can "
        "drop the files of items and users along with them.",
    )


def side_uploads() -> None:
    draft = _open_draft()
    shown = [name for name in SIDES if (name != "newer" or draft.previous) and (name != "implicit" or not draft.base)]
    for column, argument in zip(st.columns(len(shown)), shown, strict=True):
        with column:
            label, help = SIDES[argument]
            _uploader(argument, label, help)
            for place, file in enumerate(files := draft.files.get(argument, [])):
                st.button(
                    text.literal(file.name),
                    key=f"remove-{argument}-{place}",
                    icon=":material/close:",
                    help="Leave this file out",
                    on_click=reading.read,
                    args=[draft.changed({argument: files[:place] + files[place + 1 :]}), _place(draft)],
                )
    outcome.show(_PLACE)


def _uploader(argument: str, label: str, help: str) -> None:
    key = _key(argument)
    st.file_uploader(
        label,
        accept_multiple_files=argument in ("source", "newer"),
        key=key,
        help=help,
        on_change=_take,
        args=[argument, key],
        max_upload_size=min(state.upload_limit() >> 20, LIMITS.bytes // 10**6),
    )


def _key(argument: str) -> str:
    return f"upload-{argument}-{st.session_state.get(f'uploads-{argument}', 0)}"


def _take(argument: str, key: str) -> None:
    if key != _key(argument):  # Streamlit can call back for a box whose files were taken already
        return
    given = st.session_state[key]
    given = given if isinstance(given, list) else [given] if given else []
    uploads = [Upload(file.name, file.getvalue()) for file in given]
    if not uploads:
        return
    st.session_state[f"uploads-{argument}"] = st.session_state.get(f"uploads-{argument}", 0) + 1  # empties the box
    state.discard(*given)
    reading.wait(_PATIENCE_SECONDS)  # a side file often comes while its main file is still being read
    draft = _open_draft()
    if argument == "source":
        _open_together(uploads)
    elif argument == "newer":
        reading.add_newer(draft, uploads, _PLACE)
    else:
        reading.read(draft.changed({argument: [reading.kept(uploads[0])]}), _place(draft), uploads)


def _place(draft: Draft) -> str:
    return _PLACE if draft.previous else TOP


def _open_draft() -> Draft:
    """The one that a side file joins: a new file that is not read yet, or else the data set on screen."""
    tried = reading.attempt()
    is_waiting = tried and not tried.draft.previous and tried.draft.files and not (tried.error and reading.current())
    return tried.draft if tried and is_waiting else reading.current() or Draft()


def _open_together(uploads: list[Upload]) -> None:
    tables = [upload for upload in uploads if is_table_name(upload.name)] or uploads[:1]
    for upload in (upload for upload in uploads if upload not in tables):
        st.toast(f"{text.literal(upload.name)} is no table, and is left out.")
    roles = [side_role(upload.name) for upload in tables]
    files: dict[str, list[KeptFile]] = {}
    for upload, role in zip(tables, roles, strict=True):
        files.setdefault(f"{role}s" if role and None in roles else "source", []).append(reading.kept(upload))
    for name in (name for name in ("items", "users") if len(files.get(name, [])) > 1):
        names = " and ".join(file.name for file in files[name])
        return reading.refuse(f"{names} both seem to describe the {name}. Drop just one of them.", TOP)
    return _open(files, tables)


def _open(files: dict[str, list[KeptFile]], uploads: list[Upload]) -> None:
    """A new main file takes the side files that were waiting for one, and never those of the last data set."""
    tried = reading.attempt()
    waiting = tried.draft.files if tried and not tried.draft.has_rows else {}
    reading.read(Draft(waiting | files), TOP, uploads)


def on_this_computer() -> None:
    """Only for the person who runs the server."""
    if not state.local():
        return
    with st.popover("Open a path", icon=":material/folder_open:"), st.form("path", border=False):
        help = "For large files, this is quicker than an upload. The file is not copied."
        typed = st.text_input("A file on this computer", help=help).strip().strip('"')
        if st.form_submit_button("Open") and typed:
            if is_address(typed):
                reading.refuse("That is an address, not a path. For a database, use “Open a database”.", TOP)
            else:
                _open({"source": [KeptFile(Path(typed).name, path=typed)]}, [])
            st.rerun()
    with st.popover("Open a database", icon=":material/database:"), st.form("database", border=False, width=420):
        help = "The rows are copied into the workspace. The password is used once, and never saved."
        example = "postgresql://user:password@host/shop"
        address = st.text_input("Address", type="password", placeholder=example, help=help, autocomplete="off").strip()
        example = "select customer_id, sku, quantity, created_at from order_lines"
        sql = st.text_area("Query", placeholder=example, key="query", persist_state="session")
        if st.form_submit_button("Run the query"):
            if is_address(address) and sql.strip():
                reading.query(address, sql.strip())
            else:
                reading.refuse(
                    "Give an address such as postgresql://user@host/shop or sqlite:///shop.db, and a query.", TOP
                )
            st.rerun()


def samples() -> None:
    busy = bool(reading.running())
    generated, shop, *others = st.columns(2 + len(movielens.EDITIONS))
    with generated.container(border=True, height="stretch", gap="xsmall"):
        st.button("Generated sample", icon=":material/science:", width="stretch", on_click=_use_sample, disabled=busy)
        st.caption("50,000 invented ratings with planted tastes, drift and a few cheats. Works offline.")
    with shop.container(border=True, height="stretch", gap="xsmall"):
        icon = ":material/storefront:"
        st.button("Generated shop", icon=icon, width="stretch", on_click=_use_sample, args=["shop"], disabled=busy)
        st.caption("100,000 invented order lines with planted seasons, launches, repeats and baskets. Works offline.")
    for column, (name, edition) in zip(others, movielens.EDITIONS.items(), strict=True):
        with column.container(border=True, height="stretch", gap="xsmall"):
            icon = ":material/download:"
            st.button(edition.title, icon=icon, width="stretch", on_click=reading.download, args=[name], disabled=busy)
            st.caption(f"{edition.about}. [Licence]({movielens.PUBLISHER}/{edition.terms})")
    st.caption(movielens.LICENCE)


def _use_sample(name: str = "films") -> None:
    try:
        reading.dismiss()
        state.add_data(sample(name))
    except InputError as error:
        reading.refuse(error, TOP)
