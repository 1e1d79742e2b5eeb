"""How long the commands take over files of your own, which are compiled where they lie.

A path names a source file, a folder of them, or a `compile_commands.json` that gives each file its own flags. Each
figure is the shortest wall time of several cold runs, in which the commands take turns.
"""

import json
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import report
from benchmarks.compile_time import AMD, HIPC, NVIDIA, compile_bytecode
from tests.oracles import ptxas

# Flags of a build that choose its target or output, with the number of words that follow each.
REPLACED = {"-c": 0, "-dc": 0, "-o": 1, "-arch": 1, "-gencode": 1, "--generate-code": 1, "--gpu-architecture": 1}


class Job(NamedTuple):
    source: Path
    folder: Path
    flags: list


def find(paths, flags):
    """The jobs that these paths name. Each gets `flags` after any of its own."""
    jobs = []
    for path in map(Path.resolve, paths):
        if path.suffix == ".json":
            jobs += [_job(entry, flags) for entry in json.loads(path.read_text()) if entry["file"].endswith(".cu")]
        else:
            sources = sorted(path.rglob("*.cu")) if path.is_dir() else [path]
            jobs += [Job(source, Path.cwd(), flags) for source in sources]
    return jobs


def _job(entry, flags):
    folder = Path(entry["directory"])
    words = iter((entry.get("arguments") or shlex.split(entry["command"]))[1:])
    kept = []
    for word in words:
        if word in REPLACED:
            for _ in range(REPLACED[word]):
                next(words)
        elif word.partition("=")[0] not in REPLACED and folder / word != folder / entry["file"]:
            kept.append(word)
    return Job(folder / entry["file"], folder, kept + flags)


def beside_nvcc(jobs, repeats):
    """The `hipc` command against `nvcc -ptx`, over the PATHs."""
    commands = {"hipc": _hipc(NVIDIA), "nvcc": [ptxas.find("nvcc"), "-ptx", f"-arch={NVIDIA}"]}
    _compare(f"Cold command for {NVIDIA}", "Speed-up", commands, jobs, repeats)


def for_the_cpu(jobs, repeats):
    """The `hipc` command for the CPU against the same for gfx942, over the PATHs."""
    _compare("Cold command for the CPU", f"Times {AMD}'s", {AMD: _hipc(AMD), "cpu": _hipc("cpu")}, jobs, repeats)


def _hipc(arch):
    return [HIPC, "--genco", "--arch", arch]


def _compare(title, ratio, commands, jobs, repeats):
    """Prints the times of two commands, and the second's over the first's."""
    compile_bytecode()
    times, refused = {}, []
    for job in jobs:
        name = "/".join(job.source.parts[-2:])
        try:
            rounds = [[_milliseconds(command, job) for command in commands.values()] for _ in range(repeats)]
        except subprocess.CalledProcessError as error:
            refused.append(f"{name} ({Path(error.cmd[0]).name})")
        else:
            times[job.source] = name, *map(min, zip(*rounds, strict=True))
    if times:
        rows = sorted(times.values(), key=lambda row: row[2] / row[1])
        _, *columns = zip(*rows, strict=True)
        rows.append((f"geometric mean of {len(rows)}", *map(report.mean, columns)))
        lines = [(name, f"{first:.0f}", f"{second:.0f}", f"{second / first:.2f}") for name, first, second in rows]
        report.table(title, ("File", *(f"{name}, ms" for name in commands), ratio), lines)
    if refused:
        print(f"Left out, since a command failed: {', '.join(refused)}\n")


def _milliseconds(command, job):
    with tempfile.TemporaryDirectory() as folder:
        words = [*command, *job.flags, job.source, "-o", Path(folder, "output")]
        start = time.perf_counter()
        subprocess.run(words, cwd=job.folder, capture_output=True, check=True)
        return 1000 * (time.perf_counter() - start)
