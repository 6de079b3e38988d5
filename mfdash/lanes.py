"""Sixteen float32 values as one, for kernels: `load`, `store`, `splat`, `total`, `larger`, and + - * /.

LLVM maps them to whatever vector instructions the machine has. Its own vectoriser does badly on rows as short as a
factor vector: it checks for aliasing, unrolls past the row's end, and leaves the remainder to scalar code.

`load_row` takes a table's whole row as one such value, which then stays in registers. A kernel that does so is compiled
once for each width. `no_sums`, `add_products` and `above` work likewise on 64 whole numbers.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)
SUMS = 64
_SUMS_VECTOR = ir.VectorType(_INT, SUMS)
intrinsic: Any = extending.intrinsic  # numba's own annotations misread calls to what it makes


def table(rows: int, columns: int) -> np.ndarray:
    """Zeros, widened to whole lanes, with every row starting on a cache line."""
    width = -(-columns // LANES) * LANES
    spare = np.zeros(rows * width + LANES, np.float32)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + rows * width].reshape(rows, width)


def width_of(rows: np.ndarray) -> tuple[int, ...]:
    """For `load_row`. A tuple's length is part of its type, and so is known to the compiler."""
    return (0,) * (rows.shape[1] // LANES)


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes{count}")


class _Sums(types.Type):
    pass


_LANES, _SUMS = _Lanes(LANES), _Sums("Sums")
_TABLE, _PAIRS = types.float32[:, ::1], types.int32[:, ::1]
register_model(_Sums)(lambda manager, kind: models.PrimitiveModel(manager, kind, _SUMS_VECTOR))


@register_model(_Lanes)
def _as_vector(manager: Any, kind: _Lanes) -> Any:
    return models.PrimitiveModel(manager, kind, ir.VectorType(ir.FloatType(), kind.count))


def _address(
    context: Any, builder: Any, rows: Any, row: Any, column: Any, vector: Any = _VECTOR, kind: Any = _TABLE
) -> Any:
    array = context.make_array(kind)(context, builder, rows)
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [offset], inbounds=True), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(places)), list(places)))


def _repeated(builder: Any, number: Any, count: int) -> Any:
    blank = ir.Constant(ir.VectorType(number.type, count), ir.Undefined)
    return _shuffle(builder, builder.insert_element(blank, number, _INT(0)), [0] * count)


@intrinsic
def load(_: Any, rows: Any, row: Any, column: Any) -> Any:
    """rows[row, column : column + LANES], unchecked."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), align=4)

    return _LANES(_TABLE, types.intp, types.intp), emit


@intrinsic
def load_row(_: Any, rows: Any, row: Any, width: Any) -> Any:
    """rows[row], unchecked, given `width_of(rows)`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, vector = context.get_constant(types.intp, 0), context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, arguments[0], arguments[1], first, vector), align=4)

    return _Lanes(LANES * len(width))(_TABLE, types.intp, width), emit


@intrinsic
def store(_: Any, rows: Any, row: Any, column: Any, values: Any) -> Any:
    """Put the values in a row, from this column on, unchecked."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        rows, row, column, vector = arguments
        builder.store(vector, _address(context, builder, rows, row, column, vector.type), align=4)

    return types.void(_TABLE, types.intp, types.intp, values), emit


def _prefetch(builder: Any, address: Any) -> None:
    shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    for_reading, nearest_cache, as_data = _INT(0), _INT(3), _INT(1)
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), for_reading, nearest_cache, as_data])


@intrinsic
def prefetch(_: Any, rows: Any, row: Any, column: Any) -> Any:
    """Start bringing into the cache what `load` will soon be asked for, so that many waits for memory overlap."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        _prefetch(builder, _address(context, builder, *arguments))

    return types.void(_TABLE, types.intp, types.intp), emit


@intrinsic
def prefetch_flat(_: Any, array: Any, place: Any) -> Any:
    """The same for array.flat[place], of any type."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        _prefetch(builder, builder.gep(data, [arguments[1]]))

    return types.void(array, types.intp), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _repeated(builder, arguments[0], LANES)

    return _LANES(types.float32), emit


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        vector, *rest = (_shuffle(builder, arguments[0], range(at, at + LANES)) for at in range(0, values.count, LANES))
        for lanes in rest:
            vector = builder.fadd(vector, lanes, flags=("contract",))
        while (count := vector.type.count) > 1:
            places = list(range(count))
            halves = (_shuffle(builder, vector, half) for half in (places[: count // 2], places[count // 2 :]))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, _INT(0))

    return types.float32(values), emit


@intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    """Lane by lane. A NaN on the left stays."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments[::-1])

    return _LANES(_LANES, _LANES), emit


@intrinsic
def no_sums(_: Any) -> Any:
    """A zero for each of SUMS whole numbers."""
    return _SUMS(), lambda *_: ir.Constant(_SUMS_VECTOR, None)


@intrinsic
def add_products(_: Any, sums: Any, rows: Any, row: Any, pair: Any) -> Any:
    """Add to each sum the inner product of `pair` with its own entry of rows[row], unchecked.

    Each of those int32 is two int16. That is twice the numbers to an instruction that float32 allows.
    """

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sums, rows, row, pair = arguments
        address = _address(context, builder, rows, row, context.get_constant(types.intp, 0), _SUMS_VECTOR, _PAIRS)
        sides = builder.load(address, align=4), _repeated(builder, pair, SUMS)
        halves = [builder.bitcast(side, ir.VectorType(ir.IntType(16), 2 * SUMS)) for side in sides]
        products = builder.mul(*(builder.sext(side, ir.VectorType(_INT, 2 * SUMS)) for side in halves))
        return builder.add(sums, builder.add(*(_shuffle(builder, products, range(at, 2 * SUMS, 2)) for at in (0, 1))))

    return _SUMS(_SUMS, _PAIRS, types.intp, types.int32), emit


@intrinsic
def above(_: Any, sums: Any, bar: Any) -> Any:
    """A bit for each of the sums that is over the bar."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sums, bar = arguments
        return builder.bitcast(builder.icmp_signed(">", sums, _repeated(builder, bar, SUMS)), ir.IntType(SUMS))

    return types.uint64(_SUMS, types.int32), emit


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Between lanes of one width. A float32 on the left stands for itself in every lane."""

    @type_callable(operation)
    def typed(_: Any) -> Any:
        return lambda left, right: right if isinstance(right, _Lanes) and left in (right, types.float32) else None

    @lower_builtin(operation, _Lanes, _Lanes)
    @lower_builtin(operation, types.float32, _Lanes)
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        left, right = arguments
        left = left if left.type == right.type else _repeated(builder, left, right.type.count)
        return getattr(builder, instruction)(left, right, flags=("contract",))


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
