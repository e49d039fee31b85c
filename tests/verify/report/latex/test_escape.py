import re

import pytest

from verify.report.latex.escape import escape, folded, label


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("5% of $a_1 & #2", r"5\% of \$a\_1 \& \#2"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("^^5c~", r"\textasciicircum{}\textasciicircum{}5c\textasciitilde{}"),
        ("a\n\n b", "a b"),
        ("Jovanović Pólya í", r"Jovanovi\'{c} P\'{o}lya \'{\i}"),
        ("κ ≠ x²", r"\ensuremath{\kappa} \ensuremath{\ne} x\textsuperscript{2}"),
        ("中\x1b", r"\vcmissing{4E2D}\vcmissing{001B}"),
        ("--＼", r"-{}-\textbackslash{}"),
        ("[a], it's well-known,, so", "{[}a], it's well-known,{}, so"),
    ],
)
def test_text_stays_text(text, latex):
    assert escape(text) == latex


def test_every_character_becomes_balanced_ascii():
    for code in [*range(0x3400), *range(0xFB00, 0x10000), *range(0x1D400, 0x1D800)]:
        latex = escape(chr(code))
        bare = re.sub(r"\\[^A-Za-z]", "", latex)
        assert latex.isascii() and bare.count("{") == bare.count("}") and not set(bare) & set("%$&#_~"), hex(code)


def test_different_ids_have_different_labels():
    assert [label(name) for name in ("a b", "a+20+b", "é")] == ["claim:a+20+b", "claim:a+2B+20+2B+b", "claim:+E9+"]


def test_each_sentence_has_a_line():
    assert folded("See Fig. 1. Let $x = 0.5$. Then so.").splitlines() == ["See Fig. 1.", "Let $x = 0.5$.", "Then so."]


def test_long_lines_are_folded_at_spaces():
    latex = escape("word " * 5000)
    assert max(map(len, folded(latex).splitlines())) < 2100
    assert folded(latex).split() == latex.split()
