"""The triangle inequality for a sum of products, from bounds on the sizes of some of their parts."""

from collections.abc import Mapping
from functools import reduce

from symbolic.language.build import call, le
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, ZERO, App, Expr
from verify.kernel.polynomials import atoms_of
from verify.search.core.attempt import Attempt
from verify.search.sequences.moves import parameters_show, without_sequences
from verify.search.sequences.reduction import abstract, is_state, outermost
from verify.search.terms.linear import combination, is_power
from verify.search.terms.rational import identity


def size(z: Expr) -> Expr:
    return call("abs", z)


def triangle(at: Attempt, z: Expr, known: Mapping[Expr, Expr]) -> tuple[Attempt, Expr]:
    """Add a bound on |z|, from those that the hypotheses give on its known parts."""
    if z in known:
        return at, known[z]
    if is_power(z) and z.args[0] in known:
        a, n = z.args
        return at.fact("bound-on-power", a, known[a], n), App("pow", (known[a], n))
    if z.op in ("add", "mul") and outermost([z], known.__contains__):
        at, first = triangle(at, z.args[0], known)
        at, second = triangle(at, z.args[1], known)
        name = "bound-on-sum" if z.op == "add" else "bound-on-product"
        return at.fact(name, *z.args, first, second), App(z.op, (first, second))
    return at, size_of(z)


def size_of(z: Expr) -> Expr:
    return size(z) if z.rational is None else z if z.rational >= 0 else -z


def with_sizes(at: Attempt) -> tuple[Attempt, Expr] | None:
    """Add a bound on the |z| on the left of the goal, if z is linear in terms that each have one."""
    z = at.goal.conclusion.args[0].args[0]
    known = {h.args[0].args[0]: h.args[1] for h in at.goal.hypotheses if h.op == "le" and h.args[0].op == "abs"}
    terms = [x for x in atoms_of(z) if outermost([x], is_state)]
    for wave in (x for x in terms if x.op in ("sin", "cos") and x not in known):
        at, known[wave] = at.have(le(size(wave), 1), lambda side: abstract(without_sequences(side)).solve()), ONE
    weights = combination(z, [*terms, ONE], terms.__contains__)
    if not terms or weights is None or not all(map(known.__contains__, terms)):
        return None
    parts = [App("mul", (w, x)) for w, x in zip(weights, terms, strict=False)]
    form = reduce(lambda a, b: App("add", (a, b)), [*parts, *([] if weights[-1] is ZERO else weights[-1:])])
    at, bound = triangle(at.rewrite(z, form, identity, (at.goal.conclusion,)), form, known)
    for w in weights:
        if w.rational is None and size(w) in subterms(bound) and parameters_show(at, le(0, w)):
            at, bound = at.rewrite(size(w), w), replace(bound, {size(w): w})
    return at, le(size(form), bound)
