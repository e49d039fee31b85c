"""Rewriting transcendental terms as algebraic functions of a few independent ones, so that identities become algebra.

Logarithms depend on each other where their arguments do multiplicatively; exponentials and powers of positive numbers
where their logarithms do linearly; sines and cosines where their angles do. A term that depends on no other stays as it
was written. Reference: Risch, Algebraic properties of the elementary functions of analysis (1979).
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce

from flint import fmpq

from symbolic.language.build import E, call, eq, lt, product, total
from symbolic.language.traversal import subterms, transform
from symbolic.language.tree import ONE, App, Expr, Num
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring, coefficients_in
from verify.kernel.rules import calculus
from verify.kernel.rules.arithmetic import combine
from verify.search.calculus.angles import angle_laws, inverse_laws, square_roots
from verify.search.core.attempt import Attempt
from verify.search.terms.rational import atoms, identity, tidy, vanishes
from verify.search.terms.transcendental import (
    HYPERBOLIC,
    Relation,
    by_size,
    denominator,
    is_exponential,
    is_power,
    is_transcendental,
    relations,
)

_MAX_PASSES, _MAX_MULTIPLE, _MAX_BITS_FACTORED = 40, 24, 64
Stage = Callable[[Attempt, list[Expr]], Attempt]


def normalise(at: Attempt, *, hypotheses: bool = True) -> Attempt:
    """Rewrite the whole goal; without `hypotheses`, only the terms that occur in the conclusion are looked at."""
    stages: tuple[Stage, ...] = (
        _arguments,
        _values,
        square_roots,
        inverse_laws,
        _logarithms,
        _exponentials,
        angle_laws,
    )
    for _ in range(_MAX_PASSES):
        found = subterms(*(at.goal.statements if hypotheses else (at.goal.conclusion,)))
        terms = [t for t in found if is_transcendental(t) or _is_root_of_exponential(t)]
        changed = next((after for stage in stages if terms and (after := stage(at, terms)) is not at), None)
        if changed is None:
            break
        at = changed
    return at


def _by_normal_form(at: Attempt) -> None:
    """Close an equation whose sides have one normal form."""
    at = normalise(at, hypotheses=False)
    if at.goal.evident(at.goal.conclusion):
        at.solve()
    else:
        identity(at)


def _is_root_of_exponential(t: Expr) -> bool:
    root = t.op == "sqrt" or (t.op == "pow" and (q := rational_value(t.args[1])) is not None and q.q > 1)
    return root and is_exponential(t.args[0])


def _arguments(at: Attempt, terms: list[Expr]) -> Attempt:
    """One term for all that differ only in how their arguments are written."""
    first: dict[object, Expr] = {}
    for t in by_size(terms):
        same = first.setdefault((t.op, *map(tidy, t.args)), t)
        args = list(map(_plainer, same.args))
        if (new := App(t.op, tuple(args))) is not t and _same_sorts(t, new) and at.shows(*map(eq, t.args, args)):
            return at.rewrite(t, new, by=_congruence)
    return at


def _plainer(u: Expr) -> Expr:
    """Without the variables that cancel, and the square roots that are only squared."""
    for root in (t for t in atoms(u) if t.op == "sqrt"):
        ring = Ring([u])
        rows = [coefficients_in(part, ring.position(root)) for part in ring.quotient(u)]
        if not any(c for row in rows for c in row[1::2]):
            square = root.args[0]
            top, bottom = (total(ring.expression(c) * square**k for k, c in enumerate(row[::2])) for row in rows)
            return tidy(top / bottom)
    return tidy(u) if tidy(u).free < u.free else u


def _same_sorts(old: Expr, new: Expr) -> bool:
    return all(b.sort.within(a.sort) for a, b in zip(old.args, new.args, strict=True))


def _congruence(at: Attempt) -> None:
    for i in range(len(at.goal.conclusion.args[0].args)):
        a, b = (side.args[i] for side in at.goal.conclusion.args)
        inside = a in subterms(b)
        at = at.rewrite(*((b, a) if inside else (a, b)), within=[at.goal.conclusion])
    at.solve()


def _values(at: Attempt, terms: list[Expr]) -> Attempt:
    """Exact values, and hyperbolic functions by their definitions where another term may cancel them."""
    exponentials = sum(t.op in ("exp", *HYPERBOLIC) or is_power(t) for t in terms)
    logarithms = sum(t.op in ("log", "asinh", "acosh", "atanh") for t in terms)
    for t in terms:
        u, number = t.args[0], rational_value(t.args[0])
        nested = u.op in ("log", "asinh", "acosh", "atanh") or any(t in s.args for s in terms)
        match t.op:
            case "exp" | "erf" if number == 0:
                return at.rewrite_by(f"{t.op}-zero", u)
            case "log" if number == 1:
                return at.rewrite_by("log-one", u)
            case "lambertw" if number == 0 or u is E:
                return at.rewrite_by("lambertw-unique", u, int(u is E))
            case "lambertw":
                for w in (s.args[0] for s in atoms(u) if s.op == "exp"):
                    if vanishes(u - w * call("exp", w)) and at.shows(call("le", -1, w)):
                        return at.rewrite_by("lambertw-unique", u, w)
            case "pow" if number == 0 and at.shows(lt(0, t.args[1])):
                return at.rewrite_by("power-of-zero", *t.args)
            case "sinh" | "cosh" | "tanh" if exponentials > 1 or number == 0 or nested or "log" in u.ops:
                return at.rewrite_by(f"{t.op}-as-exp", u)
            case "asinh" | "acosh" | "atanh" if logarithms > 1 or number in (0, 1) or nested:
                if at.shows(call("le", 1, u) if t.op == "acosh" else lt(u**2 if t.op == "atanh" else 0, 1)):
                    return at.rewrite_by(f"{t.op}-as-log", u)
            case "erf":
                for other in terms[: terms.index(t)]:
                    if other.op == "erf" and vanishes(u + other.args[0]):
                        return at.rewrite_by("erf-odd", u, other.args[0])
    return at


def _opens(atom: Expr) -> bool:
    """Does the logarithm of this atom simplify?"""
    return atom.op in ("e", "exp", "pow", "sqrt")


def _factors(ring: Ring, u: Expr) -> Iterator[tuple[Expr, int]]:
    """The primes and irreducible polynomials of |u|, with their exponents."""
    for polynomial, sign in zip(ring.quotient(u), (1, -1), strict=True):
        constant, factors = polynomial.factor()
        yield from ((ring.expression(factor), sign * int(n)) for factor, n in factors)
        for whole, side in ((abs(constant.p), sign), (constant.q, -sign)):
            primes = whole.factor() if 0 < whole.bit_length() <= _MAX_BITS_FACTORED else [(whole, 1)]
            yield from ((Num(prime), side * int(n)) for prime, n in primes)


def _formal(ring: Ring, term: Expr) -> Expr:
    """With each logarithm split into those of irreducible factors, signs ignored. It only serves to guess relations."""

    def split(t: Expr) -> Expr:
        if t.op != "log" or t.args[0] not in arguments:
            return t
        return total(n * (_formal(ring, _log(p)) if _opens(p) else call("log", p)) for p, n in _factors(ring, *t.args))

    arguments = {t.args[0] for t in subterms(term) if t.op == "log"}
    return transform(term, split)


def _log(t: Expr) -> Expr:
    """Of an exponential or a power, by one step."""
    return calculus.logarithm(t, _bases(t))[0]


def _bases(*powers: Expr) -> tuple[Expr, ...]:
    return tuple(t.args[0] for t in powers if t.op in ("pow", "sqrt"))


def _ring(terms: list[Expr]) -> Ring:
    return Ring([t.args[0] for t in subterms(*terms) if t.op in ("log", "pow", "sqrt") and t.sort.is_real])


def _logarithms(at: Attempt, terms: list[Expr]) -> Attempt:
    arguments = by_size(t.args[0] for t in terms if t.op == "log")
    ring = _ring(terms)
    for u in arguments:
        opened = [(p, n) for p, n in _factors(ring, u) if _opens(p)]
        if opened:
            powers = product(p**n for p, n in opened)
            rest = tidy(u / powers)
            whole = (rest, *_bases(*(p for p, _ in opened)))
            if at.shows(calculus.logarithm(rest * powers, whole)[1], eq(u, rest * powers)):
                return _expand(at, u, rest * powers, whole, 1)
    if len(arguments) < 2:
        return at
    primes = by_size(p for u in arguments for p, _ in _factors(ring, u) if p.rational)
    while True:
        basis = list(dict.fromkeys((*primes, *arguments)))
        found = relations([total(n * call("log", p) for p, n in _factors(ring, u)) for u in basis])
        involved = {basis[i] for j, relation in found.items() for i in (j, *relation)}
        doubtful = [u for u in arguments if u in involved and not at.shows(lt(0, u))]
        if not doubtful:
            break
        arguments.remove(doubtful[0])
    for j, relation in found.items():
        n = denominator(relation.values())
        if all(abs(n * c) <= 8 * _MAX_MULTIPLE for c in (fmpq(1), *relation.values())):
            powers = _unevaluated([(basis[i], n * c) for i, c in relation.items()])
            if at.shows(eq(basis[j] ** n, powers)):
                return _expand(at, basis[j], powers, tuple(basis[i] for i in relation), n)
    return at


def _unevaluated(powers: list[tuple[Expr, fmpq]]) -> Expr:
    """Their product, with numerals left apart."""
    factors = [u if n == 1 else call("pow", u, n) for u, n in powers]
    return reduce(partial(call, "mul"), factors) if factors else ONE


def _expand(at: Attempt, u: Expr, powers: Expr, whole: tuple[Expr, ...], n: int) -> Attempt:
    """Rewrite log(u), where the n-th power of u is a product of powers."""
    value = calculus.logarithm(powers, whole)[0] / n

    def by(side: Attempt) -> None:
        if u is powers:
            side.then(calculus.log_of_product, u, whole).solve()
        else:
            sides = (_unevaluated([(u, fmpq(n))]), powers)
            gained = eq(*(calculus.logarithm(side, (u, *whole))[0] for side in sides))
            side = side.then(calculus.logarithms, eq(*sides), (u, *whole), True)
            side.close(combine, (gained,), (gained.args[0] - gained.args[1]) / n)

    return at.rewrite(call("log", u), value, by=by)


def _exponentials(at: Attempt, terms: list[Expr]) -> Attempt:
    members = by_size(t for t in terms if t.op in ("exp", "pow", "sqrt"))
    ring = _ring(terms)
    logged = (t.args[0] for t in subterms(*map(_log, members)) if t.op == "log")
    plain = [u for u in by_size(logged) if u is not E and not any(is_exponential(t) for t in atoms(u))]
    while members:
        free = [E, *plain]
        basis = [*free, *members]
        found = relations([_formal(ring, u) for u in (ONE, *(call("log", u) for u in plain), *map(_log, members))])
        found = {j: r for j, r in found.items() if j >= len(free) and _is_moderate(r, len(free))}
        involved = [basis[i] for j, relation in found.items() for i in (j, *relation)]
        needed = {u: calculus.logarithm(u, (*plain, *_bases(u)))[1] for u in involved}
        doubtful = [u for u, condition in needed.items() if not at.shows(condition)]
        if not doubtful:
            return _as_products(at, basis, len(free), found)
        (plain if doubtful[0] in plain else members).remove(doubtful[0])
    return at


def _is_moderate(relation: Relation, free: int) -> bool:
    return all(max(abs(c.p), c.q) <= _MAX_MULTIPLE for i, c in relation.items() if i >= free)


def _as_products(at: Attempt, basis: list[Expr], free: int, found: dict[int, Relation]) -> Attempt:
    """The first `free` terms of the basis may take fractional exponents; each other is replaced by a root of itself."""
    roots = {i: (basis[i], 1) for i in range(len(basis))}
    for i in range(free, len(basis)):
        n = denominator(relation[i] for relation in found.values() if i in relation)
        if n > 1:
            present = next((j for j, relation in found.items() if relation == {i: fmpq(1, n)}), None)
            roots[i] = (_root(basis[i], n) if present is None else basis[present], n)
            found = {j: relation for j, relation in found.items() if j != present} | {i: {i: fmpq(1)}}
    for j, relation in found.items():
        factors = [(roots[i][0], c * roots[i][1]) for i, c in relation.items()]
        new = product(_power(u, c) for u, c in factors if c > 0) / product(_power(u, -c) for u, c in factors if c < 0)
        kept = [u for u, _ in factors if u in basis[1:free]]
        whole = (*kept, *_bases(basis[j], *(u for u, _ in factors if u not in kept)))
        constant = basis[j].op == "exp" and rational_value(basis[j].args[0]) is not None and new.op != "e"
        if not (constant and "exp" in new.ops) and basis[j] in subterms(*at.goal.statements):
            at = at.rewrite(basis[j], new, by=partial(_by_logarithms, whole=whole))
    return at


def _root(t: Expr, n: int) -> Expr:
    if t.op == "exp":
        return call("exp", tidy(t.args[0] / n))
    return t.args[0] ** tidy((t.args[1] if t.op == "pow" else ONE / 2) / n)


def _power(u: Expr, c: fmpq) -> Expr:
    if u is E and max(c.p, c.q) > _MAX_MULTIPLE:
        return call("exp", c)
    return call("sqrt", u) ** c.p if c.q == 2 else u**c


def _by_logarithms(at: Attempt, whole: tuple[Expr, ...]) -> None:
    *positive, logs, rest = at.apply(calculus.logarithms, at.goal.conclusion, whole, False)
    for side in (*positive, rest):
        side.solve()
    _by_normal_form(logs)
