"""What LLVM is asked to do for each target, and what is done with its answer."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal

from hipc.backend import pipelines, pool
from hipc.backend.partition import partition
from hipc.base.diagnostics import SourceError
from hipc.base.source import Token
from hipc.isel.amdgpu import workarounds
from hipc.isel.nvptx import ptx_version, ptxas_faults
from hipc.targets import Configuration

Output = Literal["binary", "llvm", "asm"]

# What a later part has in common with the first: the heading, and the variables that it only refers to.
_PTX_REPEATS = re.compile(rb"\A(?s:.*?)\.address_size 64\n|^\.(?:extern|weak) \.(?:global|const) .*\n", re.MULTILINE)


def generate(llvm_ir: str, configuration: Configuration, where: Token, output: Output) -> bytes:
    family = configuration.target.family
    form = output if output != "binary" else "asm" if family == "nvptx" else "object"
    # Line tables describe a module as a whole.
    can_join = (family, form) in (("amdgpu", "object"), ("nvptx", "asm")) and not configuration.line_tables
    try:
        parts = partition(llvm_ir) if can_join else [llvm_ir]
        results = _share(lambda part: _compile(part, configuration, form), parts)
        if (family, form) == ("amdgpu", "object"):
            from hipc.backend.linker import link

            return link(results)
        if (family, form) == ("nvptx", "asm"):
            ptx = results[0] + b"".join(_PTX_REPEATS.sub(b"", each) for each in results[1:])
            return ptx_version.declare(ptxas_faults.avoid(ptx))
        return results[0]
    except pool.Failure as failure:
        reason = " ".join(str(failure).removeprefix("LLVM ERROR: ").removeprefix("error: ").split()[:60])
        raise SourceError(where, f"LLVM cannot compile this file for {configuration.target.name}: {reason}") from None


def _share(task: Callable[[str], bytes], parts: list[str]) -> list[bytes]:
    """Helpers take parts from the front, once their workers have loaded. This thread takes them from the back."""
    cores = min(len(parts), pool.CORES)
    if cores == 1:
        return [task(part) for part in parts]
    from concurrent.futures import ThreadPoolExecutor

    helpers = ThreadPoolExecutor(cores - 1, initializer=pool.grow, initargs=(cores,))
    try:
        futures = {helpers.submit(task, part): part for part in parts}
        mine = {future: task(futures[future]) for future in reversed(futures) if future.cancel()}
        return [mine.get(future) or future.result() for future in futures]
    finally:
        helpers.shutdown(wait=False, cancel_futures=True)


def _compile(llvm_ir: str, configuration: Configuration, form: str) -> bytes:
    machine, llvm_ir = _machine(configuration), workarounds.before_optimizing(llvm_ir, configuration.target.family)
    llvm_ir, passes = pipelines.choose(llvm_ir, configuration)

    def optimize(text: str, chosen: list[str]) -> str:
        return pool.ask((machine, text, chosen, "llvm")).decode()

    if configuration.target.family == "amdgpu":
        from hipc.isel.amdgpu import late as amdgpu_late
        from hipc.isel.amdgpu import stack as amdgpu_stack

        finished = amdgpu_late.finish(optimize(llvm_ir, passes), configuration, optimize)
        llvm_ir, passes = workarounds.after_optimizing(amdgpu_stack.guard(finished, configuration)), []
    elif configuration.target.family == "spirv":
        from hipc.isel.spirv import late as spirv_late

        llvm_ir, passes = spirv_late.finish(llvm_ir, configuration, optimize), []
    return pool.ask((machine, llvm_ir, passes, form))


def _machine(configuration: Configuration) -> pool.Machine:
    target, level = configuration.target, min(max(configuration.optimization, 1), 2)
    needed = workarounds.needed_for(target.family)
    options = dict(option for workaround in needed for option in workaround.options)
    unpacks = [text for workaround in needed for text in workaround.unpacks]
    if target.family == "amdgpu":
        features = [feature[-1] + feature[:-1] for feature in configuration.features]
        features += [f"+wavefrontsize{configuration.wave_size}", *(each for row in needed for each in row.features)]
        return "amdgcn-amd-amdhsa", target.name, ",".join(features), level, options, unpacks
    if target.family == "nvptx":
        return "nvptx64-nvidia-cuda", target.name, f"+ptx{target.ptx_version}", level, options, unpacks
    if target.family == "spirv":
        return "spirv64v1.3-unknown-unknown", "", "", 0, options, unpacks
    return "", "", "", configuration.optimization, options, unpacks
