"""Reading a bound for all k as a rate: what is measured at step k, what at the start, and how their ratio decays."""

from dataclasses import dataclass

from symbolic.language.build import call, total
from symbolic.language.traversal import replace, substitute
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.polynomials import Ring
from verify.kernel.rules.arithmetic import slack
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.linear import collected, sign_of, summands
from verify.search.estimation.potentials.bound import grows_by_one, next_summand, ratio_of, split_powers
from verify.search.estimation.setting import unit_of
from verify.search.estimation.unrolling import stationary
from verify.search.terms.linear import shifted
from verify.search.terms.rational import tidy


@dataclass(frozen=True, slots=True)
class Clock:
    """What grows with the steps and sets the rate: k, a sum of step sizes, a term of a sequence, or a power.

    The rate has this `degree` in `time`, which is `atom` or its reciprocal. One step turns the atom into `successor`.
    """

    time: Expr
    degree: int
    atom: Expr
    successor: Expr


@dataclass(frozen=True, slots=True)
class Rate:
    """`weight` times the goal's slack is factor·(power·initial − running) − current.

    Each step multiplies `power` by `ratio`, and adds `increment` to `running`, which holds the sums over the steps.
    `current` and `initial` are free of the scale.
    """

    k: Var
    weight: Expr
    current: Expr
    initial: Expr
    factor: Expr
    clock: Clock
    power: Expr
    ratio: Expr
    running: Expr
    increment: Expr

    @property
    def watched(self) -> Expr:
        """Every term of the run that the bound measures about step k."""
        return self.current + self.increment

    def following(self, term: Expr) -> Expr:
        """The term one step later, with the clock still in terms of its atom."""
        atom, held = self.clock.atom, Var("#clock")
        if atom.op in ("variable", "at"):
            return shifted(term, self.k, 1)
        return substitute(shifted(replace(term, {atom: held}), self.k, 1), {held: self.clock.successor})


def read_rate(at: Attempt, k: Var) -> Rate | None:
    minima = {h.args[0].args[0]: call("value", *h.args[0].args) for h in stationary(at.goal)}
    parts = [
        (c, term - minima[term.args[0]] if term.op == "value" and term.args[0] in minima else term)
        for term, c in collected(slack(at.goal.conclusion)).items()
        if term not in minima.values()
    ]
    sums = [(c, term) for c, term in parts if term.op == "sum" and k in term.free]
    now, before = ([p for p in parts if p not in sums and (k in p[1].free) == wanted] for wanted in (True, False))
    if not (now or sums) or not before:
        return None
    before.sort(key=lambda part: part[1].op != "pow")  # the weight of a distance seldom vanishes
    current, initial = (total(tidy(c / group[0][0]) * term for c, term in group) for group in (now, before))
    if k in initial.free:
        return None
    leading = (now or sums)[0]
    first, second = (sign_of(at, c) / unit_of(at.goal) ** _degree(term) for c, term in (leading, before[0]))
    first = tidy(-first)
    weight = tidy(first / -leading[0])
    factor, power, ratio = split_powers(weight * before[0][0] / second, k)
    current, initial = first * current if now else ZERO, second * initial
    if sums and power is not ONE:
        return None
    rest = initial - (current + weight * slack(at.goal.conclusion)) / factor if sums else ZERO
    return Rate(k, weight, current, initial, factor, _clock(at, factor, k), power, ratio, *_running(at, rest, k))


def _running(at: Attempt, rest: Expr, k: Var) -> tuple[Expr, Expr]:
    """Sums with constant weights and a multiple of the least value; and what one more step adds to them."""
    parts = {term: tidy(c) for term, c in collected(rest).items() if tidy(c) is not ZERO}
    increments = []
    for term, c in parts.items():
        if k not in term.free:
            increments.append(tidy(shifted(c, k, 1) - c) * term)
        elif k not in c.free and grows_by_one(term, k):
            increments.append(c * next_summand(term))
        else:
            raise Stuck(at.goal)
    return total(c * term for term, c in parts.items()), total(increments)


def _degree(term: Expr) -> int:
    """Of an inner product, a value or a sum of such, in the scale of f."""
    if term.op == "sum":
        return _degree(next(summands(term.children[-1]))[1])
    if term is ONE or term.op not in ("dot", "pow"):
        return int(term is not ONE)
    vectors = term.args if term.op == "dot" else term.args[0].args * 2
    return sum(all(part.op == "grad" for _, part in summands(u)) for u in vectors)


def _clock(at: Attempt, factor: Expr, k: Var) -> Clock:
    ring = Ring([factor, k])
    sides = ring.quotient(factor)
    degrees = {
        atom: max(int(side.degrees()[i]) for side in sides) for i, atom in enumerate(ring.atoms) if k in atom.free
    }
    match [atom for atom in degrees if atom is not k and degrees[atom]]:
        case []:
            return Clock(k, degrees[k], k, k + 1)
        case [atom] if atom.op == "at":
            return Clock(atom, degrees[atom], atom, shifted(atom, k, 1))
        case [atom] if grows_by_one(atom, k):
            return Clock(atom, degrees[atom], atom, atom + next_summand(atom))
        case [atom] if ratio := ratio_of(atom, k):
            return Clock(1 / atom if sign_of(at, ratio - 1) is not ONE else atom, degrees[atom], atom, ratio * atom)
    raise Stuck(at.goal)
