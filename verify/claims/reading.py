"""From the formulas of one claim to its proposition.

Every sequence starts as a sequence of real numbers. Where that gives a type error that a wider sort would mend, the
claim is read again with the wider sort. It is read once more when its free terms are known.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import cast

from symbolic.language import binders, limits
from symbolic.language.build import LINE, OO, WHOLE, call
from symbolic.language.checker import CONSTANTS, Checker, require_statement
from symbolic.language.dependencies import well_founded
from symbolic.language.names import Deferred, Entity, Scope
from symbolic.language.operations import ARITIES
from symbolic.language.overloads import Mismatch
from symbolic.language.runs import Recurrence, solutions
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import REAL, VECTOR, Sort
from symbolic.language.syntax import LanguageError, Node, did_you_mean
from symbolic.language.tree import Bind, Expr, Var
from verify.claims import recurrences
from verify.claims.model import Declaration, Proposition, Wording

_MOST_READINGS = 60


@dataclass(frozen=True, slots=True)
class Formulas:
    """The strings of a claim, parsed. Each entry of `declarations` is the list of items of one string of `for`."""

    show: Node
    declarations: Sequence[Sequence[Node]] = ()
    definitions: Sequence[Node] = ()
    assumptions: Sequence[Node] = ()
    run: Sequence[Node] = ()
    eventually: Node | None = None


@contextmanager
def collecting(errors: list[LanguageError]) -> Iterator[None]:
    """Note an error and go on, so that one reading of a file finds them all."""
    try:
        yield
    except LanguageError as error:
        errors.append(error)


class _Consequence(LanguageError):
    """An error that only follows from one that is already noted."""


def read_formulas(formulas: Formulas, shared: Scope, internal: bool = False) -> Reading:
    """The reading with no errors if there is one, else the one that got furthest."""
    pending: list[Mapping[str, Sort]] = [{}]
    tried: list[Reading] = []
    while pending and len(tried) < _MOST_READINGS:
        reading = Reading(formulas, shared, internal, pending.pop())
        if not reading.errors:
            free = reading.find_free_terms()
            return Reading(formulas, shared, internal, reading.sorts, free) if free else reading
        tried.append(reading)
        mends = (
            list(recurrences.promotions(error.__cause__, reading.sorts))
            for error in reading.errors
            if isinstance(error.__cause__, Mismatch)
        )
        wider = next(filter(None, mends), [])
        pending += [sorts for sorts in reversed(wider) if all(sorts != other.sorts for other in tried)]
    return min(reversed(tried), key=lambda reading: (len(reading.errors), reading.is_mendable))


@dataclass
class Reading:
    """One attempt to read a claim, with these sorts for its sequences and these free terms."""

    formulas: Formulas
    shared: Scope
    internal: bool
    sorts: Mapping[str, Sort]
    free_terms: Sequence[tuple[str, int]] = ()
    errors: list[LanguageError] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._declared: dict[str, Declaration] = {}
        self._failed: set[str] = set()
        self._lines: list[recurrences.Line] = []
        self._sequences: dict[str, Entity] = {}
        self._system: list[Recurrence] = []
        self._has_domains = False
        pairs = self._name_variables()
        self.checker = Checker((*pairs, "xstar", *self.sorts), self.internal)
        for name, where in pairs.items():
            with self._noting(name):
                sort, domain = binders.domain(self.checker, where, self.scope)
                self._declared[name] = Declaration(Var(name, sort), domain)
        self._has_domains = True
        self._read_run()
        self._statements: list[Expr] = []
        for node in (*self.formulas.assumptions, self.formulas.show):
            with self._noting():
                self._statements.append(require_statement(self.checker.formula(node, self.scope), node))
        with self._noting():
            large = self.formulas.eventually
            self._eventually = self._large_variable(large, pairs) if large else None
        self._used = tuple(self.checker.used)

    @contextmanager
    def _noting(self, name: str = "") -> Iterator[None]:
        try:
            yield
        except LanguageError as error:
            self._failed.add(name)
            if not isinstance(error, _Consequence):
                self.errors.append(error)

    @property
    def is_mendable(self) -> bool:
        causes = [error.__cause__ for error in self.errors]
        return any(any(recurrences.promotions(c, self.sorts)) for c in causes if isinstance(c, Mismatch))

    def _name_variables(self) -> dict[str, Node]:
        """Set up the claim's scope, and give the domain of each variable of `for`."""
        pairs: dict[str, Node] = {}
        for items in self.formulas.declarations:
            for name, where in binders.declared(items):
                if name.label in pairs or name.is_name("oo"):
                    raise LanguageError(f"`{name.label}` is already declared", name.span, "choose another name")
                pairs[name.label] = where
        entities: dict[str, Entity] = {name: Deferred(partial(self._variable, name)) for name in pairs}
        functions = [name for name, where in pairs.items() if where.head in binders.FUNCTION_CLASSES]
        self._function = functions[0] if len(functions) == 1 and "xstar" not in pairs else ""
        if self._function:
            entities["xstar"] = Deferred(partial(self._once_declared, lambda: Var("xstar", VECTOR)))
        self.sorts = {name: self.sorts.get(name, REAL) for name in self._sequence_names(pairs, bool(functions))}
        self._solutions = Deferred(lambda node: self._solve()[0].args[0])
        for i, label in enumerate(self.sorts):
            self._sequences[label] = Deferred(partial(self._once_declared, partial(self._sequence, i)))
        self.scope = Scope(entities | self._sequences, self.shared)
        self._definitions = [self.scope.define(line) for line in self.formulas.definitions]
        return pairs

    def _sequence_names(self, variables: Mapping[str, Node], has_function: bool) -> list[str]:
        """Those on the left of a line; and with a run or a function, any other unknown name that is indexed."""
        formulas = self.formulas
        names = dict.fromkeys(map(recurrences.sequence_name, formulas.run))
        for line in formulas.run:
            if (left := line.children[0]).head in variables:
                message = f"`{left.head}` is both a variable of `for` and a sequence"
                raise LanguageError(message, left.span, "remove it from `for`: a term that no line gives is free")
        if not formulas.run and not has_function:
            return []
        known = {*variables, *ARITIES, *binders.NAMED_DOMAINS, *CONSTANTS.keys() - {"e", "I"}, "xstar"}
        for root in (*formulas.run, *formulas.definitions, *formulas.assumptions, formulas.show):
            own: set[str] = set()
            if root in formulas.definitions and root.kind == "=":
                own = {part.label for part in root.children[0].walk()}
                known.add(root.children[0].head or root.children[0].label)
            for node in root.walk():
                is_term = node.head and node.label == "[]" and len(node.children) == 2
                if is_term and node.head not in known and node.head not in own and not self.shared.get(node.head):
                    names[node.head] = None
        if len(names) > limits.SEQUENCES:
            message = f"a claim may have at most {limits.SEQUENCES} sequences"
            raise LanguageError(message, (*formulas.run, formulas.show)[0].span, "join some into a column")
        return list(names)

    def _variable(self, name: str, node: Node) -> Expr:
        if name in self._failed:
            raise _Consequence(name)
        if name not in self._declared:
            advice = "a bound may use only the variables before it in `for`"
            raise LanguageError(f"`{name}` is not declared yet", node.span, advice)
        return self._declared[name].variable

    def _once_declared(self, compute: Callable[[], Expr], node: Node) -> Expr:
        if not self._has_domains:
            raise LanguageError(f"a bound cannot use `{node.label}`", node.span, "state the condition in `assume`")
        return compute()

    def _sequence(self, position: int) -> Expr:
        if "run[]" in self._failed:  # stand-ins let the other formulas be checked all the same
            name, sort = list(self.sorts.items())[position]
            return Var(name, sort.sequences)
        return recurrences.separated(cast(Bind, self.checker.value(self._solutions, self.formulas.show)))[position]

    def _read_run(self) -> None:
        if not self.sorts:
            return
        for node in self.formulas.run:
            with self._noting("run[]"):
                self._lines.append(recurrences.read_line(node, self.scope))
        self._lines.sort(key=lambda line: bool(line.variable))
        with self._noting("run[]"):
            recurrences.check_distinct(self._lines)
        with self._noting("run[]"):
            run = self.checker.value(self._solutions, self.formulas.show)
            if isinstance(run, Bind) and not well_founded(run):
                raise self._circular()

    def _solve(self, lines: Sequence[recurrences.Line] | None = None) -> tuple[Expr, ...]:
        bound = {name: Var(name, sort.sequences) for name, sort in self.sorts.items()}
        starts: dict[str, dict[int, Expr]] = {name: {} for name in bound}
        steps: dict[str, tuple[int, Bind | None]] = dict.fromkeys(bound, (0, None))
        for name, n in self.free_terms:
            starts[name][n] = Var(f"{name}[{n}]", self.sorts[name])
        with self.checker.standing_in({self._sequences[name]: x for name, x in bound.items()}):
            for line in self._lines if lines is None else lines:
                with self._noting("run[]"):
                    value = recurrences.line_value(self.checker, line, self.sorts[line.name], self.scope)
                    if line.variable and isinstance(value, Bind):
                        steps[line.name] = line.offset, value
                    else:
                        starts[line.name][line.offset] = value
        self._system = [
            Recurrence(x, starts[name], *steps[name], recurrences.rest_variable(name, self.sorts[name]))
            for name, x in bound.items()
        ]
        return solutions(self._system)

    def _circular(self) -> LanguageError:
        """Blames the first line that cannot be added to those before it."""
        runs = ((line, self._solve(self._lines[: i + 1])[0].args[0]) for i, line in enumerate(self._lines))
        line = next(line for line, run in runs if isinstance(run, Bind) and not well_founded(run))
        advice = "the right side may use only earlier terms; solve an implicit step for the new term"
        return LanguageError("this line gives a term through itself or through later terms", line.node.span, advice)

    def _large_variable(self, node: Node, names: Mapping[str, Node]) -> Var:
        if not node.is_name(*names):
            advice = did_you_mean(node.label, names) + "`eventually` is the name of one variable of `for`."
            raise LanguageError(f"`{node.span.text}` is not a variable of `for`", node.span, advice)
        self._variable(node.label, node)
        declaration = self._declared[node.label]
        if declaration.domain.op not in INTERVALS or declaration.domain.args[1] is not OO:
            advice = f"declare it up to infinity, as in `{node.label} in [1, oo)`"
            raise LanguageError(f"`{node.label}` is bounded above, so it cannot grow large", node.span, advice)
        return declaration.variable

    def find_free_terms(self) -> list[tuple[str, int]]:
        domains = {each.variable: each.domain for each in self._declared.values()}
        return recurrences.free_terms(self._system, self._statements, domains) if self._system else []

    def proposition(self, others: Sequence[Expr] = ()) -> Proposition:
        """The claim; `xstar` and the free terms are declared if it, or one of `others`, mentions them."""
        implicit = [Var(f"{name}[{n}]", self.sorts[name]) for name, n in self.free_terms]
        implicit += [recurrences.rest_variable(name, sort) for name, sort in self.sorts.items()]
        further = [Declaration(x, LINE if x.sort == REAL else WHOLE) for x in implicit]
        if self._function:
            minimisers = call("minimisers", self._declared[self._function].variable)
            further.insert(0, Declaration(Var("xstar", VECTOR), minimisers))
        mentioned = frozenset().union(*(expr.free for expr in (*self._statements, *others)))
        declarations = (*self._declared.values(), *(each for each in further if each.variable in mentioned))
        return Proposition(declarations, tuple(self._statements[:-1]), self._statements[-1], self._eventually)

    def wording(self) -> Wording:
        formulas = self.formulas
        used = sorted(self._used, key=lambda definition: definition.line.span.source.place)
        return Wording(
            formulas.show,
            tuple(tuple(items) for items in formulas.declarations),
            tuple(formulas.assumptions),
            tuple(formulas.run),
            tuple(definition.line for definition in used if definition in self._definitions),
            tuple(definition.line for definition in used if definition not in self._definitions),
        )
