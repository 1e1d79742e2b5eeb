"""The CPU's checker: passes that add checks to `hipc.ir`, and the race detector that they call.

`passes` runs them. Before a kernel is cut into regions:

    origins      finds the object that each pointer came from
    members      marks the subscripts of member arrays, and later checks them
    signals      finds the reads that are meant to meet other threads' writes
    instrument   marks each access with a `Check`, and with `Tag` and `Untag` the pointers whose origin gets lost
    footprints   finds what a kernel does to each array, since most cannot race
    barriers     marks the work that follows a barrier, and later checks that no thread skips to it
    undefined    gives a shadow to each value that `suspects` finds may be undefined, by the rules of `shadows` and
                 `shadow_memory`

After that, on the `hipc.simt.program.Program`:

    proofs       gives a region a copy without checks, for the blocks in which all its indices are provably in bounds
    arithmetic   checks divisions and assumptions
    tags         lowers `Tag` and `Untag`, and finds the object behind a lost pointer at run time
    shadow_hooks lowers what `undefined` has left
    races        adds the calls to the detector of races, `detector.cu`
    copies       tells that detector when asynchronous copies start and land
    bounds       lowers each `Check` to a test of bounds and alignment
    masks        checks the masks of warp operations

They share `objects`, which knows each object's name and size, and write code with `builder`. What they leave is
ordinary IR, the few instructions of `hipc.simt.machine`, and calls into `checks.ll` and `shadows.ll`.
`hipc.runtime.faults` puts what the checks find into words.
"""
