"""`Lanes`: neighbouring frequency bins as one complex number, which kernels compute with.

Left to itself the compiler vectorises only innermost loops, so every partial sum would pass
through memory. With this numba type a kernel is the plain maths of one bin, its sums stay in
SIMD registers, and LLVM fits them to whatever the processor has. Real values are lanes whose
imaginary part is zero, and the compiler drops the work on it.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

WIDTH = 32

_VECTOR, _ZERO = ir.VectorType(ir.FloatType(), WIDTH), [0.0] * WIDTH
_PAIR = ir.ArrayType(_VECTOR, 2)  # real parts, then imaginary parts
_FAST = ("fast",)
_inline: Callable[[Any], Callable[..., Any]] = intrinsic  # numba supplies the first argument


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(partial(models.PrimitiveModel, be_type=_PAIR))


def _shuffle(builder: Any, a: Any, b: Any, picks: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(picks))(list(picks)))


def _parts(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """The two vectors of lanes, or of a real number that all lanes share."""
    if kind == _lanes:
        return cgutils.unpack_tuple(builder, value)
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(_ZERO), number, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * WIDTH), _VECTOR(_ZERO)


def _define(*functions: Any) -> Callable[[Any], None]:
    """Give these functions a meaning for lanes: a formula from each argument's two parts."""

    def define(formula: Any) -> None:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            each = zip(signature.args, values, strict=True)
            parts = [part for argument in each for part in _parts(context, builder, *argument)]
            return cgutils.pack_array(builder, formula(builder, *parts))

        def unary(a: Any) -> Any:
            return _lanes if a == _lanes else None

        def binary(a: Any, b: Any) -> Any:
            return unary(a)

        others = [types.Any] * (formula.__code__.co_argcount > 3)
        for function in functions:
            type_callable(function)(lambda _: binary if others else unary)
            lower_builtin(function, _Lanes, *others)(lower)

    return define


@_define(operator.add, operator.iadd)
def _add(code: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    return code.fadd(a, c, flags=_FAST), code.fadd(b, d, flags=_FAST)


@_define(operator.sub, operator.isub)
def _subtract(code: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    return code.fsub(a, c, flags=_FAST), code.fsub(b, d, flags=_FAST)


@_define(operator.mul, operator.imul)
def _multiply(code: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    ac, bd, ad, bc = (code.fmul(*pair, flags=_FAST) for pair in ((a, c), (b, d), (a, d), (b, c)))
    return code.fsub(ac, bd, flags=_FAST), code.fadd(ad, bc, flags=_FAST)


@_define(np.conj)
def _conjugate(code: Any, a: Any, b: Any) -> Any:
    return a, code.fneg(b, flags=_FAST)


@_define(np.real)
def _real(code: Any, a: Any, b: Any) -> Any:
    return a, _VECTOR(_ZERO)


@_define(operator.truediv)
def _divide_by_real(code: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    return code.fdiv(a, c, flags=_FAST), code.fdiv(b, c, flags=_FAST)


@_define(np.maximum)
def _larger_real(code: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    return code.select(code.fcmp_ordered(">", a, c), a, c), _VECTOR(_ZERO)


@_define(np.sqrt)
def _root_of_real(code: Any, a: Any, b: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    root = cgutils.get_or_insert_function(code.module, kind, f"llvm.sqrt.v{WIDTH}f32")
    return code.call(root, [a]), _VECTOR(_ZERO)


@_inline
def lanes(_: Any, number: Any) -> Any:
    """A real number in every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, _parts(context, builder, number, values[0]))

    return _lanes(number), lower


def _row(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any, Any]:
    """For an array and an index: the floats from there, the vector that `WIDTH` items make,
    and how many of its floats lie within the array's last axis."""
    kind, (given, index) = signature.args[0], values[:2]
    array = context.make_array(kind)(context, builder, given)
    index = context.cast(builder, index, signature.args[1], types.UniTuple(types.intp, kind.ndim))
    index = cgutils.unpack_tuple(builder, index)
    floats = kind.dtype.bitwidth // 32
    vector = ir.VectorType(ir.FloatType(), floats * WIDTH)
    start = cgutils.get_item_pointer(context, builder, kind, array, index)
    left = builder.sub(builder.extract_value(array.shape, kind.ndim - 1), index[-1])
    return builder.bitcast(start, vector.as_pointer()), vector, builder.mul(left, left.type(floats))


def _is_row(array: Any) -> bool:
    return bool(array.layout == "C" and array.dtype in (types.float32, types.complex64))


@_inline
def load(_: Any, array: Any, index: Any) -> Any:
    """`WIDTH` items along the last axis, from this index on. Past the end they are zero."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, vector, left = _row(context, builder, signature, values)
        fits = builder.icmp_signed(">=", left, left.type(vector.count))
        with builder.if_else(fits, likely=True) as (whole, part):
            with whole:
                a, first = builder.load(start, align=4), builder.block
            with part:
                spare = cgutils.alloca_once(builder, vector)
                builder.store(vector(None), spare)
                cgutils.raw_memcpy(builder, spare, start, left, 4)
                b, second = builder.load(spare), builder.block
        floats = builder.phi(vector)
        floats.add_incoming(a, first)
        floats.add_incoming(b, second)
        if array.dtype == types.float32:
            return cgutils.pack_array(builder, [floats, _VECTOR(_ZERO)])
        parts = [_shuffle(builder, floats, floats, range(n, 2 * WIDTH, 2)) for n in (0, 1)]
        return cgutils.pack_array(builder, parts)

    return (_lanes(array, index), lower) if _is_row(array) else None


@_inline
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """The inverse of `load`. A real array takes the real parts."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, vector, left = _row(context, builder, signature, values)
        floats, imaginary = cgutils.unpack_tuple(builder, values[2])
        if array.dtype == types.complex64:
            picks = [n // 2 + n % 2 * WIDTH for n in range(2 * WIDTH)]
            floats = _shuffle(builder, floats, imaginary, picks)
        fits = builder.icmp_signed(">=", left, left.type(vector.count))
        with builder.if_else(fits, likely=True) as (whole, part):
            with whole:
                builder.store(floats, start, align=4)
            with part:
                spare = cgutils.alloca_once_value(builder, floats)
                cgutils.raw_memcpy(builder, start, spare, left, 4)
        return context.get_dummy_value()

    return (types.none(array, index, value), lower) if _is_row(array) else None


@_inline
def _view(_: Any, buffer: Any, shape: Any) -> Any:
    kind = types.Array(_lanes, len(shape), "C")

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats = context.make_array(buffer)(context, builder, values[0])
        sizes = context.cast(builder, values[1], shape, types.UniTuple(types.intp, len(shape)))
        sizes, size = cgutils.unpack_tuple(builder, sizes), floats.nitems.type(8 * WIDTH)
        strides = [size]
        for length in sizes[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(floats.data, _PAIR.as_pointer())
        context.populate_array(
            array, data=data, shape=sizes, strides=strides, itemsize=size, meminfo=floats.meminfo
        )
        context.nrt.incref(builder, buffer, values[0])
        return array._getvalue()

    return kind(buffer, shape), lower


@register_jitable
def tile(*shape: Any) -> Any:
    """An empty array of lanes, for a kernel to work in."""
    count = 1
    for length in shape:
        count *= length
    buffer = np.empty((count + 1) * 8 * WIDTH, np.uint8)
    return _view(buffer[-np.intp(buffer.ctypes.data) % (8 * WIDTH) :], shape)
