"""Prints the size of common math functions beside the vendors', for docs/math.md.

    python -m tests.library.math_sizes

Each figure is the bytes of machine code in a file whose one kernel loads a number, calls the function and stores it.
"""

import struct

import hipc
from tests.oracles import hiprtc, nvrtc, ptxas

CALLS = (
    *(f"{name}f(*x)" for name in ("exp", "log", "sqrt", "rsqrt", "sin", "tanh", "erf", "atan")),
    *("powf(*x, x[1])", "exp(*y)", "log(*y)", "sin(*y)", "pow(*y, y[1])"),
)


def function_bytes(elf):
    """The sizes of the function symbols of an ELF file. One that lies within another is not counted again."""
    (table,), (count,) = struct.unpack_from("<Q", elf, 0x28), struct.unpack_from("<H", elf, 0x3C)
    sections = [struct.unpack_from("<4xI16xQQ", elf, table + 64 * index) for index in range(count)]
    start, size = next((start, size) for kind, start, size in sections if kind == 2)
    symbols = struct.iter_unpack("<4xBxHQQ", elf[start : start + size])
    return len({(home, at + n) for kind, home, at, length in symbols if kind & 15 == 2 for n in range(length)})


def main():
    print("| Call | gfx942, hipc | hiprtc | sm_90, hipc | NVRTC |\n|---|--:|--:|--:|--:|")
    for call in CALLS:
        source = f'extern "C" __global__ void k(float* x, double* y) {{ *{"xy"["*y" in call]} = {call}; }}'
        amd = hipc.compile(source, arch="gfx942", filename="k.hip").data, hiprtc.compile(source, "gfx942")
        ptx = hipc.compile(source, arch="sm_90", filename="k.cu").data, nvrtc.compile(source, "sm_90")
        sizes = map(function_bytes, (*amd, *(ptxas.assemble(text).cubin for text in ptx)))
        print(f"| `{call.partition('(')[0]}` | {' | '.join(map(str, sizes))} |")


if __name__ == "__main__":
    main()
