"""How long hipc and the vendors' compilers take over the same files.

Each figure is the shortest wall time of several runs, in which the compilers take turns. Every run sees a text that no
compiler has seen before, so none can answer from a cache.
"""

import compileall
import contextlib
import itertools
import mmap
import subprocess
import sysconfig
import tempfile
import time
import uuid
from pathlib import Path

import hipc
from benchmarks import report
from tests import programs
from tests.oracles import hiprtc, nvrtc, ptxas

AMD, NVIDIA = "gfx942", "sm_90"
LIBRARIES = {
    AMD: {
        "hipc": lambda source: hipc.compile(source, arch=AMD, filename="kernel.cu"),
        "hiprtc": lambda source: hiprtc.compile(source, AMD, programs.HIPRTC_OPTIONS),
    },
    NVIDIA: {
        "hipc": lambda source: hipc.compile(source, arch=NVIDIA, filename="kernel.cu"),
        "NVRTC": lambda source: nvrtc.compile(source, NVIDIA),
    },
}
HIPC = Path(sysconfig.get_path("scripts"), "hipc")
COMMANDS = {
    "hipc": [HIPC, "--arch", NVIDIA, "-o", "kernel.ptx", "kernel.cu"],
    "nvcc": [ptxas.find("nvcc"), "-ptx", f"-arch={NVIDIA}", "-o", "kernel.ptx", "kernel.cu"],
}
SCALED = ("saxpy", "softmax", "sgemm", "nbody")  # repeated, to make ever larger files
COPIES = (1, 4, 16)


def warm(sources, repeats):
    """`hipc.compile` against hiprtc and NVRTC, in a process that has already compiled something."""
    for arch, compilers in LIBRARIES.items():
        times = {name: _race(compilers.values(), source, repeats) for name, source in sources.items()}
        _report(f"Warm compile for {arch}", compilers, times)


def cold(sources, repeats):
    """The `hipc` command against `nvcc -ptx`, with the peak memory of all the processes of each."""
    compile_bytecode()
    runners = [lambda source, command=command: _run(command, source) for command in COMMANDS.values()]
    times = {name: _race(runners, source, repeats) for name, source in sources.items()}
    _report(f"Cold command for {NVIDIA}", COMMANDS, times)
    peaks = {tool: {name: _peak_memory(COMMANDS[tool], sources[name]) for name in sources} for tool in COMMANDS}
    rows = [(tool, f"{min(peak.values()):.0f}", f"{max(peak.values()):.0f}") for tool, peak in peaks.items()]
    report.table("Peak memory of the cold command", ("Compiler", "Least, MB", "Most, MB"), rows)


def scaling(sources, repeats):
    """Warm compiles of files with more and more kernels."""
    unit = "".join(programs.SOURCES[name] for name in SCALED).replace('extern "C" ', "")
    files = {
        f"{copies * len(SCALED)} kernels, {copies * len(unit.splitlines())} lines": "".join(
            f"namespace copy{copy} {{\n{unit}}}\n" for copy in range(copies)
        )
        for copies in COPIES
    }
    warm(files, repeats)


def compile_bytecode():
    """As pip does on installing."""
    compileall.compile_dir(Path(hipc.__file__).parent, quiet=1)


def _race(compilers, source, repeats):
    def measure(compile):
        unseen = f"{source}\nenum {{ unseen_{uuid.uuid4().hex} }};\n"
        start = time.perf_counter()
        compile(unseen)
        return 1000 * (time.perf_counter() - start)

    for compile in compilers:  # loads the libraries, and whatever hipc keeps of its grammar and headers
        compile(programs.SOURCES["saxpy"])
    rounds = [[measure(compile) for compile in compilers] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def _report(title, compilers, times):
    times["geometric mean"] = [report.mean(column) for column in zip(*times.values(), strict=True)]
    rows = [(name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}") for name, (ours, theirs) in times.items()]
    report.table(title, ("File", *(f"{name}, ms" for name in compilers), "Speed-up"), rows)


def _run(command, source, watch=None):
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "kernel.cu").write_text(source)
        with subprocess.Popen(command, cwd=directory) as process:
            while watch and process.poll() is None:
                watch(process.pid)
                time.sleep(0.001)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def _peak_memory(command, source):
    """In MB. The system's own figure is that of the largest process, but hipc and nvcc both run several at once."""
    samples = []
    _run(command, source, lambda process: samples.append(_resident(process)))
    return max(samples) / 1e6


def _resident(process):
    """The bytes in memory of a process and its descendants. Pages that they share count once for each."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # it may end at any moment
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        children = (path.read_text().split() for path in Path(f"/proc/{process}/task").glob("*/children"))
        return pages * mmap.PAGESIZE + sum(map(_resident, itertools.chain.from_iterable(children)))
    return 0
