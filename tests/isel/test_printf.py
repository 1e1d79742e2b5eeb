"""`printf` on every device, against the host's C library."""

import ctypes
import os
import random
import sys

import numpy as np
import pytest

import hipc
from hipc import cli
from tests import devices
from tests.emulators import EmulatorError, printf

# NVIDIA's driver does its own formatting, which has neither `.*` nor `L`.
AS_IN_C = pytest.mark.parametrize(
    "device", devices.parameters(lambda each: each.warp_size == 32 and each.name != "cuda")
)


def literal(text):
    return '"' + "".join(f"\\{byte:03o}" for byte in text) + '"'


def in_c(format, *arguments):
    text = ctypes.create_string_buffer(4096)
    ctypes.CDLL(None).snprintf(text, ctypes.c_size_t(len(text)), format, *arguments)
    return text.value.decode(errors="backslashreplace")


def check(device, capfd, calls):
    """Each call is a format and its arguments, which are bytes or integers. The kernel loads the integers."""
    numbers = [argument for call in calls for argument in call if isinstance(argument, int)]
    spelled = (
        [literal(each) if isinstance(each, bytes) else f"n[{numbers.index(each)}]" for each in call] for call in calls
    )
    body = "".join(f"printf({', '.join(call)});\n" for call in spelled)
    device.load(f"__global__ void k(int* n) {{ {body} }}")["k"](1, 1, (np.int32([*numbers, 0]),))
    assert captured(capfd) == "".join(in_c(*call) for call in calls)


def captured(capfd):
    sys.stdout.flush()
    return capfd.readouterr().out


@AS_IN_C
def test_strings_are_cut_and_padded_and_what_follows_is_kept(device, capfd):
    generator, calls = random.Random(1), []
    for flags in ("", "-"):
        for width in ("", "20", "*"):
            for precision in ("", ".3", ".*", "."):
                format = f"[%{flags}{width}{precision}s] %d %s\n".encode()
                stars = [generator.choice([-17, -1, 0, 7, 8, 24]) for _ in range(format.count(b"*"))]
                calls.append((format, *stars, b"abcdefghijklmnopq"[: generator.choice([0, 2, 7, 8, 17])], 42, b"end"))
    check(device, capfd, calls)


@pytest.mark.parametrize("device", devices.parameters(lambda device: device.name in ("cpu32", "gfx942", "spirv32")))
def test_a_precision_bounds_what_is_read(device, capfd):
    kernel = device.load('__global__ void k(const char* p, int n) { printf("%.4s %.*s\\n", p, n, p); }')["k"]
    kernel(1, 1, (np.frombuffer(b"abcd", np.int8), 2))
    assert captured(capfd) == "abcd ab\n"


def test_the_text_of_a_format_is_printed_as_it_is(family_device, capfd):
    calls = [(b"C:\\new\\a\\72\\\\ %d\\\n", 1), ("\\n, caf\u00e9 \u4e16\u754c %d%%\n".encode(), 2), (b"\a\r\33:,\t\n",)]
    calls += [(b"x" * length + b"\n",) for length in (6, 7, 22)]
    check(family_device, capfd, [*calls, (b"",)])


@AS_IN_C
def test_a_long_double_is_a_double(device, capfd):
    device.load('__global__ void k() { printf("%.1Lf %d\\n", 2.5L, 3); }')["k"](1, 1, ())
    assert captured(capfd) == "2.5 3\n"


@pytest.mark.parametrize("device", devices.parameters(lambda device: device.name not in ("cuda", "rocm")))
def test_bytes_that_are_not_utf8_are_printed(device, capfd):
    """Python shows them as escapes. A vendor's runtime writes them as they are."""
    check(device, capfd, [(b"caf\xe9 %d \xff\xfe %s\n", 7, b"\xe0")])


@pytest.mark.parametrize("arch", ["cpu", "gfx942", "sm_90", "spirv64"])
@pytest.mark.parametrize("stage", [[], ["--emit", "asm"], ["--emit", "llvm"], ["-lineinfo"]], ids=str)
def test_a_latin1_file_compiles(arch, stage, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.cu")
    path.write_bytes(b'__global__ void k(int* p) { printf("caf\xe9\\n"); assert(*p && "d\xe9j\xe0"); }')
    assert cli.main([str(path), "--arch", arch, "--genco", *stage, "-o", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out").stat().st_size


@pytest.mark.parametrize("letter", [b"\xe9", b"\\xe9", "\u00e9".encode()])
def test_ptx_is_ascii_whatever_its_inline_assembly_holds(letter):
    source = b'__global__ void k(int* p) { asm("%s mov.u32 %%0, 7;" : "=r"(*p)); }'
    ptx = hipc.compile(source % (b"/* %s */ // %s\\n" % (letter, letter)), arch="sm_90").data
    assert ptx.isascii()
    assert b", 7;" in ptx
    with pytest.raises(hipc.CompileError, match="characters outside ASCII in inline PTX"):
        hipc.compile(source % letter, arch="sm_90")


@pytest.mark.parametrize("device", devices.parameters(lambda device: device.name in ("cpu32", "gfx942", "spirv32")))
def test_an_assertion_that_is_not_utf8_is_reported(device):
    name = os.fsdecode(b"caf\xe9.cu")
    kernel = device.load(b'__global__ void k(int n) { assert(n && "d\xe9j\xe0"); }', filename=name)["k"]
    with pytest.raises(hipc.KernelFault, match=r'assertion failed: n && "d\\xe9j\\xe0"') as caught:
        kernel(1, 1, (0,))
    assert caught.value.file == name
    assert str(caught.value).isascii()


def record(*fields):
    return (12 + 8 * len(fields) << 2 | 2).to_bytes(4, "little") + b"".join(
        each.ljust(8, b"\0") for each in (b"\1", *fields)
    )


def test_the_model_of_rocms_reader_has_its_faults(capsys):
    printf.Rocm(["0:0:1,%-8s|%d \\\\n"]).print(record(b"ab", b"\1", b"\2"))
    assert capsys.readouterr().out == "ab      |2 \\\n"
    with pytest.raises(EmulatorError, match="heap"):
        printf.Rocm(["0:0:1,1234567"]).print(record())
