"""How long a whole program takes to build, beside nvcc, and to build and run with `hipc run`."""

import compileall
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

import hipc
from benchmarks import report
from tests import programs
from tests.oracles import ptxas

ROOT = Path(__file__).parent.parent
HIPC = Path(sysconfig.get_path("scripts"), "hipc")
EXAMPLE = ROOT / "examples/vector_add.cu"
KERNELS = ("saxpy", "softmax", "sgemm", "nbody")  # each is added to the example, to make a larger program
FLAGS = ["-std=c++17", "-O3", "-arch=sm_90", "-w"]


def whole(sources, repeats):
    """Building programs with a `main`, against nvcc, and `hipc run` on the CPU. It takes no --files."""
    compileall.compile_dir(Path(hipc.__file__).parent, quiet=1)  # as pip does on installing
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in KERNELS:
            path = Path(folder, f"{name}.cu")
            path.write_text(f"{EXAMPLE.read_text()}\nnamespace more {{\n{programs.SOURCES[name]}\n}}\n")
            commands = [[tool, *FLAGS, path, "-o", f"{folder}/app"] for tool in (HIPC, ptxas.find("nvcc"))]
            times[path.name] = _shortest(commands, repeats)
    times["geometric mean"] = [report.mean(column) for column in zip(*times.values(), strict=True)]
    rows = [(name, f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.2f}") for name, (ours, theirs) in times.items()]
    report.table("Whole builds for sm_90", ("Program", "hipc, ms", "nvcc, ms", "Speed-up"), rows)
    (run,) = _shortest([[HIPC, "run", EXAMPLE, "--arch", "cpu"]], repeats)
    report.table("hipc run, on the CPU with checks", ("Program", "ms"), [(EXAMPLE.name, f"{run:.0f}")])


def _shortest(commands, repeats):
    """In milliseconds. The commands take turns, after one round that fills hipc's cache of its runtime."""

    def measure(command):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return 1000 * (time.perf_counter() - start)

    rounds = [[measure(command) for command in commands] for _ in range(repeats + 1)]
    return [min(times) for times in zip(*rounds[1:], strict=True)]
