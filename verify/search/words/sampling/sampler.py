"""Exact points of a claim whose matrices have been given sizes.

Each variable is drawn from its domain. An assumed equation is then solved for a variable in which it is linear, and
the variables of any other assumption that fails are drawn again. Points are judged in the kernel's arithmetic, but
with two guesses: numbers too close to tell apart are equal, and a quantifier is settled by a few of its cases.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from math import nan

from flint import ctx, fmpq, fmpq_mat

from symbolic.language.build import call, conjuncts, eq
from symbolic.language.declared import parts_of
from symbolic.language.evaluator import Closure, Program
from symbolic.language.matrices import entries, entrywise
from symbolic.language.operations.blocks import MATRIX_DOMAINS
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT, Sort
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import App, Bind, Expr, Num, Var
from symbolic.language.truth import EITHER, FAILS, HOLDS, UNDEFINED, CannotTell, Truth, Undefined, negation
from symbolic.language.values import Body, Infinity, Interval, Value
from verify.claims.model import Proposition
from verify.kernel.complexes import Complex, Number
from verify.kernel.evaluation import Exact
from verify.kernel.matrices import literal
from verify.kernel.meaning import value as truth_value
from verify.kernel.reals import ball
from verify.numeric.judge import Status, hypotheses_of
from verify.numeric.margins import atoms, margin, premises, sides
from verify.search.words.sampling.draws import Draws

Point = dict[Var, Value]
Solver = Callable[[Expr], bool | None]
"""It guesses whether a closed `exists` holds."""
TERMS, CASES, REPAIRS = 4, 10, 12
"""The terms of a sequence that differ from the rest; the cases of a quantifier; the new draws for one point."""
_STATUS: dict[int, Status] = {HOLDS: "holds", FAILS: "false", UNDEFINED: "undefined"}


class Terms:
    """A sequence: its terms from index 0 on, the last of which stands for all others."""

    def __init__(self, terms: Sequence[Value]) -> None:
        self.terms = tuple(terms)

    def __call__(self, n: int) -> Value:
        return self.terms[n if 0 <= n < len(self.terms) else -1]


def written(value: Value) -> Expr:
    if isinstance(value, Terms):
        *listed, default = map(written, value.terms)
        return call("table", default, *(part for n, t in enumerate(listed) if t is not default for part in (n, t)))
    if not isinstance(value, tuple | fmpq) or isinstance(value, Complex):
        raise CannotTell("a value that is not rational")
    return literal(entrywise(written, value)) if isinstance(value, tuple) else Num(value)


class _Guessing(Exact):
    def __init__(self, bits: int, draw: Callable[[Sort, Expr, Closure], Value], solver: Solver | None) -> None:
        super().__init__(bits, False)
        self.solver = solver
        self.draw, self.guessed, self.full = draw, False, self.work // 40
        self.table.update(dict.fromkeys((*MATRIX_DOMAINS, "sequences", "family", "meet"), lambda *_: None))

    def compare(self, op: str, a: Number, b: Number) -> Truth:
        if (truth := super().compare(op, a, b)) != EITHER:
            return truth
        self.guessed = True
        return FAILS if op == "lt" else HOLDS

    def infinite(self, node: Bind, body: Body, *args: Value) -> Value:
        if node.op not in ("forall", "exists") or not isinstance(body, Closure):
            return super().infinite(node, body, *args)
        self.guessed, (x,) = True, node.variables
        if node.op == "exists" and x.sort != INT and self.solver:
            closed = substitute(truth_value(node), {y: written(body.frame.value(y)) for y in node.free})
            if (feasible := self.solver(closed)) is not None:
                return HOLDS if feasible else FAILS
        if x.sort == INT and isinstance(args[0], Interval):
            low, high = self.integer_ends(args[0])
            first = (
                low if not isinstance(low, Infinity) else fmpq(-1) if isinstance(high, Infinity) else high - TERMS - 2
            )
            cases = [first + i for i in range(TERMS + 3)]
        else:
            inside = self.draw
            cases = [inside(x.sort, node.args[0], body) for _ in range(CASES)]
            cases = [case for case in cases if not isinstance(args[0], Interval) or self._within(case, args[0])]
        found = self.over(node, body, cases)
        if (found if node.op == "forall" else negation(found)) == HOLDS and x.sort != INT and node.op == "exists":
            raise CannotTell("whether there is such a point")
        return found

    def _within(self, x: Value, interval: Interval) -> bool:
        ops = ("le" if bracket in "[]" else "lt" for bracket in interval.brackets)
        return all(t == HOLDS for t in map(self.relation, ops, (interval.low, x), (x, interval.high)))


class Sampler:
    """`fixed` holds the values of the sizes. Use it within `with sampler.precision()`."""

    def __init__(
        self, proposition: Proposition, fixed: Mapping[Var, int], bits: int = 96, solver: Solver | None = None
    ) -> None:
        self.statement, self.bits, self.draws = proposition.statement, bits, Draws(sum(fixed.values()))
        self.domains = {d.variable: d.domain for d in proposition.declarations}
        self.variables = [x for x in self.domains if x not in fixed]
        self.hypotheses = [part for h in hypotheses_of(proposition) for part in conjuncts(h)]
        assumed = (part for h in proposition.assumptions for part in conjuncts(h))
        assumed = (eq(h.args[0], call("transpose", h.args[0])) if h.op in ("psd", "pd") else h for h in assumed)
        self.gaps = {
            h: h.args[0] - h.args[1] for h in assumed if h.op == "eq" and h.free - fixed.keys() and _has_value(h)
        }
        self.sides = {atom: sides(atom) for atom in atoms(self.statement)}
        self.numbers = _Guessing(bits, lambda sort, domain, body: self._drawn(sort, domain, body.frame.value), solver)
        shown = (side for pair in self.sides.values() for side in pair or ())
        formulas = (
            self.statement,
            *self.hypotheses,
            *self.gaps,
            *self.gaps.values(),
            *shown,
            *self.domains.values(),
            *self.domains,
        )
        self.frame = Program(self.numbers, *formulas).frame()
        given = subterms(*self.hypotheses, *premises(self.statement), under_binders=True)
        self.is_doubtful = any(isinstance(h, Bind) and h.op == "forall" and h.variables[0].sort != INT for h in given)
        """A few cases cannot show that such a premise is true, and so that a point is a counterexample."""
        self.point: Point = {}
        self.put({x: fmpq(n) for x, n in fixed.items()})

    @contextmanager
    def precision(self) -> Iterator[None]:
        with ctx.workprec(self.bits):
            yield

    def put(self, values: Mapping[Var, Value]) -> None:
        self.numbers.work = self.numbers.full
        for x, value in values.items():
            if self.point.get(x) is not value:
                self.point[x] = value
                self.frame.assign(x, value)

    def _drawn(self, sort: Sort, domain: Expr, value: Callable[[Expr], Value]) -> Value:
        draws, parts = self.draws, parts_of(domain)
        if sort.sequence:
            each = next((part.args[-1] for part in parts if part.op in ("sequences", "family")), domain)
            count = draws.rng.choice((1, TERMS + 1)) if draws.reach > 1 else draws.rng.choice((1, 1, 3))
            return Terms([self._drawn(sort.element, each, value) for _ in range(count)])
        if sort.is_matrix:
            kinds = [part for part in parts if part.op in MATRIX_DOMAINS]
            size = (
                [self.numbers.integer(value(n)) for n in (kinds[0].args[0], kinds[0].args[-1])] if kinds else sort.shape
            )
            if not size or not size[0] or not size[1]:
                raise CannotTell("the size of a matrix")
            return draws.matrix(max((part.op for part in kinds), key=len, default="matrices"), size[0], size[1])
        if not sort.is_number:
            raise CannotTell("a variable that is not a number or a matrix")
        if parts[0].op == "set":
            return draws.rng.choice(value(parts[0]))
        ends = (value(end) for end in parts[0].args) if parts[0].op in INTERVALS else (Infinity.MINUS, Infinity.PLUS)
        low, high = (
            None if isinstance(end, Infinity) else end if isinstance(end, fmpq) else _nearly(end) for end in ends
        )
        return draws.number(low, high, whole=sort == INT)

    def redraw(self, variables: Sequence[Var]) -> bool:
        """Draw these, and then others until the point lies in the domain."""
        for _ in range(REPAIRS):
            with suppress(Undefined, CannotTell):
                for x in variables:
                    self.put({x: self._drawn(x.sort, self.domains[x], self.frame.value)})
                if (broken := self.mend()) is None:
                    return True
                involved = [x for x in self.variables if x in broken.free] or self.variables
                variables = [x for x in involved if self.draws.rng.random() < 0.5] or involved[-1:]
                continue
            variables = self.variables
        return False

    def nudge(self) -> bool:
        """Change one number of one variable a little."""
        rng = self.draws.rng
        x = rng.choice(self.variables)
        numbers = coordinates(self.point[x], self.is_symmetric(x))
        i, step = (
            rng.randrange(len(numbers)),
            fmpq(rng.choice((1, -1)), 1 if x.sort == INT else rng.choice((1, 2, 4, 10))),
        )
        scale = 1 if x.sort == INT else max(fmpq(1, 4), fmpq(abs(numbers[i]).floor()))
        numbers[i] += step * scale
        self.put({x: with_coordinates(self.point[x], iter(numbers), self.is_symmetric(x))})
        return self.mend() is None

    def is_symmetric(self, x: Var) -> bool:
        return not self.domains[x].ops.isdisjoint(MATRIX_DOMAINS[1:])

    def mend(self) -> Expr | None:
        """Solve the equations that fail. Gives a hypothesis that does not hold, if there is one."""
        solved: list[Expr] = []
        for equation in self.gaps:
            self.numbers.work = self.numbers.full
            if self.frame.value(equation) != HOLDS:
                linear = [
                    x
                    for x in self.variables
                    if x in equation.free and x.sort != INT and _degree(self.gaps[equation], x) == 1
                ]
                usable = [x for x in linear if all(_degree(self.gaps[other], x) <= 1 for other in solved)]
                if not usable or not self._solve(
                    x := self.draws.rng.choice(usable), [*(e for e in solved if x in e.free), equation]
                ):
                    return equation
            solved.append(equation)
        self.numbers.work = self.numbers.full
        return next((h for h in self.hypotheses if self.frame.value(h) != HOLDS), None)

    def _solve(self, x: Var, equations: Sequence[Expr]) -> bool:
        """Change as few numbers of x as the equations need."""
        start, symmetric = self.point[x], self.is_symmetric(x)
        numbers = coordinates(start, symmetric)

        def residual(changes: Mapping[int, fmpq]) -> list[fmpq]:
            self.put({x: with_coordinates(start, (c + changes.get(i, 0) for i, c in enumerate(numbers)), symmetric)})
            return [c for equation in equations for c in coordinates(self.frame.value(self.gaps[equation]), False)]

        with suppress(Undefined, CannotTell):
            order, base = self.draws.rng.sample(range(len(numbers)), len(numbers)), residual({})
            columns = [[a - b for a, b in zip(residual({i: fmpq(1)}), base, strict=True)] for i in order]
            reduced, rank = fmpq_mat([*columns, base]).transpose().rref()
            pivots = {next(j for j, c in enumerate(row) if c): row[-1] for row in reduced.tolist()[:rank]}
            if len(order) not in pivots:
                return not any(residual({order[j]: -c for j, c in pivots.items()}))
        self.put({x: start})
        return False

    def status(self) -> Status:
        """Of a point in the domain."""
        self.numbers.work = self.numbers.full
        return _STATUS.get(self.frame.value(self.statement), "unknown")

    def margin(self) -> float:
        """How far the statement is from failing, relative to its sides."""

        def of_atom(atom: Expr) -> float:
            pair, truth = self.sides[atom], self.frame.known(atom)
            if truth not in (HOLDS, FAILS):
                return nan
            size = 1.0
            with suppress(Undefined, CannotTell, TypeError):
                if pair and atom.op != "eq" and all(side.sort.is_real for side in pair):
                    a, b = (float(ball(self.frame.value(side))) for side in pair)
                    matrix = entries(self.frame.value(atom.args[0])) if atom.op in ("psd", "pd") else ()
                    size = abs(a - b) / (max(abs(a), abs(b), *(abs(float(ball(c))) for c in matrix)) or 1)
            return size if truth == HOLDS else -size

        return float(margin(self.statement, of_atom))


def coordinates(value: Value, symmetric: bool) -> list[fmpq]:
    if isinstance(value, Terms):
        return [c for term in value.terms for c in coordinates(term, symmetric)]
    found = [c for i, row in enumerate(value) for c in row[i * symmetric :]] if type(value) is tuple else [value]
    if not all(isinstance(c, fmpq) for c in found):
        raise CannotTell("a value that is not rational")
    return found


def with_coordinates(like: Value, numbers: Iterator[fmpq], symmetric: bool) -> Value:
    if isinstance(like, Terms):
        return Terms([with_coordinates(term, numbers, symmetric) for term in like.terms])
    if not isinstance(like, tuple):
        return next(numbers)
    cells = {(i, j): next(numbers) for i, row in enumerate(like) for j in range(i * symmetric, len(row))}
    return tuple(
        tuple(cells[(i, j) if (i, j) in cells else (j, i)] for j in range(len(row))) for i, row in enumerate(like)
    )


def _nearly(x: Value) -> fmpq:
    return fmpq(round(1000 * float(ball(x))), 1000)


def _has_value(equation: Expr) -> bool:
    return all(side.sort.is_number or side.sort.is_matrix for side in equation.args)


@cache
def _degree(term: Expr, x: Var) -> int:
    """2 stands for anything that is not linear."""
    if x not in term.free or term is x:
        return int(term is x)
    match term:
        case App("matmul" | "mul" | "dot" | "kron", parts):
            return min(2, sum(_degree(part, x) for part in parts))
        case App("div" | "at" | "entry" | "sized" | "provided", (first, *others)) if all(
            x not in o.free for o in others
        ):
            return _degree(first, x)
        case App(
            "add" | "sub" | "neg" | "transpose" | "trace" | "scalar" | "column" | "rows" | "stack" | "beside", parts
        ):
            return max(_degree(part, x) for part in parts)
    return 2
