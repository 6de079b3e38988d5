"""Where data comes from: uploads, a path, the sample and MovieLens."""

from pathlib import Path

import streamlit as st

from mfdash.api.samples import sample
from mfdash.data import movielens
from mfdash.data.reading.opening.members import side_role
from mfdash.data.source import LIMITS, Source, Upload
from mfdash.errors import InputError
from mfdash.ui import state, text
from mfdash.ui.data import reading
from mfdash.ui.data.reading import Draft

SIDES = {
    "items": ("Item titles and genres", "A row for each item, such as MovieLens's movies.csv."),
    "users": ("User attributes", "A row for each user, with columns such as age or country."),
    "implicit": ("Views or purchases", "A second log of who touched what. It tells the model what people look at."),
}
_PATIENCE_SECONDS = 120


def uploads() -> None:
    _uploader(
        "source",
        "Ratings, purchases or plays",
        "Any table with a user and an item in each row, or a matrix of users by items: CSV or other text, Excel, "
        "Parquet, JSON Lines, gzip or zip. You can drop its files of items and users along with it.",
    )
    draft = _open_draft()
    for column, (argument, (label, help)) in zip(st.columns(3), SIDES.items(), strict=True):
        with column:
            _uploader(argument, f"{label} (optional)", help)
            if draft and not draft.name and argument in draft.files:
                st.button(
                    text.literal(_name(draft.files[argument])),
                    key=f"remove-{argument}",
                    icon=":material/close:",
                    help="Leave this file out",
                    on_click=reading.read,
                    args=[draft.changed({argument: None})],
                )


def _uploader(argument: str, label: str, help: str) -> None:
    key = f"upload-{argument}-{st.session_state.get(f'uploads-{argument}', 0)}"
    st.file_uploader(
        label,
        accept_multiple_files=argument == "source",
        key=key,
        help=help,
        on_change=_take,
        args=[argument, key],
        max_upload_size=min(state.upload_limit() >> 20, LIMITS.bytes // 10**6),
    )


def _take(argument: str, key: str) -> None:
    given = st.session_state[key]
    given = given if isinstance(given, list) else [given] if given else []
    files = [Upload(file.name, file.getvalue()) for file in given]
    if not files:
        return
    st.session_state[f"uploads-{argument}"] = st.session_state.get(f"uploads-{argument}", 0) + 1  # empties the box
    state.discard(*given)
    reading.wait(_PATIENCE_SECONDS)  # a side file often comes while its main file is still being read
    if argument == "source":
        _open(_sorted(files))
        return
    draft = _open_draft() or Draft()
    reading.read(draft.changed({argument: files[0]}))


def _open_draft() -> Draft | None:
    """The one that a side file joins. A change that failed is forgotten."""
    outcome = reading.outcome()
    if outcome.pending and not (outcome.error and reading.amends(outcome.pending)):
        return outcome.pending
    return reading.current()


def _sorted(files: list[Upload]) -> dict[str, Source]:
    """Files that were dropped together, by their argument of `read`."""
    found: dict[str, Source] = {}
    for file in files:
        role = side_role(file.name) if len(files) > 1 else None
        if (argument := f"{role}s" if role else "source") in found:
            names = f"{_name(found[argument])} and {file.name}"
            raise InputError(f"It is not clear what {names} each hold. Drop them one at a time, each in its own box.")
        found[argument] = file
    return found


def _open(files: dict[str, Source]) -> None:
    """A new main file takes the side files that were waiting for one, and never those of the last data set."""
    waiting = reading.outcome().pending
    reading.read(Draft((waiting.files if waiting and "source" not in waiting.files else {}) | files))


def _name(source: Source) -> str:
    return source.name if isinstance(source, Upload) else Path(str(source)).name


def path() -> None:
    """Only for the person who runs the server."""
    if not state.local():
        return
    with st.popover("Open a path", icon=":material/folder_open:"), st.form("path", border=False):
        typed = st.text_input("A file on this computer", help="For large files, this is quicker than an upload.")
        if st.form_submit_button("Open") and typed.strip():
            _open({"source": typed.strip().strip('"')})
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
    reading.dismiss()
    state.add_data(sample(name))
