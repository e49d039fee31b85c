"""A formula as a person would write it, without what a substitution or a tactic leaves behind.

A term is read as a sum of products of powers, in the order in which it stands. Numbers are gathered, like terms are
added, and powers of one base are joined. With `thoroughly`, a sum is also multiplied out or factorised where that
makes it much shorter. The result equals the term wherever both have a value.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from flint import fmpq

from symbolic.language.build import FALSE, ORIGIN, TRUE, all_of, any_of, implies, product
from symbolic.language.sorts import INT, VECTOR, SortError
from symbolic.language.traversal import canonical, rebuild, replace, subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.goal import Rejected
from verify.kernel.numerals import truth
from verify.kernel.polynomials import Ring
from verify.search.terms.rational import factored

Factors = tuple[tuple[Expr, Expr], ...]
"""Bases with their exponents."""
Term = tuple[fmpq, Factors]

_ARITHMETIC = ("add", "sub", "neg", "mul", "div", "pow")
_OF_VECTORS = frozenset(("norm", "dot", "value"))
_VALUES = {("log", 1): ZERO, ("exp", 0): ONE, ("sqrt", 0): ZERO, ("sqrt", 1): ONE, ("sin", 0): ZERO, ("cos", 0): ONE}
_LARGEST, _LARGEST_EXPANDED, _MOST_ATOMS, _HIGHEST_POWER = 20_000, 300, 9, 8


@lru_cache(maxsize=1 << 16)
def printed_size(formula: Expr) -> int:
    """A term of a run prints as its name, whatever its lines hold."""
    if "run" not in formula.ops:
        return formula.size
    return 1 if formula.op == "component" else 1 + sum(map(printed_size, formula.children))


class Simplifier:
    """A subterm to which `is_whole` gives a key is not taken apart, and stands for all that have this key."""

    def __init__(self, is_whole: Callable[[Expr], Hashable] = lambda _: False, thoroughly: bool = False) -> None:
        self._is_whole, self._thoroughly = is_whole, thoroughly
        self._done: dict[Expr, Expr] = {}
        self._terms = cache(self._summands)
        self._wholes: dict[Hashable, Expr] = {}

    def __call__(self, expr: Expr) -> Expr:
        if expr not in self._done:
            self._done[expr] = expr
            if expr.children and (key := self._is_whole(expr)):
                self._done[expr] = self._wholes.setdefault(key, expr)
            elif expr.children and expr.op != "component" and printed_size(expr) < _LARGEST:
                with suppress(SortError):
                    self._done[expr] = self._sum(expr) if _is_arithmetic(expr) else self._application(expr)
        return self._done[expr]

    def _application(self, expr: Expr) -> Expr:
        new = rebuild(expr, [self(child) for child in expr.children])
        match new:
            case App("and", parts):
                return all_of(*(part for part in parts if not truth(part)))
            case App("or", parts):
                return any_of(*(part for part in parts if truth(part) is not False))
            case App("implies", (a, b)):
                return implies(TRUE if truth(a) else FALSE if truth(a) is False else a, b)
            case App("lt" | "le" | "eq" as op, (a, b)) if a.sort.is_number and b.sort.is_number:
                left, right = self._terms(a), self._terms(b)
                if op != "eq" and (left or right) and all(c < 0 for c, _ in (*left, *right)) and (a.free or b.free):
                    return App(op, (self(-b), self(-a)))
                if (
                    len(both := [*_scaled(left, fmpq(-1)), *right]) == 2
                    and not (left and right)
                    and both[0][0] * both[1][0] < 0
                ):
                    low, high = sorted(both, key=lambda term: term[0])
                    return App(op, (_written(_scaled([low], fmpq(-1)), False), _written([high], False)))
            case App("max" | "min" as op, parts) if all(isinstance(part, Num) for part in parts):
                return (max if op == "max" else min)(parts, key=lambda part: part.rational or fmpq(0))
            case App("sqrt", (Num(value),)) if value > 0 and (value.p * value.q).is_square():
                return Num(fmpq(value.p.isqrt(), value.q.isqrt()))
            case App("at" | "matpow" as op, (sequence, index)) if index.rational is None:
                return App(op, (sequence, self._exponent(index)))
            case App("abs", (Num(value),)):
                return Num(abs(value))
            case App("abs" | "norm" as op, (u,)) if _is_arithmetic(u) and [c < 0 for c, _ in self._terms(u)] == [True]:
                return App(op, (self(-u),))
            case App("norm" | "dot", parts) if ORIGIN in parts:
                return ZERO
            case App("matpow", (matrix, Num(value))) if value == 1:
                return matrix
            case App("log", (App("e"),)):
                return ONE
            case App(op, (Num(value),)) if value in (0, 1):
                return _VALUES.get((op, int(value.p)), new)
        return new

    def _sum(self, expr: Expr) -> Expr:
        terms = _with_gaps(self._terms(expr)) if self._thoroughly else self._terms(expr)
        plain = _written(
            list(map(self._turned, terms)) if self._thoroughly and len(terms) == 1 else terms, expr.sort == VECTOR
        )
        is_worth_it = self._thoroughly and expr.sort.is_number and printed_size(plain) > 5
        return self._shortest(plain) if is_worth_it else plain

    def _turned(self, term: Term) -> Term:
        """(1 - q)·x for -(q - 1)·x."""
        c, factors = term
        for i, (base, n) in enumerate(factors if c < 0 else ()):
            if base.op == "sub" and not self._is_whole(base) and n.sort == INT and (n.rational or fmpq(0)).p % 2:
                turned = _written(_scaled(self._terms(base), fmpq(-1)), base.sort == VECTOR)
                return -c, (*factors[:i], (turned, n), *factors[i + 1 :])
        return term

    def _summands(self, expr: Expr) -> list[Term]:
        if expr is ORIGIN or expr is ZERO:
            return []
        if expr.rational is not None:
            return [(expr.rational, ())]
        if not _is_arithmetic(expr) or self._is_whole(expr):
            atom = self(expr)
            return self._terms(atom) if atom.rational is not None else [(fmpq(1), ((atom, ONE),))]
        match expr.op, expr.args:
            case "neg", (a,):
                return _scaled(self._terms(a), fmpq(-1))
            case ((("add" | "sub") as op), (a, b)):
                return self._collected([*self._terms(a), *_scaled(self._terms(b), fmpq(1 if op == "add" else -1))])
            case "pow", (a, n):
                return self._power(a, self._exponent(n))
        first, second = self._as_factor(expr.args[0]), self._as_factor(expr.args[1])
        if expr.op == "div":
            if not second[0]:
                return [(fmpq(1), ((expr, ONE),))]
            second = 1 / second[0], tuple((base, self._exponent(-n)) for base, n in second[1])
        return self._multiplied(first[0] * second[0], (*first[1], *second[1]))

    def _exponent(self, n: Expr) -> Expr:
        """Multiplied out, with the number last, so that equal powers look alike."""
        terms = [
            each
            for c, factors in self._terms(self(n))
            for each in (
                _scaled(self._terms(factors[0][0]), c) if len(factors) == 1 and factors[0][1] is ONE else [(c, factors)]
            )
        ]
        return _written(sorted(self._collected(terms), key=lambda term: not term[1]), False)

    def key(self, statement: Expr) -> Hashable:
        """The same for comparisons that differ only in where their terms stand."""
        plain = self(statement)
        if (
            plain.op not in ("lt", "le", "eq")
            or not plain.args[0].sort.is_number
            or printed_size(plain) > _LARGEST_EXPANDED
        ):
            return canonical(plain)
        terms = self._terms(App("sub", plain.args[::-1]))
        sides = (_scaled(terms, fmpq(sign)) for sign in ((1, -1) if plain.op == "eq" else (1,)))
        forms = (
            frozenset((c, frozenset((canonical(u), n) for u, n in factors)) for c, factors in side) for side in sides
        )
        return (plain.op, frozenset(forms)) if terms else plain

    def _as_factor(self, expr: Expr) -> Term:
        whole = self(expr)
        terms = self._terms(whole)
        if len(terms) <= 1:
            return terms[0] if terms else (fmpq(0), ())
        if all(c < 0 for c, _ in terms):
            return fmpq(-1), ((_written(_scaled(terms, fmpq(-1)), whole.sort == VECTOR), ONE),)
        return fmpq(1), ((whole, ONE),)

    def _power(self, base: Expr, n: Expr) -> list[Term]:
        c, factors = self._as_factor(base)
        k = n.rational
        if k is not None and k.q == 1 and abs(k) <= 64 and (c or k >= 0):
            return self._multiplied(c ** int(k.p), tuple((u, self._exponent(m * n)) for u, m in factors if k))
        return [(fmpq(1), ((self(base), n),) * (self(base) is not ONE))]

    def _multiplied(self, c: fmpq, factors: Factors) -> list[Term]:
        exponents: dict[Expr, Expr] = {}
        for base, n in factors:
            exponents[base] = self._exponent(exponents[base] + n) if base in exponents else n
        kept = [(base, n) for base, n in exponents.items() if n is not ZERO]
        for i, (base, n) in enumerate(kept):
            is_even = n.rational is not None and (n.rational / 2).q == 1
            if base.op == "sqrt" and is_even and not self._is_whole(base) and is_never_negative(base.args[0]):
                rest = _written([(c, (*kept[:i], *kept[i + 1 :]))], False)
                return self._terms(base.args[0] ** (n / 2) * rest)
        if c and len(kept) == 1 and kept[0][1] is ONE and (abs(c) == 1 or kept[0][0].op not in ("add", "sub")):
            return _scaled(self._terms(kept[0][0]), c)
        return [(c, tuple(kept))] * bool(c)

    def _collected(self, terms: Iterable[Term]) -> list[Term]:
        """Terms that share a vector, or a quantity made of vectors, are given one coefficient."""
        alike: dict[frozenset[tuple[Expr, Expr]], Term] = {}
        for c, factors in terms:
            before, order = alike.get(frozenset(factors), (fmpq(0), factors))
            alike[frozenset(factors)] = before + c, order
        groups: dict[object, list[Term]] = {}
        for c, factors in alike.values():
            if c:
                groups.setdefault(_parted(factors)[1] or object(), []).append((c, factors))
        collected: list[Term] = []
        for group in groups.values():
            if len(group) > 1:
                c, factors = self._as_factor(_written([(c, _parted(factors)[0]) for c, factors in group], False))
                group = [(c, (*factors, *_parted(group[0][1])[1]))] * bool(c)
            collected += group
        return collected

    def _shortest(self, term: Expr) -> Expr:
        """Of the term, its expansion and its factorisation. Each atom counts as one letter."""
        atoms: dict[Expr, None] = {}
        pending = [term]
        while pending:
            node = pending.pop()
            n = node.args[1].rational if node.op == "pow" else fmpq(1)
            if _is_arithmetic(node) and not self._is_whole(node) and n is not None and n.q == 1 and abs(n) < 9:
                pending += node.args[::-1]
            elif node.rational is None:
                atoms[node] = None
        letters: dict[Expr, Expr] = {x: Var(f"#{i}") for i, x in enumerate(sorted(atoms, key=printed_size))}
        bare = replace(term, letters)
        if len(atoms) > _MOST_ATOMS or bare.size > _LARGEST_EXPANDED or _degree(bare) > 3 * _HIGHEST_POWER:
            return term
        with suppress(Rejected):
            ring = Ring([*letters.values(), bare])
            top, bottom = ring.quotient(bare)
            forms = [ring.expression(top)] * bottom.is_one() + [factored(ring, top, bottom)] * (len(top) < 60)
            best = min(forms, key=_length, default=bare)
            if _length(best) <= 0.72 * _length(bare):
                whole = replace(best, {letter: x for x, letter in letters.items()})
                return Simplifier(lambda part: part in atoms and part.op != "pow" and part)(whole)
        return term


def is_never_negative(radicand: Expr) -> bool:
    """As far as its shape shows. A proof takes the root of a variable only where that has a value."""
    if radicand.op == "pow" and radicand.args[1].rational == 2:
        return True
    if radicand.op in ("add", "mul", "div"):
        return all(map(is_never_negative, radicand.args))
    return radicand.op in ("variable", "abs", "norm", "e", "pi") or (radicand.rational or -1) > 0


def _is_arithmetic(expr: Expr) -> bool:
    return expr.op in _ARITHMETIC and all(part.sort.is_number or part.sort == VECTOR for part in (expr, *expr.args))


def _scaled(terms: Iterable[Term], c: fmpq) -> list[Term]:
    return [(c * weight, factors) for weight, factors in terms]


def _parted(factors: Factors) -> tuple[Factors, Factors]:
    """The coefficient, and the vector or the one quantity made of vectors that it multiplies."""
    main = [each for each in factors if each[0].sort == VECTOR] or [
        (base, n) for base, n in factors if base.ops & _OF_VECTORS and (n.rational or 0) > 0
    ]
    return (tuple(each for each in factors if each not in main), tuple(main)) if len(main) == 1 else (factors, ())


def _with_gaps(terms: Sequence[Term]) -> list[Term]:
    """c·(f(x) - f(y)) for c·f(x) - c·f(y)."""
    values = [(i, c, *_parted(factors)) for i, (c, factors) in enumerate(terms)]
    values = [
        (i, c, scalars, main)
        for i, c, scalars, main in values
        if main and main[0][0].op == "value" and main[0][1] is ONE
    ]
    if len(values) != 2:
        return list(terms)
    (i, c, scalars, first), (j, d, others, second) = sorted(values, key=lambda value: -value[1])
    if c != -d or set(scalars) != set(others) or (c == 1 and not scalars):
        return list(terms)
    gap: Term = c, (*scalars, (App("sub", (first[0][0], second[0][0])), ONE))
    return [gap if k == i else term for k, term in enumerate(terms) if k != j]


def _written(terms: Sequence[Term], is_vector: bool) -> Expr:
    """A positive term comes first, if there is one."""
    if not terms:
        return ORIGIN if is_vector else ZERO
    first = next((i for i, (c, _) in enumerate(terms) if c > 0), 0)
    c, factors = terms[first]
    total = _monomial(c, factors) if c > 0 else _negated(_monomial(-c, factors))
    for c, factors in (*terms[:first], *terms[first + 1 :]):
        total = App("add" if c > 0 else "sub", (total, _monomial(abs(c), factors)))
    return total


def _negated(term: Expr) -> Expr:
    return App(term.op, (_negated(term.args[0]), term.args[1])) if term.op in ("mul", "div") else -term


def _monomial(c: fmpq, factors: Factors) -> Expr:
    scalars, main = _parted(factors)
    above = sorted(((u, n) for u, n in scalars if (n.rational or 0) >= 0), key=lambda power: _rank(power[0]))
    below = [u**-n for u, n in scalars if (n.rational or 0) < 0]
    top, last = [u**n for u, n in above], [u**n for u, n in main]
    if not below:
        return product((Num(c), *top, *last))
    if c.p == 1 and not top:
        top, last = last, []
    return product((product((Num(c.p), *top)) / product((Num(c.q), *below)), *last))


def _rank(base: Expr) -> int:
    """Constants stand before the rest, and a function such as `log` after it."""
    return 0 if not base.free else 2 if base.op in ("log", "exp", "sqrt", "sin", "cos", "sum", "at", "entry") else 1


def _length(term: Expr) -> float:
    return term.size + sum(len(str(part.rational)) / 4 for part in subterms(term) if part.rational is not None)


def _degree(term: Expr) -> int:
    if not term.args:
        return int(term.rational is None)
    if term.op == "pow":
        return _degree(term.args[0]) * abs(int((term.args[1].rational or fmpq(1)).p))
    return (sum if term.op in ("mul", "div") else max)(map(_degree, term.args))
