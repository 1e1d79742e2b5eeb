"""Host code: building it with the system's C++ compiler, and learning from it which kernels a file needs.

A file of a whole program goes through these steps, which `hipc.command.programs` drives:

1. `toolchain` preprocesses it against the headers in `include/`, and `text` picks out the user's lines.
2. `rewriting` makes them plain C++. A kernel's body becomes a stub, and a launch becomes a call (`launches`):

       __global__ void k(int *x) { ... }   ->   void k(int *x) { __hipc::launch(__hipc_this_kernel, x); }
       k<<<4, 256>>>(x);                   ->   (__hipc::configure(4, 256), k(x));

3. The C++ compiler turns that into assembly, while hipc compiles the device code.
4. `assembly` finds the stubs there. A stub has its kernel's mangled name, so the stubs are exactly the instances of
   kernel templates that the program needs, and `stubs` has the device compiler make those.
5. `assembly` appends the device code, and a table that pairs each stub and variable with its symbol there.

Where only device code is compiled there are no stubs, and `instances` follows the host code itself.
"""
