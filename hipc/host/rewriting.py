"""Rewrites the user's part of a preprocessed CUDA or HIP file as plain C++, with every line where it was.

The host's compiler knows nothing of the device library, so it must not see code that uses it. Device functions and
variables, and the types that only they need, are *optional*: one is erased unless text that stays mentions its name.
A function that stays, but cannot run on the host, gets a body that stops the program with a message.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from hipc.host import closures, extended_vectors, launches
from hipc.host.assembly import SHADOW_SUFFIX
from hipc.host.text import HostText
from hipc.host.toolchain import INCLUDE_FOLDER
from hipc.parsing import outline
from hipc.parsing.keywords import FUNDAMENTAL, SPECIFIERS
from hipc.parsing.outline import CONSTRUCTOR, Declaration, NamespaceBody
from hipc.parsing.spans import Span
from hipc.targets import Dialect

_STORAGE = frozenset({"__device__", "__constant__", "__managed__", "__shared__"})
_MARKS = _STORAGE | {"__global__", "__host__", "__noinline__"}
_DEVICE_VALUES = frozenset({"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize", "__shared__"})
_DEVICE_PREFIXES = ("__builtin_amdgcn_", "__nvvm_", "__nv_atomic_", "__hip_atomic_")
_BARE_WARP_CALLS = frozenset(f"__{name}" for name in "shfl shfl_up shfl_down shfl_xor ballot any all".split())  # noqa: SIM905
_CUB_ALGORITHMS = frozenset(
    f"Device{name}"
    for name in """Reduce Scan Select Partition RunLengthEncode Histogram RadixSort MergeSort SegmentedReduce
    SegmentedSort SegmentedRadixSort""".split()  # noqa: SIM905
)
_THRUST_VALUES = frozenset(
    {"complex", "pair", "make_pair", "tuple", "make_tuple", "get", "tie", "swap", "min", "max", "host_vector", "seq"}
    | {"plus", "minus", "multiplies", "less", "greater", "minimum", "maximum"}
    | {"random", "default_random_engine", "minstd_rand", "minstd_rand0"}
    | {"uniform_real_distribution", "uniform_int_distribution"}
)
_CUB_HEADER = os.path.join(INCLUDE_FOLDER, "hipc_cub.h")
_THRUST_HEADER = os.path.join(INCLUDE_FOLDER, "thrust/detail/config.h")
_TYPE_WORDS = frozenset({"typedef", "using", "namespace"})


class Settings(NamedTuple):
    dialect: Dialect
    keeps_device_bodies: bool = False  # Thrust's C++ back end calls `__device__` functions on the host
    is_relocatable: bool = False  # other files may name this one's device variables


class _Item(NamedTuple):
    declaration: Declaration
    in_class: bool


def rewrite(host: HostText, settings: Settings, device_lambdas: Callable[[], Mapping[int, closures.Captures]]) -> str:
    """`device_lambdas` gives, by number, the lambdas that reach a kernel. It is called only if there may be any."""
    _Rewriter(host, settings, device_lambdas).run()
    host.drop_special_functions()
    return host.edited()


def has_device_code(host: HostText) -> bool:
    return not _MARKS.isdisjoint(host.run.texts)


def calls_host_algorithms(host: HostText) -> bool:
    """Whether the file has Thrust or CUB work on device memory. Thrust's value types alone do not count."""
    texts, files = host.run.texts, set(host.files)
    if _CUB_HEADER in files and not _CUB_ALGORITHMS.isdisjoint(texts):
        return True
    if _THRUST_HEADER not in files:
        return False
    uses = (texts[at + 2 : at + 7] for at, text in enumerate(texts) if text == "thrust")
    named = {name for name, *rest in uses if rest != ["(", "thrust", "::", "seq"]}  # which runs where it is called
    return not named <= _THRUST_VALUES


def _declarations(span: Span, class_name: str | None = None) -> Iterator[Declaration]:
    for item in outline.outline(span, class_name):
        if isinstance(item, NamespaceBody):
            yield from _declarations(item.body)
        else:
            yield item


def _is_device_only(declaration: Declaration) -> bool:
    return "__device__" in declaration.words and declaration.words.isdisjoint({"__host__", "__global__"})


def _head(declaration: Declaration) -> Span:
    """All but a function's body and its members' initializers."""
    span, body = declaration.span, declaration.body
    if body is None:
        return span
    end = body.start - 1
    if CONSTRUCTOR in declaration.names:
        end = min(end, span.run.find(launches.parameter_list(declaration).end + 1, ":", "{"))
    return Span(span.run, span.start, end)


def _after_template_headers(head: Span) -> int:
    run, at = head.run, head.start
    while run.texts[at] == "template" or run.texts[at : at + 2] == ["[", "["]:
        at = (run.texts[at] == "template" and run.after_angles(at + 1)) or run.after(at)
    return at


def _overload_key(function: Declaration) -> tuple[str, ...]:
    """Functions with one key compete for a call. A constructor or an operator competes only with its like."""
    if all(name.isidentifier() for name in function.names) and function.owner_end < 0:
        return tuple(function.names)
    owner = function.span.run.texts[function.name_at : max(function.owner_end, 0)]
    return (*owner, *function.names, *launches.parameter_list(function).texts)


class _Rewriter:
    def __init__(
        self, host: HostText, settings: Settings, device_lambdas: Callable[[], Mapping[int, closures.Captures]]
    ) -> None:
        self.host, self.settings, self.device_lambdas = host, settings, cache(device_lambdas)
        self.texts = host.run.texts
        self.declarations = list(_declarations(host.run.whole))
        self.has_kernel_templates = bool(outline.kernel_templates(self.declarations))
        self.device_types: set[str] = set()  # the user's names for what only the device library has
        self.mentioned: set[str] = set()
        self.optional: dict[str, list[_Item]] = defaultdict(list)  # by the names that would make each stay
        self.erased: set[Declaration] = set()
        self.staying: list[_Item] = []  # those that have yet to be rewritten
        self.variables: list[Declaration] = []  # the device's, if they stay
        self.named_for_device: set[str] = set()  # by the bodies that stay, of functions that the device could run
        self.managed: set[str] = set()
        self.is_missing = cache(self._is_missing)

    def run(self) -> None:
        self._sort(self.declarations, in_class=False)
        while self.staying:
            self._keep(self.staying.pop())
        for variable in sorted(filter(self._is_shared_with_host, self.variables), key=lambda each: each.span.start):
            self._managed_variable(variable)
        for declaration in self.erased:
            self._erase(declaration)
        for at, text in enumerate(self.texts):
            # The standard library's macros spell `__attribute__((__noinline__))`.
            if text in _MARKS and not (text == "__noinline__" and self.texts[at + 1] in (")", ",", "]")):
                self.host.replace(at, at + 1)

    # ---- What stays

    def _sort(self, declarations: list[Declaration], in_class: bool) -> None:
        on_host = {_overload_key(each) for each in declarations if each.is_function and not _is_device_only(each)}
        for declaration in declarations:
            item = _Item(declaration, in_class)
            is_device_function = declaration.is_function and _is_device_only(declaration)
            if is_device_function and self.settings.dialect == "hip" and _overload_key(declaration) in on_host:
                self.erased.add(declaration)  # in HIP, host code prefers the overloads that are for the host
            elif self._is_optional(item) and self.mentioned.isdisjoint(declaration.names):
                self.erased.add(declaration)
                for name in declaration.names:
                    self.optional[name].append(item)
            else:
                self.staying.append(item)

    def _is_optional(self, item: _Item) -> bool:
        declaration, words = item.declaration, item.declaration.words
        if "__global__" in words or "virtual" in words or not declaration.names:
            return False
        is_class = outline.class_body(declaration) is not None
        if words & _TYPE_WORDS or (is_class and self.texts[declaration.span.end - 2] == "}"):
            return self._is_device_type(declaration)
        if declaration.is_function and "__device__" in words:
            if self._names_device_library(_head(declaration)):
                return True
            # Templates of the system's headers may call an operator, or a member such as `begin`, unseen.
            name = declaration.names[0]
            is_called_by_name = name.isidentifier() and "override" not in _head(declaration).texts
            is_member = item.in_class or declaration.owner_end >= 0
            may_be_called_unseen = self.settings.keeps_device_bodies and is_member
            return _is_device_only(declaration) and is_called_by_name and not may_be_called_unseen
        is_shared_with_other_files = self.settings.is_relocatable and words.isdisjoint({"static", "__shared__"})
        return bool(words & _STORAGE) and not (item.in_class or is_class or is_shared_with_other_files)

    def _is_device_type(self, declaration: Declaration) -> bool:
        if not self._names_device_library(declaration.span):
            return False
        if outline.class_body(declaration):  # but a specialization of `std::hash` is used without being named
            return not self.host.system_mentions(declaration.names[0])
        self.device_types.update(declaration.names)
        return True

    def _mention(self, span: Span) -> None:
        """Note that this text stays."""
        for at in range(span.start, span.end):
            if self.texts[at] in extended_vectors.ATTRIBUTE_NAMES:
                extended_vectors.rewrite(self.host, at)
        names = set(span.texts) - self.mentioned
        self.mentioned |= names
        for name in names & self.optional.keys():
            for item in self.optional.pop(name):
                if item.declaration in self.erased:
                    self.erased.remove(item.declaration)
                    self.staying.append(item)

    def _erase(self, declaration: Declaration) -> None:
        start = declaration.span.start
        if self.texts[start - 2] == "extern" and self.texts[start - 1].startswith('"'):
            start -= 2
        self.host.replace(start, declaration.span.end)

    # ---- What only the device library declares

    @cached_property
    def library_names(self) -> set[str]:
        from hipc.library import index

        return index.load(self.settings.dialect).public_names | _DEVICE_VALUES | _BARE_WARP_CALLS

    @cached_property
    def declared_by_user(self) -> set[str]:
        """A guess at the names that the program gives a meaning of its own on the host: those that follow a type."""
        run, texts = self.host.run, self.texts
        names = {name for each in self.declarations if not _is_device_only(each) for name in self._own_names(each)}
        in_device_code = [
            each.span for each in self.declarations if _is_device_only(each) or "__global__" in each.words
        ]
        start = 0
        for skipped in [*in_device_code, Span(run, len(texts), len(texts))]:
            for at in range(start + 1, skipped.start):
                if texts[at] in self.library_names and (texts[at - 1] in FUNDAMENTAL or run.is_identifier(at - 1)):
                    names.add(texts[at])
            start = skipped.end
        return names - SPECIFIERS

    def _own_names(self, declaration: Declaration) -> list[str]:
        is_import = "using" in declaration.words and "=" not in declaration.span.texts
        return [] if is_import else declaration.names

    def _is_missing(self, name: str) -> bool:
        if name not in self.library_names:
            return name.startswith(_DEVICE_PREFIXES)
        return name not in self.declared_by_user and not self.host.system_mentions(name)

    def _names_device_library(self, span: Span) -> bool:
        return any(name in self.device_types or self.is_missing(name) for name in set(span.texts))

    def _needs_device(self, code: Span) -> bool:
        """Whether the host cannot compile it. Unlike `_names_device_library`, this must not be fooled by a variable."""
        run, texts = code.run, self.texts
        for at in range(code.start, code.end):
            text = texts[at]
            if texts[at - 1] in (".", "->") or not (text in self.device_types or self.is_missing(text)):
                continue
            if text in _DEVICE_VALUES or texts[at + 1] in ("(", "<", "::") or run.is_identifier(at + 1):
                return True
        return False

    # ---- Rewriting what stays

    def _keep(self, item: _Item) -> None:
        declaration = item.declaration
        run, span = declaration.span.run, declaration.span
        if members := outline.class_body(declaration):
            self._mention(Span(run, span.start, members.start))
            self._host_code(Span(run, members.end, span.end))
            self._sort(list(_declarations(members, declaration.names[0] if declaration.names else "")), in_class=True)
        elif declaration.body and "__global__" in declaration.words:
            self._mention(_head(declaration))
            launches.make_stub(self.host, declaration)
        elif declaration.body and "__device__" in declaration.words:
            self._device_function(item)
        else:
            self._host_code(span)
        if declaration.words & _STORAGE and not declaration.is_function:
            self.variables.append(declaration)

    def _device_function(self, item: _Item) -> None:
        function, head = item.declaration, _head(item.declaration)
        code = Span(head.run, head.end, function.span.end)
        self._mention(head)
        is_device_only, is_constructor = _is_device_only(function), CONSTRUCTOR in function.names
        # Emitted only if it is used, it cannot clash with another file's host function.
        if is_device_only and not item.in_class and function.words.isdisjoint({"inline", "constexpr"}):
            self.host.insert(_after_template_headers(head), "inline ")
        shapes_host_code = is_constructor or "constexpr" in function.words or "auto" in head.texts
        may_run = not is_device_only or shapes_host_code or self.settings.keeps_device_bodies
        has_ptx = is_device_only and "asm" in code.texts
        if may_run and not has_ptx and not self._needs_device(code):
            self.named_for_device.update(code.texts)
            self._host_code(code)
        elif not is_constructor:
            self.host.replace(code.start, code.end, _stop(function.names[0]))
            if "constexpr" in function.words:
                at = self.texts.index("constexpr", head.start)
                self.host.replace(at, at + 1, "" if "inline" in function.words else "inline")
        elif item.in_class:  # a constructor must initialize its members, so it is better left undefined
            self.host.replace(code.start, code.end, ";")
        else:
            self._erase(function)

    def _host_code(self, code: Span) -> None:
        run, texts = code.run, self.texts
        start = at = code.start
        while at < code.end:
            if texts[at] == "<<" and texts[at + 1] == "<" and texts[at - 1] != "operator":
                launches.rewrite_launch(self.host, at)
            elif texts[at] == "[" and (found := closures.lambda_at(run, at)) and not self._lambda(found):
                self._mention(Span(run, start, found.body.start))
                start = at = found.body.end
            at += 1
        self._mention(Span(run, start, code.end))

    @cached_property
    def lambda_numbers(self) -> dict[int, tuple[int, int]]:
        return closures.numbers(self.host.run, lambda token: self.host.place(token)[0])

    def _lambda(self, found: closures.Lambda) -> bool:
        """Whether its body stays."""
        head = self.texts[found.start : found.body.start]
        may_reach_device = "__device__" in head or self.settings.dialect == "hip"
        if may_reach_device and self.has_kernel_templates and found.start in self.lambda_numbers:
            number, count = self.lambda_numbers[found.start]
            if captures := self.device_lambdas().get(number):
                if captures.lambdas_in_file != count:
                    message = (
                        "a kernel is given a lambda, so host and device code must see the same lambdas in its file"
                    )
                    raise self.host.error(self.host.run.tokens[found.start], message)
                closures.spell_out(self.host, found, number, captures)
        has_ptx = "__device__" in head and "__host__" not in head and "asm" in found.body.texts
        if may_reach_device and (has_ptx or self._needs_device(found.body)):
            self.host.replace(found.body.start - 1, found.body.end + 1, _stop("(lambda)"))
            return False
        if may_reach_device:
            self.named_for_device.update(found.body.texts)
        return True

    def _is_shared_with_host(self, variable: Declaration) -> bool:
        """Under Thrust, device functions run as host code, and must see the values that the device's variables have."""
        words, texts = variable.words, variable.span.texts
        if "__managed__" in words:
            return True
        if not self.settings.keeps_device_bodies or self.named_for_device.isdisjoint(variable.names):
            return False
        is_constant = "constexpr" in words or ("const" in words and "=" in texts and "*" not in texts)
        return not is_constant and "__shared__" not in words

    def _managed_variable(self, declaration: Declaration) -> None:
        """Host code reaches the device's variable through a reference, which takes the name."""
        run, at = declaration.span.run, declaration.name_at
        for name in declaration.names:
            at = self.texts.index(name, at)
            if declaration.owner_end >= 0 or "template" in declaration.words:
                message = f"host code cannot share '{name}' with the device, since it is a template or is qualified"
                raise self.host.error(run.tokens[at], message)
            self.host.append(at, SHADOW_SUFFIX)
            if name not in self.managed:
                self.managed.add(name)
                reference = f" static auto &{name} = ::__hipc::managed({name}{SHADOW_SUFFIX});"
                self.host.append(declaration.span.end - 1, reference)


def _stop(name: str) -> str:
    return f'{{ ::__hipc::called_on_host("{name}"); }}'
