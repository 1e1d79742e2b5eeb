"""The command line's flags, with nvcc's and hipcc's spellings, as one table.

A flag that only concerns host code is kept for the host's compiler. One that would change device code is either
implemented or refused. `argparse` cannot read this mix of `-DNAME`, `-arch=sm_90` and `-Werror all-warnings`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from hipc.options import STANDARDS, Options, UsageError
from hipc.targets import MAX_BLOCK_THREADS

HELP = """\
usage: hipc FILE... [options]                     compile CUDA or HIP
       hipc run FILE... [options] [-- ARGUMENT...]

  hipc run app.cu                                 on the GPU, else the CPU
  hipc app.cu util.cpp -o app                     an executable
  hipc kernel.hip --arch gfx942,gfx1100           only the kernels, as a bundle
  hipc kernel.cu --arch sm_90 -o kernel.ptx       only the kernels, for NVIDIA

  -o FILE                the output; '-' is standard output, or input as FILE
  -c  -dc  -shared       an object file; one for linking device code; a library
  --genco                only the device code, whatever the output is called
  --checks LEVEL         what the CPU checks: none, basic or all
  --arch NAME[,NAME]     what to compile for; --list-archs lists the names
  --emit KIND            show a stage: preprocessed (-E), ast, ir, llvm or asm
  --report[=json]        use of hardware, given --block-size and --shared-bytes
  -x cuda|hip  --warp-size 32|64    the dialect; the lanes in a warp
  --instantiate 'k<T>'   compile this instance of a template kernel
  --kernel NAME          compile only this kernel; may be repeated
  -D NAME[=VALUE]  -U NAME  -I FOLDER  -include FILE  -std=c++17
  -O0 ... -O3  -ffast-math  --fmad=false  -maxrregcount N  -lineinfo  -w
  -MD  -MF FILE          write the headers used, for Make and Ninja
  --version  --cmake-dir print the version, or the folder of the CMake package

nvcc's and hipcc's spellings work too. HIPC_ARCH overrides the architecture.
"""


class Request:
    """What a command line asks for. A flag may also set any field of `Options`, as an attribute of the same name."""

    query: str | None = None  # something to print instead of compiling
    output: str | None = None
    emit: str = "binary"
    report: str | None = None
    block_size: int | None = None
    shared_bytes: int | None = None
    wants_ptx = False
    fast_math = False
    max_registers: int | None = None
    hide_warnings = False
    warnings_are_errors = False
    write_dependencies = False
    dependency_file: str | None = None
    phony_headers = False
    language: str | None = None  # as `-x` gives it: "cuda", "hip", "c++" or "c"
    standard = 17
    checks: str | None = None
    device_only = False
    compile_only = False
    device_link_only = False
    relocatable = False
    shared = False
    archive = False
    runs = False
    host_compiler: str | None = None

    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.link_order: list[str] = []  # the inputs, among the flags that are only for the linker
        self.host_flags: list[str] = []  # for the host's compiler, whether it compiles or links
        self.cxx_flags: list[str] = []  # for C++ files alone
        self.c_flags: list[str] = []
        self.program_arguments: list[str] = []
        self.architectures: list[str] = []
        self.defines: list[tuple[str, str | None]] = []
        self.include_dirs: list[str] = []
        self.system_dirs: list[str] = []
        self.forced_includes: list[str] = []
        self.instantiate: list[str] = []
        self.kernels: list[str] = []
        self.dependency_targets: list[str] = []
        self.needs_fast_math: dict[str, bool] = {}  # flags that name a part of fast math, which is all or nothing

    def add_input(self, path: str) -> None:
        self.inputs.append(path)
        self.link_order.append(os.path.join(os.curdir, path) if path.startswith("-") else path)

    def options(self, arch: str) -> Options:
        given = {name: value for name, value in vars(self).items() if name in Options._fields}
        if self.language in ("cuda", "hip"):
            given["dialect"] = self.language
        return Options(arch, **given)._replace(include_dirs=self.include_dirs + self.system_dirs)


Action = Callable[[Request, str, str], None]  # given the flag as it was spelled, and its value


class Flag(NamedTuple):
    action: Action
    takes_value: bool = True


def _switch(**settings: object) -> Flag:
    return Flag(lambda request, flag, value: vars(request).update(settings), takes_value=False)


def _for_host(flag: Flag, spelling: str | None = None) -> Flag:
    """The host's compiler gets it too: as `spelling` with the value joined on, or else as it was written."""

    def both(request: Request, written: str, value: str) -> None:
        flag.action(request, written, value)
        request.host_flags.append(spelling + value if spelling else written)

    return Flag(both, flag.takes_value)


def _for_linker(prefix: str) -> Flag:
    return Flag(lambda request, flag, value: request.link_order.append(prefix + value))


def _store(field: str) -> Flag:
    return Flag(lambda request, flag, value: setattr(request, field, value))


def _append(field: str) -> Flag:
    return Flag(lambda request, flag, value: getattr(request, field).append(value))


def _choice(field: str, choices: Mapping[str, object]) -> Flag:
    def choose(request: Request, flag: str, value: str) -> None:
        setattr(request, field, choices[_one_of(flag, value, *choices)])

    return Flag(choose)


def _number(field: str, least: int, most: int) -> Flag:
    def store(request: Request, flag: str, value: str) -> None:
        if not (value.isdecimal() and len(value) <= len(str(most)) and least <= int(value) <= most):
            raise UsageError(f"{flag} takes a number from {least} to {most}, not '{value}'")
        setattr(request, field, int(value))

    return Flag(store)


def _one_of(flag: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise UsageError(f"{flag} takes one of {', '.join(choices)}, not '{value}'")
    return value


def _flush_to_zero(request: Request, flag: str, value: str) -> None:
    request.needs_fast_math[f"{flag}={value}"] = _one_of(flag, value, *_BOOLEANS) == "true"


def _precision(request: Request, flag: str, value: str) -> None:
    """With "false" a result may be approximate, which an exact one satisfies."""
    if _one_of(flag, value, *_BOOLEANS) == "true":
        request.needs_fast_math[f"{flag}={value}"] = False


def _implied_by_fast_math(fast: bool) -> Flag:
    return Flag(lambda request, flag, value: request.needs_fast_math.update({flag: fast}), takes_value=False)


def _refuse(reason: str, unless: Callable[[str], bool] | None = None) -> Flag:
    def refuse(request: Request, flag: str, value: str) -> None:
        if not (unless and unless(value)):
            written = f"{flag}={value}" if value else flag
            raise UsageError(f"'{written}' is not supported: {reason}")

    return Flag(refuse, takes_value=unless is not None)


def _define(request: Request, flag: str, text: str) -> None:
    name, equals, value = text.partition("=")
    if not name.partition("(")[0].replace("$", "_").isidentifier():
        raise UsageError(f"{flag} needs a macro name, not '{name}'")
    if flag in ("-U", "--undefine-macro"):
        request.defines.append((name, None))
    else:
        request.defines.append((name, value if equals else "1"))


def _standard(request: Request, flag: str, value: str) -> None:
    if value in _C_STANDARDS:
        request.c_flags.append(f"-std={value}")
        return
    request.standard = _CXX_STANDARDS[_one_of(flag, value, *_CXX_STANDARDS)]
    # hipc's headers for host code need C++14, which accepts programs in C++11.
    request.cxx_flags.append(f"-std={value.replace('11', '14')}")


def _default_stream(request: Request, flag: str, value: str) -> None:
    if _one_of(flag, value, "legacy", "null", "per-thread") == "per-thread":
        vendor = "HIP" if "fgpu" in flag else "CUDA"
        request.defines.append((f"{vendor}_API_PER_THREAD_DEFAULT_STREAM", "1"))


def _libraries(request: Request, flag: str, value: str) -> None:
    request.link_order += [f"-l{name}" for name in value.split(",")]


def _linker_options(request: Request, flag: str, value: str) -> None:
    request.link_order.append("-Wl," + ",".join(value.split()))


def _generate_code(request: Request, flag: str, value: str) -> None:
    for part in value.split(","):
        if part.startswith("arch="):
            return request.architectures.append(part.removeprefix("arch="))
    raise UsageError(f"{flag} needs 'arch=compute_NN', not '{value}'")


def _limit_registers(request: Request, flag: str, value: str) -> None:
    if not (value.isdecimal() and len(value) < 5):
        raise UsageError(f"{flag} needs a number of registers, not '{value}'")
    request.max_registers = int(value) or None


def _host_options(request: Request, flag: str, value: str) -> None:
    """nvcc preprocesses device code with the host's compiler, so a few of that one's flags reach it."""
    words = [part for word in value.split() for part in _split_at_commas(word)][::-1]
    while words:
        if words[-1].startswith(("-D", "-U", "-I", "-include", "-isystem")) or words[-1] in _DATA_MODEL_FLAGS:
            _read_flag(request, words)
        elif words[-1].startswith(("-l", "-L", "-Wl,")):
            request.link_order.append(words.pop())
        else:
            request.host_flags.append(words.pop())


def _split_at_commas(word: str) -> list[str]:
    """A comma parts two flags, but also the values of one, as in `-fsanitize=address,undefined`."""
    return [word] if word.startswith("-Wl,") else re.split(r",(?=-)|(?<=^-include),|(?<=^-isystem),", word.strip(","))


def _keeps_results(options: str) -> bool:
    harmless = ("-v", "--verbose", "-O", "-dlcm", "-w", "--warn-", "-Werror", "-suppress-", "--suppress-")
    return all(option.startswith(harmless) for option in options.replace(",", " ").split())


_BOOLEANS = {"true": True, "false": False}
_DATA_MODEL_FLAGS = ("-m32", "-funsigned-char", "-fno-signed-char", "-fshort-enums", "-fshort-wchar", "-fpack-struct")
_CXX_STANDARDS = {f"{prefix}++{year}": year for prefix in ("c", "gnu") for year in STANDARDS}
_C_STANDARDS = [f"{prefix}{year}" for prefix in ("c", "gnu") for year in (89, 90, 99, 11, 17, "2x")]
_IGNORED = Flag(lambda request, flag, value: None)

# Spellings are separated by spaces. nvcc's long flags are listed once, as `-name` and `--name` are the same flag.
_TABLE: dict[str, Flag] = {
    "-h -help": _switch(query="help"),
    "-V -version": _switch(query="version"),
    "-list-archs -list-gpu-arch -list-gpu-code": _switch(query="architectures"),
    "-cmake-dir": _switch(query="cmake"),
    # What to write
    "-o -output-file": _store("output"),
    "-c -compile -dw -device-w": _switch(compile_only=True),
    "-dc -device-c": _switch(compile_only=True, relocatable=True),
    "-fgpu-rdc": _switch(relocatable=True),
    "-fno-gpu-rdc": _switch(relocatable=False),
    "-rdc -relocatable-device-code": _choice("relocatable", _BOOLEANS),
    "-dlink -device-link": _switch(device_link_only=True),
    "-shared": _switch(shared=True),
    "-lib -emit-static-lib": _switch(archive=True),
    "-run": _switch(runs=True),
    "-genco -cuda-device-only -offload-device-only": _switch(device_only=True),
    "-emit": _choice("emit", {kind: kind for kind in ("preprocessed", "ast", "ir", "llvm", "asm", "binary")}),
    "-E -preprocess": _switch(emit="preprocessed"),
    "-S": Flag(lambda request, *_: setattr(request, "emit", "llvm" if request.emit == "llvm" else "asm"), False),
    "-emit-llvm": _switch(emit="llvm"),
    "-fsyntax-only -fdevice-syntax-only": _switch(emit="nothing"),
    "-ptx": _switch(wants_ptx=True),
    "-report -report=table -resource-usage -res-usage -Rpass-analysis=kernel-resource-usage": _switch(report="table"),
    "-report=json": _switch(report="json"),
    "-block-size": _number("block_size", 1, MAX_BLOCK_THREADS),
    "-shared-bytes": _number("shared_bytes", 0, 2**31 - 1),
    "-M -MM -generate-dependencies -generate-nonsystem-dependencies": _switch(emit="dependencies"),
    "-MD -MMD -generate-dependencies-with-compile -generate-nonsystem-dependencies-with-compile": _switch(
        write_dependencies=True
    ),
    "-MF -dependency-output": _store("dependency_file"),
    "-MT -MQ -dependency-target-name": _append("dependency_targets"),
    "-MP -generate-dependency-targets": _switch(phony_headers=True),
    # The target
    "-arch -gpu-architecture -offload-arch -cuda-gpu-arch -amdgpu-target -mcpu": _append("architectures"),
    "-gencode -generate-code": Flag(_generate_code),
    "-warp-size": _choice("warp_size", {"32": 32, "64": 64}),
    "-mwavefrontsize64": _switch(warp_size=64),
    "-mno-wavefrontsize64": _switch(warp_size=32),
    # The language
    "-x": _choice("language", {"cuda": "cuda", "cu": "cuda", "hip": "hip", "c++": "c++", "c": "c"}),
    "-std": Flag(_standard),
    "-D -define-macro -U -undefine-macro": Flag(_define),
    "-I -include-path -iquote": _append("include_dirs"),
    "-isystem -system-include -idirafter": _append("system_dirs"),
    "-include -pre-include": _append("forced_includes"),
    "-instantiate": _append("instantiate"),
    "-kernel": _append("kernels"),
    "-Xcompiler -compiler-options": Flag(_host_options),
    # Code generation
    "-O -optimize": _for_host(_choice("optimization", {"0": 0, "1": 1, "2": 2, "3": 3, "g": 1, "s": 2, "z": 2}), "-O"),
    "-Ofast": _for_host(_switch(optimization=3, fast_math=True)),
    "-use_fast_math": _switch(fast_math=True),
    "-ffast-math": _for_host(_switch(fast_math=True)),
    "-fno-fast-math": _for_host(_switch(fast_math=False)),
    "-ftz": Flag(_flush_to_zero),
    "-prec-div -prec-sqrt": Flag(_precision),
    "-fgpu-flush-denormals-to-zero -fno-hip-fp32-correctly-rounded-divide-sqrt": _implied_by_fast_math(True),
    "-fno-gpu-flush-denormals-to-zero -fhip-fp32-correctly-rounded-divide-sqrt": _implied_by_fast_math(False),
    "-fmad": _choice("contract", _BOOLEANS),
    "-ffp-contract": _choice("contract", {"fast": True, "fast-honor-pragmas": True, "on": True, "off": False}),
    "-munsafe-fp-atomics": _switch(unsafe_fp_atomics=True),
    "-mno-unsafe-fp-atomics": _switch(unsafe_fp_atomics=False),
    "-maxrregcount": Flag(_limit_registers),
    "-lineinfo -generate-line-info": _switch(line_tables=True),
    "-g -g2 -g3 -ggdb -debug": _for_host(_switch(line_tables=True), "-g"),
    "-g1 -gline-tables-only": _for_host(_switch(line_tables=True), "-g1"),
    "-g0": _for_host(_switch(line_tables=False)),
    "-G -device-debug": _switch(line_tables=True, optimization=0),
    "-checks": _choice("checks", {level: level for level in ("none", "basic", "all")}),
    # Warnings
    "-w -disable-warnings": _for_host(_switch(hide_warnings=True), "-w"),
    "-Werror": _switch(warnings_are_errors=True),
    "-Wno-error": _switch(warnings_are_errors=False),
    # Host code
    "-default-stream -fgpu-default-stream": Flag(_default_stream),
    "-ccbin -compiler-bindir": _store("host_compiler"),
    "-l -library": Flag(_libraries),
    "-L -library-path": _for_linker("-L"),
    "-Xlinker -linker-options": Flag(_linker_options),
    "-march": _for_host(_IGNORED, "-march="),
    "-mtune": _for_host(_IGNORED, "-mtune="),
    "-ftemplate-depth": _for_host(_IGNORED, "-ftemplate-depth="),
    "-ftemplate-backtrace-limit": _for_host(_IGNORED, "-ftemplate-backtrace-limit="),
    "-Xarch_host": _append("host_flags"),
    "-fopenmp -fopenmp=libomp -fopenmp=libgomp": _for_host(_switch(), "-fopenmp"),
    """-pthread -rdynamic -pedantic -fPIC -fpic -fPIE -fpie -pie -no-pie -fexceptions -fno-exceptions -frtti -fno-rtti
    -fsigned-char -fno-strict-aliasing -fstrict-aliasing -fno-omit-frame-pointer -fomit-frame-pointer
    -ffunction-sections -fdata-sections -fno-math-errno -funroll-loops -finline-functions -fpermissive -ftree-vectorize
    -static -static-libstdc++ -static-libgcc -mfma -mf16c -pg -s""": _for_host(_switch()),
    # Flags for what hipc does anyway, or for tools that it does not have
    """-no-gpu-bundle-output -nogpuinc -nogpulib -m64 -P -v -verbose -pipe -fcolor-diagnostics -link -dlto -lto
    -expt-relaxed-constexpr -extended-lambda -expt-extended-lambda -forward-unknown-to-host-compiler
    -forward-unknown-to-host-linker -allow-unsupported-compiler -use-local-env -hip-link -no-compress
    -Wno-deprecated-gpu-targets -restrict -extra-device-vectorization -dlink-time-opt -forward-unknown-opts
    -src-in-ptx -source-in-ptx -err-no -display-error-number -no-err-no -no-display-error-number""": _switch(),
    """-Xcudafe -Xfatbin -cudart -code -gpu-code -t -threads -split-compile -diag-suppress
    -compress-mode -stdlib -rocm-path -hip-path -cuda-path -gcc-toolchain -parallel-jobs -Xnvlink -nvlink-options
    -diag-warn -dopt -static-global-template-stub -device-entity-has-hidden-visibility""": _IGNORED,
    # Flags that would change device code
    "-cubin -fatbin -ltoir -optix-ir": _refuse("hipc writes PTX for NVIDIA; the driver or ptxas assembles it"),
    "-odir -output-directory": _refuse("name the whole path with -o", lambda _: False),
    "-keep -save-temps": _refuse("hipc has no intermediate files; --emit shows each stage"),
    "-Xptxas -ptxas-options": _refuse("hipc does not run ptxas", unless=_keeps_results),
    "-mllvm -Xclang -Xarch_device -mcode-object-version": _refuse("it would change device code", lambda _: False),
    "-mcumode -fwrapv -ffinite-math-only -funsafe-math-optimizations": _refuse("it would change device code"),
    " ".join(_DATA_MODEL_FLAGS): _refuse("device code has the types of 64-bit Linux"),
}
FLAGS = {spelling: flag for spellings, flag in _TABLE.items() for spelling in spellings.split()}

_JOINED = ("-isystem", "-iquote", "-MF", "-MT", "-MQ", "-D", "-U", "-I", "-O", "-L", "-l", "-o", "-x")
_HOST_PREFIXES = ("-W", "-fvisibility", "-fstack-protector", "-fdiagnostics-", "-fsanitize", "-msse", "-mavx")
# nvcc's -Werror is followed by one of these, and clang's by nothing.
_WARNING_KINDS = ("all-warnings", "cross-execution-space-call", "reorder", "deprecated-declarations")


def parse(arguments: list[str]) -> Request:
    request = Request()
    if arguments[:1] == ["run"]:
        end = arguments.index("--") if "--" in arguments else len(arguments)
        request.runs, request.program_arguments = True, arguments[end + 1 :]
        arguments = arguments[1:end]
    words = _with_option_files(arguments)[::-1]
    while words and words[-1] != "--":
        if words[-1].startswith("-") and words[-1] != "-":
            _read_flag(request, words)
        else:
            request.add_input(words.pop())
    for path in reversed(words[:-1]):
        request.add_input(path)
    if not request.report and (request.block_size, request.shared_bytes) != (None, None):
        raise UsageError("--block-size and --shared-bytes only describe a launch to --report")
    for flag, needed in request.needs_fast_math.items():
        if needed != request.fast_math:
            raise UsageError(f"'{flag}' is supported only {'with' if needed else 'without'} --use_fast_math")
    if not request.query and not request.inputs:
        raise UsageError("no input file; try 'hipc --help'")
    return request


def _read_flag(request: Request, words: list[str]) -> None:
    """Take one flag, and its value, from the end of `words`."""
    word = words.pop()
    short = word[1:] if word.startswith("--") else word
    name, _, value = short.partition("=")
    if short == "-Werror" and words and words[-1].partition(",")[0] in _WARNING_KINDS:
        request.warnings_are_errors |= "all-warnings" in words.pop()
    elif name == "-Werror" and value.partition(",")[0] in _WARNING_KINDS:
        request.warnings_are_errors |= "all-warnings" in value
    elif flag := FLAGS.get(short):
        if flag.takes_value and not words:
            raise UsageError(f"{word} needs a value")
        flag.action(request, word, words.pop() if flag.takes_value else "")
    elif (flag := FLAGS.get(name)) and flag.takes_value:
        flag.action(request, word.partition("=")[0], value)
    elif word.startswith("-Wp,"):
        _host_options(request, "-Wp", word.removeprefix("-Wp,"))
    elif prefix := next((prefix for prefix in _JOINED if word.startswith(prefix)), None):
        FLAGS[prefix].action(request, prefix, word.removeprefix(prefix))
    elif word.startswith("-Wl,"):
        request.link_order.append(word)
    elif short.startswith(_HOST_PREFIXES):
        request.host_flags.append(short)
    else:
        from difflib import get_close_matches

        dash = "-" if word.startswith("--") else ""
        guesses = "".join(f"; did you mean '{dash}{guess}'?" for guess in get_close_matches(name, FLAGS, 1, 0.75))
        raise UsageError(f"unknown option '{word}'{guesses}")


def _with_option_files(arguments: list[str]) -> list[str]:
    """Build systems pass long command lines as `@file`, or to nvcc as `--options-file file`."""
    words = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument.startswith("@") or argument in ("--options-file", "-optf"):
            import shlex

            path = argument[1:] if argument.startswith("@") else next(remaining, "")
            try:
                with open(path, "rb") as file:
                    words += shlex.split(os.fsdecode(file.read()))
            except (OSError, ValueError) as error:
                raise UsageError(f"cannot read the options in '{path}': {getattr(error, 'strerror', error)}") from None
        else:
            words.append(argument)
    return words
