"""Reading a bound at step n: what it measures there, what at the start, and what sets its rate."""

from dataclasses import dataclass
from typing import cast

from symbolic.language.build import product, total
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, Bind, Expr, Num, Var
from verify.kernel.goal import Goal
from verify.kernel.polynomials import Ring, atoms_of
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.sums import ends, split_range
from verify.search.core.attempt import Attempt
from verify.search.estimation.linear import collected, is_linear
from verify.search.estimation.setting import is_scalar
from verify.search.estimation.unrolling import counter, shift
from verify.search.terms.linear import affine, is_power, shifted
from verify.search.terms.rational import tidy, vanishes


def grows_by_one(term: Expr, k: Var) -> bool:
    """Is it a sum to which each step adds one summand at the end?"""
    if not isinstance(term, Bind) or term.op != "sum":
        return False
    first, last = ends(term)
    return first.rational is not None and last.sort.is_real and shift(last, k) is not None


def _next_index(term: Expr) -> Expr:
    return affine(ends(cast(Bind, term))[1] + 1).term


def next_summand(term: Expr) -> Expr:
    return body_at(cast(Bind, term), _next_index(term))


def with_next_summand(at: Attempt, term: Expr, k: Var) -> tuple[Attempt, Expr]:
    """Add the equation that gives a sum at k + 1 by the sum at k."""
    at = at.then(split_range, cast(Bind, shifted(term, k, 1)), (term, _next_index(term)))
    return at, at.goal.hypotheses[-1]


def running_sums(expr: Expr, k: Var) -> list[Expr]:
    return [t for t in subterms(expr) if grows_by_one(t, k)]


def following(expr: Expr, k: Var) -> Expr:
    """One step later, with each sum as the present one and its next summand."""
    return replace(shifted(expr, k, 1), {shifted(s, k, 1): s + next_summand(s) for s in running_sums(expr, k)})


def ratio_of(atom: Expr, k: Var) -> Expr | None:
    """What one step multiplies a power by."""
    if not is_power(atom) or k in atom.args[0].free:
        return None
    slope = tidy(shifted(atom.args[1], k, 1) - atom.args[1]).rational
    return atom.args[0] ** Num(slope) if slope else None


def split_powers(size: Expr, k: Var) -> tuple[Expr, Expr, Expr]:
    """The size as a factor times a product of powers, and the ratio of that product from one step to the next."""
    ring = Ring([size, k])
    sides, powers, ratios = list(ring.quotient(size)), [], []
    for i, atom in enumerate(ring.atoms):
        above, below = (int(side.term_content().degrees()[i]) for side in sides)
        alone = all(side.degrees()[i] == n for side, n in zip(sides, (above, below), strict=True))
        if alone and above != below and (ratio := ratio_of(atom, k)):
            sides[above < below] //= ring.generators[i] ** abs(above - below)
            powers.append(atom ** (above - below))
            ratios.append(ratio ** (above - below))
    return ring.expression(sides[0]) / ring.expression(sides[1]), product(powers), product(ratios)


@dataclass(frozen=True, slots=True)
class Bound:
    """The terms of the slack, with the step called j: a potential is made of these, among others.

    current   what is measured at step j
    sums      the sums over the steps up to j
    weighted  all that varies with j, weighted as the bound weighs it against the `radius`; then as one step earlier
    start     what does not depend on the step, with the same in the premises. The least of n terms is one of these
    clocks    the atoms of the coefficients that grow or shrink with j; `degree` is the highest power of j itself
    power     the geometric part of the rate, which each step multiplies by `ratio`
    fixed     the method depends on the number of steps n, which is then a parameter like any other
    """

    n: Var
    j: Var
    slack: Expr
    current: tuple[Expr, ...]
    sums: tuple[Expr, ...]
    weighted: tuple[Expr, ...]
    radius: Expr
    start: tuple[Expr, ...]
    clocks: tuple[Expr, ...]
    degree: int
    power: Expr
    ratio: Expr
    fixed: bool

    def power_after(self, steps: Expr) -> Expr:
        """The ratio to that power, in the bases that the bound itself has."""
        powers = (p for p in subterms(self.power) if ratio_of(p, self.n))
        exponents = ((p, substitute(p.args[1], {self.n: steps}) - substitute(p.args[1], {self.n: 0})) for p in powers)
        return replace(self.power, {p: p.args[0] ** affine(exponent).term for p, exponent in exponents})


def last_step(goal: Goal) -> Var | None:
    """The n of a bound that is linear in inner products and values, unless it only compares neighbouring steps."""
    conclusion = goal.conclusion
    if conclusion.op != "le" or not is_comparison(conclusion) or not is_linear(slack(conclusion)):
        return None
    if (n := counter(conclusion)) is None:
        return None
    parts = {term: c for term, c in collected(slack(conclusion)).items() if not vanishes(c)}
    starts = (t for t in parts if n not in t.free and (t.op != "value" or t.args[1].op != "variable"))
    return n if any(starts) or any(isinstance(t, Bind) for t in parts) else None


def read_bound(goal: Goal, n: Var, j: Var) -> Bound | None:
    gap = slack(goal.conclusion)
    parts = {term: c for term, c in collected(gap).items() if not vanishes(c)}
    runs = {t: t for t in subterms(gap, under_binders=True) if t.op == "component" and n in t.free}
    fixed = bool(runs) or any(isinstance(h, Bind) and _in_body(h, n) for h in goal.hypotheses)

    def moved(term: Expr) -> Expr:
        if isinstance(term, Bind):
            return Bind(term.op, term.variables, tuple(substitute(end, {n: j}) for end in term.args), term.body)
        return replace(term, {**runs, n: j})

    varying = [t for t in parts if t.op not in ("inf", "sup") and j in moved(t).free]
    sums, current = ([t for t in varying if (t.op == "sum") == wanted] for wanted in (True, False))
    if not all(grows_by_one(moved(s), j) and (fixed or n not in moved(s).free) for s in sums):
        return None
    premises = (h for h in goal.hypotheses if is_comparison(h) and not is_scalar(h) and n not in h.free)
    start = [t for t in (*parts, *(t for h in premises for t in collected(slack(h)))) if t not in varying]
    measure = parts[varying[0]] if varying else ONE
    rates = [split_powers(tidy(c / measure), n) for t, c in sorted(parts.items(), key=lambda part: part[0] is ONE)]
    _, power, ratio = next((rate for rate in rates if rate[1] is not ONE), (ONE, ONE, ONE))
    atoms = [] if fixed or power is not ONE else [a for a in atoms_of(*parts.values()) if n in a.free and a is not n]
    ring = Ring([n, *parts.values()])
    degree = max(int(side.degrees()[0]) for c in parts.values() for side in ring.quotient(c / measure))
    now, summed = (tuple(dict.fromkeys(map(moved, terms))) for terms in (current, sums))
    clocks = tuple(substitute(atom, {n: j}) for atom in atoms)
    radii = sorted(
        (t for t in parts if t not in varying and n not in t.free),
        key=lambda t: (t.op != "pow", "at" not in t.ops, t is not ONE),
    )
    scale = -parts[sums[0]] if sums else parts[radii[0]] if radii else None
    weights = {t: tidy(-c / scale) for t, c in parts.items() if scale and not fixed and power is ONE}
    radius = total(-w * t for t, w in weights.items() if t not in varying and n not in w.free)
    growing = [(w, moved(t) if t in varying else t) for t, w in weights.items() if t in varying or n in w.free]
    weighted = tuple(total(tidy(substitute(w, {n: k})) * t for w, t in growing) for k in (j, j - 1) if growing)
    start = list(dict.fromkeys(start))
    return Bound(n, j, gap, now, summed, weighted, radius, tuple(start), clocks, degree, power, ratio, fixed)


def _in_body(statement: Bind, n: Var) -> bool:
    body = statement.body
    return _in_body(body, n) if isinstance(body, Bind) else n in body.free.difference(statement.variables)
