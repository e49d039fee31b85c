"""Where the complex roots of a real polynomial lie, by the tests of Routh and Hurwitz and of Schur and Cohn."""

from functools import partial
from typing import cast

from symbolic.language.build import FALSE, disjuncts, eq, lt, negate, normal
from symbolic.language.sorts import COMPLEX
from symbolic.language.traversal import body_at
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.rules import facts, logic, spectra
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.spectra import Coefficients, Region
from verify.search.core.attempt import Attempt
from verify.search.matrices.polynomials import in_powers_of
from verify.search.matrices.preparation import without_radicals
from verify.search.polynomial.equations import equations
from verify.search.terms.rational import same_as, tidy

REGIONS: dict[str, Region] = {"abs": "disc", "re": "half-plane"}


def by_stability(at: Attempt) -> None:
    """A bound on a root follows from the test. So does `<= c`: else the test holds at the root's own size."""
    parts = disjuncts(at.goal.conclusion)
    conclusion = next((part for part in parts if part.op in ("lt", "le") and _measured(part.args[0])), None)
    if conclusion is None or not (z := _measured(size := conclusion.args[0])):
        return
    at = at.then(logic.suppose, conclusion) if len(parts) > 1 else at
    c = conclusion.args[1]
    for equation in at.goal.hypotheses:
        if z not in c.free and (p := _polynomial(at, equation, z)):
            rest = at
            if conclusion.op == "le":
                c = at.fresh("r")
                rest = at.then(logic.suppose, FALSE).then(logic.name, c, size)
            statement = spectra.all_roots(p, REGIONS[size.op], c)
            rest = rest.have(statement, partial(_by_test, z, p, REGIONS[size.op], c))
            *premises, rest = rest.apply(logic.instantiate, statement, (z,))
            for premise in premises:
                same_as(
                    premise.without(statement),
                    equation,
                    tidy(slack(premise.goal.conclusion) / slack(equation)),
                )
            rest.without(statement).solve()
            return


def by_complex_quadratic(at: Attempt) -> None:
    """The test in the coefficients alone has two real variables fewer than the claim about a root."""
    conclusion = at.goal.conclusion
    if conclusion.op not in ("lt", "le") or conclusion.args[0].op != "abs" or not (z := _measured(conclusion.args[0])):
        return
    for equation in equations(at):
        p = in_powers_of(slack(equation), z) or ()
        if len(p) == 3 and not all(a.sort.is_real for a in p) and all(z not in a.free for a in p):
            b, c = tidy(p[1] / p[0]), tidy(p[2] / p[0])
            at = at.have(eq(z**2 + b * z + c, 0), partial(same_as, premise=equation, factor=1 / p[0]))
            *premises, rest = at.apply(facts.fact, f"schur-cohn-{conclusion.op}", (z, b, c, conclusion.args[1]))
            for premise in premises:
                premise.keep(lambda h: z not in h.free).solve()
            rest.solve()
            return


def _by_test(z: Var, p: Coefficients, region: Region, c: Expr, at: Attempt) -> None:
    without_radicals(_tested(at.keep(lambda h: z not in h.free), p, region, c)).solve()


def _tested(at: Attempt, p: Coefficients, region: Region, c: Expr) -> Attempt:
    at = at.then(spectra.stability, p, region, c)
    return at.rewrite(spectra.all_roots(p, region, c), normal(spectra.roots_inside(p, region, c)))


def by_stable_roots(at: Attempt) -> None:
    """A polynomial passes the test if its roots are given to be inside, or if none is to be found outside."""
    denied = at.goal.conclusion.op == "exists"
    for given in [negate(at.goal.conclusion)] if denied else at.goal.hypotheses:
        if not isinstance(given, Bind) or given.op != "forall" or (z := given.variables[0]).sort != COMPLEX:
            continue
        body = given.body
        parts = (negate(body.args[0]), body.args[1]) if body.op == "implies" else disjuncts(body)
        for unequal, bound in (parts, parts[::-1]) if len(parts) == 2 else ():
            size, c = bound.args if bound.op == "lt" else (z, z)
            if _measured(size) is z and z not in c.free and (p := _polynomial(at, negate(unequal), z)):
                rest = at.then(logic.suppose, FALSE) if denied else at
                rest = rest.have(spectra.all_roots(p, REGIONS[size.op], c), partial(_by_instance, given))
                _tested(rest, p, REGIONS[size.op], c).without(given).solve()
                return


def _by_instance(given: Expr, at: Attempt) -> None:
    z = at.fresh("z", COMPLEX)
    claim = body_at(cast(Bind, at.goal.conclusion), z)
    at = at.then(logic.fix, z).then(logic.suppose, claim.args[1]).then(logic.instantiate, given, (z,))
    at.without(given).solve()


def _measured(size: Expr) -> Var | None:
    z = size.args[0] if size.op in REGIONS else None
    return z if isinstance(z, Var) and z.sort == COMPLEX else None


def _polynomial(at: Attempt, equation: Expr, z: Var) -> Coefficients | None:
    """The equation's polynomial, with a positive leading coefficient."""
    if equation.op != "eq" or z not in equation.free or not is_comparison(equation):
        return None
    p = in_powers_of(slack(equation), z)
    if not p or len(p) < 2 or any(z in a.free or not a.sort.is_real for a in p):
        return None
    return next((q for q in (p, tuple(-a for a in p)) if at.shows(lt(0, q[0]))), None)
