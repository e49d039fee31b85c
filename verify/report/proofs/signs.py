"""A plain proof of a sign, to stand in for one by cells, boxes or coefficients.

The difference of the sides is read as it stands, or is factorised, or is written as a positive combination of the
premises and their products. Each factor is treated alike. The kernel checks whatever is found.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations_with_replacement

from flint import fmpq

from symbolic.language.build import FALSE, le, lt, ne, total
from symbolic.language.tree import ONE, ZERO, Expr, Num
from verify.kernel.certificate import Step
from verify.kernel.checker import Inference, infer
from verify.kernel.goal import Goal, Rejected
from verify.kernel.polynomials import Polynomial, Ring
from verify.kernel.rules.arithmetic import SLACK_SIGNS, is_comparison, sign_reader, slack
from verify.report.proofs.tree import Proof, joined
from verify.search.polynomial.combinations import Part
from verify.search.polynomial.simplex import nonnegative_solution
from verify.search.terms.rational import factorisation, ordered_ring, powers_product

_DEPTH, _MOST_ENTRIES, _MOST_TERMS, _LONGEST_FORM = 3, 6000, 40, 70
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
                self._found[key] = next(filter(None, attempts), None)
        return self._found.get(key)

    def _forms(self, goal: Goal, depth: int) -> Iterator[Form]:
        conclusion = lt(0, 0) if goal.conclusion is FALSE else goal.conclusion
        difference, is_strict = slack(conclusion), conclusion.op in ("lt", "ne")
        ring = ordered_ring([difference, *map(slack, self.premises)])
        top, bottom = ring.quotient(difference)
        if top.is_zero() and not is_strict:
            yield (), ZERO
        if conclusion.op == "eq" or len(top) > _MOST_TERMS:
            return
        if (needed := self._by_shape(goal, difference, is_strict, depth, is_whole=True)) is not None:
            yield tuple(needed), difference
        signs = (1, -1) if conclusion.op == "ne" else (1,)
        for sign in signs if bottom.is_one() else ():
            yield from self._combination(ring, sign * top, is_strict, 1, sign)
        yield from self._factorised(goal, ring, top, bottom, is_strict, depth)
        for degree in (2, 3) if bottom.is_one() else ():
            yield from self._combination(ring, top, is_strict, degree, 1)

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
        self, goal: Goal, ring: Ring, top: Polynomial, bottom: Polynomial, is_strict: bool, depth: int
    ) -> Iterator[Form]:
        constant, powers = factorisation(top, bottom)
        if not powers or (len(powers) == 1 and powers[0][1] == 1):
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

    def _combination(self, ring: Ring, target: Polynomial, is_strict: bool, degree: int, sign: int) -> Iterator[Form]:
        """Farkas for the degree 1, and Handelman above it."""
        quotients = ((p, *ring.quotient(slack(p))) for p in self.premises if p.op != "ne")
        given = [
            Part(top, slack(p), p.op, (p,)) for p, top, bottom in quotients if bottom.is_one() and not top.is_zero()
        ]
        atoms = [(x, atom) for x, atom, n in zip(ring.generators, ring.atoms, target.degrees(), strict=False) if n > 0]
        given += [
            Part(x, a, "lt" if 0 not in signs else "le") for x, a in atoms if -1 not in (signs := sign_reader(())(a))
        ]
        factors = [*(p for p in given if p.op != "eq"), *(Part(x**2, a**2, "le") for x, a in atoms if degree > 1)]
        chosen = (c for n in range(1, degree + 1) for c in combinations_with_replacement(factors, n))
        most = max(target.total_degree(), *(p.polynomial.total_degree() for p in given), 2)
        parts = [Part(ring.one, ONE, "lt")]
        parts += (reduce(Part.__mul__, c) for c in chosen if sum(p.polynomial.total_degree() for p in c) <= most)
        parts += (Part(s * p.polynomial, s * p.form, "eq", p.premises) for p in given if p.op == "eq" for s in (1, -1))
        columns: list[dict[Hashable, fmpq]] = [dict(p.terms()) for p in (*(p.polynomial for p in parts), -target)]
        if len(columns) * len({m for column in columns for m in column}) > _MOST_ENTRIES:
            return
        for j in [j for j, part in enumerate(parts) if part.op == "lt"] if is_strict else [-1]:
            columns[j]["scale"] = fmpq(1)
        weights = nonnegative_solution(columns, {"scale": fmpq(1)}, lambda: None)
        if weights and (scale := weights.pop(len(parts), None) or fmpq(target.is_zero())):
            form = total(Num(weight / scale) * parts[j].form for j, weight in sorted(weights.items(), reverse=True))
            if degree == 1 or form.size <= _LONGEST_FORM:
                yield tuple(dict.fromkeys(p for j in weights for p in parts[j].premises)), form if sign > 0 else -form
