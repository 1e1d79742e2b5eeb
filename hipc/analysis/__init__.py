"""Questions about `hipc.ir` that every target asks: graphs, loops, slots and divergence."""
