"""The standard, system and SDK headers that are known by name.

None is ever read. What device code may use from them is declared by the device library, and host code is passed over.
So including one does nothing, except that a few bring macros from `hipc/include/macros/`. `ownership` knows the rest.
"""

from __future__ import annotations

import os

MACRO_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "include", "macros")
HIP_RUNTIME = "hip/hip_runtime.h"

# A name that ends in `/` stands for a whole folder.
_C = """
assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h locale.h math.h setjmp.h signal.h
stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h stdnoreturn.h string.h tgmath.h
threads.h time.h uchar.h wchar.h wctype.h"""
_CPP = """
algorithm any array atomic barrier bit bitset charconv chrono codecvt compare complex concepts condition_variable
coroutine deque exception execution expected filesystem format forward_list fstream functional future
initializer_list iomanip ios iosfwd iostream istream iterator latch limits list locale map mdspan memory
memory_resource mutex new numbers numeric optional ostream print queue random ranges ratio regex scoped_allocator
semaphore set shared_mutex source_location span sstream stack stdexcept stop_token streambuf string string_view
strstream syncstream system_error thread tuple type_traits typeindex typeinfo unordered_map unordered_set utility
valarray variant vector version"""
_POSIX = """
aio.h alloca.h byteswap.h cxxabi.h dirent.h dlfcn.h elf.h endian.h err.h error.h execinfo.h fcntl.h features.h
fnmatch.h ftw.h getopt.h glob.h grp.h iconv.h ifaddrs.h langinfo.h libgen.h link.h malloc.h memory.h mqueue.h
netdb.h poll.h pthread.h pwd.h regex.h sched.h search.h semaphore.h spawn.h strings.h syscall.h sysexits.h syslog.h
termios.h ucontext.h unistd.h utime.h values.h wordexp.h arpa/ bits/ linux/ net/ netinet/ sys/"""
_CUDA = """
builtin_types.h channel_descriptor.h common_functions.h cooperative_groups.h cuComplex.h cuda.h cuda_bf16.h
cuda_bf16.hpp cuda_device_runtime_api.h cuda_fp16.h cuda_fp16.hpp cuda_runtime.h cuda_runtime_api.h
device_atomic_functions.h device_double_functions.h device_functions.h device_launch_parameters.h device_types.h
driver_functions.h driver_types.h host_config.h host_defines.h library_types.h math_constants.h math_functions.h
sm_20_atomic_functions.h sm_20_intrinsics.h sm_30_intrinsics.h sm_32_atomic_functions.h sm_32_intrinsics.h
sm_35_atomic_functions.h sm_35_intrinsics.h sm_60_atomic_functions.h sm_61_intrinsics.h vector_functions.h
vector_types.h cooperative_groups/ crt/ hip/ hipc/"""
_CUDA_LIBRARIES = """
cublas.h cublasLt.h cublasXt.h cublas_api.h cublas_v2.h cudaD3D11.h cudaEGL.h cudaGL.h cudaProfiler.h cudaTypedefs.h
cuda_awbarrier.h cuda_awbarrier_primitives.h cuda_d3d11_interop.h cuda_egl_interop.h cuda_fp4.h cuda_fp6.h
cuda_fp8.h cuda_gl_interop.h cuda_occupancy.h cuda_pipeline.h cuda_pipeline_primitives.h cuda_profiler_api.h
cuda_surface_types.h cuda_texture_types.h cudla.h cudnn.h cudnn_frontend.h cufft.h cufftXt.h cufftw.h cufile.h
cupti.h curand.h curand_kernel.h curand_mtgp32_host.h curand_mtgp32dc_p_11213.h curand_normal.h
curand_philox4x32_x.h curand_uniform.h cusolverDn.h cusolverRf.h cusolverSp.h cusolver_common.h cusparse.h
cusparseLt.h cusparse_v2.h cutensor.h mma.h nccl.h npp.h nppcore.h nppdefs.h nppi.h npps.h nvJitLink.h nvToolsExt.h
nvToolsExtCuda.h nvToolsExtCudaRt.h nvfunctional nvjpeg.h nvml.h nvrtc.h nvscibuf.h nvscisync.h surface_functions.h
surface_indirect_functions.h surface_types.h texture_fetch_functions.h texture_indirect_functions.h texture_types.h
cub/ cuda/ nv/ nvtx3/ thrust/"""
_ROCM_LIBRARIES = """
hipblas.h hipfft.h hiprand.h hiprand_kernel.h hipsparse.h rccl.h rocblas.h rocfft.h rocrand.h rocrand_kernel.h
roctx.h hipblas/ hipblaslt/ hipcub/ hipfft/ hiprand/ hipsolver/ hipsparse/ hsa/ miopen/ rccl/ rocblas/ rocfft/
rocm-core/ rocm_smi/ rocprim/ rocrand/ rocsolver/ rocsparse/ roctracer/ rocwmma/"""
_HOST_LIBRARIES = """
FreeImage.h NvInfer.h Python.h cblas.h cpuid.h d3d9.h d3d10.h d3d11.h d3d12.h d3dcompiler.h dxgi.h dxgi1_2.h
dxgi1_4.h dxgi1_6.h emmintrin.h immintrin.h mpi.h nmmintrin.h omp.h pmmintrin.h smmintrin.h windows.h x86intrin.h
xmmintrin.h ATen/ CL/ EGL/ GL/ GLES2/ GLES3/ GLFW/ GLUT/ KHR/ OpenGL/ SDL2/ THC/ X11/ benchmark/ c10/ glad/ gmock/
gtest/ opencv2/ pybind11/ torch/ vulkan/ D3Dcompiler.h DirectXMath.h conio.h direct.h"""

_SUPPLIED = frozenset([*f"{_C} {_CPP} {_POSIX} {_CUDA}".split(), *(f"c{name[:-2]}" for name in _C.split())])
KNOWN = _SUPPLIED.union(f"{_CUDA_LIBRARIES} {_ROCM_LIBRARIES} {_HOST_LIBRARIES}".split())

_MACRO_FILES = {
    name: file
    for file, names in {
        "assert.h": "assert.h cassert cuda/std/cassert",
        "inttypes.h": "inttypes.h cinttypes",
        "math_constants.h": "math_constants.h",
        "hip_math_constants.h": "hip/hip_math_constants.h",
        "hip_runtime.h": f"{HIP_RUNTIME} hip/hip_runtime_api.h hip/hip_version.h hip/hip_ext.h",
        "cuda.h": "cuda.h cudaEGL.h cudaGL.h cudaProfiler.h cudaTypedefs.h cupti.h",
        "cuda_fp16.h": "cuda_fp16.h cublas_v2.h",
        "cuda_bf16.h": "cuda_bf16.h mma.h",
        "cccl.h": "cuda/ cooperative_groups.h cooperative_groups/",
        "nv_target.h": "nv/",
        "thrust.h": "thrust/",
        "cub.h": "cub/",
        "cuda_fp8.h": "cuda_fp8.h cuda_fp6.h cuda_fp4.h",
        "errno.h": "errno.h cerrno sys/errno.h",
        "fenv.h": "fenv.h cfenv",
        "byteswap.h": "byteswap.h",
        "param.h": "sys/param.h",
        "unistd.h": "unistd.h",
        "torch.h": "ATen/ c10/ torch/ THC/",
        "torch_atomics.h": "ATen/cuda/Atomic.cuh ATen/native/cuda/KernelUtils.cuh THC/THCAtomics.cuh",
    }.items()
    for name in names.split()
}

# A folder that holds one of these belongs to a toolkit or the system, however it came to be on the include path.
_LANDMARKS = (
    "crt/host_defines.h",
    "cuda/std/cstddef",
    "hip/amd_detail",
    "ATen/ATen.h",
    "torch/nn/module.h",
    "pybind11/pybind11.h",
    "pyconfig.h",
    "gnu-versions.h",
)


def folder_of(name: str) -> str:
    return name[: name.find("/") + 1]


def is_known(name: str) -> bool:
    return name in KNOWN or folder_of(name) in KNOWN


def is_supplied(name: str) -> bool:
    """Whether `__has_include` finds it. An optional library is not found, so that code takes its path without one."""
    return name in _SUPPLIED or folder_of(name) in _SUPPLIED


def macro_file(name: str) -> str | None:
    file = _MACRO_FILES.get(name) or _MACRO_FILES.get(folder_of(name))
    return os.path.join(MACRO_FOLDER, file) if file else None


def is_sdk(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, landmark)) for landmark in _LANDMARKS)
