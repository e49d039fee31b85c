"""A long product in terms that have an expansion: as factorials, or as the exponential of a sum."""

from flint import fmpq

from symbolic.language.build import OO, call, eq, le, product
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh, substitute
from symbolic.language.tree import Bind, Expr, Num, Var
from verify.kernel.rules.sums import ends
from verify.search.asymptotics.asymptote import Asymptote, Bounds
from verify.search.core.attempt import Attempt, Stuck
from verify.search.induction.principle import induction
from verify.search.logic.moves import with_instance
from verify.search.terms.linear import affine, factors
from verify.search.terms.rational import coefficients


def product_bounds(whole: Bind, outer: Asymptote) -> Bounds:
    (first, last), x = ends(whole), outer.x
    i = fresh("i", (*outer.at.goal.free, *whole.free), INT)
    f = body_at(whole, i)
    if last is OO or x.sort != INT or x in f.free or first.rational is None:
        raise Stuck(outer.at.goal)
    value = _by_factorials(f, i, first, last) or call("exp", Bind("sum", (i,), whole.args, call("log", f)))
    start = affine(first - substitute(last, {x: 0})).term

    def prove(at: Attempt) -> None:
        j = at.fresh("j", INT)
        at = induction(at.keep(lambda h: h.op != "forall"), j, substitute(eq(whole, value), {x: j}), start)
        with_instance(at, at.goal.hypotheses[-1], x).solve()

    return Bounds(value, value, le(start, x), prove)


def _by_factorials(f: Expr, i: Var, first: Expr, last: Expr) -> Expr | None:
    """If each factor of f is i + h, up to a constant, and each h a multiple of one half."""
    constant, parts = factors(f)
    count, values = affine(last - first + 1).term, []
    for g, n in parts:
        match [c.rational for c in coefficients(g, i)]:
            case [fmpq() as offset, fmpq() as slope] if (2 * offset / slope).q == 1:
                h, constant = offset / slope, constant * slope**n
                if (first.rational or 0) + h <= 0:
                    return None
                values.append((_rising(last, h) / _rising(first - 1, h)) ** n)
            case _:
                return None
    return product(values) if constant == 1 else Num(constant) ** count * product(values)


def _rising(n: Expr, h: fmpq) -> Expr:
    """The product of the positive numbers n + h, n + h - 1, and so on."""
    m = affine(n + int(h.ceil())).term
    return (
        call("factorial", m)
        if h.q == 1
        else call("factorial", affine(2 * m).term) / (Num(4) ** m * call("factorial", m))
    )
