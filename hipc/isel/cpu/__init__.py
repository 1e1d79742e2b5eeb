"""All that is particular to the CPU."""
