"""The forest's kernels: grow one tree, and search all of them.

Both work on `codes`: each point's direction in small integers, with a row of whole blocks.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from mfdash.compiled import admit, dot, kernel, put_best_first, scramble
from mfdash.lanes import prefetch_flat

intrinsic: Any = extending.intrinsic

BLOCK = 32
UNIT = 32_000  # the length of a query or a plane's normal, once it is written in int16
CAUTION = 20  # how much a plane in the way counts against long vectors behind it
PATIENCE = 1 / 12  # of the limit: so many repeats without a gain mean that a neighbourhood is used up
LARGEST_LEAF = 256
TRIES = 4  # pairs drawn before a node that won't split evenly is cut in the middle

# A fork's plane lies halfway between the points `first` and `second`; its children are `child` and `child + 1`.
# A leaf has no child (-1), and holds members[first:second]. `reach` is the largest norm below a node.
NODE = np.dtype([("first", "i4"), ("second", "i4"), ("child", "i4"), ("inverse_gap", "f4"), ("reach", "f4")])


@intrinsic
def _code_dot(_: Any, codes: Any, row: Any, vector: Any) -> Any:
    """codes[row] . vector, a block at a time. On rows this short, numba's own loop spends its time on set-up."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
        width = builder.extract_value(matrix.shape, 1)
        left = builder.gep(matrix.data, [builder.mul(arguments[1], width)])
        right = context.make_array(signature.args[2])(context, builder, arguments[2]).data
        word = ir.IntType(32)
        wide, half = ir.VectorType(word, BLOCK), ir.VectorType(word, BLOCK // 2)
        total = cgutils.alloca_once_value(builder, ir.Constant(half, None))
        with cgutils.for_range_slice(builder, width.type(0), width, width.type(BLOCK)) as (at, _):
            blocks = []
            for data, kind in ((left, codes), (right, vector)):
                block = ir.VectorType(ir.IntType(kind.dtype.bitwidth), BLOCK)
                address = builder.bitcast(builder.gep(data, [at]), block.as_pointer())
                blocks.append(builder.sext(builder.load(address, align=1, typ=block), wide))
            products = builder.mul(*blocks)
            # Adding neighbouring products first is one instruction on x86 and on ARM.
            even, odd = (builder.shuffle_vector(products, products, half(list(range(n, BLOCK, 2)))) for n in (0, 1))
            builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
        name = f"llvm.vector.reduce.add.v{BLOCK // 2}i32"
        add_up = cgutils.get_or_insert_function(builder.module, ir.FunctionType(word, [half]), name)
        return builder.sitofp(builder.call(add_up, [builder.load(total)]), ir.FloatType())

    return types.float32(codes, types.intp, vector), generate


@kernel
def encode(points: np.ndarray, norms: np.ndarray, largest: int, codes: np.ndarray, scales: np.ndarray) -> None:
    """Fill `codes`, and a row of `scales` for each: what makes the code a unit vector, the point's norm, and the most
    that a cosine taken from the code can be off."""
    for row in range(len(points)):
        point = points[row]
        peak = squares = error = np.float32(0)
        for column in range(len(point)):
            peak = max(peak, abs(point[column]))
        if norms[row] == 0:
            scales[row] = 0
            continue
        for column in range(len(point)):
            code = np.rint(point[column] / peak * np.float32(largest))
            codes[row, column] = code
            squares += code * code
        scale = np.float32(1) / np.sqrt(squares)
        for column in range(len(point)):
            error += (np.float32(codes[row, column]) * scale - point[column] / norms[row]) ** 2
        scales[row, 0], scales[row, 1], scales[row, 2] = scale, norms[row], np.sqrt(error) + np.sqrt(len(point)) / UNIT


@kernel
def grow(codes: np.ndarray, scales: np.ndarray, leaf_size: int, seed: int, members: np.ndarray) -> np.ndarray:
    """One tree's nodes, the root first. Fills `members` with the points leaf by leaf, each leaf's in rising order."""
    count = len(codes)
    nodes = np.empty(2 * count, NODE)
    pending = np.empty(count + 1, np.int32)
    normal = np.zeros(codes.shape[1], np.int16)
    sides = np.empty(count, np.uint8)
    spare = np.empty(count, np.int32)
    for at in range(count):
        members[at] = at
    nodes[0].first, nodes[0].second, pending[0] = 0, count, 0
    made, waiting, draws = 1, 1, seed << 32
    while waiting:
        waiting -= 1
        node = nodes[pending[waiting]]
        start, stop = np.int64(node.first), np.int64(node.second)
        size = stop - start
        node.child, node.inverse_gap, node.reach = -1, 0, max(scales[members[start], 1], np.float32(1e-30))
        if size <= leaf_size:
            continue
        # Where norms differ, the long vectors are the likely answers, so the pair is drawn from the longest quarter.
        pool = np.maximum(size // 4, 2) if node.reach > 1.5 * scales[members[start + size // 2], 1] else size
        for _ in range(TRIES):
            draws += 2
            one = np.int64(scramble(draws) % np.uint64(pool))
            other = (one + 1 + np.int64(scramble(draws + 1) % np.uint64(pool - 1))) % pool
            node.first, node.second = members[start + one], members[start + other]
            node.inverse_gap = _bisect(codes, scales, node.first, node.second, normal)
            if node.inverse_gap > 0:
                beyond = _choose_sides(codes, members[start:stop], normal, sides)
                if min(beyond, size - beyond) > size // 16:
                    break
        else:
            node.inverse_gap = 0
            for at in range(size):
                sides[at] = at & 1
        middle = start + _partition(members[start:stop], sides, spare)
        node.child = made
        nodes[made].first, nodes[made].second = start, middle
        nodes[made + 1].first, nodes[made + 1].second = middle, stop
        pending[waiting], pending[waiting + 1] = made + 1, made
        made, waiting = made + 2, waiting + 2
    return nodes[:made].copy()


@kernel
def _bisect(codes: np.ndarray, scales: np.ndarray, first: int, second: int, normal: np.ndarray) -> float:
    """Write the normal of the plane between two directions. Returns one over their distance, or 0 if they agree."""
    squares, one, other = np.float32(0), scales[first, 0], scales[second, 0]
    for column in range(len(normal)):
        step = np.float32(codes[first, column]) * one - np.float32(codes[second, column]) * other
        squares += step * step
    if squares < 1e-10:
        return 0.0
    stretch = np.float32(UNIT / np.sqrt(squares))
    for column in range(len(normal)):
        step = np.float32(codes[first, column]) * one - np.float32(codes[second, column]) * other
        normal[column] = np.int16(step * stretch)
    return float(stretch / UNIT)


@kernel
def _choose_sides(codes: np.ndarray, members: np.ndarray, normal: np.ndarray, sides: np.ndarray) -> int:
    beyond, last = 0, len(members) - 1
    for at in range(len(members)):
        prefetch_flat(codes, members[min(at + 16, last)] * codes.shape[1])
        side = _code_dot(codes, members[at], normal) < np.float32(at & 1)  # points on the plane take turns
        sides[at] = side
        beyond += side
    return beyond


@kernel
def _partition(members: np.ndarray, sides: np.ndarray, spare: np.ndarray) -> int:
    """Move side 0 to the front, keeping the order on each side. No branch: the sides are a coin's toss."""
    kept = moved = np.uint64(0)
    for at in range(len(members)):
        members[kept] = spare[moved] = members[at]
        kept += np.uint64(1) - np.uint64(sides[at])
        moved += np.uint64(sides[at])
    for at in range(np.int64(moved)):
        members[np.int64(kept) + at] = spare[at]
    return int(np.int64(kept))


@kernel
def search(forest: tuple, queries: np.ndarray, limit: int, found: np.ndarray) -> None:
    """Fill `found` with each query's best points among the first `limit` that the leaves offer, repeats included.

    One queue holds the branches not yet taken in all trees. A branch's promise is its reach, divided by
    1 + CAUTION * distance for each plane between it and the query. Codes bound each candidate's score from both
    sides, and only those that may make the list are scored exactly.
    """
    points, codes, scales, nodes, members, ids, trees = forest
    width = codes.shape[1]
    query = np.zeros(width, np.int16)
    seen = np.empty(len(points) // 64 + 1, np.uint64)
    fresh = np.empty(LARGEST_LEAF, np.int32)
    promises, branches = np.empty(len(nodes), np.float32), np.empty(len(nodes), np.int32)
    hopes, finalists = np.empty(len(points), np.float32), np.empty(len(points), np.int32)
    scores = np.empty(found.shape[1], np.float32)
    floor = scores[:1]  # what enough points are sure to score, for a query of length 1
    for row in range(len(queries)):
        exact, best = queries[row], found[row]
        length = np.sqrt(dot(exact, exact))
        stretch = np.float32(UNIT) / length if length > 0 else np.float32(0)
        for column in range(len(exact)):
            query[column] = np.int16(exact[column] * stretch)
        seen[:], scores[:], best[:] = 0, -np.inf, -1
        for tree in range(trees):
            promises[tree], branches[tree] = nodes[tree].reach, tree
        queued, offered, hopeful, in_vain = trees, 0, 0, 0
        while queued and ((offered < limit and in_vain < limit * PATIENCE) or best[0] < 0):
            promise, node = promises[0], nodes[branches[0]]
            queued = _pop(promises, branches, queued)
            prefetch_flat(codes, nodes[branches[0]].first * width)  # most likely the next branch
            prefetch_flat(codes, nodes[branches[0]].second * width)
            while node.child >= 0 and node.reach > floor[0]:
                prefetch_flat(nodes, node.child)
                prefetch_flat(nodes, node.child + 1)
                margin = _code_dot(codes, node.first, query) * scales[node.first, 0]
                margin -= _code_dot(codes, node.second, query) * scales[node.second, 0]
                near, far = node.child + (margin < 0), node.child + (margin >= 0)
                share = promise / node.reach
                distance = abs(margin) * node.inverse_gap * np.float32(1 / UNIT)
                promise = share * nodes[near].reach
                later = share * nodes[far].reach / np.float32(1 + CAUTION * distance)
                if later > promise:
                    near, far, promise, later = far, near, later, promise
                queued = _push(promises, branches, queued, later, far)
                node = nodes[near]
            if node.reach <= floor[0]:
                continue
            offered += node.second - node.first
            count = 0
            for at in range(node.first, node.second):
                point = np.uint32(members[at])
                word, bit = point >> np.uint32(6), np.uint64(1) << np.uint64(point & 63)
                fresh[count] = point
                count += (seen[word] & bit) == 0
                seen[word] |= bit
                prefetch_flat(codes, point * width)
                prefetch_flat(scales, point * 3)
            in_vain += node.second - node.first - count
            for at in range(count):
                point = np.uint32(fresh[at])
                if scales[point, 1] <= floor[0]:  # points are in order of falling norm
                    break
                for column in range(64, width, 64):
                    prefetch_flat(codes, fresh[min(at + 2, count - 1)] * width + column)
                cosine = _code_dot(codes, point, query) * scales[point, 0] * np.float32(1 / UNIT)
                hope = (cosine + scales[point, 2]) * scales[point, 1]
                if hope > floor[0]:
                    hopes[hopeful], finalists[hopeful] = hope, point
                    hopeful += 1
                    sure = (cosine - scales[point, 2]) * scales[point, 1]
                    if sure > floor[0]:
                        admit(scores, best, sure, point)
                        in_vain = 0
        needed = floor[0]
        scores[:], best[:] = -np.inf, -1
        for at in range(hopeful):
            if hopes[at] >= needed:
                score = dot(points[finalists[at]], exact)
                if score > floor[0]:
                    admit(scores, best, score, ids[finalists[at]])
        put_best_first(scores, best)


@kernel
def _push(promises: np.ndarray, branches: np.ndarray, size: int, promise: float, branch: int) -> int:
    at = size
    while at and promises[(at - 1) >> 1] < promise:
        promises[at], branches[at] = promises[(at - 1) >> 1], branches[(at - 1) >> 1]
        at = (at - 1) >> 1
    promises[at], branches[at] = promise, branch
    return size + 1


@kernel
def _pop(promises: np.ndarray, branches: np.ndarray, size: int) -> int:
    """Drop the top: the gap sinks to the bottom, and the last entry rises from there."""
    size, at = size - 1, 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += promises[child + 1] > promises[child]
        promises[at], branches[at] = promises[child], branches[child]
        at = child
    _push(promises, branches, at, promises[size], branches[size])
    return size
