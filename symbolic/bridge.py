"""Between the expression tree and SymPy. No text passes through SymPy's parser.

SymPy simplifies as it builds (`x/x` is 1), so `to_sympy` can erase an undefined point: it serves derivations, whose
results are checked as claims afterwards. In the other direction a formula takes on the claim language's conventions.
"""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import sympy
from sympy.core.relational import Relational

from symbolic.language.grammar import read_one
from symbolic.language.syntax import LanguageError, Node, Source, Span
from symbolic.language.text import surface_text
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr, Num
from symbolic.language.unparse import applied, name
from symbolic.matrix_symbols import formula_of, operand_names

Symbolic = Any
"""A SymPy expression or matrix; SymPy has no type annotations."""

_SAME_NAME = (
    "exp log sign floor sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf re im factorial binomial"
)
_FUNCTIONS = {op: getattr(sympy, op) for op in _SAME_NAME.split()} | {
    "abs": sympy.Abs,
    "min": sympy.Min,
    "max": sympy.Max,
    "ceil": sympy.ceiling,
    "conj": sympy.conjugate,
}
_CONSTANTS = {"e": sympy.E, "pi": sympy.pi, "I": sympy.I, "oo": sympy.oo, "true": sympy.true, "false": sympy.false}
_ARITHMETIC = {op: getattr(operator, op) for op in ("add", "sub", "mul", "neg", "pow")} | {"div": operator.truediv}
_TO_SYMPY = _FUNCTIONS | _ARITHMETIC | {"sqrt": sympy.sqrt, "lambertw": sympy.LambertW}
_CALLS = {function: op for op, function in _FUNCTIONS.items()} | {sympy.LambertW: "lambertw"}
_CONNECTIVES = {sympy.And: "and", sympy.Or: "or", sympy.Not: "not", sympy.Implies: "implies"}
_SETS = {sympy.Reals: "reals", sympy.Integers: "integers", sympy.Complexes: "complex"}
_SPELLED_OUT = {"e": "exp(1)", "pi": "acos(-1)"}
"""For a claim that uses the constant's name for something else."""
_SYMBOL = Span(Source("a symbol"))
"""It marks the names that are the caller's. All others are the language's own."""
MOST_CASES = 256


class Untranslatable(ValueError):
    """The other side has no such operation or assumption."""


def to_sympy(expr: Expr, known: Mapping[Expr, Symbolic]) -> Symbolic:
    """A number or matrix of numbers, given the SymPy form of each of its variables."""
    done = dict(known)
    for node in subterms(expr):
        if node in done:
            continue
        if isinstance(node, Num):
            done[node] = sympy.Rational(int(node.value.p), int(node.value.q))
        elif node.op in _CONSTANTS:
            done[node] = _CONSTANTS[node.op]
        elif node.op in _TO_SYMPY and node.sort.is_number:
            done[node] = _TO_SYMPY[node.op](*(done[arg] for arg in node.args))
        elif node.op in ("column", "rows") and all(arg.sort.is_number or arg.op == "column" for arg in node.args):
            done[node] = sympy.Matrix([done[arg].T if arg.op == "column" else [done[arg]] for arg in node.args])
        elif isinstance(node, Bind) and node.op == "root":
            body = to_sympy(node.body, {**known, node.variables[0]: (x := sympy.Dummy("x"))})
            done[node] = _root(body, x, done[node.args[0]])
        else:
            raise Untranslatable(f"`{node.op}` has no counterpart in SymPy here")
    return done[expr]


def _root(polynomial: Symbolic, x: Symbolic, k: Symbolic) -> Symbolic:
    if polynomial.free_symbols != {x} or not (p := sympy.Poly(polynomial, x)).domain.is_Numerical:
        raise Untranslatable("a `root` with further variables has no counterpart in SymPy")
    return p.sqf_part().real_roots()[k - 1]


def from_sympy(value: Symbolic, hidden: Collection[str] = ()) -> str:
    """An expression, statement or matrix as text of the claim language, in which the `hidden` names are a claim's."""
    node = _node(sympy.sympify(value, strict=True))
    if any(part.kind == "cases" for part in node.walk()):
        raise Untranslatable("a Piecewise can only be a part of a relation")
    return surface_text(_unhidden(node, {*hidden, *(part.label for part in node.walk() if part.span is _SYMBOL)}))


def label(symbol: Symbolic) -> str:
    """Its name in a claim: `\\kappa`, `κ` and `kappa` are one, and `x_{1}` is `x_1`."""
    text = re.sub(r"[\\{}]", "", symbol.name)
    with suppress(LanguageError):
        if text.isidentifier() and (node := read_one(Source(text))).kind == "name":
            return node.label
    raise Untranslatable(f"{symbol.name!r} is not a name of the claim language")


def require_visible(names: Iterable[str], hidden: Collection[str]) -> None:
    for each in names:
        if each in hidden:
            raise Untranslatable(f"the claim language's `{each}` is needed, but that name is taken: rename the symbol")


def _unhidden(node: Node, hidden: Collection[str]) -> Node:
    if node.kind != "name" or node.span is _SYMBOL:
        return replace(node, children=tuple(_unhidden(child, hidden) for child in node.children))
    if node.label in hidden and node.label in _SPELLED_OUT:
        return _unhidden(read_one(Source(_SPELLED_OUT[node.label])), hidden)
    require_visible([node.label], hidden)
    return node


def _node(value: Symbolic) -> Node:
    if isinstance(value, sympy.MatrixBase):
        return Node("group", "[]", tuple(Node("group", "[]", tuple(map(_node, row))) for row in value.tolist()))
    if formula := formula_of(value):
        text, operands = formula
        return _filled(read_one(Source(text)), dict(zip(operand_names(len(operands)), operands, strict=True)))
    for op, constant in _CONSTANTS.items():
        if value is constant:
            return name(op)
    for kind, write in _WRITERS:
        if isinstance(value, kind):
            return write(value)
    if value.func in _CALLS and (value.func is not sympy.LambertW or len(value.args) == 1):
        return applied(_CALLS[value.func], *map(_node, value.args))
    if value.func in _CONNECTIVES:
        return Node(_CONNECTIVES[value.func], "", tuple(map(_node, value.args)))
    advice = ": write it exactly, as in Rational(1, 10)" if value.is_Float else ""
    raise Untranslatable(f"the claim language has nothing like SymPy's {type(value).__name__}{advice}")


def _filled(node: Node, operands: Mapping[str, Symbolic]) -> Node:
    if node.kind == "name" and node.label in operands:
        return _body(operands[node.label])
    return replace(node, children=tuple(_filled(child, operands) for child in node.children))


def _relation(value: Symbolic) -> Node:
    return _by_cases(Node("chain", value.rel_op, tuple(map(_node, value.args))), count())


def _cases(value: Symbolic) -> Node:
    """Each piece, then its condition. The relation around it takes it apart."""
    return Node("cases", sympy.srepr(value), tuple(_node(part) for piece in value.args for part in piece.args))


def _by_cases(relation: Node, cases: Iterator[int]) -> Node:
    """The relation for the first piece whose condition holds. Where none does, it has no value."""
    chosen = next((part for part in relation.walk() if part.kind == "cases"), None)
    if chosen is None:
        if next(cases) >= MOST_CASES:
            raise Untranslatable(f"a relation falls into more than {MOST_CASES} cases")
        return relation

    def with_piece(node: Node, piece: Node) -> Node:
        if (node.kind, node.label) == ("cases", chosen.label):
            return piece
        return replace(node, children=tuple(with_piece(child, piece) for child in node.children))

    rest = read_one(Source("0/0 == 0"))
    for piece, condition in reversed(list(zip(chosen.children[::2], chosen.children[1::2], strict=True))):
        case = _by_cases(with_piece(relation, piece), cases)
        sides = Node("implies", "", (condition, case)), Node("implies", "", (Node("not", "", (condition,)), rest))
        rest = case if condition.is_name("true") and condition.span is not _SYMBOL else Node("and", "", sides)
    return rest


def _membership(element: Symbolic, where: Symbolic) -> Node:
    if isinstance(where, sympy.Union):
        return Node("or", "", tuple(_membership(element, part) for part in where.args))
    if isinstance(where, sympy.Complement):
        inside, outside = (_membership(element, part) for part in where.args)
        return Node("and", "", (inside, Node("not", "", (outside,))))
    return Node("in", "", (_node(element), _set(where)))


def _set(where: Symbolic) -> Node:
    if where in _SETS:
        return name(_SETS[where])
    if isinstance(where, sympy.Interval):
        brackets = "[("[bool(where.left_open)] + "])"[bool(where.right_open)]
        return Node("group", brackets, (_node(where.start), _node(where.end)))
    if isinstance(where, sympy.FiniteSet):
        return Node("group", "{}", tuple(map(_node, where.args)))
    if where in (sympy.Naturals, sympy.Naturals0):
        return _integers(where.inf, sympy.oo)
    if (
        isinstance(where, sympy.Range)
        and where.step == 1
        and all(end.is_integer or end.is_infinite for end in where.args)
    ):
        return _integers(where.start, where.stop - 1)
    raise Untranslatable(f"the claim language has no domain like {where}")


def _integers(low: Symbolic, high: Symbolic) -> Node:
    brackets = ("(" if low is -sympy.oo else "[") + (")" if high is sympy.oo else "]")
    return applied("integers", _node(low), _node(high), brackets=brackets)


def _body(value: Symbolic) -> Node:
    if value.has(sympy.Piecewise):
        raise Untranslatable("a Piecewise cannot stand under a sum, a product, a derivative or a matrix operation")
    return _node(value)


def _sum(value: Symbolic) -> Node:
    return _terms(value.as_ordered_terms())


def _polynomial(value: Symbolic) -> Node:
    """By falling powers."""
    return _terms([sympy.factor(c) * value.gen**n if n else c for (n,), c in value.terms()])


def _terms(terms: list[Symbolic]) -> Node:
    terms = [part for term in terms for part in term.as_ordered_terms()]
    first = next((term for term in terms if not _is_negative(term)), terms[0])
    terms.remove(first)
    signs = " ".join("-" if _is_negative(term) else "+" for term in terms)
    return Node("sum", signs, (_node(first), *(_node(-term if _is_negative(term) else term) for term in terms)))


def _is_negative(term: Symbolic) -> bool:
    return bool(term.as_coeff_Mul()[0].is_extended_negative)


def _product(value: Symbolic) -> Node:
    coefficient, rest = value.as_coeff_Mul(rational=True)
    powers = [_base_and_exponent(factor) for factor in rest.as_ordered_factors()]
    for i, (base, exponent) in enumerate(powers):  # -(ρ - 1) reads better as 1 - ρ
        if (
            coefficient < 0
            and base.is_Add
            and exponent.is_Integer
            and exponent % 2
            and any(map(_is_negative, base.args))
        ):
            powers[i], coefficient = (-base, exponent), -coefficient
    above = [_power(base, n) for base, n in powers if base != 1 and not (n.is_Rational and n < 0)]
    below = [_power(base, -n) for base, n in powers if n.is_Rational and n < 0]
    above[:0] = [Node("number", str(abs(coefficient.p)))] * (abs(coefficient.p) != 1 or not above)
    below[:0] = [Node("number", str(coefficient.q))] * (coefficient.q != 1)
    if coefficient < 0:
        above[0] = Node("neg", "", (above[0],))
    return Node("product", "/", (_times(above), _times(below))) if below else _times(above)


def _base_and_exponent(factor: Symbolic) -> tuple[Symbolic, Symbolic]:
    base, exponent = factor.as_base_exp()
    return (base, exponent) if factor.is_Pow or exponent.is_Integer else (factor, sympy.S.One)


def _times(factors: list[Node]) -> Node:
    return Node("product", " ".join("*" * (len(factors) - 1)), tuple(factors)) if factors[1:] else factors[0]


def _power(base: Symbolic, exponent: Symbolic) -> Node:
    if exponent == sympy.S.Half:
        return applied("sqrt", _node(base))
    return _node(base) if exponent == 1 else Node("pow", "", (_node(base), _node(exponent)))


def _iterated(value: Symbolic) -> Node:
    node = _body(value.function)
    for index, low, high in value.limits:
        where = Node("in", "", (_node(index), _integers(low, high)))
        node = applied("sum" if isinstance(value, sympy.Sum) else "product", node, where)
    return node


def _derivative(value: Symbolic) -> Node:
    node = _body(value.expr)
    for x in value.variables:
        node = applied("diff", node, _node(x))
    return node


_WRITERS: tuple[tuple[Any, Callable[[Symbolic], Node]], ...] = (
    ((sympy.Symbol, sympy.MatrixSymbol), lambda symbol: Node("name", label(symbol), (), _SYMBOL)),
    (type(-sympy.oo), lambda _: Node("neg", "", (name("oo"),))),
    ((sympy.Rational, sympy.Mul, sympy.Pow), _product),
    (sympy.Add, _sum),
    (sympy.Poly, _polynomial),
    (Relational, _relation),
    (sympy.Piecewise, _cases),
    (sympy.Contains, lambda value: _membership(*value.args)),
    ((sympy.Sum, sympy.Product), _iterated),
    (sympy.Derivative, _derivative),
)
