"""The vendors' libraries that a program cannot use with hipc, by their headers and their names for the linker."""

from __future__ import annotations

import os
import re

# Each pattern matches the start of a header's name, and a library's.
_LACKING = {
    "cuBLAS": "cublas",
    "cuDNN": "cudnn",
    "cuFFT": "cufft",
    "this part of cuRAND": "curand_(?!kernel|normal|philox|uniform)",
    "cuSOLVER": "cusolver",
    "cuSPARSE": "cusparse",
    "cuTENSOR": "cutensor",
    "cuFile": "cufile",
    "CUPTI": "cupti",
    "NCCL": "nccl",
    "NPP": "npp",
    "nvJPEG": "nvjpeg",
    "NVML": "nvml|nvidia-ml",
    "NVRTC": "nvrtc|nvJitLink",
    "interoperation with graphics": r"cuda_\w+_interop|cuda(GL|EGL|D3D)|hip/hip_gl_interop",
    "hipBLAS": "hipblas|rocblas",
    "hipFFT": "hipfft|rocfft",
    "this part of hipRAND": "(hiprand/)?hiprand_mtgp|rocrand",
    "hipSOLVER": "hipsolver|rocsolver",
    "hipSPARSE": "hipsparse|rocsparse",
    "hipRTC": "(hip/)?hiprtc",
    "MIOpen": "miopen|MIOpen",
    "RCCL": "rccl",
    "rocPRIM": "rocprim",
    "HSA": "hsa[/-]",
}
# hipc's own runtime and headers take the place of these.
REPLACED = frozenset(
    {"cuda", "cudart", "cudart_static", "cudadevrt", "culibos", "nvToolsExt", "amdhip64", "curand", "hiprand"}
)


def refusal(name: str) -> str | None:
    """Why a header or library cannot be used, if it is one that hipc lacks."""
    for title, pattern in _LACKING.items():
        if re.match(pattern, name):
            return f"hipc does not support {title}"
    return None


def toolkit_headers() -> str | None:
    """The include folder of this machine's CUDA toolkit, if it has one."""
    toolkit = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    folder = os.path.join(toolkit, "include")
    return folder if os.path.isdir(folder) else None


def advice(header: str) -> str | None:
    """What to do about a header that was not found, if it is of a library that hipc can use."""
    if header.startswith("thrust/"):
        return "hipc does not come with Thrust; name the folder that holds it with -I, or set CUDA_HOME"
    if header.startswith(("cub/", "hipcub/", "cuda/")):
        return "hipc does not support this header in a whole program"
    return None
