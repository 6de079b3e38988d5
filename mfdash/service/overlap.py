"""The events that reach a model twice: through the service, and in the shop's own export."""

from dataclasses import replace

import numpy as np

from mfdash.data.events import Events

SAME_MOMENT = 60  # seconds by which a shop's own log and its call to the service may differ on one event
HOUR = 3600
ZONES = np.arange(-12 * HOUR, 14 * HOUR + 1, HOUR // 4)
WITNESSES = 3  # so many users' events must agree on a zone, and so many times more than on any other
SAMPLED = 10_000


def unlogged(log: Events, events: Events) -> Events:
    """Those for which the log has no event of the same user, item, sign and word, at about the same time.

    An export is often in local time, and does not say so. Where the two show that, these are put on its clock.
    """
    assert log.time is not None and events.time is not None
    start = events.time.min(initial=2**62) + ZONES[0] - HOUR - SAME_MOMENT
    if not len(log := log.take(log.time >= start)):
        return events
    kind = np.unique(np.vstack([_kinds(log), _kinds(events)]), axis=0, return_inverse=True)[1].ravel()
    seconds = np.minimum(np.append(log.time, events.time) - start, 2**33)  # type: ignore[arg-type]
    logged, asked = np.split((kind << 34) + seconds, [len(log)])
    logged.sort()
    zones = _zones(logged, asked, events.user)
    is_logged = np.logical_or.reduce([_is_near(logged, asked + zone) for zone in zones])
    return replace(events, time=events.time + zones[0]).take(~is_logged)


def _zones(logged: np.ndarray, asked: np.ndarray, user: np.ndarray) -> np.ndarray:
    """The seconds by which the log's clock is ahead of UTC: usually, and in the other season. 0 if unclear."""
    if len(np.unique(user)) >= WITNESSES:
        sample = slice(None, None, 1 + len(asked) // SAMPLED)
        users = np.array([len(np.unique(user[sample][_is_near(logged, asked[sample] + zone)])) for zone in ZONES])
        seasons = np.isin(ZONES - ZONES[users.argmax()], (-HOUR, 0, HOUR))
        chance = users[~seasons].max()
        if users.max() >= WITNESSES * max(chance, 1):
            order = np.argsort(-users, kind="stable")
            return ZONES[order[users[order] > chance]]
    return np.zeros(1, np.int64)


def _kinds(rows: Events) -> np.ndarray:
    word = np.full(len(rows), -1) if rows.word is None else rows.word
    return np.column_stack([rows.user, rows.item, np.sign(rows.value).astype(int), word])


def _is_near(logged: np.ndarray, asked: np.ndarray) -> np.ndarray:
    return np.searchsorted(logged, asked + SAME_MOMENT, "right") > np.searchsorted(logged, asked - SAME_MOMENT)
