"""The preprocessor's language, against GNU cpp."""

import random
import re
import shutil
import subprocess

import pytest

from hipc.base.diagnostics import SourceError
from hipc.base.source import Pragma
from hipc.preprocessor import preprocess, render, source_from
from hipc.preprocessor.lexer import tokenize
from hipc.targets import TARGETS, Configuration

STRINGIZE = "#define S(...) #__VA_ARGS__\n#define X(...) S(__VA_ARGS__)\n"
CONCATENATE = "#define C(a, b) a ## b\n#define XC(a, b) C(a, b)\n"
PROBES = {
    "self reference": "#define a a b\n#define b a b\na b",
    "painted in arguments": "#define f(x) x\n#define g f(g\ng) f(f)(1) f(f(f))(2)",
    "rescan into the text": "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)(3)",
    "name alone": "#define f(x) [x]\n#define e\nf f e (1) f\n\n(2) f",
    "space before the list": "#define f (x) x\n#define g/**/(x) x\n#define h\\\n(x) x\nf(1) g(2) h(3)",
    "deferred": "#define E\n#define D(m) m E\n#define A() 1\n#define V(...) __VA_ARGS__\nD(A)() V(D(A)())",
    "commas": "#define f(a, b) b|a\n#define c ,\n#define g(x) f(x)\nf((1,2),[3) f(,) g(1 c 2) f(',',\",\")",
    "no parameters": "#define f() 1\n#define g(x) <x>\nf() f( ) g() g(())",
    "stringize": STRINGIZE + 'S( a  +\nb/**/c ) S("a\\n" \'"\' \'\\\\\') S() S(,) S(a\\n) S(R"(")") S(<: and)',
    "spaces in strings": STRINGIZE
    + "#define E\n#define I(x) x\n#define P(x, y) [x y]\nX(a E+b) X(I( a )I(b)) X(P(,1))",
    "paste": CONCATENATE + "#define ab 7\nC(a,b) C(,) C(a,) C(,b) C(1,e) C(<,<=) C(L,'a') XC(XC(1,e),+) C(x y,z w)",
    "paste chain": "#define t(a,b,c) [a ## b ## c]\nt(1,2,3) t(,4,5) t(6,,7) t(8,9,) t(,,1) t(,,)",
    "paste in an object": STRINGIZE + "#define h # ## #\n#define o a ## b # c\nX(x h y) X(o)",
    "paste a string": "#define w(x) L ## #x #x ## _s\nw(a)",
    "paste unpaints": CONCATENATE + "#define a XC(a, b)\n#define ab 1\n#define p C(p,)\na p",
    "variadic": "#define f(a, ...) a:__VA_ARGS__\n#define g(r...) <r>\nf(1) f(1,) f(1,2,(3,4)) g() g(1,2)",
    "gnu comma": "#define E\n#define f(a, ...) (a, ## __VA_ARGS__)\n#define g(...) (0, ## __VA_ARGS__)\n"
    "f(1) f(1,) f(1,2,3) f(1,E) g() g(1) f(1,f(2))",
    "va_opt": "#define E\n#define f(a, ...) a __VA_OPT__(,(a) __VA_ARGS__)\nf(1) f(1,) f(1,E) f(1,2)",
    "va_opt with operators": "#define f(a, ...) x ## __VA_OPT__(a ## a b) ## y #__VA_OPT__(a  a)\nf(1) f(1,2)",
    "directive in arguments": "#define f(a, b) a+b\nf(1,\n#ifdef f\n2\n#else\n3\n#endif\n)",
    "directive before the list": "#define f(a) [a]\nf\n#if 1\n(1)\n#endif",
    "conditions": "#if 0\n#if 1/0\n#else\na\n#endif\n#elif true\nb\n#elif 1/0\n#else\nc\n#endif",
    "elifdef": "#define A\n#if 0\n#elifndef A\na\n#elifdef A\nb\n#endif",
    "defined": "#define A B\n#define D defined(A) && !defined B\n#if D and not defined(C)\nyes\n#endif\ndefined",
    "skipped junk": "#if 0\nit's\n\"open\n#bogus\n#error no\n/*\n#endif\n*/\n#include <none>\n#endif\nend",
    "hidden directives": '/*\n#error\n*/ "\\\n#error" R"(\n#error\n)" // \\\n#error\na /*\n*/ b',
    "odd directives": "/* a\n */ # /**/ define /**/ A 1 /*\n*/ 2\n#\n%:define B(x) %:x x %:%: x\n"
    "#def\\\nine C 3\nA B(b) C",
    "apostrophes": "a 1'000 /* '\n#error\n*/ case'\"': /* \"\n#error\n*/ xR\"(\"\n#define A 1\nA",
    "raw string in a macro": '#define A R"x(a)" // b)x" c\nA',
    "line": '__LINE__\n#define L __LINE__\n#define f(x) x L\n\\\nL f(L)\n#line 70\nL\n# 9 "a\\\\b.c"\nL __FILE__',
    "counter": CONCATENATE + "#define T(x) x x\n#define N(x)\nT(__COUNTER__) N(__COUNTER__) XC(v,__COUNTER__)",
    "push and pop": '#define A 1\n#pragma push_macro("A")\n#pragma push_macro("B")\n#undef A\n#define B 2\nA B\n'
    '#pragma pop_macro("A")\n_Pragma("pop_macro(\\"B\\")")\n#pragma pop_macro("A")\nA B',
    "pragma operator": STRINGIZE
    + '#define P(x) _Pragma(S(x))\n#define T(x) x x\n#define N(x)\na T(P(b "c")) N(P(d)) e',
    "neighbours": "#define I(x) x\n#define E\n+I(+) -E- I(a)I(b) I(1)I(.) I(.)I(.)I(.) I(/)I(*) I(L)I('a') I(1e)I(+)",
    "has_include": "#define H <stdio.h>\n"
    '#if __has_include(H) && !__has_include("no/ne.h") && defined __has_include\na\n#endif',
}
ERRORS = {
    "#if 1": "#if without #endif",
    "#endif": "#endif without #if",
    "#if 0\n#else\n#elif 1\n#endif": "#elif after #else",
    "#if\n#endif": "expected a value",
    "#if 1 2\n#endif": "expected an operator",
    "#if (1\n#endif": r"unmatched '\('",
    "#if 1 ? 2\n#endif": r"unmatched '\?'",
    "#if (1 ? 2) : 3\n#endif": r"unmatched '\)'",
    "#if 1.0\n#endif": "expected an integer",
    "#if 1 % 0\n#endif": "division by zero",
    "#if defined\n#endif": "expected a macro name",
    "#if __has_include(a)\n#endif": 'expected "FILE"',
    "#ifdef 1\n#endif": "expected a macro name",
    "#define": "expected a macro name",
    "#define defined 1": "cannot be used as a macro name",
    "#define f(a, a) a\nf(1, 2)": "unexpected 'a'",
    "#define f(a,) a\nf(1)": "unexpected ','",
    "#define f(a\nf(1)": r"missing '\)'",
    "#define f(a) #b\nf(1)": "not followed by a macro parameter",
    "#define f(a) a ##\nf(1)": "needs a token on each side",
    "#define f(...) __VA_OPT__(\nf(1)": "in parentheses",
    "#define f(a) a\nf(1, 2)": "takes 1 argument, not 2",
    "#define f(a, b, ...) a\nf(1)": "takes at least 2 arguments, not 1",
    "#define f(a) a\nf(1": r"missing '\)'",
    "#define f(a, b) a ## b\nf(+, -)": "does not give a valid token",
    "#define A /* open\nint a;": "unterminated comment",
    '#define A R"(open\nint a;': "unterminated raw string",
    "#include <no/such.h>": "cannot find the header 'no/such.h'",
    "#include": 'expected "FILE"',
    "#error don't do [that]": r"#error don't do \[that\]",
    "#line x": "expected a line number",
    "#frob": "unknown preprocessing directive",
    "_Pragma(1)": "expected one string literal",
}


def run(text):
    return preprocess(source_from("t.cu", text), Configuration(TARGETS["cpu"]))


def words(text):
    return [token.text for token in tokenize(source_from("out", text))]


def cpp(text):
    if not shutil.which("cpp"):
        pytest.skip("cpp is not installed")
    command = ["cpp", "-xc++", "-std=gnu++20", "-P", "-w", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", PROBES)
def test_probe(name):
    expected = cpp(PROBES[name])
    assert not expected.returncode, expected.stderr
    assert words(render(run(PROBES[name]).tokens)) == words(expected.stdout)


@pytest.mark.parametrize("text", ERRORS)
def test_error(text):
    with pytest.raises(SourceError, match=rf"t\.cu:\d+:\d+: error: .*{ERRORS[text]}"):
        run(text)
    assert cpp(text).returncode


def random_program(generator):
    """Macros that call one another, and a line that uses them."""
    arities = {name: generator.choice([None, 0, 1, 1, 2, 2]) for name in "ABCDE"}

    def run_of(parameters, depth):
        return " ".join(piece(parameters, depth) for _ in range(generator.randrange(4)))

    def piece(parameters, depth):
        name, roll = generator.choice("ABCDE"), generator.random()
        atoms = [*parameters, *parameters, name, "x", "1"]
        if roll < 0.3 and depth:
            return f"{name}({', '.join(run_of(parameters, depth - 1) for _ in range(arities[name] or 0))})"
        if roll < 0.4 and parameters:
            return f"{generator.choice(atoms)} ## {generator.choice(atoms)}"
        if roll < 0.45 and parameters:
            return f"#{generator.choice(parameters)}"
        if roll < 0.55 and "__VA_ARGS__" in parameters:
            return f"__VA_OPT__({run_of(parameters[:-1], depth)})"
        return f"({run_of(parameters, depth - 1)})" if roll < 0.65 and depth else generator.choice(atoms)

    lines = []
    for name, arity in arities.items():
        parameters = ["p", generator.choice(["q", "__VA_ARGS__"])][: arity or 0]
        listed = "" if arity is None else f"({', '.join(parameters).replace('__VA_ARGS__', '...')})"
        lines.append(f"#undef {name}\n#define {name}{listed} {run_of(parameters, 2)}\n")
    return "".join(lines) + " ".join(run_of([], 3) for _ in range(4)) + " ;\n"


def compare_random_macros(seed, count):
    generator = random.Random(seed)
    accepted = {}
    for program in (random_program(generator) for _ in range(count)):
        try:
            accepted[program] = render(run(program).tokens)
        except SourceError:
            assert cpp(program).returncode, program
    assert len(accepted) > count // 2
    expected = cpp("@\n".join(accepted))
    assert not expected.returncode, expected.stderr
    for (program, ours), theirs in zip(accepted.items(), expected.stdout.split("@"), strict=True):
        # Compilers differ on the spaces that empty expansions leave in a string.
        assert [word.replace(" ", "") for word in words(ours)] == [word.replace(" ", "") for word in words(theirs)], (
            program
        )


def test_random_macros():
    compare_random_macros(seed=0, count=300)


def test_random_conditions():
    generator = random.Random(0)
    atoms = ["0", "1", "2", "7", "63", "1u", "0u", "0x7fffffffffffffff", "0xffffffffffffffff", "'\\377'", "true", "no"]
    operators = re.findall(r"\S+", "* + - << >> < <= > >= == != & ^ | && || and bitor")

    def expression(depth):
        if not depth:
            return generator.choice(atoms)
        a, b, c = (expression(generator.randrange(depth)) for _ in range(3))
        binary = f"{a} {generator.choice(operators)} {b}"
        unary, division = f"{generator.choice('+-~!')} {a}", f"{a} {generator.choice('/%')} (({b}) | 1)"
        return generator.choice(
            [binary, binary, f"({binary})", unary, division, f"{a} ? {b} : {c}", f"(0 && 1/0) + {a}"]
        )

    tests = [f"({expression(4)}) {test}" for _ in range(300) for test in ("", "< 0", "& 2")]
    text = "".join(f"#if {test}\nline{index}\n#endif\n" for index, test in enumerate(tests))
    assert words(render(run(text).tokens)) == words(cpp(text).stdout)


def test_alternative_spellings_become_punctuators():
    tokens = run("#define I(x) x\na and not I(b<:0:>) <%%>").tokens
    assert [token.text for token in tokens] == ["a", "&&", "!", "b", "[", "0", "]", "{", "}"]


def test_only_unroll_and_pack_expand_their_words():
    tokens = run('#define N 4\n#pragma unroll N\n_Pragma("pack(N)")\n#pragma other N').tokens
    assert all(isinstance(token, Pragma) for token in tokens)
    assert render(tokens) == "#pragma unroll 4\n#pragma pack(4)\n#pragma other N\n"


def test_a_token_knows_the_macros_that_it_came_through():
    (token,) = run("#define A 1\n#define B A\n\n  B").tokens
    places = [each.source.position(each.offset) for each in (token, token.expansion, token.site)]
    assert places == [(1, 11), (2, 11), (4, 3)]


def test_line_moves_diagnostics():
    with pytest.raises(SourceError, match=r"other\.cu:41:2: error: #error here"):
        run('\n#line 40 "other.cu"\n\n#error here')


def test_warnings():
    text = "#define A 1\n#define A  1\n#define A 2\n#define M_PI 3\n#warning mind\n"
    assert [warning.heading for warning in run(text).warnings] == [
        "t.cu:3:9: warning: macro 'A' is redefined",
        "t.cu:5:2: warning: #warning mind",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#define f(x) x\n" + "f(" * 1000 + ")" * 1000, "nested more than 200 deep"),
        ("#define f(x) " + "x " * 200 + "\nf(f(f(f(f(1)))))", "limit of 2,000,000 tokens"),
        ("#define c(x) x ## x\n#define d(x) c(x)\n" + "d(" * 60 + "a" + ")" * 60, "limit of 2,000,000 tokens"),
    ],
    ids=["depth", "tokens", "pasting"],
)
def test_limits(text, message):
    with pytest.raises(SourceError, match=message):
        run(text)


def test_depth_below_the_limits():
    chain = "".join(f"#define M{index} M{index + 1}\n" for index in range(5000))
    condition = "#if " + "(" * 5000 + "1" + ")" * 5000 + "\n" + "#if 1\n" * 5000
    text = f"{chain}#define f(x) x\n{condition}{'f(' * 200}M0{')' * 200}\n" + "#endif\n" * 5001
    assert render(run(text).tokens) == "M5000\n"
