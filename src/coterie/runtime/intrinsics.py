"""Machine operations that Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _prefetch(array: Any, index: Any, *, for_writing: bool) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        offset = context.cast(builder, arguments[1], index, types.intp)
        address = builder.bitcast(builder.gep(data, [offset]), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        keep_in_all_levels, data_cache = int32(3), int32(1)
        builder.call(function, [address, int32(int(for_writing)), keep_in_all_levels, data_cache])
        return context.get_dummy_value()

    return types.void(array, index), generate


@intrinsic
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index out of range is harmless."""
    return _prefetch(array, index, for_writing=False)


@intrinsic
def prefetch_for_writing(_context: Any, array: Any, index: Any) -> Any:
    """Like `prefetch`, but also start taking the cache line away from the other cores."""
    return _prefetch(array, index, for_writing=True)


@intrinsic
def is_negative_zero(_context: Any, value: Any) -> Any:
    """Tell -0.0 from 0.0, which compare equal, in one integer comparison."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = ir.IntType(value.bitwidth)
        bits = builder.bitcast(arguments[0], integer)
        return builder.icmp_unsigned("==", bits, integer(1 << (value.bitwidth - 1)))

    return types.boolean(value), generate


@intrinsic
def float_bits(_context: Any, value: Any) -> Any:
    """Return a float64's bits as an int64. Positive numbers keep their order, above all others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.IntType(64))

    return types.int64(types.float64), generate


@intrinsic
def count_ones(_context: Any, _bits: Any) -> Any:
    """Count the bits that are set in a uint64."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def pick(_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Choose between two values of one type without a branch, where that would be hard to predict."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not isinstance(if_true, types.Float):
            choice = builder.select(*arguments)
            choice.set_metadata("unpredictable", builder.module.add_metadata([]))
            return choice
        # Most x86 processors have no conditional move of floats, so LLVM would branch. It would also turn a
        # mask back into that choice, unless the mask passes through assembly code, here of no instructions.
        integer = ir.IntType(if_true.bitwidth)
        mask = builder.sext(arguments[0], integer)
        mask = builder.asm(ir.FunctionType(integer, [integer]), "", "=r,0", [mask], side_effect=False)
        first, second = (builder.bitcast(value, integer) for value in arguments[1:])
        bits = builder.or_(builder.and_(first, mask), builder.and_(second, builder.not_(mask)))
        return builder.bitcast(bits, arguments[1].type)

    return if_true(types.boolean, if_true, if_true), generate


@intrinsic
def keep_rolled(_context: Any) -> Any:
    """Keep the loop around this call from being unrolled. Unrolling slows a loop that is usually short."""

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        # LLVM unrolls no loop with a call in it, and this call executes no instructions.
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        return context.get_dummy_value()

    return types.void(), generate
