"""Writes hipc/preprocessor/owned.txt: the names of the macros that each unread header defines.

    HIPC_HIP_INCLUDE=FOLDER python tools/header_macros.py

It asks g++, nvcc and clang-22 with `-dM`, and keeps only the names. A header that none of them finds gets no row.
"""

import os
import re
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

from hipc.preprocessor import headers, ownership

COMPILERS = {
    "system": "g++ -x c++ -E -dM -std=c++{standard} -",
    "cuda": "nvcc -x cu -E -Xcompiler -dM -arch=sm_90 -std=c++{standard} /dev/stdin",
    "hip": "clang-22 -x hip -E -dM -std=c++{standard} --cuda-device-only --offload-arch=gfx942 -nogpuinc -nogpulib "
    f"-D__HIP_PLATFORM_AMD__ -I{os.environ.get('HIPC_HIP_INCLUDE')} -",
}
# What stands for each folder of a library, whose own headers include most of each other.
FOLDERS = {
    "cub/": ["cub/cub.cuh"],
    "thrust/": ["thrust/device_vector.h", "thrust/sort.h"],
    "cuda/": ["cuda/std/type_traits", "cuda/std/limits", "cuda/std/cstdint", "cuda/std/cfloat"],
    "cooperative_groups/": ["cooperative_groups.h"],
    "nv/": ["nv/target"],
    "nvtx3/": ["nvtx3/nvToolsExt.h"],
}
MEMBERS = """
arpa/inet.h bits/endian.h bits/stdc++.h bits/wordsize.h linux/limits.h linux/types.h linux/version.h net/if.h
netinet/in.h netinet/tcp.h sys/cdefs.h sys/errno.h sys/file.h sys/ioctl.h sys/ipc.h sys/mman.h sys/param.h
sys/resource.h sys/select.h sys/shm.h sys/socket.h sys/stat.h sys/syscall.h sys/sysinfo.h sys/time.h sys/timeb.h
sys/times.h sys/types.h sys/uio.h sys/un.h sys/utsname.h sys/wait.h"""

# These describe the compiler or the platform. hipc answers for itself.
COMPILERS_OWN = re.compile(
    r"__cpp_|__NVCC|__CUDACC|__CUDA_ARCH|__CUDA_API_VER|CUDA_DOUBLE_MATH|__HIP_PLATFORM_|__HIP_ARCH_|__HCC|__has_"
)
DATA_MODEL = re.compile(r"__SIZEOF_(?!FLOAT\d)|__(?!FLT\d|DEC|BF)\w+_(MAX|MIN|WIDTH|DIG|EXP|TYPE)__$")
# There are thousands of these, which `ownership` knows by their prefixes.
INTERNAL = re.compile(r"_CCCL_|_LIBCUDACXX_|_CUDA_STD|THRUST_PP_|_NV_|E?GL_|_mm")


@cache
def defined(compiler: str, *included: str, standard: int = 17) -> frozenset[str]:
    text = "".join(f"#include <{name}>\n" for name in included)
    command = COMPILERS[compiler].format(standard=standard).split()
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    return frozenset(re.findall(r"^#define (\w+)", done.stdout, re.M) if done.returncode == 0 else ())


def brought(compiler: str, *included: str) -> set[str]:
    baseline = "hip" if compiler == "hip" else "system"
    names = defined(compiler, *included) - defined(baseline)
    if compiler == "system" and len(names) < 3:  # a header of C++20 is empty before it
        names = defined(compiler, *included, standard=20) - defined(baseline, standard=20)
    return {name for name in names if not COMPILERS_OWN.match(name) and not INTERNAL.match(name)}


def survey() -> dict[str, set[str]]:
    rows = {}
    for name in sorted(
        {*MEMBERS.split(), *(name for name in headers.KNOWN if not name.endswith("/"))} - {"elf.h", "link.h"}
    ):
        rows[name] = brought("system", name) or brought("cuda", name)
    for folder, members in FOLDERS.items():
        rows[folder] = brought("cuda", *members)
    for path in sorted(Path(os.environ["HIPC_HIP_INCLUDE"], "hip").glob("*.h")):
        rows[f"hip/{path.name}"] = brought("hip", headers.HIP_RUNTIME, f"hip/{path.name}")
    for runtime in ownership.IMPLICIT.values():
        rows[runtime] |= set(filter(DATA_MODEL.match, defined("system")))
    return {name: macros for name, macros in rows.items() if macros}


def main() -> None:
    surveyed = dict(sorted(survey().items()))
    masks: dict[str, int] = defaultdict(int)
    for index, names in enumerate(surveyed.values()):
        for name in names:
            masks[name] |= 1 << index
    rows = defaultdict(list)
    for name, mask in sorted(masks.items()):
        rows[mask].append(name)
    lines = [" ".join(surveyed), *(f"{mask:x} {' '.join(names)} ." for mask, names in rows.items())]
    Path(ownership.TABLE).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
