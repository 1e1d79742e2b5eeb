"""Which macros the unread headers would have defined.

`owned.txt`, which `tools/header_macros.py` writes, covers the headers of the system and of the toolkits. Its first
line lists them. Each further row is a set of those, as a hexadecimal mask, then the names that just they define, then a
full stop. Any other library is known only by the prefixes of its names.
"""

from __future__ import annotations

import os
from functools import cache
from typing import NamedTuple

from hipc.preprocessor import headers

TABLE = os.path.join(os.path.dirname(__file__), "owned.txt")
IMPLICIT = {"cuda": "cuda_runtime.h", "hip": headers.HIP_RUNTIME}  # what each dialect includes unasked

# How the names of a library's headers start, and how those of its macros do.
_PREFIXES = {
    "cublas": "CUBLAS",
    "cudnn": "CUDNN_",
    "cufft": "CUFFT_",
    "cufile": "CUFILE_ CU_FILE_",
    "curand": "CURAND PHILOX_ MTGP",
    "cusolver": "CUSOLVER",
    "cusparse": "CUSPARSE",
    "cutensor": "CUTENSOR_",
    "nccl rccl": "NCCL_ RCCL_",
    "ATen/cuda/ c10/cuda/ cufile": "CUDA_VERSION",
    "cublas cusparse cusolver nccl": "__CUDA_FP16_ __CUDA_BF16_",
    "npp": "NPP_ NV_NPP",
    "nvjpeg": "NVJPEG",
    "nvml": "NVML_",
    "nvToolsExt": "NVTX_",
    "NvInfer": "NV_TENSORRT_",
    "cuda/ cub/ thrust/ nv/ cooperative_groups": "_CCCL_ _LIBCUDACXX_ _CUDA_STD THRUST_PP_ _NV_",
    "hip/hip_fp8": "HIP_FP8_",
    "hip/hip_bf16": "HIPRT_ _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16",
    "hipblas": "HIPBLAS hipblasVersion",
    "hipcub": "HIPCUB_ ROCPRIM_",
    "hipfft": "HIPFFT_ hipfftVersion",
    "hiprand": "HIPRAND_ ROCRAND_",
    "hipsolver": "HIPSOLVER_ hipsolverVersion",
    "hipsparse": "HIPSPARSE_ hipsparseVersion",
    "hsa/": "HSA_",
    "miopen/": "MIOPEN_",
    "rocblas": "ROCBLAS_",
    "rocfft": "ROCFFT_ rocfft_version",
    "rocm-core/": "ROCM_VERSION ROCM_BUILD",
    "rocprim/": "ROCPRIM_",
    "rocrand": "ROCRAND_",
    "rocsolver/": "ROCSOLVER_",
    "rocsparse/": "ROCSPARSE_",
    "roctracer/ roctx": "ROCTRACER_ ROCTX_",
    "rocwmma/": "ROCWMMA_",
    "ATen/ c10/ THC/ torch/": "TORCH_ C10_ AT_ CAFFE2_",
    "Python.h pybind11/ torch/extension": "PY_ Py_ PYBIND11_",
    "mpi.h": "MPI_ OMPI_ MPICH OPEN_MPI",
    "opencv2/": "CV_",
    "CL/": "CL_",
    "GL/ GLES GLFW/ GLUT/ OpenGL/ glad/ cudaGL cuda_gl": "GL_ GLU GLX_ GLEW_ GLFW_ KHRONOS_",
    "EGL/ KHR/ cudaEGL cuda_egl": "EGL_ KHRONOS_",
    "immintrin x86intrin": "_mm _MM_",
    "cblas.h": "CBLAS_ OPENBLAS_",
    "rocm_smi/": "RSMI_",
    "vulkan/": "VK_",
    "SDL2/": "SDL_",
    "gtest/ gmock/": "GTEST_ GMOCK_",
    "benchmark/": "BENCHMARK_",
    "FreeImage.h": "FREEIMAGE_",
}
# These headers' macros share no prefix. Where the table lacks one of them, any name in capitals may be its macro.
_WITHOUT_PREFIX = ("linux/", "bits/", "sys/", "X11/", "elf.h", "link.h", "windows.h")


class Owner(NamedTuple):
    header: str
    is_certain: bool  # if not, the name only looks like the header's


class Unread:
    """The headers that have been accepted and not read so far."""

    def __init__(self) -> None:
        self._headers: dict[str, None] = {}

    def add(self, header: str) -> None:
        self._headers[header] = None

    def owner(self, name: str) -> Owner | None:
        definers = _definers(name)
        for header in self._headers:
            if definers & _bit(header):
                return Owner(header, is_certain=True)
        for header in self._headers:
            is_opaque = header.startswith(_WITHOUT_PREFIX) and not _bit(header)
            if name.startswith(_prefixes(header)) or (is_opaque and name.isupper() and name[0] != "_"):
                return Owner(header, is_certain=False)
        return None


@cache
def _table() -> tuple[dict[str, int], str]:
    """Each header's bit, and the rows. Searching their text costs less than parsing it would."""
    with open(TABLE, encoding="ascii") as table:
        return {header: 1 << index for index, header in enumerate(table.readline().split())}, table.read()


@cache
def _bit(header: str) -> int:
    bits = _table()[0]
    return bits.get(header) or bits.get(headers.folder_of(header), 0)


def _definers(name: str) -> int:
    """The mask of the headers that define a name."""
    rows = _table()[1]
    at = rows.find(f" {name} ")
    return 0 if at < 0 else int(rows[rows.rfind("\n", 0, at) + 1 : at].partition(" ")[0], 16)


@cache
def _prefixes(header: str) -> tuple[str, ...]:
    rows = [prefixes for starts, prefixes in _PREFIXES.items() if header.startswith(tuple(starts.split()))]
    return tuple(" ".join(rows).split())
