"""All that is particular to OpenCL's SPIR-V."""
