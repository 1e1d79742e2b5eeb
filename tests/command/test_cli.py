"""The command line: flags, outputs, exit statuses and messages."""

import contextlib
import io
import json
import os
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import hipc
from hipc import cli
from hipc.command import architectures, flags, rendering
from hipc.targets import TARGETS
from tests.oracles import ptxas

KERNEL = """\
#ifndef SCALE
#define SCALE 2
#endif
extern "C" __global__ void axpy(float* x, float y) {
    x[threadIdx.x] = x[threadIdx.x] * SCALE / y + x[0] * y;  // comment
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(architectures, "local_amd_arch", lambda: None)
    Path("k.cu").write_text(KERNEL)


@pytest.fixture
def command(capsysbinary):
    def run(line, status=0):
        """Standard output and standard error."""
        actual = cli.main(shlex.split(line))
        out, err = (os.fsdecode(text) for text in capsysbinary.readouterr())
        assert actual == status, err
        return out, err

    return run


def settings(line):
    """Those that bear on device code."""
    request = flags.parse(["k.cu", *shlex.split(line)])
    for_programs = ("link_order", "host_flags", "cxx_flags", "host_compiler", "compile_only", "device_only")
    changed = {name: value for name, value in vars(request).items() if value != getattr(flags.Request(), name, None)}
    return {name: value for name, value in changed.items() if name not in for_programs}


@pytest.mark.parametrize(
    "spellings",
    [
        "--arch sm_90 | --arch=sm_90 | -arch sm_90 | -arch=sm_90 | --offload-arch=sm_90 | --gpu-architecture sm_90",
        "-arch compute_80 | -gencode arch=compute_80,code=sm_80 | --generate-code=arch=compute_80,code=[sm_80]",
        "-DA | -D A | -DA=1 | --define-macro A=1 | -Xcompiler -fPIC,-DA | -Xcompiler '-O2 -D A' | -Wp,-DA",
        "-Ia=b | -I a=b | --include-path=a=b",
        "-o out | -oout | --output-file out",
        "-std=c++20 | --std c++20 | -std=gnu++20",
        "-x cu | -x cuda | -xcuda",
        "-O1 | -O 1 | --optimize 1",
        "--use_fast_math | -use_fast_math | -ffast-math",
        "--fmad=false | -fmad false | -ffp-contract=off",
        "-maxrregcount 64 | --maxrregcount=64",
        "-lineinfo | -g | -gline-tables-only",
        "--emit llvm | -S -emit-llvm | -emit-llvm -S",
        "--emit asm | -S",
        "-Werror | -Werror all-warnings | --Werror=all-warnings",
        " | -c --genco -fPIC -Wall -Wno-unused -lcublas -L /lib -ccbin g++ -Xcompiler -O2 -Xptxas -v -rdc=false -m64",
    ],
)
def test_spellings(spellings):
    first, *others = map(settings, spellings.split("|"))
    assert others == [first] * len(others)
    assert (first == settings("")) == spellings.startswith(" ")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no input file"),
        ("k.cu other.cu --genco", "one file at a time"),
        ("k.cu --warpsize 64", "did you mean '--warp-size'"),
        ("k.cu --arch", "needs a value"),
        ("k.cu --arch gfx9999", "unknown architecture 'gfx9999'"),
        ("k.cu --arch gfx942,sm_90", "AMD and NVIDIA"),
        ("k.cu --arch gfx90a:frob+", "frob"),
        ("k.cu --arch sm_90 --warp-size 64", "64"),
        ("k.cu --arch sm_90a,sm_100", "runs on no other"),
        ("k.cu --arch gfx942 -ptx", "PTX is for NVIDIA"),
        ("k.cu --arch sm_90 -o k.cubin", "writes a .ptx file"),
        ("k.cu --arch spirv64 -o k.hsaco", "writes a .spv file"),
        ("k.cu --arch gfx90a:xnack+:xnack-", "names a feature twice"),
        ("k.cu --arch gfx90a,gfx90a:xnack-", "must name the same features"),
        ("k.cu -optix-ir", "writes PTX"),
        ("k.cu -odir out", "whole path"),
        ("k.cu --arch gfx942,gfx1100 --emit ir", "one architecture at a time"),
        ("k.cu --emit tokens", "takes one of"),
        ("k.cu -D1x", "macro name"),
        ("k.cu -maxrregcount many", "number of registers"),
        ("k.cu -rdc=true", "linked only in a whole program"),
        ("k.cu -Xptxas --fmad=false", "not supported"),
        ("k.cu -Xcompiler -funsigned-char", "not supported"),
        ("k.cu --ftz=true", "only with --use_fast_math"),
        ("k.cu --use_fast_math --prec-div=true", "only without --use_fast_math"),
        ("k.cu -w -o ./k.cu", "would overwrite an input"),
        ("k.cu -w -MD -MF k.cu", "would overwrite an input"),
        ("k.cu -w -MD --genco -o k.d", "both the output and the dependency file"),
        ("@missing", "cannot read the options"),
    ],
)
def test_usage_errors(command, line, message):
    out, err = command(line, status=2)
    assert re.fullmatch(rf"hipc: error: .*{message}.*\n", err)
    assert (out, os.listdir(), Path("k.cu").read_text()) == ("", ["k.cu"], KERNEL)


def test_queries(command):
    lines = command("--help")[0].splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) < 80
    assert command("--version")[0] == f"hipc {hipc.__version__}\n"
    assert set(TARGETS) <= set(command("--list-archs")[0].split())


def test_the_examples_in_the_help_and_the_manual_run(command):
    Path("kernel.cu").write_text(KERNEL)
    Path("kernel.hip").write_text(KERNEL)
    manual = (Path(__file__).parents[2] / "docs/command-line.md").read_text()
    examples = re.findall(r"^ +hipc (kernel\..*?)(?:  .*)?$", flags.HELP + manual, re.MULTILINE)
    assert len(examples) > 6
    for example in examples:
        command(example)


def test_the_default_is_gfx942_with_a_note(command):
    assert re.fullmatch(r"hipc: note: .*gfx942.*\n", command("k.cu")[1])
    assert Path("k.hsaco").read_bytes() == hipc.compile(KERNEL, arch="gfx942", filename="k.cu").data


def test_the_local_gpu_is_used_without_a_note(command, monkeypatch):
    monkeypatch.setattr(architectures, "local_amd_arch", lambda: "gfx1100")
    out, err = command("k.cu -S")
    assert ("gfx1100" in out, err) == (True, "")


def test_several_nvidia_architectures_give_ptx_for_the_oldest(command):
    command("k.cu -gencode arch=compute_100,code=sm_100 -gencode arch=compute_80,code=sm_80")
    assert ".target sm_80" in Path("k.ptx").read_text()
    assert ".target sm_75" in command("k.cu -arch=all-major -o -")[0]


def test_a_limit_on_registers_that_no_code_could_meet_is_raised(command):
    assert command("k.cu -w -S -maxrregcount 1") == command("k.cu -w -S -maxrregcount 16")


@pytest.mark.parametrize(
    ("flag", "appears", "disappears"),
    [
        ("--fmad=false", "add.rn.f32", "fma."),
        ("--use_fast_math", ".ftz", "div.rn.f32"),
        ("-maxrregcount 40", ".maxnreg 40", None),
        ("-lineinfo", ".loc", None),
        ("-DSCALE=3", "0f40400000", None),
    ],
)
def test_flags_reach_the_code(command, flag, appears, disappears):
    plain, changed = (command(f"k.cu -arch sm_90 -o - {flags}")[0] for flags in ("", flag))
    assert appears in changed
    assert appears not in plain
    assert not disappears or (disappears in plain and disappears not in changed)


def test_preprocessing_options(command):
    for name in ("user", "system"):
        Path(name).mkdir()
        Path(name, "a.h").write_text(name)
    Path("k.cu").write_text("#include <a.h>\nA B __HIP__\n")
    Path("more options").write_text("-isystem system -I user '-DA=1 + 2' -DB -UB -include system/a.h")
    assert command("k.cu -E -x hip '@more options'")[0] == "system\nuser\n1 + 2 B 1\n"


def test_standard_input(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(KERNEL.encode())))
    assert ".entry axpy" in command("- -arch sm_90")[0]


@pytest.mark.parametrize(
    "data",
    [
        KERNEL.replace("\n", "\r\n").encode(),
        KERNEL.encode("utf-8-sig"),
        KERNEL.rstrip().replace("    ", "\t").encode(),
        KERNEL.replace("comment", "größe").encode("latin-1"),
        KERNEL.replace("comment", "注釈").encode(),
    ],
    ids=["crlf", "bom", "tabs", "latin-1", "utf-8"],
)
def test_ordinary_files_give_the_same_output(command, data):
    Path("é à.cu").write_bytes(data)
    assert command("'é à.cu' -arch gfx1100 -o -") == command("k.cu -arch gfx1100 -o -")


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "empty"), (KERNEL.encode("utf-16"), "UTF-16"), (b"\x7fELF\0\0", "binary"), (None, "folder")],
    ids=["empty", "utf-16", "binary", "folder"],
)
def test_files_that_are_not_source(command, data, message):
    Path("odd.cu").mkdir() if data is None else Path("odd.cu").write_bytes(data)
    assert re.fullmatch(rf"odd\.cu:1:1: error: .*{message}.*\n", command("odd.cu -arch gfx942", status=1)[1])


def test_warnings(command):
    Path("k.cu").write_text("#warning mind\n" + KERNEL)
    line = "k.cu -arch gfx90a,gfx942 -fsyntax-only"
    assert command(line)[1].count("k.cu:1:2: warning: #warning mind") == 1
    assert command(f"{line} -w -Werror")[1] == ""
    assert command("k.cu -arch gfx942 -Werror", status=1)[1].startswith("k.cu:1:2: error: #warning mind [-Werror]")
    assert os.listdir() == ["k.cu"]


def test_a_failure_leaves_the_previous_output(command, monkeypatch):
    Path("out").write_text("previous")
    assert command("k.cu -arch gfx942 --genco -o out -DSCALE=missing", status=1)[1].startswith("k.cu:5:39: error: ")
    assert "cannot write 'no/out.d'" in command("k.cu -arch gfx942 --genco -o out -MD -MF no/out.d", status=1)[1]

    def interrupt(*paths):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        command("k.cu -arch gfx942 --genco -o out")
    assert (sorted(os.listdir()), Path("out").read_text()) == (["k.cu", "out"], "previous")


def test_links_and_pipes_are_written_through(command):
    Path("link").symlink_to("real")
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        command("k.cu -E -o link")
        command("k.cu -E -o pipe")
        assert "axpy" in pipe.read()
    assert "axpy" in Path("real").read_text()


def test_a_header_is_not_overwritten(command):
    Path("a.h").write_text("// mine")
    command("k.cu -include a.h -E -o a.h", status=2)
    assert Path("a.h").read_text() == "// mine"


def test_dependency_rules(command):
    Path("a $b.h").write_text("#include <cstdio>")
    assert command("k.cu -include 'a $b.h' -M")[0] == "k.hsaco: \\\n  k.cu \\\n  a\\ $$b.h\n"
    command("k.cu -include 'a $b.h' -o out.ptx -MMD -MP -MT x -MT y")
    assert Path("out.d").read_text() == "x y: \\\n  k.cu \\\n  a\\ $$b.h\na\\ $$b.h:\n"


def test_report(command, monkeypatch):
    source = "__global__ void k(int* x) { __shared__ int s[100]; s[x[0]] = 1; __syncthreads(); x[1] = s[x[2]]; }"
    Path("k.cu").write_text(source)
    (kernel,) = hipc.compile(source, arch="gfx942").kernels
    (row,) = json.loads(command("k.cu -arch gfx942 --report=json")[0])["kernels"]
    assert row == {"arch": "gfx942", "name": "k", "symbol": "_Z1kPi", **kernel.resources._asdict()}
    assert (row["shared_bytes"], row["scratch_bytes"], row["waves_per_simd"]) == (400, 0, 8)
    monkeypatch.setenv("PATH", "")
    table = command("k.cu -arch sm_90 --report")[0]
    assert "need a ptxas on the PATH" in table
    assert table.splitlines()[1].split() == ["sm_90", "unknown", "unknown", "400", *["unknown"] * 4, "k"]
    assert os.listdir() == ["k.cu"]


@pytest.mark.parametrize(
    ("flags", "occupancy", "limit", "assumed"),
    [
        # gfx942 has 64 KiB of shared memory for four SIMDs, each of which has eight slots for waves of 64.
        ("--kernel tile", "8/8", "wave slots", "1024 threads, or as many as a kernel can have"),
        ("--kernel tile --block-size 64", "1/8", "shared memory", "64 threads (--block-size)"),
        ("--kernel tile --block-size 256", "2/8", "shared memory", "0 bytes"),
        ("--kernel tile --block-size 256 --shared-bytes 16", "1/8", "shared memory", "16 bytes"),
        ("--kernel tile --shared-bytes 40000", "0/8", "shared memory", "40000 bytes"),
        ("--kernel plain --block-size 768", "6/8", "block size", "768 threads"),
        ("--kernel plain --block-size 1024", "0/8", "launch bounds", "1024 threads"),
    ],
)
def test_the_report_takes_the_launch_and_says_what_it_assumed(command, flags, occupancy, limit, assumed):
    Path("k.cu").write_text("""
        __global__ void tile(int* x) { __shared__ int s[8192]; s[x[0]] = 1; __syncthreads(); x[1] = s[x[2]]; }
        __global__ void __launch_bounds__(768) plain(int* x) { *x = 1; }""")
    _, row, _, *note = command(f"k.cu -arch gfx942 --report {flags}")[0].splitlines()
    assert row.split()[6:] == [occupancy, *limit.split(), flags.split()[1]]
    assert assumed in " ".join(note)


@pytest.mark.skipif(not ptxas.find("ptxas"), reason="needs ptxas")
def test_the_report_has_the_registers_and_spills_of_ptxas(command, monkeypatch):
    Path("k.cu").write_text("""
        extern "C" __global__ void light(int* x) { *x = 1; }
        extern "C" __global__ void heavy(volatile float* x) {
            float kept[80];
            _Pragma("unroll") for (int i = 0; i < 80; i++) kept[i] = x[i];
            _Pragma("unroll") for (int i = 0; i < 80; i++) x[i] = kept[79 - i];
        }""")
    monkeypatch.setenv("PATH", os.path.dirname(ptxas.find("ptxas")))
    rows = json.loads(command("k.cu -arch sm_90 -maxrregcount 32 --report=json -o k.ptx")[0])["kernels"]
    expected = ptxas.assemble(Path("k.ptx").read_bytes(), "sm_90").kernels
    assert expected["heavy"].spill_stores > 0
    assert {row["name"]: (row["registers"], row["scratch_bytes"], 4 * row["spilled_registers"]) for row in rows} == {
        name: usage[:3] for name, usage in expected.items()
    }


def on_terminal(line, **environment):
    controller, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen(
        [sys.executable, "-m", "hipc", *line.split()], stdout=terminal, stderr=terminal, env=environment
    ):
        os.close(terminal)
        data = b""
        # On Linux a read fails once the other side has closed.
        with open(controller, "rb", buffering=0) as screen, contextlib.suppress(OSError):
            while chunk := screen.read(4096):
                data += chunk
    return data.decode()


def test_colour_only_on_a_terminal_and_source_text_stays_text(command):
    Path("k.cu").write_text("#error [bold]x[/bold] :smile: \x1b[5m\n")
    line = "k.cu -arch gfx942"
    plain, coloured, uncoloured = command(line, status=1)[1], on_terminal(line), on_terminal(line, NO_COLOR="1")
    assert plain.count(r"[bold]x[/bold] :smile: \x1b[5m") == 2
    assert re.sub(r"\x1b\[[\d;]+m|\r", "", coloured) == plain
    assert ["31m" in text for text in (plain, coloured, uncoloured)] == [False, True, False]


def test_a_binary_is_not_written_to_a_terminal():
    assert "the output is binary" in on_terminal("k.cu -arch gfx942 -o -")


def test_progress_is_shown_while_a_compile_lasts(monkeypatch):
    controller, terminal = pty.openpty()
    monkeypatch.setattr(rendering, "PROGRESS_DELAY", 0)
    monkeypatch.setenv("TERM", "xterm")
    with open(terminal, "w") as stream, open(controller, "rb", buffering=0) as screen:
        monkeypatch.setattr(sys, "stderr", stream)
        seen = b""
        with rendering.progress("compiling [k].cu"):
            while b".cu" not in seen:
                seen += screen.read(4096)
    assert b"compiling [k].cu" in seen
