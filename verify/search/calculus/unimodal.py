"""That a function rises up to a point and does not rise after it: by its derivative, or by its forward difference.

Where the slope is a positive multiple of a factor g that changes sign at the peak, that is shown for the whole
domain, and then only the sign of g is needed.
"""

from functools import partial
from typing import cast

from symbolic.language.build import all_of, call, conjuncts, eq, forall, interval, le, lt, membership
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.polynomials import Ring
from verify.kernel.rules import calculus, facts, logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.kernel.rules.definitions import unfold
from verify.kernel.rules.extrema import is_optimal
from verify.search.calculus.peaks import Peak, Profile
from verify.search.core.attempt import QUICK_SECONDS, Attempt
from verify.search.logic.moves import abstractly, introduce, with_instance, with_roots
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import coefficients, forget_value, tidy
from verify.search.terms.roots import independent, quadratic_root


def seems_unimodal(profile: Profile, peak: Peak) -> bool:
    at, x, slope = profile.at, profile.x, profile.slope
    before, after = lt(x, peak.point), le(peak.point, x)
    return seems_true(at, le(0, slope), profile.inside, before) and seems_true(at, le(slope, 0), profile.steps, after)


def with_known_bases(at: Attempt, profile: Profile) -> Attempt:
    """Add the side of 0 and of 1 on which the base of each power lies, and so the sign of its logarithm."""
    for base in profile.bases:
        if seems_true(at, lt(0, base)):
            at = at.have(lt(0, base))
            for side in (side for side in (1, -1) if seems_true(at, lt(*(base, ONE)[::side]))):
                at = at.have(lt(*(base, ONE)[::side]))
                if profile.x.sort != INT:
                    at = at.have(lt(*(call("log", base), ZERO)[::side]), by=partial(_by_tangents, base=base))
    return at


def _by_tangents(at: Attempt, base: Expr) -> None:
    at = at.keep(lambda h: h.op == "lt" and base in h.args and h.args[h.args[0] is base].rational is not None)
    at = at.fact("log-tangent", base)
    abstractly(at, *at.goal.hypotheses, hiding=[call("log", base), base])


def prove_optimal(at: Attempt, profile: Profile, peak: Peak) -> None:
    """Close the goal that `is_optimal` states. Of a base that is a long term, only its side of 0 and 1 is kept."""
    g, ends, names = peak.factor, profile.ends, profile.names
    if g is not None and ends and profile.x.sort != INT and seems_true(at, rising := profile.rises_at(g, ends[0])):
        at = at.have(rising)
    for base, name in names.items():
        at = forget_value(at, base, name)
    binder = cast(Bind, replace(profile.binder, names))
    at = at.keep(lambda h: h.op != "forall" and (h.free <= binder.free or bool(not names and h.free & binder.free)))
    at.remembering(_Climb(Profile(at, binder), replace(peak.point, names), g and replace(g, names), profile.x).prove)


class _Climb:
    def __init__(self, profile: Profile, point: Expr, factor: Expr | None, was: Var) -> None:
        self.profile, self.point, self.x = profile, point, profile.x
        self.g = factor and substitute(factor, {was: profile.x})
        self.given = profile.at.goal.hypotheses
        self.radicand = forall(self.x, profile.domain, le(0, profile.core))
        self.factorisation: Expr | None = None
        self.signs: tuple[Expr, ...] = ()

    def prove(self, at: Attempt) -> None:
        profile, x = self.profile, self.x
        if profile.core is not profile.f:
            at = at.have(self.radicand)
        at = self._with_quadratic_signs(self._with_factorisation(at))
        at = at.have(membership(self.point, profile.domain), by=self._by_order)
        *_, earlier, everywhere = conjuncts(is_optimal(profile.binder, self.point))
        at = at.have(earlier, by=lambda at: self._compare(introduce(at, x), x, self.point, strict=True))

        def each_point(at: Attempt) -> None:
            before, after = introduce(at, x).apply(logic.cases, lt(x, self.point))
            before = before.then(logic.instantiate, earlier, (x,))
            before.close(combine, before.goal.hypotheses[-1:], slack(before.goal.hypotheses[-1]))
            self._compare(after.without(earlier), self.point, x, strict=False)

        at.have(everywhere, by=each_point).close(logic.split)

    def _with_factorisation(self, at: Attempt) -> Attempt:
        if self.g is None:
            return at
        profile, slope = self.profile, self.profile.slope
        multiple = tidy(independent(slope) / self.g)
        positive = lt(0, multiple)
        if not seems_true(at, positive, profile.steps) or not seems_true(
            at, eq(slope, multiple * self.g), profile.steps
        ):
            return at
        low, high = profile.domain.args
        domain = interval(low, high, "()") if self.x.sort != INT else profile.domain
        statement = forall(self.x, domain, all_of(positive, eq(slope, multiple * self.g)))
        proof, rest = at.apply(logic.have, statement)
        if not self._plainly(proof).tries(Attempt.solve, 0.5):
            return at
        self.factorisation = statement
        return rest

    def _with_quadratic_signs(self, at: Attempt) -> Attempt:
        """If g is a concave quadratic, its sign on each side of the larger root is a fact."""
        g, x, ends = self.g, self.x, self.profile.ends
        if g is None or not ends or x.sort == INT or [a for a in Ring([g]).atoms if x in a.free] != [x]:
            return at
        match coefficients(g, x):
            case [c, b, a] if quadratic_root(a, b, c) is self.point:
                self.signs = conjuncts(facts.instance("quadratic-changes-sign", (a, b, c, ends[0]))[1])[1:]
                *premises, at = at.apply(facts.fact, "quadratic-changes-sign", (a, b, c, ends[0]))
                for premise in premises:
                    self._plainly(premise).solve()
        return at

    def _compare(self, at: Attempt, a: Expr, b: Expr, *, strict: bool) -> None:
        """The height rises strictly from a to b; or, if not `strict`, it does not rise."""
        profile, below = self.profile, lt if strict else le
        height = profile.height if strict else -profile.height
        z = at.fresh("s", self.x.sort)
        at_a, at_b, at_z = (substitute(height, {self.x: place}) for place in (a, b, z))
        if z.sort == INT:
            onward = forall(z, interval(a + 1 if strict else a, b), below(at_a, at_z))
            at = at.have(onward, by=lambda at: self._induct(at, z, height, strict=strict))
            at = self._instance(at, onward, b)
        else:
            *conditions, slope, at = at.apply(calculus.monotone, z, at_z, a, b, strict)
            for condition in conditions:
                self._in_domain(condition, z).solve()
            self._slope(slope, z, strict=strict)
        cores = [substitute(profile.core, {self.x: place}) for place in (a, b)]
        order = cores if (profile.height is profile.core) == strict else cores[::-1]
        at = at.have(below(*order), by=lambda at: at.close(combine, (below(at_a, at_b),), slack(below(at_a, at_b))))
        if profile.core is not profile.f:
            at = self._instance(at, self.radicand, (a, b)[order is not cores])
            at = with_roots(at, order[0], order[1], strict=strict)
        at.solve()

    def _induct(self, at: Attempt, z: Var, height: Expr, *, strict: bool) -> None:
        below = lt if strict else le
        base, step = at.apply(logic.induct, z)
        base = introduce(base, z)
        self._slope(base, self.x, strict=True) if strict else base.close(combine, (), ZERO)
        so_far, next_step = step.goal.hypotheses[-1], below(*(substitute(height, {self.x: k}) for k in (z, z + 1)))
        step = step.have(next_step, by=lambda at: self._slope(at.without(so_far), z, strict=strict))
        step.close(combine, (so_far, next_step), slack(so_far) + slack(next_step))

    def _slope(self, at: Attempt, z: Var, *, strict: bool) -> None:
        if self.g is None or self.factorisation is None:
            self._unquantified(at).solve()
            return
        g = substitute(self.g, {self.x: z})
        sign = lt(0, g) if strict else le(g, 0)
        at = at.have(sign, by=lambda at: self._sign_of_factor(at, z, g, strict=strict))
        at = self._instance(at, self.factorisation, z)
        positive, equation = conjuncts(body_at(cast(Bind, self.factorisation), z))
        form = slack(positive) * slack(sign)
        at.close(combine, (positive, sign, equation), form + slack(equation) if strict else form - slack(equation))

    def _sign_of_factor(self, at: Attempt, z: Var, g: Expr, *, strict: bool) -> None:
        if self.signs:
            at = self._instance(at, self.signs[not strict], z)
            at.close(combine, at.goal.hypotheses[-1:], slack(at.goal.hypotheses[-1]))
            return
        root = self.point.args[0] if self.point.op == "ceil" else self.point
        if z not in (weight := tidy(g / (root - z))).free and seems_true(at, lt(0, weight)):
            side = lt(z, root) if strict else le(root, z)
            at = at.have(side, by=self._by_order).have(lt(0, weight), by=lambda at: self._plainly(at).solve())
            for divisor in at.apply(combine, (side, lt(0, weight)), slack(side) * weight):
                self._plainly(divisor).solve()
        else:
            self._unquantified(at).solve()

    def _instance(self, at: Attempt, hypothesis: Expr, value: Expr) -> Attempt:
        return with_instance(at, hypothesis, value, by=self._by_order)

    def _by_order(self, at: Attempt) -> None:
        """Close a comparison among the variables, the ends and the peak; if possible, whatever the peak's formula."""
        at, point = self._unquantified(at), self.point
        hidden = point.args[0] if point.op == "ceil" else point
        if point.op == "ceil":
            at = at.then(unfold, point)
        order = [h for h in at.goal.hypotheses if h.size <= 2 * point.size + 4]
        with at.search.limited(QUICK_SECONDS, quick=True):
            if at.tries(lambda at: abstractly(at, *order, hiding=[hidden])):
                return
        at.solve()

    def _in_domain(self, at: Attempt, z: Var) -> Attempt:
        """Know of z only that it lies in the domain, if that is enough to look at."""
        if self.point in subterms(at.goal.conclusion):
            return self._unquantified(at)
        inside = conjuncts(membership(z, self.profile.domain)) if z in at.goal.free else ()
        return at.have(all_of(*inside), by=self._by_order).keep(
            lambda h: h in self.given or h in inside or (h.free <= {z, self.x} and h.op != "forall")
        )

    def _plainly(self, at: Attempt) -> Attempt:
        return at.keep(lambda h: h in self.given)

    def _unquantified(self, at: Attempt) -> Attempt:
        return at.keep(lambda h: h.op != "forall")
