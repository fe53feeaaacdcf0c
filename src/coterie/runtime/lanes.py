"""Vector arithmetic on rows of 16 single-precision numbers, which Numba would process one by one.

The functions take contiguous float32 arrays and row numbers. No bounds are checked.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from coterie.core.arrays import Floats32

LANES = 16
_ROW = ir.VectorType(ir.FloatType(), LANES)


def zero_rows(n_rows: int) -> Floats32:
    """Return rows of zeros that each fill one cache line."""
    padded = np.zeros((n_rows + 1) * LANES, np.float32)
    return padded[-padded.ctypes.data % 64 // 4 :][: n_rows * LANES]


def _address(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    """Return a pointer to a row. The argument at `position` is the array, and the next is the row number."""
    data = context.make_array(signature.args[position])(context, builder, arguments[position]).data
    row = context.cast(builder, arguments[position + 1], signature.args[position + 1], types.intp)
    return builder.bitcast(builder.gep(data, [builder.mul(row, row.type(LANES))]), _ROW.as_pointer())


def _shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks)
    )


def _spread(builder: Any, scalar: Any) -> Any:
    """Return a row that has the scalar in every lane."""
    return _shuffle(builder, builder.insert_element(_ROW(None), scalar, ir.IntType(32)(0)), [0] * LANES)


def _sum(builder: Any, vector: Any) -> Any:
    """Sum a vector by adding its halves, an order that is the same on every machine."""
    while (half := vector.type.count // 2) > 0:
        low, high = (_shuffle(builder, vector, list(range(start, start + half))) for start in (0, half))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, ir.IntType(32)(0))


@intrinsic
def add_scaled(_context: Any, target: Any, target_row: Any, source: Any, source_row: Any, _scale: Any) -> Any:
    """Add a multiple of a row of `source` to a row of `target`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        written, read = (_address(context, builder, signature, arguments, position) for position in (0, 2))
        scaled = builder.fmul(builder.load(read, align=4), _spread(builder, arguments[4]))
        builder.store(builder.fadd(builder.load(written, align=4), scaled), written, align=4)
        return context.get_dummy_value()

    return types.void(target, target_row, source, source_row, types.float32), generate


@intrinsic
def squared_distance(_context: Any, first: Any, first_row: Any, second: Any, second_row: Any) -> Any:
    """Return the squared distance between two rows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = [builder.load(_address(context, builder, signature, arguments, at), align=4) for at in (0, 2)]
        difference = builder.fsub(*rows)
        return _sum(builder, builder.fmul(difference, difference))

    return types.float32(first, first_row, second, second_row), generate


@intrinsic
def row_product(_context: Any, first: Any, first_row: Any, second: Any, second_row: Any) -> Any:
    """Return the dot product of two rows, worked out in double precision."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = [builder.load(_address(context, builder, signature, arguments, at), align=4) for at in (0, 2)]
        doubled = [builder.fpext(row, ir.VectorType(ir.DoubleType(), LANES)) for row in rows]
        return _sum(builder, builder.fmul(*doubled))

    return types.float64(first, first_row, second, second_row), generate


@intrinsic
def relax_lanes(
    _context: Any, head_rows: Any, head: Any, tail_rows: Any, tail: Any, _length: Any, _radius: Any
) -> Any:
    """Take one step of a shortest-path search from `LANES` origins at once, and tell whether it led anywhere.

    The distances of an arc's head are lowered to those of its tail plus its length, within the radius.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        written, read = (_address(context, builder, signature, arguments, position) for position in (0, 2))
        length, radius = (_spread(builder, scalar) for scalar in arguments[4:])
        old, new = builder.load(written, align=4), builder.fadd(builder.load(read, align=4), length)
        is_lower = builder.and_(builder.fcmp_ordered("<", new, old), builder.fcmp_ordered("<=", new, radius))
        builder.store(builder.select(is_lower, new, old), written, align=4)
        mask = builder.bitcast(is_lower, ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(head_rows, head, tail_rows, tail, types.float32, types.float32), generate


@intrinsic
def sum_lanes(_context: Any, dense: Any, picked: Any, factors: Any, column: Any, total: Any) -> Any:
    """Set `total[lanes] = factors @ dense[picked, lanes]` for the `LANES` columns from `column` on.

    Numba does not keep so short a sum in a vector register by itself.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, rows, scales, target = (
            context.make_array(signature.args[place])(context, builder, arguments[place])
            for place in (0, 1, 2, 4)
        )

        def lanes_at(array: Any, offset: Any) -> Any:
            return builder.bitcast(
                builder.gep(array.data, [builder.add(offset, arguments[3])]), _ROW.as_pointer()
            )

        width = builder.extract_value(source.shape, 1)
        running = cgutils.alloca_once_value(builder, _ROW(None))
        with cgutils.for_range(builder, rows.nitems) as loop:
            row = builder.zext(builder.load(builder.gep(rows.data, [loop.index])), width.type)
            spread = _spread(builder, builder.load(builder.gep(scales.data, [loop.index])))
            term = builder.fmul(spread, builder.load(lanes_at(source, builder.mul(row, width)), align=4))
            builder.store(builder.fadd(builder.load(running), term), running)
        builder.store(builder.load(running), lanes_at(target, width.type(0)), align=4)
        return context.get_dummy_value()

    return types.void(dense, picked, factors, types.intp, total), generate
