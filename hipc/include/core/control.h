// Time, traps, hints to the optimiser, and the order of dependent launches.
#pragma once

clock_t clock() { return __hipc_clock(); }
long long clock64() { return __hipc_clock(); }
long long __clock() { return __hipc_clock(); }
long long __clock64() { return __hipc_clock(); }

namespace __hipc {
unsigned long long steady_counter() asm("llvm.readsteadycounter");
}

// A clock whose rate does not change, as the CPU's own does not.
long long wall_clock64() {
    if constexpr (__hipc_nvidia) return cuda::ptx::get_sreg_globaltimer();
    else if constexpr (__hipc_amd) return __hipc::steady_counter();
    else if constexpr (__hipc_spirv) __hipc_unsupported("wall_clock64 on SPIR-V");
    else return __hipc_clock();
}

unsigned __smid() {
    if constexpr (__hipc_nvidia) return cuda::ptx::get_sreg_smid();
    else __hipc_unsupported("__smid on this target");
}

void __nanosleep(unsigned nanoseconds) { __hipc_sleep(nanoseconds); }

void __trap() { __hipc_trap(); }
void __builtin_trap() { __hipc_trap(); }
void abort() { __hipc_trap(); }

void __builtin_unreachable() { __hipc_unreachable(); }
void __builtin_assume(bool condition) { __hipc_assume(condition); }
void __assume(bool condition) { __hipc_assume(condition); }
constexpr long __builtin_expect(long value, long likely) { return value; }

namespace std {
using ::abort;
using ::clock;
}  // namespace std

// Only sm_90 and later can start a kernel before the one that it depends on has ended. Elsewhere these do nothing.
void cudaGridDependencySynchronize() {
    if constexpr (__hipc_nvidia && __hipc_generation >= 90) asm volatile("griddepcontrol.wait;" : : : "memory");
}
void cudaTriggerProgrammaticLaunchCompletion() {
    if constexpr (__hipc_nvidia && __hipc_generation >= 90) asm volatile("griddepcontrol.launch_dependents;");
}

// The old spellings of the block's votes.
int syncthreads_count(bool predicate) { return __syncthreads_count(predicate); }
bool syncthreads_and(bool predicate) { return __syncthreads_and(predicate); }
bool syncthreads_or(bool predicate) { return __syncthreads_or(predicate); }
