"""The command line: `flags` reads it, `architectures` settles the targets, and `session` carries it out.

`device_code` compiles one file's kernels alone. `programs` builds objects, libraries and executables, each source file
by `objects`.
"""
