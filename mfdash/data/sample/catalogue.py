"""The invented shop's products, and what is planted in each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

FIRST_DAY = np.datetime64("2023-12-01")
DAYS = 366  # so the log ends as Christmas rises and Halloween fades

# Every collection has each of these products.
DEPARTMENTS = {
    "Kitchen": "Teapot, Tea Cosy, Cake Stand, Cake Slice, Frying Pan, Spatula, Mug, Coaster",
    "Home": "Lamp, Lampshade, Cushion, Cushion Cover, Lantern, Tea Lights, Vase, Dried Flowers",
    "Toys": "Train, Train Track, Doll, Doll's Cot, Kite, Kite Line, Easel, Paint Set",
    "Pantry": "Coffee, Loose Tea, Granola, Honey, Olive Oil, Biscuits, Marmalade, Cocoa",
    "Bath": "Soap, Shampoo, Toothpaste, Hand Cream, Bath Salts, Razor Blades, Lip Balm, Sponge",
    "Books": ", ".join(f"{series} Book {part}" for series in ("Mysteries", "Voyages") for part in range(1, 5)),
    "Garden": "Trowel, Watering Can, Deckchair, Parasol, Seed Tray, Hammock, Bird Bath, Planter",
    "Stationery": "Notebook, Pencil Case, Satchel, Ruler, Diary, Fountain Pen, Folder, Lunch Box",
    "Halloween": "Pumpkin, Witch's Hat, Cobwebs, Mask, Cauldron, Bat Garland, Skeleton, Treat Bag",
    "Christmas": "Baubles, Wreath, Stocking, Crackers, Tree Star, Advent Calendar, Gift Wrap, Fairy Lights",
}
PAIRED = ("Kitchen", "Home", "Toys")  # each odd product goes with the one after it
CYCLES = {"Pantry": (14, 28, 14, 42), "Bath": (28, 42, 56, 28)}  # in days
# The day of the peak, and the days that demand takes to fall to 60% of it.
SEASONS = {
    "Garden": ("2024-06-15", 45),
    "Stationery": ("2024-09-01", 20),
    "Halloween": ("2024-10-28", 12),
    "Christmas": ("2024-12-10", 16),
}
OFF_SEASON, HIGH_SEASON = 0.15, 4.0  # times the usual demand
LAUNCHED_SHARE, LAUNCH_BOOST, LAUNCH_HALF_LIFE = 0.25, 6.0, 14
PRODUCTS = 8  # in a department
PARTS = 4  # of a series of books

_COLLECTIONS = (
    "Harbour Meadow Regency Nordic Orchard Coastal Highland Willow Amber Juniper Polka Woodland Vintage Riviera "
    "Alpine Saffron Heather Marble Copper Indigo Bramble Primrose Tundra Lagoon Ember Fern Pebble Clover Aurora Maple"
)


@dataclass(frozen=True)
class Planted:
    """What the shop's customers do besides buying at random by popularity."""

    tastes: bool = True  # each favours one department and two collections
    seasons: bool = True
    launches: bool = True
    cycles: bool = True
    sequences: bool = True
    baskets: bool = True


@dataclass(frozen=True, eq=False)
class ShopCatalogue:
    """An entry for each item. Days count from FIRST_DAY."""

    department: np.ndarray
    collection: np.ndarray
    popularity: np.ndarray
    price: np.ndarray
    peak: np.ndarray  # the day, or NaN
    season_length: np.ndarray
    launch: np.ndarray  # the day, or NaN
    cycle: np.ndarray  # the days after which a regular buys it again, or 0
    sequel: np.ndarray  # the item that its buyers take in their next order, or -1
    companion: np.ndarray  # the item that its buyers add to the same order, or -1

    @classmethod
    def invent(cls, rng: np.random.Generator, items: int, planted: Planted) -> "ShopCatalogue":
        item = np.arange(items)
        collection, kind = np.divmod(item, len(DEPARTMENTS) * PRODUCTS)
        department, product = np.divmod(kind, PRODUCTS)
        names = np.array(list(DEPARTMENTS))[department]
        peak, length, cycle = np.full(items, np.nan), np.full(items, np.nan), np.zeros(items, int)
        for name, (date, days) in SEASONS.items() if planted.seasons else ():
            peak[names == name], length[names == name] = (np.datetime64(date) - FIRST_DAY).astype(int), days
        for name, cycles in CYCLES.items() if planted.cycles else ():
            cycle[names == name] = np.resize(cycles, PRODUCTS)[product[names == name]]
        has_next, is_paired = item + 1 < items, np.isin(names, PAIRED)
        sequel = (names == "Books") & (product % PARTS < PARTS - 1) & has_next & planted.sequences
        companion = is_paired & (product % 2 == 0) & has_next & planted.baskets
        couple = item // 2  # a pair comes out together
        is_new = (rng.random(items) < LAUNCHED_SHARE)[couple] & is_paired & planted.launches
        launch = np.where(is_new, rng.integers(DAYS // 2, DAYS - 3, items)[couple], np.nan)
        popularity = (rng.permutation(items) + 1 + items / 50) ** -0.8
        price = np.ceil(rng.lognormal(2, 0.6, items)) - 0.05
        following = (np.where(linked, item + 1, -1) for linked in (sequel, companion))
        return cls(
            department, collection, popularity, price.astype(np.float32), peak, length, launch, cycle, *following
        )

    def __len__(self) -> int:
        return len(self.department)

    def demand(self, item: np.ndarray, day: np.ndarray) -> np.ndarray:
        """What seasons and launches multiply these items' popularity by, on these days."""
        from_peak = (day - self.peak[item] + DAYS / 2) % DAYS - DAYS / 2
        season = OFF_SEASON + (HIGH_SEASON - OFF_SEASON) * np.exp(-0.5 * (from_peak / self.season_length[item]) ** 2)
        age = day - self.launch[item]
        novelty = (age >= 0) * (1 + (LAUNCH_BOOST - 1) * np.exp2(-np.abs(age) / LAUNCH_HALF_LIFE))
        return np.nan_to_num(season, nan=1) * np.nan_to_num(novelty, nan=1)

    @property
    def highest_demand(self) -> np.ndarray:
        return np.where(np.isnan(self.peak), 1, HIGH_SEASON) * np.where(np.isnan(self.launch), 1, LAUNCH_BOOST)

    def table(self, ids: pd.Index) -> pd.DataFrame:
        """title, genres, price, and then what was planted, indexed by item."""
        words = pd.Index(_COLLECTIONS.split(), dtype="str")
        edition, word = np.divmod(self.collection, len(words))
        products = pd.Index([name for names in DEPARTMENTS.values() for name in names.split(", ")], dtype="str")
        titles = words[word] + " " + products[np.arange(len(self)) % len(products)]
        columns = {
            "title": titles.where(edition == 0, titles + " No. " + pd.Index(edition + 1).astype("str")),
            "genres": pd.Index(list(DEPARTMENTS), dtype="str")[self.department],
            "price": self.price.astype(np.float64).round(2),
            "peak": FIRST_DAY + self.peak.astype("timedelta64[D]"),
            "launch": FIRST_DAY + self.launch.astype("timedelta64[D]"),
            "cycle": np.where(self.cycle > 0, self.cycle, np.nan),
            "sequel": ids.array.take(self.sequel, allow_fill=True),
            "companion": ids.array.take(self.companion, allow_fill=True),
        }
        return pd.DataFrame(columns, ids.rename("item"))
