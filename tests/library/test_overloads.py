"""A call of the library has the type that the dialect's vendor gives it, and is refused where the vendor refuses it.

The test asks about the commonest types. This asks about all of them, and prints the counts and each difference:

    python -m tests.library.test_overloads
"""

import re
import shutil
from collections import Counter
from typing import NamedTuple

import pytest

from tests.library.overload_probes import REFUSED, FrontEnd, function_names, vendors_answers
from tests.oracles import hiprtc, nvrtc, ptxas

SAME, ABSENT = "the same", "a name that the vendor lacks"
MORE, FEWER, TYPE = "only hipc accepts", "only the vendor accepts", "another type"
NARROW = r"(__half|__nv_bfloat16|hip_bfloat16)"
RELATION = r"is(greater|less|unordered)\w*"


class Deliberate(NamedTuple):
    dialects: str
    kind: str
    calls: str  # a pattern for the start of a call, spelled with its arguments' types


# docs/library.md has this table in words, with the reasons.
DELIBERATE = [
    Deliberate("hip", TYPE, rf"{RELATION}\("),
    Deliberate("hip", TYPE, r"__hadd\("),
    Deliberate("hip", TYPE, r"atomicMin\(unsigned long\*"),
    Deliberate("hip", TYPE, r"__shfl\w*_sync\([^,]+, (bool|.*char|.*short|Enumeration),|__shfl\w*\(hip_bfloat16"),
    Deliberate("cuda hip", TYPE, r"std::bit_width\("),
    Deliberate("cuda hip", MORE, r"(unsafeA|a)tomic\w+\((long|long long|unsigned (long|long long|short))\*"),
    Deliberate("cuda", MORE, r"surf\w+(read|write)\("),
    # The probe sees only the declaration. Its body refuses a texel that textures cannot hold.
    Deliberate("cuda", MORE, r"tex\w+\([^,]+\*,"),
    Deliberate("cuda", MORE, r"atomicExch\w*\(double\*"),
    Deliberate("hip", MORE, r"(unsafeA|a)tomicAdd\((__half2?|float2|float4)\*"),
    Deliberate("cuda hip", MORE, r"__(hip_)?atomic_|__ld|__st|__builtin_(nontemporal_|assume_aligned)"),
    Deliberate("hip", MORE, r"__shfl\w*\(_Float16|__ffsll\(|sincos(pi)?\(|std::nexttoward\(|std::norm\(_Float16"),
    Deliberate("hip", MORE, rf"__builtin_{RELATION}\(|__builtin_\w+\(hip_bfloat16\)"),
    Deliberate("cuda", MORE, rf"(std::\w+|pow|\w*nexttowardf?|is\w+|signbit|fpclassify)\(.*{NARROW}"),
    Deliberate("cuda hip", MORE, rf"(?!{NARROW} )[\w ]+ \S+ {NARROW}$|{NARROW} \S+ ({NARROW}|_Float16)$"),
    Deliberate("cuda", MORE, rf"{NARROW} = (unsigned )?long$"),
    Deliberate("hip", FEWER, r"__builtin_amdgcn_global_atomic_fadd_f(32\((?!float\*)|64\((?!double\*)|.*__half2)"),
    Deliberate("cuda", FEWER, r"std::copysign\(.*Enumeration"),
    Deliberate("cuda", FEWER, r"__atomic_\w+\(Enumeration\*|__atomic_compare_exchange_n\(([^,]+), (?!\1,)"),
    # SFINAE accepts these, but they mean nothing: a pair of halves as a mask or a real number, or a class to match.
    Deliberate("hip", FEWER, rf"\w+_sync\(__half2|__match_\w+\(.*{NARROW}"),
    Deliberate("cuda", FEWER, rf"__builtin_{RELATION}\(.*{NARROW}2"),
    # hipc refuses these too, but the probe misses it: `__match_any_sync` has used up the one report of the error.
    Deliberate("cuda", MORE, rf"__match_all_sync\(.*{NARROW}"),
]


def compare(dialect, answer, calls):
    """For each call that a vendor's compiler can be asked: the verdict, the call, hipc's answer and the vendor's."""
    run_time, offline = vendors_answers(calls, dialect)
    known = {call.name for answers in (run_time, offline) for call, type in answers.items() if type != REFUSED}
    for call in dict.fromkeys([*run_time, *offline]):
        # Where a vendor's two compilers differ, whole programs are written for the offline one.
        theirs = offline.get(call, REFUSED)
        if theirs == REFUSED:
            theirs = run_time.get(call, REFUSED)
        if call.name not in known:
            yield ABSENT, call, None, theirs
            continue
        ours = answer(call)
        yield verdict(dialect, call, ours, theirs), call, ours, theirs


def verdict(dialect, call, ours, theirs):
    if ours == theirs:
        return SAME
    if ours == REFUSED:
        kind = FEWER
    elif theirs == REFUSED:
        kind = MORE
    else:
        kind = TYPE
    listed = any(dialect in row.dialects and row.kind == kind and re.match(row.calls, str(call)) for row in DELIBERATE)
    return f"{kind}, on purpose" if listed else kind


def differences(results):
    return [
        f"{call}: {ours} here, {theirs} there" for kind, call, ours, theirs in results if kind in (MORE, FEWER, TYPE)
    ]


@pytest.mark.parametrize("dialect", ["cuda", "hip"])
def test_calls_have_the_vendors_types(dialect):
    installed = {
        "cuda": nvrtc.available() and ptxas.find("nvcc"),
        "hip": hiprtc.available() and shutil.which("clang-22"),
    }
    if not installed[dialect]:
        pytest.skip("the vendor's compilers are not installed")
    front_end = FrontEnd(dialect)
    calls = [call for name in function_names(dialect) for call in front_end.common_calls(name)]
    results = list(compare(dialect, front_end.answer, calls))
    assert differences(results) == []
    assert sum(kind == SAME and ours != REFUSED for kind, _, ours, _ in results) > 3000


if __name__ == "__main__":
    for dialect in ("cuda", "hip"):
        front_end = FrontEnd(dialect)
        calls = [call for name in function_names(dialect) for call in front_end.calls(name)]
        results = list(compare(dialect, front_end.answer, calls))
        print(dialect, dict(Counter(kind for kind, *_ in results)), *differences(results), sep="\n")
