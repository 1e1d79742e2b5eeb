"""The index of the device library in `include/`, and what is kept of it between compilations."""
