"""Texture and surface objects, against a model of CUDA's guide. The PTX interpreter has no texture unit."""

import functools
import re

import numpy as np
import pytest

import hipc
from tests import devices
from tests.oracles import textures as model

ALL = devices.parameters(lambda device: device.name in ("cpu32", "gfx942", "rocm", "cuda"))
FAST = devices.parameters(lambda device: device.name in ("cpu32", "rocm", "cuda"))
CPU = devices.DEVICES["cpu32"]
COUNT = 64
CALLS = {
    (1, "array"): "tex1D<T>(t, p.x)",
    (2, "array"): "tex2D<T>(t, p.x, p.y)",
    (3, "array"): "tex3D<T>(t, p.x, p.y, p.z)",
    (1, "layered"): "tex1DLayered<T>(t, p.x, int(p.w))",
    (2, "layered"): "tex2DLayered<T>(t, p.x, p.y, int(p.w))",
    (1, "linear"): "tex1Dfetch<T>(t, int(p.x))",
}
SAMPLE = """__global__ void k(cudaTextureObject_t t, const float4* points, T* out) {
    float4 p = points[threadIdx.x];
    out[threadIdx.x] = CALL;
}"""
SHAPES = {1: (8,), 2: (4, 8), 3: (2, 4, 8)}


@functools.cache
def sampler(device, call, type):
    return device.load(SAMPLE, defines={"CALL": call, "T": type})["k"]


def fetched(device, texels, points, type="float", dtype=np.float32, layers=0, kind="array", **options):
    channels = texels.shape[-1]
    texture = hipc.Texture(texels if channels > 1 else texels[..., 0], channels=channels, kind=kind, **options)
    padded, out = np.zeros((len(points), 4), np.float32), np.zeros((len(points), channels), dtype)
    padded[:, : points.shape[1]] = points
    padded[:, 3] = layers
    sampler(device, CALLS[points.shape[1], kind], type)(1, len(points), (texture, padded, out))
    return out


def random_texels(shape, dtype=np.float32, channels=1):
    rng = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        return rng.integers(-100, 100, (*shape, channels)).astype(dtype)
    limits = np.iinfo(dtype)
    texels = rng.integers(limits.min, limits.max, (*shape, channels), dtype, endpoint=True)
    texels.flat[:2] = limits.min, limits.max
    return texels


def quarter_points(shape, normalized):
    """In and around the texture. Their weights, and the products of those, are exact in 8 bits."""
    sizes = np.array(shape[::-1])
    points = (2 * np.random.default_rng(2).integers(-5 * sizes, 6 * sizes, (COUNT, len(shape))) + 1) / 4
    points[::2] %= sizes
    return points / sizes if normalized else points


ADDRESSING = [("clamp", False), ("border", False), ("clamp", True), ("border", True), ("wrap", True), ("mirror", True)]


@pytest.mark.parametrize("device", ALL)
@pytest.mark.parametrize("filter", ["point", "linear"])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_address_modes_and_filters(device, dimensions, filter):
    texels = random_texels(SHAPES[dimensions])
    for address, normalized in ADDRESSING:
        points = quarter_points(SHAPES[dimensions], normalized)
        options = {"address": address, "filter": filter, "border": 7, "normalized_coordinates": normalized}
        expected = model.sample(texels, points, **options)
        np.testing.assert_array_equal(fetched(device, texels, points, **options), expected, str(options))


@pytest.mark.parametrize("device", FAST)
def test_a_weight_is_rounded_to_8_bits(device):
    texels, points = np.float32([[0], [256]]), 0.5 + (2 * np.arange(1024)[:, None] + 1) / 2048
    expected = np.round(256 * (points - 0.5))
    np.testing.assert_array_equal(model.sample(texels, points, filter="linear"), expected)
    np.testing.assert_array_equal(fetched(device, texels, points, filter="linear"), expected)


@pytest.mark.parametrize("device", FAST)
def test_any_size_and_point_with_a_mode_for_each_axis(device):
    texels, points = random_texels((3, 5, 7)), np.random.default_rng(3).uniform(-3, 3, (512, 3)).astype(np.float32)
    points[:, 2] /= 2
    options = {"address": ("wrap", "mirror", "border"), "filter": "linear", "normalized_coordinates": True}
    # A weight may fall on the other side of a step of 1/256, along each axis.
    tolerance = 3 * np.ptp(texels) / 256
    expected = model.sample(texels, points, **options)
    np.testing.assert_allclose(fetched(device, texels, points, **options), expected, atol=tolerance)


@pytest.mark.parametrize("device", FAST)
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "f2", "f4"])
def test_formats_that_are_read_as_floats(device, dtype):
    texels, points = random_texels((4, 8), dtype, 4), quarter_points((4, 8), False)
    points[0] = 0.5
    for filter, tolerance in (("point", 1e-7), ("linear", 1 / 127 if dtype == "i1" else 1e-4)):
        options = {"filter": filter, "normalized_reads": dtype[0] != "f"}
        expected = model.sample(texels, points, **options)
        actual = fetched(device, texels, points, "float4", **options)
        relative = 1e-3 if dtype == "f2" else 0  # NVIDIA may filter halves as halves
        np.testing.assert_allclose(actual, expected, atol=tolerance, rtol=relative, err_msg=filter)


@pytest.mark.parametrize("device", FAST)
@pytest.mark.parametrize(
    ("type", "dtype", "channels"), [("uchar4", "u1", 4), ("short2", "i2", 2), ("unsigned", "u4", 1)]
)
def test_formats_that_are_read_as_integers(device, type, dtype, channels):
    texels, points = random_texels((4, 8), dtype, channels), quarter_points((4, 8), False)
    actual = fetched(device, texels, points, type, dtype, address="border", border=5)
    np.testing.assert_array_equal(actual, model.sample(texels, points, address="border", border=5))


@pytest.mark.parametrize("device", FAST)
@pytest.mark.parametrize("dimensions", [1, 2])
def test_layers_are_not_blended(device, dimensions):
    texels, points = random_texels((3, *SHAPES[dimensions])), quarter_points(SHAPES[dimensions], False)
    layers = np.arange(COUNT) % 4
    each = np.array([model.sample(layer, points, filter="linear") for layer in texels])
    actual = fetched(device, texels, points, layers=layers, kind="layered", filter="linear")
    np.testing.assert_array_equal(actual, each[np.minimum(layers, 2), np.arange(COUNT)])


@pytest.mark.parametrize("device", ALL)
def test_linear_memory_reads_zero_outside(device):
    texels = random_texels((10,), "i4", 2)
    actual = fetched(device, texels, np.arange(-3, 13)[:, None], "int2", "i4", kind="linear")
    np.testing.assert_array_equal(actual, np.pad(texels, ((3, 3), (0, 0))))


def test_wild_coordinates_stay_inside():
    texels, points = np.float32([[1], [2], [np.inf]]), np.float32([[np.nan], [-np.inf], [-1e30], [1e30], [1.5]])
    assert fetched(CPU, texels, points, filter="linear").ravel().tolist() == [1, 1, 1, np.inf, 2]
    wrapped = fetched(CPU, texels, points, address="wrap", normalized_coordinates=True)
    assert wrapped.ravel().tolist() == [1, 1, 1, 1, 2]


# Each thread reads one place with clamping, and moves another's element. Some places are outside.
MOVE = """__global__ void k(cudaSurfaceObject_t in, cudaSurfaceObject_t out, T* clamped, T* zeroed) {
    int x = (int(threadIdx.x) - 1) * int(sizeof(T)), y = threadIdx.y, z = threadIdx.z;
    int i = (z * blockDim.y + y) * blockDim.x + threadIdx.x;
    clamped[i] = READ<T>(in, PLACE, cudaBoundaryModeClamp);
    READ(&zeroed[i], in, PLACE, cudaBoundaryModeZero);
    WRITE(zeroed[i], out, PLACE, cudaBoundaryModeZero);
}"""
SURFACES = [
    ("1D", "x", (8,), "char", "i1", 1),
    ("2D", "x, y", (3, 8), "uchar4", "u1", 4),
    ("3D", "x, y, z", (2, 3, 8), "float4", "f4", 4),
    ("1DLayered", "x, y", (3, 8), "short", "i2", 1),
    ("2DLayered", "x, y, z", (2, 3, 8), "int2", "i4", 2),
]

# The names that `mover` puts together, and the descriptor that every fetch in software reads.
TESTED = [
    "__hipc_image",
    "texCubemap",
    "texCubemapLayered",
    *(f"surf{name}{access}" for name, *_ in SURFACES for access in ("read", "write")),
]


def mover(name, place, type):
    return {"T": type, "PLACE": place, "READ": f"surf{name}read", "WRITE": f"surf{name}write"}


@pytest.mark.parametrize("device", ALL)
@pytest.mark.parametrize(("name", "place", "shape", "type", "dtype", "channels"), SURFACES)
def test_surfaces(device, name, place, shape, type, dtype, channels):
    source = random_texels(shape, dtype, channels)
    target, kind = np.zeros_like(source), "layered" if "Layered" in name else "array"
    margins = [*[(0, 1)] * (len(shape) - 1), (1, 1), (0, 0)]
    if kind == "layered":
        margins[0] = (0, 0)
    expected = np.pad(source, margins)
    clamped, zeroed = np.ones_like(expected), np.ones_like(expected)
    surfaces = [hipc.Surface(a if channels > 1 else a[..., 0], channels=channels, kind=kind) for a in (source, target)]
    kernel = device.load(MOVE, defines=mover(name, place, type))["k"]
    kernel(1, expected.shape[-2::-1], (*surfaces, clamped, zeroed))
    np.testing.assert_array_equal(target, source)
    np.testing.assert_array_equal(zeroed, expected)
    np.testing.assert_array_equal(clamped, np.pad(source, margins, "edge"))


@pytest.mark.parametrize("checks", ["none", "all"])
def test_hip_has_handles_of_its_own_and_drops_writes_outside(checks):
    source = """__global__ void k(hipTextureObject_t in, hipSurfaceObject_t out) {
        surf1Dwrite(tex1D<float>(in, threadIdx.x + 1), out, 4 * threadIdx.x);
    }"""
    texture, surface = hipc.Texture(np.float32([0, 2, 6]), filter="linear"), hipc.Surface(np.zeros(3, np.float32))
    kernel = CPU.load(source, "k.hip", checks=checks)["k"]
    kernel(1, 8, (texture, surface))
    assert surface.array.tolist() == [1, 4, 6]
    with pytest.raises(hipc.LaunchError, match=r"parameter 'in' .* cannot take a Surface"):
        kernel(1, 8, (surface, texture))


def test_the_enums_have_the_vendors_numbers():
    source = """
    constexpr int digits() { return 0; }
    template <class... Rest> constexpr int digits(int first, Rest... rest) { return first + 10 * digits(rest...); }
    #define ORDER(Type, number, first, ...) static_assert(digits(Type{first}, __VA_ARGS__) == number)
    __global__ void k(cudaChannelFormatDesc cuda, hipChannelFormatDesc hip, int* out) {
        ORDER(cudaTextureAddressMode, 3210,
              cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder);
        ORDER(hipTextureAddressMode, 3210,
              hipAddressModeWrap, hipAddressModeClamp, hipAddressModeMirror, hipAddressModeBorder);
        ORDER(cudaTextureFilterMode, 10, cudaFilterModePoint, cudaFilterModeLinear);
        ORDER(hipTextureFilterMode, 10, hipFilterModePoint, hipFilterModeLinear);
        ORDER(cudaTextureReadMode, 10, cudaReadModeElementType, cudaReadModeNormalizedFloat);
        ORDER(hipTextureReadMode, 10, hipReadModeElementType, hipReadModeNormalizedFloat);
        ORDER(cudaSurfaceBoundaryMode, 210, cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap);
        ORDER(hipSurfaceBoundaryMode, 210, hipBoundaryModeZero, hipBoundaryModeTrap, hipBoundaryModeClamp);
        ORDER(cudaChannelFormatKind, 3210, cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned,
              cudaChannelFormatKindFloat, cudaChannelFormatKindNone);
        *out = cuda.y + hipChannelFormatKind(hip.f);
    }"""
    out = np.zeros(1, np.int32)
    CPU.load(source, "k.hip")["k"](1, 1, ((0, 16, 0, 0, 0), (0, 0, 0, 0, 2), out))
    assert out[0] == 18


def test_misuse_is_a_fault():
    source = """__global__ void k(cudaTextureObject_t t, int which, float* out) {
        if (which == 0) *out = tex1Dfetch<float>(t, 0);
        if (which == 1) *out = tex1D<float2>(t, 0).y;
        if (which == 2) *out = tex1DLayered<float>(t, 0, 0);
        if (which == 3) *out = surf1Dread<float>(t, 16);
        if (which == 4) *out = surf1Dread<float>(t, 1);
    }"""
    kernel, out = CPU.load(source)["k"], np.zeros(1, np.float32)
    for which, text in enumerate(["linear memory", "channels", "layered", "within the surface", "counts bytes"]):
        with pytest.raises(hipc.KernelFault, match=text) as fault:
            kernel(1, 1, (hipc.Texture(np.zeros(4, np.float32)), which, out))
        assert fault.value.line == which + 2
    with pytest.raises(hipc.KernelFault) as fault:
        kernel(1, 1, (0, 0, out))
    assert (fault.value.kind, fault.value.line) == ("out-of-bounds", 2)


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (np.zeros(4), {}, "not float64"),
        (np.zeros((4, 4), "f4").T, {}, "C-contiguous"),
        (np.zeros((4, 3), "f4"), {"channels": 4}, "last axis"),
        (np.zeros(0, "f4"), {}, "at least 1"),
        (np.zeros(4, "f4"), {"kind": "layered"}, "cannot have the shape"),
        (np.zeros(4, "f4"), {"address": "wrap"}, "need normalized_coordinates"),
        (np.zeros(4, "f4"), {"filter": "cubic"}, "one of 'point', 'linear'"),
        (np.zeros(4, "f4"), {"kind": "linear", "filter": "linear"}, "has no filter"),
        (np.zeros(4, "u1"), {"filter": "linear"}, "needs floats"),
        (np.zeros(4, "i4"), {"normalized_reads": True}, "8 or 16 bits"),
    ],
)
def test_a_texture_that_cuda_would_not_make_is_refused(array, options, message):
    with pytest.raises(ValueError, match=message):
        hipc.Texture(array, **options)


@pytest.mark.parametrize(
    ("arch", "type", "message"), [("spirv64", "float", "textures on SPIR-V"), ("cpu", "double", "at most 32 bits")]
)
def test_refusals(arch, type, message):
    with pytest.raises(hipc.CompileError, match=message):
        hipc.compile(SAMPLE, arch=arch, defines={"CALL": CALLS[1, "array"], "T": type})


def test_nvidia_has_its_own_instructions():
    """The forms, and the lengths of the lists of coordinates, are those of nvcc 13.0."""
    calls = " + ".join(CALLS.values()) + " + tex2D<uchar4>(t, p.x, p.y).y + surf2DLayeredread<float>(t, 4, 1, 2)"
    ptx = hipc.compile(SAMPLE, arch="sm_90", defines={"CALL": calls, "T": "float"}).data.decode()
    found = {form: places.count("%") for form, places in re.findall(r"((?:tex|suld)\.\S+) .*\[%\w+, (.*)\]", ptx)}
    assert found == {
        "tex.1d.v4.f32.f32": 1,
        "tex.2d.v4.f32.f32": 2,
        "tex.3d.v4.f32.f32": 4,
        "tex.1d.v4.f32.s32": 1,
        "tex.a1d.v4.f32.f32": 2,
        "tex.a2d.v4.f32.f32": 4,
        "tex.2d.v4.u32.f32": 2,
        "suld.b.a2d.b32.trap": 4,
    }
