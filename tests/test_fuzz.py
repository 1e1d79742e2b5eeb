"""Mutations of the test kernels. Each must end in an output or a located error, never in any other exception.

A mutant goes through lowering, each pass with the verifier on, and isel. LLVM must then accept what isel wrote.

For a longer run, which also optimises and makes binaries: `python -m tests.test_fuzz FIRST_SEED COUNT`. It prints a
reproducer for each distinct crash.
"""

import functools
import random
import sys
import traceback
from pathlib import Path

import pytest

from hipc.base.diagnostics import CompileError
from hipc.driver import Compilation, Options
from hipc.ir import verifier
from hipc.preprocessor import source_from
from hipc.preprocessor.lexer import tokenize

TESTS = Path(__file__).parent
FOLDERS = ["kernels", "cxx/programs", "library/programs", "simt/kernels"]
TARGETS = [
    Options("gfx942"), Options("gfx1100"), Options("sm_90"), Options("spirv64"),
    Options("cpu", checks="none"), Options("cpu", checks="all"),
]  # fmt: skip

# Text for text of the same family usually still parses, and so reaches the later phases. Commas separate the members.
FAMILIES = [
    family.split(",")
    for family in (
        "void,bool,char,int,long,unsigned,float,double,auto,float4,__half,__int128,int*,int&,void*,const int",
        "+,-,*,/,%,<<,>>,&,|,^,&&,||,<,>,<=,==,!=,=,+=,<<=",
        "0,1,2,-1,64,1.5,4294967296,1e999,'a',\"s\",true,nullptr,this,{},threadIdx,sizeof(int),(void)0,[]{}",
        "const,constexpr,static,extern,inline,volatile,typedef,friend,__global__,__device__,__host__,__shared__",
        "struct,class,union,enum,namespace,typename",
        "if,while,switch,for,if constexpr,return,break;,continue;,goto,else,case,sizeof,static_assert",
        ".,->,::",
    )
]
WORDS = [
    *(word for family in FAMILIES for word in family),
    *"()[]{};,?:~!#@\\'\"",
    *("[]", "()", "...", "++", "##", "/*", "<<<", "template", "operator", "using", "new", "_Pragma", "__VA_ARGS__"),
    *(f"\n#{name}" for name in ("if", "ifdef", "else", "endif", "define", "undef", "include", "line", "pragma unroll")),
]


@functools.cache
def corpus():
    """Each file as a list of tokens, each with the space that follows it."""
    files = {}
    for path in sorted(path for folder in FOLDERS for path in (TESTS / folder).rglob("*.cu")):
        source = source_from(path.name, path.read_bytes())
        starts = [token.offset for token in tokenize(source)]
        files[path] = [source.text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return files


def mutate(pieces, generator):
    start, other = generator.randrange(len(pieces)), generator.randrange(len(pieces))
    if generator.random() < 0.3:
        length, word = generator.randint(1, 8), [generator.choice(WORDS) + " "]
        edits = [(1, []), (length, []), (0, word), (1, word), (0, pieces[other : other + length])]
        removed, added = generator.choice(edits)
        pieces[start : start + removed] = added
        return
    for index, piece in enumerate(pieces[start:], start):
        old = piece.strip()
        family = next((family for family in FAMILIES if old in family), FAMILIES[2] if old[0].isdigit() else [])
        nearby = [each.strip() for each in pieces[max(0, index - 30) : index + 30] if each.strip().isidentifier()]
        nearby = [name for name in nearby if name not in WORDS]
        if choices := family or (old in nearby and nearby):
            pieces[index] = piece.replace(old, generator.choice(choices) + " ")
            return


def mutant(seed):
    generator = random.Random(seed)
    path = generator.choice(list(corpus()))
    pieces = list(corpus()[path])
    for _ in range(generator.choice([1, 1, 1, 2, 4])):
        mutate(pieces, generator)
    return path, pieces


def compiles(path, pieces, target, thorough=False):
    options = target._replace(include_dirs=[str(TESTS / "cxx/programs")], optimization=3 if thorough else 0)
    compilation = Compilation(source_from(str(path), "".join(pieces)), options)
    try:
        if thorough:
            compilation.binary()
        else:
            compilation.emit("llvm")
    except CompileError as error:
        assert any(each.severity == "error" and each.file and each.column >= 1 for each in error.diagnostics)
        assert not any(each.message.startswith("LLVM cannot compile") for each in error.diagnostics), str(error)
        return False
    return True


@pytest.mark.parametrize("number", range(len(TARGETS)), ids=[f"{each.arch}-{each.checks}" for each in TARGETS])
def test_mutants_compile_or_are_refused(number):
    outcomes = {compiles(*mutant(100 * number + index), TARGETS[number]) for index in range(70)}
    assert outcomes == {True, False}


def crash(path, pieces, target):
    """Where the compiler crashes on this input, if it does."""
    try:
        compiles(path, pieces, target, thorough=True)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno} in {frame.name}"
    return None


def reduced(path, pieces, target):
    place = crash(path, pieces, target)
    for size in (256, 64, 16, 8, 4, 2, 1):
        for start in range(len(pieces) - size, -1, -max(1, size // 4)):
            if crash(path, shorter := pieces[:start] + pieces[start + size :], target) == place:
                pieces = shorter
    return "".join(pieces)


def main(first, count):
    verifier.enabled = True
    seen = {None}
    for seed in range(first, first + count):
        target = TARGETS[seed % len(TARGETS)]
        place = crash(*mutant(seed), target)
        if place not in seen:
            seen.add(place)
            print(f"seed {seed}, {target.arch}: {place}\n{reduced(*mutant(seed), target)}\n", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
