"""A point of a claim's domain, as real coordinates that can be moved one at a time."""

from collections.abc import Mapping
from functools import cached_property, lru_cache

from symbolic.language.build import OO, TRUE, I, all_of, call, conjuncts, interval
from symbolic.language.matrices import entrywise
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import COMPLEX, INT, REAL, Sort, SortError
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import Bind, Expr, Var
from symbolic.language.truth import FAILS, HOLDS, UNDEFINED
from verify.claims.model import Proposition
from verify.kernel.evaluation import truth_at_stage
from verify.kernel.goal import Rejected
from verify.kernel.matrices import expanded, grid, literal
from verify.kernel.rules.definitions import cartesian
from verify.numeric.judge import Judge, Status, hypotheses_of
from verify.numeric.landmarks import folded
from verify.search.terms.constants import plain
from verify.search.terms.solutions import Values

_STATUS: dict[int, Status] = {HOLDS: "holds", FAILS: "false", UNDEFINED: "undefined"}
_INSTANCES = 12
_judge = lru_cache(maxsize=4)(Judge)


class Chart:
    """`templates` give each of the claim's variables in terms of the coordinates, which start at `origin`."""

    def __init__(self, proposition: Proposition, point: Mapping[Var, Expr]) -> None:
        self.proposition = proposition
        self.origin: dict[Var, Expr] = {}
        self.templates = {d.variable: self._template(d.variable, point[d.variable]) for d in proposition.declarations}

    def _template(self, x: Var, value: Expr) -> Expr:
        return self._coordinate(x, value) if x.sort.is_real else self._compound(x.sort, value)

    def _compound(self, sort: Sort, value: Expr) -> Expr:
        if sort.sequence and value.op == "table":
            parts = (part if i % 2 else self._compound(sort.element, part) for i, part in enumerate(value.args))
            return call("table", *parts)
        if sort.is_matrix:
            return literal(entrywise(lambda entry: self._compound(Sort(sort.kind), entry), grid(value)))
        if sort == COMPLEX:
            x, y = (self._compound(REAL, part) for part in cartesian(value)[:2])
            return x + y * I
        return self._coordinate(Var(f"#{len(self.origin)}"), value) if sort.is_real else value

    def _coordinate(self, x: Var, value: Expr) -> Var:
        self.origin[x] = plain(value)
        return x

    def point(self, values: Values) -> dict[Var, Expr]:
        point = {x: substitute(template, values) for x, template in self.templates.items()}
        return {x: value if x.sort.is_real else _tidied(folded(value)) for x, value in point.items()}

    def status(self, values: Values) -> Status:
        try:
            return status(self.proposition, self.point(values))
        except SortError:
            return "outside"

    def in_coordinates(self, expr: Expr) -> Expr:
        return substitute(expr, {x: t for x, t in self.templates.items() if t is not x})

    def ends(self, x: Var) -> tuple[Expr, ...]:
        """The finite ends of a coordinate's interval, or the members of its set."""
        domain = next((d.domain for d in self.proposition.declarations if d.variable is x), TRUE)
        listed = domain.op in (*INTERVALS, "set")
        return tuple(self.in_coordinates(end) for end in domain.args if listed and end.sort.is_real)

    def real_parts(self, term: Expr) -> tuple[Expr, ...]:
        """Real terms in the coordinates, which all vanish exactly where this number does."""
        return tuple(part for part in cartesian(self.in_coordinates(term))[:2] if part.free)

    @cached_property
    def nodes(self) -> list[Expr]:
        """The parts of the claim that lie under no binder."""
        statements = (*hypotheses_of(self.proposition), self.proposition.statement)
        try:
            return list(subterms(*map(expanded, statements)))
        except Rejected:
            return list(subterms(*statements))


def _tidied(value: Expr) -> Expr:
    """A table need not list the terms that equal its default."""
    if value.op != "table":
        return value
    default, *pairs = value.args
    listed = [pair for pair in zip(pairs[::2], pairs[1::2], strict=True) if pair[1] is not default]
    return call("table", default, *(part for pair in listed for part in pair))


def _inside(proposition: Proposition, point: Mapping[Var, Expr], stage: int) -> bool | None:
    domain = substitute(all_of(*hypotheses_of(proposition)), point)
    truth = truth_at_stage(domain, stage)
    if truth != HOLDS and not truth_at_stage(all_of(*map(_first_instances, conjuncts(domain))), stage) & HOLDS:
        return False
    return True if truth == HOLDS else None if truth & HOLDS else False


def lies_inside(proposition: Proposition, point: Mapping[Var, Expr]) -> bool:
    """For certain, by the kernel's arithmetic."""
    return any(_inside(proposition, point, stage) for stage in (0, 2))


def status(proposition: Proposition, point: Mapping[Var, Expr]) -> Status:
    """By the kernel's arithmetic where that can tell, else by the grid's, which takes a tie for an equality."""
    for stage in (0, 2):
        if (within := _inside(proposition, point, stage)) is False:
            return "outside"
        if within and (truth := truth_at_stage(substitute(proposition.statement, point), stage)) in _STATUS:
            return _STATUS[truth]
    return _judge(proposition).at(point).status


def _first_instances(assumption: Expr) -> Expr:
    """Of an assumption about all the terms of a sequence, the part that can be computed."""
    if isinstance(assumption, Bind) and assumption.op == "forall" and assumption.variables[0].sort == INT:
        match assumption.args[0].args:
            case low, high if high is OO and low.sort.is_real:
                domain = interval(low, low + _INSTANCES, assumption.args[0].op[0] + "]")
                return Bind("forall", assumption.variables, (domain,), assumption.body)
    return assumption
