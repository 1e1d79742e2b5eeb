"""The symbols of kernels and variables, by the Itanium C++ ABI (section 5.1), so that hosts find the vendors' names."""

from __future__ import annotations

from collections.abc import Sequence

from hipc.base.diagnostics import SourceError, unsupported
from hipc.base.source import encode
from hipc.cxx import classes, conversions, declarators, expressions, lookup, member_pointers, templates
from hipc.model import types
from hipc.model.symbols import ClassScope, Function, Namespace, Scope, Template, Variable
from hipc.model.tree import Constant
from hipc.model.types import Argument, Pack, Type, Value
from hipc.parsing import syntax

_INFIX = {
    "+": "pl", "-": "mi", "*": "ml", "/": "dv", "%": "rm", "&": "an", "|": "or", "^": "eo", "<<": "ls", ">>": "rs",
    "==": "eq", "!=": "ne", "<": "lt", ">": "gt", "<=": "le", ">=": "ge", "&&": "aa", "||": "oo",
}  # fmt: skip
_PREFIX = {"-": "ng", "+": "ps", "!": "nt", "~": "co", "*": "de", "&": "ad", "sizeof": "sz"}

Entity = Function | Variable | Template | types.Tag | Namespace


def symbol(entity: Function | Variable) -> str:
    return _Mangler(entity).symbol(entity)


def _counted(name: str) -> str:
    """The ABI's <source-name>: the name after its length."""
    return f"{len(encode(name))}{name}"


def _parent(entity: Entity) -> Namespace | types.Class | None:
    """None at file scope. What a function declares is named as if it stood outside."""
    scope: Scope | None
    if isinstance(entity, Namespace):
        scope = entity.parent
    elif isinstance(entity, Template):
        scope = entity.scope.home
    else:
        scope = entity.home
    while scope and not isinstance(scope, Namespace | ClassScope):
        scope = scope.parent
    if isinstance(scope, ClassScope):
        return scope.owner
    if isinstance(scope, Namespace) and scope.parent:
        return scope
    return None


def _written_type(function: Function) -> types.FunctionType:
    """Its type with `__restrict__` on the inner pointers, which a symbol shows but hipc's types leave out."""
    type = function.type
    if not any(each.restricted for each in function.parameters):
        return type
    written = zip(type.parameters, function.parameters, strict=True)
    parameters = tuple(_restricted(taken, variable.restricted, 0) for taken, variable in written)
    return types.FunctionType.of(type.result, parameters, type.variadic, type.this_qualifiers, type.this_reference)


def _restricted(type: Type, depths: tuple[int, ...], depth: int) -> Type:
    match type.bare:
        case types.Pointer(target=target):
            pointer = _restricted(target, depths, depth + 1).pointer().qualified(type.qualifiers)
            return pointer.qualified(types.RESTRICT) if depth in depths else pointer
        case types.Reference(target=target, rvalue=rvalue):
            return _restricted(target, depths, depth + 1).reference(rvalue)
        case types.Array(element=element, length=length):
            return _restricted(element, depths, depth + 1).array(length)
    return type


class _Mangler:
    def __init__(self, entity: Function | Variable) -> None:
        assert entity.home
        self.where = entity.where
        self.dialect = entity.home.unit.configuration.dialect
        self.seen: dict[object, int] = {}  # the candidates for substitution, numbered in the order of their first use

    def symbol(self, entity: Function | Variable) -> str:
        is_plain_variable = isinstance(entity, Variable) and not _parent(entity) and not entity.template
        if entity.has_c_linkage or (is_plain_variable and not self._is_marked_internal(entity)):
            return entity.name
        text = "_Z" + self._name(entity)
        if isinstance(entity, Function):
            pattern = entity.template.pattern if entity.template else None
            if pattern:
                text += self._type(pattern.type.result)
            text += self._parameters(_written_type(pattern or entity))
        return text

    def _is_marked_internal(self, entity: object) -> bool:
        """clang marks what is `static`, and nvcc marks only such functions as are not kernels."""
        if (
            not isinstance(entity, Function | Variable)
            or "static" not in entity.words
            or not isinstance(entity.home, Namespace)
        ):
            return False
        return self.dialect == "hip" or (isinstance(entity, Function) and not entity.is_kernel)

    # ---- Substitutions

    def _recall(self, key: object) -> str | None:
        """The substitution for something that is in the symbol already: `S_`, then `S0_`, `S1_`... in base 36."""
        if key not in self.seen:
            return None
        number = self.seen[key]
        digits = ""
        if number:
            number -= 1
            while not digits or number:
                number, digit = divmod(number, 36)
                digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[digit] + digits
        return f"S{digits}_"

    def _remember(self, key: object, text: str) -> str:
        self.seen.setdefault(key, len(self.seen))
        return text

    # ---- Names

    def _name(self, entity: Entity, arguments: Sequence[Argument] | None = None) -> str:
        parent = _parent(entity)
        text = self._unwrapped(entity, arguments)
        return f"N{text}E" if parent and not self._is_std(parent) else text

    def _is_std(self, entity: object) -> bool:
        return isinstance(entity, Namespace) and entity.prefix == "std::"

    def _unwrapped(self, entity: Entity, arguments: Sequence[Argument] | None = None) -> str:
        """A qualified name with its template arguments, but without the `N` and `E` that go around a nested one."""
        template: Template | None
        if isinstance(entity, Template):
            template = entity
        elif isinstance(entity, Namespace):
            template = None
        else:
            template = entity.template
        text = self._recall(template) if template else None
        if text is None:
            parent = _parent(entity)
            text = self._prefix(parent) if parent else ""
            if self._is_marked_internal(entity):
                text += "L"
            text += _counted(entity.name or ("_GLOBAL__N_1" if isinstance(entity, Namespace) else "$_0"))
            if template and (arguments is not None or entity is not template):
                self._remember(template, text)
        given = arguments if isinstance(entity, Template | Namespace) else entity.arguments
        return text + self._arguments(given) if template and given is not None else text

    def _prefix(self, owner: Namespace | Type) -> str:
        if self._is_std(owner):
            return "St"
        key = self._key(owner)
        if recalled := self._recall(key):
            return recalled
        match owner:
            case Namespace() | types.Tag():
                return self._remember(key, self._unwrapped(owner))
            case types.Specialization(template=Template() as template):
                return self._remember(key, self._unwrapped(template, self._packed(template, owner.arguments)))
            case types.SymbolicMember():
                text = self._prefix(owner.owner) + _counted(owner.name)
                if owner.arguments is not None:
                    text = self._remember((key, "template"), text) + self._arguments(owner.arguments)
                return self._remember(key, text)
        return self._type(owner)

    def _packed(self, template: Template, flat: tuple[Argument, ...]) -> Sequence[Argument]:
        fixed = len(template.parameters) - 1
        return (*flat[:fixed], Pack("", flat[fixed:])) if template.parameters[-1].pack else flat

    def _key(self, type: Namespace | Type) -> object:
        return types.spell(type, by_position=True) if isinstance(type, Type) and type.dependent else type

    # ---- Types

    def _parameters(self, type: types.FunctionType) -> str:
        text = "".join(map(self._type, type.parameters))
        if type.variadic:
            text += "z"
        return text or "v"

    def _type(self, type: Argument) -> str:
        assert isinstance(type, Type)
        if isinstance(type, types.Fundamental):
            return type.code
        key = self._key(type)
        return self._recall(key) or self._remember(key, self._compound(type))

    def _compound(self, type: Type) -> str:
        match type:
            case types.Qualified():
                restrict = "r" if type.qualifiers & types.RESTRICT else ""
                volatile = "V" if type.qualifiers & types.VOLATILE else ""
                const = "K" if type.qualifiers & types.CONST else ""
                return restrict + volatile + const + self._type(type.bare)
            case types.Pointer():
                return "P" + self._type(type.target)
            case types.Reference():
                return ("O" if type.rvalue else "R") + self._type(type.target)
            case types.Array(length=None):
                return f"A_{self._type(type.element)}"
            case types.Array(length=length):
                bound = self._symbolic(length) if isinstance(length, Type) else length
                return f"A{bound}_{self._type(type.element)}"
            case types.FunctionType():
                const = "K" if type.this_qualifiers & types.CONST else ""
                reference = {"": "", "&": "R", "&&": "O"}[type.this_reference]
                promise = "Do" if type.promise else ""
                return f"{const}{promise}F{self._type(type.result)}{self._parameters(type)}{reference}E"
            case types.Class(name="member_pointer") | types.Specialization(template=Template(name="member_pointer")):
                member, owner = type.arguments
                return f"M{self._type(owner)}{self._type(member)}"
            case types.Class(arguments=(element, Value(value=count))) if (
                type.home.prefix + type.name == "__hipc::ext_vector"
            ):
                return f"Dv{count}_{self._type(element)}"
            case types.Class(is_closure=True):
                return self._closure(type)
            case types.Tag():
                return self._name(type)
            case types.TemplateParameter():
                return self._symbolic(type)
            case types.Expansion():
                return "Dp" + self._type(type.pattern)
            case types.Specialization(template=Template() as template):
                return self._name(template, self._packed(template, type.arguments))
            case types.Specialization():
                return self._type(type.template) + self._arguments(type.arguments)
            case types.SymbolicMember():
                return f"N{self._prefix(type)}E"
        raise self._refusal()

    def _closure(self, closure: types.Class) -> str:
        """Lambdas of one function that take the same parameters are numbered as hipc meets them."""
        function = closure.home.function
        _, member = classes.members_of(closure).entries["operator()"][0]
        call = member.pattern if isinstance(member, Template) else member
        assert isinstance(call, Function)
        alike = closure.home.unit.file.closures.setdefault((function, call.type.parameters), {})
        number = alike.setdefault(closure, len(alike))
        owner = self.symbol(function) if function and function.name.isidentifier() and function.name != "main" else ""
        owner = owner[2:] if owner.startswith("_Z") else _counted(owner or "main")
        return f"Z{owner}EUl{self._parameters(call.type)}E{number - 1 if number else ''}_"

    def _refusal(self) -> SourceError:
        return unsupported(self.where, "naming a kernel template whose signature holds such an expression")

    # ---- Template arguments

    def _arguments(self, arguments: Sequence[Argument]) -> str:
        return f"I{''.join(map(self._argument, arguments))}E"

    def _argument(self, argument: Argument) -> str:
        match argument:
            case Pack():
                return f"J{''.join(map(self._argument, argument.items))}E"
            case Template():
                return self._recall(argument) or self._remember(argument, self._name(argument))
            case Value(type=type, value=held) if member_pointers.parts(type):
                return self._member(type, held)
            case Value(value=Function() | Variable() as entity):
                inner = self.symbol(entity)
                return f"XadL{inner if inner.startswith('_Z') else '_Z' + _counted(inner)}EE"
            case Value():
                return self._literal(argument)
            case types.TemplateParameter(kind="value") | types.SymbolicExpression(is_type=False):
                return f"X{self._symbolic(argument)}E"
            case types.Expansion(pattern=types.TemplateParameter(kind="value") as pack):
                return f"Xsp{self._symbolic(pack)}E"
        return self._type(argument)

    def _member(self, type: Type, held: Function | bytes) -> str:
        """A pointer to a member, as a template argument."""
        found = member_pointers.parts(type)
        assert found
        member, owner = found
        if isinstance(held, Function) and held.name.isidentifier() and not held.template:
            const = "K" if held.type.this_qualifiers & types.CONST else ""
            return f"XadL_ZN{const}{self._prefix(owner)}{_counted(held.name)}E{self._parameters(held.type)}EE"
        for field in classes.members_of(owner).fields:
            if field.type is member and field.offset.to_bytes(type.size, "little") == held:
                return f"XadL_ZN{self._prefix(owner)}{_counted(field.name)}EEE"
        raise self._refusal()

    def _literal(self, value: Value) -> str:
        if isinstance(value.value, float | bytes):
            raise self._refusal()
        return f"L{self._type(value.type)}{str(value.value).replace('-', 'n')}E"

    def _symbolic(self, value: Type) -> str:
        if isinstance(value, types.TemplateParameter):
            return f"T{value.position - 1 if value.position else ''}_"
        if isinstance(value, types.SymbolicExpression) and value.node:
            return self._expression(value.node, value.scope)
        raise self._refusal()

    def _expression(self, node: syntax.Node, scope: Scope) -> str:
        match node:
            case syntax.Parenthesized():
                return self._expression(node.operand, scope)
            case syntax.Binary() if node.operator in _INFIX:
                return _INFIX[node.operator] + self._expression(node.left, scope) + self._expression(node.right, scope)
            case syntax.Unary() if node.operator in _PREFIX:
                return _PREFIX[node.operator] + self._expression(node.operand, scope)
            case syntax.Conditional(if_true=syntax.Node() as if_true):
                return "qu" + "".join(
                    self._expression(each, scope) for each in (node.condition, if_true, node.if_false)
                )
            case syntax.Trait(name="sizeof", arguments=[syntax.Argument(value=syntax.TypeId() as typed)]):
                return "st" + self._type(declarators.type_of(typed, scope))
            case syntax.Name():
                found = lookup.require(node, scope)
                if isinstance(found, types.TemplateParameter):
                    return self._symbolic(found)
                if isinstance(found, types.SymbolicMember):
                    return self._unresolved(found)
                if isinstance(found, Template):
                    return _counted(found.name) + self._arguments(templates.symbolic_arguments(node, scope))
        try:
            value = conversions.rvalue(expressions.check(node, scope))
        except expressions.Dependent:
            raise self._refusal() from None
        if not isinstance(value, Constant):
            raise self._refusal()
        return self._literal(Value(value.type, value.value))

    def _unresolved(self, member: types.SymbolicMember) -> str:
        """`owner::name` as an expression."""
        owner = member.owner
        if isinstance(owner, types.Specialization) and isinstance(owner.template, Template):
            levels = "".join(map(_counted, owner.template.scope.home.prefix.split("::")[:-1]))
            arguments = self._arguments(self._packed(owner.template, owner.arguments))
            return f"sr{levels}{_counted(owner.template.name)}{arguments}E{_counted(member.name)}"
        return f"sr{self._type(owner)}{_counted(member.name)}"
