"""What `hipc.lower` drives: the builder of instructions, statements, and the globals."""
