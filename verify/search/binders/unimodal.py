"""That a function rises up to a point and does not rise after it: by its derivative, or by its forward difference."""

from typing import cast

from symbolic.language.build import conjuncts, forall, interval, le, lt, membership
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.polynomials import Ring, atoms_of
from verify.kernel.rules import calculus, facts, logic
from verify.kernel.rules.extrema import is_optimal
from verify.search.attempt import Attempt
from verify.search.binders.peaks import Peak, Profile
from verify.search.binders.roots import coefficients, quadratic_root
from verify.search.binders.steps import abstractly, forget_value, introduce, once, plausible


def seems_unimodal(profile: Profile, peak: Peak) -> bool:
    at, x, slope = profile.at, profile.x, profile.slope
    return plausible(at, le(0, slope), profile.inside, lt(x, peak.point)) and plausible(
        at,
        le(slope, 0),
        profile.inside,
        membership(x + 1, profile.domain) if x.sort == INT else profile.inside,
        le(peak.point, x),
    )


def with_plain_bases(at: Attempt, profile: Profile, peak: Peak, binder: Bind) -> tuple[Attempt, Profile, Peak]:
    """Name the bases of the powers, and forget all about them but their place relative to 0 and 1."""
    for base in profile.names:
        for statement in (lt(0, base), lt(base, 1), lt(1, base)):
            if plausible(at, statement):
                at = at.have(statement)
    for base, name in profile.names.items():
        at = forget_value(at, base, name)
    plain = [replace(part, profile.names) for part in (binder, peak.point, peak.value)]
    at = at.keep(
        lambda h: (
            h.op not in ("forall", "exists")
            and (h.free <= plain[0].free or (not profile.names and not h.free.isdisjoint(plain[0].free)))
        )
    )
    return (
        at,
        Profile(at, cast(Bind, plain[0])),
        Peak(plain[1], plain[2], peak.factor and replace(peak.factor, profile.names)),
    )


def prove_optimal(at: Attempt, profile: Profile, peak: Peak) -> None:
    """Close the goal that `is_optimal` states."""
    g, x = peak.factor, profile.x
    if (
        g is not None
        and x.sort != INT
        and profile.ends
        and plausible(at, rising := profile.rises_at(g, profile.ends[0]))
    ):
        at = at.have(rising)
    at, profile, peak = with_plain_bases(at, profile, peak, profile.binder)
    once(at, _Climb(profile, peak).prove)


class _Climb:
    def __init__(self, profile: Profile, peak: Peak) -> None:
        self.profile, self.factor, self.point = profile, peak.factor, peak.point
        self.x, self.height = profile.x, profile.height
        self.signs: tuple[Expr, ...] = ()
        self._radicand = forall(self.x, profile.domain, le(0, profile.core))

    def prove(self, at: Attempt) -> None:
        profile, x = self.profile, self.x
        at = self._by_quadratic(at).have(membership(self.point, profile.domain))
        if profile.core is not profile.f:
            at = at.have(
                self._radicand,
                by=lambda at: at.keep(lambda h: self.point not in subterms(h) and h.op != "forall").solve(),
            )
        *_, earlier, everywhere = conjuncts(is_optimal(profile.binder, self.point))
        at = at.have(earlier, by=lambda at: self._compare(introduce(at, x), x, self.point, strict=True))

        def each_point(at: Attempt) -> None:
            before, after = introduce(at, x).apply(logic.cases, lt(x, self.point))
            before = before.then(logic.instantiate, earlier, (x,))
            abstractly(before, before.goal.hypotheses[-1])
            self._compare(after.keep(lambda h: h is not earlier), self.point, x, strict=False)

        at.have(everywhere, by=each_point).solve()

    def _by_quadratic(self, at: Attempt) -> Attempt:
        """If the slope has the sign of a concave quadratic, its sign on each side of the larger root is a fact."""
        g, x, ends = self.factor, self.x, self.profile.ends
        if g is None or not ends or x.sort == INT or [a for a in Ring([g]).atoms if x in a.free] != [x]:
            return at
        match coefficients(g, x):
            case [c, b, a] if quadratic_root(a, b, c) is self.point:
                self.signs = conjuncts(facts.instance("quadratic-changes-sign", (a, b, c, ends[0]))[1])[1:]
                return at.fact("quadratic-changes-sign", a, b, c, ends[0])
        return at

    def _compare(self, at: Attempt, a: Expr, b: Expr, *, strict: bool) -> None:
        """The height rises strictly from a to b; or, if not `strict`, it does not rise."""
        below, height = (lt, self.height) if strict else (le, -self.height)
        gained = below(*(substitute(height, {self.x: end}) for end in (a, b)))
        z = at.fresh("s", self.x.sort)
        if z.sort == INT:
            onward = forall(
                z, interval(a + 1 if strict else a, b), below(gained.args[0], substitute(height, {self.x: z}))
            )
            at = at.have(onward, by=lambda at: self._induct(at, z, height, strict=strict))
            at = at.then(logic.instantiate, onward, (b,))
        else:
            *conditions, slope, at = at.apply(calculus.monotone, z, substitute(height, {self.x: z}), a, b, strict)
            for condition in conditions:
                self._without_quantifiers(condition).solve()
            self._slope(slope, z, strict=strict)
        cores = [substitute(self.profile.core, {self.x: end}) for end in (a, b)]
        signs = [le(0, core) for core in cores] if self.profile.core is not self.profile.f else []
        for end in (a, b) if signs else ():
            at = at.then(logic.instantiate, self._radicand, (end,))
        abstractly(at, gained, *signs, hiding=cores)

    def _induct(self, at: Attempt, z: Var, height: Expr, *, strict: bool) -> None:
        below = lt if strict else le
        base, step = at.apply(logic.induct, z)
        if strict:
            base = introduce(base, z).have(
                below(height, substitute(height, {self.x: self.x + 1})),
                by=lambda at: self._slope(at, self.x, strict=True),
            )
        base.solve()
        so_far, here, there = step.goal.hypotheses[-1], *(substitute(height, {self.x: k}) for k in (z, z + 1))
        step = step.have(
            below(here, there), by=lambda at: self._slope(at.keep(lambda h: h is not so_far), z, strict=strict)
        )
        abstractly(step, so_far, below(here, there), hiding=(so_far.args[0], here, there))

    def _slope(self, at: Attempt, z: Var, *, strict: bool) -> None:
        """The sign of the slope follows from that of its one factor that changes sign."""
        if self.factor is not None:
            g = substitute(self.factor, {self.x: z})
            sign = lt(0, g) if strict else le(g, 0)
            if self.signs:
                at = at.then(logic.instantiate, self.signs[not strict], (z,))
                at = at.have(sign, by=lambda at: abstractly(at, at.goal.hypotheses[-1]))
            elif plausible(at, sign):
                at = at.have(sign, by=lambda at: self._factor_sign(at, z, strict=strict))
            if self.point.args and at.goal.evident(sign):
                at = at.have(membership(z, self.profile.domain), by=lambda at: self._without_quantifiers(at).solve())
                at = at.keep(lambda h: self.point not in subterms(h) and (h.free <= {z, *self.profile.binder.free}))
        self._without_quantifiers(at).solve()

    def _factor_sign(self, at: Attempt, z: Var, *, strict: bool) -> None:
        """By algebra alone, where the signs of the constants are enough."""
        at = self._without_quantifiers(at)
        if self.point.op == "ceil":
            root, known = self.point.args[0], at.goal.hypotheses
            at = at.have(lt(z, root) if strict else le(root, z), by=lambda at: abstractly(at, *known, hiding=[root]))
            at = at.keep(lambda h: self.point not in subterms(h))
        constants = [a for a in atoms_of(*at.goal.conclusion.args) if a.args and a.free and z not in a.free]
        for sign in (s for a in constants for s in (lt(0, a), lt(a, 0)) if plausible(at, s)):
            at = at.have(sign)
        if not constants or not at.tries(lambda at: abstractly(at, *at.goal.hypotheses, hiding=constants), 0.5):
            at.solve()

    def _without_quantifiers(self, at: Attempt) -> Attempt:
        at = at.keep(lambda h: h.op != "forall")
        if self.signs and self.point in subterms(*at.goal.statements):
            at = at.then(logic.name, at.fresh("r"), self.point)
            at = at.keep(lambda h: self.point not in subterms(h))
        return at
