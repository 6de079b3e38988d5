"""The rules for lists: one set for the run, which every view obeys and any of them can change."""

from collections.abc import Callable
from datetime import date
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mfdash.api import browsing, id_files, launch
from mfdash.api.reading import Dataset
from mfdash.api.recommender import NO_RULES
from mfdash.api.rules import MOST_BOOST, changed, described, item_ids, unknown_items
from mfdash.errors import InputError
from mfdash.ui import pickers, state, text
from mfdash.ui.recommend import controls, saved
from mfdash.ui.search import switch

LONGEST, USUAL_LENGTH, USUAL_BOOST = 50, 10, 3.0
MOST_PILLS = 200
SEEN = {False: "Leave out", True: "Mix in", "only": "Only those"}


class Toolbar:
    """Room for buttons, the menus, and a badge for each rule. The menus open on the right, so lists stay in view."""

    def __init__(self, data: Dataset, indexed: bool = False, ignored: tuple[str, ...] = ()) -> None:
        self.data, self.rules = data, saved.rules()
        bar = st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center")
        self.buttons = bar.container(horizontal=True, width="content")
        words = [said for name, said in described(self.rules).items() if name not in ignored]
        if words:
            with st.container(horizontal=True, gap="xsmall"):
                for said in words:
                    st.badge(text.literal(browsing.brief(said, 60)))
        self._messages = st.container()
        with bar.container(horizontal=True, vertical_alignment="center", width="content"):
            self.index = switch.choose() if indexed else switch.EXACT
            with st.popover("Rules", icon=":material/filter_list:", key="rules-menu"), st.container(width=400):
                self._menu(ignored)

    @property
    def n(self) -> int:
        return self.rules.n or USUAL_LENGTH

    @property
    def options(self) -> dict[str, Any]:
        """Keywords for any list of a Recommender."""
        return {"n": self.n, "rules": self.rules}

    def places(self) -> None:
        """The rules that divide a list up."""
        data, rules, row = self.data, self.rules, st.container(horizontal=True)
        with row:
            if data.kind == "events" and data.has_rows:
                self._count(
                    "repeats", "Repeats", "Places kept for what each user already has. The rest are new to them."
                )
            if rules.new_items or state.data_memo(
                "has new items", lambda: len(launch.new_items(state.require_model()))
            ):
                self._count("new_items", "New items", "Places kept for items that nobody has taken yet.")
            if len(data.item_tags):
                self._count("per_genre", "Most of one genre", "0 sets no limit.")
        self._items("pin", "Pin to the top")
        boosts = dict(zip(item_ids(data, list(rules.boost or ())), (rules.boost or {}).values(), strict=False))
        self._items("boost", "Boost", list(boosts), lambda ids: {one: boosts.get(one, USUAL_BOOST) for one in ids})
        for item, factor in list(boosts.items())[: pickers.PILLS]:
            self._boost(item, factor, boosts)

    def files(self) -> None:
        """The rules that come from files."""
        data, rules = self.data, self.rules
        hint = "CSV, text or Excel, with a column of ids or titles. An item whose quantity there is 0 is left out."
        with text.errors():
            if file := controls.upload("Only the items in a file, such as those in stock", "stock", hint):
                names = pd.Index(id_files.read_stock(file, data, controls.FILE_LIMITS), dtype="str")
                unknown = unknown_items(data, names)
                self.change(in_stock=names if len(unknown) == len(names) else names.difference(unknown, sort=False))
                saved.keep_draft("stock-note", id_files.strangers("item", unknown, len(names)))
                controls.uploaded("stock")
        if rules.in_stock is not None:
            self._removable("in_stock", saved.draft("stock-note", ""))
        if not state.shows_users():
            return
        hint = "An earlier mailing's file, or any with a column of users and one of items. Files add up."
        with text.errors():
            if file := controls.upload("Leave out what was sent before", "sent", hint):
                self.change(sent=id_files.read_sent([*filter(None, [rules.sent]), file], data, controls.FILE_LIMITS))
                controls.uploaded("sent")
        if sent := rules.sent:
            self._removable("sent", " ".join(state.memo(sent, lambda: id_files.misfits(sent, data))))

    def change(self, **changes: Any) -> None:
        saved.keep_rules(changed(self.data, self.rules, **changes))

    def _menu(self, ignored: tuple[str, ...]) -> None:
        data, rules = self.data, self.rules
        kept = "for this visit" if state.read_only() else "for this model and those that you train next"
        st.caption(f"They are kept {kept}, and apply in every tab and download.")
        left, right = st.columns(2)
        length = {"min_value": 1, "max_value": max(LONGEST, self.n)}
        self._rule(
            "n", self.n, left.number_input, "Length of the list", lambda n: None if n == USUAL_LENGTH else n, **length
        )
        least = f"Least number of {'ratings' if data.kind == 'ratings' else 'users'}"
        self._rule(
            "min_ratings",
            rules.min_ratings or 1,
            right.number_input,
            least,
            lambda n: n if n > 1 else None,
            min_value=1,
            step=5,
        )
        if data.dates:
            hint = (
                "Leave out what nobody has rated, bought or played in so many days before the data ends. 0 keeps all."
            )
            self._rule(
                "sold_within",
                rules.sold_within or 0,
                left.number_input,
                "Taken in the last days",
                min_value=0,
                step=7,
                help=hint,
            )
            first, last = (one.date() for one in data.dates)
            since = None if rules.since is None else pd.Timestamp(rules.since, unit="s").date()
            dates = {"min_value": min(first, since or first), "max_value": max(last, since or last)}
            self._rule("since", since, right.date_input, "In use since", _as_text, format="YYYY-MM-DD", **dates)
        if len(data.item_tags):
            chosen = [] if rules.genres is None else rules.genres.intersection(data.item_tags.names).to_list()
            options = list(dict.fromkeys(browsing.common_genres(data) + chosen))
            self._rule("genres", chosen, st.multiselect, "Genres", options=options, placeholder="Any")
        if "variety" not in ignored:
            hint = "Higher values push down items that are like those above them."
            scale: dict[str, Any] = {"min_value": 0.0, "max_value": 1.0, "step": 0.1, "format": "%.1f"}
            self._rule("variety", rules.variety or 0.0, st.slider, "Variety", help=hint, **scale)
        if "seen" not in ignored and (data.has_rows or not state.shows_users()):
            choices = {"options": list(SEEN.values()), "required": True}
            said = {words: seen or None for seen, words in SEEN.items()}
            self._rule(
                "seen", SEEN[rules.seen or False], st.segmented_control, "What they already have", said.get, **choices
            )
        self._items("block", "Never show")
        self._items("allow", "Show only")
        if rules and st.button("Clear the rules", icon=":material/delete_sweep:", type="tertiary"):
            saved.keep_rules(NO_RULES)
            st.rerun()

    def _rule(
        self,
        name: str,
        shown: Any,
        widget: Callable[..., Any],
        label: str,
        as_rule: Callable[[Any], Any] = lambda value: value or None,
        **options: Any,
    ) -> None:
        saved.bound(
            widget, label, f"rule-{name}", shown, lambda said: self._apply(label, name, as_rule(said)), **options
        )

    def _count(self, name: str, label: str, hint: str) -> None:
        self._rule(name, getattr(self.rules, name) or 0, st.number_input, label, min_value=0, help=hint, width=140)

    def _items(self, name: str, label: str, ids: list[str] | None = None, as_rule: Callable[[Any], Any] = list) -> None:
        names = getattr(self.rules, name)
        ids = item_ids(self.data, [] if names is None else names) if ids is None else ids
        if len(ids) > MOST_PILLS:
            self._removable(name)
        else:
            controls.items(
                self.data, f"rule-{name}", label, ids, lambda said: self._apply(label, name, as_rule(said) or None)
            )

    def _boost(self, item: str, factor: float, boosts: dict[str, float]) -> None:
        saved.bound(
            st.number_input,
            f"{text.literal(browsing.title(self.data, item))}: times",
            f"rule-factor-{item}",
            float(factor),
            lambda said: self._apply("Boost", "boost", boosts | {item: said}),
            1 / MOST_BOOST,
            float(MOST_BOOST),
            step=1.0,
            format="%g",
            help="Its rank is divided by this: at 3, the thirtieth item comes tenth.",
        )

    def _removable(self, name: str, note: str = "") -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(text.literal(f"In force: {described(self.rules)[name]}. {note}"))
            if st.button("Remove", f"remove-{name}", type="tertiary", icon=":material/close:"):
                self._apply("Remove", name, None)

    def _apply(self, label: str, name: str, value: Any) -> None:
        """A rule that is refused stays in its widget, and is applied once the others allow it."""
        try:
            self.change(**{name: value})
        except InputError as problem:
            for place in (self._messages, st.container()):
                _refusal(place, label, problem)
        else:
            st.rerun()


def _refusal(place: DeltaGenerator, label: str, problem: InputError) -> None:
    place.error(f"**{label}** is not applied. {text.literal(problem)}", icon=":material/error:")


def _as_text(day: date | None) -> str | None:
    return None if day is None else day.isoformat()
