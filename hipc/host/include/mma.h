// The types of `nvcuda::wmma`, which a device function's signature or a struct may name.
#pragma once

#include "cuda_bf16.h"

#include "hipc_primitives.h"

namespace __hipc::matrix {
constexpr int __hipc_warp_size = 32;
template <class T, int count> struct Registers;
struct f16;
struct bf16;
struct tf32;
struct f64;
struct s8;
struct u8;
struct s4;
struct u4;
struct b1_xor;
}  // namespace __hipc::matrix

#include "../../include/matrix/wmma_fragments.h"
#include "hipc_primitives_end.h"
