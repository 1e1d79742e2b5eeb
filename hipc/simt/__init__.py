"""The passes over `hipc.ir` that let one CPU core run a whole block of GPU threads.

A kernel is cut into regions wherever its threads interact, and each region becomes a loop over the block's threads.

    flatten      inlines calls, so that every barrier and warp operation stands in the kernel itself
    forwarding   replaces loads of slots by what was stored
    contraction  fuses multiplications and additions
    uniformity   finds the blocks and values that are the same for all of a block's threads
    versioning   adds copies of loops that are uniform for as long as all threads agree
    cutting      decides where regions begin, and in what order waiting threads go on
    regions      builds them, and gives each value that outlives its region a home
"""
