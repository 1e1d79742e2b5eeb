"""Generated code as a client: the CUDA and HIP source that tinygrad renders is run and compared with NumPy."""

from unittest import mock

import numpy as np
import pytest
from tinygrad import Tensor, dtypes
from tinygrad.codegen import to_program
from tinygrad.device import Compiler
from tinygrad.helpers import Context, Target
from tinygrad.renderer.cstyle import CUDARenderer, HIPRenderer
from tinygrad.uop.ops import Ops

RENDERERS = {
    "cu": (CUDARenderer, Target("CUDA", arch="sm_90"), "compiler_cuda.NVRTCCompiler"),
    "hip": (HIPRenderer, Target("AMD", arch="gfx942"), "compiler_amd.HIPCompiler"),
}


def softmax(x):
    powers = np.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def convolution(x, y):
    return np.einsum("ijkl,kl->ij", np.lib.stride_tricks.sliding_window_view(x, (3, 3)), y[:3, :3])


def bfloat16(x):
    bits = x.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


# Each is a function of two 32 by 32 arrays of float, in tinygrad and then in NumPy.
PROGRAMS = {
    "elementwise": (lambda x, y: (x * y + 2).relu(), lambda x, y: np.maximum(x * y + 2, 0)),
    "math": (
        lambda x, y: x.sin() + x.exp() * y.abs().sqrt().log(),
        lambda x, y: np.sin(x) + np.exp(x) * np.log(abs(y)) / 2,
    ),
    "sum": (lambda x, y: (x * x).sum(), lambda x, y: (x * x).sum()),
    "matmul": (lambda x, y: x @ y.T, lambda x, y: x @ y.T),
    "softmax": (lambda x, y: x.softmax(1), lambda x, y: softmax(x)),
    "layernorm": (
        lambda x, y: x.layernorm(),
        lambda x, y: (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5),
    ),
    "convolution": (lambda x, y: x[None, None].conv2d(y[None, None, :3, :3]), convolution),
    "padded": (lambda x, y: x.pad((1, 2)).flip(0), lambda x, y: np.pad(x, ((0, 0), (1, 2)))[::-1]),
    "argmax": (lambda x, y: x.argmax(1), lambda x, y: x.argmax(1)),
    "cumsum": (lambda x, y: x[0].cumsum(), lambda x, y: x[0].cumsum()),
    "integers": (
        lambda x, y: ((x * 64).int() ^ y.bitcast(dtypes.int32) >> 20).long() * 3 % 7,
        lambda x, y: ((x * 64).astype(np.int32) ^ y.view(np.int32) >> 20) * 3 % 7,
    ),
    "half": (
        lambda x, y: (x.half().contiguous() * y.half()).abs().sqrt(),
        lambda x, y: np.sqrt(abs(x.astype(np.float16) * y.astype(np.float16))),
    ),
    "bfloat16": (lambda x, y: x.cast(dtypes.bfloat16).contiguous().float() + y, lambda x, y: bfloat16(x) + y),
    "double": (lambda x, y: (x.double() / y.double()).max(0), lambda x, y: (x.astype(np.float64) / y).max(0)),
}


def make_renderer(dialect):
    """A renderer without the vendor's compiler behind it, and without matrix instructions."""
    kind, target, compiler = RENDERERS[dialect]
    with mock.patch(f"tinygrad.runtime.support.{compiler}", return_value=Compiler()):
        renderer = kind(target)
    renderer.tensor_cores = []
    return renderer


def as_array(uop):
    """The memory of a buffer. NumPy has no bfloat16, so that is seen as its bits."""
    buffer = uop.buffer.ensure_allocated()
    return np.frombuffer(buffer.as_memoryview(force_zero_copy=True), buffer.dtype.fmt or np.uint16)


@pytest.fixture(autouse=True)
def python_device():
    """Left to choose, tinygrad looks for a GPU or for clang."""
    with Context(DEV="PYTHON"):
        yield


@pytest.mark.parametrize("dialect", RENDERERS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_rendered_source_matches_numpy(cpu, dialect, name):
    program, model = PROGRAMS[name]
    operands = np.random.default_rng(0).normal(size=(2, 32, 32)).astype(np.float32)
    result = program(*(Tensor(operand, device="PYTHON").realize() for operand in operands)).contiguous()
    calls = result.schedule_linear().src
    assert calls
    for call in calls:
        rendered = to_program(call.src[0], make_renderer(dialect))
        source = next(part.arg for part in rendered.src if part.op is Ops.SOURCE)
        kernel = cpu.load(source, filename=f"{name}.{dialect}")[rendered.arg.function_name]
        kernel(*rendered.arg.launch_dims({}), tuple(as_array(call.src[1 + index]) for index in rendered.arg.globals))
    np.testing.assert_allclose(result.numpy().ravel(), np.ravel(model(*operands)), rtol=1e-5, atol=1e-5)
