"""The CPU's checker: passes that add checks to `hipc.ir`, and the race detector that they call.

`passes` runs them. Before a kernel is cut into regions:

    origins      finds the object that each pointer came from
    instrument   marks each access with a `Check`, and with `Tag` and `Untag` the pointers whose origin gets lost
    footprints   finds what a kernel does to each array, since most cannot race

After that, on the `hipc.simt.program.Program`:

    proofs       gives a region a copy without checks, for the blocks in which all its indices are provably in bounds
    arithmetic   checks divisions and assumptions
    tags         lowers `Tag` and `Untag`, and finds the object behind a lost pointer at run time
    races        adds the calls to the detector of races and uninitialised reads, `detector.cu`
    copies       tells that detector when asynchronous copies start and land
    bounds       lowers each `Check` to a test of bounds and alignment
    masks        checks the masks of warp operations

They share `objects`, which knows each object's name and size, and write code with `builder`. What they leave is
ordinary IR, the few instructions of `hipc.simt.machine`, and calls into `checks.ll`. `hipc.runtime.faults` puts what
the checks find into words.
"""
