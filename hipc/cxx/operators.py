"""Operators [expr.compound]: the built-in ones, and choosing between those and overloads [over.match.oper]."""

from __future__ import annotations

from functools import reduce

from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.cxx import (
    arithmetic,
    calls,
    classes,
    constraints,
    conversions,
    equality,
    expressions,
    heap,
    initializers,
    lookup,
    member_pointers,
    overloads,
    special,
    swizzles,
    traits,
    variables,
)
from hipc.model import tree, types
from hipc.model.symbols import Candidate, Function, Overloads, Scope, Template
from hipc.model.types import BOOL, CONST, LONG, NULLPTR, VOID, Array, Class, Enum, FunctionType, Pointer, Tag, Type
from hipc.parsing import syntax

_INTEGER_ONLY = frozenset({"%", "&", "|", "^", "<<", ">>", "~"})
# For some types, the operators that take two values of that type as they are.
_UNCONVERTING: dict[Type, frozenset[str]] = {
    **dict.fromkeys((types.FLOAT, types.DOUBLE), frozenset("+-*/")),
    **dict.fromkeys((types.INT, types.UNSIGNED, LONG, types.UNSIGNED_LONG), frozenset("+-*/%&|^")),
}
_MEMBER_ONLY = frozenset({"=", "[]"})
_EMPTY_FOLDS = {"&&": 1, "||": 0}


def check_unary(node: syntax.Unary, scope: Scope) -> tree.Expression:
    name = node.operand
    if node.operator == "&" and isinstance(name, syntax.Name) and (pointer := member_pointers.address(name, scope)):
        return pointer
    operand = expressions.check(node.operand, scope)
    if node.operator == "sizeof":
        return traits.size_of(operand.type, node.where)
    if "delete" in node.operator:
        return heap.check_delete(node.operator, operand, node.where, scope)
    return unary(node.operator, operand, node.where, scope, node.postfix)


def check_binary(node: syntax.Binary, scope: Scope) -> tree.Expression:
    left = expressions.check(node.left, scope)
    right = expressions.check(node.right, scope)
    if type(left) is tree.Sequence and isinstance(node.left, syntax.Member) and _assigns(node.operator):
        vector = expressions.accessed_object(node.left, scope)
        if picked := swizzles.indices(vector.type, node.left.name.text):
            return swizzles.assign(node.operator, vector, picked, right, node.where, scope)
    return binary(node.operator, left, right, node.where, scope)


def fold(node: syntax.Binary, scope: Scope) -> tree.Expression | None:
    """A fold expression, such as `(pack + ...)`, if that is what these parentheses hold."""
    symbol = node.operator
    where = node.where
    if not _has_dots(node) and not _has_dots(node.left) and not _has_dots(node.right):
        return None
    terms = [node.left, node.right]
    for side, term in enumerate(terms[:]):
        if isinstance(term, syntax.Binary) and term.operator == symbol and _has_dots(term):
            terms[side : side + 1] = term.left, term.right
    if syntax.Dots not in map(type, terms):
        return None
    values: list[tree.Expression] = []
    from_right = False
    for position, term in enumerate(terms):
        if not isinstance(term, syntax.Dots):
            found, is_plain = lookup.expand(lambda inner: expressions.check(term, inner), scope)  # noqa: B023
            values += found
            from_right |= position == 0 and not is_plain
    if not values:
        if symbol == ",":
            return calls.nothing(where)
        if symbol not in _EMPTY_FOLDS:
            raise SourceError(where, f"a fold over '{symbol}' has no value for an empty pack")
        return tree.Constant(where, BOOL, _EMPTY_FOLDS[symbol])
    if from_right:
        return reduce(lambda right, left: binary(symbol, left, right, where, scope), reversed(values))
    return reduce(lambda left, right: binary(symbol, left, right, where, scope), values)


def _has_dots(node: syntax.Node) -> bool:
    return type(node) is syntax.Binary and (type(node.left) is syntax.Dots or type(node.right) is syntax.Dots)


# ---- Overloaded


def resolve(symbol: str, operands: list[tree.Expression], where: Token, scope: Scope) -> overloads.Resolution:
    """Weigh the operator functions that these operands bring into play."""
    name = f"operator{symbol}"
    first = operands[0].type.bare
    has_class = any(isinstance(each.type.bare, Class) for each in operands)
    candidates: list[Candidate] = []
    if isinstance(first, Class) and symbol == "=":
        candidates = special.assignments(first, where)
    elif isinstance(first, Class) and classes.open_members(first):
        found = lookup.member(first, name, where, scope)
        candidates = list(found.candidates) if isinstance(found, Overloads) else []
    if symbol not in _MEMBER_ONLY:
        outside = lookup.operator_functions(name, scope, where) + lookup.by_argument(name, operands, scope)
        candidates += [each for each in dict.fromkeys(outside) if has_class or _takes_enum(each)]
    return overloads.Resolution(operands[1:], where, scope, operands[0], operator=True).consider_once(candidates)


def call(
    resolution: overloads.Resolution, name: str, first: tree.Expression, where: Token, scope: Scope
) -> tree.Expression:
    best = resolution.best(name)
    return calls.invoke(best.function, first if best.function.owner else None, best.values, where, scope)


def _overloaded(symbol: str, operands: list[tree.Expression], where: Token, scope: Scope) -> tree.Expression | None:
    """The call of an operator function, or None if the built-in operator applies."""
    resolution = resolve(symbol, operands, where, scope)
    built_in = None if resolution.is_repeated else _built_in_conversions(symbol, operands, scope)
    if not resolution.viable and (built_in or symbol in (",", "&")):
        return None
    # C++17 code that probes for `!=` must not find one that only C++20 has.
    may_rewrite = not resolution.viable and symbol in ("==", "!=") and (not scope.probing or constraints.is_in(scope))
    if may_rewrite and (rewritten := equality.rewritten(symbol, operands, where, scope)):
        return rewritten
    if built_in:
        # A built-in operator wins only if it is better outright. Where it is ambiguous, the user's is taken.
        for viable in resolution.viable:
            orders = [
                conversions.compare(mine, theirs)
                for mine, theirs in zip(built_in, viable.conversions, strict=False)
                if theirs
            ]
            if max(orders) > 0 or min(orders) == 0:
                break
        else:
            return None
    result = call(resolution, f"operator{symbol}", operands[0], where, scope)
    made = result.pointer if isinstance(result, tree.Dereference) else result
    if isinstance(made, tree.Call):
        made.right_to_left = _assigns(symbol)
    return result


def _takes_enum(candidate: Candidate) -> bool:
    if isinstance(candidate, Template) and candidate.pattern:
        return any(
            isinstance(each.referent().bare, Enum | types.TemplateParameter)
            for each in candidate.pattern.type.parameters
        )
    return isinstance(candidate, Function) and any(
        isinstance(each.referent().bare, Enum) for each in candidate.type.parameters
    )


def _built_in_conversions(
    symbol: str, operands: list[tree.Expression], scope: Scope
) -> list[conversions.Conversion] | None:
    """How the operands would reach the built-in operator, or None if they cannot."""
    found = []
    for position, operand in enumerate(operands):
        type = operand.type.bare
        conversion: conversions.Conversion | None
        if not isinstance(type, Class):
            promotes = isinstance(type, Enum) and symbol not in arithmetic.COMPARISONS
            conversion = conversions.Conversion(conversions.PROMOTION if promotes else conversions.EXACT)
        elif symbol in ("!", "&&", "||"):
            conversion = overloads.user_conversion(operand, BOOL, scope, explicit=True)
        elif position == 0 and (symbol in ("++", "--") or _assigns(symbol)):
            return None
        elif symbol == "=":
            conversion = conversions.implicit(operand, operands[0].type.bare, scope)
        else:
            conversion = conversions.Conversion(conversions.USER) if conversions.scalar_target(type) else None
        if conversion is None:
            return None
        found.append(conversion)
    return found


def _assigns(symbol: str) -> bool:
    return symbol[-1] == "=" and symbol not in arithmetic.COMPARISONS


def _invalid(symbol: str, where: Token, *operands: tree.Expression) -> SourceError:
    return SourceError(where, f"'{symbol}' cannot be applied to " + " and ".join(f"'{each.type}'" for each in operands))


# ---- Unary


def unary(symbol: str, operand: tree.Expression, where: Token, scope: Scope, postfix: bool = False) -> tree.Expression:
    if symbol == "&&":  # the grammar has one terminal for `&` and `&&`
        raise SourceError(where, "expected an expression before '&&'")
    type = operand.type.bare
    if isinstance(type, Tag) and (symbol != "&" or _overloads_address(type, where, scope)):
        operands = [operand, tree.Constant(where, types.INT, 0)] if postfix else [operand]
        if called := _overloaded(symbol, operands, where, scope):
            return called
    if symbol == "&":
        return address_of(operand, where)
    if symbol in ("++", "--"):
        if isinstance(type, Enum) or type is BOOL:
            raise _invalid(symbol, where, operand)
        update = _update(symbol[0], operand, tree.Constant(where, types.INT, 1), where, scope)
        if postfix:
            update.type = type
            update.category = tree.PRVALUE
        return update
    value = conversions.condition(operand, scope) if symbol == "!" else conversions.scalar_operand(operand, scope)
    if isinstance(value.type, Pointer) and symbol in "*+":
        if symbol == "*" and value.type.target.bare is VOID:
            raise _invalid(symbol, where, operand)
        return tree.Dereference(where, value.type.target, value) if symbol == "*" else value
    if symbol == "*" or not conversions.is_arithmetic(value.type) or (symbol == "~" and value.type.is_float):
        raise _invalid(symbol, where, operand)
    if symbol != "!":
        value = conversions.promote(value)
    if isinstance(value, tree.Constant):
        return tree.Constant(
            where, value.type, value.value if symbol == "+" else arithmetic.unary(symbol, value.value, value.type)
        )
    return value if symbol == "+" else tree.Unary(where, value.type, symbol, value)


def _overloads_address(type: Tag, where: Token, scope: Scope) -> bool:
    return isinstance(type, Class) and bool(type.members) and bool(lookup.member(type, "operator&", where, scope))


def address_of(operand: tree.Expression, where: Token) -> tree.Expression:
    if isinstance(operand, tree.Overloaded):
        return operand
    if operand.category != tree.LVALUE or tree.bit_field(operand):
        raise SourceError(
            where, f"cannot take the address of a {'bit-field' if tree.bit_field(operand) else 'temporary'}"
        )
    return tree.AddressOf(where, operand.type.pointer(), operand)


# ---- Binary


def binary(symbol: str, left: tree.Expression, right: tree.Expression, where: Token, scope: Scope) -> tree.Expression:
    first = left.type.bare
    second = right.type.bare
    if first is second and symbol in _UNCONVERTING.get(first, ()):  # by far the commonest case
        one, other = conversions.rvalue(left), conversions.rvalue(right)
        if first.is_float or not (conversions.bits_read(one) or conversions.bits_read(other)):
            return _built_in(symbol, one, other, where, scope)
    if isinstance(first, Tag) or isinstance(second, Tag):
        if symbol == ".*" or (symbol == "->*" and not isinstance(first, Tag)):
            return member_pointers.select(symbol, left, right, where, scope)
        if symbol == "=" and isinstance(first, Class) and second is first and special.is_plain(first, where):
            return special.assign_members(_modifiable(conversions.materialize(left), where), right, scope)
        if (symbol not in _MEMBER_ONLY or isinstance(first, Class)) and (
            called := _overloaded(symbol, [left, right], where, scope)
        ):
            return called
    if symbol in member_pointers.OPERATORS:
        raise _invalid(symbol, where, left, right)
    if symbol == "[]":
        return subscript(left, right, where, scope)
    if symbol == "=":
        return tree.Assign(where, left.type, _modifiable(left, where), initializers.initialize(first, right, scope))
    if symbol == ",":
        return expressions.after(left, right)
    if symbol in ("&&", "||"):
        condition = conversions.condition(left, scope)
        rest = conversions.condition(right, scope)
        if symbol == "&&":
            return conversions.choose(condition, rest, tree.Constant(where, BOOL, 0), where)
        return conversions.choose(condition, tree.Constant(where, BOOL, 1), rest, where)
    if _assigns(symbol):
        return _update(symbol[:-1], left, right, where, scope)
    left = conversions.scalar_operand(left, scope, second)
    right = conversions.scalar_operand(right, scope, first)
    return _built_in(symbol, *_operands(symbol, left, right, where, scope), where, scope)


def _built_in(
    symbol: str, left: tree.Expression, right: tree.Expression, where: Token, scope: Scope
) -> tree.Expression:
    """An operation on operands that have been converted. Constants are folded."""
    type: Type
    if symbol in arithmetic.COMPARISONS:
        type = BOOL
    elif isinstance(right.type, Pointer):  # the distance between two pointers
        type = LONG
    else:
        type = left.type
    if isinstance(left, tree.Constant) and isinstance(right, tree.Constant) and not isinstance(left.type, Pointer):
        value = arithmetic.binary(symbol, left.value, right.value, left.type)
        if arithmetic.overflows(symbol, left.value, right.value, type) and not where.site.source.in_library:
            scope.unit.warn(where, f"this overflows '{type}', and gives {value}")
        if value is not None:
            return tree.Constant(where, type, value)
    return tree.Binary(where, type, symbol, left, right)


def _operands(
    symbol: str, left: tree.Expression, right: tree.Expression, where: Token, scope: Scope
) -> tuple[tree.Expression, tree.Expression]:
    """Two prvalues, converted to what a built-in operator works on."""
    first = left.type
    second = right.type
    if conversions.is_arithmetic(first) and conversions.is_arithmetic(second):
        if symbol in _INTEGER_ONLY and (first.is_float or second.is_float):
            raise _invalid(symbol, where, left, right)
        if symbol in ("<<", ">>"):
            return conversions.promote(left), conversions.promote(right)
        common = conversions.common_type(left, right)
        return conversions.change(left, common), conversions.change(right, common)
    if symbol in arithmetic.COMPARISONS:
        if pointer := _composite_pointer(left, right):
            return conversions.scalar(left, pointer, scope), conversions.scalar(right, pointer, scope)
        if first is second and isinstance(first, Enum):
            return left, right
    elif symbol == "+" and isinstance(second, Pointer) and not isinstance(first, Pointer):
        return _operands(symbol, right, left, where, scope)
    elif symbol in ("+", "-") and isinstance(first, Pointer):
        if _is_index(second):
            classes.complete(first.target, where)
            return left, conversions.change(right, LONG)
        is_distance = (
            symbol == "-" and isinstance(second, Pointer) and first.target.without() is second.target.without()
        )
        if is_distance and classes.complete(first.target, where).size:
            return left, right
    raise _invalid(symbol, where, left, right)


def _is_index(type: Type) -> bool:
    return conversions.is_arithmetic(type) and not type.is_float


def _composite_pointer(left: tree.Expression, right: tree.Expression) -> Type | None:
    choices = [each.type for each in (left, right) if isinstance(each.type, Pointer) or each.type is NULLPTR]
    if len(choices) == 2 and isinstance(choices[0], Pointer) and isinstance(choices[1], Pointer):
        one = choices[0].target
        other = choices[1].target
        choices = [one.qualified(other.qualifiers).pointer(), other.qualified(one.qualifiers).pointer()]
    for choice in choices:
        if conversions.standard(left, choice) and conversions.standard(right, choice):
            return choice
    return None


def subscript(array: tree.Expression, index: tree.Expression, where: Token, scope: Scope) -> tree.Expression:
    if _is_index(array.type.bare) and isinstance(index.type.bare, Array | Pointer):
        array, index = index, array
    index = conversions.scalar_operand(index, scope)
    if _is_index(index.type):
        if isinstance(array.type, Array):
            element = classes.complete(array.type.element, where)
            array = conversions.materialize(array)
            return tree.Element(where, element, array, conversions.change(index, LONG), array.category)
        pointer = conversions.scalar_operand(array, scope)
        if isinstance(pointer.type, Pointer):
            element = classes.complete(pointer.type.target, where)
            return tree.Dereference(
                where, element, tree.Binary(where, pointer.type, "+", pointer, conversions.change(index, LONG))
            )
    raise _invalid("[]", where, array, index)


def _modifiable(target: tree.Expression, where: Token) -> tree.Expression:
    if target.type.qualifiers & CONST:
        raise SourceError(where, f"cannot assign to a '{target.type}'")
    if isinstance(target.type, Array | FunctionType) or (
        target.category != tree.LVALUE and not isinstance(target.type.bare, Class)
    ):
        raise SourceError(where, "this cannot be assigned to")
    return target


def _update(symbol: str, target: tree.Expression, operand: tree.Expression, where: Token, scope: Scope) -> tree.Update:
    current = tree.Load(where, target.type.bare, _modifiable(target, where))
    left, right = _operands(symbol, current, conversions.scalar_operand(operand, scope, current.type), where, scope)
    if (
        isinstance(current.type, Enum)
        or isinstance(right.type, Pointer)
        or isinstance(left.type, Pointer) != isinstance(current.type, Pointer)
    ):
        raise _invalid(f"{symbol}=", where, target, operand)
    return tree.Update(where, target.type, symbol, target, right, left.type)


# ---- Conditional


def check_conditional(node: syntax.Conditional, scope: Scope) -> tree.Expression:
    where = node.where
    tested = expressions.check(node.condition, scope)
    if node.if_true:
        return _conditional(
            tested, expressions.check(node.if_true, scope), expressions.check(node.if_false, scope), where, scope
        )
    declare, value = variables.hidden("", conversions.scalar_operand(tested, scope))  # GNU's `a ?: b`
    result = _conditional(value, value, expressions.check(node.if_false, scope), where, scope)
    return tree.Sequence(where, result.type, [declare], result)


def _conditional(
    tested: tree.Expression, one: tree.Expression, other: tree.Expression, where: Token, scope: Scope
) -> tree.Expression:
    """[expr.cond]"""
    condition = conversions.condition(tested, scope)
    if one.type.bare is VOID and other.type.bare is VOID:
        return conversions.choose(condition, one, other, where)
    if one.category and one.category == other.category and not tree.bit_field(one) and not tree.bit_field(other):
        for target, source in ((one.type, other.type), (other.type, one.type)):
            if not source.qualifiers & ~target.qualifiers and conversions.related_path(source, target) is not None:
                if isinstance(target.bare, Class):
                    one = conversions.to_base(one, target)
                    other = conversions.to_base(other, target)
                return tree.Conditional(where, target, condition, one, other, one.category)
    first = one.type.decayed()
    second = other.type.decayed()
    type: Type | None = first if first is second else None
    if type is None and (isinstance(first, Class) or isinstance(second, Class)):
        reachable = [
            target for source, target in ((one, second), (other, first)) if conversions.implicit(source, target, scope)
        ]
        # Where each converts to the other, as a half and a float do, the scalar type loses nothing.
        if len(reachable) == 2:
            reachable = [each for each in reachable if each.is_scalar] or reachable
        type = reachable[0] if len(reachable) == 1 else None
    if type is None:
        one = conversions.scalar_operand(one, scope, second)
        other = conversions.scalar_operand(other, scope, first)
        both_numbers = conversions.is_arithmetic(one.type) and conversions.is_arithmetic(other.type)
        type = conversions.common_type(one, other) if both_numbers else _composite_pointer(one, other)
    if type is None or type is types.UNRESOLVED:
        raise _invalid("?:", where, one, other)
    one, other = (initializers.initialize(type, each, scope) for each in (one, other))
    return conversions.choose(condition, one, other, where)
