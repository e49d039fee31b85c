"""Performance estimation with an exact answer: a goal that is linear in inner products and function values.

The goal's negation, the other premises and the interpolation inequalities are given multipliers such that their sum,
with a sum of squares, is identically zero. The rule `gram` checks that.

Reference: Drori and Teboulle, Performance of first-order methods for smooth convex minimization: a novel approach,
Mathematical Programming 145 (2014).
"""

from collections.abc import Sequence
from operator import sub

from symbolic.language.build import le, lt, negate
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, Expr
from verify.kernel.expansion import reachable
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.vectors import Pair, Square, Weighted, gram, interpolation, weighted_slack
from verify.search.attempt import Attempt, Stuck
from verify.search.functions.forms import Forms, scalar_bounds
from verify.search.functions.identity import Identity, highest, solved
from verify.search.functions.semidefinite import Cone
from verify.search.functions.setting import Link, Setting, is_vector_relation, unit_of, vector_premises
from verify.search.functions.signs import Factors, contrary, positive
from verify.search.functions.unrolling import Unrolling

MAX_AXES = 3
_FEW_LINKS = 20


def estimate(at: Attempt, unrolling: Unrolling | None = None, effort: int = 2) -> None:
    """`effort` is how far the degrees of the multipliers may be raised. Raises `Unbounded`, as `Forms` does."""
    premises = _premises(contrary(at.aside(at.goal.conclusion)))
    terms = [weighted_slack(weight, premise) for weight, premise in premises]
    setting = Setting(at.goal.assuming(negate(at.goal.conclusion)), terms, unrolling)
    every = setting.links(terms)
    choices = [every] if len(every) <= _FEW_LINKS else [setting.links(terms, 1), every]
    if not any(h.args[0].args[1] in t.free for h in setting.definitions[:1] for t in terms):
        choices.insert(0, _without_centres(every, setting))
    problems: dict[int, Estimate] = {}
    for raised in range(effort + 1):
        for n, links in enumerate(choices):
            if n == 0 or links != choices[n - 1]:
                problem = problems[n] = problems.get(n) or Estimate(at, setting, premises, links)
                if (raised == 0 or 0 < len(problem.forms.axes) <= MAX_AXES) and problem.proves(raised, unrolling):
                    return
    raise Stuck(at.goal)


def _without_centres(links: list[Link], setting: Setting) -> list[Link]:
    centres = {h.args[0].args[1] for h in setting.definitions if h.args[0].op == "grad"}
    return [link for link in links if centres.isdisjoint(link[1:])]


def _premises(at: Attempt) -> list[Weighted]:
    """An equation of vectors counts once for each vector that it can be multiplied by."""
    premises: list[Weighted] = []
    found = vector_premises(at.goal)
    for h in found:
        if h.op == "eq" and is_vector_relation(h):
            nodes = reachable(side for premise in found for side in premise.args)
            premises += ((v, h) for v in nodes if v.sort == VECTOR and v.op in ("variable", "grad"))
        else:
            premises.append((ONE, h))
    return premises


class Estimate:
    def __init__(self, at: Attempt, setting: Setting, premises: Sequence[Weighted], links: Sequence[Link]) -> None:
        self.at, self.setting, self.links = at, setting, links
        terms = [weighted_slack(weight, premise) for weight, premise in premises]
        between = [[slack(interpolation(*link))] for link in links]
        self.forms = Forms(at.goal, setting.ring, [*between, *([term] for term in terms)], unit_of(at.goal))
        self.premises = list(premises)
        if any(self.forms.is_number(key) for (form,) in self.forms.groups for key, _ in form.coefficients):
            self.premises += ((ONE, h) for h in self._bounds_on_numbers(terms))
            terms = [weighted_slack(weight, premise) for weight, premise in self.premises]
            self.forms = Forms(at.goal, setting.ring, [*between, *([term] for term in terms)], unit_of(at.goal))
        self.basis = self.forms.basis(form for (form,) in self.forms.groups)

    def _bounds_on_numbers(self, terms: Sequence[Expr]) -> list[Expr]:
        """What is known of the numbers that stand alone in the premises, as a tolerance or a radius does."""
        alone = set(self.forms.numbers)
        squares = (t for t in subterms(*terms) if t.op == "pow" and t.args[0] in alone and t.args[1].rational == 2)
        bounds = (h for h in scalar_bounds(self.at.goal.assuming(negate(self.at.goal.conclusion))) if not alone.isdisjoint(subterms(h)))
        return [lt(0, 1), *bounds, *(le(0, square) for square in squares)]

    def proves(self, raised: int, unrolling: Unrolling | None) -> bool:
        forms, cone = [form for (form,) in self.forms.groups], Cone()
        degrees = tuple(d + raised for d in highest(form.degrees for form in forms))
        identity = Identity(cone, self.basis, degrees)
        kinds = ["le"] * len(self.links) + [premise.op for _, premise in self.premises]
        unknowns = [identity.weigh(form, signed=kind == "eq") for form, kind in zip(forms, kinds, strict=True)]
        identity.close()
        strict = [n for n, kind in enumerate(kinds) if kind in ("lt", "ne")]
        point = cone.interior_point([j for n in strict for j in unknowns[n].values()], self.at)
        if point is None:
            return False
        factors = Factors(self.forms)
        multipliers = [
            self.forms.homogeneous(solved(unknown, point), tuple(map(sub, degrees, form.degrees)))
            for form, unknown in zip(forms, unknowns, strict=True)
        ]
        weights = [ZERO if m is ZERO else m * factors.of(form.ratio) for m, form in zip(multipliers, forms, strict=True)]
        pairs = [(weight, *link) for weight, link in zip(weights, self.links, strict=False) if weight is not ZERO]
        own = zip(weights[len(self.links) :], self.premises, strict=True)
        weighted = [(weight * factor, premise) for weight, (factor, premise) in own if weight is not ZERO]
        squares = list(identity.squares(self.forms, point))
        if self.forms.constants:
            if self.forms.axes:
                return False
            squares = self._remainder(weighted, pairs)
        leading = next(multipliers[n] for n in strict if multipliers[n] is not ZERO)
        sides = [side for pair in self.forms.sides() for side in pair if side.rational is None]
        at = positive(self.at, factors.found)
        if not at.shows(lt(0, leading), seconds=1):
            at = positive(at, sides)
        signs = (*(lt(0, p) for p in (*factors.found, leading)), *(le(0, side) for side in sides))
        for side in contrary(at).apply(gram, self.setting.definitions, signs, tuple(weighted), tuple(pairs), tuple(squares)):
            (unrolling.prove if unrolling else Attempt.solve)(side)
        return True

    def _remainder(self, weighted: Sequence[Weighted], pairs: Sequence[Pair]) -> list[Square]:
        """The exact matrix that cancels the weighted premises, where the search had only rounded constants."""
        premises = [*weighted, *((weight, interpolation(*link)) for weight, *link in pairs)]
        entries = self.forms.entries(-sum((weighted_slack(*premise) for premise in premises), ZERO))
        Q = [[entries.get((min(i, j), max(i, j)), ZERO) / (1 if i == j else 2) for j in self.basis] for i in self.basis]
        return [(ONE, tuple(self.basis.values()), tuple(map(tuple, Q)))]
