"""Translates inline PTX into C++, for the targets that are not NVIDIA's."""
