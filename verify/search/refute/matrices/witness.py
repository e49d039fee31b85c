"""Counterexamples and grids for claims about matrices: at the smallest sizes first, and with the smallest entries."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, islice, product
from time import process_time

from flint import fmpq

from symbolic.language import traversal
from symbolic.language.explicit import is_object
from symbolic.language.operations.blocks import MATRIX_DOMAINS
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import SortError
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr, Num, Var
from symbolic.language.truth import CannotTell, Undefined
from verify.claims.model import Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.derivatives import slope_at
from verify.kernel.goal import Rejected
from verify.kernel.instance import DIMENSION, has_vectors, instance
from verify.kernel.sizes import fix_sizes, size_variables
from verify.numeric.judge import Status
from verify.numeric.results import GridReport, GridSettings, Reading
from verify.numeric.tally import DOUBT
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.refute.finder import Failure, Suspicion
from verify.search.terms.constants import complexity, simpler
from verify.search.words.choices import with_extrema_solved
from verify.search.words.lmis import seems_feasible
from verify.search.words.sampling.draws import KINDS
from verify.search.words.sampling.sampler import Point, Sampler, coordinates, with_coordinates, written

LARGEST, MOST_SHAPES, BATCH = 4, 12, 12
LOOK_SECONDS, MOST_ATTEMPTS = 0.5, 3
_VERDICTS: dict[Status, Failure] = {"false": "refuted", "undefined": "undefined"}


def is_about_matrices(proposition: Proposition) -> bool:
    """Does it range over matrices, and over no functions?"""
    formulas = (proposition.statement, *proposition.assumptions, *(d.domain for d in proposition.declarations))
    ranges = any(not formula.ops.isdisjoint(MATRIX_DOMAINS) for formula in formulas)
    return ranges and not any(is_object(d.variable) for d in proposition.declarations)


@dataclass
class Shape:
    """The claim at one choice of its sizes."""

    sizes: Mapping[str, int]
    sampler: Sampler
    barren: int = 0

    def witness(self, point: Point | None = None) -> dict[str, Expr]:
        values = {x.name: written(value) for x, value in (point or self.sampler.point).items()}
        return {name: Num(n) for name, n in self.sizes.items()} | values


def shapes(proposition: Proposition, bits: int) -> Iterator[Shape]:
    proposition = replace(proposition, statement=_computable(proposition.statement))
    variables, domains = size_variables(proposition), {d.variable: d.domain for d in proposition.declarations}
    ranges = [_small_values(domains[x]) for x in variables] + [[*range(1, LARGEST + 1)]] * has_vectors(proposition)
    choices = sorted(
        islice(product(*(range(len(r)) for r in ranges)), 4**6), key=lambda c: (max(c, default=0), sum(c), c[::-1])
    )
    level = [c for c in choices if len(set(c)) <= 1]
    kept = {*level, *choices[: MOST_SHAPES - 4], *[c for c in choices if max(c, default=0) == 2][::3][:2]}
    for choice in (c for c in choices if c in kept):
        values = [r[i] for r, i in zip(ranges, choice, strict=True)]
        fixed = dict(zip(variables, values, strict=False))
        with suppress(Rejected, SortError):
            narrower, sizes = fix_sizes(proposition, fixed), {x.name: n for x, n in fixed.items()}
            if len(values) > len(variables):
                narrower, sizes[DIMENSION] = fix_sizes(instance(narrower, values[-1], {}), {}), values[-1]
            yield Shape(sizes, Sampler(narrower, fixed, bits, seems_feasible))


def _computable(statement: Expr) -> Expr:
    """With formulas for its derivatives and for the extrema of quadratics."""
    slopes: dict[Expr, Expr] = {}
    for node in subterms(statement):
        with suppress(Rejected, SortError):
            if isinstance(node, Bind) and node.op == "diff":
                slopes[node] = slope_at(node)[0]
    return with_extrema_solved(traversal.replace(statement, slopes))


def _small_values(domain: Expr) -> list[int]:
    if domain.op == "set":
        return sorted(filter(None, map(integer_value, domain.args)))[:LARGEST]
    low, high = map(integer_value, domain.args) if domain.op in INTERVALS else (None, None)
    first = max(1, 1 if low is None else low + (domain.op[0] == "(")) if low != 0 or domain.op[0] == "(" else 0
    return list(range(first, first + LARGEST if high is None else min(high + 1, first + LARGEST)))


def _visits(
    proposition: Proposition, deadline: float, bits: int = 96, *, climbing: bool
) -> Iterator[tuple[Shape, Status]]:
    """Points of the domain, in rounds over the sizes. Later ones have larger entries, and may follow the margin."""
    met, later = list[Shape](), shapes(proposition, bits)
    for turn in count():
        for position in count():
            if position == len(met) and (turn > 1 or position < 4 + 4 * turn):
                met += islice(later, 1)
            if position == len(met):
                break
            shape = met[position]
            sampler, points = shape.sampler, 0
            sampler.draws.reach = (1, 2, 1, 2, 3)[turn % 5]
            for status in _walk(sampler, climbing and turn > 1) if shape.barren < 3 or turn % 4 == 0 else ():
                points += status != "outside"
                if status != "outside":
                    yield shape, status
                if process_time() > deadline:
                    return
            shape.barren = 0 if points else shape.barren + 1
        if not any(shape.sampler.variables for shape in met) or process_time() > deadline:
            return


def _walk(sampler: Sampler, climbing: bool) -> Iterator[Status]:
    best: tuple[float, Point] | None = None
    inside = False
    for step in range(BATCH * (4 if climbing else 1) if sampler.variables else 1):
        status: Status = "outside"
        with sampler.precision(), suppress(Undefined, CannotTell):
            if best and step >= BATCH:
                sampler.put(best[1])
                inside = sampler.nudge()
            else:
                some = [x for x in sampler.variables if not inside or sampler.draws.rng.random() < 0.7]
                inside = sampler.redraw(some or sampler.variables)
            status = sampler.status() if inside else "outside"
            if climbing and status == "holds" and 1e-9 < (margin := sampler.margin()) <= (best or (1,))[0]:
                best = margin, dict(sampler.point)
        yield status


def _shrunk(sampler: Sampler, status: Status, deadline: float) -> None:
    """Make one number after another simpler, while the point stays what it is."""

    def cost(point: Point) -> float:
        return sum(complexity(Num(c)) for x in sampler.variables for c in coordinates(point[x], False))

    best, improved = dict(sampler.point), True
    while improved and process_time() < deadline:
        improved = False
        for x in sampler.variables:
            symmetric = sampler.is_symmetric(x)
            for trial in _simpler(coordinates(best[x], symmetric)):
                with sampler.precision(), suppress(Undefined, CannotTell):
                    sampler.put(best | {x: with_coordinates(best[x], iter(trial), symmetric)})
                    if sampler.mend() is None and sampler.status() == status and cost(sampler.point) < cost(best):
                        best, improved = dict(sampler.point), True
                        break
                if process_time() > deadline:
                    break
    sampler.put(best)


def _simpler(numbers: list[fmpq]) -> Iterator[list[fmpq]]:
    if scale := max(map(abs, numbers)):
        yield from ([c * factor for c in numbers] for factor in (fmpq(0), 1 / scale, fmpq(max(c.q for c in numbers))))
    for i, c in enumerate(numbers):
        easier = (q.rational for q in simpler(c)[:5] if complexity(q) < complexity(Num(c)))
        yield from ([*numbers[:i], q, *numbers[i + 1 :]] for q in easier if q is not None)


def find_matrix_witness(proposition: Proposition, search: Search, effort: float = 1) -> Certificate | Suspicion | None:
    """A point that looks false outranks one with no value, since the claim would then be `refuted`."""
    found: dict[Failure, Certificate | Suspicion] = {}
    tried: Counter[Failure] = Counter()
    names = {d.variable.name for d in proposition.declarations}
    for hint in search.hints:
        if hint.kind == "witness" and names <= hint.values.keys() and not search.screened:
            with suppress(Stuck, Rejected), search.limited(min(1, 0.3 * search.seconds_left)):
                return certify(proposition, "refuted", search, hint.values)
    deadline = process_time() + min(effort * LOOK_SECONDS, 0.8 * search.seconds_left)
    for shape, status in _visits(proposition, deadline, climbing=effort > 1):
        verdict = _VERDICTS.get(status)
        if verdict and tried[verdict] < MOST_ATTEMPTS and not isinstance(found.get(verdict), Certificate):
            tried[verdict] += 1
            _shrunk(shape.sampler, status, process_time() + min(0.3, search.seconds_left / 5))
            try:
                with search.limited(0.5 * search.seconds_left):
                    found[verdict] = certify(proposition, verdict, search, shape.witness())
            except (Stuck, Rejected):
                if not shape.sampler.numbers.guessed:
                    found.setdefault(verdict, Suspicion(verdict, shape.witness()))
            if isinstance(found.get("refuted"), Certificate):
                break
    return found.get("refuted") or found.get("undefined")


def check_matrices(proposition: Proposition, settings: GridSettings) -> tuple[GridReport, str]:
    """The report, and the sizes at which the statement held."""
    deadline, bits = process_time() + settings.seconds, 7 * settings.digits
    held: set[tuple[object, ...]] = set()
    sizes: dict[str, None] = {}
    skipped: Counter[str] = Counter()
    failures: dict[Status, tuple[Shape, Point]] = {}
    estimated, repeats = False, 0
    for shape, status in _visits(proposition, deadline, bits, climbing=False):
        sampler = shape.sampler
        estimated |= sampler.numbers.guessed
        if status in _VERDICTS and not sampler.is_doubtful:
            failures.setdefault(status, (shape, dict(sampler.point)))
        elif status == "holds":
            before = len(held)
            held.add((*shape.sizes.values(), *(str(coordinates(sampler.point[x], False)) for x in sampler.variables)))
            repeats = 0 if len(held) > before else repeats + 1
            sizes[", ".join(f"{name} = {n}" for name, n in shape.sizes.items())] = None
        else:
            skipped[DOUBT] += 1
        if "false" in failures or len(held) >= settings.points or repeats > 400 or skipped.total() > 50 + 4 * len(held):
            break
    report = GridReport("holds", settings.digits, len(held), {"arb": len(held)}, skipped, estimated=estimated)
    scope = f"on {KINDS} matrices" + (f", at {'; '.join(sizes)}" if any(sizes) else "")
    for status in ("false", "undefined"):
        if status in failures:
            shape, point = failures[status]
            values = shape.witness(point)
            named = {d.variable.name: d.variable for d in proposition.declarations}
            reading = Reading(
                {named.get(name) or Var(name, value.sort): value for name, value in values.items()}, (), None
            )
            reason = f"the statement {'is false' if status == 'false' else 'has no value'} at a point of the grid"
            report = replace(report, violation=reading, reason=reason)
            return replace(report, outcome="violated" if status == "false" else "undefined"), ""
    if not held:
        return replace(
            report, outcome="unknown", reason="the grid found no matrices at which it could evaluate the claim"
        ), ""
    return replace(report, complete=len(held) >= settings.points or repeats > 400 or process_time() < deadline), scope
