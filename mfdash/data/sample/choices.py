"""Who in the sample watches what, and when."""

import numpy as np

from mfdash.data.events import DAY
from mfdash.data.sample.world import GENRES, STYLES, World

FIRST, LAST = 1_514_764_800, 1_735_689_600  # 2018 to 2024
_NICHES = len(GENRES) * STYLES


def history_lengths(rng: np.random.Generator, world: World, total: int) -> np.ndarray:
    """A long tail that sums to `total`. Cheats are busy enough to leave evidence."""
    users, items = len(world.people), len(world.films)
    most = min(items, max(items // 2, 2 * -(-total // users)))
    appetite = np.where(world.truth.cheats == "", rng.lognormal(-0.5, 1, users), rng.uniform(0.8, 1.6, users))
    lengths = np.full(users, max(1, total // users // 6))
    while missing := total - lengths.sum():
        room = appetite * (lengths < most)
        lengths = np.minimum(lengths + rng.multinomial(missing, room / room.sum()), most)
    return lengths


def watched(rng: np.random.Generator, world: World, users: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The distinct items of each user in turn: a niche by taste, then an item in it by popularity."""
    truth, items = world.truth, len(world.films)
    leaning = np.stack([truth.user_factors[users], -truth.user_factors[users]], axis=2).reshape(len(users), -1)
    liking = 1.5 * leaning.repeat(STYLES, axis=1) + rng.standard_normal((len(users), _NICHES))
    liking[truth.cheats[users] != ""] = 0
    by_niche = np.argsort(world.niche, kind="stable")
    targets = [np.flatnonzero(truth.cheats[users] == kind)[:, None] * items + aim for kind, aim in _aims(world)]
    pairs = np.concatenate([aimed.ravel() for aimed in targets])
    finished, lacking, sharpness = [], np.ones(len(users), bool), 1.0
    while lacking.any():
        popularity = world.popularity[by_niche] ** sharpness
        mass = np.bincount(world.niche[by_niche], popularity, _NICHES)
        odds = np.exp(sharpness * liking[lacking]) * mass
        draws = rng.multinomial(3 * lengths[lacking] // 2 + 2, odds / odds.sum(axis=1, keepdims=True))
        owner = np.flatnonzero(lacking).repeat(draws.sum(axis=1))
        niche = np.tile(np.arange(_NICHES), len(draws)).repeat(draws.ravel())
        spot = np.searchsorted(popularity.cumsum(), mass.cumsum()[niche] - rng.random(len(niche)) * mass[niche])
        fresh = np.setdiff1d(_distinct(owner * items + by_niche[spot.clip(max=items - 1)]), pairs, assume_unique=True)
        # Earlier draws stay; the new ones fill what room is left, in random order.
        priority = np.concatenate([pairs // items, fresh // items + rng.uniform(0.1, 0.9, len(fresh))])
        pairs = np.concatenate([pairs, fresh])[np.argsort(priority)]
        owner = pairs // items
        counts = np.bincount(owner, minlength=len(users))
        fits = np.arange(len(pairs)) - (counts.cumsum() - counts)[owner] < lengths[owner]
        lacking &= counts < lengths
        finished.append(pairs[fits & ~lacking[owner]])
        pairs, sharpness = pairs[lacking[owner]], 0.9 * sharpness  # heavy users run out of favourites, and look wider
    return (np.sort(np.concatenate(finished)) % items).astype(np.int32)


def moments(rng: np.random.Generator, world: World, users: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A time for each row: sittings of a few ratings, over months or years. Paid cheats work in one burst."""
    kind = world.truth.cheats[users]
    span = np.minimum(rng.lognormal(6.4, 0.7, len(users)) * DAY, LAST - FIRST - DAY)
    start = FIRST + rng.random(len(users)) * (LAST - FIRST - DAY - span)
    for campaign, share in (("push", 0.55), ("sink", 0.8)):
        start[kind == campaign] = FIRST + share * (LAST - FIRST) + rng.random((kind == campaign).sum()) * 3 * DAY
    hurried = np.isin(kind, ("push", "sink", "burst"))
    sittings = np.where(hurried, 1, 1 + lengths // 3)
    owner = np.arange(len(users)).repeat(lengths)
    begins = start.repeat(sittings) + rng.random(sittings.sum()) * np.where(hurried, 0, span).repeat(sittings)
    sitting = (sittings.cumsum() - sittings)[owner] + rng.integers(sittings[owner])
    duration = np.where(hurried, np.minimum(3 * lengths, DAY), 1200)
    return (begins[sitting] + rng.random(len(owner)) * duration[owner]).astype(np.int64)


def _aims(world: World) -> list[tuple[str, np.ndarray]]:
    return [("push", world.truth.pushed), ("sink", world.truth.sunk)]


def _distinct(numbers: np.ndarray) -> np.ndarray:
    numbers.sort()  # several times faster than the hash table of np.unique
    return numbers[np.diff(numbers, prepend=-1) > 0]
