// Time, traps, hints to the optimiser, and the order of dependent launches.
#pragma once

clock_t clock() { return __hipc_clock(); }
long long clock64() { return __hipc_clock(); }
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
