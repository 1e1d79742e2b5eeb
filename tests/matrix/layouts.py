"""Which lane and element holds each entry of a matrix, restated from the PTX ISA's section on `mma`, shape by shape.

Each function takes the lane and the element's number, and gives a row and a column. `g` is the ISA's groupID, and `t`
its threadID_in_group.
"""

import numpy as np

BITS = {"f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "f64": 64, "e4m3": 8, "e5m2": 8, "s8": 8, "u8": 8, "s4": 4}
BITS |= {"u4": 4, "b1": 1, "s32": 32}

# By the bits of an element: (g, t, i) -> (row, column). A smaller shape has the first of these elements.
A_OF_16_ROWS = {
    64: lambda g, t, i: (g + 8 * (i % 2), t + 4 * (i // 2)),
    32: lambda g, t, i: (g + 8 * (i in (1, 3)), t + 4 * (i >= 2)),
    16: lambda g, t, i: (g + 8 * (i in (2, 3, 6, 7)), 2 * t + (i & 1) + 8 * (i >= 4)),
    8: lambda g, t, i: (g + 8 * (4 <= i < 8 or i >= 12), 4 * t + (i & 3) + 16 * (i >= 8)),
    4: lambda g, t, i: (g + 8 * (8 <= i < 16 or i >= 24), 8 * t + (i & 7) + 32 * (i >= 16)),
    1: lambda g, t, i: (g + 8 * (32 <= i < 64 or i >= 96), 32 * t + (i & 31) + 128 * (i >= 64)),
}
B = {
    64: lambda g, t, i: (t + 4 * i, g),
    32: lambda g, t, i: (t + 4 * i, g),
    16: lambda g, t, i: (2 * t + (i & 1) + 8 * (i >= 2), g),
    8: lambda g, t, i: (4 * t + (i & 3) + 16 * (i >= 4), g),
    4: lambda g, t, i: (8 * t + (i & 7) + 32 * (i >= 8), g),
    1: lambda g, t, i: (32 * t + (i & 31) + 128 * (i >= 32), g),
}


def accumulator(g, t, i):
    return g + 8 * (i >= 2), 2 * t + (i & 1)


def dealt(matrix, place):
    """A row of elements for each lane."""
    return np.array([[matrix[place(lane >> 2, lane % 4, i)] for i in range(matrix.size // 32)] for lane in range(32)])


# m8n8k4 on halves: (lane, i) -> (row, column), in the product of the lane's pair of quads.
VOLTA = {
    "a row": lambda lane, i: (lane % 4 + 4 * (lane >= 16), i),
    "a col": lambda lane, i: (i % 4 + 4 * (lane >= 16), lane % 4),
    "b row": lambda lane, i: (lane % 4, i + 4 * (lane >= 16)),
    "b col": lambda lane, i: (i, lane % 4 + 4 * (lane >= 16)),
    "f16": lambda lane, i: (lane % 4 + 4 * (lane >= 16), i),
    "f32": lambda lane, i: ((lane & 1) + (i & 2) + 4 * (lane >= 16), (i & 4) + (lane & 2) + (i & 1)),
}


def dealt_to_quad_pairs(matrices, name):
    elements = range(matrices[0].size // 8)
    return np.array([[matrices[lane % 16 // 4][VOLTA[name](lane, i)] for i in elements] for lane in range(32)])


def random_matrix(random, kind, shape):
    """Small whole numbers, which every format holds and whose products sum exactly."""
    low, high = {"s8": (-128, 128), "u8": (0, 256), "s4": (-8, 8), "u4": (0, 16), "b1": (0, 2)}.get(kind, (-4, 5))
    return random.integers(low, high, shape)


def encoded(values, kind):
    """The bytes of each row of whole numbers, in a format."""
    values = np.ascontiguousarray(values)
    if BITS[kind] < 8:
        bits = values[..., None] >> np.arange(BITS[kind]) & 1
        return np.packbits(bits.reshape(len(values), -1), axis=1, bitorder="little")
    floats = values.astype(np.float32).view(np.uint32)
    if kind == "bf16":
        result = (floats >> 16).astype(np.uint16)
    elif kind == "e5m2":
        result = (values.astype(np.float16).view(np.uint16) >> 8).astype(np.uint8)
    elif kind == "e4m3":
        magnitude = np.where(values == 0, 0, (floats >> 20 & 0x7FF).astype(int) - (127 - 7 << 3))
        result = (floats >> 31 << 7 | magnitude).astype(np.uint8)
    else:
        types = {"f16": "f2", "tf32": "f4", "f32": "f4", "f64": "f8", "s8": "i1", "u8": "u1", "s32": "i4"}
        result = values.astype(types[kind])
    return result.view(np.uint8)
