"""Asks compilers what type a call has, or whether they refuse it, for thousands of calls at a time.

A vendor's compiler gets one file, in which a template tries each call under SFINAE and writes a code for its type into
an array. hipc's front end is asked directly, which is faster.
"""

import itertools
import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from hipc import sema
from hipc.base import interpreter
from hipc.base.diagnostics import SourceError
from hipc.base.source import SourceFile
from hipc.cxx import expressions, functions, lookup
from hipc.library import index as library
from hipc.model import tree, types
from hipc.model.symbols import Function, Overloads, Template
from hipc.options import Options, configure
from hipc.parsing.spans import Run
from hipc.preprocessor import lexer, preprocess
from tests.oracles import hiprtc, nvrtc, ptxas

INTEGERS = ("short", "int", "long", "long long")
NUMBERS = ("bool", "char", "signed char", "unsigned char", *INTEGERS, *(f"unsigned {each}" for each in INTEGERS))
NUMBERS += ("float", "double", "Enumeration")
# hiprtc has no __hip_bfloat16, and NVRTC no _Float16.
NARROW = {
    "cuda": ("__half", "__half2", "__nv_bfloat16", "__nv_bfloat162"),
    "hip": ("__half", "__half2", "_Float16", "hip_bfloat16"),
}
ELEMENTS = ("char", "short", "int", "long", "longlong")
VECTORS = [
    f"{each}{size}" for each in (*ELEMENTS, *(f"u{each}" for each in ELEMENTS), "float", "double") for size in "1234"
]
OPERATORS = ("+", "-", "*", "/", "==", "!=", "<", "<=", ">", ">=", "+=", "-=", "*=", "/=", "=")
# The other templates in `std` take iterators or any type at all, and refuse a number only in their bodies.
STANDARD_TEMPLATES = ("clamp", "popcount", "countl_zero", "countl_one", "countr_zero", "countr_one", "has_single_bit")
STANDARD_TEMPLATES += ("bit_width", "bit_floor", "bit_ceil", "rotl", "rotr")
REFUSED, OTHER = "refused", "another type"
PRELUDE = "enum Enumeration { enumerator };\n"
COMMON = {"int", "unsigned int", "unsigned long", "float", "__half", "int*", "float*"}
ARCHITECTURES = {"cuda": "sm_90", "hip": "gfx1100"}
SAMPLES = 60  # of the mixes of three or more arguments


class Call(NamedTuple):
    """A function or an operator, and the types of its arguments, which are variables."""

    name: str
    arguments: tuple

    def spelled(self, arguments):
        if self.name not in OPERATORS:
            return f"{self.name}({', '.join(arguments)})"
        return f" {self.name} ".join(arguments) if len(arguments) == 2 else self.name + arguments[0]

    def __str__(self):
        return self.spelled(self.arguments)


def value_types(dialect):
    return (*NUMBERS, *NARROW[dialect])


def pointer_types(dialect):
    return tuple(f"{each}*" for each in (*value_types(dialect), "float2", "float4", "int4", "void"))


def all_types(dialect):
    return (*value_types(dialect), *pointer_types(dialect), *VECTORS)


def function_names(dialect):
    """From the library's index, so a new function is compared without being listed. Some are not functions."""
    root = library.load(dialect).root
    declared = library.Index(*root.children["std"]).names
    standard = [f"std::{name}" for name in declared if name in root.names or name in STANDARD_TEMPLATES]
    names = [*root.names, *standard, *sema.BARE_WARP_CALLS]
    # NVRTC checks a call of `__nv_atomic_*` by rules of its own, outside SFINAE.
    return [name for name in names if not re.search("operator|__nv_atomic_", name)] + list(OPERATORS)


class FrontEnd:
    """hipc, with a variable of every type in scope."""

    def __init__(self, dialect):
        self.dialect = dialect
        self.variables = {type: f"variable_{index}" for index, type in enumerate(all_types(dialect))}
        text = PRELUDE + "".join(f"__device__ {type} {name};" for type, name in self.variables.items())
        configuration = configure(Options(ARCHITECTURES[dialect]), dialect)
        source = preprocess(SourceFile("probe", text), configuration)
        self.where = source.tokens[0]
        self.scope = sema.analyze(source, self.where, configuration).unit.file.root
        self.spellings = {self._check(name).type: type for type, name in self.variables.items()}
        self.spellings[types.VOID] = "void"
        self._broken = set()  # a function's body reports its error only once

    def _check(self, text):
        span = Run(lexer.tokenize(SourceFile("probe", text))).whole
        return expressions.check(lookup.parser(span, self.scope).expression(), self.scope)

    def answer(self, call):
        with interpreter.suited_to_compiling:
            try:
                result = self._check(call.spelled([self.variables[each] for each in call.arguments]))
            except SourceError:
                return REFUSED
            if isinstance(result, tree.Call) and isinstance(result.callee, Function) and self._fails(result.callee):
                return REFUSED
        return self.spellings.get(result.type.bare, OTHER)

    def _fails(self, function):
        try:
            functions.body(function, self.where)
        except SourceError:
            self._broken.add(function)
        return function in self._broken

    def common_calls(self, name):
        """Those of `calls` that match a declaration or have only the commonest types."""
        declared = [] if name in OPERATORS else self._signatures(name)
        return [call for call in self.calls(name) if call.arguments in declared or set(call.arguments) <= COMMON]

    def calls(self, name):
        """Every mix of up to two arguments of an overloaded name. Otherwise, the mixes near each declaration."""
        values = value_types(self.dialect)
        if name in OPERATORS:
            mixes = [*itertools.product(values, repeat=2), *([(each,) for each in values] if name in "+-" else [])]
            return [Call(name, mix) for mix in mixes if not all(map(_is_built_in, mix))]
        signatures = self._signatures(name)
        mixes = []
        for signature in signatures:
            choices = [self._choices(type) for type in signature]
            if len(signatures) > 1 and len(signature) <= 2:
                mixes += itertools.product(*choices)
                continue
            for index, others in enumerate(choices):
                mixes += [(*signature[:index], other, *signature[index + 1 :]) for other in others]
            for value in values:
                mixes.append(tuple(value if type in values else type for type in signature))
            if len(signatures) > 1:
                generator = random.Random(name)
                mixes += [tuple(map(generator.choice, choices)) for _ in range(SAMPLES)]
        return [Call(name, mix) for mix in dict.fromkeys(mixes)]

    def _choices(self, type):
        families = (value_types(self.dialect), pointer_types(self.dialect))
        return next((family for family in families if type in family), (type,))

    def _signatures(self, name):
        """The parameters of each overload, with and without their defaults. A template's stand for int and float."""
        is_bare = name in sema.BARE_WARP_CALLS
        with interpreter.suited_to_compiling:
            try:
                found = lookup.in_library(f"{name}_sync" if is_bare else name, self.scope, self.where)
            except SourceError:
                return []
        signatures = []
        for candidate in found.candidates if isinstance(found, Overloads) else ():
            function = candidate.pattern if isinstance(candidate, Template) else candidate
            for generic in ("int", "float") if isinstance(function, Function) else ():
                spelled = [self._parameter(type, generic) for type in function.type.parameters]
                start = 1 if is_bare else 0
                signatures += [tuple(spelled[start:count]) for count in (*function.defaults, len(spelled))]
        return [signature for signature in dict.fromkeys(signatures) if signature and None not in signature]

    def _parameter(self, type, generic):
        type = type.referent().bare
        if isinstance(type, types.Pointer):
            target = self._parameter(type.target, generic)
            return f"{target}*" if f"{target}*" in self.variables else None
        return generic if type.dependent else self.spellings.get(type)


# ---- The vendors

MARK = b"<the answers>"
HOST_HEADERS = ("algorithm", "bit", "cmath", "cstdlib", "cstring", "numeric", "utility")
TEMPLATES = """
template <class T> struct Code { static constexpr int value = 1; };
template <class T> struct Code<T&> : Code<T> {};
template <class T> struct Code<T&&> : Code<T> {};
template <class T> struct Code<const T> : Code<T> {};
struct Refused { static constexpr int value = 0; };
template <class T> __device__ T& variable();
"""


def ask(compiler, calls, dialect, headers=(), known=lambda type: True):
    """The answer of `compiler` to each call. `known` tells which types it has, given `headers`."""
    meanings = [REFUSED, OTHER, "void", *filter(known, all_types(dialect))]
    lines = [*(f"#include <{header}>" for header in headers), PRELUDE, TEMPLATES]
    for code, type in enumerate(meanings[2:], 2):
        lines.append(f"template <> struct Code<{type}> {{ static constexpr int value = {code}; }};")
    forms, codes = {}, [f"{byte}," for byte in MARK]
    for call in calls:
        form = (call.name, len(call.arguments))
        if form not in forms:
            forms[form] = f"form_{len(forms)}"
            lines += _form(forms[form], call)
        codes.append(f"decltype({forms[form]}<{', '.join(call.arguments)}>(0))::value,")
    lines.append('extern "C" __global__ void keep(const void** out) {')
    lines += ["static const unsigned char answers[] = {", *codes, "255};", "*out = answers; }"]
    found = compiler("\n".join(lines)).partition(MARK)[2]
    return {call: meanings[code] for call, code in zip(calls, found[: len(calls)], strict=True)}


def _form(name, call):
    parameters = [f"T{index}" for index in range(len(call.arguments))]
    head = f"template <{', '.join(f'class {each}' for each in parameters)}> __device__"
    expression = call.spelled([f"variable<{each}>()" for each in parameters])
    if call.name.startswith("std::"):  # a qualified name must exist, even under SFINAE
        yield f"namespace std {{ template <class... T> void {call.name.removeprefix('std::')}(Refused, T...); }}"
    yield f"{head} Code<decltype({expression})> {name}(int);"
    yield f"{head} Refused {name}(...);"


def _array_in(ptx):
    return bytes(map(int, re.search(rb"answers\w*\[\d+\] = \{(.*?)\}", ptx, re.DOTALL)[1].split(b",")))


def _output_of(command, source):
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "probe.cu").write_text(source)
        done = subprocess.run([*command, "-w", "probe.cu", "-o", "out"], cwd=directory, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[:4000]
        return Path(directory, "out").read_bytes()


def by_nvrtc(source):
    return _array_in(nvrtc.compile(source, options=["-w"]))


def by_nvcc(source):
    return _array_in(_output_of([ptxas.find("nvcc"), "-ptx", "-arch=sm_90", "-std=c++20"], source))


def by_hiprtc(source):
    # ROCm 6.3 asks this trait of every operand of a math function, and for a class that is an error that SFINAE misses.
    trait = "template <> struct __hip::__numeric_type<{}> {{ static const bool value = false; }};\n"
    classes = "".join(trait.format(type) for type in NARROW["hip"] if not _is_built_in(type))
    return hiprtc.compile(classes + source, "gfx1100", ["-w", "-DHIP_ENABLE_WARP_SYNC_BUILTINS"])


def by_clang(source):
    """With the math headers that hipcc gets from clang, but none of ROCm's own."""
    command = "clang-22 -x hip --cuda-device-only --no-gpu-bundle-output --offload-arch=gfx1100 -nogpuinc -nogpulib -c"
    resources = subprocess.check_output(["clang-22", "-print-resource-dir"], text=True).strip()
    wrappers = f"{resources}/include/cuda_wrappers"
    return _output_of(
        [*command.split(), "-std=c++20", "-isystem", wrappers, "-include", "__clang_hip_runtime_wrapper.h"], source
    )


def vendors_answers(calls, dialect):
    """The answers of the run-time compiler, and of the offline one, each to the calls that it can be asked."""
    unqualified = [call for call in calls if not call.name.startswith("std::")]
    if dialect == "hip":
        standard = [call for call in calls if call.name.startswith("std::") and all(map(_is_built_in, call.arguments))]
        return ask(by_hiprtc, unqualified, dialect), ask(by_clang, standard, dialect, HOST_HEADERS, _is_built_in)
    # A file that includes only <cuda_fp16.h> may call `hexp(1.0f)`, which <cuda_bf16.h> makes ambiguous.
    plain = [call for call in unqualified if not _mentions("bfloat|bf16|fp8|e8m0", call)]
    both = ("cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuComplex.h")
    run_time = ask(by_nvrtc, plain, dialect, ("cuda_fp16.h", "cuComplex.h"), lambda type: "bfloat" not in type)
    run_time |= ask(by_nvrtc, [call for call in unqualified if call not in run_time], dialect, both)
    return run_time, ask(by_nvcc, calls, dialect, (*HOST_HEADERS, *both))


def _mentions(pattern, call):
    return re.search(pattern, str(call))


def _is_built_in(type):
    return type.rstrip("*") in (*NUMBERS, "_Float16", "void")
