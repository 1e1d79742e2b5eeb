"""Every form of instruction that hipc's table allows and ptxas accepts, and a comparison of their results.

The reference is the PTX interpreter, which runs the same text untranslated. The tests take a few forms of each row, and

    python -m tests.ptx.forms [--device NAME] [--forms N]

takes as many as it is told to.
"""

import argparse
import functools
import itertools
import random
import re
from typing import NamedTuple

import numpy as np

from hipc.ptx.table import ROWS, WARP_OPCODES, choices, width_of
from tests.devices import DEVICES
from tests.oracles import ptxas

THREADS = 64
FORMS_PER_KERNEL = 12
CANDIDATES = 400  # of one row
REGISTERS = {1: ("unsigned", "r"), 8: ("unsigned", "r"), 16: ("unsigned short", "h"), 32: ("unsigned", "r")}
REGISTERS[64] = ("unsigned long long", "l")
FLOATS = {"f16": np.float16, "bf16": np.float32, "f32": np.float32, "f64": np.float64}

# test_translation.py and tests/library/test_asynchronous.py have these by themselves.
LEFT_OUT = re.compile(
    r"\.(v\d|b128|shared|local|tf32|mmio)"
    r"|^(trap|brkpt|pmevent|cvta|isspacep|cp|mbarrier|createpolicy|applypriority|discard)"
)


class Form(NamedTuple):
    mnemonic: str
    result: str
    sources: tuple[str, ...]

    @property
    def widths(self):
        """Of the operands: the result, a flag, and then the sources."""
        kinds = [self.result.replace("-", "b32").removesuffix("|p"), "b32", *self.sources]
        return [64 if kind[0] == "[" else width_of(kind) for kind in kinds]

    def text(self):
        """Predicates and the carry come from integers and go back to them."""
        before, after = ["mov.b32 %1, 0"], []
        operands = [f"[%{n}]" if kind[0] == "[" else f"%{n}" for n, kind in enumerate(self.sources, 2)]
        for index, kind in enumerate(self.sources):
            if kind == "pred":
                before += [f"and.b32 t, {operands[index]}, 1", f"setp.ne.b32 s{index}, t, 0"]
                operands[index] = f"s{index}"
        if self.mnemonic.startswith(WARP_OPCODES) and operands:
            operands[-1] = "0xffffffff"
        elif self.mnemonic.startswith("bar"):
            operands[0] = "0"
        elif self.mnemonic.startswith(("lop3", "nanosleep")):
            operands[-1] = str(random.Random(self.mnemonic).randrange(256))
        if re.match(r"(add|sub|mad)c|.*\.cc", self.mnemonic):
            before += [f"cvt.u32.u{self.widths[2]} t, %2", "shl.b32 t, t, 30", "add.cc.u32 t, t, t"]
            after.append("addc.u32 %1, 0, 0")
        if self.result.startswith("pred"):
            after.append("selp.b32 %0, 1, 0, p")
        if self.result.endswith("|p"):
            after.append("selp.b32 %1, 1, 0, q")
        if self.result == "-":
            after.append("mov.b32 %0, 0")
        else:
            operands.insert(0, ("p" if self.result.startswith("pred") else "%0") + "|q" * self.result.endswith("|p"))
        body = "; ".join([*before, f"{self.mnemonic} {', '.join(operands)}", *after])
        return f"{{ .reg .pred p, q, s<3>; .reg .b32 t; {body}; }}"

    def statement(self, index):
        """Works on one record of each thread: the result, the flag and the sources. An address is of its source."""
        (result, constraint), _, *sources = (REGISTERS[width] for width in self.widths)
        inputs = ", ".join(
            f'"l"(r + {n})' if kind[0] == "[" else f'"{letter}"(({type})r[{n}])'
            for n, (kind, (type, letter)) in enumerate(zip(self.sources, sources, strict=True), 2)
        )
        return f"""{{
            unsigned long long* r = records[{index}][threadIdx.x]; {result} result; unsigned flag;
            asm volatile("{self.text()}" : "={constraint}"(result), "=r"(flag) : {inputs} : "memory");
            r[0] = result; r[1] = flag;
        }}"""


def candidates(row):
    slots = [(*choices(slot), "") if slot.endswith("?") else choices(slot) for slot in row.syntax]
    mnemonics = [".".join(filter(None, parts)) for parts in itertools.product(*slots)]
    random.Random(0).shuffle(mnemonics)
    for mnemonic in itertools.islice(itertools.filterfalse(LEFT_OUT.search, mnemonics), CANDIDATES):
        if (made := row.match(mnemonic)) is not None:
            result, *sources = row.types(made)
            yield Form(mnemonic, result, tuple(sources))


def accepted(forms):
    """Asks ptxas about them all at once, a line for each."""
    lines = []
    for form in forms:
        registers = "".join(
            f".reg .b{max(width, 32) if width < 16 else width} r{n};" for n, width in enumerate(form.widths)
        )
        lines.append(f"{{ {registers} {form.text().replace('%', 'r')} }}\n")
    try:
        ptxas.assemble(
            f".version 8.8 .target sm_100 .address_size 64 .entry k() {{ {''.join(lines)} }}".encode(), "sm_100"
        )
    except ptxas.AssemblyError as error:
        assert "Parsing error" not in str(error)
        refused = set(map(int, re.findall(r"line (\d+); error", str(error))))
        return {form for line, form in enumerate(forms, 1) if line not in refused}
    return set(forms)


@functools.cache
def forms_by_row():
    rows = [list(candidates(row)) for row in ROWS if "_at_named" not in row.meaning]
    valid = accepted([form for forms in rows for form in forms])
    return [[form for form in forms if form in valid] for forms in rows if forms]


def operands(kind, generator):
    """A value for each thread, as bits: the type's awkward ones, small ones, and any."""
    kind = kind.strip("[]")
    if kind.endswith("x2"):
        low, high = (operands(kind[:-2], generator) % 2 ** width_of(kind[:-2]) for _ in range(2))
        return high << width_of(kind[:-2]) | low
    values = generator.integers(0, 2**64, THREADS, np.uint64)
    if dtype := FLOATS.get(kind):
        tiny, largest = np.finfo(dtype).tiny, np.finfo(dtype).max
        awkward = np.array([0, tiny / 4, tiny, 0.5, 1, 1.5, 2.5, 300, largest, np.inf, np.nan])
        numbers = np.concatenate([awkward, -awkward, generator.normal(size=THREADS // 2) * 3]).astype(dtype)
        chosen = numbers.view(f"u{numbers.itemsize}") >> 16 * (kind == "bf16")
    else:
        top = 2 ** (max(width_of(kind), 8) - 1)
        awkward = [0, 1, 16, 31, 32, 33, 64, 256 + 3, top - 1, top, 2 * top - 1] * 2
        chosen = np.array([*awkward, *generator.integers(0, 40, THREADS // 4).tolist()], np.uint64)
    values[: len(chosen)] = chosen
    values[THREADS // 2 :] = generator.permutation(values[THREADS // 2 :])
    values[THREADS // 8 :] = generator.permutation(values[THREADS // 8 :])  # the first few are alike in every operand
    return values


def inputs(form):
    records = np.zeros((THREADS, 6), np.uint64)
    for position, kind in enumerate(form.sources, 2):
        records[:, position] = operands(kind, np.random.default_rng([position, *form.mnemonic.encode()]))
    if re.match(r"(div|rem)\.[su]", form.mnemonic):  # dividing by zero is unspecified
        records[records[:, 3] << 64 - form.widths[3] == 0, 3] = 7
    if re.match(r"(atom|red)\..*f32", form.mnemonic):  # only NVIDIA's memory flushes subnormal numbers
        records[records & 0x7F800000 == 0] = 0
    if form.mnemonic.startswith(("sin", "cos")):  # their accuracy is specified only near zero
        records[records & 0x7FFFFFFF > 0x40800000] = 0
    if form.mnemonic.startswith("fns"):
        records[:, 3:5] = records[:, 3:5] % 32 - np.uint64([0, 15])
    if form.mnemonic.startswith("match"):
        records[:, 2] %= np.repeat(np.uint64([1, 3]), 32)
    return records


@functools.cache
def run(device, forms):
    groups = [forms[start : start + FORMS_PER_KERNEL] for start in range(0, len(forms), FORMS_PER_KERNEL)]
    source = "".join(
        f"""extern "C" __global__ void k{number}(void* memory) {{
            auto records = (unsigned long long (*)[{THREADS}][6])memory;
            {"".join(form.statement(index) for index, form in enumerate(group))}
        }}"""
        for number, group in enumerate(groups)
    )
    module, results = device.load(source, checks="none"), []
    for number, group in enumerate(groups):
        records = np.array([inputs(form) for form in group])
        module[f"k{number}"]((1,), (THREADS,), (records,))
        results += list(records)
    return results


def as_floats(bits, kind):
    """A column for each element."""
    element = kind.removesuffix("x2")
    parts = np.stack([bits >> 16 * n for n in range(1 + kind.endswith("x2"))], 1).astype(f"u{width_of(element) // 8}")
    return (parts.astype(np.uint32) << 16 if element == "bf16" else parts).view(FLOATS[element]).astype(float)


def agree(form, column, got, wanted):
    """Bit for bit, except that all NaNs are alike and that approximations have a tolerance."""
    kind = [form.result, "", *form.sources, *[""] * 4][column].strip("[]")
    if kind in ("e4m3x2", "e5m2x2"):  # a NaN is 0x7f with either sign
        got, wanted = (np.where(codes & 0x7F == 0x7F, 0x7F, codes) for codes in np.uint16([got, wanted]).view(np.uint8))
        return (got == wanted).reshape(-1, 2).all(1)
    if kind.removesuffix("x2") not in FLOATS:
        return got == wanted
    got, wanted = as_floats(got, kind), as_floats(wanted, kind)
    same = ((got == wanted) & (np.signbit(got) == np.signbit(wanted))) | (np.isnan(got) & np.isnan(wanted))
    if re.search("approx|full", form.mnemonic):
        error = 2.0 ** {"f16": -10, "bf16": -7, "f64": -18}.get(kind.removesuffix("x2"), -21)
        same |= np.isclose(got, wanted, error, error if re.match("sin|cos|lg2", form.mnemonic) else 2.0**-148)
    return same.all(1)


def differences(device, forms):
    for form, got, wanted in zip(forms, run(device, forms), run(DEVICES["ptx"], forms), strict=True):
        for column in range(6):
            with np.errstate(invalid="ignore"):
                wrong = np.flatnonzero(~agree(form, column, got[:, column], wanted[:, column]))
            for thread in wrong[:1]:
                sources = ", ".join(map(hex, inputs(form)[thread, 2:][: len(form.sources)]))
                yield f"{form.mnemonic} {sources} gives {got[thread, column]:#x}, not {wanted[thread, column]:#x}"


def main():
    parser = argparse.ArgumentParser(description="Compares translated PTX with the interpreter's results.")
    parser.add_argument("--device", choices=DEVICES, default="cpu32")
    parser.add_argument("--forms", type=int, default=CANDIDATES, help="the most to take of one row")
    options = parser.parse_args()
    forms = tuple(form for row in forms_by_row() for form in row[: options.forms])
    found = list(differences(DEVICES[options.device], forms))
    print(*found, f"{len(found)} differences in {len(forms)} forms", sep="\n")


if __name__ == "__main__":
    main()
