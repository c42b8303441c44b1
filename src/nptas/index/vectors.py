"""Short vectors as values in kernels, for loops that the compiler does not vectorise by itself.

`+ - * & == != > >=` work element by element, and a number on the right stands for a vector of it.
LLVM maps any width onto the registers that the processor has. Nothing here checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model
from numba.np.numpy_support import from_dtype

from nptas.index.jit import Record, inlined

# Intrinsics take a width only as a constant.
_intrinsic: Any = intrinsic(prefer_literal=True)
_INT32 = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"Vector({element}, {width})")


@register_model(Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


def _load(builder: Any, address: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    first = context.get_value_type(wanted)(ir.Undefined)
    number = context.cast(builder, value, given, wanted.element)
    first = builder.insert_element(first, number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, wanted.width)(None))


@_intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, array: Any, at: Any, width: Any) -> Any:
    """`array.flat[at : at + width]` of a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, *arguments[:2])
        return _load(builder, address, context.get_value_type(signature.return_type))

    return Vector(array.dtype, width.literal_value)(array, types.intp, width), generate


@_intrinsic  # type: ignore[untyped-decorator]
def load_field(typing: Any, records: Any, at: Any, width: Any, field: Any) -> Any:
    """`records[field][at : at + width]`."""
    dtype, offset = records.dtype.dtype.fields[field.literal_value][:2]
    first, step = offset // dtype.itemsize, records.dtype.size // dtype.itemsize
    kind = Vector(from_dtype(dtype), width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.get_value_type(Vector(kind.element, step * kind.width))
        values = _load(builder, _address(context, builder, records, *arguments[:2]), whole)
        picks = ir.VectorType(_INT32, kind.width)([first + step * n for n in range(kind.width)])
        return builder.shuffle_vector(values, values, picks)

    return kind(records, types.intp, width, field), generate


@_intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    assert vector.element == array.dtype

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, values = _address(context, builder, array, *arguments[:2]), arguments[2]
        builder.store(values, builder.bitcast(address, values.type.as_pointer()), align=1)

    return types.void(array, types.intp, vector), generate


@_intrinsic  # type: ignore[untyped-decorator]
def repeat(typing: Any, number: Any, width: Any) -> Any:
    kind = Vector(types.unliteral(number), width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[0], number, kind)

    return kind(number, width), generate


@_intrinsic  # type: ignore[untyped-decorator]
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(
            *arguments[:2], _as_vector(context, builder, arguments[2], other, chosen)
        )

    return chosen(mask, chosen, other), generate


@_intrinsic  # type: ignore[untyped-decorator]
def total(typing: Any, vector: Any) -> Any:
    """The sum of a vector of floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = arguments[0].type.element
        add_up = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(number, [number, arguments[0].type]),
            f"llvm.vector.reduce.fadd.v{vector.width}f{vector.element.bitwidth}",
        )
        return builder.call(add_up, [number(0), arguments[0]], fastmath=["reassoc"])

    return vector.element(vector), generate


@_intrinsic  # type: ignore[untyped-decorator]
def bits(typing: Any, mask: Any) -> Any:
    """A comparison's result as an integer, with the first element in the lowest bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.width)), cgutils.intp_t)

    return types.intp(mask), generate


@_intrinsic  # type: ignore[untyped-decorator]
def count_bits(typing: Any, number: Any) -> Any:
    return types.intp(types.intp), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@inlined
def lowest_bit(number: int) -> Record:
    """Its position from 0; 64 if there is none."""
    return count_bits(~number & (number - 1))


def _define(function: Any, on_integers: str, on_floats: str = "", comparison: str = "") -> None:
    @infer_global(function)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, keywords: Any) -> Any:
            left, right = arguments
            if isinstance(left, Vector) and (right == left or isinstance(right, types.Number)):
                return (Vector(types.boolean, left.width) if comparison else left)(left, right)
            return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = signature.args
        operands = arguments[0], _as_vector(context, builder, arguments[1], right, left)
        of_floats = isinstance(left.element, types.Float)
        instruction = getattr(builder, on_floats if of_floats else on_integers)
        if comparison:
            return instruction(comparison, *operands)
        return instruction(*operands, flags=["contract"] * of_floats)

    for right in Vector, types.Number:
        lower_builtin(function, Vector, right)(generate)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.and_, "and_")
for _name, _sign in ("eq", "=="), ("ne", "!="), ("gt", ">"), ("ge", ">="):
    _define(getattr(operator, _name), "icmp_signed", "fcmp_ordered", _sign)
