"""Vectors and matrices: norms, inner products, matrices that are written out, and the size of an identity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from symbolic.language.syntax import LanguageError, Node
from symbolic.latex import scripts
from symbolic.latex.atoms import Atom, Atoms, split, two_readings
from symbolic.latex.nodes import called, named, plain, times
from symbolic.latex.symbols import spelling
from symbolic.latex.tokens import covering
from symbolic.latex.vocabulary import UNKNOWN

if TYPE_CHECKING:
    from symbolic.latex.expressions import Reader


def fence(reader: Reader, atom: Atom) -> Node | None:
    inner = atom.parts[0]
    if atom.is_fence("‖‖"):
        return _norm(reader, atom)
    if atom.is_fence("⟨⟩"):
        items = [reader.expression(item, atom).bare for item in split(inner, ",", "|")]
        if len(items) != 2 or atom.script("_"):
            raise two_readings([atom], "is not the plain inner product of two vectors")
        _check_operands(reader, items, atom)
        is_matrix = all(reader.kind(x).is_("matrix") and not reader.kind(x).is_column for x in items)
        form = "trace(transpose(_1)*_2)" if is_matrix else "dot(_1, _2)"
        return scripts.applied(reader, reader.call(form, atom.span, *items), atom)
    if len(inner) == 1 and inner[0].kind == "matrix" and atom.is_fence("()", "[]", "||"):
        entries = iter(inner[0].parts)
        rows = [[next(entries) for _ in range(int(length))] for length in inner[0].text.split()]
        node = _matrix(reader, rows, atom)
        return scripts.applied(reader, reader.call("det(_1)", atom.span, node) if atom.text == "||" else node, atom)
    if atom.is_fence("()", "[]") and any(each.is_sign(",", ";") for each in inner):
        rows = [split(row, ",") for row in split(inner, ";")]
        if len(rows) == 1 and not (len(atom.scripts) == 1 and scripts.is_transpose(atom.script("^"))):
            raise two_readings([atom], "is a row, a column or a pair")
        return scripts.applied(reader, _matrix(reader, rows, atom), atom)
    return None


def _norm(reader: Reader, atom: Atom) -> Node:
    inner, low = reader.expression(atom.parts[0], atom).bare, atom.script("_")
    _check_operands(reader, [inner], atom)
    kind, which, left = reader.kind(inner), spelling(low), [each for each in atom.scripts if each[0] != "_"]
    form = "norm(_1)"
    if low and which not in ("2", "op"):
        is_name = all(each.kind == "word" or each.is_lone_letter for each in low)
        if which in ("F", "Fro", "fro") and not reader.of(str(which)) and kind.is_("matrix"):
            return scripts.applied(reader, reader.call("frobenius(_1)", atom.span, inner), atom, left)
        is_weight = low[0].kind != "number" and (not is_name or reader.of(str(which)))
        weight = reader.expression(low) if is_weight and low[0].kind != "sign" else None
        if weight is None or not (reader.kind(weight).is_("matrix") and kind.is_column):
            raise two_readings([atom], "is not the Euclidean norm")
        square = reader.call("dot(_1, _2*_1)", atom.span, inner, weight)
        if [spelling(atoms) for _, atoms in left] == ["2"]:
            return square
        form, inner = "sqrt(_1)", square
    return scripts.applied(reader, reader.call(form, atom.span, inner), atom, left)


def _check_operands(reader: Reader, operands: Sequence[Node], owner: Atom) -> None:
    """Where a vector is meant, a subscript does not pick an entry."""
    for operand in operands:
        _check_declared(reader, operand.children if operand.kind == "sum" else [operand])
        if reader.kind(operand).is_number and any(part in reader.entries for part in operand.walk()):
            advice = "a sequence is declared as `sequences(vectors)`, or not at all"
            raise LanguageError("a subscript here picks an entry of a declared vector", owner.span, advice)


def _may_be_matrix(reader: Reader, node: Node) -> bool:
    while node.kind in ("neg", "pow", "group") or node.head == "transpose":
        node = node.children[node.kind == "call"]
    return node.label == "[]" and node.head[:1].isupper() and reader.kind(node) == UNKNOWN


def _check_declared(reader: Reader, nodes: Sequence[Node]) -> None:
    for node in nodes:
        if _may_be_matrix(reader, node):
            advice = "declare it, as `sequences(reals)`, `sequences(vectors)` or `sequences(matrices(n, n))`"
            raise LanguageError("this sequence may hold numbers, vectors or matrices", node.span, advice)


def mark_dot(reader: Reader, factors: list[tuple[Node, Atoms]], sign: Atom) -> None:
    """The last factor follows a multiplication sign. Between two vectors, the first is then as if transposed."""
    (left, atoms), (right, others) = factors[-2:]
    kinds = reader.kind(left), reader.kind(right)
    if not all(kind.is_column or kind == UNKNOWN for kind in kinds):
        return
    if all(kind.is_column for kind in kinds) and sign.text == "·":
        factors[-2] = called(named("transpose", sign.span), [left], left.span), atoms
    elif not any(len(each[0].text) > 1 and each[0].kind == "letter" for each in (atoms, others[1:])):
        raise two_readings((*atoms, *others), "multiplies numbers, or pairs vectors", "a*b", "dot(a, b)")


def inner_products(reader: Reader, factors: Sequence[Node]) -> list[Node]:
    """With `dot(u, A*v)` for uᵀAv, where u is a vector of the claim's space or an undeclared term."""
    kinds = [reader.kind(factor) for factor in factors] if len(factors) > 1 else []
    doubtful = [factor for factor, _ in zip(factors, kinds, strict=False) if _may_be_matrix(reader, factor)]
    if len(doubtful) > 1 or any(kind.is_("vector", "matrix") for kind in kinds):
        _check_declared(reader, doubtful)
    result: list[Node] = []
    at = 0
    while at < len(factors):
        factor, at = factors[at], at + 1
        if factor.head == "transpose" and reader.kind(factor.children[1]).is_("vector", "unknown"):
            _check_declared(reader, factors[at - 1 :])
            stop = next(
                (i for i in range(at, len(factors)) if factors[i].head == "transpose" and not kinds[i].is_("matrix")),
                len(factors),
            )
            ends = [i for i in range(at, stop) if kinds[i].is_column][:1] or [
                i for i in range(at, stop) if kinds[i] == UNKNOWN
            ][-1:]
            if ends:
                right, span = times(factors[at : ends[0] + 1]), covering(factor.span, factors[ends[0]].span)
                factor, at = reader.call("dot(_1, _2)", span, factor.children[1].bare, right.bare), ends[0] + 1
            elif reader.kind(factor.children[1]) == UNKNOWN:
                advice = "declare the sequence, as `sequences(vectors(n))` for instance"
                raise LanguageError("what is transposed here is not declared", factor.span, advice)
        result.append(factor)
    return result


def _matrix(reader: Reader, rows: Sequence[Sequence[Atoms]], owner: Atom) -> Node:
    if not rows:
        raise LanguageError("this matrix is empty", owner.span, "it is read as printed")
    grid = [[_block(reader, rows, i, j, owner) for j in range(len(row))] for i, row in enumerate(rows)]
    for i, row in enumerate(grid):
        for j, block in enumerate(row):
            sizes = [reader.kind(each).shape[0] for each in row]
            sizes += [reader.kind(other[j]).shape[1] for other in grid if j < len(other)]
            grid[i][j] = _sized(block, next(filter(None, sizes), ""))
    if all(len(row) == 1 for row in grid):
        return Node("group", "[]", tuple(row[0] for row in grid), owner.span)
    return Node("group", "[]", tuple(Node("group", "[]", tuple(row), owner.span) for row in grid), owner.span)


def _block(reader: Reader, rows: Sequence[Sequence[Atoms]], i: int, j: int, owner: Atom) -> Node:
    """A star stands for what symmetry asks."""
    entry, is_square = rows[i][j], all(len(row) == len(rows) for row in rows)
    if not (is_square and len(entry) == 1 and entry[0].is_sign("*") and not entry[0].scripts):
        return reader.expression(entry, owner)
    mirror = reader.expression(rows[j][i], owner)
    return mirror if reader.kind(mirror).is_number else reader.call("transpose(_1)", entry[0].span, mirror.bare)


def is_unsized(node: Node) -> bool:
    """An identity matrix whose size is still to be found."""
    return node.head == "eye" and len(node.children) == 1


def with_sizes(reader: Reader, terms: Sequence[Node]) -> list[Node]:
    """An identity takes the size of what it is added to, or compared with."""
    if len(terms) < 2 or not any(is_unsized(part) for term in terms for part in term.walk()):
        return list(terms)
    size = next(filter(None, (reader.kind(term).shape[0] for term in terms)), "")
    return [_sized(term, size) for term in terms]


def _sized(node: Node, size: str) -> Node:
    if size and is_unsized(node):
        return plain(f"eye({size})", node.span)
    if size and (node.kind in ("sum", "product", "neg", "group", "pow") or node.head in ("inv", "transpose")):
        return replace(node, children=tuple(_sized(child, size) for child in node.children))
    return node
