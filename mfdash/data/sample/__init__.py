"""The built-in sample: invented films and raters, generated from a seed, with the truth that was planted in them."""

from mfdash.data.sample.ratings import Sample, generate

__all__ = ["Sample", "generate"]
