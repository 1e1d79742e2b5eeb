"""Joins the device code of several files into one module, which holds only what the kernels and the host reach."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from hipc import ir
from hipc.analysis.graphs import postorder
from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.irbuild import dispatch
from hipc.irbuild.statics import prepare_shared
from hipc.link.container import Linkable, Relocatable

# The settings that code generation applies to a whole module, as a message calls each.
_MUST_AGREE = {
    "target": "architecture", "features": "architecture", "warp_size": "warp size", "checks": "checks",
    "fast_math": "choice of fast math", "contract": "choice of --fmad", "unsafe_fp_atomics": "choice of atomics",
}  # fmt: skip


def keep_for_host(file: Relocatable, renamed: Mapping[str, str]) -> None:
    """Leave visible only these kernels and variables, each under its new symbol. The host can name no others."""
    module = file.module
    private = {each for each in module.globals if each.exported and renamed.get(each.symbol) != each.symbol}
    private -= file.may_repeat
    module.functions = [each for each in module.functions if not each.kernel or each.symbol in renamed]
    for function in module.functions:
        if function.kernel:
            function.symbol = renamed[function.symbol]
            function.kernel = function.kernel._replace(symbol=function.symbol)
    for variable in module.globals:
        if variable.exported and variable.symbol in renamed:
            variable.symbol = renamed[variable.symbol]
            variable.exported = variable.exported._replace(symbol=variable.symbol)
        else:
            variable.exported = None
    # A `const` variable is private unless it was declared `extern`, which the host's compiler has worked out.
    for name, each in list(file.definitions.items()):
        if each in private:
            del file.definitions[name]


def merge(files: Sequence[Relocatable]) -> ir.Module:
    """Raises `SourceError` for what is missing or defined twice."""
    _check_settings(files)
    _define_dispatchers(files)
    linker = _Linker(files)
    roots: dict[str, Linkable] = {}  # by symbol, since several files may have one instance of a template
    for number, file in enumerate(files):
        entities: list[Linkable] = [*file.module.functions, *file.module.globals]
        for each in entities:
            if not _is_visible(each):
                if isinstance(each, ir.Global) or each.blocks:  # an intrinsic keeps LLVM's name
                    each.symbol += f".f{number}"
            elif each not in linker.references:
                roots.setdefault(each.symbol, linker.resolved(each, each.where))
    reached = postorder(roots.values(), linker.link_uses)
    module = ir.Module(files[0].module.where)
    module.functions = list({each.symbol: each for each in reached if isinstance(each, ir.Function)}.values())
    module.globals = [each for each in reached if isinstance(each, ir.Global)]
    for function in module.functions:
        if function.kernel:
            prepare_shared(function, postorder([function], linker.link_uses), files[0].configuration.target)
    return module


def _define_dispatchers(files: Sequence[Relocatable]) -> None:
    """Each reaches the classes that any file constructs."""
    thunks: dict[str, dict[int, ir.Function]] = defaultdict(dict)
    for file in files:
        for name, own in file.dispatchers.values():
            thunks[name] |= own
    for file in files:
        for dispatcher, (name, _) in file.dispatchers.items():
            # Classes of two unnamed namespaces can have one name, and functions that differ.
            fitting = {mark: each for mark, each in thunks[name].items() if _shape(each) == _shape(dispatcher)}
            dispatch.define(dispatcher, fitting)


def _is_visible(entity: Linkable) -> bool:
    return bool(entity.kernel if isinstance(entity, ir.Function) else entity.exported)


def _check_settings(files: Sequence[Relocatable]) -> None:
    first = files[0]
    for file in files[1:]:
        for field, setting in _MUST_AGREE.items():
            if getattr(file.configuration, field) != getattr(first.configuration, field):
                other = first.module.where.source.name
                raise SourceError(file.module.where, f"to be linked with '{other}', this file needs the same {setting}")


class _Linker:
    def __init__(self, files: Sequence[Relocatable]) -> None:
        self.references = {each: name for file in files for each, name in file.references.items()}
        self.definitions: dict[str, Linkable] = {}
        self.repeats: dict[Linkable, Linkable] = {}
        for file in files:
            for name, each in file.definitions.items():
                first = self.repeats[each] = self.definitions.setdefault(name, each)
                if first is not each and each not in file.may_repeat:
                    raise SourceError(each.where, f"'{each.name}' is defined twice", [(first.where, "and here")])

    def resolved(self, entity: Linkable, use: Token) -> Linkable:
        if entity not in self.references:
            return self.repeats.get(entity, entity)
        declared = [(entity.where, "it is declared here")]
        definition = self.definitions.get(self.references[entity])
        if definition is None:
            raise SourceError(use, f"no file that was compiled with -dc defines '{entity.name}'", declared)
        if _shape(definition) != _shape(entity):
            notes = [*declared, (definition.where, "and defined here")]
            raise SourceError(use, f"'{entity.name}' is declared in one way and defined in another", notes)
        return definition

    def link_uses(self, user: Linkable) -> list[Linkable]:
        """Point all that it names at the definitions, and return those."""
        if isinstance(user, ir.Global):
            for offset, (target, addend) in user.pointers.items():
                user.pointers[offset] = self.resolved(target, user.where), addend
            return [target for target, _ in user.pointers.values()]
        used = []
        for instruction in (each for block in user.blocks for each in block.instructions):
            for index, operand in enumerate(instruction.operands):
                if isinstance(operand, ir.Function | ir.Global):
                    instruction.operands[index] = definition = self.resolved(operand, instruction.where)
                    used.append(definition)
        return used


def _shape(entity: Linkable) -> object:
    if isinstance(entity, ir.Global):
        return entity.space
    return entity.result, [parameter.type for parameter in entity.parameters]
