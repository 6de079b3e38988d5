"""Invented films and people, and the parameters that decide how they rate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# Each taste runs from one genre to another.
TASTES = (
    ("Action", "Drama"),
    ("Horror", "Family"),
    ("Sci-Fi", "Romance"),
    ("Comedy", "War"),
    ("Crime", "Musical"),
    ("Fantasy", "Documentary"),
)
GENRES = tuple(genre for ends in TASTES for genre in ends)
PERIODS = 12
STYLES = 4  # within a genre: films of one style are watched by the same people, but rated no differently
CHEATS = ("push", "sink", "constant", "random", "burst")

_NOUNS = (
    "Strike Pursuit Mercenary Showdown Getaway Ambush Convoy Takedown",
    "Inheritance Confession Widow Homecoming Verdict Promise Orchard Farewell",
    "Haunting Crypt Curse Seance Nightmare Cellar Ghoul Scream",
    "Puppy Treehouse Picnic Pony Snowman Kite Duckling Sleepover",
    "Orbit Android Nebula Starship Signal Wormhole Colony Clone",
    "Kiss Courtship Valentine Sweetheart Embrace Honeymoon Proposal Crush",
    "Mix-Up Prank Roommate Fiasco Blunder Goofball Shenanigan Hangover",
    "Battalion Trench Siege Armistice Regiment Garrison Frontline Airlift",
    "Heist Alibi Informant Racket Detective Ransom Swindle Stakeout",
    "Serenade Chorus Cabaret Encore Melody Waltz Overture Showtune",
    "Dragon Wizard Amulet Kingdom Spell Griffin Prophecy Goblin",
    "Glacier Migration Archive Reef Harvest Expedition Census Rainforest",
)
_ADJECTIVES = (
    "Last Silent Crimson Hidden Golden Broken Midnight Distant Little Endless Forgotten Restless Northern Secret "
    "Burning Frozen Second Wandering Hollow Bright Unlikely Velvet Iron Paper Sudden Lonely Wild Patient Silver Great"
)
_PLACES = (
    "Ashford Brightwater Coldharbour Dunmore Eastwick Foxhollow Greymoor Highgate Ivydale Juniper Kestrel Larkspur "
    "Marlow Nettlebed Oakhaven Pinecrest Quarrytown Redfern Saltmarsh Thornbury"
)
_OCCUPATIONS = ("artist", "engineer", "nurse", "shopkeeper", "student", "teacher")
_REGIONS = ("east", "north", "south", "west")


@dataclass(frozen=True, eq=False)
class Truth:
    """What was planted, in stars. Arrays follow the order of the data set's `users` and `items`.

    An honest rating is this, rounded to half a star and kept within 0.5 to 5:

        mean + user_bias + user_drift * dev + item_bias + item_drift[item, period]
             + item_factors . (user_factors + taste_drift * dev) + user_noise * a standard normal draw

    with dev = sign(d) |d|^0.4 for d days since the user's mean date, and PERIODS equal periods from 2018 to 2024.
    """

    mean: float
    tastes: tuple[tuple[str, str], ...]  # for each factor, the genres at its positive and its negative end
    user_factors: np.ndarray
    item_factors: np.ndarray
    user_bias: np.ndarray
    item_bias: np.ndarray
    item_drift: np.ndarray
    user_drift: np.ndarray
    taste_drift: np.ndarray
    attribute_factors: np.ndarray  # the part of user_factors that comes from age and occupation; region has no effect
    attribute_bias: np.ndarray  # likewise for user_bias
    user_noise: np.ndarray
    cheats: np.ndarray  # for each user: one of CHEATS, or "" for an honest rater
    pushed: np.ndarray  # the items that the "push" cheats give 5 stars
    sunk: np.ndarray  # the items that the "sink" cheats give half a star


@dataclass(frozen=True, eq=False)
class World:
    truth: Truth
    films: pd.DataFrame  # item, title, genres
    people: pd.DataFrame  # user, age, occupation, region
    niche: np.ndarray  # each item's main genre and style, as genre * STYLES + style
    popularity: np.ndarray


def invent(rng: np.random.Generator, users: int, items: int, cheats: int) -> World:
    def normal(spread: float, *shape: int) -> np.ndarray:
        return spread * rng.standard_normal(shape, np.float32)

    ends = np.kron(np.eye(len(TASTES), dtype=np.float32), np.array([[1], [-1]], np.float32))  # genres x tastes
    main, second = rng.integers(len(GENRES), size=(2, items))
    has_second = (rng.random(items) < 0.5) & (main // 2 != second // 2)
    item_factors = ends[main] + 0.6 * has_second[:, None] * ends[second] + normal(0.15, items, len(TASTES))
    popularity = (rng.permutation(items) + 1 + items / 200) ** -1.15
    item_bias = normal(0.35, items) + 0.1 * (np.log(popularity) - np.average(np.log(popularity), weights=popularity))
    walk = normal(0.15, items, PERIODS).cumsum(axis=1)

    age = np.clip(np.round(rng.lognormal(3.55, 0.36, users)), 14, 85).astype(int)
    occupation = rng.integers(len(_OCCUPATIONS), size=users)
    maturity = (np.log(age) - 3.55) / 0.36
    attribute_factors = normal(0.25, len(_OCCUPATIONS), len(TASTES))[occupation]
    attribute_factors[:, :2] -= 0.25 * maturity[:, None]  # the young lean to action and horror
    attribute_bias = np.linspace(-0.25, 0.25, len(_OCCUPATIONS))[occupation] + 0.1 * maturity
    kinds = np.full(users, "", "U8")
    kinds[rng.choice(users, cheats, replace=False)] = np.resize(CHEATS, cheats)
    known = np.argsort(-popularity)[items // 20 : items // 4]
    by_quality, targets = known[np.argsort(item_bias[known])], min(5, len(known) // 4)

    truth = Truth(
        mean=3.3,
        tastes=TASTES,
        user_factors=attribute_factors + normal(1, users, len(TASTES)) * np.linspace(0.6, 0.4, len(TASTES), dtype="f"),
        item_factors=item_factors.astype(np.float32),
        user_bias=(attribute_bias + normal(0.3, users)).astype(np.float32),
        item_bias=item_bias.astype(np.float32),
        item_drift=walk - walk.mean(axis=1, keepdims=True),
        user_drift=normal(0.025, users),
        taste_drift=normal(0.018, users, len(TASTES)),
        attribute_factors=attribute_factors,
        attribute_bias=attribute_bias.astype(np.float32),
        user_noise=0.45 * np.exp(normal(0.3, users).clip(-0.7, 0.7)),
        cheats=kinds,
        pushed=by_quality[:targets],
        sunk=by_quality[::-1][:targets],
    )
    names = pd.Index(GENRES, dtype="str")
    genres = names[main].where(~has_second, names[main] + "|" + names[second])
    films = pd.DataFrame({"item": _ids(items), "title": _titles(rng, main), "genres": genres})
    people = pd.DataFrame({"user": _ids(users), "age": age, "occupation": np.array(_OCCUPATIONS)[occupation]})
    people["region"] = rng.choice(_REGIONS, users)
    return World(truth, films, people, main * STYLES + rng.integers(STYLES, size=items), popularity)


def _ids(count: int) -> pd.Index:
    return pd.RangeIndex(1, count + 1).astype("str")


def _titles(rng: np.random.Generator, genre: np.ndarray) -> pd.Series:
    """Distinct titles that give their genre away, such as "The Hollow Crypt (1994)"."""

    def pick(words: str) -> pd.Series:
        return pd.Series(rng.choice(words.split(), len(genre)), dtype="str")

    nouns = np.array([words.split() for words in _NOUNS])
    noun = pd.Series(nouns[genre, rng.integers(nouns.shape[1], size=len(genre))], dtype="str")
    names = ("The " + pick(_ADJECTIVES) + " " + noun).where(rng.random(len(genre)) < 0.6, noun + " of " + pick(_PLACES))
    part = names.groupby(names).cumcount() + 1
    names = names.where(part == 1, names + " " + part.astype("str"))
    return names + " (" + pd.Series(rng.integers(1965, 2018, len(genre))).astype("str") + ")"
