"""Users' text as LaTeX that only prints it, in any font encoding and with no package beyond amssymb.

Each character is looked up, so none reaches TeX as a command. One that pdflatex's standard fonts lack is printed as its
code point.
"""

import re
import unicodedata
from itertools import pairwise

from symbolic.language.grammar import spelled
from symbolic.language.symbols import LETTERS

_TEXT = {
    **{sign: f"\\{sign}" for sign in "%$_&#{}"},
    **dict.fromkeys("’′", "'"),
    **dict.fromkeys("`‘", "{`}"),
    **dict.fromkeys('"”″', "{''}"),
    **dict.fromkeys("“„", "{``}"),
    **dict.fromkeys("‐‑", "-"),
    **{
        sign: f"\\{name}{{}}"
        for sign, name in zip(
            "ßøØłŁæÆœŒı§¶", ["ss", "o", "O", "l", "L", "ae", "AE", "oe", "OE", "i", "S", "P"], strict=True
        )
    },
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "—": "---",
    "…": r"\dots{}",
}
_MATHEMATICS = """≤le ≥ge ≠ne ≈approx ≡equiv ∼sim ≪ll ≫gg ⪯preceq ⪰succeq ≺prec ≻succ ∈in ∉notin ⊂subset ⊆subseteq ∪cup
∩cap ∅emptyset ±pm ∓mp ×times ÷div ·cdot ⋅cdot ∘circ ⋆star ∗ast √surd ∞infty ∂partial ∇nabla ∑sum ∏prod ∫int ∀forall
∃exists ¬lnot ∧land ∨lor →to ←leftarrow ↦mapsto ⇒Rightarrow ⇔Leftrightarrow ‖Vert ⟨langle ⟩rangle ⌊lfloor ⌋rfloor
⌈lceil ⌉rceil ⊤top ⊥perp ⊗otimes •bullet †dagger ✓checkmark ℓell"""
_SIGNS = {entry[0]: f"\\{entry[1:]}" for entry in _MATHEMATICS.split()} | {"−": "-", "°": r"{}^\circ"}
_SIGNS |= {sign: rf"\mathbb{{{letter}}}" for sign, letter in zip("ℝℤℂℕℚ", "RZCNQ", strict=True)}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_JOINTS = ("-", _TEXT["_"], "/", "+")
_LONGEST_WORD = 24
_SOURCE_LINE = 2000


def escape(text: str) -> str:
    """Runs of white space become one space, and a long word may break anywhere.

    Signs that would join in a ligature are kept apart, and the text cannot pass for an option of the macro before it.
    """
    words = []
    for word in re.sub(r'(?<![^\s(])"(?=\S)', "“", unicodedata.normalize("NFC", text)).split():
        signs = [_character(cluster) for cluster in re.findall(r".[\u0300-\u036f]{0,2}", word, re.DOTALL)]
        if len(word) > _LONGEST_WORD:
            signs = [sign + (r"\allowbreak " if sign in _JOINTS else r"\vcbreak ") for sign in signs[:-1]] + signs[-1:]
        words.append("".join(a + "{}" * (a[-1] == b[0] and b[0] in "-,'") for a, b in pairwise([*signs, " "])))
    return re.sub(r"^[\[*]", r"{\g<0>}", " ".join(words))


def _character(cluster: str) -> str:
    parts = cluster if cluster[0] in _SIGNS else unicodedata.normalize("NFD", cluster)
    base, marks = parts[0], parts[1:]
    if not all(mark in _ACCENTS for mark in marks):
        return "".join(map(_plain, cluster))
    latex = r"\i" if marks and base == "i" else _plain(base)
    for mark in marks:
        latex = f"\\{_ACCENTS[mark]}{{{latex}}}" if base.isascii() else latex + _plain(mark)
    return latex


def _plain(sign: str) -> str:
    if sign in _TEXT:
        return _TEXT[sign]
    if sign.isascii() and sign.isprintable():
        return sign
    if sign in _SIGNS or (spelled(sign) in LETTERS):
        return rf"\ensuremath{{{_SIGNS.get(sign) or LETTERS[spelled(sign)]}}}"
    kind, _, _ = unicodedata.decomposition(sign).partition(" ")
    plain = unicodedata.normalize("NFKC", sign)
    if plain != sign:
        inner = "".join(map(_plain, plain.replace("⁄", "/")))
        return {"<super>": rf"\textsuperscript{{{inner}}}", "<sub>": rf"\textsubscript{{{inner}}}"}.get(kind, inner)
    return _LIKE_LATIN.get(sign) or rf"\vcmissing{{{ord(sign):04X}}}"


def label(claim_id: str) -> str:
    """The key for `\\ref`: `claim:` and the id, with each unusual character as its code point between `+` signs."""
    return "claim:" + re.sub(r"[^A-Za-z0-9_.-]", lambda sign: f"+{ord(sign[0]):X}+", claim_id)


def folded(latex: str) -> str:
    """The same LaTeX with a sentence on each line, within TeX's input buffer. It must hold no comment."""
    latex = re.sub(r"(?<=[a-z0-9$})]\.)(?<!\bFig\.)(?<!\bEq\.) +(?=[A-Z$\\])", "\n", latex)
    latex = re.sub(r"(?<=[^\n{]) *(?=\\vcdisplay\{)", "\n", latex)
    return re.sub(rf"([^\n]{{{_SOURCE_LINE}}}[^\n ]*?)(?<!\\) (?=\S)", "\\1\n", latex)
