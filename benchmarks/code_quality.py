"""What hipc's code needs of the GPU, beside the vendors' code for the same kernels. Nothing is run or timed.

Instructions are counted statically, so a loop that one compiler unrolls further counts against it.
"""

import io
import subprocess
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

import hipc
from benchmarks import report
from benchmarks.compile_time import AMD, COMMANDS, NVIDIA
from tests import programs
from tests.emulators.amd import decoder
from tests.oracles import comgr, hiprtc, ptxas

SASS_SIZE = 16
SASS_NOP = bytes.fromhex("1879")  # how the instructions that pad a kernel begin


def amd(sources, repeats):
    """Instructions, registers, scratch and occupancy against hiprtc."""
    _compare(AMD, "hiprtc", sources, lambda source: hiprtc.compile(source, AMD, programs.HIPRTC_OPTIONS), _measure_amd)


def nvidia(sources, repeats):
    """Instructions, registers and spills against nvcc, after ptxas."""
    _compare(NVIDIA, "nvcc", sources, _nvcc, _measure_nvidia)


def _compare(arch, vendor, sources, compile, measure):
    pairs = {}
    for name, source in sources.items():
        binary = hipc.compile(source, arch=arch, filename=f"{name}.cu")
        ours, theirs = measure(binary.data), measure(compile(source))
        for kernel in binary.kernels:
            label = name if len(binary.kernels) == 1 else f"{name}: {kernel.name}"
            pairs[label] = {key: (figure, theirs[kernel.symbol][key]) for key, figure in ours[kernel.symbol].items()}

    columns = {key: [figures[key] for figures in pairs.values()] for key in next(iter(pairs.values()))}
    rows = [(label, *(f"{ours} / {theirs}" for ours, theirs in row.values())) for label, row in pairs.items()]
    summaries = [_summarise(column) for column in columns.values()]
    rows += zip(("geometric mean of the ratios", "lowest ratio", "highest ratio"), *summaries, strict=True)
    report.table(f"Code for {arch}, hipc / {vendor}", ("Kernel", *columns), rows)


def _summarise(pairs):
    if not all(ours and theirs for ours, theirs in pairs):  # scratch and spills, which are mostly zero
        return [""] * 3
    ratios = [ours / theirs for ours, theirs in pairs]
    return [f"{summary(ratios):.2f}" for summary in (report.mean, min, max)]


def _measure_amd(code):
    text = ELFFile(io.BytesIO(code)).get_section_by_name(".text")
    symbols, figures = comgr.symbols(code), {}
    for kernel in comgr.metadata(code)["amdhsa.kernels"]:
        symbol = symbols[kernel[".name"]]
        body = text.data()[symbol.value - text["sh_addr"] :][: symbol.size]
        figures[kernel[".name"]] = {
            "Instructions": _count_amd(body),
            "VGPRs": int(kernel[".vgpr_count"]),
            "Scratch bytes": int(kernel[".private_segment_fixed_size"]),
            "Waves per SIMD": _occupancy(int(kernel[".vgpr_count"]), int(kernel[".sgpr_count"])),
        }
    return figures


def _count_amd(body):
    count = position = 0
    while position < len(body):
        position += decoder.decode(body[position : position + 12], 9).size
        count += 1
    return count


def _occupancy(vector, scalar):
    """The waves whose registers fit in one of gfx942's SIMDs. Vector registers are handed out in eights."""
    return min(8, 512 // max(vector + -vector % 8, 8), 800 // max(scalar, 1))


def _nvcc(source):
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "kernel.cu").write_text(source)
        subprocess.run(COMMANDS["nvcc"], cwd=directory, check=True)
        return Path(directory, "kernel.ptx").read_bytes()


def _measure_nvidia(ptx):
    assembly = ptxas.assemble(ptx)
    cubin, figures = ELFFile(io.BytesIO(assembly.cubin)), {}
    for symbol, usage in assembly.kernels.items():
        body = cubin.get_section_by_name(f".text.{symbol}").data()
        figures[symbol] = {
            "Instructions": sum(not body.startswith(SASS_NOP, start) for start in range(0, len(body), SASS_SIZE)),
            "Registers": usage.registers,
            "Stack bytes": usage.stack,
            "Spilled bytes": usage.spill_stores,
        }
    return figures
