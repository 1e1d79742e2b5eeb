"""The everyday kernels in tests/kernels/programs, which the execution tests check and the benchmarks measure."""

from pathlib import Path

DIRECTORY = Path(__file__).parent / "kernels/programs"
SOURCES = {path.stem: path.read_text() for path in sorted(DIRECTORY.glob("*.cu"))}

# Kernels whose speed hangs on their arrays staying in registers, and on how their loops are unrolled.
TUNED = {path.stem: path.read_text() for path in sorted(DIRECTORY.with_name("tuned").glob("*.cu"))}

# What hiprtc needs to build them as they are. Its own `_sync` functions refuse a 32-bit mask.
HIPRTC_OPTIONS = (
    "-mprintf-kind=buffered",
    *(
        f"-D__{name}_sync(mask,...)=__{name}(__VA_ARGS__)"
        for name in ("shfl", "shfl_up", "shfl_down", "shfl_xor", "ballot")
    ),
)
