"""How a name is typeset: `kappa` is κ, `mu1` is μ₁, `rhoP` is ρ with a subscript P, `xstar` is x⋆."""

import re
from dataclasses import dataclass, replace

_GREEK_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi
chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell varepsilon varphi vartheta"""
LETTERS = {name: f"\\{name}" for name in _GREEK_NAMES.split()} | {"eps": r"\varepsilon", "lam": r"\lambda"}
_WHOLE_NAMES = {
    **dict.fromkeys(("oo", "inf", "infinity"), r"\infty"),
    "reals": r"\mathbb{R}",
    "integers": r"\mathbb{Z}",
    "complex": r"\mathbb{C}",
    "vectors": r"\mathbb{R}^{d}",
    "ⅈ": r"\mathrm{i}",
    "…": r"\cdots",
}
_PARTS = re.compile(
    rf"(?P<stem>(?:{'|'.join(sorted(LETTERS, key=len, reverse=True))})(?=[A-Z])|[A-Za-z]+?)"
    r"(?P<mark>_?(?:star|bar|hat|tilde|plus|prime))?(?:_?(?P<low>(?<=_)\w+|\d+|(?<=[a-z])[A-Z]\d*|max|min))?",
    re.ASCII,
)
_RAISED = {"star": r"\star", "plus": "+", "prime": r"\prime"}
_LONGEST = 24


@dataclass(frozen=True, slots=True)
class Symbol:
    """A name's parts in LaTeX, and its width in em."""

    stem: str
    width: float
    subscript: str = ""
    superscript: str = ""
    shift: str = ""

    def latex(self, index: str = "") -> str:
        low = ",".join(filter(None, (self.subscript, index + self.shift)))
        return self.stem + (f"_{{{low}}}" if low else "") + (f"^{{{self.superscript}}}" if self.superscript else "")


def symbol(name: str, sequences: frozenset[str] = frozenset()) -> Symbol:
    """Any string is safe here. Where `x` is one of `sequences`, `x0` keeps its digit up, to differ from x[0]."""
    if name in _WHOLE_NAMES:
        return Symbol(_WHOLE_NAMES[name], 1.0)
    if twin := re.fullmatch(r"(\w{1,12}?)(_seq|_)", name):  # a paper's one letter for a point and for a sequence
        return symbol(twin[1])
    if half := re.fullmatch(r"([A-Za-z]{1,12})half", name):
        return replace(symbol(half[1]), shift="+1/2")
    if primed := re.fullmatch(r"(\w+)('{1,6})", name):
        whole = symbol(primed[1], sequences)
        primes = whole.superscript + r"\prime" * len(primed[2])
        return Symbol(whole.stem, whole.width + 0.3 * len(primed[2]), whole.subscript, primes)
    if term := re.fullmatch(r"(\w+)\[(-?\d{0,9})\]", name):
        whole = symbol(term[1])
        low = ",".join(filter(None, (whole.subscript, term[2] or r"\bullet")))
        return Symbol(whole.stem, whole.width + 0.45 * len(term[2]), low, whole.superscript)
    parts = _PARTS.fullmatch(name) if len(name) <= _LONGEST else None
    if parts is None:
        return Symbol(_word(name), 0.6 * min(len(name), _LONGEST))
    stem, mark, low = parts["stem"], (parts["mark"] or "").lstrip("_"), parts["low"] or ""
    width = (0.7 if stem in LETTERS else 0.62 * len(stem)) + 0.45 * len(low)
    if stem in sequences and low.isdigit() and not mark:
        return Symbol(rf"{_word(stem)}\mathit{{{low}}}", width)
    accented = rf"\{mark}{{{_word(stem)}}}" if mark and mark not in _RAISED else _word(stem)
    return Symbol(accented, width, low if low.isdigit() else low and _word(low), _RAISED.get(mark, ""))


def _word(text: str) -> str:
    if text in LETTERS:
        return LETTERS[text]
    plain = re.sub(r"[^A-Za-z0-9_']", "?", text[:_LONGEST]).replace("_", r"\_") + r"\ldots" * (len(text) > _LONGEST)
    return plain if len(plain) == 1 and plain != "'" else rf"\mathrm{{{plain}}}"
