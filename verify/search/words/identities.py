"""Equations: by multiplying out, with more and more overlaps of the premises."""

from collections.abc import Iterator
from contextlib import suppress

from symbolic.language.build import call, eq, ne
from symbolic.language.traversal import rebuild, subterms
from symbolic.language.tree import App, Expr
from verify.kernel.goal import Rejected
from verify.kernel.rules import words
from verify.kernel.words.algebra import identity
from verify.kernel.words.relations import Relations, symmetric_in
from verify.kernel.words.scalars import atoms_in, parts, scalar
from verify.search.core.attempt import Attempt, Stuck
from verify.search.words.setting import Setting, is_array, is_relation
from verify.search.words.spans import Span
from verify.search.words.squares import Comparison, residuals

OVERLAPS = (0, 24, 80, 240)
_OPAQUE = ("kron", "det", "rank", "norm", "sigma_min", "spectral_radius", "eig_min", "eig_max", "sqrtm", "expm", "pinv")
_CALLS = ("apply", "value", "grad")


def by_multiplying_out(at: Attempt, overlaps: int = OVERLAPS[1]) -> bool:
    left, right = at.goal.conclusion.args
    setting = Setting(at, 0)
    for count in (count for count in OVERLAPS if count <= overlaps):
        more = setting.complete(count)
        if not setting.value(left - right).blocks:
            close(at, setting, words.multiply_out, ())
            return True
        if not more:
            break
    whole = setting.algebra.of(left - right)
    if not whole.is_number:
        return False
    comparison, span = Comparison(setting, whole), Span[words.Multiple]()
    traces = [setting.algebra.atoms[x] for x in atoms_in(whole.number)]
    pieces = [(w + w)[i:j] for w in traces if isinstance(w, tuple) for i in range(len(w)) for j in range(i, i + len(w))]
    for zero, vector in residuals(setting, comparison, (w for w in pieces if not setting.holds_number(w))):
        span.add(zero, vector)
    if (found := span.combination(comparison.coefficients(whole))) is not None:
        close(at, setting, words.multiply_out, tuple((setting.number(c) * L, e, R) for (L, e, R), c in found.items()))
    return at.closed


def fewest(at: Attempt, setting: Setting, rule: words.WordRule, *arguments: object) -> list[Attempt]:
    """Apply a rule with as few of the premises, and of their overlaps, as it can do with."""

    def serves(premises: tuple[Expr, ...], overlaps: int) -> bool:
        at.check_time()
        with suppress(Rejected):
            rule.function(at.goal, premises, overlaps, *arguments)
            return True
        return False

    premises, taken = setting.premises, setting.algebra.taken
    symmetries = tuple(filter(symmetric_in, premises))
    own = set(subterms(at.goal.conclusion, *_terms_in(arguments)))
    own.update([call("det", t.args[0]) for t in own if t.op == "inv"])
    plain = tuple(p for p in premises if all(t in own for t in subterms(p) if t.op in (*_OPAQUE, "sized", "inv")))
    if serves((), 0):
        premises, taken = (), 0
    elif serves(symmetries, 0):
        premises, taken = symmetries, 0
    elif len(plain) < len(premises) and serves(plain, 0):
        premises, taken = plain, 0
    elif taken and serves(premises, 0):
        taken = 0
    elif not serves(premises, taken):
        raise Stuck(at.goal)
    start = at.search.clock
    for premise in reversed(premises):
        if at.search.clock < start + (0.02 if at.search.quick else 0.06) and serves(
            fewer := tuple(p for p in premises if p is not premise), taken
        ):
            premises = fewer
    return at.apply(rule, premises, taken, *arguments)


def _terms_in(argument: object) -> Iterator[Expr]:
    if isinstance(argument, Expr):
        yield argument
    elif isinstance(argument, tuple):
        yield from (term for part in argument for term in _terms_in(part))


def close(at: Attempt, setting: Setting, rule: words.WordRule, *arguments: object) -> None:
    for side in fewest(at, setting, rule, *arguments):
        side.solve()


def then(at: Attempt, setting: Setting, rule: words.WordRule, *arguments: object) -> Attempt:
    *sides, rest = fewest(at, setting, rule, *arguments)
    for side in sides:
        side.solve()
    return rest


def with_equation(at: Attempt, setting: Setting, left: Expr, right: Expr) -> Attempt:
    """Add an equation that the setting's rules show."""
    return at.have(eq(left, right), lambda side: close(side, setting, words.multiply_out, ()))


def with_same_value(at: Attempt, setting: Setting, term: Expr, arguments: tuple[Expr, ...]) -> Attempt:
    """Add that a function has the same value at these arguments, which the setting's rules show to equal its own."""

    def prove(side: Attempt) -> None:
        pairs = [(old, new) for old, new in zip(term.args, arguments, strict=True) if old is not new]
        for longer, shorter in (sorted(pair, key=lambda t: -t.size) for pair in pairs):
            side = with_equation(side, setting, longer, shorter).rewrite(longer, shorter, within=[side.goal.conclusion])
        close(side, setting, words.multiply_out, ())

    return at.have(eq(term, rebuild(term, arguments)), prove)


def with_equal_arguments(at: Attempt) -> Attempt:
    """Equate the values of a function at arguments that the premises show to be equal, or to be the identity."""
    terms = [t for t in subterms(*at.goal.statements) if t.op in (*_OPAQUE, *_CALLS) and any(map(is_array, t.args))]
    if not terms:
        return at
    setting, first = Setting(at), dict[object, Expr]()
    for term in filter(_is_plain, terms):
        values = [setting.value(arg) if is_array(arg) else None for arg in term.args]
        twin = first.setdefault(
            (term.op, *(a.key if a else arg for a, arg in zip(values, term.args, strict=True))), term
        )
        simple = (
            setting.matrix(a) if a and arg.sort.is_matrix and a == identity(a.rows) and not a.is_number else arg
            for a, arg in zip(values, twin.args, strict=True)
        )
        other = rebuild(twin, list(simple))
        if other is not term and (other is not twin or setting.value(term - twin).blocks):
            at = with_same_value(at, setting, term, other.args)
    return at


def _is_plain(term: Expr) -> bool:
    return is_relation(App("eq", (term, term)), "eq") and all(
        is_relation(App("eq", (arg, arg)), "eq") for arg in term.args if is_array(arg)
    )


def obstacles(setting: Setting) -> Iterator[Expr]:
    """For each equation that gave no rule, that the coefficient of its greatest word is not zero."""
    algebra: Relations = setting.algebra
    for p in map(algebra.reduced_sum, list(algebra.unused)):
        if p and (lead := max(p, key=lambda word: (len(word), word))):
            yield ne(setting.number(scalar(parts(p[lead])[0])), 0)
        elif p and len(factors := setting.factors(p[()])) > 1:
            yield from (ne(factor, 0) for factor in factors)
