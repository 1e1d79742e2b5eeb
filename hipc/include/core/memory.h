// Loads and stores with cache hints, byte copies, and NVIDIA's address spaces.
#pragma once

namespace __hipc {

// The integer in which a T is moved: as wide as its alignment allows, so that a float4 stays one access.
constexpr size_t widest_access = __hipc_spirv ? 8 : 16;
template <class T> using piece_of = unsigned_of_size<__hipc_minimum(alignof(T), widest_access)>;

template <class T> struct Pieces { piece_of<T> pieces[sizeof(T) / sizeof(piece_of<T>)]; };

template <class Hint, class T> T hinted_load(const T* address) {
    Pieces<T> value;
#pragma unroll
    for (int i = 0; i < sizeof(T) / sizeof(piece_of<T>); ++i) {
        value.pieces[i] = Hint::load(reinterpret_cast<piece_of<T>*>(const_cast<T*>(address)) + i);
    }
    return __builtin_bit_cast(T, value);
}

template <class Hint, class T> void hinted_store(T* address, T whole) {
    Pieces<T> value = __builtin_bit_cast(Pieces<T>, whole);
#pragma unroll
    for (int i = 0; i < sizeof(T) / sizeof(piece_of<T>); ++i) {
        Hint::store(reinterpret_cast<piece_of<T>*>(address) + i, value.pieces[i]);
    }
}

// LLVM forgets that a wide load is read-only when it splits it into a vector's elements.
struct ReadOnlyHint {
    template <class Piece> static Piece load(Piece* address) {
        if constexpr (__hipc_nvidia && sizeof(Piece) == 16) {
            uint64_t low, high;
            asm("ld.global.nc.v2.b64 {%0, %1}, [%2];" : "=l"(low), "=l"(high) : "l"(address));
            return Piece(high) << 64 | low;
        } else if constexpr (__hipc_nvidia && sizeof(Piece) == 8) {
            uint64_t bits;
            asm("ld.global.nc.b64 %0, [%1];" : "=l"(bits) : "l"(address));
            return bits;
        } else {
            return __hipc_load_read_only(address);
        }
    }
};

bool nvvm_is_global(const void* address) asm("llvm.nvvm.isspacep.global");
bool nvvm_is_shared(const void* address) asm("llvm.nvvm.isspacep.shared");
bool nvvm_is_const(const void* address) asm("llvm.nvvm.isspacep.const");
bool nvvm_is_local(const void* address) asm("llvm.nvvm.isspacep.local");
bool amdgcn_is_shared(const void* address) asm("llvm.amdgcn.is.shared");
bool amdgcn_is_private(const void* address) asm("llvm.amdgcn.is.private");

}  // namespace __hipc

// A hint is PTX's own on NVIDIA, where LLVM has no way to say it, and the `portable` access elsewhere.
#define HINTED_PTX_LOAD(hint, type, registers, ...) \
    asm volatile("ld.global." #hint type registers ";" : __VA_ARGS__ : "l"(address) : "memory")
#define HINTED_LOAD(hint, portable)                                                                       \
    namespace __hipc {                                                                                    \
    struct Load_##hint {                                                                                  \
        template <class Piece> static Piece load(Piece* address) {                                        \
            if constexpr (!__hipc_nvidia) {                                                               \
                return portable;                                                                          \
            } else if constexpr (sizeof(Piece) == 16) {                                                   \
                unsigned long long low, high;                                                             \
                HINTED_PTX_LOAD(hint, ".v2.b64", " {%0, %1}, [%2]", "=l"(low), "=l"(high));               \
                return Piece(high) << 64 | low;                                                           \
            } else {                                                                                      \
                unsigned_of_size<sizeof(Piece) == 8 ? 8 : 4> bits;                                        \
                if constexpr (sizeof(Piece) == 8) HINTED_PTX_LOAD(hint, ".b64", " %0, [%1]", "=l"(bits)); \
                if constexpr (sizeof(Piece) == 4) HINTED_PTX_LOAD(hint, ".b32", " %0, [%1]", "=r"(bits)); \
                if constexpr (sizeof(Piece) == 2) HINTED_PTX_LOAD(hint, ".u16", " %0, [%1]", "=r"(bits)); \
                if constexpr (sizeof(Piece) == 1) HINTED_PTX_LOAD(hint, ".u8", " %0, [%1]", "=r"(bits));  \
                return bits;                                                                              \
            }                                                                                             \
        }                                                                                                 \
    };                                                                                                    \
    }                                                                                                     \
    template <class T> T __ld##hint(const T* address) { return __hipc::hinted_load<__hipc::Load_##hint>(address); }

#define HINTED_PTX_STORE(hint, type, registers, ...) \
    asm volatile("st.global." #hint type " [%0], " registers ";" : : "l"(address), __VA_ARGS__ : "memory")
#define HINTED_STORE(hint, portable)                                                                            \
    namespace __hipc {                                                                                          \
    struct Store_##hint {                                                                                       \
        template <class Piece> static void store(Piece* address, Piece bits) {                                  \
            if constexpr (!__hipc_nvidia) portable;                                                             \
            else if constexpr (sizeof(Piece) == 1) HINTED_PTX_STORE(hint, ".u8", "%1", "r"(unsigned(bits)));    \
            else if constexpr (sizeof(Piece) == 2) HINTED_PTX_STORE(hint, ".b16", "%1", "h"(bits));             \
            else if constexpr (sizeof(Piece) == 4) HINTED_PTX_STORE(hint, ".b32", "%1", "r"(bits));             \
            else if constexpr (sizeof(Piece) == 8) HINTED_PTX_STORE(hint, ".b64", "%1", "l"(bits));             \
            else HINTED_PTX_STORE(hint, ".v2.b64", "{%1, %2}", "l"(uint64_t(bits)), "l"(uint64_t(bits >> 64))); \
        }                                                                                                       \
    };                                                                                                          \
    }                                                                                                           \
    template <class T> void __st##hint(T* address, std::type_identity_t<T> value) {                             \
        __hipc::hinted_store<__hipc::Store_##hint>(address, value);                                             \
    }

// Code uses `cg`, `cv` and `wt` to talk to other blocks past the nearest cache, so those accesses are volatile.
HINTED_LOAD(ca, *address)
HINTED_LOAD(cg, *static_cast<volatile Piece*>(address))
HINTED_LOAD(cv, *static_cast<volatile Piece*>(address))
HINTED_LOAD(cs, __hipc_load_streaming(address))
HINTED_LOAD(lu, __hipc_load_streaming(address))
HINTED_STORE(wb, *address = bits)
HINTED_STORE(cg, *address = bits)
HINTED_STORE(wt, *static_cast<volatile Piece*>(address) = bits)
HINTED_STORE(cs, __hipc_store_streaming(address, bits))

template <class T> T __ldg(const T* address) {
    if constexpr (__is_class(T)) return __hipc::hinted_load<__hipc::ReadOnlyHint>(address);
    else return __hipc_load_read_only(const_cast<T*>(address));
}

template <class T> T __builtin_nontemporal_load(const T* address) { return __ldcs(address); }
template <class T> void __builtin_nontemporal_store(std::type_identity_t<T> value, T* address) {
    __stcs(address, value);
}

#define BYTE_FUNCTIONS(prefix)                                                  \
    void* prefix##memcpy(void* destination, const void* source, size_t size) {  \
        __hipc_copy_bytes(destination, const_cast<void*>(source), size);        \
        return destination;                                                     \
    }                                                                           \
    void* prefix##memmove(void* destination, const void* source, size_t size) { \
        __hipc_move_bytes(destination, const_cast<void*>(source), size);        \
        return destination;                                                     \
    }                                                                           \
    void* prefix##memset(void* destination, int byte, size_t size) {            \
        __hipc_fill_bytes(destination, byte, size);                             \
        return destination;                                                     \
    }

BYTE_FUNCTIONS()
BYTE_FUNCTIONS(__builtin_)

namespace std {
using ::memcpy;
using ::memmove;
using ::memset;
}  // namespace std

void* __builtin_assume_aligned(const void* address, size_t alignment, size_t offset = 0) {
    __hipc_assume(((reinterpret_cast<size_t>(address) - offset) & (alignment - 1)) == 0);
    return const_cast<void*>(address);
}

namespace __hipc {

// On the CPU and SPIR-V, an address in shared memory is the low word of the pointer. Any other place in shared memory
// gives back the rest. The sum is of integers, or the optimiser would take the result to point into that place.
void* shared_pointer(unsigned address) {
    size_t known;
    if constexpr (__hipc_amd || __hipc_nvidia) {
        return const_cast<void*>(__hipc_shared_pointer(address));  // which LLVM knows to be in shared memory
    } else if constexpr (__hipc_spirv) {
        __shared__ char place;
        volatile size_t hidden = reinterpret_cast<size_t>(&place);  // Intel's driver follows even a sum of integers
        known = hidden;
    } else {
        extern __shared__ char place[];  // which takes no room
        known = reinterpret_cast<size_t>(place);
    }
    return reinterpret_cast<void*>(known + int(address - unsigned(known)));
}

}  // namespace __hipc

#define NO_ADDRESS_SPACE __hipc_unsupported("NVIDIA's address spaces on this target")
#define ADDRESS_TEST(Name, ptx, space)                                            \
    unsigned __is##Name(const void* address) {                                    \
        if constexpr (__hipc_nvidia) return __hipc::nvvm_is_##ptx(address);       \
        else if constexpr (__hipc_amd) return __hipc::amdgcn_is_##space(address); \
        else if constexpr (__hipc_spirv) NO_ADDRESS_SPACE;                        \
        else return __hipc_is_##space(size_t(address));                           \
    }
ADDRESS_TEST(Shared, shared, shared)
ADDRESS_TEST(Local, local, private)

// Only NVIDIA keeps constant memory apart from global memory.
unsigned __isGlobal(const void* address) {
    if constexpr (__hipc_nvidia) return __hipc::nvvm_is_global(address);
    else return !__isShared(address) && !__isLocal(address);
}
unsigned __isConstant(const void* address) {
    if constexpr (__hipc_nvidia) return __hipc::nvvm_is_const(address);
    else NO_ADDRESS_SPACE;
}

// The optimiser must see through these two, or a tile's addresses would be computed in 64 bits.
size_t __cvta_generic_to_shared(const void* address) {
    if constexpr (__hipc_amd || __hipc_nvidia) return __hipc_shared_address(address);
    else return unsigned(size_t(address));
}
void* __cvta_shared_to_generic(size_t address) { return __hipc::shared_pointer(address); }

#define ADDRESS_SPACE(name, ptx, portable_to, portable_from)                                            \
    size_t __cvta_generic_to_##name(const void* address) {                                              \
        size_t result;                                                                                  \
        if constexpr (__hipc_nvidia) asm("cvta.to." #ptx ".u64 %0, %1;" : "=l"(result) : "l"(address)); \
        else portable_to;                                                                               \
        return result;                                                                                  \
    }                                                                                                   \
    void* __cvta_##name##_to_generic(size_t address) {                                                  \
        void* result;                                                                                   \
        if constexpr (__hipc_nvidia) asm("cvta." #ptx ".u64 %0, %1;" : "=l"(result) : "l"(address));    \
        else portable_from;                                                                             \
        return result;                                                                                  \
    }

ADDRESS_SPACE(global, global, result = size_t(address), result = (void*)address)
ADDRESS_SPACE(constant, const, NO_ADDRESS_SPACE, NO_ADDRESS_SPACE)
ADDRESS_SPACE(local, local, NO_ADDRESS_SPACE, NO_ADDRESS_SPACE)
