"""Includes, the headers known by name, and the predefined macros."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from hipc.base.diagnostics import CompileError, SourceError
from hipc.preprocessor import HipDetected, preprocess, preprocess_library, read_source, render, source_from
from hipc.preprocessor.headers import MACRO_FOLDER
from hipc.targets import TARGETS, Configuration


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def run(text, arch="cpu", dialect="cuda", warp_size=32, **options):
    return preprocess(source_from("main.cu", text), Configuration(TARGETS[arch], dialect, warp_size), **options)


def expand(text, **options):
    return " ".join(token.text for token in run(text, **options).tokens)


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.run([name, *arguments], capture_output=True, text=True, check=True).stdout


def test_search_order():
    write({"a.h": "here", "one/a.h": 'one\n#include_next <a.h>\n#include "b.h"', "one/b.h": "beside", "two/a.h": "two"})
    text = '#include "a.h"\n#define H <a.h>\n#include H // it\'s computed'
    result = run(text, include_dirs=["one", "one/", "two"])
    assert render(result.tokens).split() == ["here", "one", "two", "beside"]
    assert result.files == ["main.cu", "a.h", "one/a.h", "two/a.h", "one/b.h"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("#pragma once\nx", "x"),
        ('_Pragma("once") x', "x"),
        ("// c\n#ifndef G\n#define G\nx\n#endif\n", "x x"),
        ("#ifndef G\n#define G\nx\n#else\ny\n#endif", "x y x"),
        ("#ifndef G\n#define G\nx\n#endif\ny", "x y y x y"),
        ("#ifndef G\n#define G\nx\n#endif\n#undef G", "x x x"),
    ],
)
def test_repeated_inclusion(header, expected):
    write({"d/a.h": header})
    Path("link.h").symlink_to("d/a.h")
    assert expand('#include "d/a.h"\n#include "link.h"\n#undef G\n#include "d/../d/a.h"') == expected


def test_errors_in_headers_say_how_they_were_reached():
    write({"é x.h": "\n#if 1"})
    with pytest.raises(SourceError, match=r"(?s)é x\.h:2:2: error: .*main\.cu:1:10: note: 'é x\.h' is included here"):
        run('#include "é x.h"\n#endif')


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ('#include "a.h"', "nested more than 200 deep"),
        ("/*" + " " * 100_000 + '*/\n#if __INCLUDE_LEVEL__ < 40\n#include "a.h"\n#include "a.h"\n#endif', "32 MiB"),
        ("\0", "binary file"),
    ],
    ids=["depth", "total", "binary"],
)
def test_headers_that_are_refused(header, message):
    write({"a.h": header})
    with pytest.raises(SourceError, match=message):
        run('#include "a.h"')


def test_known_headers_are_not_read_but_a_users_own_is():
    write({"sdk/crt/host_defines.h": "", "sdk/cuda_runtime.h": "vendor", "mine/cuda_fp16.h": "mine"})
    write({"mine/assert.h": "unasked"})
    names = ["vector", "cstdio", "sys/time.h", "thrust/sort.h", "cuda_runtime.h", "cuda_fp16.h"]
    assert expand("".join(f"#include <{name}>\n" for name in names), include_dirs=["sdk", "mine"]) == "mine"


def test_optional_libraries_are_not_claimed():
    assert expand("__has_include(<cuda_fp16.h>) __has_include(<nccl.h>)") == "1 0"


def test_hip_is_detected_only_where_it_is_included():
    assert expand("#if 0\n#include <hip/hip_runtime.h>\n#endif\na", detect_hip=True) == "a"
    assert expand("#include <hip/hip_runtime.h>\nhipBlockDim_y") == "( blockDim . y )"
    with pytest.raises(HipDetected):
        run('#include "hip/hip_runtime.h"', detect_hip=True)


def test_options_apply_in_order():
    write({"first.h": "A"})
    defines = [("A", "1"), ("B", "2"), ("B", None), ("F(x)", "x\n#error"), ("C", "\\"), ("__HIPC__", None)]
    assert expand("B __HIPC__ __cplusplus", defines=defines, forced_includes=["first.h"], standard=20) == (
        "1 B __HIPC__ 202002L"
    )


def test_assert_follows_ndebug():
    assert '__hipc_assert_fail ( "a < b" , "main.cu" , 2 ,' in expand("\nassert(a < b)")
    assert expand("assert(a)", defines=[("NDEBUG", "1")]) == "( ( void ) 0 )"
    assert expand("#define NDEBUG\n#include <cassert>\nassert(a)") == "( ( void ) 0 )"


def test_keywords_count_as_defined_and_stay_themselves():
    assert expand("#ifdef __device__\n__device__ __launch_bounds__(1)\n#endif") == "__device__ __launch_bounds__ ( 1 )"


def test_the_library_sees_only_its_dialect():
    write({"a.h": '#pragma once\n#include "b.h"\n__HIP__', "b.h": "#pragma once\nINT_MAX"})
    tokens = preprocess_library([str(Path(name).resolve()) for name in ("a.h", "b.h")], "hip")
    assert [(token.text, token.source.in_library) for token in tokens] == [("INT_MAX", True), ("1", True)]


@pytest.mark.parametrize(
    ("arch", "dialect", "warp_size", "expected"),
    [
        ("gfx942", "cuda", 32, "800 - - - -"),
        ("sm_86", "cuda", 32, "860 - - - -"),
        ("gfx942", "hip", 64, "- 1 - 64 1"),
        ("cpu", "hip", 32, "- 1 - 32 -"),
        ("sm_90", "hip", 32, "900 - 1 - -"),
    ],
)
def test_platform_macros(arch, dialect, warp_size, expected):
    text = "__CUDA_ARCH__ __HIP_PLATFORM_AMD__ __HIP_PLATFORM_NVIDIA__ __AMDGCN_WAVEFRONT_SIZE __GFX9__"
    assert re.sub(r"__\w+", "-", expand(text, arch=arch, dialect=dialect, warp_size=warp_size)) == expected


@pytest.mark.parametrize(
    ("dialect", "arch", "command", "names"),
    [
        (
            "cuda",
            "sm_90a",
            "nvcc -gencode=arch=compute_90a,code=sm_90a -E -Xcompiler -P",
            "__CUDACC__ __NVCC__ __CUDA_ARCH__ __CUDA_ARCH_LIST__ __CUDA_ARCH_FEAT_SM90_ALL __CUDA_RUNTIME_H__ __HIP__",
        ),
        (
            "hip",
            "gfx1100",
            "clang-22 -x hip --cuda-device-only --offload-arch=gfx1100 -nogpuinc -nogpulib -E -P",
            "__HIP__ __HIPCC__ __HIP_DEVICE_COMPILE__ __AMDGCN__ __GFX11__ __gfx1100__ __gfx942__ __amdgcn_processor__ "
            "__HIP_MEMORY_SCOPE_AGENT __CUDA_ARCH__ __CUDACC__",
        ),
    ],
    ids=["nvcc", "clang"],
)
def test_predefined_macros_match_the_vendors(dialect, arch, command, names):
    write({"a.cu": f"@ {names}"})
    assert expand(names, arch=arch, dialect=dialect).split() == tool(*command.split(), "a.cu").split("@")[-1].split()


def test_the_c_librarys_constants_have_the_systems_types_and_values():
    names = re.findall(r"#define (\w+) ", Path(MACRO_FOLDER, "libc.h").read_text())
    names = [name for name in names if not re.fullmatch(r"NULL|NAN|M_\w+f", name)] + ["UINT64_C(1)", "UINT32_C(1)"]
    values = expand(" @ ".join(names)).split("@")
    lines = [f"#include <{name}>" for name in ("cfloat", "climits", "cmath", "cstdint", "cstdio", "cstdlib", "ctime")]
    lines.append("template <class T> constexpr bool same(T a, T b) { return a == b; }")
    lines += [f"static_assert(same({name}, {value}));" for name, value in zip(names, values, strict=True)]
    write({"check.cpp": "\n".join(lines)})
    assert not tool("g++", "-std=c++17", "-fsigned-char", "-fsyntax-only", "check.cpp")


@pytest.mark.parametrize(
    ("data", "message"),
    [("int a;".encode("utf-16"), "UTF-16"), (b"\x7fELF\0", "binary file"), (None, "No such file")],
)
def test_files_that_are_not_source(data, message):
    if data:
        Path("a.cu").write_bytes(data)
    with pytest.raises(CompileError, match=rf"^a\.cu:1:1: error: .*{message}.*$"):
        read_source("a.cu")
