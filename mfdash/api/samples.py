"""The built-in samples, at the sizes that the dashboard offers."""

from mfdash.data.dataset import Dataset


def sample(name: str = "films") -> Dataset:
    """The "films" or the "shop"."""
    from mfdash.data.sample import generate, generate_shop  # the first page does not wait for them

    return (generate_shop() if name == "shop" else generate()).data
