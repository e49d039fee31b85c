"""One reading of a claim's formulas, with given sorts for its sequences (`verify.claims.inference` finds those)."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

from symbolic.language import calls, domains, limits
from symbolic.language.any_size import SizedSort, size_in
from symbolic.language.build import LINE, OO, TRUE, WHOLE, all_of, call, conjuncts, implies, surely
from symbolic.language.checker import CONSTANTS, Checker, require_statement
from symbolic.language.classes import CLASSES
from symbolic.language.declared import Domains, parts_of
from symbolic.language.dependencies import well_founded
from symbolic.language.expectations import almost_surely, at_each_step, finite_means
from symbolic.language.finiteness import as_assumed, finite_values, where_finite, with_bounded_values
from symbolic.language.names import Deferred, Definition, Entity, Scope, Value
from symbolic.language.operations import ARITIES, OPERATIONS
from symbolic.language.operations.blocks import MATRIX_DOMAINS
from symbolic.language.runs import Recurrence, solutions
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import FUNCTION, REAL, VECTOR, Sort
from symbolic.language.stages import OMEGA
from symbolic.language.syntax import LanguageError, Node, Place, Span, did_you_mean
from symbolic.language.tree import App, Bind, Expr, Var
from verify.claims import draws, recurrences
from verify.claims.flows import Flows, is_about_time
from verify.claims.model import Declaration, Proposition, Quantifier, Wording

XSTAR = Var("xstar", VECTOR)
_RESERVED = {
    *(name for name in ARITIES if OPERATIONS[name].is_reserved),
    *domains.NAMED_DOMAINS,
    *CONSTANTS.keys() - {"e", "I", "dim"},
    XSTAR.name,
}
"""The names that are never taken for a free sequence."""
_SIZING = (*MATRIX_DOMAINS, "vectors", "ones")


@dataclass(frozen=True, slots=True)
class Formulas:
    """The strings of a claim, parsed. Each entry of `declarations` is the list of items of one string of `for`."""

    show: Node
    declarations: Sequence[Sequence[Node]] = ()
    definitions: Sequence[Node] = ()
    assumptions: Sequence[Node] = ()
    run: Sequence[Node] = ()
    eventually: Node | None = None

    @property
    def steps(self) -> list[Node]:
        """The lines of `run` that are about sequences."""
        return [line for line in self.run if not is_about_time(line)]

    @property
    def nodes(self) -> tuple[Node, ...]:
        declared = (item for items in self.declarations for item in items)
        return (*declared, *self.run, *self.definitions, *self.assumptions, self.show)


@dataclass(frozen=True, slots=True)
class Choices:
    """What the formulas do not say outright.

    sorts        of the terms of each sequence that `for` does not declare; real unless it is listed
    free_terms   the terms that no line gives, and that become variables
    is_extended  the claim uses more than the first release could say, so no class promises a minimiser
    borrowed     sequences that another claim defines
    """

    sorts: Mapping[str, Sort] = field(default_factory=dict)
    free_terms: Sequence[tuple[str, int]] = ()
    is_extended: bool = False
    borrowed: Mapping[str, Expr] = field(default_factory=dict)


@contextmanager
def collecting(errors: list[LanguageError]) -> Iterator[None]:
    """Note an error and go on, so that one reading of a file finds them all."""
    try:
        yield
    except LanguageError as error:
        errors.append(error)


class _Consequence(LanguageError):
    """An error that only follows from one that is already noted."""


class Reading:
    """`sorts` has the sort of the terms of each sequence of the run, and `system` their recurrences."""

    def __init__(self, formulas: Formulas, shared: Scope, internal: bool, choices: Choices) -> None:
        self.formulas, self.shared, self.internal, self.choices = formulas, shared, internal, choices
        self.errors: list[LanguageError] = []
        self.declared: dict[str, Declaration] = {}
        self.lines: list[recurrences.Line] = []
        self.draw_lines: list[recurrences.Line] = []
        self.laws: dict[str, Expr] = {}
        self.system: list[Recurrence] = []
        self.assumptions: list[Expr] = []
        self.links: list[Expr] = []
        self._failed: set[str] = set()
        self._sequences: dict[str, Entity] = {}
        self._has_domains = False
        self._implied: list[Expr] = []
        self._minimiser: Declaration | None = None
        self.flows = Flows(list(filter(is_about_time, formulas.run)), choices.sorts)
        pairs = self._name_variables()
        outer = (x.name for sequence in choices.borrowed.values() for x in sequence.free)
        self.checker = Checker((*pairs, XSTAR.name, *self.sorts, *outer), internal, not choices.is_extended)
        self.flows.declare(self.checker, {**pairs, **self.sorts})
        self._read_domains(pairs)
        self._note_sizes()
        self._read_run()
        for node in (*self.flows.general, *self.flows.starts):
            with self._noting():
                self.flows.read(self.checker, node, self.scope)
        for node in formulas.assumptions:
            with self._noting():
                assumption = as_assumed(self.statement(node), self.checker.domains)
                assumption = _either_way(with_bounded_values(assumption) if assumption.op == "forall" else assumption)
                self.assumptions.append(almost_surely(_and(finite_means(assumption), assumption)))
        with self._noting():
            self._read_show()
        with self._noting():
            self._eventually = self._large_variable(formulas.eventually, pairs) if formulas.eventually else None
        self._used = tuple(self.checker.used)

    def statement(self, node: Node) -> Expr:
        statement = require_statement(self.checker.formula(node, self.scope), node)
        return self.flows.resolved(statement, self.checker.domains, node)

    def sequence(self, name: str) -> Expr:
        """What the name of a sequence, or of a variable, stands for."""
        return self.checker.term(Node("name", name), self.scope)

    @contextmanager
    def _noting(self, name: str = "") -> Iterator[None]:
        try:
            yield
        except LanguageError as error:
            self._failed.add(name)
            if not isinstance(error, _Consequence):
                self.errors.append(error)

    def _name_variables(self) -> dict[str, tuple[Node, Quantifier]]:
        """Set up the claim's scope, and give the domain of each variable of `for`."""
        pairs: dict[str, tuple[Node, Quantifier]] = {}
        for name, where, quantifier in (each for items in self.formulas.declarations for each in quantified(items)):
            if name.label in pairs or name.is_name("oo"):
                raise LanguageError(f"`{name.label}` is already declared", name.span, "choose another name")
            if quantifier in ("least", "greatest") and pairs:
                raise LanguageError(
                    f"`{quantifier}` asks for one constant", name.span, "make it the first entry of `for`"
                )
            pairs[name.label] = where, quantifier
        entities: dict[str, Entity] = {name: Deferred(partial(self._variable, name), True) for name in pairs}
        if XSTAR.name not in pairs and any(_holds_functions(where) for where, _ in pairs.values()):
            entities[XSTAR.name] = Deferred(partial(self._once_declared, self._xstar))
        names = [name for name in self._sequence_names(pairs) if name not in self.choices.borrowed]
        self.sorts = {name: _plain(self.choices.sorts.get(name, REAL)) for name in names}
        self._places = draws.places(self.formulas.steps)
        self._drawn: dict[str, Node] = {}
        for node in self.formulas.steps:
            if (x := recurrences.sequence_name(node)) in self.sorts and node.kind == "~":
                self._drawn[x], self.sorts[x] = node, draws.drawn_sort(node, self.sorts[x])
            elif x in self.sorts and recurrences.entry_counter(node) and not self.sorts[x].sequence:
                self.sorts[x] = REAL.sequences
        if self._drawn:
            last = max(self._drawn.values(), key=self._places.__getitem__)
            given = {*pairs, *map(recurrences.sequence_name, self.formulas.steps)}
            self._drawn |= {name: last for name in self.sorts if name not in given}  # it may follow all of its step
        self._solutions = Deferred(lambda node: self._solve()[0].args[0])
        for label in self.sorts:
            self._sequences[label] = Deferred(partial(self._once_declared, partial(self._sequence, label)))
        entities |= {x: Deferred(partial(self._once_declared, partial(self._map, x))) for x in self.flows.maps}
        borrowed = {name: Value(x) for name, x in self.choices.borrowed.items()}
        self.scope = Scope(entities | self._sequences | borrowed, self.shared)
        self.definitions = [self.scope.define(line) for line in self.formulas.definitions]
        return pairs

    def _sequence_names(self, variables: Mapping[str, object]) -> list[str]:
        """Those on the left of a line, and any other unknown name that has one index."""
        formulas = self.formulas
        names = dict.fromkeys(map(recurrences.sequence_name, formulas.steps))
        known = {*variables, *_RESERVED}
        for root in (*formulas.run, *formulas.definitions, *formulas.assumptions, formulas.show):
            own: set[str] = set()
            if root in formulas.definitions and root.kind == "=":
                own = {part.label for part in root.children[0].walk()}
                known.add(root.children[0].head or root.children[0].label)
            for head in _indexed_names(root, frozenset(own)):
                if head not in known and not self.shared.get(head):
                    names[head] = None
        if len(names) > limits.SEQUENCES:
            message = f"a claim may have at most {limits.SEQUENCES} sequences"
            raise LanguageError(message, (*formulas.run, formulas.show)[0].span, "join some into a column")
        return list(names)

    def _read_domains(self, pairs: Mapping[str, tuple[Node, Quantifier]]) -> None:
        for name, (where, quantifier) in pairs.items():
            with self._noting(name):
                sort, domain = domains.domain(self.checker, where, self.scope)
                self.checker.is_extended |= quantifier != "forall"
                if name in self.sorts:
                    recurrences.require_runnable(name, sort, domain, quantifier, self.formulas.steps)
                    if name in self._drawn:
                        draws.require_drawable(self._drawn[name], sort.element, domain)
                    self.sorts[name] = sort.element
                elif name not in self.choices.borrowed:
                    self.checker.domains[Var(name, sort)] = domain
                self.declared[name] = Declaration(Var(name, sort), domain, quantifier)
        self._has_domains = True
        functions = [each.variable for each in self.declared.values() if each.variable.sort.kind == "function"]
        if [f.sort for f in functions] == [FUNCTION] and XSTAR.name not in pairs:
            members = calls.minimisers(self.checker, functions[0])
            self._minimiser = Declaration(XSTAR, domains.minimisers_of(self.checker, functions[0], members))

    def _note_sizes(self) -> None:
        """Of the terms of each sequence of the run, or borrowed from another claim's."""
        for name in (*self.sorts, *self.choices.borrowed):
            where = self.declared[name].domain if name in self.declared else WHOLE
            while where.op == "sequences":
                where = where.args[0]
            sort = self.choices.sorts.get(name)
            size = size_in(parts_of(where)) if name in self.declared else getattr(sort, "sizes", None)
            if size:
                self.checker.sizes[name] = size

    @property
    def described(self) -> dict[str, Sort]:
        """`sorts`, with the sizes that were found for them."""
        found = {name: sort for name, sort in self.choices.sorts.items() if isinstance(sort, SizedSort)}
        return self.sorts | self.flows.sorts | found

    def usable(self, sort: Sort) -> Sort:
        """A sequence has a size only in a claim that declares matrices, and only one in that claim's variables."""
        names = (part for node in self.formulas.nodes for part in node.walk())
        is_known = isinstance(sort, SizedSort) and all(x.name in self.declared for n in sort.sizes for x in n.free)
        return sort if is_known and any(part.head in _SIZING or part.is_name("dim") for part in names) else _plain(sort)

    def _variable(self, name: str, node: Node) -> Expr:
        if name in self._failed:
            raise _Consequence(name)
        if name not in self.declared:
            advice = "a bound may use only the variables before it in `for`"
            raise LanguageError(f"`{name}` is not declared yet", node.span, advice)
        return self.declared[name].variable

    def _once_declared(self, compute: Callable[[Node], Expr], node: Node) -> Expr:
        if not self._has_domains:
            raise LanguageError(f"a bound cannot use `{node.label}`", node.span, "state the condition in `assume`")
        return compute(node)

    def _map(self, name: str, _: Node) -> Expr:
        return self.flows.maps[name]

    def _xstar(self, node: Node) -> Expr:
        if self._minimiser:
            return XSTAR
        if self._failed - {"", "run[]"}:
            raise _Consequence(XSTAR.name)
        advice = "with several functions, say what it minimises, as in `xstar in minimisers(f + h)`"
        raise LanguageError("`xstar` is not declared", node.span, advice)

    def _sequence(self, name: str, _: Node) -> Expr:
        if name in self._drawn:
            return draws.draws(self.checker, name, self.sorts[name], self._places[self._drawn[name]])
        if "run[]" in self._failed:  # stand-ins let the other formulas be checked all the same
            return Var(name, self.sorts[name].sequences)
        position = [each for each in self.sorts if each not in self._drawn].index(name)
        return recurrences.separated(cast(Bind, self.checker.value(self._solutions, self.formulas.show)))[position]

    def _read_run(self) -> None:
        if not self.sorts:
            return
        for node in self.formulas.steps:
            if recurrences.sequence_name(node) in self.sorts:
                with self._noting("run[]"):
                    self.lines.append(recurrences.read_line(node, self.scope))
        self.lines.sort(key=lambda line: bool(line.variable))
        with self._noting("run[]"):
            recurrences.check_distinct(self.lines)
        self.draw_lines = [line for line in self.lines if line.name in self._drawn]
        self.lines = [line for line in self.lines if line.name not in self._drawn]
        with self._noting("run[]"):
            run = (
                self.checker.value(self._solutions, self.formulas.show) if len(self._drawn) < len(self.sorts) else None
            )
            if isinstance(run, Bind) and not well_founded(run):
                raise self._circular()
        for line in self.lines if "run[]" not in self._failed else ():
            with self._noting():
                implied = recurrences.implied(self.checker, line, self.lines, self._each(line.name), self.scope)
                self._implied += map(almost_surely, implied)
        for line in self.draw_lines:
            with self._noting():
                self.laws[line.name] = draws.law(self.checker, line, self.sequence(line.name), self.scope)
                self._implied.append(at_each_step(self.laws[line.name]))

    def _domain(self, name: str) -> Expr:
        if name in self.declared:
            return self.declared[name].domain
        size = self.checker.sizes.get(name) if self.sorts[name].is_matrix and self.sorts[name].kind == "real" else None
        return call("sequences", call("matrices", *size)) if size else WHOLE

    def _each(self, name: str) -> Expr:
        """The domain in which the free terms of a sequence lie."""
        domain = self._domain(name)
        return domain.args[0] if domain.op == "sequences" else LINE if self.sorts[name].is_real else WHOLE

    def _solve(self, lines: Sequence[recurrences.Line] | None = None) -> tuple[Expr, ...]:
        bound = {name: Var(name, sort.sequences) for name, sort in self.sorts.items() if name not in self._drawn}
        starts: dict[str, dict[int, Expr]] = {name: {} for name in bound}
        steps: dict[str, tuple[int, Bind | None]] = dict.fromkeys(bound, (0, None))
        for name, n in self.choices.free_terms:
            starts[name][n] = Var(f"{name}[{n}]", self.sorts[name])
        with self.checker.standing_in({self._sequences[name]: x for name, x in bound.items()}):
            for line in self.lines if lines is None else lines:
                with self._noting("run[]"):
                    value = recurrences.line_value(
                        self.checker, line, self.sorts[line.name], self._spare(line), self.scope
                    )
                    if line.variable and isinstance(value, Bind):
                        steps[line.name] = line.offset, value
                    else:
                        starts[line.name][line.offset] = value
        self.system = [
            Recurrence(x, starts[name], *steps[name], recurrences.rest_variable(name, self.sorts[name]))
            for name, x in bound.items()
        ]
        return solutions(self.system)

    def _spare(self, line: recurrences.Line) -> Expr:
        """A line's slacks or choices: the free terms, unless those must lie in a domain or cannot follow the draws."""
        name, sort = line.name, self.sorts[line.name]
        if line.relation != "=" and line.variable and any(self._places.values()):
            return draws.draws(self.checker, f"{name}'", sort, self._places[line.node])
        if line.relation == "=" or self._each(name) in (LINE, WHOLE):
            return recurrences.rest_variable(name, sort)
        self.checker.hidden[spare := recurrences.rest_variable(f"{name}'", sort)] = None
        return spare

    def _circular(self) -> LanguageError:
        """Blames the first line that cannot be added to those before it."""
        runs = ((line, self._solve(self.lines[: i + 1])[0].args[0]) for i, line in enumerate(self.lines))
        line = next(line for line, run in runs if isinstance(run, Bind) and not well_founded(run))
        advice = "the right side may use only earlier terms; solve an implicit step for the new term"
        return LanguageError("this line gives a term through itself or through later terms", line.node.span, advice)

    def _read_show(self) -> None:
        typed, known = typed_links(self.formulas.show), self.checker.domains
        whole = _link(self.statement(self.formulas.show), known)
        links = [_link(self.statement(link), known) for link in typed] if len(typed) > 1 else [whole]
        links = list(map(self._finite_where_chosen, links))
        self.assumptions, links = self.flows.lived(self.assumptions, links, known)
        self._statement = links[0]
        if len(typed) > 1:
            self.links = links
            parts = tuple(part for link in self.links for part in conjuncts(link) or (link,))
            self._statement = App("and", parts)

    def _finite_where_chosen(self, link: Expr) -> Expr:
        """A point of `exists` may not win by an infinite value, at which the link would not be claimed."""
        earlier: set[Var] = set()
        for each in self.declared.values():
            earlier.add(x := each.variable)
            if each.quantifier != "forall" and x.sort == VECTOR and link.op == "implies":
                guard, rest = conjuncts(link.args[0]), link.args[1]
                own = [s for s in conjuncts(finite_values(rest, self.checker.domains)) if s in guard]
                own = [s for s in own if x in s.free and s.free <= earlier]
                link = implies(all_of(*(s for s in guard if s not in own)), all_of(*own, rest)) if own else link
        return link

    def _large_variable(self, node: Node, names: Mapping[str, object]) -> Var:
        if not node.is_name(*names):
            advice = did_you_mean(node.label, names) + "`eventually` is the name of one variable of `for`."
            raise LanguageError(f"`{node.span.text}` is not a variable of `for`", node.span, advice)
        self._variable(node.label, node)
        declaration = self.declared[node.label]
        if declaration.domain.op not in INTERVALS or declaration.domain.args[1] is not OO:
            advice = f"declare it up to infinity, as in `{node.label} in [1, oo)`"
            raise LanguageError(f"`{node.label}` is bounded above, so it cannot grow large", node.span, advice)
        return declaration.variable

    def find_free_terms(self) -> list[tuple[str, int]]:
        known = {each.variable: each.domain for each in self.declared.values()}
        return (
            recurrences.free_terms(self.system, [*self.assumptions, *self.flows.assumptions, self._statement], known)
            if self.system
            else []
        )

    def proposition(self, others: Sequence[Expr] = ()) -> Proposition:
        """The claim; `xstar`, free terms and choices are declared if it, or one of `others`, mentions them."""
        assumptions = (*self.assumptions, *self._implied, *self.flows.assumptions)
        mentioned = frozenset().union(*(expr.free for expr in (*assumptions, self._statement, *others)))
        mentioned = mentioned.union(*(each.domain.free for each in self.declared.values()))
        terms = [(name, Var(f"{name}[{n}]", self.sorts[name])) for name, n in self.choices.free_terms]
        free = [(name, Declaration(x, self._each(name))) for name, x in terms]
        for name, sort in self.sorts.items():
            free.append((name, Declaration(recurrences.rest_variable(name, sort), self._domain(name))))
        free = [(name, each) for name, each in free if each.variable in mentioned]
        hidden = [Declaration(x, WHOLE) for x in self.checker.hidden if x in mentioned]
        declarations: list[Declaration] = []
        for name, each in self.declared.items():
            declarations += [early for early in hidden if early.variable in each.domain.free]
            if name not in self.choices.borrowed:
                declarations += [term for owner, term in free if owner == name] if name in self.sorts else [each]
        declarations += [self._minimiser] if self._minimiser and XSTAR in mentioned else []
        declarations = list(dict.fromkeys((*declarations, *(each for _, each in free), *hidden)))
        declarations += self.flows.declarations(self.checker.domains)
        declarations += [Declaration(OMEGA, WHOLE)] * (OMEGA in mentioned)
        return Proposition(tuple(declarations), assumptions, self._statement, self._eventually, links=tuple(self.links))

    def wording(self) -> Wording:
        formulas = self.formulas
        used = sorted(self._used, key=lambda definition: _position(self.definitions, definition))
        return Wording(
            formulas.show,
            tuple(tuple(items) for items in formulas.declarations),
            tuple(formulas.assumptions),
            tuple(formulas.run),
            tuple(definition.line for definition in used if definition in self.definitions),
            tuple(definition.line for definition in used if definition not in self.definitions),
            typed_links(formulas.show) if self.links else (),
            {name: str(sort) for name, sort in self.described.items()},
            {line.node: recurrences.indices(line, self.lines) for line in (*self.draw_lines, *self.lines)}
            | self.flows.times(),
        )

    def again(self, **changes: object) -> Reading:
        choices = replace(self.choices, **{"sorts": self.described, **changes})  # type: ignore[arg-type]
        return Reading(self.formulas, self.shared, self.internal, choices)


def _plain(sort: Sort) -> Sort:
    return sort.plain if isinstance(sort, SizedSort) else sort


def typed_links(show: Node) -> tuple[Node, ...]:
    """The links of a chain, or of an `and` of statements, flattened."""
    node = show.bare
    if node.kind == "and":
        return tuple(link for part in node.children for link in typed_links(part))
    if node.kind != "chain" or len(node.children) == 2:
        return (node,)
    pairs = zip(node.label.split(), node.children, node.children[1:], strict=False)
    return tuple(Node("chain", sign, (a, b), _spanning(a, b, node)) for sign, a, b in pairs)


def _link(statement: Expr, known: Domains) -> Expr:
    return implies(finite_means(statement), where_finite(statement, known))


def _and(condition: Expr, statement: Expr) -> Expr:
    return statement if condition is TRUE else all_of(condition, statement)


def _spanning(a: Node, b: Node, whole: Node) -> Span:
    return Span(a.span.source, a.span.start, b.span.end) if a.span.source is b.span.source else whole.span


def _position(own: Sequence[Definition], definition: Definition) -> tuple[int, Place]:
    return (own.index(definition), ()) if definition in own else (-1, definition.line.span.source.place)


def quantified(items: Sequence[Node]) -> Iterator[tuple[Node, Node, Quantifier]]:
    """A quantifier reaches to the next domain, as in `exists C, D in (0, oo)`."""
    quantifiers: list[Quantifier] = []
    word = "forall"
    for item in items:
        word, item = (item.label, item.children[0]) if item.kind == "quantified" else (word, item)
        quantifiers.append(cast(Quantifier, word))
        word = "forall" if item.kind == "in" else word
    plain = [item.children[0] if item.kind == "quantified" else item for item in items]
    return ((*pair, each) for pair, each in zip(domains.declared(plain), quantifiers, strict=True))


def _holds_functions(domain: Node) -> bool:
    return any(part.is_name(*CLASSES) and CLASSES[part.label].sort == FUNCTION for part in domain.walk())


def _indexed_names(root: Node, bound: frozenset[str]) -> Iterator[str]:
    """The names with one index, but for those that a binder around them declares."""
    stack = [(root, bound)]
    while stack:
        node, bound = stack.pop()
        if node.head and node.label == "[]" and len(node.children) == 2 and node.head not in bound:
            yield node.head
        if node.kind == "call" and node.label == "()" and len(node.children) > 2 and node.children[-1].kind == "in":
            names = (item.children[0] if item.kind == "in" else item for item in node.children[2:])
            bound = bound.union(name.label for name in names)
        stack += [(child, bound) for child in reversed(node.children)]


def _either_way(assumption: Expr) -> Expr:
    """As an assumption, `a or b` holds wherever one of them does, whether or not the other has a value."""
    match assumption:
        case App("or", (*earlier, last)):
            return call("or", *(surely(_either_way(part)) for part in earlier), _either_way(last))
        case App("and", parts):
            return App("and", tuple(map(_either_way, parts)))
        case App("implies", (condition, conclusion)):
            return call("implies", condition, _either_way(conclusion))
        case Bind("forall" | "exists" as op, variables, args, body):
            return Bind(op, variables, args, _either_way(body))
    return assumption
