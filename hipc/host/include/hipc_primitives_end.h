// Undoes the macros of hipc_primitives.h.
#undef std
#pragma pop_macro("asm")
#pragma pop_macro("__HIP__")
