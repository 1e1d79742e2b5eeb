"""Texture fetches in NumPy, by the appendix "Texture Fetching" of CUDA's programming guide."""

import itertools

import numpy as np


def promoted(texels, normalized_reads):
    if not normalized_reads:
        return texels.astype(np.float64)
    return np.maximum(texels / np.iinfo(texels.dtype).max, -1)


def in_texels(x, size, mode, normalized_coordinates):
    x = x.astype(np.float64)
    if mode == "wrap":
        x = x - np.floor(x)
    elif mode == "mirror":
        x = np.where(np.floor(x) % 2 == 0, x - np.floor(x), 1 - (x - np.floor(x)))
    return x * size if normalized_coordinates else x


def lookup(texels, indices, modes, border):
    """`indices` and `modes` go x, y, z. The last axis of `texels` holds the channels."""
    outside, places = False, []
    for index, size, mode in zip(indices, texels.shape[-2::-1], modes, strict=True):
        if mode == "border":
            outside |= (index < 0) | (index >= size)
        places.append((index % size if mode == "wrap" else np.clip(index, 0, size - 1)).astype(int))
    return np.where(np.reshape(outside, (-1, 1)), border, texels[tuple(reversed(places))])


def sample(
    texels, points, address="clamp", filter="point", border=0, normalized_coordinates=False, normalized_reads=False
):
    """A row of channels for each row of coordinates."""
    modes = [address] * points.shape[1] if isinstance(address, str) else address
    texels = promoted(texels, normalized_reads)
    axes = zip(points.T, texels.shape[-2::-1], modes, strict=True)
    places = np.array([in_texels(x, size, mode, normalized_coordinates) for x, size, mode in axes])
    if filter == "point":
        return lookup(texels, np.floor(places), modes, border)
    first = np.floor(places - 0.5)
    fractions = np.floor((places - 0.5 - first) * 256 + 0.5) / 256
    total = 0
    for corner in itertools.product((0, 1), repeat=len(modes)):
        steps = np.array(corner)[:, None]
        weights = np.where(steps, fractions, 1 - fractions).prod(axis=0)
        total += weights[:, None] * lookup(texels, first + steps, modes, border)
    return total
