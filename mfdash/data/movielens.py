"""MovieLens, fetched from its publisher. We pass none of it on."""

from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from ssl import SSLCertVerificationError, SSLError
from urllib.error import HTTPError, URLError
from urllib.request import urlopen

from mfdash.data.source import Upload
from mfdash.errors import InputError

PUBLISHER = "https://files.grouplens.org/datasets/movielens"
LICENCE = (
    "MovieLens belongs to GroupLens Research at the University of Minnesota. It is for research: commercial use needs "
    "their permission, and publications must cite Harper and Konstan (2015)."
)
_PATIENCE_SECONDS, _PART, _MOST_BYTES = 15, 1 << 16, 50_000_000


@dataclass(frozen=True)
class Edition:
    title: str
    about: str
    terms: str  # the path of its full licence


EDITIONS = {
    "ml-latest-small": Edition("MovieLens small", "100,000 ratings, titles and genres", "ml-latest-small-README.html"),
    "ml-100k": Edition("MovieLens 100K", "The classic of 1998, with user attributes", "ml-100k-README.txt"),
    "ml-1m": Edition("MovieLens 1M", "A million ratings, with user attributes", "ml-1m-README.txt"),
}


def download(name: str, progress: Callable[[float], None] = lambda share: None) -> Upload:
    """The zip of one of EDITIONS, ready for `read`. `progress` hears the share that has arrived."""
    if name not in EDITIONS:
        raise InputError(f"There is no MovieLens edition {name!r}. Choose from: {', '.join(EDITIONS)}.")
    address, content = f"{PUBLISHER}/{name}.zip", bytearray()
    by_hand = f"Try again, or fetch {address} yourself and upload the zip."
    try:
        with urlopen(address, timeout=_PATIENCE_SECONDS) as response:
            size = response.length or 0
            while len(content) <= _MOST_BYTES and (part := response.read1(_PART)):
                content += part
                progress(len(content) / size if size else 0)
    except HTTPError as error:
        raise InputError(f"GroupLens answered with error {error.code}. {by_hand}") from error
    except (OSError, HTTPException) as error:
        raise InputError(f"Could not reach GroupLens: {_cause(error)}. {by_hand}") from error
    if len(content) > _MOST_BYTES or len(content) < size or not content.startswith(b"PK"):
        raise InputError(f"The download broke off, or what arrived is not MovieLens. {by_hand}")
    return Upload(f"{name}.zip", bytes(content))


def _cause(error: Exception) -> str:
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, SSLCertVerificationError):
        return f"its certificate was not accepted ({reason.verify_message})"
    if isinstance(reason, SSLError):
        return f"the secure connection failed ({reason.reason})"
    return "it did not answer in time" if isinstance(reason, TimeoutError) else "this computer may be offline"
