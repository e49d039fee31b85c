"""Norms that are not squared, roots, and products of unknowns.

A norm is an unknown r with r² = ⟨u, u⟩. Bounds that are linear in norms need the triangle inequality, which comes from
a unit vector along u; the others need the inequality of Cauchy and Schwarz, and products of the linear facts.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations, combinations_with_replacement

from symbolic.language.build import FALSE, call, le, lt, negate, product
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import fresh
from symbolic.language.tree import ONE, App, Expr, Num
from verify.kernel.rules import facts as table
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.weighing import weigh
from verify.numeric.floats import Array
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact, close_by
from verify.search.estimation.lines.combination import column_of
from verify.search.estimation.lines.forms import Forms
from verify.search.estimation.lines.program import Column
from verify.search.estimation.sources import scaled_length
from verify.search.estimation.terms import is_measure
from verify.search.terms.linear import factors

MOST_LENGTHS, MOST_FACTORS = 9, 24


def is_length(atom: Expr) -> bool:
    return atom.op == "norm" and is_measure(atom)


def identities(atoms: Iterable[Expr], scope: int) -> Iterator[Column]:
    """What ties a root, a norm, or an inner product that is a parameter, to the unknowns that it is made of."""
    for atom in atoms:
        if atom.op == "sqrt" or is_length(atom):
            square = atom.args[0] if atom.op == "sqrt" else atom**2
            yield Column(((scope, App("mul", (atom, atom)) - square),), "eq", cost=0.1)
        elif is_measure(atom):  # only in a divisor is an inner product read as a parameter
            yield from (Column(((scope, 1 / (1 / t) - t),), "eq", cost=0.1) for t in (atom, atom**2))


def from_squares(at: Attempt, squares: Expr, weight: Expr = ONE) -> None:
    """a <= b, since `weight` times the slack of `squares` is b² − a², and b is a norm or 1 times a factor >= 0."""
    denial, (factor, length) = negate(at.goal.conclusion), scaled_length(at.goal.conclusion.args[1]) or (ONE, ONE)
    weighted = (slack(denial) + 2 * (factor * length), denial), (weight, squares)
    close_by(at.then(logic.suppose, FALSE), weigh, ((), (denial, le(0, factor), lt(0, weight)), weighted, ()))


def roots(known: Known, facts: Iterable[Fact]) -> Iterator[Fact]:
    """‖u‖ <= c·‖v‖ from its square."""
    for fact in facts:
        small, large = (scaled_length(side, 2) for side in fact.statement.args)
        if fact.statement.op == "le" and small and large and small[1] is not ONE and fact.rule != "have":
            constant, powers = factors(large[0] / small[0])
            outside = product(f ** (n // 2) for f, n in powers if n // 2)
            inside = product((Num(constant), *(f for f, n in powers if n % 2)))
            factor = outside * (
                Num(constant.p.isqrt()) / Num(constant.q.isqrt()) if _is_square(inside) else call("sqrt", inside)
            )
            if constant > 0 and known.is_sure(lt(0, small[0])) and known.is_sure(le(0, factor)):
                proof = partial(from_squares, squares=fact.statement, weight=1 / small[0])
                yield known.lemma(le(small[1], factor * large[1]), proof, [fact])


def _is_square(term: Expr) -> bool:
    return term.rational is not None and term.rational > 0 and (term.rational.p * term.rational.q).is_square()


def contractions(known: Known, by: Prover) -> Iterator[Fact]:
    """Projections, proximal maps and resolvents do not expand; a projection fixes the points of its set."""
    for op in ("proj", "prox", "resolvent"):
        for p, q in combinations(known.by_operation[op], 2):
            if all(known.terms.key(a) == known.terms.key(b) for a, b in zip(p.args[::2], q.args[::2], strict=True)):
                yield known.lemma(le(call("norm", p - q), call("norm", p.args[1] - q.args[1])), by)
    members = [fact for fact in known.found.values() if fact.statement.op == "contains"]
    for p in known.by_operation["proj"]:
        for fact in members:
            C, z = fact.statement.args
            if C is p.args[0] and known.terms.key(z) != known.terms.key(p):
                yield known.lemma(le(call("norm", p - z), call("norm", p.args[1] - z)), by, [fact])


def triangles(known: Known, lengths: Sequence[Expr]) -> Iterator[Fact]:
    """For each u, a w with ⟨u, w⟩ = ‖u‖ and |⟨v, w⟩| <= ‖v‖ for each v."""
    for length in lengths if len(lengths) > 1 else ():
        w = fresh("w", (*known.at.goal.free, *known.origins), VECTOR)
        (exists,) = known.derive(table.fact, "dual-norm", length.args)
        attained, bound = known.derive(logic.obtain, exists.statement, w, parent=exists)
        known.origins[w] = attained
        yield attained
        for other in lengths:
            if other is not length:
                yield from known.derive(logic.instantiate, bound.statement, other.args, parent=bound)


def cauchy_schwarz(known: Known, lengths: Sequence[Expr]) -> Iterator[Fact]:
    for u, v in combinations(lengths, 2):
        yield from known.derive(table.fact, "cauchy-schwarz", (u.args[0], v.args[0]))


def products(columns: Sequence[Column], forms: Forms[Array], scope: int) -> Iterator[Column]:
    """Of two facts that are linear in the unknown numbers, each with one that occurs in a product."""
    own = [(column, forms.of(term)) for column in columns for where, term in column.parts if where == scope]
    multiplied = {x for _, form in own for monomial in form if len(monomial) > 1 for x in monomial}
    linear = [
        column.facts[0]
        for column, form in own
        if len(column.facts) == 1
        and any(m and m[0] in multiplied for m in form)
        and all(not m or (len(m) == 1 and m[0] in multiplied) for m, c in form.items() if abs(c).max() > 1e-10)
    ]
    for pair in combinations_with_replacement(linear[:MOST_FACTORS], 2):
        yield column_of(*pair, scope=scope, cost=2)
