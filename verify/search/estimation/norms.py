"""Comparisons that are not linear in inner products: norms that are not squared, their products and their quotients."""

from functools import partial, reduce
from itertools import combinations

from flint import fmpq

from symbolic.language.build import ORIGIN, call, eq, le, lt, ne, negate, total
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Num
from verify.kernel.expansion import Expansion
from verify.kernel.polynomials import Ring
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.kernel.rules.vectors import gram, squared
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.linear import add_up, collected, is_linear, sign_of
from verify.search.estimation.setting import is_scalar, is_vector_relation, vector_premises
from verify.search.estimation.signs import by_scalars, contrary
from verify.search.estimation.unrolling import stationary
from verify.search.polynomial.conic.chart import occurring
from verify.search.polynomial.conic.semidefinite import echelon
from verify.search.polynomial.equations import by_antisymmetry
from verify.search.sequences.unfolding import unfold_terms
from verify.search.terms.rational import forget_value, identity, same_as, vanishes

Side = tuple[Expr, Expr]
"""A coefficient without vectors, and a norm, a square root or 1."""
MAX_BASIS = 4


def _measures(*statements: Expr) -> list[Expr]:
    """The norms, inner products and values, outermost first."""
    found = (t for t in subterms(*statements) if t.op in ("norm", "dot", "value") and t.args[-1].sort == VECTOR)
    return list(found)[::-1]


def as_numbers(at: Attempt) -> None:
    """Solve the goal with each norm, inner product and value as an unknown number."""
    at = at.keep(lambda h: h.op not in ("member", "forall") and not is_vector_relation(h))
    for measure in _measures(*at.goal.statements):
        if measure.op == "norm":
            at = at.have(le(0, measure), by=lambda goal: goal.close(combine, (), goal.goal.conclusion.args[1]))
        at = at.then(logic.name, at.fresh({"norm": "r", "dot": "p", "value": "v"}[measure.op]), measure)
    if not is_scalar(at.goal.conclusion):
        raise Stuck(at.goal)
    by_scalars(at)


def _alone(at: Attempt) -> None:
    """From what is known of the parameters, and that the radicands are not negative."""
    signs = [le(0, t.args[0]) for t in subterms(at.goal.conclusion) if t.op == "sqrt"]
    as_numbers(reduce(Attempt.have, signs, at).keep(lambda h: is_scalar(h) or h in signs))


def sides(at: Attempt, comparison: Expr) -> tuple[Side, Side] | None:
    """The comparison as one between two multiples of roots, which squaring makes linear; the smaller side first."""
    if not is_comparison(comparison) or comparison.op == "ne" or is_linear(slack(comparison)):
        return None
    parts = [(c, term) for term, c in collected(slack(comparison)).items()]
    if len(parts) > 2 or not all(
        t is ONE or t.op == "norm" or (t.op == "sqrt" and is_linear(t.args[0])) for _, t in parts
    ):
        return None
    (a, u), (b, v) = sorted([*parts, (ZERO, ONE)][:2], key=lambda part: part[1] is ONE)
    return ((-a, u), (b, v)) if sign_of(at, a) is not ONE else ((-b, v), (a, u))


def square(side: Side) -> Expr:
    c, root = side
    return c**2 * (root.args[0] if root.op == "sqrt" else root**2)


def _with_squares(at: Attempt, statement: Expr, pair: tuple[Side, Side]) -> Attempt:
    """Put `square` of each side for its plain square, in one statement."""
    for side in pair:
        old, new = (side[0] * side[1]) ** 2, square(side)
        at = at.rewrite(old, new, by=_alone if side[1].op == "sqrt" else identity, within=(statement,))
        statement = App(statement.op, tuple(new if arg is old else arg for arg in statement.args))
    return at


def by_squaring(at: Attempt, pair: tuple[Side, Side], prover: Prover = Attempt.solve) -> None:
    """a <= b follows from a² <= b² and 0 <= b."""
    op = at.goal.conclusion.op
    a, b = (c * root for c, root in pair)
    at = at.have(le(0, pair[1][0])).have(le(0, b), by=lambda goal: _evidently_nonnegative(goal, pair[1]))
    squares, plain = call(op, a**2, b**2), call(op, a, b)
    aside = le(0, b)
    at = at.have(squares, by=lambda goal: prover(_with_squares(goal.without(aside), squares, pair)))

    def by_difference(goal: Attempt) -> None:
        excess, beyond = a - b, call("lt" if op == "le" else "le", b, a)
        contrary(goal).close(combine, (beyond, le(0, b), squares), excess * (excess + 2 * b) + slack(squares))

    add_up(at.have(plain, by=by_difference), [(ONE, plain)])


def _evidently_nonnegative(at: Attempt, side: Side) -> None:
    if side[1].op == "sqrt" and not at.tries(lambda goal: goal.close(combine, (le(0, side[0]),), side[0] * side[1])):
        _alone(at)
    elif not at.closed:
        at.close(combine, (le(0, side[0]),), side[0] * side[1])


def square_hypothesis(at: Attempt, hypothesis: Expr, pair: tuple[Side, Side]) -> Attempt:
    """0 <= a <= b gives a² <= b², and a == b gives a² == b²."""
    a, b = (c * root for c, root in pair)
    squares, gap = call(hypothesis.op, a**2, b**2), slack(hypothesis)
    if hypothesis.op == "eq":
        at = at.have(squares, by=lambda goal: goal.close(combine, (hypothesis,), -gap * (a + b)))
    else:
        at = at.have(le(0, pair[0][0])).have(le(0, a), by=lambda goal: _evidently_nonnegative(goal, pair[0]))
        at = at.have(squares, by=lambda goal: goal.close(combine, (hypothesis, le(0, a)), gap * (gap + 2 * a)))
    return _with_squares(at, squares, pair).keep(lambda h: h not in (hypothesis, le(0, a)) or is_scalar(h))


def with_squared_premises(at: Attempt) -> Attempt:
    result = at
    for h in vector_premises(at.goal):
        if (pair := sides(at, h)) and (h.op == "eq" or at.shows(le(0, pair[0][0]))):
            plain = call(h.op, *(c * root for c, root in pair))
            factor = 1 if vanishes(slack(plain) - slack(h)) else -1
            isolated = result.have(plain, by=partial(same_as, premise=h, factor=factor))
            result = square_hypothesis(isolated, plain, pair).without(h)
    return result


def with_null_vector(at: Attempt) -> Attempt | None:
    """A premise c·‖u‖² <= 0 has no finite multiplier, so the equation u == 0 takes its place."""
    for h in (h for h in vector_premises(at.goal) if h.op == "le" and is_linear(slack(h))):
        match [(term, -c) for term, c in collected(slack(h)).items() if not vanishes(c)]:
            case [(App("pow", (App("norm", (u,)), _)), c)] if at.shows(lt(0, c)):
                null, rest = at.apply(logic.have, eq(u, ORIGIN))
                contrary(null).close(gram, (), (lt(0, c),), ((c, ne(u, ORIGIN)), (ONE, h)), (), ())
                return rest.without(h)
    return None


def without_denominators(at: Attempt) -> Attempt | None:
    """The goal for the numerator of its slack, if the denominator holds a vector."""
    conclusion = at.goal.conclusion
    ring = Ring([slack(conclusion)])
    top, bottom = ring.quotient(slack(conclusion))
    if all(is_scalar(ring.atoms[i]) for i in occurring(bottom)):
        return None
    for sign in (1, -1):
        above, below = ring.expression(sign * top), ring.expression(sign * bottom)
        if at.shows(lt(0, below), seconds=2, quick=False):
            cleared = call(conclusion.op, 0, above)
            wanted, rest = at.have(lt(0, below)).apply(logic.have, cleared)
            rest.close(combine, (cleared, lt(0, below)), above / below)
            return wanted
    return None


def with_named_steps(at: Attempt) -> Attempt:
    """A step size a/b that depends on the iterates becomes a parameter h, with the linear premise h·b == a."""
    if not any(map(_is_adaptive, subterms(*at.goal.statements, under_binders=True))):
        return at
    at = unfold_terms(at)
    for step in (part for t in subterms(*at.goal.statements) if _is_adaptive(t) for part in subterms(t.args[0])):
        if step.op == "div" and step.sort.is_real and not is_scalar(step.args[1]):
            at = at.have(ne(step.args[1], 0)).have(eq(step * step.args[1], step.args[0]), by=identity)
            return with_named_steps(forget_value(at, step, at.fresh("h")))
    return at


def _is_adaptive(term: Expr) -> bool:
    return (
        term.op == "mul" and term.args[1].sort == VECTOR and not term.args[0].ops.isdisjoint(("norm", "dot", "value"))
    )


def by_gram_entries(at: Attempt) -> None:
    """Express each norm and inner product by those of a basis, which obey Cauchy–Schwarz, and forget the vectors."""
    for h in vector_premises(at.goal):
        if is_vector_relation(h):
            at = at.have(call("lt" if h.op == "ne" else "eq", 0, squared(h.args[0] - h.args[1])))
    measures = [m for m in _measures(at.goal.conclusion, *vector_premises(at.goal)) if m.op != "value"]
    vectors = sorted(dict.fromkeys(u for measure in measures for u in measure.args), key=lambda u: (u.size, repr(u)))
    basis, coordinates = _coordinates(vectors, stationary(at.goal))
    if len(basis) > MAX_BASIS:
        raise Stuck(at.goal)

    def entry(i: int, j: int) -> Expr:
        return squared(basis[i]) if i == j else call("dot", basis[min(i, j)], basis[max(i, j)])

    for measure in measures:
        left, right = coordinates[measure.args[0]], coordinates[measure.args[-1]]
        expanded = total(a * b * entry(i, j) for i, a in enumerate(left) for j, b in enumerate(right))
        if (term := measure**2 if measure.op == "norm" else measure) is not expanded:
            at = at.have(eq(term, expanded), by=by_expansion)
    for u, v in combinations(basis, 2):
        at = at.fact("cauchy-schwarz", u, v)
    as_numbers(at)


def _coordinates(vectors: list[Expr], definitions: list[Expr]) -> tuple[list[Expr], dict[Expr, list[Expr]]]:
    """A basis among the vectors themselves if their coefficients are rational, and else their atoms."""
    ring = Expansion(vectors, definitions)
    quotients = [ring.quotient(u) for u in vectors]
    used = [
        i
        for i, atom in enumerate(ring.atoms)
        if atom.sort == VECTOR and any(i in occurring(top) for top, _ in quotients)
    ]
    columns = [
        [ring.expression(top.derivative(i)) / ring.expression(bottom) for i in used] for top, bottom in quotients
    ]
    if not used or any(c.rational is None for column in columns for c in column):
        return [ring.atoms[i] for i in used], dict(zip(vectors, columns, strict=True))
    rows = echelon([[c.rational or fmpq() for c in row] for row in zip(*columns, strict=True)])
    return [vectors[pivot] for pivot in rows], {
        u: [Num(row.get(j, 0)) for row in rows.values()] for j, u in enumerate(vectors)
    }


def by_expansion(at: Attempt, definitions: tuple[Expr, ...] = (), prover: Prover = Attempt.solve) -> None:
    """An equation of numbers or vectors whose two sides expand alike."""
    a, b = at.goal.conclusion.args

    def refute(goal: Attempt) -> None:
        premise = negate(goal.goal.conclusion)
        for side in contrary(goal).apply(gram, (*stationary(at.goal), *definitions), (), ((ONE, premise),), (), ()):
            prover(side)

    if a.sort == VECTOR:
        refute(at)
    else:
        by_antisymmetry(at.have(le(a, b), by=refute).have(le(b, a), by=refute))
