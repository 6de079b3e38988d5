"""Who has agreed to be mailed, where an attribute such as Shopify's "Accepts Marketing" says."""

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.ids import among
from mfdash.data.reading.vocabulary.marks import FLAGS
from mfdash.data.reading.vocabulary.names import fits
from mfdash.data.tags import Tags


def is_consent(attribute: str) -> bool:
    """Whether it says if a user may be mailed, as "Accepts Marketing: no" does."""
    return fits(attribute.partition(": ")[0], "consent")


def are_answers(tags: Tags) -> np.ndarray:
    return np.array([is_consent(name) for name in tags.names], bool)


def willing_users(data: Dataset) -> pd.Index | None:
    """Those who said yes to all that they were asked. None where the data does not say."""
    tags = data.user_tags
    if not (is_answer := are_answers(tags)).any():
        return None
    is_yes = np.array([FLAGS.get(name.partition(": ")[2].lower(), False) for name in tags.names])
    agreed, refused = (tags.owner[(is_answer & said)[tags.tag]] for said in (is_yes, ~is_yes))
    return data.users[np.setdiff1d(agreed, refused)]


def recipients(data: Dataset) -> np.ndarray:
    """A mask of those whom a mail goes to, where nobody is named."""
    willing = willing_users(data)
    return (data.user_counts > 0) & (True if willing is None else among(data.users, willing))
