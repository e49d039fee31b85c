"""A witness against a rate of the wrong order: a start so far out that the run never leaves a slope that is constant.

There a method with fixed steps moves by a polynomial in the number of steps, whatever the start is. From twice the
distance that n steps cover, it is still half way out after them. The polynomial is read off a short run, and is then
proved by induction for a symbolic n.

Reference: Drori and Teboulle, Performance of first-order methods for smooth convex minimization, Mathematical
Programming 145 (2014), where Huber's function shows the bound for gradient descent to be tight.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from flint import fmpq, fmpq_mat

from symbolic.language.build import LINE, all_of, call, eq, total
from symbolic.language.explicit import is_abstract, is_object
from symbolic.language.runs import at as term_at
from symbolic.language.runs import components, recurrence_of
from symbolic.language.sorts import FUNCTION, INT, OPERATOR, REAL, SET, VECTOR, SortError
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.claims.model import Proposition
from verify.kernel.goal import Rejected
from verify.kernel.instance import classes_in, instance_at
from verify.kernel.parts import constants, universal
from verify.search.core.attempt import Attempt
from verify.search.induction.principle import at_index, induction
from verify.search.refute.members.failures import assignments
from verify.search.refute.members.shapes import Bounds
from verify.search.terms.constants import plain
from verify.search.terms.rational import tidy

_DEGREE, _FAR = 3, Num(10**6)
_MOST_ASSIGNMENTS = 2


def far_starts(proposition: Proposition, horizons: Sequence[Expr]) -> Iterator[dict[str, Expr]]:
    """Each horizon is a term in the constants. The integers after those take it as their value."""
    unknown, declarations = constants(proposition), proposition.declarations
    counters = [d.variable for d in declarations[declarations.index(unknown[-1]) + 1 :] if d.variable.sort == INT]
    abstract = [d for d in declarations if is_abstract(d.variable) or is_object(d.variable)]
    scalars = [d for d in declarations if d not in (*abstract, *unknown) and d.variable not in counters]
    with suppress(Rejected, SortError):
        for values in islice(assignments(scalars), _MOST_ASSIGNMENTS) if counters else ():

            def witness(n: Expr, start: Expr, values: dict[Var, Expr] = values) -> dict[str, Expr]:
                point = values | dict.fromkeys(counters, n) | {d.variable: d.variable for d in unknown}
                point |= {d.variable: _far_out(d.variable, substitute(d.domain, values), start) for d in abstract}
                return {x.name: value for x, value in point.items()}

            instance, numbers = instance_at(universal(proposition), witness(ONE, _FAR))
            statement = substitute(
                instance.statement, {d.variable: numbers[d.variable.name] for d in instance.declarations}
            )
            if moves := [_polynomial(x, {}) for x in _sequences(statement)]:
                farthest = max(filter(None, moves), key=lambda move: -(move(Num(100)).rational or 0), default=None)
                yield from (witness(n, tidy(2 - 2 * farthest(n))) for n in horizons if farthest)


def _far_out(x: Var, domain: Expr, start: Expr) -> Expr:
    """Huber's function, or a multiple of |·|; the start of a run far out, and all other points at 0."""
    if x.sort in (FUNCTION, OPERATOR):
        bounds = Bounds.of(list(classes_in(domain)))
        a = plain(bounds.high or bounds.steepest or ONE)
        parts = (a, call("upward", 1, -a), call("downward", -1, -a)) if bounds.single else (0, call("kink", 0, a))
        f = call("piecewise", 0, 0, *parts)
        return f if x.sort == FUNCTION else call("slopes", f)
    if x.sort == SET:
        return call("box", LINE)
    if x.sort == VECTOR.sequences:
        return call("table", 0)
    if x.sort != VECTOR:
        raise Rejected("this variable has no value far out")
    return start if x.name.endswith("]") else ZERO


def _sequences(statement: Expr) -> list[Expr]:
    runs = (node for node in subterms(statement) if isinstance(node, Bind) and node.op == "run")
    return [x for run in runs for x in components(run) if x.sort == REAL.sequences]


def _polynomial(x: Expr, values: dict[Var, Expr]) -> Callable[[Expr], Expr] | None:
    """x[j] − x[0] in terms of j >= 1, if the first terms fit a polynomial."""
    terms = [plain(substitute(term_at(x, j), values)).rational for j in range(_DEGREE + 4)]
    heights = [t - terms[0] for t in terms[1:] if t is not None and terms[0] is not None]
    if len(heights) < len(terms) - 1:
        return None
    powers = fmpq_mat([[fmpq(j + 1) ** n for n in range(len(heights))] for j in range(len(heights))])
    coefficients = powers.solve(fmpq_mat([[height] for height in heights])).entries()
    if any(coefficients[_DEGREE + 1 :]):
        return None
    return lambda j: total(c * j**n for n, c in enumerate(coefficients) if c)


def along_the_slope(at: Attempt, n: Var) -> Attempt:
    """With the n-th term of each sequence in closed form, where all of them move by polynomials."""
    sequences, j = _sequences(at.goal.conclusion), at.fresh("j", INT)
    moves = [_polynomial(x, {n: _FAR}) for x in sequences]
    if not sequences or None in moves:
        return at
    forms = {}
    for x, move in zip(sequences, filter(None, moves), strict=True):
        start = recurrence_of(x).starts.get(0)
        while start is not None and start.op == "at" and start.args[0] in sequences and start.args[1] is ZERO:
            start = recurrence_of(start.args[0]).starts.get(0)
        forms[x] = (start or term_at(x, 0)) + move(j)
    at = at_index(induction(at, j, all_of(*(eq(term_at(x, j), form) for x, form in forms.items())), 1, last=n), n)
    for x, form in forms.items():
        if term_at(x, n) in subterms(at.goal.conclusion):
            at = at.rewrite(term_at(x, n), substitute(form, {j: n}))
    return at.keep(lambda h: "run" not in h.ops)
