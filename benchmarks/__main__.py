"""Measures hipc beside the vendors' compilers, and prints the results as Markdown.

Run it from a checkout, with the `test` extra and the peers: NVRTC and nvcc from NVIDIA's wheels, hiprtc under
ROCM_PATH, and PoCL with pyopencl.
"""

import argparse
import os
import platform
import re
from pathlib import Path

from benchmarks import builds, code_quality, compile_time, cpu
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


def main():
    listing = "\n".join(f"  {name:12} {run.__doc__}" for name, (run, _) in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"benchmarks:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS, metavar="BENCHMARK")
    parser.add_argument("--files", nargs="+", type=argparse.FileType(), help="self-contained CUDA files to measure")
    parser.add_argument("--repeats", type=int, default=5, help="the runs of which the shortest counts (default: 5)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if missing := {peer for name in options.only for peer in BENCHMARKS[name][1] if not PEERS[peer]()}:
        parser.error(f"cannot find {', '.join(sorted(missing))}; --only chooses benchmarks that do without")

    sources = {file.name: file.read() for file in options.files} if options.files else programs.SOURCES | programs.TUNED
    print(f"{_processor()}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}\n")
    for name in options.only:
        BENCHMARKS[name][0](sources, options.repeats)


def _processor():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


if __name__ == "__main__":
    main()
