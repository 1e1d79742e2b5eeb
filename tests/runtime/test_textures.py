"""Arrays, textures and surfaces in whole programs, and what NVIDIA's driver is told of them."""

import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest

import hipc
from hipc.runtime import cuda_textures, linking
from tests import devices
from tests.runtime.test_gpu_launchers import HEADERS
from tests.runtime.test_whole_programs import PROGRAMS, run


@pytest.mark.parametrize("device", devices.parameters(lambda device: device.name in ("cpu32", "rocm", "cuda")))
def test_a_whole_program(device):
    result = run(sys.executable, "-m", "hipc", "run", "--arch", device.arch, PROGRAMS / "textures.cu")
    assert (result.stdout, result.returncode) == ("passed\n", 0), result.stderr


def test_a_hip_program_whose_texture_outruns_its_memory(tmp_path):
    source = tmp_path / "long.hip"
    source.write_text("""#include <hip/hip_runtime.h>
        __global__ void show(hipTextureObject_t t, int i) { printf("%d\\n", tex1Dfetch<int>(t, i)); }
        int main() {
            hipResourceDesc resource = {hipResourceTypeLinear};
            resource.res.linear = {nullptr, hipCreateChannelDesc<int>(), 32};
            hipMalloc(&resource.res.linear.devPtr, 16);
            hipMemset(resource.res.linear.devPtr, 1, 16);
            hipTextureDesc sampling = {};
            hipTextureObject_t texture;
            hipCreateTextureObject(&texture, &resource, &sampling, nullptr);
            for (int i : {3, 4}) show<<<1, 1>>>(texture, i);
        }""")
    result = run(sys.executable, "-m", "hipc", "run", "--arch", "cpu", source)
    assert (result.stdout, result.returncode) == (f"{0x01010101}\n", 1), result.stderr
    assert "long.hip:2:" in result.stderr


@pytest.fixture
def cuda_h():
    found = [folder / "cuda.h" for folder in HEADERS["sm_80"][1] if (folder / "cuda.h").exists()]
    if not found:
        pytest.skip("needs cuda.h")
    return found[0]


def test_python_fills_the_structures_of_cuda_h(cuda_h, tmp_path):
    given = []

    def record(operation, *arguments):
        given.extend(each.hex() for each in arguments if isinstance(each, bytes))
        return 77

    frees = dict.fromkeys(["free", "destroy_array", "destroy_texture", "destroy_surface"], record)
    driver = SimpleNamespace(get=record, call=record, functions=frees)
    texels = np.zeros((3, 5, 2), np.int16)
    options = {"filter": "linear", "address": ("mirror", "border"), "border": (1, 2), "normalized_reads": True}
    for image in (
        hipc.Texture(texels, channels=2, normalized_coordinates=True, **options),
        hipc.Surface(texels, channels=2, kind="layered"),
        hipc.Texture(texels.ravel(), kind="linear"),
    ):
        with ExitStack() as cleanup:
            cuda_textures.create(driver, image, cleanup)

    program = f"""#include "{cuda_h}"
        #include <stdio.h>
        #define SHOW(Type, ...) {{ static Type value = {{__VA_ARGS__}}; \\
            for (int i = 0; i < sizeof value; i++) printf("%02x", ((unsigned char*)&value)[i]); puts(""); }}
        #define FORMAT .Format = CU_AD_FORMAT_SIGNED_INT16, .NumChannels = 2
        #define COPY(host, array, rows, slices) SHOW(CUDA_MEMCPY3D, .host##MemoryType = CU_MEMORYTYPE_HOST, \\
            .host##Host = (void*){texels.ctypes.data}, .host##Pitch = 20, .host##Height = rows, \\
            .array##MemoryType = CU_MEMORYTYPE_ARRAY, .array##Array = (CUarray)77, \\
            .WidthInBytes = 20, .Height = rows, .Depth = slices)
        #define ARRAY SHOW(CUDA_RESOURCE_DESC, CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = (CUarray)77)
        int main() {{
            SHOW(CUDA_ARRAY3D_DESCRIPTOR, .Width = 5, .Height = 3, FORMAT) COPY(src, dst, 3, 1) ARRAY
            SHOW(CUDA_TEXTURE_DESC, {{CU_TR_ADDRESS_MODE_MIRROR, CU_TR_ADDRESS_MODE_BORDER, CU_TR_ADDRESS_MODE_CLAMP}},
                .filterMode = CU_TR_FILTER_MODE_LINEAR, .flags = CU_TRSF_NORMALIZED_COORDINATES,
                .borderColor = {{1, 2}})
            SHOW(CUDA_ARRAY3D_DESCRIPTOR, .Width = 5, .Depth = 3, FORMAT,
                .Flags = CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST)
            COPY(src, dst, 1, 3) ARRAY COPY(dst, src, 1, 3)
            SHOW(CUDA_RESOURCE_DESC, CU_RESOURCE_TYPE_LINEAR, .res.linear = {{77, CU_AD_FORMAT_SIGNED_INT16, 1, 60}})
            SHOW(CUDA_TEXTURE_DESC, {{1, 1, 1}}, .flags = CU_TRSF_READ_AS_INTEGER)
        }}"""
    subprocess.run(["gcc", "-x", "c", "-", "-o", tmp_path / "show"], input=program, text=True, check=True)
    assert given == subprocess.check_output(tmp_path / "show", text=True).split()


LAYOUTS = {
    (
        "ArrayDescription",
        "CUDA_ARRAY3D_DESCRIPTOR",
    ): "extent.depth=Depth format=Format channels=NumChannels flags=Flags",
    ("VolumeCopy", "CUDA_MEMCPY3D"): """from.corner.z=srcZ from.type=srcMemoryType from.on_host=srcHost
        from.on_device=srcDevice from.array=srcArray from.pitch=srcPitch from.height=srcHeight to=dstXInBytes
        to.height=dstHeight extent=WidthInBytes""",
    ("Resource", "CUDA_RESOURCE_DESC"): """storage=res.array.hArray format=res.linear.format flags=flags
        channels=res.pitch2D.numChannels width=res.linear.sizeInBytes height=res.pitch2D.height
        pitch=res.pitch2D.pitchInBytes""",
    ("Sampling", "CUDA_TEXTURE_DESC"): "filter=filterMode flags=flags border=borderColor",
}


def test_the_runtime_has_the_layouts_of_cuda_h(cuda_h):
    lines = ['#include "gpu_cuda_textures.cpp"', "using namespace hipc::cuda::textures;"]
    lines += ["namespace vendor {", f'#include "{cuda_h}"', "}"]
    for (ours, theirs), members in LAYOUTS.items():
        lines.append(f"static_assert(sizeof({ours}) == sizeof(vendor::{theirs}));")
        for our, their in (pair.split("=") for pair in members.split()):
            lines.append(f"static_assert(offsetof({ours}, {our}) == offsetof(vendor::{theirs}, {their}));")
    command = ["g++", "-std=c++17", "-fsyntax-only", "-include", "stdlib.h", f"-I{linking.SOURCES}"]
    command += [f"-I{linking.HEADERS}", "-x", "c++", "-"]
    result = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr
