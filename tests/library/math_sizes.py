"""Prints the size of common math functions beside the vendors', for docs/math.md.

    python -m tests.library.math_sizes

Each figure is the bytes of machine code in a file whose one kernel loads a number, calls the function and stores it.
"""

import io

from elftools.elf.elffile import ELFFile

import hipc
from tests.oracles import hiprtc, nvrtc, ptxas

FLOAT_NAMES = ("exp", "log", "sqrt", "rsqrt", "cbrt", "sin", "acos", "atan", "cosh", "tanh", "erf")
CALLS = (
    *(f"{name}f(*x)" for name in FLOAT_NAMES),
    *("powf(*x, x[1])", "hypotf(*x, x[1])", "exp(*y)", "log(*y)", "cbrt(*y)", "sin(*y)", "tanh(*y)", "pow(*y, y[1])"),
)


def kernel_of(call, name="k"):
    result = "*y" if "*y" in call else "*x"
    return f'extern "C" __global__ void {name}(float* x, double* y) {{ {result} = {call}; }}'


def function_bytes(elf, name=None):
    """The size of one function of an ELF file, or of all. One that lies within another is not counted again."""
    symbols = ELFFile(io.BytesIO(elf)).get_section_by_name(".symtab").iter_symbols()
    functions = [
        symbol for symbol in symbols if symbol["st_info"]["type"] == "STT_FUNC" and name in (None, symbol.name)
    ]
    return len({(each["st_shndx"], each["st_value"] + n) for each in functions for n in range(each["st_size"])})


def main():
    print("| Call | gfx942, hipc | hiprtc | sm_90, hipc | NVRTC |\n|---|--:|--:|--:|--:|")
    for call in CALLS:
        source = kernel_of(call)
        amd = hipc.compile(source, arch="gfx942", filename="k.hip").data, hiprtc.compile(source, "gfx942")
        ptx = hipc.compile(source, arch="sm_90", filename="k.cu").data, nvrtc.compile(source, "sm_90")
        sizes = map(function_bytes, (*amd, *(ptxas.assemble(text).cubin for text in ptx)))
        print(f"| `{call.partition('(')[0]}` | {' | '.join(map(str, sizes))} |")


if __name__ == "__main__":
    main()
