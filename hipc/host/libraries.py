"""Which of the vendors' libraries a program can use with hipc, by their headers and their names for the linker."""

from __future__ import annotations

import os
import re

# Each pattern matches the start of a header's name, and a library's.
# These hold a private copy of NVIDIA's runtime, and meet hipc's only in the driver: its context, streams and addresses.
_ON_NVIDIA = {"cuBLAS": "cublas", "cuDNN": "cudnn", "cuFFT": "cufft", "cuSOLVER": "cusolver", "cuSPARSE": "cusparse"}
_HEADERS_ONLY = {"thrust": "Thrust", "nvtx3": "NVTX"}  # by their folders
_LACKING = {
    "this part of cuRAND": "curand_(?!kernel|normal|philox|uniform)",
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


def nvidia_library(name: str) -> str | None:
    """The title of a header's or a library's product, if that can be used on NVIDIA."""
    return next((title for title, start in _ON_NVIDIA.items() if name.startswith(start)), None)


def refusal(name: str, on_nvidia: bool) -> str | None:
    """Why a header or library cannot be used, if it is one that hipc lacks."""
    if product := nvidia_library(name):
        if not on_nvidia:
            return f"hipc does not support {product} except on an NVIDIA GPU"
        if "_static" in name:
            return f"the static {product} needs NVIDIA's own runtime; link the shared library"
    for title, pattern in _LACKING.items():
        if re.match(pattern, name):
            return f"hipc does not support {title}"
    return None


def toolkit_folder(name: str) -> str | None:
    """A folder of this machine's CUDA toolkit, if it has one."""
    toolkit = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    folder = os.path.join(toolkit, name)
    return folder if os.path.isdir(folder) else None


def users_library(header: str) -> str | None:
    """The title of a header's library, if it is one that users bring themselves."""
    return _HEADERS_ONLY.get(header.partition("/")[0]) or nvidia_library(header)


def advice(header: str) -> str | None:
    """What to do about a header that was not found, if it is of a library that hipc can use."""
    if title := users_library(header):
        return f"hipc does not come with {title}; name the folder that holds it with -I, or set CUDA_HOME"
    if header.startswith(("cub/", "hipcub/", "cuda/")):
        return "hipc does not support this header in a whole program"
    return None
