// Hides the vendors' compilers from the headers up to hipc_not_nvcc_end.h, which then expect a plain C++ compiler.
#pragma push_macro("__CUDACC__")
#undef __CUDACC__
#pragma push_macro("__NVCC__")
#undef __NVCC__
#pragma push_macro("__CUDACC_VER_MAJOR__")
#undef __CUDACC_VER_MAJOR__
#pragma push_macro("__CUDA_ARCH_LIST__")
#undef __CUDA_ARCH_LIST__
#pragma push_macro("__HIP__")
#undef __HIP__
#pragma push_macro("__HIPCC__")
#undef __HIPCC__
