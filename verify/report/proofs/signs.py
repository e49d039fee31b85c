"""A plain proof of a sign, to stand in for one by cells, boxes or coefficients.

The difference of the sides is read as it stands, or is factorised, or is written as a positive combination of the
premises and their products. Each factor is treated alike. The kernel checks whatever is found.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations_with_replacement

from flint import fmpq

from symbolic.language.build import FALSE, le, lt, ne
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.certificate import Step
from verify.kernel.checker import Inference, infer
from verify.kernel.goal import Goal, Rejected
from verify.kernel.polynomials import Polynomial, Ring, atoms_of, coefficients_in
from verify.kernel.rules.arithmetic import SLACK_SIGNS, is_comparison, sign_reader, slack
from verify.report.proofs.tree import Proof, joined
from verify.search.polynomial.combinations import Part, useful
from verify.search.polynomial.simplex import Column, nonnegative_solution
from verify.search.terms.rational import factorisation, ordered_ring, powers_product

_ROUNDS, _HIGHEST_DEGREE = 6, 7
_DEPTH, _MOST_ENTRIES, _MOST_TERMS, _LONGEST_FORM = 3, 20_000, 40, 70
Form = tuple[tuple[Expr, ...], Expr]
"""The arguments of `combine`."""


class Signs:
    """Proves goals from `premises`. Each is a hypothesis, or has a proof among `proved`."""

    def __init__(self, premises: Sequence[Expr], proved: Mapping[Expr, Proof]) -> None:
        self.premises, self.proved = [p for p in premises if is_comparison(p)], proved
        self._found: dict[tuple[Expr, int], Proof | None] = {}

    def applied(self, goal: Goal, step: Step, depth: int = _DEPTH) -> Proof | None:
        """The step, if the kernel accepts it and its subgoals can be proved."""
        children = []
        with suppress(Rejected):
            subgoals = infer(goal, step)
            for subgoal in subgoals:
                if (child := self.side(subgoal, depth - 1)) is None:
                    return None
                children.append(child)
            return joined(Inference(goal, step, subgoals), tuple(children))
        return None

    def side(self, goal: Goal, depth: int = _DEPTH) -> Proof | None:
        given = self.proved.get(goal.conclusion)
        return given if given and given.needs <= set(goal.hypotheses) else self.proof(goal, depth)

    def proof(self, goal: Goal, depth: int = _DEPTH) -> Proof | None:
        if goal.evident(goal.conclusion):
            return self.applied(goal, Step("assumption"))
        key = goal.conclusion, depth
        if key not in self._found and depth > 0 and (is_comparison(goal.conclusion) or goal.conclusion is FALSE):
            self._found[key] = None
            with suppress(Rejected):
                attempts = (self.applied(goal, Step("combine", form), depth) for form in self._forms(goal, depth))
                self._found[key] = next(filter(None, attempts), None) or self._by_range(goal)
        return self._found.get(key)

    def _by_range(self, goal: Goal) -> Proof | None:
        """The sign of one letter, or of a function of it, from the short bounds on that letter."""
        bounds = tuple(
            h for h in goal.hypotheses if h.op in ("lt", "le") and h.size <= 7 and h.free & goal.conclusion.free
        )
        is_tiny = goal.conclusion.size <= 5 and len(goal.conclusion.free) == 1
        if not is_tiny or (found := self.applied(Goal(bounds, goal.conclusion), Step("box", (64, ())))):
            return found if is_tiny else None
        short = tuple(h for h in self.premises if h.size <= 9 and h in goal.hypotheses)
        letters = tuple(atoms_of(*map(slack, (*short, goal.conclusion)))) if any(h.op == "eq" for h in short) else ()
        return self.applied(goal, Step("decompose", (short, letters, 2000)), 2) if 0 < len(letters) <= 3 else None

    def _forms(self, goal: Goal, depth: int) -> Iterator[Form]:
        conclusion = lt(0, 0) if goal.conclusion is FALSE else goal.conclusion
        difference, is_strict = slack(conclusion), conclusion.op in ("lt", "ne")
        ring = ordered_ring([difference, *map(slack, self.premises)])
        top, bottom = ring.quotient(difference)
        if top.is_zero() and not is_strict:
            yield (), ZERO
        yield from (
            ((p,), -slack(p))
            for p in self.premises
            if p.op == conclusion.op == "eq" and p.args == conclusion.args[::-1]
        )
        if conclusion.op == "eq" or len(top) > _MOST_TERMS:
            return
        if (needed := self._by_shape(goal, difference, is_strict, depth, is_whole=True)) is not None:
            yield tuple(needed), difference
        for bound in (p for p in self.premises if p.op in ("lt", "le") and p.args[1] is difference and p.args[0].args):
            if (needed := self._by_shape(goal, bound.args[0], is_strict, depth)) is not None:
                yield (bound, *needed), _sum([slack(bound), bound.args[0]])
        signs = (1, -1) if conclusion.op == "ne" else (1,)
        for sign in signs if bottom.is_one() else ():
            yield from self._combination(ring, sign * top, is_strict, 1, sign)
        yield from self._factorised(goal, ring, top, bottom, is_strict, depth, least=2)
        yield from self._multiples(goal, ring, difference, is_strict, depth)
        yield from self._completed(goal, ring, top, is_strict, depth) if bottom.is_one() else ()
        letters = [x for x in ring.atoms if isinstance(x, Var) and x in difference.free]
        highest = [top.total_degree()] * (len(letters) == 1 and 3 < top.total_degree() <= _HIGHEST_DEGREE)
        for degree in (2, 3, *highest) if bottom.is_one() else ():
            bounds = (bound for x in letters for bound in (lt(0, x), *((lt(x, 1), lt(1, x)) * (len(letters) == 1))))
            derived = [
                p for p in bounds if p not in self.premises and p is not conclusion and self._holds(goal, p, depth)
            ]
            yield from self._combination(ring, top, is_strict, degree, 1, derived)

    def _holds(self, goal: Goal, statement: Expr, depth: int) -> bool:
        return self.side(goal.showing(statement), depth - 1) is not None

    def _by_shape(
        self, goal: Goal, term: Expr, is_strict: bool, depth: int, is_whole: bool = False
    ) -> list[Expr] | None:
        """The signs of its parts from which the term's own can be read off."""
        wanted = (lt if is_strict else le)(0, term)
        if sign_reader(())(term) <= SLACK_SIGNS[wanted.op]:
            return []
        parts: list[list[tuple[Expr, bool]]] = []
        match term.op, term.args:
            case "add", (a, b):
                parts = [[(a, is_strict), (b, False)], [(a, False), (b, is_strict)]]
            case ((("mul" | "div") as op), (a, b)):
                parts = [[(a, is_strict), (b, is_strict or op == "div")]]
            case "pow", (a, n):
                parts = [[(a, is_strict or n.rational is None or n.rational < 0 or n.rational.q > 1)]]
            case "sqrt", (a,):
                parts = [[(a, True)]]
        for choice in parts:
            found = [self._by_shape(goal, part, strictly, depth) for part, strictly in choice]
            if None not in found:
                return [premise for each in found for premise in each or ()]
        return [wanted] if not is_whole and self._holds(goal, wanted, depth) else None

    def _factorised(
        self, goal: Goal, ring: Ring, top: Polynomial, bottom: Polynomial, is_strict: bool, depth: int, least: int
    ) -> Iterator[Form]:
        constant, powers = factorisation(top, bottom)
        if sum(abs(n) + (n < 0) for _, n in powers) < least:
            return
        needed: list[Expr] = []
        factors = []
        for polynomial, n in powers:
            strictly, base = is_strict or n < 0, ring.expression(polynomial)
            for sign in (1, -1) if strictly or n % 2 else ():
                found = self._by_shape(goal, turned := ring.expression(sign * polynomial), strictly, depth)
                if found is not None:
                    needed, base, constant = needed + found, turned, constant * sign ** abs(n)
                    break
            else:
                if n % 2:
                    return
                needed += [ne(base, 0)] * strictly
            factors.append((base, n))
        yield tuple(dict.fromkeys(needed)), powers_product(constant, factors)

    def _multiples(self, goal: Goal, ring: Ring, difference: Expr, is_strict: bool, depth: int) -> Iterator[Form]:
        """Of one premise, with which the difference has a factor in common."""
        own = ring.quotient(difference)[0]
        for premise in self.premises:
            if (
                premise.op in ("lt", "le")
                and not ring.quotient(slack(premise))[0].gcd(own).is_constant()
                and not own.is_zero()
            ):
                with suppress(Rejected):
                    top, bottom = ring.quotient(difference / slack(premise))
                    for needed, factor in self._factorised(goal, ring, top, bottom, is_strict, depth, least=0):
                        yield (premise, *needed), factor * slack(premise)

    def _completed(self, goal: Goal, ring: Ring, top: Polynomial, is_strict: bool, depth: int) -> Iterator[Form]:
        """A square in one atom, and a rest whose sign shows in its shape."""
        for i in (i for i, n in enumerate(top.degrees()) if n == 2):
            c, b, a = coefficients_in(top, i)
            if a.is_constant() and (scale := a.leading_coefficient()) > 0:
                base, rest = ring.generators[i] + b / (2 * scale), ring.expression(c - b * b / (4 * scale))
                if (needed := self._by_shape(goal, rest, is_strict, depth, is_whole=True)) is not None:
                    yield tuple(needed), _sum([Num(scale) * ring.expression(base) ** 2, rest])

    def _combination(
        self, ring: Ring, target: Polynomial, is_strict: bool, degree: int, sign: int, derived: Sequence[Expr] = ()
    ) -> Iterator[Form]:
        """Farkas for the degree 1, and Handelman above it."""
        quotients = ((p, *ring.quotient(slack(p))) for p in (*derived, *self.premises) if p.op != "ne")
        given = [
            Part(top, slack(p), p.op, (p,)) for p, top, bottom in quotients if bottom.is_one() and not top.is_zero()
        ]
        atoms = [(x, atom) for x, atom, n in zip(ring.generators, ring.atoms, target.degrees(), strict=False) if n > 0]
        given += [
            Part(x, a, "lt" if 0 not in signs else "le") for x, a in atoms if -1 not in (signs := sign_reader(())(a))
        ]
        absent = [i for i, n in enumerate(target.degrees()) if n <= 0] if degree > 3 else []
        given = [p for p in given if all(p.polynomial.degrees()[i] <= 0 for i in absent)]
        factors = [*(p for p in given if p.op != "eq"), *(Part(x**2, a**2, "le") for x, a in atoms if degree > 1)]
        chosen = (c for n in range(1, degree + 1) for c in combinations_with_replacement(factors, n))
        most = max(target.total_degree(), *(p.polynomial.total_degree() for p in given), 2)
        parts = [Part(ring.one, ONE, "lt")]
        parts += (reduce(Part.__mul__, c) for c in chosen if sum(p.polynomial.total_degree() for p in c) <= most)
        parts += (Part(s * p.polynomial, s * p.form, "eq", p.premises) for p in given if p.op == "eq" for s in (1, -1))
        parts = [part for part in useful([*parts, Part(-target, ZERO, "le")]) if part.form is not ZERO]
        columns: list[dict[Hashable, fmpq]] = [dict(p.terms()) for p in (*(p.polynomial for p in parts), -target)]
        if len(columns) * len({m for column in columns for m in column}) > _MOST_ENTRIES:
            return
        for j in [j for j, part in enumerate(parts) if part.op == "lt"] if is_strict else [-1]:
            columns[j]["scale"] = fmpq(1)
        weights = _sparse_solution(columns, {"scale": fmpq(1)})
        if weights and (scale := weights.pop(len(parts), None) or fmpq(target.is_zero())):
            form = _sum([Num(weight / scale) * parts[j].form for j, weight in sorted(weights.items(), reverse=True)])
            if degree == 1 or form.size <= _LONGEST_FORM:
                yield tuple(dict.fromkeys(p for j in weights for p in parts[j].premises)), form if sign > 0 else -form


def _sparse_solution(columns: Sequence[Column], target: Column) -> dict[int, fmpq] | None:
    """Columns are struck out in turn, as long as that gives a solution with no more of them."""
    columns = list(columns)
    best = nonnegative_solution(columns, target, lambda: None)
    for _ in range(_ROUNDS if best and len(best) > 4 and len(columns) < 150 else 0):
        for j in sorted(best or (), key=lambda j: -len(columns[j]))[:4]:
            rest = [*columns[:j], {}, *columns[j + 1 :]]
            found = nonnegative_solution(rest, target, lambda: None) if j < len(columns) - 1 else None
            if found and best and len(found) <= len(best):
                best, columns = found, rest
                break
        else:
            break
    return best


def _sum(terms: Sequence[Expr]) -> Expr:
    """With no sign folded in, which would hide a premise's slack."""
    return reduce(lambda a, b: App("add", (a, b)), terms) if terms else ZERO
