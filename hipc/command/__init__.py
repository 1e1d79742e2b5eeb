"""The command line: `flags` reads it, `architectures` settles the targets, and `session` carries it out."""
