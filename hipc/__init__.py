"""A small CUDA and HIP kernel compiler."""
