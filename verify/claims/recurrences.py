"""The lines of `run`: reading them, finding the sort of each sequence, and finding the terms that no line gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from symbolic.language import limits, overloads
from symbolic.language.build import call
from symbolic.language.checker import Checker
from symbolic.language.explicit import is_abstract
from symbolic.language.names import Definition, Scope, Value
from symbolic.language.overloads import Mismatch
from symbolic.language.runs import Recurrence, at, components, recurrences, solutions
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import COMPLEX, INT, REAL, VECTOR, Sort
from symbolic.language.syntax import LanguageError, Node
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ZERO, Bind, Expr, Var

_FORM = "write `x[0] = …`, `x[k+1] = …` or `a[k+1] <= …`"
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
    is_line = node.kind == "=" or (node.kind == "chain" and node.label in ("==", "<=", "<", ">=", ">"))
    left = node.children[0] if is_line else node
    if not is_line or not left.head or left.label != "[]" or len(left.children) != 2:
        advice = f"{_FORM}; any other condition goes in `assume`, with `forall` if it is for all k"
        raise LanguageError("a line of `run` has one term of a sequence on its left", left.span, advice)
    return left.head


def read_line(node: Node, scope: Scope) -> Line:
    name, index = sequence_name(node), node.children[0].children[1]
    names = {part.label for part in index.walk() if part.kind == "name" and not _is_constant(part, scope)}
    variable = min(names, default="")
    inner = Scope({each: Value(Var(each, INT)) for each in names}, scope)
    expr = Checker(names).formula(index, inner)
    values = [integer_value(substitute(expr, dict.fromkeys(expr.free, k))) for k in range(2)]
    offset = values[0]
    if len(names) > 1 or offset is None or (variable and ("mul" in expr.ops or values[1] != offset + 1)):
        raise LanguageError("the index on the left must be an integer, or a name plus an integer", index.span, _FORM)
    if abs(offset) > limits.RUN_INDEX:
        raise LanguageError(f"this index is larger than {limits.RUN_INDEX:,}", index.span, "shift the sequence")
    return Line(node, name, variable, offset, node.label.replace("==", "") or "=", node.children[1])


def _is_constant(name: Node, scope: Scope) -> bool:
    entity = scope.get(name.label)
    return isinstance(entity, Definition) and not entity.parameters and entity.body.kind == "number"


def check_distinct(lines: Sequence[Line]) -> None:
    seen: set[tuple[str, int | None]] = set()
    for line in lines:
        key = (line.name, None if line.variable else line.offset)
        if key in seen:
            what = f"the terms of `{line.name}` are" if line.variable else f"`{line.name}[{line.offset}]` is"
            advice = "keep one line, and state any further condition in `assume`"
            raise LanguageError(f"{what} given twice", line.node.children[0].span, advice)
        seen.add(key)


def rest_variable(name: str, sort: Sort) -> Var:
    return Var(f"{name}[]", sort.sequences)


def line_value(checker: Checker, line: Line, sort: Sort, scope: Scope) -> Expr:
    """What the term is set equal to: for a variable index, as a `sequence` over that variable."""
    if not line.variable:
        return _value(checker, line, sort, scope, ZERO)

    def body(k: Var) -> Expr:
        return _value(checker, line, sort, Scope({line.variable: Value(k)}, scope), k)

    k, value = checker.bound(line.variable, INT, body)
    return Bind("sequence", (k,), (), value)


def _value(checker: Checker, line: Line, sort: Sort, scope: Scope, k: Expr) -> Expr:
    term = at(Var(line.name, sort.sequences), k + line.offset)
    value = overloads.number(checker.formula(line.value, scope))
    if sort.shape is None or None not in sort.shape:
        value = overloads.fitted(value, term)
    if not value.sort.within(sort):
        message = f"the terms of `{line.name}` cannot be both {sort} and {value.sort}"
        cause = Mismatch(message, [(term, value.sort), (value, sort)])
        raise LanguageError(message, line.value.span, "give every term the same sort and size") from cause
    if line.relation == "=":
        return value
    if sort != REAL:
        raise LanguageError(f"{sort} cannot be bounded by an inequality", line.node.span, "use `=`")
    slack = call("abs" if "=" in line.relation else "exp", at(rest_variable(line.name, sort), k + line.offset))
    return call("sub" if "<" in line.relation else "add", value, slack)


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


def promotions(mismatch: Mismatch, sorts: Mapping[str, Sort]) -> Iterator[dict[str, Sort]]:
    """The sorts again, each time with one sequence widened in a way that may mend the mismatch; likeliest first."""
    for operand, wanted in mismatch.wanted:
        for name in _linear_in(operand):
            if name in sorts:
                for sort in _wider(sorts[name], wanted):
                    yield {**sorts, name: sort}


def _wider(sort: Sort, wanted: Sort) -> Iterator[Sort]:
    if wanted.is_matrix and wanted.shape and sort.is_number:
        yield from dict.fromkeys((Sort(wanted.kind, (wanted.shape[0], 1)), wanted))
    elif (sort == REAL and wanted in (VECTOR, COMPLEX)) or (sort.is_matrix and sort != wanted and sort.within(wanted)):
        yield wanted


def _linear_in(expr: Expr) -> list[str]:
    """The sequences that are summands or factors of `expr`. Later factors come first, as in `alpha[k]*p[k]`."""
    names: dict[str, None] = {}
    stack, seen = [expr], set()
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            if node.op == "at":
                names[_name_of(node.args[0])] = None
            elif node.op in ("add", "sub", "neg", "mul", "matmul", "div", "sum", "column"):
                stack += node.children[: 1 if node.op == "div" else None]
    return list(names)


def _name_of(sequence: Expr) -> str:
    if sequence.op == "component" and isinstance(run := sequence.args[0], Bind):
        return run.variables[integer_value(sequence.args[1]) or 0].name
    return sequence.name if isinstance(sequence, Var) else ""


def free_terms(
    system: Sequence[Recurrence], formulas: Sequence[Expr], domains: Mapping[Var, Expr]
) -> list[tuple[str, int]]:
    """The terms that no line gives, and that a formula or line names by a number, or reaches as a variable counts up.

    A sequence with no step has endless free terms; past its last start, only those named by a number are listed.
    """
    by_name = {r.x.name: r for r in system}
    first = {x: _first(domain) for x, domain in domains.items()}
    found: set[tuple[str, int]] = set()

    def collect(formula: Expr, values: Mapping[Var, Sequence[int]]) -> None:
        nodes = list(_outside_runs(formula))
        inner = {
            x: _first(domain)
            for node in nodes
            if isinstance(node, Bind)
            for x, domain in zip(node.variables, node.args, strict=False)
        }
        for node in nodes:
            if node.op != "at" or (r := by_name.get(_name_of(node.args[0]))) is None:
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


def _outside_runs(formula: Expr) -> Iterator[Expr]:
    pending, seen = [formula], {formula}
    while pending:
        for node in subterms(pending.pop()):
            yield node
            if isinstance(node, Bind) and node.op != "run" and node.body not in seen:
                seen.add(node.body)
                pending.append(node.body)
