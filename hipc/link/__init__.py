"""Device code that spans files, for `-dc` and `-rdc=true`.

It is linked as `ir.Module`s, since the analysis of divergence and the CPU's transform need the whole call graph.
`lowering` makes a `Relocatable` of one file, `container` carries that in an object file, and `merging` joins them.
"""
