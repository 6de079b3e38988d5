"""The service's lists, by position. They are the API's own, for the same history."""

import asyncio
import time
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from mfdash.data.events import Events
from mfdash.data.ids import UNKNOWN
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.recommend import new_items, similar
from mfdash.recommend.baskets import completed
from mfdash.recommend.filters import Filters
from mfdash.recommend.shaping import finished_lists
from mfdash.recommend.tables import reasons_by_slot
from mfdash.service.catalogue import Selection
from mfdash.service.live import SOMEONE, Live
from mfdash.service.messages import SessionFeedback
from mfdash.service.store import digest

USERS_REMEMBERED, LISTS_A_USER, LONGEST_REMEMBERED = 100_000, 4, 100
WARMING, USERS_WARMED_AT_ONCE = 5.0, 256  # seconds


class Ask(NamedTuple):
    n: int
    selection: Selection = Selection()
    reasons: bool = False


class Ranked(NamedTuple):
    """Best first."""

    items: np.ndarray  # positions among the live items
    scores: np.ndarray
    reasons: np.ndarray | None = None

    def take(self, rows: np.ndarray | slice) -> "Ranked":
        return Ranked(self.items[rows], self.scores[rows], None if self.reasons is None else self.reasons[rows])


class UserLists:
    """Scores together the users who are asked for in one turn of the event loop, which costs far less for each.

    A list is remembered until that user's next event, or a change of an item or of the model.
    """

    def __init__(self) -> None:
        self._waiting: dict[tuple[Live, Ask], list[tuple[str, asyncio.Future[Ranked]]]] = defaultdict(list)

    async def of(self, live: Live, user: str, ask: Ask) -> Ranked:
        if (known := live.lists.get(digest(user))) is not None and ask in known:
            return known[ask]
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer)
        self._waiting[live, ask].append((user, answer := loop.create_future()))
        if not _has_room_for_new(live, ask, found := await answer):
            return found
        edition, model = live.items.edition, await live.with_new_items()
        found = _ranked(model, live.people([user], model), live.items.filters(ask.selection, model.data), ask)[0]
        return _remember(live, user, ask, found, is_whole=True) if edition == live.items.edition else found

    def _answer(self) -> None:
        waiting, self._waiting = self._waiting, defaultdict(list)
        for (live, ask), asked in waiting.items():
            answers = [(user, answer) for user, answer in asked if not answer.done()]
            try:
                found = _for_users(live, [user for user, _ in answers], ask)
            except Exception as error:  # each request reports it
                for _, answer in answers:
                    answer.set_exception(error)
            else:
                for user, answer in answers:
                    answer.set_result(found[user])


def _for_users(live: Live, users: list[str], ask: Ask) -> dict[str, Ranked]:
    """Those with events in the store are scored apart, since the others' histories are the model's own."""
    found: dict[str, Ranked] = {}
    groups: dict[bool, list[str]] = defaultdict(list)
    for user in dict.fromkeys(users):
        if live.is_stranger(user) and ask in live.lists.get(SOMEONE, ()):
            found[user] = live.lists[SOMEONE][ask]
        else:
            groups[live.has_events(user)].append(user)
    for group in groups.values():
        lists = _ranked(live.model, live.people(group), live.items.filters(ask.selection), ask)
        found |= {user: _remember(live, user, ask, one) for user, one in zip(group, lists, strict=True)}
    return found


def _has_room_for_new(live: Live, ask: Ask, found: Ranked) -> bool:
    if not live.model.data.has_rows or not live.items.inserted(ask.selection.categories):
        return False
    filters = live.items.filters(ask.selection)
    return filters.seen != "only" and (len(found.items) < ask.n or bool(filters.rules.new_items))


def _remember(live: Live, user: str, ask: Ask, found: Ranked, is_whole: bool = False) -> Ranked:
    """Strangers share one entry, so that they can't crowd out the rest."""
    is_stranger = live.is_stranger(user)
    is_kept = not is_stranger if is_whole else is_stranger or not _has_room_for_new(live, ask, found)
    if is_kept and ask.n <= LONGEST_REMEMBERED and not ask.reasons:
        if len(live.lists) >= USERS_REMEMBERED:
            live.lists.clear()
        known = live.lists.setdefault(SOMEONE if is_stranger else digest(user), {})
        if len(known) >= LISTS_A_USER:
            del known[next(iter(known))]
        known[ask] = found
    return found


def _ranked(model: Model, people: Histories, filters: Filters, ask: Ask) -> list[Ranked]:
    items, scores, slots = finished_lists(model, model.ranker, people, min(ask.n, len(model.data.items)), filters)
    listed, reasons = items >= 0, np.empty(items.shape, object)
    if ask.reasons:
        pairs = listed.nonzero()[0], items[listed]
        reasons[listed] = reasons_by_slot(model, model.ranker, people, *pairs, slots[listed], filters)
    return [
        Ranked(items[row, kept], scores[row, kept], reasons[row, kept] if ask.reasons else None)
        for row, kept in enumerate(listed)
    ]


async def neighbours(live: Live, item: str, ask: Ask) -> Ranked:
    place, model = live.items.places.get(item, UNKNOWN), live.model
    found = Ranked(np.empty(0, np.int32), np.empty(0, np.float32))
    if 0 <= place < len(model.data.items) and similar.directions(model)[place].any():
        found = Ranked(*similar.neighbours(model, place, ask.n, live.items.filters(ask.selection).allowed))
    if model.data.has_rows and (live.items.is_inserted(place) or (place >= 0 and _has_room_for_new(live, ask, found))):
        model = await live.with_new_items()
        filters = live.items.filters(ask.selection, model.data)
    else:
        filters = live.items.filters(ask.selection)
    if not 0 <= place < len(model.data.items):
        return found
    if not model.data.item_counts[place]:
        return Ranked(*new_items.alike_by_terms(model.data, place, ask.n, filters.allowed | filters.new))
    items, cosines = new_items.with_new(model.data, place, found.items, found.scores, ask.n, filters)
    is_still_offered = filters.passing[items] | filters.new[items]  # one may have been hidden during the wait
    return Ranked(items, cosines).take(is_still_offered)


async def for_session(live: Live, entries: list[SessionFeedback], user: str | None, ask: Ask) -> Ranked:
    """Inserted items take part where the basket holds one, or the list would be short without them."""
    found = _completed(live, live.model, live.items.filters(ask.selection), entries, user, ask)
    holds_new = any(live.items.is_inserted(live.items.places.get(one.item_id, UNKNOWN)) for one in entries)
    is_short = len(found.items) < ask.n and live.items.inserted(ask.selection.categories)
    if not live.model.data.has_rows or not (holds_new or is_short):
        return found
    model = await live.with_new_items()
    return _completed(live, model, live.items.filters(ask.selection, model.data), entries, user, ask)


def _completed(
    live: Live, model: Model, filters: Filters, entries: list[SessionFeedback], user: str | None, ask: Ask
) -> Ranked:
    """An item that was only shown, or was disliked, says nothing of the basket, and is not offered either."""
    count = len(model.data.items)
    places = np.array([live.items.places.get(one.item_id, count) for one in entries], np.int32)
    liked = np.array([live.meaning.is_liking(one.feedback_type, one.value or 0) for one in entries], bool)
    basket, barred = np.unique(places[liked & (places < count)]), places[~liked]
    if user and live.has_events(user):
        barred = np.append(barred, live.people([user], model).rejected.item)
    if len(barred):
        filters = filters.within(~np.isin(np.arange(count), barred), "They passed it over.")
    if not model.data.has_rows:  # no baskets were learned on Spark
        values = np.full(len(basket), model.rating.highest if model.rating else 1, np.float32)
        return _ranked(model, Histories.given(model.data, Events(basket, basket, values)), filters, ask)[0]
    found = completed(model, basket, live.trained_place(user) if user else UNKNOWN, min(ask.n, count), filters)
    ranked = Ranked(found.picks.items[0], found.picks.scores[0]).take(found.picks.items[0] >= 0)
    return ranked._replace(reasons=found.reasons(model, filters)) if ask.reasons else ranked


def warm_up(live: Live) -> None:
    """Does what no request should wait for: compiling, the scorers' tables, and the usual list of the latest users."""
    model, data = live.model, live.model.data
    user, item = int(np.argmax(data.user_counts)), int(np.argmax(data.item_counts))
    trained = model.histories([user])
    edited = trained.edited({item: live.meaning.scale[1]})
    for person in (trained, model.histories([UNKNOWN]), edited):
        for ask in (Ask(10), Ask(10, Selection(seen=True), data.has_rows)):
            _ranked(model, person, live.items.filters(ask.selection), ask)
    similar.directions(model)
    basket = [SessionFeedback.model_construct(item_id=live.items.ids[item])]
    _completed(live, model, live.items.filters(Selection()), basket, live.users[user], Ask(10))
    activity = data.user_counts if data.last_times is None else data.last_times[:-1]
    users, until = np.argsort(-activity, kind="stable")[: USERS_REMEMBERED // 2], time.monotonic() + WARMING
    for start in range(0, len(users), USERS_WARMED_AT_ONCE):
        if time.monotonic() < until:
            _for_users(live, live.users[users[start : start + USERS_WARMED_AT_ONCE]].to_list(), Ask(10))
