"""The lines of `run`: reading them, what they assume, and finding the terms that no line gives."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from symbolic.language import calls, domains, limits, overloads
from symbolic.language.any_size import described, has_size, is_open
from symbolic.language.build import (
    LINE,
    OO,
    ORIGIN,
    TRUE,
    WHOLE,
    all_of,
    call,
    forall,
    implies,
    interval,
    membership,
    ne,
)
from symbolic.language.checker import Checker
from symbolic.language.declared import shifted
from symbolic.language.explicit import is_abstract
from symbolic.language.names import Definition, Scope, Value
from symbolic.language.operations import row_of
from symbolic.language.operations.row import TOTAL
from symbolic.language.overloads import Mismatch
from symbolic.language.runs import Recurrence, at, components, name_of, recurrences, solutions
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sizes import is_declared
from symbolic.language.sorts import INT, REAL, VECTOR, Sort, SortError
from symbolic.language.syntax import LanguageError, Node, Span
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ZERO, App, Bind, Expr, Var

_FORM = "write `x[0] = …`, `x[k+1] = …`, `a[k+1] <= …` or `g[k] in SET`"
_REACH = 32
"""How many values of a variable are tried in looking for the free terms that an index reaches."""


@dataclass(frozen=True, slots=True)
class Line:
    """`name[variable + offset] relation value`, where `variable` is empty for a numeric index."""

    node: Node
    name: str
    variable: str
    offset: int
    relation: str
    value: Node


def sequence_name(node: Node) -> str:
    """The sequence on the left of a line."""
    is_line = node.kind in ("=", "in", "~") or (node.kind == "chain" and node.label in ("==", "<=", "<", ">=", ">"))
    left = _term_on_the_left(node) if is_line else node
    if not is_line or not left.head or left.label != "[]" or len(left.children) != 2:
        advice = f"{_FORM}; any other condition goes in `assume`, with `forall` if it is for all k"
        raise LanguageError("a line of `run` has one term of a sequence on its left", left.span, advice)
    return left.head


def _term_on_the_left(line: Node) -> Node:
    return line.children[0].children[0] if entry_counter(line) else line.children[0]


def entry_counter(line: Node) -> Node | None:
    """The j of a line `a[k+1][j] = …`."""
    left = line.children[0]
    is_double = line.kind == "=" and left.kind == "call" and left.label == "[]" and left.children[0].label == "[]"
    return left.children[1] if is_double and len(left.children) == 2 and left.children[1].kind == "name" else None


def require_runnable(name: str, sort: Sort, domain: Expr, quantifier: str, run: Sequence[Node]) -> None:
    """Of a variable of `for` that also stands on the left of a line."""
    if not sort.sequence or domain.op not in ("sequences", "whole") or quantifier != "forall":
        left = next(line.children[0] for line in run if sequence_name(line) == name)
        advice = f"declare it as `{name} in sequences(…)`, or remove it from `for`: a term that no line gives is free"
        raise LanguageError(f"`{name}` is both a variable of `for` and a sequence", left.span, advice)


def read_line(node: Node, scope: Scope) -> Line:
    name, (left, right) = sequence_name(node), node.children
    index, gap = _term_on_the_left(node).children[1], Span(node.span.source, left.span.end, right.span.start + 1)
    if node.kind == "chain" and gap.text.endswith("<-"):
        raise LanguageError("`<-` could assign or compare", gap, "write `=` to assign, or `< -` with a space")
    names = {part.label for part in index.walk() if part.kind == "name" and not _is_defined(part, right, scope)}
    variable = min(names, default="")
    inner = Scope({each: Value(Var(each, INT)) for each in names}, scope)
    expr = Checker(names).formula(index, inner)
    values = [integer_value(substitute(expr, dict.fromkeys(expr.free, k))) for k in range(2)]
    offset = values[0] if {x.name for x in expr.free} <= names else None
    if len(names) > 1 or offset is None or (variable and ("mul" in expr.ops or values[1] != offset + 1)):
        raise LanguageError("the index on the left must be an integer, or a name plus an integer", index.span, _FORM)
    if abs(offset) > limits.RUN_INDEX:
        raise LanguageError(f"this index is larger than {limits.RUN_INDEX:,}", index.span, "shift the sequence")
    return Line(node, name, variable, offset, node.label.replace("==", "") or node.kind.replace("chain", "="), right)


def _is_defined(name: Node, right: Node, scope: Scope) -> bool:
    """Does a name in the index on the left stand for a definition's value, and not for the line's own counter?"""
    entity = scope.get(name.label)
    if not isinstance(entity, Definition) or entity.parameters:
        return False
    if any(part.is_name(name.label) for part in right.walk()):
        advice = "use a new letter for a recurrence, or a numeral for one term"
        raise LanguageError(f"`{name.label}` could be the line's own counter or the definition", name.span, advice)
    return True


def check_distinct(lines: Sequence[Line]) -> None:
    seen: set[tuple[str, int | None]] = set()
    for line in lines:
        key = (line.name, None if line.variable else line.offset)
        if key in seen or any(
            other.relation == "~" and other.name == line.name for other in lines if other is not line
        ):
            what = f"the terms of `{line.name}` are" if line.variable else f"`{line.name}[{line.offset}]` is"
            advice = "keep one line, and state any further condition in `assume`"
            raise LanguageError(f"{what} given twice", line.node.children[0].span, advice)
        seen.add(key)


def rest_variable(name: str, sort: Sort) -> Var:
    return Var(f"{name}[]", sort.sequences)


def indices(line: Line, lines: Sequence[Line]) -> str:
    """At which indices a line holds, in words."""
    if not line.variable:
        return f"gives {line.name}[{line.offset}]"
    skipped = [str(k) for k in _replaced(line, lines)]
    return f"for {line.variable} = 0, 1, 2, …" + f" but {', '.join(skipped)}" * bool(skipped)


def _replaced(line: Line, lines: Sequence[Line]) -> list[int]:
    """The values of a general line's counter at which a start takes its place."""
    starts = (other.offset for other in lines if other.name == line.name and not other.variable)
    return sorted(n - line.offset for n in starts if n >= line.offset)


def at_each_index(checker: Checker, line: Line, scope: Scope, read: Callable[[Scope, Expr], Expr]) -> Expr:
    """What `read` makes of the line and of the index on its left: for a general line, as a `sequence`."""
    if not line.variable:
        return read(scope, ZERO + line.offset)
    counter = next(part for part in _term_on_the_left(line.node).children[1].walk() if part.is_name(line.variable))

    def body(inner: Scope) -> Expr:
        return read(inner, checker.term(counter, inner) + line.offset)

    k, value = checker.binding(counter, INT, interval(0, OO), scope, body)
    return Bind("sequence", (k,), (), value)


def line_value(checker: Checker, line: Line, sort: Sort, spare: Expr, scope: Scope) -> Expr:
    """What the term is set equal to. `spare` is the sequence of the line's slacks or choices."""

    def read(inner: Scope, n: Expr) -> Expr:
        term = at(Var(line.name, sort.sequences), n)
        if (j := entry_counter(line.node)) is None:
            return _value(checker, line, term, inner, at(spare, shifted(n)[0] if spare.op == "draws" else n))
        if not sort.sequence or j.label == line.variable:
            advice = f"declare `{line.name} in sequences(sequences(…))`, and write `{line.name}[k+1][j] = …`"
            raise LanguageError("this line cannot give the entries of a term", line.node.span, advice)

        def entry(each: Scope) -> Expr:
            return _value(checker, line, at(term, checker.term(j, each)), each, term)

        counter, value = checker.binding(j, INT, LINE, inner, entry)
        return Bind("sequence", (counter,), (), value)

    return at_each_index(checker, line, scope, read)


def _value(checker: Checker, line: Line, term: Expr, scope: Scope, spare: Expr) -> Expr:
    sort = term.sort
    if line.relation == "in":
        value = call("pick", _offered(checker, line, scope), spare if sort == VECTOR else ORIGIN)
    else:
        value = overloads.number(checker.formula(line.value, scope))
    term = checker.with_its_size(term)
    if sort.shape is None or None not in sort.shape or term.op == "sized":
        try:
            checker.fitting(value, term)
        except SortError as error:
            raise LanguageError(str(error), line.value.span, "give every term the same size") from None
        value = overloads.fitted(value, term)
    fits = term.op != "sized" or has_size(value, (term.args[1], term.args[2]))
    if (
        not value.sort.within(sort)
        or not fits
        or (is_declared(value) and is_open(term) and term.op == "at" and sort != VECTOR)
    ):
        message = f"the terms of `{line.name}` cannot be both {described(term)} and {described(value)}"
        cause = Mismatch(message, [(term, described(value)), (value, described(term))])
        raise LanguageError(message, line.value.span, "give every term the same sort and size") from cause
    if line.relation in ("=", "in"):
        return value
    if sort != REAL:
        raise LanguageError(f"{sort} cannot be bounded by an inequality", line.node.span, "use `=`")
    slack = call("abs" if "=" in line.relation else "exp", spare)
    return call("sub" if "<" in line.relation else "add", value, slack)


def _offered(checker: Checker, line: Line, scope: Scope) -> Expr:
    """The set from which a line `g[k] in S` chooses."""
    checker.is_extended = True
    match domains.domain(checker, line.value, scope)[1]:
        case App("within", (members,)):
            return members
        case App("minimisers", (f,)):
            return calls.minimisers(checker, f)
    advice = f"write `{line.name} in sequences(DOMAIN)` in `for`"
    raise LanguageError("a line of `run` chooses only from a set of vectors", line.value.span, advice)


def implied(checker: Checker, line: Line, lines: Sequence[Line], each: Expr, scope: Scope) -> list[Expr]:
    """What a line that is no equation assumes: there is a choice, a bound has a value, the term lies in `each`."""
    if line.relation == "=":
        return []
    bounded = {other.name for other in lines if other.relation != "="}

    def needs(inner: Scope, n: Expr) -> Expr:
        inside = (
            TRUE if each in (LINE, WHOLE) else membership(at(checker.term(Node("name", line.name), inner), n), each)
        )
        if line.relation == "in":
            return all_of(call("regardless", call("nonempty", _offered(checker, line, inner))), inside)
        bound = overloads.number(checker.formula(line.value, inner))
        return all_of(call("lt", bound, OO) if _may_lack_a_value(bound, bounded) else TRUE, inside)

    statement = at_each_index(checker, line, scope, needs)
    if line.variable and isinstance(statement, Bind):
        (k,) = statement.variables
        applies = all_of(*(ne(k, skipped) for skipped in _replaced(line, lines)))
        statement = forall(k, interval(0, OO), implies(applies, statement.body))
    return [] if statement is TRUE else [statement]


def _may_lack_a_value(bound: Expr, bounded: Collection[str]) -> bool:
    """Through the terms of a bounded sequence, which then does not meet the bound."""
    for node in outside_runs(bound):
        risky = node.args[1:] if node.op == "div" else node.args
        is_partial = row_of(node).domain != TOTAL and node.op not in ("at", "sum", "product", "run")
        is_polynomial = node.op == "pow" and node.args[1].sort == INT and (node.args[1].rational or 0) > 0
        terms = (t for part in risky for t in outside_runs(part) if t.op == "at")
        if is_partial and not is_polynomial and any(name_of(t.args[0]) in bounded for t in terms):
            return True
    return False


@lru_cache(maxsize=64)
def separated(run: Bind) -> tuple[Expr, ...]:
    """The solutions of a run, with a run apart for the sequences that owe nothing to a function or a vector.

    A statement about step sizes is then about numbers alone.
    """
    lines = dict(zip(run.variables, run.body.args, strict=True))
    tied = {x for x in (*run.variables, *run.body.free) if is_abstract(x)}
    while newly := {x for x in lines if x not in tied and not tied.isdisjoint(lines[x].free)}:
        tied |= newly
    numbers = [r for r in recurrences(run) if r.x not in tied]
    if len(numbers) in (0, len(lines)):
        return components(run)
    solved = dict(zip((r.x for r in numbers), solutions(numbers), strict=True))
    others, rests = zip(*((x, rest) for x, rest in zip(run.variables, run.args, strict=True) if x in tied), strict=True)
    vectors = Bind("run", others, rests, substitute(call("system", *map(lines.__getitem__, others)), solved))
    solved |= dict(zip(others, components(vectors), strict=True))
    return tuple(map(solved.__getitem__, run.variables))


def free_terms(
    system: Sequence[Recurrence], formulas: Sequence[Expr], known: Mapping[Var, Expr]
) -> list[tuple[str, int]]:
    """The terms that no line gives, and that a formula or line names by a number, or reaches as a variable counts up.

    A sequence with no step has endless free terms; past its last start, only those named by a number are listed.
    """
    by_name = {r.x.name: r for r in system}
    first = {x: _first(domain) for x, domain in known.items()}
    found: set[tuple[str, int]] = set()

    def collect(formula: Expr, values: Mapping[Var, Sequence[int]]) -> None:
        nodes = list(outside_runs(formula))
        inner = {
            x: _first(domain)
            for node in nodes
            if isinstance(node, Bind)
            for x, domain in zip(node.variables, node.args, strict=False)
        }
        for node in nodes:
            if node.op != "at" or node.args[0].op == "at" or (r := by_name.get(name_of(node.args[0]))) is None:
                continue
            index = node.args[1]
            if not all(x.sort.is_real for x in index.free):
                continue
            for j in range(_REACH if len(index.free) == 1 else 1):
                point = {x: values[x][j] if x in values else inner.get(x, first.get(x, 0)) + j for x in index.free}
                if (n := integer_value(substitute(index, point))) is None:
                    break
                if index.free and n >= (r.offset if r.step else max(r.starts, default=n)):
                    break
                if n not in r.starts and not (r.step and n >= r.offset):
                    found.add((r.x.name, n))

    for formula in (*formulas, *(value for r in system for value in r.starts.values())):
        collect(formula, {})
    for r in system:
        if r.step:
            in_force = [k for k in range(_REACH + len(r.starts)) if k + r.offset not in r.starts]
            collect(r.step.body, {r.step.variables[0]: in_force})
    order = list(by_name)
    return sorted(found, key=lambda term: (order.index(term[0]), term[1]))


def _first(domain: Expr) -> int:
    """The least integer of a domain if it is a numeral, else 0."""
    if domain.op == "set":
        return min(integer_value(value) or 0 for value in domain.args)
    low = integer_value(domain.args[0]) if domain.op in INTERVALS else None
    return 0 if low is None else low + (domain.op[0] == "(")


def outside_runs(formula: Expr) -> Iterator[Expr]:
    pending, seen = [formula], {formula}
    while pending:
        for node in subterms(pending.pop()):
            yield node
            if isinstance(node, Bind) and node.op != "run" and node.body not in seen:
                seen.add(node.body)
                pending.append(node.body)
