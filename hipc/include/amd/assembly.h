// What AMD's inline assembly means. The rows of hipc/ptx/amd_table.py are expressions over this and cuda/ptx.h.
#pragma once

namespace __hipc::amd {

// A run of registers. In global memory it need be aligned only as one word is.
template <int count, int alignment = 4> struct alignas(alignment) Words { unsigned at[count]; };
using Singles = ext_vector<float, 2>;

// An operand as another type. Within one register, that may be of another size.
template <class T, class From> T as(From value) {
    if constexpr (sizeof(T) == sizeof(From)) return __builtin_bit_cast(T, value);
    else return ptx::from_bits<T>(ptx::to_bits(value));
}
template <class Register, class T> void assign(Register& to, T value) { to = as<Register>(value); }

// ---- Arithmetic

template <class T> T median(T a, T b, T c) {
    return __hipc_maximum(__hipc_minimum(a, b), __hipc_minimum(__hipc_maximum(a, b), c));
}

// ---- Lanes

// Whether DPP leaves this lane's destination alone: it is outside the masks, or has nothing to read.
template <int control, int rows, int banks, bool zeros> bool is_skipped() {
    if constexpr (rows == 15 && banks == 15 && zeros) return false;
    else return update_dpp<control, rows, banks, zeros>(1, 0);
}

// An operand of a matrix instruction, which becomes whatever vector the built-in takes.
template <class Register> struct Operand {
    Register bits;

    template <class T> operator T() const {
        static_assert(sizeof(T) == sizeof(Register), "an operand of this matrix instruction has the wrong size");
        return __builtin_bit_cast(T, bits);
    }
};
template <class Register> Operand<Register> operand(Register bits) { return {bits}; }

// ---- Memory

void native_wait(int counts) asm("llvm.amdgcn.s.waitcnt");

// `s_waitcnt`, with every count zero. The fence keeps the compiler from moving an access across it.
void wait_for_memory() {
    __hipc_fence(block_scope, acq_rel);
    if constexpr (__hipc_amd && __hipc_generation < 12) native_wait(0);
}

template <class T> T* in_shared(unsigned address, unsigned offset) {
    return (T*)((char*)__cvta_shared_to_generic(address) + offset);
}

// `ds_read2` and `ds_write2`, whose offsets count in steps of `stride` elements.
template <class T, int stride> T* element_in_shared(unsigned address, unsigned offset) {
    return in_shared<T>(address, offset * stride * sizeof(T));
}
template <class T> matrix::Registers<T, 2> both(T first, T second) { return {{first, second}}; }

// The hardware knows the format of a buffer's descriptor, and drops an access beyond its range.
template <class T> T native_buffer_load(ext_vector<int, 4>, unsigned, unsigned, int) asm("llvm.amdgcn.raw.buffer.load");
template <class T>
void native_buffer_store(T, ext_vector<int, 4>, unsigned, unsigned, int) asm("llvm.amdgcn.raw.buffer.store");

template <class T> struct InBuffer { using type = T; };
template <int count> struct InBuffer<Words<count>> { using type = ext_vector<unsigned, count>; };

template <class T, int policy> T buffer_load(Words<4> buffer, unsigned offset, unsigned scalar_offset) {
    if constexpr (!__hipc_amd) {
        __hipc_unsupported("buffer instructions on this target");
    } else {
        using Native = typename InBuffer<T>::type;
        return as<T>(native_buffer_load<Native>(as<ext_vector<int, 4>>(buffer), offset, scalar_offset, policy));
    }
}
template <class T, int policy> void buffer_store(T value, Words<4> buffer, unsigned offset, unsigned scalar_offset) {
    if constexpr (!__hipc_amd) {
        __hipc_unsupported("buffer instructions on this target");
    } else {
        using Native = typename InBuffer<T>::type;
        native_buffer_store(as<Native>(value), as<ext_vector<int, 4>>(buffer), offset, scalar_offset, policy);
    }
}

}  // namespace __hipc::amd
