"""Has the device compiler make the instances of kernel templates that the host's stubs stand for.

Most stubs' symbols demangle to a name that can be looked up, such as `scale<float, 4>`. One that holds a lambda or a
local class cannot, and is sought among the instances that `instances` finds by following the host code.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from hipc.abi import mangling
from hipc.base.diagnostics import SourceError
from hipc.base.source import SourceFile, Token
from hipc.cxx import classes, deduction, lookup, templates
from hipc.host import closures, symbols
from hipc.model import types
from hipc.model.symbols import Function, Overloads, Unit
from hipc.model.types import Class
from hipc.parsing.spans import Run
from hipc.preprocessor import lexer

_NUMBERED = re.compile(r"__hipc::Numbered<(\d+)")
# What the two compilers spell differently in a name that holds a lambda or a local class.
_INCIDENTAL = re.compile(r"__hipc::Numbered<\d+ul, |#\d+|[\s>]")
_ENCLOSING_FUNCTION = re.compile(r"\bmain::|[\w:]+(<[^()]*>)?\([^()]*\)( const)?::")


class HostHalf:
    """What the compilation of a file's device code needs of its host code, and learns for it."""

    def __init__(self, stubs: Callable[[], Sequence[str]] | None) -> None:
        """`stubs` waits for the host's compiler. Without it, the compilation only finds `lambdas`."""
        self._stubs = stubs
        self.lambdas: dict[int, closures.Captures] = {}
        self.instances: dict[str, str] = {}  # their symbols, by those of their stubs

    def choose_instances(self, unit: Unit, run: Run, follow_host_code: Callable[[], None]) -> list[SourceError]:
        followed = _Followed(unit, run, follow_host_code)
        if self._stubs is None:
            return followed.find_lambdas(self.lambdas)
        errors = []
        for stub in self._stubs():
            name = symbols.function_name(stub)
            if "<" not in name and not (name == stub and stub.startswith("_Z")):
                continue
            try:
                kernel = _looked_up(stub, unit) or followed.kernel_of(stub, self._stubs())
                if kernel:
                    self.instances[stub] = mangling.symbol(kernel)
                    unit.file.kernels.setdefault(kernel, kernel.where)
            except SourceError as error:
                errors.append(error)
        return errors


def _looked_up(stub: str, unit: Unit) -> Function | None:
    root, text = unit.file.root, symbols.function_name(stub)
    if "{" in text or _ENCLOSING_FUNCTION.search(text):
        return None
    try:
        parser = lookup.parser(Run(lexer.tokenize(SourceFile("<host code>", text))).whole, root)
        name = parser.name()[0]
        found = lookup.require(name, root)
        explicit = templates.written_arguments(name, root)
    except SourceError:
        return None
    if not isinstance(found, Overloads):
        return None
    kernels = []
    for candidate in found.candidates:
        function = deduction.function_of_type(Overloads(found.name, [candidate]), explicit, None, name.where)
        if function and function.is_kernel and function not in kernels:
            kernels.append(function)
    if len(kernels) > 1:
        kernels = [each for each in kernels if symbols.readable(mangling.symbol(each)) == symbols.readable(stub)]
    return kernels[0] if len(kernels) == 1 else None


class _Followed:
    """The instances that following the host code finds. It is followed at most once, and only if it must be."""

    def __init__(self, unit: Unit, run: Run, follow: Callable[[], None]) -> None:
        self.unit, self.run, self.follow = unit, run, follow

    @cached_property
    def kernels(self) -> list[Function]:
        file = self.unit.file
        kernels, warnings = dict(file.kernels), dict(file.warnings)
        self.follow()
        found = [kernel for kernel in file.kernels if kernel.template]
        file.kernels, file.warnings = kernels, warnings
        return found

    @cached_property
    def numbers(self) -> dict[Token, tuple[int, int]]:
        found = closures.numbers(self.run, lambda token: token.site.source.name)
        return {self.run.tokens[at]: number for at, number in found.items()}

    def find_lambdas(self, lambdas: dict[int, closures.Captures]) -> list[SourceError]:
        for kernel in self.kernels:
            for closure in _closures_in(kernel.arguments, set(), through_members=True):
                if closure.where in self.numbers:
                    number, count = self.numbers[closure.where]
                    captures = closures.Captures(tuple(each.name for each in classes.subobjects(closure)), count)
                    if lambdas.setdefault(number, captures) != captures:
                        message = "this lambda captures different variables in two instances; list its captures"
                        return [SourceError(closure.where, message)]
        return []

    def kernel_of(self, stub: str, stubs: Sequence[str]) -> Function | None:
        wanted = _identity(stub)
        alike = [each for each in self.kernels if (_template_name(str(each)), self._lambdas(each)) == wanted]
        rivals = [each for each in stubs if each != stub and _identity(each) == wanted]
        if len(alike) == 1 and wanted[1] and not rivals:
            return alike[0]
        for outline in (_without_numbers, _without_functions):
            same = [each for each in alike if _spelled_as(each, stub, outline)]
            if len(same) == 1 and outline(stub) not in map(outline, rivals):
                return same[0]
        return next((each for each in self.kernels if _spelled_as(each, stub, str)), None)

    def _lambdas(self, kernel: Function) -> frozenset[int]:
        found = _closures_in(kernel.arguments, set(), through_members=False)
        return frozenset(self.numbers[each.where][0] for each in found if each.where in self.numbers)


def _identity(stub: str) -> tuple[str, frozenset[int]]:
    """The name of a stub's template, and the numbers of the lambdas in its arguments."""
    name = symbols.function_name(stub)
    return _template_name(name), frozenset(map(int, _NUMBERED.findall(name)))


def _template_name(name: str) -> str:
    return name.partition("<")[0]


def _without_numbers(symbol: str) -> str:
    return _INCIDENTAL.sub("", symbols.readable(symbol))


def _without_functions(symbol: str) -> str:
    return _INCIDENTAL.sub("", _ENCLOSING_FUNCTION.sub("", symbols.readable(symbol)))


def _spelled_as(kernel: Function, stub: str, outline: Callable[[str], str]) -> bool:
    with suppress(SourceError):
        return outline(mangling.symbol(kernel)) == outline(stub)
    return False


def _closures_in(arguments: Sequence[object], seen: set[Class], through_members: bool) -> Iterator[Class]:
    for argument in arguments:
        match argument:
            case types.Pack(items=items):
                yield from _closures_in(items, seen, through_members)
            case (
                types.Qualified(bare=inner)
                | types.Pointer(target=inner)
                | types.Reference(target=inner)
                | types.Array(element=inner)
            ):
                yield from _closures_in([inner], seen, through_members)
            case Class() if argument not in seen:
                seen.add(argument)
                inside: list[object] = [*argument.arguments]
                if argument.is_closure:
                    yield argument
                    if argument.home.function:
                        inside += argument.home.function.arguments
                    if through_members:
                        inside += [field.type for field in classes.subobjects(argument)]
                yield from _closures_in(inside, seen, through_members)
