"""A numba type for floats held in vector registers, and its arithmetic.

Written as LLVM vectors, the hot loops use the widest instructions of whatever processor runs them,
with no hoping for the auto-vectoriser. Nothing here fuses a multiply with an add or lets the
compiler reorder a sum, so results are equal on every processor, and equal to scipy's.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, pack_struct, unpack_tuple
from numba.extending import intrinsic, models, register_model

from graphrec.engine.compiled.arrays import CACHE_LINE
from graphrec.engine.kernels import LANES

_FLOAT, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    """It is held in `parts` whose widths are powers of two, such as 16 and 8 for 24.

    LLVM would carry a vector of any other width from block to block as single floats.
    """

    def __init__(self, width: int) -> None:
        self.width, bits = width, reversed(range(width.bit_length()))
        ends = list(accumulate((1 << bit for bit in bits if width >> bit & 1), initial=0))
        self.parts = [range(*pair) for pair in pairwise(ends)]
        super().__init__(name=f"graphrec.vector{width}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        parts = [ir.VectorType(_FLOAT, len(part)) for part in vector.parts]
        super().__init__(manager, vector, ir.LiteralStructType(parts))


def _emit(signature: Any, build: Callable[..., Any]) -> Any:
    """An intrinsic whose code is `build(builder, *arguments)`.

    An array is passed as a pointer, and a vector is passed and returned as a list of its parts.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def unpacked(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            return unpack_tuple(builder, value) if isinstance(kind, Vector) else value

        result = build(builder, *map(unpacked, signature.args, values))
        return pack_struct(builder, result) if isinstance(result, list) else result

    return signature, generate


def _addresses(builder: Any, data: Any, start: Any, vector: Vector) -> Iterator[Any]:
    for part in vector.parts:
        first = builder.gep(data, [builder.add(start, _INT64(part.start))])
        yield builder.bitcast(first, ir.VectorType(_FLOAT, len(part)).as_pointer())


def _pick(builder: Any, vector: Any, lanes: Sequence[int], other: Any = None) -> Any:
    """Lanes past the vector's own are the other's, or else 0."""
    mask = ir.VectorType(_INT32, len(lanes))(list(lanes))
    return builder.shuffle_vector(vector, other or vector.type(None), mask)


def _joined(builder: Any, parts: list[Any]) -> Any:
    """One vector, filled up with 0 to a power of two."""
    first, *others = parts
    if not others:
        return first
    width, rest = first.type.count, _joined(builder, others)
    padded = _pick(builder, rest, [min(lane, rest.type.count) for lane in range(width)])
    return _pick(builder, first, range(2 * width), padded)


def _splat(builder: Any, scalar: Any, width: int) -> Any:
    blank = ir.VectorType(_FLOAT, width)(ir.Undefined)
    return _pick(builder, builder.insert_element(blank, scalar, _INT32(0)), [0] * width)


def loader(width: int, unit: int | None = None) -> Any:
    """Any width will do, since LLVM splits a vector among the registers that the processor has.

    Rows are `unit` floats apart, by default `width`.
    """
    vector = Vector(width)

    @intrinsic
    def load(typing: Any, floats: Any, row: Any) -> Any:
        """`width` floats, from the start of a row."""

        def build(builder: Any, data: Any, at: Any) -> Any:
            addresses = _addresses(builder, data, builder.mul(at, _INT64(unit or width)), vector)
            return [builder.load(address, align=4) for address in addresses]

        return _emit(vector(floats, types.int64), build)

    return load


load = loader(LANES)


def _store(floats: Any, vector: Vector, unit: int) -> Any:
    def build(builder: Any, data: Any, at: Any, parts: Any) -> Any:
        addresses = _addresses(builder, data, builder.mul(at, _INT64(unit)), vector)
        for part, address in zip(parts, addresses, strict=True):
            builder.store(part, address, align=4)
        return at

    return _emit(types.int64(floats, types.int64, vector), build)


@intrinsic
def store(typing: Any, floats: Any, row: Any, values: Any) -> Any:
    return _store(floats, values, values.width)


@intrinsic
def store_at(typing: Any, floats: Any, start: Any, values: Any) -> Any:
    """As `store`, but `start` counts floats."""
    return _store(floats, values, 1)


def prefetcher(width: int) -> Any:
    @intrinsic
    def prefetch(typing: Any, array: Any, row: Any) -> Any:
        """Ask the processor to fetch the `row`th run of `width` values. It may lie past the end."""

        def build(builder: Any, data: Any, at: Any) -> Any:
            first = builder.gep(data, [builder.mul(at, _INT64(width))])
            start = builder.bitcast(first, ir.IntType(8).as_pointer())
            kind = ir.FunctionType(ir.VoidType(), [start.type, _INT32, _INT32, _INT32])
            fetch = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
            to_read_data_into_every_cache = [*map(_INT32, (0, 3, 1))]
            for line in range(0, width * array.dtype.bitwidth // 8, CACHE_LINE):
                address = builder.gep(start, [_INT32(line)])
                builder.call(fetch, [address, *to_read_data_into_every_cache])
            return at

        return _emit(types.int64(array, types.int64), build)

    return prefetch


prefetch, prefetch_one = prefetcher(LANES), prefetcher(1)


@intrinsic
def splat(typing: Any, scalar: Any) -> Any:
    return _emit(Vector(LANES)(types.float32), lambda b, x: [_splat(b, x, LANES)])


def picker(lanes: list[int]) -> Any:
    picked = Vector(len(lanes))

    @intrinsic
    def pick(typing: Any, values: Any) -> Any:
        """The vector of these lanes, which may repeat."""

        def build(builder: Any, parts: Any) -> Any:
            whole = _joined(builder, parts)
            return [_pick(builder, whole, [lanes[at] for at in part]) for part in picked.parts]

        return _emit(picked(values), build)

    return pick


def _unary(build: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def operation(typing: Any, values: Any) -> Any:
        return _emit(values(values), lambda b, parts: [build(b, part) for part in parts])

    return operation


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(typing: Any, left: Any, right: Any) -> Any:
        return _emit(left(left, left), lambda b, x, y: [*map(partial(build, b), x, y)])

    return operation


add = _binary(lambda b, x, y: b.fadd(x, y))
multiply = _binary(lambda b, x, y: b.fmul(x, y))
maximum = _binary(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
minimum = _binary(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
exceeds = _binary(lambda b, x, y: b.uitofp(b.fcmp_ordered(">", x, y), x.type))
"""1 in each lane where `left` is the greater, and 0 elsewhere."""


@intrinsic
def times(typing: Any, values: Any, scalar: Any) -> Any:
    def build(builder: Any, parts: Any, factor: Any) -> Any:
        return [builder.fmul(part, _splat(builder, factor, part.type.count)) for part in parts]

    return _emit(values(values, types.float32), build)


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """The sum of the lanes, by adding one half to the other until one is left."""

    def build(builder: Any, parts: Any) -> Any:
        vector = _joined(builder, parts)
        while half := vector.type.count // 2:
            low, high = (range(first, first + half) for first in (0, half))
            vector = builder.fadd(_pick(builder, vector, low), _pick(builder, vector, high))
        return builder.extract_element(vector, _INT32(0))

    return _emit(types.float32(values), build)


@_unary
def square_root(builder: Any, vector: Any) -> Any:
    kind, name = ir.FunctionType(vector.type, [vector.type]), f"llvm.sqrt.v{vector.type.count}f32"
    return builder.call(get_or_insert_function(builder.module, kind, name), [vector])


@_unary
def rough_log2(b: Any, vector: Any) -> Any:
    """Within 0.008, for positive values: the float's exponent, and a parabola in its mantissa."""
    floats, integers = vector.type, ir.VectorType(_INT32, vector.type.count)
    bits = b.bitcast(vector, integers)
    exponent = b.sitofp(b.sub(b.ashr(bits, integers(23)), integers(127)), floats)
    mantissa = b.fmul(b.sitofp(b.and_(bits, integers(2**23 - 1)), floats), floats(2.0**-23))
    slope = b.fsub(floats(1.34375), b.fmul(mantissa, floats(0.34375)))
    return b.fadd(exponent, b.fmul(mantissa, slope))


@intrinsic
def above(typing: Any, left: Any, right: Any) -> Any:
    """A bit for each of `LANES` lanes in which `left` is the greater."""
    return _emit(
        types.int64(left, left), lambda b, x, y: b.bitcast(b.fcmp_ordered(">", *x, *y), _INT64)
    )


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    return _emit(types.int64(types.int64), lambda b, x: b.cttz(x, ir.IntType(1)(1)))


@intrinsic
def bits_of(typing: Any, value: Any) -> Any:
    """A float32's bits, which for positive floats sort as the floats do."""
    return _emit(types.int64(types.float32), lambda b, x: b.sext(b.bitcast(x, _INT32), _INT64))


@intrinsic
def float_of(typing: Any, bits: Any) -> Any:
    return _emit(types.float32(types.int64), lambda b, x: b.bitcast(b.trunc(x, _INT32), _FLOAT))
