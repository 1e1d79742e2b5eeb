"""All that is particular to AMD's GPUs."""
