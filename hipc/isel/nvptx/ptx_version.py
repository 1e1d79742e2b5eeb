"""Raises the version that a PTX file declares to what its inline assembly and its kernels' parameters need.

A driver refuses a file whose version is newer than itself, and an instruction that is newer than the file's version. So
each file declares the oldest version that will do. `hipc.targets` has it for the instructions that hipc chooses.
"""

from __future__ import annotations

import re

# What each version since 7.0 added, from the notes in the PTX ISA. A pattern is matched against one instruction's name,
# or a special register's. What only a new architecture has needs no entry, unless it came later than the architecture.
ADDITIONS = {
    71: (r"mma\.sp", r"mbarrier.*\.parity", r"w?mma.*\.and", r"cvt.*\.f32\.bf16$", r"tex\.", r"tld4\."),
    72: (r".*\.xorsign",),
    73: (r"alloca", r"stacksave", r"stackrestore"),
    74: (r".*\.L[12]::", r"createpolicy", r"applypriority", r"discard"),
    75: (r"(fence|membar)\.proxy", r"cp\.async\.c[ag]"),  # the copy's operand that ignores the source
    76: (r"szext", r"bmsk", r"%reserved_smem_offset"),
    77: (r"(isspacep|cvta).*\.param",),
    78: (r".*::cta", r"movmatrix"),
    80: (
        r"cp(\.reduce)?\.async\.bulk", r"elect", r"prefetch.*\.tensormap", r"%current_graph_exec",
        r"(add|min|max).*\.([su]16x2|relu)", r"fence.*\.(async|mbarrier_init)",
        r"(mbarrier|barrier\.cluster).*[.:](expect_tx|complete_tx|acquire|release|relaxed|cta\b(?<!::cta)|cluster\.)",
    ),
    81: (
        r"(st|red)\.async", r"multimem", r"fma.*\.oob", r"(atom|red).*\.v[248]", r"%aggr_smem_size",
        r"cvt.*\.(satfinite|e4m3x2|e5m2x2)",
    ),
    82: (r".*\.mmio", r"lop3\.(or|and)", r"wgmma.*\.sp", r"multimem.*\.acc::f32"),
    83: (r".*\.b128", r".*tensormap(\.|::)(replace|cp_fenceproxy|generic)", r".*::(entry|func)"),
    84: (r".*\.sys.*\.b128", r"mma.*\.(e4m3|e5m2)", r"wgmma.*\.(s8\.u8|u8\.s8)"),
    85: (r".*::ordered_metadata",),
    86: (
        r"cp\.async\.bulk.*\.shared::cta\.global", r"fence.*\.sync_restrict", r"fence\.(acquire|release)",
        r"mbarrier\.(arrive|test_wait|try_wait).*\.relaxed",
    ),
    87: (
        r"cvt.*\.rs\.", r"(st|red)\.async.*\.(mmio|release|global)", r"tcgen05.*\.kind::mxf4nvf4",
        r"mma.*\.m16n8k16.*\.(e4m3|e5m2)", r"mma.*\.f16\.(e4m3|e5m2)",
    ),
    88: (
        r"(ld|st)\..*\.(v8\.[bsuf]32|v4\.[bsuf]64|L2::evict_)", r"tcgen05.*\.(red|block16|block32)",
        r"tensormap\.replace.*\.swizzle_mode",
    ),
    90: (r"st\.bulk", r"enable_smem_spilling"),  # the store's size, if it has 32 bits
}  # fmt: skip

_INLINE = re.compile(rb"// begin inline asm\n(.*?)// end inline asm\n", re.DOTALL)
_NAME = re.compile(r"%?[a-z](?:[\w.]|::)*")
_ENTRY = re.compile(rb"\.entry [^(]*\(([^)]*)\)")
_PARAMETER = re.compile(rb"\.param (?:\.align (\d+) )?\.[a-z](\d+) [^,\[]*(?:\[(\d+)\])?")
_OLD_PARAMETER_LIMIT = 4096  # bytes
_VERSION = re.compile(rb"^\.version (\d+)\.(\d)$", re.MULTILINE)


def needed(assembly: str) -> int:
    """The oldest version, times ten, that has all these instructions. It is 0 if any version will do."""
    names = set(_NAME.findall(assembly))
    for version, patterns in reversed(ADDITIONS.items()):
        if any(re.match(pattern, name) for name in names for pattern in patterns):
            return version
    return 0


def _parameter_bytes(parameters: bytes) -> int:
    end = 0
    for alignment, bits, count in _PARAMETER.findall(parameters):
        size = int(bits) // 8
        end += -end % int(alignment or size) + size * int(count or 1)
    return end


def declare(ptx: bytes) -> bytes:
    version = needed(b"".join(_INLINE.findall(ptx)).decode("latin-1"))
    if any(_parameter_bytes(parameters) > _OLD_PARAMETER_LIMIT for parameters in _ENTRY.findall(ptx)):
        version = max(version, 81)

    def raised(line: re.Match[bytes]) -> bytes:
        return b".version %d.%d" % divmod(max(version, int(line[1] + line[2])), 10)

    return _VERSION.sub(raised, ptx, count=1)
