"""Each device function that the vendors' headers declare is supplied, or refused by name."""

import os
import re
from pathlib import Path

import pytest

from hipc.library import index as library
from tests.oracles import ptxas

HEADERS = {
    "cuda": (ptxas.WHEELS / "include", ["crt/*.h", "sm_*.h", "device_*.h", "cuda_[fb][pf]*.h"]),
    "hip": (Path(os.environ.get("HIPC_HIP_INCLUDE", "/usr/include")), ["hip/amd_detail/amd_*.h"]),
}
MARK = r"__device__|__DEVICE_\w*DECL__|__SM_\w+DECL__|__DEVICE__|__CUDA_\w+DECL__|__HOST_DEVICE__"
ATTRIBUTE = r"__attribute(?:__)?\(\(.*?\)\)|__\w*DEPRECATED__\(.*?\)"
DECLARATION = re.compile(rf"(?:{MARK})\b([^;{{}}()#=]*?)\b(\w+)\s*\(")

# Sema knows these without the library.
BUILT_IN = r"printf|__(shfl(_up|_down|_xor)?|ballot|any|all)"
# What the headers use to implement the rest, or declare only for other systems and for GPUs before Volta.
PRIVATE = r"""_[a-zA-Z]\w*|\w+_impl|__[A-Z_]+|__hip[A-Z]\w+|HIP_vector_base|Native_vec_|mapFrom|func|__fn|sizeof
    |__assert\w*|__libcpp_\w+|__pow_helper|__cmath_power|__make_mantissa\w*|__clamp_01|__location__|__get_storage_value
    |__(is(finite|nan|inf)|signbit|finite)[dfl]?|__u128Atomic\w+|__cudaPushCallConfiguration|__nv_memcpy_async_\w+
    |__builtin_amdgcn_atomic_(inc|dec)|hc_\w+|__local_to_generic|\w+_dynamicgroupbaseptr|__(work_group_)?barrier
    |__attribute__|any|all|ballot"""


def declared_in(path):
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", path.read_text(errors="replace"), flags=re.S)
    found = DECLARATION.findall(re.sub(ATTRIBUTE, "", text))
    return {name for before, name in found if "operator" not in before + name}


@pytest.mark.parametrize("dialect", HEADERS)
def test_no_device_function_is_merely_undeclared(dialect):
    folder, patterns = HEADERS[dialect]
    names = {name for pattern in patterns for path in folder.glob(pattern) for name in declared_in(path)}
    if not names:
        pytest.skip("the vendor's headers are not installed")
    assert "__popc" in names
    known = library.load(dialect).names
    families = tuple(name for name in known if name.endswith("_") and name.strip("_"))
    missing = [
        name
        for name in names - known
        if not name.startswith(families) and not re.fullmatch(f"{BUILT_IN}|{PRIVATE}", name, re.VERBOSE)
    ]
    assert not missing, " ".join(sorted(missing))
