"""Exact solutions of equations, near an approximate one.

Each equation is given one unknown, which resultants then remove from the equations that are left. Whatever values the
other variables take, the unknowns follow one at a time as roots in one variable. Nothing here is trusted: resultants
and inverse functions bring false roots, and every point is tested afterwards.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from flint import fmpq

from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import substitute
from symbolic.language.tree import ZERO, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.polynomials import Polynomial, Ring, coefficients_in
from verify.search.terms.constants import approximate, plain
from verify.search.terms.roots import roots_of_factor

Values = Mapping[Var, Expr]
Plan = tuple[tuple[Var, Expr], ...]
"""Unknowns in the order of solving, each with the term that must vanish."""

MOST_TERMS, MOST_DEGREE, LARGEST = 120, 24, 3000


def factors(g: Expr) -> list[Expr]:
    """The irreducible factors of the numerator that hold a variable."""
    with suppress(Rejected):
        if g.size <= LARGEST:
            ring = Ring([g])
            if _small(top := ring.quotient(g)[0]):
                return [part for f, _ in top.factor()[1] if (part := ring.expression(f)).free]
    return []


def zeros(g: Expr, x: Var) -> list[Expr]:
    """Candidates for the real zeros of g, whose only variable is x."""
    found: list[Expr] = []
    with suppress(Rejected, SortError):
        for factor in factors(g):
            found += [plain(root) for root in roots_of_factor(factor, x, "all") if approximate(root) is not None]
    return [root for root in dict.fromkeys(found) if root.sort.within(x.sort)]


def size_at(g: Expr, values: Values) -> fmpq | None:
    value = approximate(substitute(g, values))
    return None if value is None else abs(value)


def plan(equations: Iterable[Expr], near: Values, unknowns: Sequence[Var]) -> Plan:
    """An equation in which no unknown is left is dropped. Later unknowns are preferred."""
    steps: list[tuple[Var, Expr]] = []
    left, unknowns = [f for g in equations if (f := _vanishing(g, near))], [x for x in unknowns if x.sort != INT]
    while options := [(_hardness(g, x, left), -i, x, g) for g in left for i, x in enumerate(unknowns) if x in g.free]:
        *_, x, g = min(options, key=lambda option: option[:2])
        steps.append((x, g))
        rest = (_eliminated(h, g, x) if x in h.free else h for h in left if h is not g)
        left = [f for h in rest if h is not None and (f := _vanishing(h, near))]
    return tuple(reversed(steps))


def solved(steps: Plan, values: Values) -> dict[Var, Expr] | None:
    """Each unknown moves to the root that is nearest its present value."""
    result = dict(values)
    for x, g in steps:
        roots = zeros(substitute(g, {y: value for y, value in result.items() if y is not x}), x)
        if roots:
            old = approximate(result[x]) or fmpq()
            result[x] = min(roots, key=lambda root: abs((approximate(root) or fmpq()) - old))
        elif size_at(g, result) != 0:
            return None
    return result


def _vanishing(g: Expr, near: Values) -> Expr | None:
    sizes = {f: size for f in factors(g) if (size := size_at(f, near)) is not None}
    return min(sizes, key=sizes.__getitem__, default=None)


def _hardness(g: Expr, x: Var, equations: Sequence[Expr]) -> tuple[bool, int, bool]:
    ring = Ring(equations)
    p = ring.quotient(g)[0]
    moving = [i for i, atom in enumerate(ring.atoms) if x in atom.free and p.degrees()[i] > 0]
    hidden = any(ring.atoms[i] is not x for i in moving)
    degree = sum(int(p.degrees()[i]) for i in moving)
    return hidden, degree, not moving or not coefficients_in(p, moving[0])[-1].is_constant()


def _eliminated(h: Expr, g: Expr, atom: Expr) -> Expr | None:
    """A term without the atom that vanishes where g and h do."""
    ring = Ring([g, h, atom])
    p, q, position = ring.quotient(g)[0], ring.quotient(h)[0], ring.position(atom)
    if isinstance(atom, Var) and any(atom in other.free for other in ring.atoms if other is not atom):
        c = [ring.expression(part) for part in coefficients_in(p, position)]
        return substitute(h, {atom: -c[0] / c[1]}) if len(c) == 2 and atom not in c[0].free | c[1].free else None
    if p.degrees()[position] * q.degrees()[position] > MOST_DEGREE or len(p) * len(q) > 8 * MOST_TERMS:
        return None
    result = p.resultant(q, position)
    return ring.expression(result) if _small(result) else ZERO


def _small(p: Polynomial) -> bool:
    return len(p) <= MOST_TERMS and max(p.degrees()) <= 2 * MOST_DEGREE
