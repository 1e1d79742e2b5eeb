"""Translates inline assembly into C++, for the targets that are not NVIDIA's: PTX, and some of AMD's."""
