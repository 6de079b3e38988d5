"""Evidence in one rater's own rows. Each figure is judged against the other raters of the same data."""

import numpy as np
from scipy import special

from mfdash.inspect.trust.consensus import Consensus, Sign, ramp

BURST = 20  # ratings in a row
BURST_PACE = 15  # seconds a rating; anything slower is no burst
CIRCUMSTANTIAL = 0.7  # the most that a sign can weigh, if honest raters show it too


def constant(crowd: Consensus) -> Sign:
    counts, tally = crowd.data.user_counts, crowd.tally
    order = np.argsort(tally.repeats, kind="stable")  # so that each user's commonest level is written last
    same, level = np.zeros(len(counts), int), np.zeros(len(counts))
    same[tally.user[order]], level[tally.user[order]] = tally.repeats[order], tally.levels[tally.level[order]]
    share = same / np.maximum(counts, 1)
    habitual = np.quantile(share[crowd.judged], 0.9) if crowd.judged.any() else 1
    chance = special.bdtrc(same - 1, counts, habitual)
    strength = ramp(-np.log10(chance + 1e-300), 2, 4) * ramp(share, 0.7, 0.85, most=1) * crowd.judged
    return Sign("constant ratings", strength, lambda u: f"{same[u]:,} of their {counts[u]:,} ratings are {level[u]:g}")


def erratic(crowd: Consensus) -> Sign:
    """Widely scattered, and unrelated or opposed to what others say. Strong tastes alone make only the first."""
    own, others = crowd.centred(crowd.data.value), crowd.centred(crowd.others)
    spreads = np.sqrt(crowd.mean_by_user(own**2) * crowd.mean_by_user(others**2))
    agreement = crowd.mean_by_user(own * others) / (spreads + 1e-12)
    wide, apart = crowd.unusual(crowd.scatter), -crowd.unusual(np.arctanh(np.clip(agreement, -0.99, 0.99)))
    strength = ramp(np.minimum(wide, 4) + apart, 3, 5.5) + ramp(_evenness(crowd), 2, 7, most=0.8)
    strength *= ramp(np.minimum(wide, apart), -0.5, 0.5, most=1)
    usual = np.median(crowd.scatter[crowd.judged]) if crowd.judged.any() else 0

    def describe(user: int) -> str:
        return (
            f"their ratings stray {crowd.scatter[user]:.1f} from other people's, where {usual:.1f} is usual, "
            f"with a correlation of {agreement[user]:.2f}"
        )

    return Sign("random ratings", strength, describe)


def _evenness(crowd: Consensus) -> np.ndarray:
    """The log of how much better a die explains each user's use of the scale than the habits of other raters do."""
    counts, tally = crowd.data.user_counts, crowd.tally
    shares = (np.bincount(tally.level, tally.repeats) / len(crowd.data))[tally.level]

    def habitual(likeness: float) -> np.ndarray:  # Dirichlet-multinomial
        cells = special.gammaln(tally.repeats + likeness * shares) - special.gammaln(likeness * shares)
        return (
            np.bincount(tally.user, cells, len(counts)) + special.gammaln(likeness) - special.gammaln(counts + likeness)
        )

    return -counts * np.log(len(tally.levels)) - max(map(habitual, (2, 5, 12, 30)), key=np.sum)


def obscure(crowd: Consensus) -> Sign:
    """A script that fills a profile from the catalogue at random picks items that few people have."""
    fame = crowd.mean_by_user(np.log(np.maximum(crowd.data.item_counts, 1), dtype=np.float32)[crowd.data.item])
    usual = np.exp(np.median(fame[crowd.judged])) if crowd.judged.any() else 0

    def describe(user: int) -> str:
        return f"their typical item has {np.exp(fame[user]):,.0f} ratings, where {usual:,.0f} is usual"

    return Sign("odd choice of items", ramp(-crowd.unusual(fame), 2, 5, CIRCUMSTANTIAL), describe)


def burst(crowd: Consensus) -> Sign:
    """On some sites everyone rates in one sitting, so speed counts only as far as it is rare."""
    data, pace = crowd.data, np.full(len(crowd.data.users), np.inf)
    if data.time is not None and len(data) >= BURST:
        within = np.flatnonzero(data.user[BURST - 1 :] == data.user[: 1 - BURST])
        np.minimum.at(pace, data.user[within], (data.time[within + BURST - 1] - data.time[within]) / (BURST - 1))
    paces = np.sort(pace[data.user_counts >= BURST])
    as_fast = np.maximum(np.searchsorted(paces, 2 * pace + 1), 1) / max(1, len(paces))
    strength = ramp(-np.log10(as_fast), 1, 2.3, most=1) * (pace <= BURST_PACE)
    return Sign(
        "a burst", strength, lambda user: f"they gave {BURST} ratings in {pace[user] * (BURST - 1):,.0f} seconds"
    )
