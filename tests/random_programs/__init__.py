"""Random programs, each compared with a judge that shares nothing with hipc. README.md here has the command.

`one_thread` tests the language, and g++ judges it. `many_lanes` tests what g++ cannot run: warp functions, the GPU's
conversions, halves and vectors. Its programs are trees (`tree`) of rows from the tables in `operations`, `vectors` and
`warps`, over the types in `values`. Each row has both its CUDA text and its meaning in NumPy. `comparison` runs them,
and `reduction` shrinks one that goes wrong.
"""
