"""cuComplex and hipComplex, against NumPy."""

import itertools
import re

import numpy as np
import pytest

# In these, `#` stands for the vendor's prefix and `@` for the suffix of the precision.
EXPRESSIONS = {
    "#Cadd@(a, b)": lambda a, b: a + b,
    "#Csub@(a, b)": lambda a, b: a - b,
    "#Cmul@(a, b)": lambda a, b: a * b,
    "#Cdiv@(a, b)": lambda a, b: a / b,
    "#Cdiv@(make(a.x * big, a.y * big), make(b.x * big, b.y * big))": lambda a, b: a / b,
    "#Cfma@(a, b, a)": lambda a, b: a * b + a,
    "#Conj@(a)": lambda a, b: a.conj(),
    "make(#Cimag@(a), #Creal@(b))": lambda a, b: a.imag + 1j * b.real,
    "make(#Cabs@(make(a.x * big, a.y * big)) / big, hipCsqabs@(b))": lambda a, b: abs(a) + 1j * abs(b) ** 2,
    "make(#ComplexFloatToDouble(make_#Complex(1, 2)).y, #ComplexDoubleToFloat({3, 4}).x)": lambda a, b: 2 + 3j,
}
PRECISIONS = {
    "Float": ("f", np.complex64, "#fftReal", "#fftComplex", 1e30),
    "Double": ("", np.complex128, "#fftDoubleReal", "#fftDoubleComplex", 1e300),
}
VARIANTS = list(itertools.product(("cu", "hip"), PRECISIONS))


def source(vendor, precision):
    suffix, _, real, stored, big = PRECISIONS[precision]
    stores = "".join(f"out[{index} * 32 + i] = {text};\n" for index, text in enumerate(EXPRESSIONS))
    text = f"""__global__ void k({stored} *out, const {stored} *in) {{
        int i = threadIdx.x; {real} big = {big}; #{precision}Complex a = in[i], b = in[i + 32];
        {stores.replace("make(", f"make_#{precision}Complex(")} }}"""
    return text.replace("#", vendor).replace("@", suffix)


TESTED = {name for variant in VARIANTS for name in re.findall(r"\w+", source(*variant))}


@pytest.mark.parametrize(("vendor", "precision"), VARIANTS)
def test_arithmetic(cpu, vendor, precision):
    dtype = PRECISIONS[precision][1]
    operands = (np.random.default_rng(0).uniform(-4, 4, (2, 32, 2)) @ [1, 1j]).astype(dtype)
    out = np.zeros((len(EXPRESSIONS), 32), dtype)
    cpu.load(source(vendor, precision), filename=f"k.{vendor}")["k"]((1,), (32,), (out, operands))
    for (text, model), got in zip(EXPRESSIONS.items(), out, strict=True):
        np.testing.assert_allclose(got, model(*operands), rtol=16 * np.finfo(dtype).eps, err_msg=text)
