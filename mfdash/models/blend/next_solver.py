"""Learns the next factors: from every point of every history, to tell the basket that came next from other items.

    e_i = unit(own_i + the sum of its terms' vectors)      h = 12 unit(sum over memories m of W_m sum_j w_mj e_j)

The loss is the softmax of h . e_i against negatives that a batch shares. They are drawn by popularity^LEAN, so h . e_i
is what the history adds to that. Adam moves only the rows that a batch touched, however large the catalogue.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.compiled import dot, kernel, scramble
from mfdash.data.interactions import Interactions
from mfdash.models.blend.profiles import MEMORY_DECAYS
from mfdash.models.learner import Epoch
from mfdash.models.topn import SparseRows

FACTORS = 64
LENGTH = 12.0
LEAN = 0.5
NEGATIVES = 512
DROPOUT = 0.3
STEP = 0.012  # it falls to zero over the last half
MIXER_STEP = 0.15  # of that
WEIGHT_DECAY = 0.2
BATCH = 2048  # baskets to predict
FEWEST_BATCHES, FEWEST_WARM_BATCHES = 40, 8
STEPS_FOR_A_FULL_MOVE = 500
SHARDS = 2  # of a batch; fixed, so that sums keep one order on any number of threads
STRETCH = 32  # a long history is learned in stretches of this many baskets, ...
CONTEXT = 100  # ... each of which also reads this many before it


class WarmStart(NamedTuple):
    """Factors that go on learning, from the baskets that they have not seen."""

    factors: np.ndarray
    mixer: np.ndarray
    is_new: np.ndarray  # a mask of the rows: for each person, some at the end


def solve(
    rows: Interactions,
    terms: sparse.csr_array,
    epochs: int,
    most_steps: int,
    seed: int,
    start: WarmStart | None = None,
) -> Iterator[Epoch[tuple[np.ndarray, np.ndarray]]]:
    """Yields the item vectors and the stacked W. An epoch predicts `most_steps` baskets at most, drawn afresh."""
    rng, items, item = np.random.default_rng(seed), terms.shape[0], rows.item
    baskets, stretches = _stretches(rows.indptr, rows.time)
    if start:
        new = np.flatnonzero(np.append(start.is_new[baskets[:-1]], True))
        stretches[:, 1] = new[np.searchsorted(new, stretches[:, 1])]
        stretches = stretches[stretches[:, 1] < stretches[:, 2]]
    steps = stretches[:, 2] - stretches[:, 1]
    chances = np.cumsum(np.bincount(item, minlength=items) ** LEAN)
    content = tuple(SparseRows.of(terms))
    # Each table holds the weights, then Adam's two moments.
    own, words, mixer = (
        np.zeros((size, 3, FACTORS), np.float32) for size in (items, terms.shape[1], len(MEMORY_DECAYS) * FACTORS)
    )
    for table in own, words:
        table[:, 0] = 0.05 * rng.standard_normal((len(table), FACTORS), np.float32)
    mixer[:, 0] = np.tile(np.eye(FACTORS), (len(MEMORY_DECAYS), 1)) * 0.3
    most_steps = min(most_steps, int(steps.sum()))
    fewest, first_step = FEWEST_BATCHES, STEP
    if start:
        known = np.flatnonzero(start.factors.any(axis=1))
        own[known, 0], mixer[:, 0] = start.factors[known], start.mixer
        # Adam moves as far for one basket as for a thousand, so a few would only add noise.
        fewest, first_step = FEWEST_WARM_BATCHES, STEP * min(1, most_steps / STEPS_FOR_A_FULL_MOVE)
    batches = max(-(-most_steps // BATCH), min(fewest, len(stretches) // 16), 1)
    slots, done = np.full(items, -1, np.int32), 0

    def weights() -> tuple[np.ndarray, np.ndarray]:
        return _embed(np.arange(items, dtype=np.int32), own, words, content)[0], mixer[:, 0].copy()

    for _ in range(epochs):
        order = rng.permutation(len(stretches))
        shuffled, passed = stretches[order], np.append(0, np.cumsum(steps[order]))
        bounds = np.searchsorted(passed, np.linspace(0, most_steps, batches * SHARDS + 1))
        loss = 0.0
        for batch in range(batches):
            cuts = bounds[batch * SHARDS : (batch + 1) * SHARDS + 1]
            drawn = np.searchsorted(chances, rng.random(NEGATIVES) * chances[-1], "right")
            drawn, draws = np.unique(drawn, return_counts=True)
            touched = _touch(drawn, shuffled[cuts[0] : cuts[-1]], baskets, item, slots)
            vectors, lengths = _embed(touched, own, words, content)
            arguments = shuffled, baskets, item, slots, vectors, draws, mixer[:, 0].copy(), rng.integers(2**62)
            losses, by_item, by_mixer = zip(*parallel.over(cuts, _gradients, *arguments), strict=True)
            done += 1
            step = first_step * min(1, 2 * (1 - (done - 1) / (epochs * batches)))
            _descend(touched, vectors, lengths, by_item, by_mixer, (own, words, mixer), content, step, done)
            slots[touched] = -1
            loss += sum(losses)
        yield Epoch(weights, loss / max(passed[bounds[-1]], 1), sampled=True)


@kernel
def _stretches(indptr: np.ndarray, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row at which each basket begins; and for each stretch its first basket to read, to predict, and its end."""
    baskets, count = np.empty(len(time) + 1, np.int64), 0
    stretches, found = np.empty((len(indptr) + len(time) // STRETCH, 3), np.int64), 0
    for person in range(len(indptr) - 1):
        first = count
        for row in range(indptr[person], indptr[person + 1]):
            if row == indptr[person] or time[row] != time[row - 1]:
                baskets[count] = row
                count += 1
        for end in range(count, first + 1, -STRETCH):
            begin = max(first + 1, end - STRETCH)
            stretches[found, 0], stretches[found, 1], stretches[found, 2] = max(first, begin - CONTEXT), begin, end
            found += 1
    baskets[count] = len(time)
    return baskets[: count + 1], stretches[:found]


@kernel
def _touch(
    drawn: np.ndarray, stretches: np.ndarray, baskets: np.ndarray, item: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """Give a slot to each item of a batch, the negatives first."""
    touched, count = np.empty(len(slots), np.int32), len(drawn)
    for slot in range(count):
        touched[slot], slots[drawn[slot]] = drawn[slot], slot
    for stretch in stretches:
        for one in item[baskets[stretch[0]] : baskets[stretch[2]]]:
            if slots[one] < 0:
                touched[count], slots[one] = one, count
                count += 1
    return touched[:count]


@kernel
def _embed(items: np.ndarray, own: np.ndarray, words: np.ndarray, content: tuple) -> tuple[np.ndarray, np.ndarray]:
    indptr, term, weight = content
    vectors, lengths = np.empty((len(items), FACTORS), np.float32), np.empty(len(items), np.float32)
    for slot, item in enumerate(items):
        vector = vectors[slot]
        for factor in range(FACTORS):
            vector[factor] = own[item, 0, factor]
        for at in range(indptr[item], indptr[item + 1]):
            _add(vector, weight[at], words[term[at], 0])
        lengths[slot] = np.sqrt(dot(vector, vector)) + np.float32(1e-12)
        for factor in range(FACTORS):
            vector[factor] /= lengths[slot]
    return vectors, lengths


@kernel
def _add(total: np.ndarray, weight: float, vector: np.ndarray) -> None:
    for factor in range(FACTORS):
        total[factor] += np.float32(weight) * vector[factor]


@kernel
def _exp(x: float) -> np.float32:
    """For |x| up to LENGTH, to a thousandth. Unlike the library's, it is vectorised."""
    y = np.float32(x) * np.float32(1 / 64)
    y = np.float32(1) + y * (np.float32(1) + y * (np.float32(1 / 2) + y * (np.float32(1 / 6) + y * np.float32(1 / 24))))
    for _ in range(6):
        y *= y
    return y


@kernel
def _gradients(
    start: int,
    stop: int,
    stretches: np.ndarray,
    baskets: np.ndarray,
    item: np.ndarray,
    slots: np.ndarray,
    vectors: np.ndarray,
    draws: np.ndarray,
    mixer: np.ndarray,
    seed: int,
) -> tuple:
    """The summed loss of some stretches, and its gradients by the batch's item vectors and by W."""
    stretches, negatives = stretches[start:stop], len(draws)
    by_item = np.zeros(vectors.shape, np.float32)
    if not len(stretches):
        return 0.0, by_item, np.zeros(mixer.shape, np.float32)
    masks = np.empty((64, FACTORS), np.float32)
    for at in range(masks.size):
        masks.flat[at] = (scramble(seed + at) % np.uint64(1000) >= 1000 * DROPOUT) / (1 - DROPOUT)
    states, scales = _remember(stretches, baskets, item, slots, vectors, masks, seed)
    queries = states @ mixer
    shrink = np.empty(len(queries), np.float32)
    for step, query in enumerate(queries):
        shrink[step] = LENGTH / (np.sqrt(dot(query, query)) + 1e-12)
        query *= shrink[step]
    odds = queries @ vectors[:negatives].T
    by_query, counted = np.zeros(queries.shape, np.float32), np.empty(negatives, np.float32)
    loss, step = 0.0, 0
    for stretch in stretches:
        counted[:] = draws  # the person's own items are no negatives
        for one in item[baskets[stretch[0]] : baskets[stretch[2]]]:
            if slots[one] < negatives:
                counted[slots[one]] = 0
        for basket in range(stretch[1], stretch[2]):
            row, rest, pull = odds[step], np.float32(0), np.float32(0)
            for at in range(negatives):
                row[at] = _exp(row[at]) * counted[at]
                rest += row[at]
            size = baskets[basket + 1] - baskets[basket]
            weight = np.float32(size**-0.5)
            for one in item[baskets[basket] : baskets[basket + 1]]:
                own = _exp(dot(queries[step], vectors[slots[one]]))
                loss += np.log1p(rest / own) / size
                pull += weight / (own + rest)
                _add(by_query[step], -weight * rest / (own + rest), vectors[slots[one]])
                _add(by_item[slots[one]], -weight * rest / (own + rest), queries[step])
            row *= pull
            step += 1
    by_query += odds @ vectors[:negatives]
    by_item[:negatives] += odds.T @ queries
    for step, query in enumerate(queries):
        _add(by_query[step], -dot(by_query[step], query) / LENGTH**2, query)
        by_query[step] *= shrink[step]
    _blame(stretches, baskets, item, slots, masks, seed, by_query @ mixer.T, scales, by_item)
    return loss, by_item, states.T @ by_query


@kernel
def _remember(
    stretches: np.ndarray,
    baskets: np.ndarray,
    item: np.ndarray,
    slots: np.ndarray,
    vectors: np.ndarray,
    masks: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The memories before each basket to predict, side by side; and what scaled each to weights of unit length."""
    count, steps = len(MEMORY_DECAYS), (stretches[:, 2] - stretches[:, 1]).sum()
    states, scales = np.empty((steps, count, FACTORS), np.float32), np.empty((steps, count), np.float32)
    memory, mass, news = np.empty((count, FACTORS), np.float32), np.empty(count), np.empty(FACTORS, np.float32)
    step = 0
    for stretch in stretches:
        memory[:], mass[:] = 0, 0
        for basket in range(stretch[0], stretch[2] - 1):
            news[:] = 0
            weight = np.float32((baskets[basket + 1] - baskets[basket]) ** -0.5)
            for row in range(baskets[basket], baskets[basket + 1]):
                vector, mask = vectors[slots[item[row]]], masks[scramble(seed - row) % np.uint64(len(masks))]
                for factor in range(FACTORS):
                    news[factor] += weight * mask[factor] * vector[factor]
            for one in range(count):
                decay = np.float32(MEMORY_DECAYS[one])
                mass[one] = mass[one] * decay**2 + 1
                for factor in range(FACTORS):
                    memory[one, factor] = decay * memory[one, factor] + news[factor]
            if basket + 1 >= stretch[1]:
                for one in range(count):
                    scale = scales[step, one] = np.float32(1 / np.sqrt(mass[one]))
                    for factor in range(FACTORS):
                        states[step, one, factor] = scale * memory[one, factor]
                step += 1
    return states.reshape(steps, count * FACTORS), scales


@kernel
def _blame(
    stretches: np.ndarray,
    baskets: np.ndarray,
    item: np.ndarray,
    slots: np.ndarray,
    masks: np.ndarray,
    seed: int,
    by_state: np.ndarray,
    scales: np.ndarray,
    by_item: np.ndarray,
) -> None:
    """`_remember` backwards."""
    count, step = len(MEMORY_DECAYS), len(scales)
    by_memory, by_news = np.empty((count, FACTORS), np.float32), np.empty(FACTORS, np.float32)
    for stretch in stretches[::-1]:
        by_memory[:] = 0
        for basket in range(stretch[2] - 2, stretch[0] - 1, -1):
            if basket + 1 >= stretch[1]:
                step -= 1
                for one in range(count):
                    _add(by_memory[one], scales[step, one], by_state[step, one * FACTORS : (one + 1) * FACTORS])
            by_news[:] = 0
            for one in range(count):
                decay = np.float32(MEMORY_DECAYS[one])
                for factor in range(FACTORS):
                    by_news[factor] += by_memory[one, factor]
                    by_memory[one, factor] *= decay
            weight = np.float32((baskets[basket + 1] - baskets[basket]) ** -0.5)
            for row in range(baskets[basket], baskets[basket + 1]):
                total, mask = by_item[slots[item[row]]], masks[scramble(seed - row) % np.uint64(len(masks))]
                for factor in range(FACTORS):
                    total[factor] += weight * mask[factor] * by_news[factor]


@kernel
def _descend(
    touched: np.ndarray,
    vectors: np.ndarray,
    lengths: np.ndarray,
    by_item: tuple,
    by_mixer: tuple,
    tables: tuple,
    content: tuple,
    step: float,
    done: int,
) -> None:
    own, words, mixer = tables
    indptr, term, weight = content
    rate, keep = step * np.sqrt(1 - 0.99**done) / (1 - 0.9**done), 1 - step * WEIGHT_DECAY
    by_word, met = np.empty((len(words), FACTORS), np.float32), np.zeros(len(words), np.bool_)
    gradient = np.empty(FACTORS, np.float32)
    for slot, item in enumerate(touched):
        gradient[:] = 0
        for shard in by_item:
            _add(gradient, 1 / lengths[slot], shard[slot])
        _add(gradient, -dot(gradient, vectors[slot]), vectors[slot])
        _adam(own[item], gradient, rate, keep)
        for at in range(indptr[item], indptr[item + 1]):
            if not met[term[at]]:
                met[term[at]], by_word[term[at]] = True, 0
            _add(by_word[term[at]], weight[at], gradient)
    for word in np.flatnonzero(met):
        _adam(words[word], by_word[word], rate, keep)
    for row in range(len(mixer)):
        gradient[:] = 0
        for shard in by_mixer:
            _add(gradient, 1, shard[row])
        _adam(mixer[row], gradient, rate * MIXER_STEP, keep)


@kernel
def _adam(row: np.ndarray, gradient: np.ndarray, rate: float, keep: float) -> None:
    weights, mean, square = row[0], row[1], row[2]
    for factor in range(FACTORS):
        mean[factor] += np.float32(0.1) * (gradient[factor] - mean[factor])
        square[factor] += np.float32(0.01) * (gradient[factor] ** 2 - square[factor])
        move = np.float32(rate) * mean[factor] / np.sqrt(square[factor] + np.float32(1e-12))
        weights[factor] = np.float32(keep) * weights[factor] - move
