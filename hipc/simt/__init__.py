"""The passes over `hipc.ir` for targets that cannot simply stop one thread until another catches up.

A CPU core runs a whole block by itself. The lanes of a wave share one program counter, and OpenCL's barrier must be
reached by every thread. The remedy is the same for all: cut the kernel into regions at the places where a thread may
have to wait, and give each thread a state, the number of the region that it runs next.

    int v = in[t];                      region 0:  v = in[t];
    if (v < 0) return;                             if (v < 0) state = DONE;
    cell[t] = v;                                   else { cell[t] = v; slot = v; state = 1; }
    __syncthreads();
    out[t] = v + cell[t ^ 1];           region 1:  out[t] = slot + cell[t ^ 1]; state = DONE;

`v` is made in one region and used in another, so it travels in a slot. Only the scheduler differs between targets:

    the CPU, for a whole block          lanes in step, in each thread

    for (each thread t)                 do {
        region 0;                           if (state == 0) region 0;       which leaves 1 | WAITING
    for (each thread t in state 1)          if (state == 1) region 1;
        region 1;                           barrier(); state &= ~WAITING;
                                        } while (any thread of the block is not DONE);

The CPU cuts every kernel, at each barrier, warp operation and polling loop. A target whose lanes run in step cuts only
what would go wrong: a loop that waits for another lane, a divergent barrier, and for SPIR-V a loop with two entrances.

For both:

    flatten      inlines calls, so that every place where threads wait stands in the kernel itself
    forwarding   replaces loads of slots by the values that were stored
    states       splits blocks, finds and numbers the regions, and carries values between them

For the CPU:

    rolling      makes one call in a loop of several in a row, before a large function is inlined
    contraction  fuses multiplications and additions
    uniformity   decides what is kept once for a block, and what once for each thread
    versioning   adds copies of loops that are uniform for as long as all threads agree
    cutting      decides where regions begin, and in what order waiting threads go on
    regions      builds them, and gives each slot that outlives its region a home
    program      lays out a module as the CPU runs it, and `machine` has what passes use to reach its runtime

For lanes in step:

    direct_calls replaces calls through pointers, where threads may wait behind them
    in_step      decides which functions are rebuilt, and cuts at barriers and side entrances
    waits        finds the stretch from a spinning loop to the writes that end it
    sweeps       builds the scheduler
"""
