"""The vendors' headers that are, to host code, only other names for hipc's. A build writes them to its own folder."""

from __future__ import annotations

import os

from hipc.preprocessor.headers import MACRO_FOLDER

_GROUPS = "cooperative_groups.h cooperative_groups/reduce.h cooperative_groups/scan.h cooperative_groups/memcpy_async.h"
_DEVICE_ONLY = """
cuda_awbarrier.h cuda_awbarrier_primitives.h cuda_pipeline.h cuda_pipeline_primitives.h cuda/barrier cuda/pipeline
cuda/ptx device_atomic_functions.h device_double_functions.h sm_20_atomic_functions.h
sm_20_intrinsics.h sm_30_intrinsics.h sm_32_atomic_functions.h sm_32_intrinsics.h sm_35_atomic_functions.h
sm_35_intrinsics.h sm_60_atomic_functions.h sm_61_intrinsics.h"""
_CUDA_RUNTIME = """
builtin_types.h channel_descriptor.h common_functions.h cuda_device_runtime_api.h cuda_profiler_api.h
cuda_runtime_api.h cuda_surface_types.h cuda_texture_types.h device_functions.h device_launch_parameters.h
device_types.h driver_functions.h driver_types.h host_config.h host_defines.h math_functions.h
surface_types.h texture_types.h vector_functions.h crt/host_defines.h surface_functions.h texture_fetch_functions.h"""
_CUB = """
cub.cuh util_type.cuh util_ptx.cuh version.cuh thread/thread_operators.cuh block/block_load.cuh block/block_reduce.cuh
block/block_scan.cuh block/block_store.cuh warp/warp_reduce.cuh warp/warp_scan.cuh device/device_reduce.cuh
block/block_adjacent_difference.cuh block/block_discontinuity.cuh block/block_exchange.cuh block/block_histogram.cuh
block/block_merge_sort.cuh block/block_radix_sort.cuh block/block_run_length_decode.cuh block/block_shuffle.cuh
warp/warp_exchange.cuh warp/warp_load.cuh warp/warp_merge_sort.cuh warp/warp_store.cuh
device/device_scan.cuh device/device_radix_sort.cuh device/device_select.cuh device/device_merge_sort.cuh
device/device_histogram.cuh device/device_partition.cuh device/device_run_length_encode.cuh
device/device_segmented_reduce.cuh device/device_segmented_sort.cuh device/device_segmented_radix_sort.cuh
config.cuh util_allocator.cuh util_arch.cuh util_debug.cuh util_device.cuh util_macro.cuh util_math.cuh"""

# Each of hipc's headers, with the names that stand for it.
_ALIASES = {
    "cuda_runtime.h": f"{_CUDA_RUNTIME} {_DEVICE_ONLY}",
    "cuda_fp16.h": "cuda_fp16.hpp",
    "cuda_bf16.h": "cuda_bf16.hpp",
    "hipc_random.h": "curand.h curand_kernel.h curand_normal.h curand_philox4x32_x.h curand_uniform.h",
    "hipc_cuda_complex.h": "cuda/std/complex",
    "hipc_cuda_atomic.h": "cuda/atomic cuda/std/atomic",
    "hipc_cuda_functional.h": "cuda/functional cuda/cmath",
    "hipc_groups.h": _GROUPS,
    "nvtx3/nvToolsExt.h": "nvToolsExt.h",
    "hipc_cuda_span.h": "cuda/std/span",
    f"{MACRO_FOLDER}/nv_target.h": "nv/target",
    "hipc_cub.h": " ".join(f"cub/{name}" for name in _CUB.split()),
    f"{MACRO_FOLDER}/math_constants.h": "math_constants.h",
    f"{MACRO_FOLDER}/hip_math_constants.h": "hip/hip_math_constants.h",
}
# The same for HIP, whose own header comes first so that the types are HIP's.
_HIP_ALIASES = {
    "vector_types.h": "hip_common.h hip_vector_types.h hip_version.h hip_cooperative_groups.h hip_ext.h hip_profile.h"
    " device_functions.h math_functions.h driver_types.h library_types.h channel_descriptor.h",
    "cuda_bf16.h": "hip_fp16.h hip_bf16.h hip_bfloat16.h",
    "cuda_fp8.h": "hip_fp8.h",
    "cuComplex.h": "hip_complex.h",
}
# Under `cuda/std/`. A real libcu++ on the include path is preferred, because Thrust needs it.
_STANDARD = """
algorithm array bit cassert cfloat chrono climits cmath concepts cstddef cstdint cstdlib cstring functional
initializer_list iterator limits numeric optional ratio tuple type_traits utility"""


def write(folder: str) -> None:
    texts = {}
    for header, names in _ALIASES.items():
        texts.update(dict.fromkeys(names.split(), f"#include <{header}>\n"))
    for header, names in _HIP_ALIASES.items():
        for name in names.split():
            texts[f"hip/{name}"] = f"#include <hip/hip_runtime_api.h>\n#include <{header}>\n"
    texts["hipcub/hipcub.hpp"] = "#include <hip/hip_runtime.h>\n#include <hipc_cub.h>\nnamespace hipcub = cub;\n"
    for name in ("hiprand.h", "hiprand_kernel.h"):
        texts[name] = texts[f"hiprand/{name}"] = "#include <hip/hip_runtime_api.h>\n#include <hipc_random.h>\n"
    for name in _STANDARD.split():
        texts[f"cuda/std/{name}"] = f"#include <{name}>\n#include <hipc_cuda_std.h>\n"
    for name, text in texts.items():
        if name.startswith(("cuda/", "nv/")):
            text = f"#if __has_include_next(<{name}>)\n#include_next <{name}>\n#else\n{text}#endif\n"
        os.makedirs(os.path.join(folder, os.path.dirname(name)), exist_ok=True)
        with open(os.path.join(folder, name), "w") as file:
            file.write(text)
