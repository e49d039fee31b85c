"""Scripts on something that already has a value: a power, a transpose, an inverse, an entry, a positive part."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from symbolic.language.syntax import LanguageError, Node
from symbolic.language.text import surface_text
from symbolic.latex.atoms import Atom, Atoms, printed, split, two_readings
from symbolic.latex.nodes import called
from symbolic.latex.vocabulary import INTEGER, UNKNOWN

if TYPE_CHECKING:
    from symbolic.latex.expressions import Reader

Script = tuple[str, Atoms]


def is_transpose(atoms: Atoms) -> bool:
    """The sign, or a T, which may also be a number."""
    return len(atoms) == 1 and not atoms[0].scripts and (atoms[0].is_sign("⊤") or _is_t(atoms[0]))


def is_bracketed(atoms: Atoms) -> bool:
    return len(atoms) == 1 and atoms[0].is_fence("()") and not atoms[0].scripts


def _is_t(atom: Atom) -> bool:
    return atom.kind == "letter" and atom.stem == "T"


def peeled(scripts: Sequence[Script]) -> list[Script]:
    """With a star, a prime or a transpose that shares its superscript, as in `x^{*\\top}`, in one of its own."""
    result: list[Script] = []
    for side, atoms in scripts:
        while side == "^" and len(atoms) > 1 and atoms[0].is_sign("*", "'"):
            result.append((side, atoms[:1]))
            atoms = atoms[1 + atoms[1].is_sign(",") :] or atoms[1:]
        rest, last = atoms[:-1], atoms[-1:]
        is_mark = bool(rest) and side == "^" and is_transpose(last)
        if is_mark and len(rest) == 1 and rest[0].is_sign("-") and (last[0].font or not _is_t(last[0])):
            result += [(side, (*rest, replace(last[0], kind="number", text="1", font=""))), (side, last)]
        elif is_mark and (not _is_t(last[0]) or last[0].font == "rm"):
            result += [(side, rest[:-1] if rest[-1].is_sign(",") and rest[:-1] else rest), (side, last)]
        else:
            result.append((side, atoms))
    return result


def indices(reader: Reader, atoms: Atoms, owner: Atom, count: int = 1) -> list[Node]:
    """Integers, parted by commas. Where two are wanted, `ij` and `12` are two."""
    if is_bracketed(atoms):
        atoms = atoms[0].parts[0]
    items = split(atoms, ",")
    if count == 2 and len(items) == 1 and len(atoms) == 1 and atoms[0].kind == "number" and len(atoms[0].text) == 2:
        items = [(replace(atoms[0], text=digit),) for digit in atoms[0].text]
    elif len(items) == 1 and len(atoms) == 2 and all(each.kind in ("letter", "number") for each in atoms):
        if count == 2:
            items = [atoms[:1], atoms[1:]]
        elif atoms[0].kind == "letter" and all(reader.of(each.stem) or each.kind == "number" for each in atoms):
            raise two_readings([owner], "has one index that is a product, or two indices")
    nodes = [reader.expression(item, owner).bare for item in items]
    if any(reader.kind(node) not in (INTEGER, UNKNOWN) for node in nodes):
        raise two_readings([owner], "is not declared, and its script is not an integer")
    return nodes


def applied(reader: Reader, node: Node, owner: Atom, scripts: Sequence[Script] | None = None) -> Node:
    scripts = peeled(owner.scripts if scripts is None else scripts)
    kind, sides = reader.kind(node) if scripts else UNKNOWN, {side for side, _ in scripts}
    if len(sides) == 2 and kind.is_("matrix") and not kind.is_column:
        raise two_readings([owner], "is an entry of a power, or a power of an entry")
    for side, atoms in sorted(scripts, key=lambda script: script[0] != "_"):
        node = (_subscript if side == "_" else _superscript)(reader, node, atoms, owner)
    return node


def _subscript(reader: Reader, node: Node, atoms: Atoms, owner: Atom) -> Node:
    kind = reader.kind(node)
    if len(atoms) == 1 and atoms[0].is_sign("+") and owner.is_fence("()", "[]") and kind.is_number:
        return reader.call("max(_1, 0)", owner.span, node)
    if not kind.is_("vector", "matrix"):
        if node.kind == "name":
            advice = f"if the letter is also a sequence, declare that as `{node.label}_seq`; or use `notation`"
            raise LanguageError(
                f"`{printed([owner])}` has a subscript, but `{node.label}` is no sequence", owner.span, advice
            )
        raise two_readings([owner], "has a subscript, but is not a vector or a matrix")
    count = 1 if kind.is_column or kind.shape[0] == "1" else 2
    return entry(reader, node, indices(reader, atoms, owner, count), owner, count)


def entry(reader: Reader, node: Node, items: Sequence[Node], owner: Atom, count: int = 1) -> Node:
    if len(items) != count or owner.font == "bf" or any(item.label == "0" for item in items):
        advice = "a sequence with the same letter is declared as `x_seq`"
        raise two_readings([owner], f"is no entry of the vector or matrix that is declared ({advice})")
    found = called(node, items, owner.span, "[]")
    reader.entries.add(found)
    return found


def _superscript(reader: Reader, node: Node, atoms: Atoms, owner: Atom) -> Node:
    kind, first, text = reader.kind(node), atoms[0], surface_text(node)
    is_alone = len(atoms) == 1 and not first.scripts
    horizon = reader.of("T") if _is_t(atoms[-1]) and atoms[-1].font != "rm" else None
    is_power = horizon is not None and horizon.is_number
    if is_transpose(atoms) and not (is_power and kind.is_number and node not in reader.entries):
        if kind.is_number:
            raise two_readings([owner], "transposes what is declared as a number")
        if is_power and (kind == UNKNOWN or (kind.is_("matrix") and kind.shape[0] == kind.shape[1])):
            raise two_readings([owner], "is a transpose or a power", f"transpose({text})", f"{text}^T")
        return called(Node("name", "transpose", (), first.span), [node], owner.span)
    if len(atoms) == 2 and first.is_sign("-") and _is_t(atoms[1]) and kind.is_("matrix") and not is_power:
        return reader.call("transpose(inv(_1))", owner.span, node)
    if is_alone and first.is_sign("†") and kind.is_("matrix"):
        return reader.call("pinv(_1)", owner.span, node)
    if is_alone and first.is_sign("+") and owner.is_fence("()", "[]") and kind.is_number:
        return reader.call("max(_1, 0)", owner.span, node)
    if is_alone and first.kind == "sign" and not first.is_sign("∞"):
        raise two_readings([owner], "has a mark whose meaning is not declared")
    if is_alone and first.is_fence("()") and owner.kind == "letter":
        if kind.is_column and node.kind == "name":
            return entry(reader, node, indices(reader, atoms, owner), owner)
        if not kind.is_number or len(first.parts[0]) == 1:
            raise two_readings([owner], "has an index or a power")
    exponent = reader.expression(atoms, owner)
    if kind.is_("matrix") and (form := _MATRIX_POWERS.get(surface_text(exponent))):
        return reader.call(form, owner.span, node)
    is_term = owner.kind == "letter" and node.label == "[]"
    if kind.is_column or (kind == UNKNOWN and is_term and any(part.kind == "name" for part in exponent.walk())):
        raise two_readings([owner], "has a second index, or a power of what is not declared as a number")
    return Node("pow", "", (node, exponent), owner.span)


_MATRIX_POWERS = {"-1": "inv(_1)", "1/2": "sqrtm(_1)", "-1/2": "inv(sqrtm(_1))"}
