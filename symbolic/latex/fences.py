"""Pairing brackets. A bar with no side closes where it follows an operand inside an open one, and else opens."""

from collections.abc import Sequence
from dataclasses import replace

from symbolic.language import limits
from symbolic.language.syntax import LanguageError
from symbolic.latex.atoms import Atom, Atoms
from symbolic.latex.tokens import covering

_PAIRS = ("()", "[]", "[)", "(]", "{}", "⟨⟩", "⌊⌋", "⌈⌉", "||", "‖‖")


def fenced(atoms: Sequence[Atom], depth: int = 0) -> Atoms:
    """A bracket that has no partner becomes a bad atom, and such a bar the sign `|`."""
    levels: list[list[Atom]] = [[]]  # each but the first starts with its opening bracket

    def give_up() -> None:
        opening, *inner = levels.pop()
        is_separator = opening.kind == "bar" and opening.text == "|"
        is_system = opening.text == "{" and not levels[-1] and any(each.text == "row" for each in inner)
        levels[-1] += [] if is_system else [replace(opening, kind="sign") if is_separator else _unpaired(opening)]
        levels[-1] += inner

    for atom in atoms:
        if depth + len(levels) > limits.LATEX_NESTING:
            raise LanguageError(f"this formula is nested more than {limits.LATEX_NESTING} deep", atom.span, "split it")
        if atom.inner:
            scripts = tuple((side, fenced(script, depth + len(levels))) for side, script in atom.scripts)
            scripts = tuple((side, script) for side, script in scripts if script)  # it held only a space
            atom = replace(atom, parts=tuple(fenced(part, depth + len(levels)) for part in atom.parts), scripts=scripts)
        while atom.kind in ("close", "relation") and len(levels) > 1 and levels[-1][0].kind == "bar":
            give_up()
        opening = levels[-1][0] if len(levels) > 1 else None
        seen = [each for each in levels[-1][bool(opening) :] if each.kind != "layout"] if atom.kind != "letter" else []
        if atom.kind == "bar":
            is_open = opening is not None and opening.kind == "bar" and opening.text == atom.text
            closes = is_open and bool(seen) and seen[-1].ends_operand
        else:
            closes = atom.kind == "close"
        if closes and opening and opening.text + atom.text in _PAIRS:
            levels.pop()
            levels[-1].append(_fence(opening, seen, atom, levels[-1]))
        elif closes or (atom.kind in ("open", "bar") and atom.scripts):
            levels[-1].append(_unpaired(atom))
        elif atom.kind in ("open", "bar"):
            levels.append([atom])
        else:
            levels[-1].append(atom)
    while len(levels) > 1:
        give_up()
    return tuple(atom for atom in levels[0] if depth == 0 or atom.kind != "layout")


def _fence(opening: Atom, inner: list[Atom], closing: Atom, before: Sequence[Atom]) -> Atom:
    span, brackets = covering(opening.span, closing.span), opening.text + closing.text
    if brackets == "||" and len(inner) == 1 and inner[0].is_fence("||") and not inner[0].scripts:
        brackets, inner = "‖‖", list(inner[0].parts[0])
    fence = replace(closing, kind="fence", text=brackets, span=span, parts=(tuple(inner),), via=opening.via)
    follows_operand = bool(before) and before[-1].ends_operand and any(each.is_fence(brackets) for each in before)
    if opening.kind == "bar" and follows_operand and inner and inner[0].is_sign("+", "-"):
        return replace(fence, kind="bad", text="these bars can be paired in two ways", parts=())
    return fence


def _unpaired(atom: Atom) -> Atom:
    return replace(atom, kind="bad", text=f"this `{atom.text}` has no partner", scripts=())
