"""From tokens to untyped syntax, on demand: `outline` slices a scope into declarations, and `parser` reads one."""
