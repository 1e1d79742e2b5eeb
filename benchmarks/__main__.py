"""Measures hipc beside the vendors' compilers, and prints the results as Markdown.

Run it from a checkout, with the `test` extra and the peers: NVRTC and nvcc from NVIDIA's wheels, hiprtc under
ROCM_PATH, and PoCL with pyopencl.
"""

import argparse
import os
import platform
import re
import shlex
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import builds, code_quality, compile_time, cpu, projects
from tests import programs
from tests.oracles import hiprtc, nvrtc, ptxas

PEERS = {"hiprtc": hiprtc.available, "NVRTC": nvrtc.available, "nvcc": lambda: ptxas.find("nvcc"), "PoCL": cpu.pocl}
BENCHMARKS = {  # with the peers that each needs
    "warm": (compile_time.warm, ("hiprtc", "NVRTC")),
    "cold": (compile_time.cold, ("nvcc",)),
    "scaling": (compile_time.scaling, ("hiprtc", "NVRTC")),
    "whole": (builds.whole, ("nvcc",)),
    "amd-code": (code_quality.amd, ("hiprtc",)),
    "nvidia-code": (code_quality.nvidia, ("nvcc",)),
    "cpu-compile": (cpu.compiling, ()),
    "cpu-launch": (cpu.launch, ()),
    "cpu-speed": (cpu.throughput, ("PoCL",)),
    "cpu-checks": (cpu.checks, ()),
}
PROJECT_BENCHMARKS = {  # which are run in place of those when paths are given
    "project-cold": (projects.beside_nvcc, ("nvcc",)),
    "project-cpu": (projects.for_the_cpu, ()),
}


def main():
    known = BENCHMARKS | PROJECT_BENCHMARKS
    listing = "\n".join(f"  {name:12} {run.__doc__}" for name, (run, _) in known.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"benchmarks:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="a .cu file, a folder of them, or a compile_commands.json"
    )
    parser.add_argument("--flags", type=shlex.split, default=[], help="for the PATHs, as in --flags='-O3 -Iinclude'")
    parser.add_argument("--only", nargs="+", choices=known, metavar="BENCHMARK")
    parser.add_argument("--files", nargs="+", type=argparse.FileType(), help="self-contained CUDA files to measure")
    parser.add_argument("--repeats", type=int, default=5, help="the runs of which the shortest counts (default: 5)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    available = PROJECT_BENCHMARKS if options.paths else BENCHMARKS
    chosen = options.only or available
    if unsuited := [name for name in chosen if name not in available]:
        parser.error(f"{unsuited[0]} {'takes no' if options.paths else 'needs a'} PATH")
    if absent := [path for path in options.paths if not path.exists()]:
        parser.error(f"cannot find {absent[0]}")
    peers = {peer for name in chosen for peer in known[name][1]}
    if missing := [peer for peer in peers if not _apart(_is_installed, peer)]:
        parser.error(f"cannot find {', '.join(sorted(missing))}; --only chooses benchmarks that do without")

    if options.paths:
        subjects = projects.find(options.paths, options.flags)
    elif options.files:
        subjects = {file.name: file.read() for file in options.files}
    else:
        subjects = programs.SOURCES | programs.TUNED
    print(f"{_processor()}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}\n")
    for name in chosen:
        _apart(known[name][0], subjects, options.repeats)


def _apart(function, *arguments):
    """Call a function in a process of its own. PoCL and hiprtc each bring an LLVM, and two cannot share one."""
    with ProcessPoolExecutor(1) as process:
        return process.submit(function, *arguments).result()


def _is_installed(peer):
    return bool(PEERS[peer]())


def _processor():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


if __name__ == "__main__":
    main()
