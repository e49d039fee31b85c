"""Linear matrix inequalities of fixed size: `exists` over matrices and numbers, of conditions that are linear in them.

A solution comes from a semidefinite program, and is then checked like any other value. With parameters it is a rational
function of them, or is constant on each piece of one parameter's range. That there is no solution is shown by the dual
program, which is a sum of congruences that vanishes (see `order`).

Reference: Boyd, El Ghaoui, Feron and Balakrishnan, Linear Matrix Inequalities in System and Control Theory, 2.2.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import product

from flint import fmpq, fmpq_mat

from symbolic.language.build import FALSE, call, conjuncts, le, membership, negate, normal
from symbolic.language.declared import parts_of
from symbolic.language.operations.blocks import MATRIX_DOMAINS, SQUARE_DOMAINS
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sizes import dimensions
from symbolic.language.sorts import INT, REAL, SortError
from symbolic.language.traversal import body_at, substitute, subterms
from symbolic.language.tree import ONE, Bind, Expr, Num, Var
from verify.kernel.goal import Goal, Rejected, require
from verify.kernel.matrices import expanded, is_fixed, literal
from verify.kernel.rules import facts, logic, words
from verify.kernel.rules.sums import integer_ends
from verify.kernel.words.letters import SINGLE, add_to
from verify.kernel.words.scalars import NIL, UNIT, Scalar, atoms_in, parts, scalar
from verify.search.core.attempt import Attempt, Search, Stuck
from verify.search.words.order import by_vanishing
from verify.search.words.programs import Program, Sample, at_sample
from verify.search.words.setting import Setting, is_relation
from verify.search.words.spans import Span, Vector

MOST_HALVINGS, MOST_CASES, GUESS_SECONDS = 5, 32, 2.0
_OPENED = ("inv", "det", "kron", "diagonal", "ones", "lyap", "dlyap", "vector", "matrix", "sum")
Linear = dict[int | None, Scalar]
"""A coefficient for each unknown, and under None the constant."""


class Inequalities:
    """The conditions of a goal `exists`, with a new variable for each entry of what is sought."""

    def __init__(self, at: Attempt) -> None:
        self.at, self.unknowns, self.templates = at, list[Var](), list[Expr]()
        conditions = [c for c in self._conditions(at.goal.conclusion) if not c.free <= at.goal.free]
        require(any(c.op in words.DEFINITE for c in conditions), "no matrix is to be semidefinite")
        conditions = [part for c in conditions for part in conjuncts(c if c.ops.isdisjoint(_OPENED) else expanded(c))]
        self.setting = Setting(
            Attempt(Goal((*at.goal.hypotheses, *(c for c in conditions if c.op in words.DEFINITE)), FALSE), at.search),
            0,
        )
        algebra = self.setting.algebra
        self._atoms = {atoms_in(algebra.of(x).number)[0]: i for i, x in enumerate(self.unknowns)}
        self.equations: list[Linear] = []
        self.blocks: list[tuple[bool, list[list[Linear]]]] = []
        for condition in conditions:
            require(is_relation(condition, "eq", "le", "lt", *words.DEFINITE), "a condition is of another kind")
            gap = algebra.of(condition.args[0] - condition.args[1] if condition.op == "eq" else words.gap(condition))
            require(set(gap.rows + gap.columns) == {SINGLE}, "a matrix is not written out")
            cells = [
                [self._linear(gap.blocks.get((i, j), {}).get((), NIL)) for j in range(len(gap.columns))]
                for i in range(len(gap.rows))
            ]
            if condition.op == "eq":
                self.equations += [cell for row in cells for cell in row if cell]
            else:
                self.blocks.append((condition.op in ("pd", "lt"), cells))

    def _conditions(self, statement: Expr) -> Iterator[Expr]:
        for part in conjuncts(normal(statement)):
            if isinstance(part, Bind) and part.op == "exists":
                self.templates.append(value := self._template(part.variables[0], part.args[0]))
                yield from self._conditions(membership(value, part.args[0]))
                yield from self._conditions(body_at(part, value))
            elif isinstance(part, Bind) and part.op == "forall" and (cases := _some_members(part)):
                yield from (condition for case in cases for condition in self._conditions(body_at(part, case)))
            else:
                yield part

    def _template(self, x: Var, domain: Expr) -> Expr:
        def unknown() -> Var:
            self.unknowns.append(Var(f"#{len(self.unknowns)}"))
            return self.unknowns[-1]

        kinds = [part for part in parts_of(domain) if part.op in MATRIX_DOMAINS]
        if not kinds:
            require(x.sort == REAL, "an unknown is not a real number or a matrix")
            return unknown()
        n, m = (integer_value(size) or 0 for size in (kinds[0].args[0], kinds[0].args[-1]))
        require(n * m, "a size is not fixed")
        symmetric = any(kind.op in SQUARE_DOMAINS for kind in kinds)
        cells = {(i, j): unknown() for i, j in product(range(n), range(m)) if i <= j or not symmetric}
        return literal([[cells.get((i, j)) or cells[j, i] for j in range(m)] for i in range(n)])

    def _linear(self, c: Scalar) -> Linear:
        top, bottom = parts(c)
        found: Linear = {}
        for monomial, a in top.items():
            own = [x for x in monomial if x in self._atoms]
            require(len(own) <= 1, "a condition is not linear")
            rest = scalar({tuple(x for x in monomial if x not in own): a}, bottom)
            for meaning in (self.setting.algebra.atoms[x] for x in atoms_in(rest)):
                require(isinstance(meaning, tuple) or meaning.free <= self.at.goal.free, "a condition is not linear")
            add_to(found, [(self._atoms[own[0]] if own else None, rest)])
        return found

    @property
    def parameters(self) -> list[int]:
        cells = (*self.equations, *(cell for _, rows in self.blocks for row in rows for cell in row))
        return sorted({x for cell in cells for c in cell.values() for x in atoms_in(c)})

    def program(self, samples: Sequence[Sample | None]) -> Program:
        """For the conditions at all these samples at once; None leaves the parameters open."""
        columns: list[Vector] = [{} for _ in self.unknowns]
        program = Program(self.at, target := Vector())

        def equate(key: object, cell: Linear, sample: Sample | None) -> None:
            for i, c in cell.items():
                add_to(
                    target if i is None else columns[i],
                    [(key, c if sample is None else at_sample(c, sample))],
                    -UNIT if i is None else UNIT,
                )

        for column in columns:
            program.free(column)
        for s, sample in enumerate(samples):
            for e, equation in enumerate(self.equations):
                equate((s, e), equation, sample)
            for b, (_, rows) in enumerate(self.blocks):
                upper = [(i, j) for j in range(len(rows)) for i in range(j + 1)]
                for i, j in upper:
                    equate((s, b, i, j), rows[i][j], sample)
                program.block(len(rows), {(i, j): {(s, b, i, j): -UNIT} for i, j in upper})
        return program

    def constant_solution(self, samples: Sequence[Sample]) -> list[Scalar] | None:
        program = self.program(samples)
        if (point := program.point([list(range(n)) for n in program.orders], {})) is None:
            return None
        values: list[Scalar] = [point[-1, i + 1, i + 1] for i in range(len(self.unknowns))]
        return values if all(self.is_strict(values, sample) for sample in samples) else None

    def is_strict(self, values: Sequence[Scalar], sample: Sample) -> bool:
        """Is each matrix that must be definite at least not singular?"""
        numbers = {None: UNIT} | {i: at_sample(c, sample) for i, c in enumerate(values)}

        def entry(cell: Linear) -> fmpq:
            return sum((at_sample(c, sample) * numbers[i] for i, c in cell.items()), NIL)

        return all(fmpq_mat([list(map(entry, row)) for row in rows]).det() for strict, rows in self.blocks if strict)

    def rational_solutions(self) -> Iterator[list[Scalar]]:
        """With the identity for a matrix that must be definite, as in a Lyapunov equation; then any other."""
        for strict, rows in reversed(self.blocks):
            cells = [
                *((cell, NIL) for cell in self.equations),
                *((c, UNIT * (i == j)) for i, r in enumerate(rows) for j, c in enumerate(r)),
            ]
            span = Span[int]()
            for i in range(len(self.unknowns)) if strict else ():
                span.add(i, {key: cell[i] for key, (cell, _) in enumerate(cells) if i in cell})
            wanted = add_to(Vector(), ((key, value - cell.get(None, NIL)) for key, (cell, value) in enumerate(cells)))
            if strict and (found := span.combination(wanted)) is not None:
                yield [found.get(i, NIL) for i in range(len(self.unknowns))]
        known = [self.setting.value(words.gap(h)).number for h in self.setting.inequalities]
        if (solution := self.program([None]).solve([c for c in known if atoms_in(c)], sparse=False)) is not None:
            yield [solution.get((-1, i + 1, i + 1), NIL) for i in range(len(self.unknowns))]

    def choose(self, values: Sequence[Scalar], at: Attempt) -> None:
        numbers = dict(zip(self.unknowns, map(self.setting.number, values), strict=True))
        _chosen(at, (substitute(template, numbers) for template in self.templates))


def _some_members(binder: Bind) -> list[Expr]:
    """The ends settle a condition that is convex in the parameter. For any other, the middle may help."""
    if (domain := binder.args[0]).op == "set":
        return list(domain.args)
    if domain.op not in INTERVALS or any(end.sort.kind == "infinity" for end in domain.args):
        return []
    low, high = domain.args
    if binder.variables[0].sort == INT:
        first, last = map(integer_value, integer_ends(domain))
        return [] if first is None or last is None else [*map(Num, range(first, last + 1)[:MOST_CASES])]
    return [low, high, (low + high) / 2]


def _chosen(at: Attempt, values: Iterator[Expr]) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op == "exists":
        _chosen(at.then(logic.choose, next(values)), values)
    elif conclusion.op == "and" and "exists" in conclusion.ops:
        for part in at.apply(logic.split):
            _chosen(part, values)
    else:
        at.keep(lambda h: h.free).solve()


def by_solving(at: Attempt) -> None:
    if at.goal.conclusion.op != "exists":
        return
    problem = Inequalities(at)
    if not (parameters := problem.parameters):
        if values := problem.constant_solution([{}]):
            problem.choose(values, at)
        return
    x = problem.setting.atom(parameters[0])
    ends = [
        [h.args[side].rational for h in at.goal.hypotheses if h.op in ("le", "lt") and h.args[1 - side] is x]
        for side in (0, 1)
    ]
    lows, highs = ([end for end in side if end is not None] for side in ends)
    bounded = len(parameters) == 1 and lows and highs
    if bounded and at.tries(partial(_by_pieces, problem, max(lows), min(highs), MOST_HALVINGS), 0.7):
        return
    for values in problem.rational_solutions():
        if at.tries(partial(problem.choose, values), 0.6):
            return


def _by_pieces(problem: Inequalities, low: fmpq, high: fmpq, halvings: int, at: Attempt) -> None:
    (parameter,), middle = problem.parameters, (low + high) / 2
    try:
        values = problem.constant_solution([{parameter: end} for end in (low, middle, high)])
    except ZeroDivisionError:
        raise Stuck(at.goal) from None
    if values and at.tries(partial(problem.choose, values), 0.5):
        return
    if not halvings:
        raise Stuck(at.goal)
    below, above = at.apply(logic.cases, le(problem.setting.atom(parameter), middle))
    _by_pieces(problem, middle, high, halvings - 1, above)
    _by_pieces(problem, low, middle, halvings - 1, below)


@lru_cache(maxsize=256)
def seems_feasible(statement: Expr) -> bool | None:
    """Of a closed `exists`; None unless it is a linear matrix inequality."""
    try:
        problem = Inequalities(Attempt(Goal((), statement), Search.lasting(GUESS_SECONDS)))
        return None if problem.parameters else problem.constant_solution([{}]) is not None
    except (Rejected, SortError, Stuck):
        return None


def by_the_dual(at: Attempt) -> None:
    """For a goal that denies some inequalities, in whatever nest of conditions for them to have a value."""
    denied = [s.args[0] for s in subterms(at.goal.conclusion) if s.op == "not" and s.args[0].op in words.DEFINITE]
    denied += [h for h in at.goal.hypotheses if h.op in words.DEFINITE and at.goal.conclusion is FALSE]
    if not denied or not all(is_fixed(s.args[0]) and s.free for s in denied):
        return
    while (conclusion := at.goal.conclusion).op in ("or", "and"):
        at = at.then(logic.suppose, conclusion.args[-1]) if conclusion.op == "or" else at.then(logic.split)
    at = at if conclusion is FALSE else at.then(logic.suppose, FALSE)
    for name, values in _stability_tests(at):
        if at.tries(partial(_by_an_unstable_mode, name, values), 0.7):
            return
    by_vanishing(at, 0)


def _stability_tests(at: Attempt) -> Iterator[tuple[str, tuple[Expr, ...]]]:
    """The rows of Lyapunov's theorem whose inequality multiplies out to a hypothesis."""
    setting = Setting(at, 0)
    for h in (h for h in at.goal.hypotheses if h.op == "pd"):
        for P in (P for P in h.free if P.sort.is_matrix and P is not h.args[0]):
            products = [t for t in subterms(h) if t.op in ("mul", "matmul")]
            factors = dict.fromkeys(factor for t in products for factor in t.args if P not in factor.free)
            n, rates = dimensions(P).rows, [c for c in factors if c.sort.is_real]
            for A in (A for A in factors if A.sort == P.sort):
                shifted = [A + c / 2 * call("eye", n) for c in rates] or [A]
                roots = [c.args[0] if c.op == "pow" and c.args[1].rational == 2 else call("sqrt", c) for c in rates]
                for side, At in (("", A), ("transposed-", call("transpose", A))):
                    for B in shifted:
                        Bt = call("transpose", B)
                        if not setting.value(h.args[0] + (B * P + P * Bt if side else Bt * P + P * B)).blocks:
                            yield f"matrix-test-{side}lyapunov", (n, B, P)
                    for c, root in [*zip(rates, roots, strict=True)] or [(ONE, ONE)]:
                        if not setting.value(h.args[0] - c * P + call("transpose", At) * P * At).blocks:
                            yield f"matrix-test-{side}stein-below", (n, A, root, P)


def _by_an_unstable_mode(name: str, values: tuple[Expr, ...], at: Attempt) -> None:
    """A dual solution of a Lyapunov inequality lies in the unstable subspace, which is seldom rational."""
    unstable = negate(facts.instance(name, values)[1])
    at = at.have(unstable, lambda side: side.keep(lambda h: not any(x.sort.is_matrix for x in h.free)).solve())
    at.fact(name, *values).apply(logic.assumption)
