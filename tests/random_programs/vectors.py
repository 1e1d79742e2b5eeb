"""Operations on the vendors' vectors, on clang's, and on pairs of half and bfloat16."""

import operator

import numpy as np

from tests.random_programs import operations
from tests.random_programs.operations import ARITHMETIC, BITWISE, COMPARISONS, SPELLINGS, call
from tests.random_programs.tree import operation
from tests.random_programs.values import (
    BOOL,
    EXTENDED_VECTORS,
    FLOAT,
    PAIRS,
    THREADS,
    U32,
    VECTORS,
    VENDOR_VECTORS,
    Float,
)


def members(kind):
    elements = [kind.element] * kind.length
    braces = f"{kind.name}{{{{{', '.join(['{}'] * kind.length)}}}}}"
    yield operation(kind, braces, elements, lambda *values: np.stack(values))
    for index, name in enumerate("xyzw"[: kind.length]):
        yield operation(kind.element, f"{kind.element.name}(({{}}).{name})", [kind], operator.itemgetter(index))


def subscripts(kind):
    def read(vector, index):
        return vector[index % kind.length, np.arange(THREADS)]

    def replace(vector, index, value):
        return np.where(np.arange(kind.length)[:, None] == index % kind.length, value, vector)

    yield operation(kind.element, f"{kind.element.name}(({{}})[{{}} % {kind.length}])", [kind, U32], read)
    yield operation(kind, f"replace({{}}, {{}} % {kind.length}, {{}})", [kind, U32, kind.element], replace)


def elementwise(kind):
    element = kind.element
    if isinstance(element, Float):
        yield from operations.float_operators(kind)
        scale = operations.rounded(kind, operator.mul)
        yield operation(kind, "({} * {})", [element, kind], scale, is_product=True)
        return
    may_overflow = element.signed and element.bits >= 32
    for symbol, function in (BITWISE if may_overflow else BITWISE | ARITHMETIC).items():
        for parameters in ([kind, kind], [kind, element], [element, kind]):
            yield operation(kind, f"({{}} {symbol} {{}})", parameters, function)
    for symbol, shift in (("<<", operator.lshift), (">>", operator.rshift)):
        form = f"({{}} {symbol} ({{}} & {element.name}({element.bits - 1})))"
        yield operation(kind, form, [kind, kind], lambda a, count, shift=shift: shift(a, count & element.bits - 1))


def masks(kind):
    """A comparison of clang's vectors sets every bit of the elements for which it holds."""
    for result in EXTENDED_VECTORS:
        element = result.element
        if (result.length, result.size) == (kind.length, kind.size) and element is not FLOAT:
            for symbol, compare in COMPARISONS.items():
                form = f"__builtin_bit_cast({result.name}, {{}} {symbol} {{}})"
                yield operation(result, form, [kind, kind], lambda a, b, f=compare, t=element.dtype: -f(a, b).astype(t))


def pair_functions(kind):
    element, name, two = kind.element, SPELLINGS[kind.element], [kind, kind]
    yield from operations.float_operators(kind)
    yield from operations.narrow_functions(kind, "2")
    yield call(kind, "__lowhigh2highlow", [kind], lambda a: a[::-1])
    yield call(kind, f"__lows2{name}2", two, lambda a, b: np.stack([a[0], b[0]]))
    yield call(kind, f"__highs2{name}2", two, lambda a, b: np.stack([a[1], b[1]]))
    yield call(kind, f"__{name}2{name}2", [element], lambda a: np.stack([a, a]))
    yield call(kind, f"__floats2{name}2_rn", [FLOAT, FLOAT], lambda a, b: element.round(np.stack([a, b])))
    yield call(FLOAT, "__high2float", [kind], lambda a: FLOAT.round(a[1]))
    for test, compare in (("lt", operator.lt), ("ge", operator.ge), ("eq", operator.eq), ("neu", operator.ne)):
        yield call(kind, f"__h{test}2", two, lambda a, b, compare=compare: element.round(compare(a, b)))
        yield call(BOOL, f"__hb{test}2", two, lambda a, b, compare=compare: compare(a, b).all(axis=0))


def operators(dialect):
    for kind in PAIRS:
        yield from pair_functions(kind)
    for kind in EXTENDED_VECTORS:
        yield from masks(kind)
    for kind in EXTENDED_VECTORS + VENDOR_VECTORS if dialect == "hip" else EXTENDED_VECTORS:
        yield from elementwise(kind)
        yield from subscripts(kind)


def all_members():
    return (each for kind in VECTORS for each in members(kind))
