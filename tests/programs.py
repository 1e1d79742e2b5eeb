"""The everyday kernels in tests/kernels/programs, which the execution tests check and the benchmarks measure."""

from pathlib import Path

DIRECTORY = Path(__file__).parent / "kernels/programs"
SOURCES = {path.stem: path.read_text() for path in sorted(DIRECTORY.glob("*.cu"))}

# What hiprtc needs to build them as they are. Its own `_sync` functions refuse a 32-bit mask.
HIPRTC_OPTIONS = (
    "-mprintf-kind=buffered",
    *(
        f"-D__{name}_sync(mask,...)=__{name}(__VA_ARGS__)"
        for name in ("shfl", "shfl_up", "shfl_down", "shfl_xor", "ballot")
    ),
)
