"""The program that runs LLVM for `hipc.backend.pool`. Of hipc it imports only the reader, and hipc never imports it."""

from __future__ import annotations

import marshal
import os
import select
import sys
import warnings
from _thread import start_new_thread
from functools import cache
from itertools import groupby

sys.path += sys.argv[1:]

from llvmlite import binding as llvm

Machine = tuple[str, str, str, int, dict[str, bool], bool]  # see `pool.Machine`
Linkages = tuple[tuple[str, str], ...]
Request = tuple[Machine, str, list[str], Linkages, str]  # the arguments of `serve`

# Passes that find nothing in a kernel, or whose cost grows far faster than their gain when loops are unrolled.
SKIPPED_PASSES = [
    *("called-value-propagation", "cg-profile", "expand-memcmp", "float2int", "libcalls-shrinkwrap", "loop-distribute"),
    *("loop-load-elim", "loop-sink", "mergeicmps", "move-auto-init"),
]
# These hold for the whole process, and so for every target.
OPTIONS = [
    f"-opt-disable={','.join(SKIPPED_PASSES)}",
    "-expand-fp-convert-bits=64",  # conversions of 128-bit integers, for which NVIDIA has no library
    "-unroll-threshold-default=500",  # for NVIDIA, whose compiler unrolls about so much. The others have their own
    "-unroll-max-count=4",  # for loops that are not unrolled in full, as in nvcc
    "-slp-vectorize-hor=false",  # or a sum of 5,000 terms would take minutes
    "-amdgpu-assume-external-call-stack-size=16384",  # for recursion, to which HIP would give only 1 KiB
    "-nvptx-fma-level=2",  # products fuse by NVIDIA's own rule, which `hipc.isel.nvptx.emitter` describes
    "-spirv-ext=+SPV_KHR_shader_clock",  # which a module asks for only if it reads the clock
]


@cache
def target_machine(triple: str, processor: str, features: str, level: int, *options: str) -> llvm.TargetMachine:
    """An empty triple stands for the machine that this runs on. A machine may keep the `options` that are in force."""
    if not triple:
        triple, processor = llvm.get_process_triple(), llvm.get_host_cpu_name()
        features = llvm.get_host_cpu_features().flatten()
    return llvm.Target.from_triple(triple).create_target_machine(processor, features, level, "pic", "default")


def optimize(module: llvm.ModuleRef, machine: llvm.TargetMachine, passes: list[str], packs: bool) -> None:
    """Run passes that are named as llvmlite's methods name them, or as `O0` to `O3` for LLVM's own pipelines."""
    is_gpu = machine.triple != llvm.get_process_triple()
    for level, names in groupby(passes, lambda name: name[1] if name[0] == "O" else None):
        options = llvm.create_pipeline_tuning_options(int(level or 2))
        options.loop_vectorization = options.loop_interleaving = not is_gpu  # a GPU's vector is its warp
        options.slp_vectorization = packs
        builder = llvm.create_pass_builder(machine, options)
        if level:
            manager = builder.getModulePassManager()
        else:
            manager = llvm.create_new_module_pass_manager()
            for name in names:
                getattr(manager, f"add_{name}_pass")()
        manager.run(module, builder)
        llvm.NewPassManager._dispose(manager)  # which its `close` fails to reach, leaking 50 KB


def set_linkages(module: llvm.ModuleRef, linkages: Linkages) -> None:
    if linkages:
        entities = {each.name: each for each in (*module.functions, *module.global_variables)}
        for symbol, linkage in linkages:
            entities[symbol].linkage = linkage


def serve(target: Machine, text: str, passes: list[str], linkages: Linkages, output: str) -> bytes:
    triple, processor, features, level, options, scalar_uitofp = target
    has_vectors = not triple or triple.startswith("amdgcn")  # AMD's are pairs of floats or halves
    packs = has_vectors and not {"O1", "O2", "O3"}.isdisjoint(passes)
    for name, value in options.items():
        llvm.set_option("hipc", f"-{name}={value}")
    try:
        machine = target_machine(triple, processor, features, level, *options)
        source = f'target datalayout = "{machine.target_data}"\n{text}'
        return translate(machine, source, passes, linkages, output, packs, scalar_uitofp)
    finally:
        for name, value in options.items():
            llvm.set_option("hipc", f"-{name}={not value}")


def translate(
    machine: llvm.TargetMachine,
    source: str,
    passes: list[str],
    linkages: Linkages,
    output: str,
    packs: bool,
    scalar_uitofp: bool,
) -> bytes:
    """`packs` lets LLVM gather like operations into vectors, unless that goes against `scalar_uitofp`."""
    # Types, constants and metadata live as long as their context.
    with llvm.create_context() as context, llvm.parse_assembly(source, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        set_linkages(module, linkages)
        module.verify()
        optimize(module, machine, passes, packs)
        text = str(module) if packs or output == "llvm" else ""
        if packs and scalar_uitofp and has_vector_uitofp(text):
            return translate(machine, source, passes, linkages, output, False, scalar_uitofp)
        if output == "object":
            return bytes(machine.emit_object(module))
        if output == "asm":
            text = machine.emit_assembly(module)
    if "// callseq" in text:
        target_machine.cache_clear()  # the NVPTX machine numbers the calls that it writes, and never starts again
    return text.encode()


def has_vector_uitofp(text: str) -> bool:
    """An operand that is known not to be negative is the same whether it is signed or not, so it does not count."""
    if "uitofp" not in text:
        return False
    from hipc.backend import reader

    return any(each.type[0] == "<" and "nneg" not in each.flags for each in reader.search(text, "uitofp"))


def leave_with_parent() -> None:
    """Wait for the parent's end of the pipe to close, as it does however the parent ends, even in mid-request."""
    hang_up = select.poll()
    hang_up.register(sys.stdin, select.POLLHUP)
    hang_up.poll()
    os._exit(0)


def answer(request: Request) -> None:
    try:
        reply: bytes | str = serve(*request)
    except RuntimeError as error:
        reply = str(error)
    sys.stdout.buffer.write(b"\0" + marshal.dumps(reply))
    sys.stdout.buffer.flush()


def answer_apart(request: Request) -> None:
    """In a copy of this process. The SPIR-V back end would give one module's labels and types to the next."""
    warnings.simplefilter("ignore")  # of forking beside a thread, though that one only waits
    if not (child := os.fork()):
        start_new_thread(leave_with_parent, ())
        answer(request)
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        os._exit(1)


def main() -> None:
    start_new_thread(leave_with_parent, ())
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for option in OPTIONS:
        llvm.set_option("hipc", option)
    while True:
        request = marshal.load(sys.stdin.buffer)
        (triple, *_), *_, output = request
        if triple.startswith("spirv") and output != "llvm":
            answer_apart(request)
        else:
            answer(request)


if __name__ == "__main__":
    main()
