// Undoes hipc_not_nvcc.h.
#pragma pop_macro("__CUDACC__")
#pragma pop_macro("__NVCC__")
#pragma pop_macro("__CUDACC_VER_MAJOR__")
#pragma pop_macro("__CUDA_ARCH_LIST__")
#pragma pop_macro("__HIP__")
#pragma pop_macro("__HIPCC__")
