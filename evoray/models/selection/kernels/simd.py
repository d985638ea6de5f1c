"""Short vectors that a numba kernel keeps in registers.

numba vectorises a loop over memory, but cannot hold a tile of sums in registers. These vectors are
LLVM's own, which it maps to whatever instructions the processor has. They take `+`, `-`, `*`, `&`,
`|`, `!=` and `>`, with a vector or a scalar on the right. Nothing checks an index.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, where the last axis has `LANES` items and `index` is for the others."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return Vector(array.dtype)(array, index), build


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.none(array, index, Vector(array.dtype)), build


@intrinsic
def bits(_: Any, floats: Any) -> Any:
    """The bits of float32 values, as int32."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return Vector(types.int32)(Vector(types.float32)), build


@intrinsic
def where(_: Any, condition: Any, vector: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = _spread(context, builder, arguments[2], otherwise, vector)
        return builder.select(arguments[0], arguments[1], other)

    return vector(condition, vector, otherwise), build


@intrinsic
def smallest(_: Any, integers: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type.element, [arguments[0].type])
        name = f"llvm.vector.reduce.smin.v{LANES}{kind.return_type}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return integers.dtype(integers), build


@intrinsic(prefer_literal=True)
def halved(_: Any, first: Any, second: Any, run: Any) -> Any:
    """Two vectors of integers in one: the minimum of every two neighbouring runs of `run` lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = [[i for i in range(2 * LANES) if i // run.literal_value % 2 == s] for s in (0, 1)]
        even, odd = (builder.shuffle_vector(*arguments[:2], _lanes(each)) for each in lanes)
        return builder.select(builder.icmp_signed("<", even, odd), even, odd)

    return first(first, second, run), build


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index = signature.args[:2]
    is_tuple = isinstance(index, types.BaseTuple)
    given = cgutils.unpack_tuple(builder, arguments[1]) if is_tuple else [arguments[1]]
    indices = [
        context.cast(builder, value, each, types.intp)
        for value, each in zip(given, index if is_tuple else [index], strict=True)
    ]
    array = context.make_array(kind)(context, builder, arguments[0])
    start = cgutils.get_item_pointer(context, builder, kind, array, [*indices, cgutils.intp_t(0)])
    return builder.bitcast(start, context.get_value_type(Vector(kind.dtype)).as_pointer())


def _lanes(numbers: list[int]) -> Any:
    return ir.Constant(ir.VectorType(cgutils.int32_t, LANES), numbers)


def _spread(context: Any, builder: Any, value: Any, kind: Any, like: Vector) -> Any:
    """A scalar in every lane, or a vector as it is."""
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(like), ir.Undefined)
    scalar = context.cast(builder, value, kind, like.dtype)
    first = builder.insert_element(empty, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, _lanes([0] * LANES))


def _define(function: Any, instruction: Any, dtype: Any = None) -> None:
    """Lets `function` take a vector and a vector or scalar. It returns one of `dtype`, if given."""

    @type_callable(function)
    def infer(_: Any) -> Any:
        return lambda a, b: Vector(dtype or a.dtype) if isinstance(a, Vector) else None

    @lower_builtin(function, Vector, types.Any)
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = _spread(context, builder, arguments[1], signature.args[1], signature.args[0])
        return instruction(builder, arguments[0], other)


def minimum(integers: Any, others: Any) -> Any:
    """Lane by lane; for kernels only."""


def maximum(integers: Any, others: Any) -> Any:
    """Lane by lane; for kernels only."""


_define(operator.add, lambda code, a, b: code.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda code, a, b: code.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda code, a, b: code.fmul(a, b, flags=["contract"]))
_define(operator.and_, lambda code, a, b: code.and_(a, b))
_define(operator.or_, lambda code, a, b: code.or_(a, b))
_define(operator.ne, lambda code, a, b: code.icmp_signed("!=", a, b), types.boolean)
_define(operator.gt, lambda code, a, b: code.icmp_signed(">", a, b), types.boolean)
_define(minimum, lambda code, a, b: code.select(code.icmp_signed("<", a, b), a, b))
_define(maximum, lambda code, a, b: code.select(code.icmp_signed(">", a, b), a, b))
