"""Tokens, their places, and the values of literals."""

import random
from fractions import Fraction

import pytest

from hipc.base.diagnostics import SourceError
from hipc.base.source import CHARACTER, NAME, NUMBER, PUNCTUATOR, STRAY, STRING
from hipc.preprocessor import literals, source_from
from hipc.preprocessor.lexer import kind_of, tokenize


def lex(text):
    return tokenize(source_from("t.cu", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("k<<<1,2>>>(a)", "k << < 1 , 2 >> > ( a )"),
        ("a+++++b->*c.*d...e..f", "a ++ ++ + b ->* c .* d ... e . . f"),
        ("a>>=b<=>c<<=d", "a >>= b <=> c <<= d"),
        ("v<::s>x<::>y<:::z", "v < :: s > x <: :> y <: :: z"),
        ("1e+3-0xe+1 .5f+1'000'a' 1..2", "1e+3 - 0xe+1 .5f + 1'000'a ' 1..2"),
        ("case'a':u8'b'L'\\''xL'c'", "case 'a' : u8'b' L'\\'' xL 'c'"),
        ('R"x(a)")x"u8R"(\\)"xR"(y"', 'R"x(a)")x" u8R"(\\)" xR "(y"'),
        ('"/*"a/**/b/***/c/*/*/d//e', '"/*" a b c d'),
        ("ab\\\ncd +\\ \n= //x\\\ny\nz", "abcd += z"),
        ("größe $a 変数", "größe $a 変数"),
        ("", ""),
    ],
)
def test_longest_match(text, expected):
    assert [token.text for token in lex(text)] == expected.split()


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (NAME, ["a", "_1", "L", "u8R", "é"]),
        (NUMBER, ["0", ".1", "1e+", "1'0"]),
        (CHARACTER, ["'a'", "'\"'", "U'\\''"]),
        (STRING, ['""', '"\'"', 'L"a"', "R\"'(a)'\""]),
        (PUNCTUATOR, [".", "...", "%:%:", "#"]),
        (STRAY, ["@", "`", "\\", "'", '"', "\x1b", "\u00a0", "\udce9"]),
        (None, ["a b", "..", "//", "/*", "/**/", "+-", '"a"b', 'R"(a']),
    ],
)
def test_kinds(kind, texts):
    assert [kind_of(text) for text in texts] == [kind] * len(texts)


def test_places_count_the_lines_as_written():
    tokens = lex(b"\xef\xbb\xbfa \\\r\n b\\\r\nc /*\r\n*/d\re")
    assert [token.source.position(token.offset) for token in tokens] == [(1, 1), (2, 2), (4, 3), (5, 1)]


def test_a_raw_string_keeps_its_splices():
    assert [token.text for token in lex('R"(a\\\nb)" c')] == ['R"(a\\\nb)"', "c"]


@pytest.mark.parametrize("text", ["a /* b", 'a R"x(b)"'])
def test_unterminated(text):
    with pytest.raises(SourceError, match=r"t\.cu:1:3: error: unterminated"):
        lex(text)


def value(text):
    tokens = lex(text)
    read = {NUMBER: literals.number, CHARACTER: literals.character}.get(tokens[0].kind)
    return read(tokens[0]) if read else literals.string(tokens)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0", (0, False, False, 0)),
        ("42", (42, True, False, 0)),
        ("0777u", (0o777, False, True, 0)),
        ("0XfF'fFLLu", (0xFFFF, False, True, 2)),
        ("0x1e1", (0x1E1, False, False, 0)),
        ("0b1'01l", (5, False, False, 1)),
        ("18446744073709551615UL", (2**64 - 1, True, True, 1)),
        ("'a'", (97, "")),
        (r"'\377'", (-1, "")),
        ("'ab'", (0x6162, "")),
        (r"u'\xffff'", (0xFFFF, "u")),
        ("U'😀'", (0x1F600, "U")),
        (r'"a\n\x41" "1\0011\u00e9\q"', (list(b"a\nA1\x011\xc3\xa9q"), "")),
        (b'"\xe9"', ([0xE9], "")),
        (r'R"x(\n")x"', (list(b'\\n"'), "")),
        ('"é" u"😀"', ([0xE9, 0xD83D, 0xDE00], "u")),
    ],
)
def test_values(text, expected):
    assert value(text) == expected


def test_reals_are_exact():
    generator = random.Random(1)
    for _ in range(300):
        digits = f"{generator.randrange(10**20):09}"
        decimal = f"{digits[: generator.randrange(9)]}.{digits}e{generator.randint(-330, 330)}"
        double = generator.uniform(0, 2) * 2.0 ** generator.randint(-1070, 1020)
        for text, exact in ((decimal, Fraction(decimal)), (double.hex(), Fraction(double))):
            suffix = generator.choice(["", "f", "L", "F16"])
            real = value(text + suffix)
            assert (Fraction(*real.exact), real.suffix) == (exact, suffix.lower())
    assert Fraction(*value("09.").exact) == 9
    assert Fraction(*value("1e999999999999").exact) > 10**5000


@pytest.mark.parametrize(
    "text",
    [
        *["08", "0b2", "0x", "0b", "1lL", "1f", "1e", "1.0u", "1..2", "0x1.8", "0x.p1", "0b1.0", "1_km", "1'u", "٣"],
        *["18446744073709551616", "''", "'abcde'", "u'😀'", r"'\x100'", r'"\x"', r'"\u12"', r'"\ud800"', 'u"a" U"b"'],
        pytest.param("1." + "0" * 5000, id="long"),
    ],
)
def test_bad_literals(text):
    with pytest.raises(SourceError, match=r"t\.cu:1:"):
        value(text)
