"""What the declarations alone say of a term: its domain, its classes, and the range of an integer."""

from collections.abc import Mapping

from symbolic.language.classes import CLASSES, Class
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import INT
from symbolic.language.tree import ZERO, App, Bind, Expr, Var

Domains = Mapping[Var, Expr]


def domains_of(term: Expr, domains: Domains) -> list[Expr]:
    """The domains in which the term lies wherever it has a value, with each intersection taken apart."""
    match term:
        case Var():
            found = [domains[term]] if term in domains else []
        case App("provided", (inner, _)):
            return domains_of(inner, domains)
        case App("at" | "apply", (whole, *_)):
            found = [d.args[-1] for d in domains_of(whole, domains) if d.op in ("sequences", "family", "functions")]
        case _:
            found = []
    return [part for domain in found for part in parts_of(domain)]


def parts_of(domain: Expr) -> list[Expr]:
    match domain:
        case App("meet", parts) | Bind("such_that", _, parts):
            return [inner for part in parts for inner in parts_of(part)]
    return [domain]


def classes_of(f: Expr, domains: Domains) -> list[Class]:
    return [CLASSES[domain.op] for domain in domains_of(f, domains) if domain.op in CLASSES]


def shifted(term: Expr) -> tuple[Expr, int]:
    """A term as another plus an integer. For an integer the other is 0."""
    if (n := integer_value(term)) is not None:
        return ZERO, n
    if term.op in ("add", "sub") and (n := integer_value(term.args[1])) is not None:
        base, shift = shifted(term.args[0])
        return base, shift + (n if term.op == "add" else -n)
    return term, 0


def length(interval: Expr) -> Expr:
    """How many integers lie in an interval with integer ends, unless those cross by more than one."""
    (a, m), (b, n) = map(shifted, interval.args)
    return (ZERO if a is b else b - a) + (n - m + 1 - interval.op.count("(") - interval.op.count(")"))


def surely_at_most(a: Expr, b: Expr, domains: Domains, depth: int = 3) -> bool:
    """Whether a <= b follows from the ends of the variables' intervals, for integers that are a term plus a numeral."""
    (x, m), (y, n) = shifted(a), shifted(b)
    if x is y or not depth:
        return x is y and m <= n
    highs, lows = _ends(x, 1, domains), _ends(y, 0, domains)
    return any(surely_at_most(high + m, b, domains, depth - 1) for high in highs) or any(
        surely_at_most(a, low + n, domains, depth - 1) for low in lows
    )


def _ends(x: Expr, side: int, domains: Domains) -> list[Expr]:
    ends = [(d.args[side], d.op[side] in "()") for d in domains_of(x, domains) if d.op in INTERVALS]
    return [end + (1 - 2 * side) * is_open for end, is_open in ends if end.sort == x.sort == INT]
