"""The built-in samples, film ratings and a shop's orders: generated from a seed, with the truth planted in them."""

from mfdash.data.sample.ratings import Sample, generate
from mfdash.data.sample.shop import Shop, generate_shop

__all__ = ["Sample", "Shop", "generate", "generate_shop"]
