"""Between the expression tree and SymPy. No text passes through SymPy's parser.

SymPy simplifies as it builds (`x/x` is 1), so `to_sympy` can erase an undefined point: it serves derivations, whose
results are checked as claims afterwards. In the other direction a formula takes on the claim language's conventions.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy
from sympy.core.relational import Relational

from symbolic.language.grammar import read, spelled
from symbolic.language.syntax import Node, Source
from symbolic.language.text import surface_text
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Num
from symbolic.language.unparse import applied, name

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
_TO_SYMPY = _FUNCTIONS | _ARITHMETIC | {"sqrt": sympy.sqrt}
_CALLS = {function: op for op, function in _FUNCTIONS.items()} | {sympy.LambertW: "lambertw"}
_CONNECTIVES = {sympy.And: "and", sympy.Or: "or", sympy.Not: "not", sympy.Implies: "implies"}
_MEMBERSHIP = {"integers": "{0} == floor({0})", "reals": "im({}) == 0"}
_HONOURED = {
    "positive": "{} > 0",
    "negative": "{} < 0",
    "zero": "{} == 0",
    "nonnegative": "{} >= 0",
    "nonpositive": "{} <= 0",
    "nonzero": "{} != 0",
    "even": "{0} == 2*floor({0}/2)",
    "odd": "{0} != 2*floor({0}/2)",
    "noninteger": "{0} != floor({0})",
}


class Untranslatable(ValueError):
    """The other side has no such operation or assumption."""


def to_sympy(expr: Expr, known: Mapping[Expr, Symbolic]) -> Symbolic:
    """A number-valued term, given the SymPy form of each of its variables."""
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
        else:
            raise Untranslatable(f"`{node.op}` has no counterpart in SymPy here")
    return done[expr]


def from_sympy(value: Symbolic) -> str:
    """An expression, statement or matrix as text of the claim language."""
    return surface_text(_node(sympy.sympify(value, strict=True)))


def as_claim(
    formulas: Sequence[Symbolic | str], domains: Sequence[str], definitions: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The formulas as text, then a condition for each assumption of their symbols; and all the declarations.

    A symbol that neither `domains` nor `definitions` names ranges over what it assumes.
    """
    if any(isinstance(formula, bool) or formula is sympy.true or formula is sympy.false for formula in formulas):
        raise Untranslatable(
            "Python or SymPy has already made a formula True or False: use Eq, evaluate=False or a string"
        )
    texts = [formula if isinstance(formula, str) else from_sympy(formula) for formula in formulas]
    symbols = set[Symbolic]().union(*(formula.free_symbols for formula in formulas if not isinstance(formula, str)))
    if len({spelled(symbol.name) for symbol in symbols}) < len(symbols):
        raise Untranslatable("two different symbols have one name")
    items = [item for line in (*domains, *definitions) for item in read(Source(line))]
    named = {(item.children[0] if item.children else item).label for item in items}
    declarations = []
    for symbol in sorted(symbols, key=str):
        domain, conditions = assumptions(symbol)
        if spelled(symbol.name).strip() in named:
            texts += [_MEMBERSHIP[domain].format(symbol.name)] if domain in _MEMBERSHIP else []
        elif domain:
            declarations.append(f"{symbol.name} in {domain}")
        elif symbol.name in _CONSTANTS:
            raise Untranslatable(f"`{symbol.name}` would be read as the constant: give the symbol a domain")
        texts += conditions
    return texts, [*declarations, *domains]


def assumptions(symbol: Symbolic) -> tuple[str | None, list[str]]:
    """The domain and the conditions that say exactly what the symbol assumes; no domain if it assumes nothing."""
    domains = {"integer": "integers", "real": "reals", "complex": "complex"}
    kind = next((kind for kind in domains if symbol.assumptions0.get(kind)), None)
    kept, conditions = {kind: True} if kind else {}, []
    for fact, condition in _HONOURED.items():
        if kind and symbol.assumptions0.get(fact) and not sympy.Dummy(**kept).assumptions0.get(fact):
            kept[fact] = True
            conditions.append(condition.format(symbol.name))
    implied = sympy.Dummy(**kept).assumptions0
    if lost := [f"{fact}={truth}" for fact, truth in sorted(symbol.assumptions0.items()) if fact not in implied]:
        raise Untranslatable(f"a claim cannot state all that `{symbol.name}` assumes ({', '.join(lost[:4])})")
    return kind and domains[kind], conditions


def _node(value: Symbolic) -> Node:
    if isinstance(value, sympy.MatrixBase):
        return Node("group", "[]", tuple(Node("group", "[]", tuple(map(_node, row))) for row in value.tolist()))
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


def _symbol(symbol: Symbolic) -> Node:
    if not symbol.name.isidentifier():
        raise Untranslatable(f"{symbol.name!r} is not a name of the claim language")
    return name(symbol.name)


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
    node = _node(value.function)
    for index, low, high in value.limits:
        brackets = ("(" if low is -sympy.oo else "[") + (")" if high is sympy.oo else "]")
        where = Node("in", "", (_node(index), applied("integers", _node(low), _node(high), brackets=brackets)))
        node = applied("sum" if isinstance(value, sympy.Sum) else "product", node, where)
    return node


def _derivative(value: Symbolic) -> Node:
    node = _node(value.expr)
    for x in value.variables:
        node = applied("diff", node, _node(x))
    return node


_WRITERS: tuple[tuple[Any, Callable[[Symbolic], Node]], ...] = (
    (sympy.Symbol, _symbol),
    (type(-sympy.oo), lambda _: Node("neg", "", (name("oo"),))),
    ((sympy.Rational, sympy.Mul, sympy.Pow), _product),
    (sympy.Add, _sum),
    (sympy.Poly, _polynomial),
    (Relational, lambda value: Node("chain", value.rel_op, tuple(map(_node, value.args)))),
    ((sympy.Sum, sympy.Product), _iterated),
    (sympy.Derivative, _derivative),
)
