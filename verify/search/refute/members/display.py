"""An explicit member as its reader sees it: a formula, a matrix, an interval or a table; and its iterates."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from flint import fmpq

from symbolic.language.build import MINUS_OO, OO, call, interval
from symbolic.language.explicit import inner, is_object, point_sort, value_at
from symbolic.language.runs import at
from symbolic.language.sorts import FUNCTION, OPERATOR, VECTOR
from symbolic.language.syntax import Node
from symbolic.language.text import surface_text, to_text
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num, Var
from symbolic.language.unparse import unparse
from verify.claims.model import Proposition
from verify.kernel.instance import coordinates, members_of
from verify.kernel.meaning import plain
from verify.kernel.members.objects import Pieces, read
from verify.kernel.members.terms import point
from verify.kernel.numerals import rational_value
from verify.search.refute.numerals import numeral

X = Var("x")
MOST_ITERATES = 200
Words = list[str | Node]
"""Text and formulas in turn."""
_COLUMNS = {
    **dict.fromkeys(("interpolant", "envelope"), ("points", "gradients", "values")),
    "pairs": ("points", "values"),
}


def member_text(value: Expr) -> str:
    words = described(value) if is_object(value) else [unparse(value)]
    return "".join(part if isinstance(part, str) else surface_text(part) for part in words)


def described(member: Expr) -> Words:
    """A function or an operator is in terms of x, or of its coordinates x1, x2, …."""
    match member:
        case App("table", (default, *pairs)):
            listed = (["term ", unparse(j), ": ", *described(f)] for j, f in zip(pairs[::2], pairs[1::2], strict=True))
            return _joined([*listed, ["otherwise " * bool(pairs), *described(default)]], "; ")
        case App("interpolant" | "envelope" | "pairs" as op, samples):
            columns = zip(_COLUMNS[op], zip(*(sample.args for sample in samples), strict=True), strict=True)
            table = _joined([f"{name} = [", *_listed(column), "]"] for name, column in columns)
            return ["the least member with ", *table] if op == "envelope" else table
        case App("blend", terms):
            factors: list[Words] = [[] if c is ONE else [unparse(c), " times "] for c in terms[::2]]
            parts = (["a differentiable convex function with ", *described(f)] for f in terms[1::2])
            return _joined(map(list.__add__, factors, parts), "; plus ")
        case App("box", sides):
            return _joined(([unparse(side)] for side in sides), " × ")
        case App("ball", (centre, radius)):
            return ["the ball of radius ", unparse(radius), " about ", unparse(centre)]
        case App("half_space", (normal, level)):
            return ["the points x with ", unparse(call("le", inner(normal, Var("x", normal.sort)), level))]
        case App("flat", (base, *directions)):
            return [unparse(base), *[" plus the span of "] * bool(directions), *_listed(directions)]
        case App("hull", corners):
            return ["the convex hull of ", *_listed(corners)]
        case App("affine", (M, p)):
            linear = M * Var("x", point_sort(2))
            return [unparse(linear if all(entry is ZERO for entry in p.args) else linear + p)]
        case Bind("formula", variables, _, body):
            return [*_listed(variables), " ↦ ", unparse(body)]
        case App("cases", (default, *cases)):
            listed = ([*_listed(case.args[:-1]), " ↦ ", unparse(case.args[-1])] for case in cases)
            return _joined([*listed, ["otherwise " if cases else "always ", unparse(default)]], "; ")
    return _formula(member)


def _formula(member: Expr) -> Words:
    f = read(member)
    if not isinstance(f, Pieces):
        return [unparse(member)]
    xs = _coordinates(f)
    if member.op == "slopes" and not any(g.kinks or g.has_ends for g in f.graphs):
        slopes = [_signed_sum([g.slope_at(x)]) for g, x in zip(f.graphs, xs, strict=True)]
        return [unparse(call("column", *slopes) if len(xs) > 1 else slopes[0])]
    mixed = [f.coupling[0][1] * xs[0] * xs[1]] if f.coupling else []
    words: Words = [unparse(_signed_sum([*(g.height(x) for g, x in zip(f.graphs, xs, strict=True)), *mixed]))]
    if member.op == "spline":
        words = [unparse(value_at(member, X))]
    if any(g.has_ends for g in f.graphs):
        words += [" on ", *described(call("box", *(interval(g.low or MINUS_OO, g.high or OO) for g in f.graphs)))]
    return ["the subdifferential of ", *words] if member.op == "slopes" else words


def as_formula(member: Expr) -> tuple[list[Var], Expr] | None:
    """The coordinates of a point, and the member's value there, if one formula gives that everywhere."""
    if isinstance(member, Bind):
        return (list(member.variables), member.body) if all(x.sort.is_real for x in member.variables) else None
    if member.sort not in (FUNCTION, OPERATOR) or not isinstance(f := read(member), Pieces):
        return None
    if any(g.has_ends or (g.kinks and member.sort == OPERATOR) for g in f.graphs):
        return None
    xs = _coordinates(f)
    return xs, plain((f.value if member.sort == FUNCTION else f.gradient)(point(xs)))


def _coordinates(f: Pieces) -> list[Var]:
    return [X] if len(f.graphs) == 1 else [Var(f"x{i + 1}") for i in range(len(f.graphs))]


def _signed_sum(terms: Iterable[Expr]) -> Expr:
    """One flat sum, in which a term with a negative factor is subtracted, unless it is the first."""

    def parts(term: Expr, sign: int) -> Iterator[tuple[fmpq, Expr]]:
        match term:
            case App("add" | "sub" | "neg" as op, (*first, last)):
                yield from (part for each in first for part in parts(each, sign))
                yield from parts(last, sign if op == "add" else -sign)
            case App("mul", (Num(c), rest)):
                yield sign * c, rest
            case App("mul", (App("mul", (Num(c), first)), second)):
                yield sign * c, first * second
            case Num(c):
                yield from [(sign * c, ONE)] * (c != 0)
            case _:
                yield fmpq(sign), term

    result: Expr = ZERO
    for c, rest in (part for term in terms for part in parts(term, 1)):
        if result is ZERO:
            result = -rest if c == -1 else c * rest
        else:
            result = result + c * rest if c > 0 else result - (-c) * rest
    return result


def _listed(terms: Iterable[Expr]) -> Words:
    return _joined([numeral(term)] for term in terms)


def _joined(groups: Iterable[Words], separator: str = ", ") -> Words:
    return list(islice((part for group in groups for part in (separator, *group)), 1, None))


def iterates(proposition: Proposition, witness: Mapping[str, Expr]) -> dict[str, Expr]:
    """The terms of the first vector sequence in the statement, up to the last one that it names, as closed terms."""
    terms = [t for t in subterms(proposition.statement) if t.op == "at" and t.sort == VECTOR]
    terms = [t for t in terms if t.args[0].op == "component"]
    if not terms or (named := members_of(proposition, witness)) is None or not named[1]:
        return {}
    concrete, variables = coordinates(proposition, *named), (d.variable for d in proposition.declarations)
    values = {concrete.variable(x): witness[x.name] for x in variables if not is_object(x)}
    sequence = terms[0].args[0]
    indices = [rational_value(substitute(concrete(t.args[1]), values)) or 0 for t in terms if t.args[0] is sequence]
    solution, last = substitute(concrete(sequence), values), min(int(max(indices)), MOST_ITERATES)
    return {to_text(at(sequence, n)): at(solution, n) for n in range(last + 1)}
