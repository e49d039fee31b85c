"""Claims that are well formed, and that their author may well have meant otherwise. Each is refused, with what to type.

The causes are few: a name that hides or misses another, a size taken by default, a line that applies at other indices
than it seems to, and a condition under which points would silently drop out of the claim.
"""

import re
from collections.abc import Callable, Iterator

from symbolic.language.build import OO, conjuncts
from symbolic.language.classes import CLASSES
from symbolic.language.declared import classes_of
from symbolic.language.runs import name_of
from symbolic.language.signatures import RELATIONS, integer_value
from symbolic.language.sorts import COMPLEX, INT, REAL
from symbolic.language.syntax import LanguageError, Node
from symbolic.language.traversal import body_at, subterms
from symbolic.language.tree import Bind, Expr
from verify.claims.corners import values_at_corners
from verify.claims.reading import Reading
from verify.claims.recurrences import Line, outside_runs

Doubts = Iterator[LanguageError]


def doubts(reading: Reading) -> list[LanguageError]:
    return [error for look in _LOOKS for error in look(reading)]


def _first(reading: Reading, name: str) -> Node:
    return next(part for root in reading.formulas.nodes for part in root.walk() if part.is_name(name))


def _hidden_definitions(reading: Reading) -> Doubts:
    for used in reading.checker.used:
        if used not in reading.definitions and not used.parameters and reading.scope.get(used.name) is not used:
            message = f"`{used.name}` is this claim's own, but a definition that it uses means the file's `{used.name}`"
            advice = f"give that definition a parameter, as in `h({used.name}) = …`, or rename one of the two"
            yield LanguageError(message, _first(reading, used.name).span, advice)


def _stray_names(reading: Reading) -> Doubts:
    """A slip for a sequence of the run would be a new sequence, and `x0` a new variable: both free."""
    formulas, stepped = reading.formulas, {line.name for line in (*reading.lines, *reading.draw_lines)}
    elsewhere = {part.label for root in (*formulas.run, *formulas.assumptions) for part in root.walk()}
    through_lets = {name_of(t.args[0]) for s in reading.assumptions for t in outside_runs(s) if t.op == "at"}
    through_lets |= {x.name for r in reading.system for line in (r.step, *r.starts.values()) if line for x in line.free}
    shown = {name_of(t.args[0]) for t in outside_runs(reading.proposition().statement) if t.op == "at"}
    for name in reading.sorts if stepped else ():
        if name in shown and name not in {*stepped, *elsewhere, *through_lets}:
            message = f"no line gives `{name}`, and nothing is assumed of it"
            advice = f"`run` gives {', '.join(sorted(stepped))}; for another, add `{name} in sequences(…)` to `for`"
            yield LanguageError(message, _first(reading, name).span, advice)
    for name in reading.declared:
        if (parts := re.fullmatch(r"(.+?)_?([0-9]{1,4})", name)) and (
            parts[1],
            int(parts[2]),
        ) in reading.choices.free_terms:
            ties = (*formulas.assumptions, *(line.node for line in reading.lines if not line.variable))
            if not any({name, parts[1]} <= {part.label for part in tie.walk()} for tie in ties):
                term = f"{parts[1]}[{parts[2]}]"
                advice = f"add `{term} = {name}` to `run`, or rename it"
                yield LanguageError(f"`{name}` is not the free term `{term}`", _first(reading, name).span, advice)


def _open_sizes(reading: Reading) -> Doubts:
    for name, n in reading.choices.free_terms:
        if name not in reading.declared and None in (reading.sorts[name].shape or ()):
            advice = f"give it in `run`, or add `{name} in sequences(vectors(n))` to `for`"
            yield LanguageError(f"nothing fixes the size of `{name}[{n}]`", _first(reading, name).span, advice)


def _misplaced_lines(reading: Reading) -> Doubts:
    general = {line.name: line for line in reading.lines if line.variable}
    first_reads = _read_at_first(reading)
    for name, line in general.items():
        k, own = (
            line.variable,
            {other.offset: other for other in reading.lines if other.name == name and other is not line},
        )
        early = [n for owner, n in reading.choices.free_terms if owner == name and n < 0 and (name, n) in first_reads]
        if line.offset <= 0 and early:
            advice = (
                f"write the line for `{name}[{k}+1]` if the run starts from `{name}[0]`, or give `{name}[{early[0]}]`"
            )
            message = f"this line also gives `{name}[{line.offset}]`, and `{name}[{early[0]}]` is free"
            yield LanguageError(message, line.node.span, advice)
        for n, start in own.items():
            if n + 1 < line.offset and n + 1 not in own and n == max(own) and (name, n) not in first_reads:
                advice = f"the general line starts at `{name}[{line.offset}]`; shift one of the two lines"
                yield LanguageError(f"no line goes on from `{name}[{n}]`", start.node.span, advice)
            if n >= line.offset and _competes(start, line, min(own), reading):
                advice = f"if both are meant, state this one in `assume`; if not, start the general line after {n}"
                yield LanguageError(f"two lines bound `{name}[{n}]`", start.node.span, advice)
        is_unused = not any(part.is_name(k) for part in line.value.walk())
        is_odd = k[0].isupper() or any(other.variable != k for other in general.values())
        if k in reading.declared and is_unused and is_odd:
            advice = f"for every term use a new letter; for the term at `{k}` alone, state it in `assume`"
            yield LanguageError(
                f"this line would hold for every `{k}`, not for the `{k}` of `for`", line.node.span, advice
            )


def _read_at_first(reading: Reading) -> set[tuple[str, int | None]]:
    """The terms that a start reads, or a general line at the first index at which it applies."""
    values = [value for r in reading.system for value in r.starts.values()]
    for r in reading.system:
        if r.step:
            values.append(body_at(r.step, next(k for k in range(len(r.starts) + 1) if k + r.offset not in r.starts)))
    terms = [term for value in values for term in outside_runs(value) if term.op == "at"]
    return {(name_of(term.args[0]), integer_value(term.args[1])) for term in terms}


def _competes(start: Line, general: Line, first: int, reading: Reading) -> bool:
    """A start replaces the general line at its index. Between bounds that is meant only if the line looks back."""
    r = next(r for r in reading.system if r.x.name == general.name)
    if r.step is None or general.relation == start.relation == "=":
        return False
    if start.relation == "=":
        return start.value.kind != "number" and r.x not in r.step.free
    read = [term for term in outside_runs(body_at(r.step, start.offset - r.offset)) if term.op == "at"]
    return not any(term.args[0] is not r.rest and (integer_value(term.args[1]) or 0) < first for term in read)


def _swapped_parameters(reading: Reading) -> Doubts:
    for domain, node in reading.checker.classes:
        row = CLASSES[domain.op]
        named = dict(zip(row.parameters[row.implied :], domain.args[row.implied :], strict=True))
        for a, _, b in map(str.split, row.admissible):
            if a in named and b in named and domain.free:
                gaps = values_at_corners(named[a] - named[b], reading.checker.domains, reading.assumptions)
                if gaps and min(gaps) >= 0 < max(gaps):
                    message = f"the first parameter is never below the second, so all but {a} = {b} would drop out"
                    yield LanguageError(message, node.span, f"the order is `{row.form}`")


def _assumed_without_value(reading: Reading) -> Doubts:
    """An assumption does not hold where it has no value. Here its author would read one into it."""
    for assumption, node in zip(reading.assumptions, reading.formulas.assumptions, strict=True):
        for term in outside_runs(assumption):
            if term.op in RELATIONS and OO in term.args and term.op != "lt" and any(map(_is_series, term.args)):
                advice = "for divergence write `limit(sum(…, k in integers[1, n]), n -> oo, n in integers) == oo`"
                if term.op != "ne" and not (term.op == "gt" and term.args[0] is OO):
                    yield LanguageError("a series has no value where it diverges", node.span, advice)
            elif term.op in ("eq", "le", "ge") and OO in term.args and any(a.op == "integral" for a in term.args):
                advice = (
                    "for divergence write `limit(integral(…, s in [0, t]), t -> oo) == oo`; for convergence, `< oo`"
                )
                yield LanguageError("an integral has no value where it diverges", node.span, advice)
            elif term.op == "at" and term.args[1].sort != INT and any(x.sort == REAL for x in term.args[1].free):
                advice = "declare it in `integers`, as in `k in integers[0, oo)`"
                yield LanguageError("an index here ranges over the reals", node.span, advice)
            elif term.op in RELATIONS and any(side.sort == COMPLEX for side in term.args):
                yield from _real_roots(reading, term, node)


def _is_series(term: Expr) -> bool:
    return term.op in ("sum", "product") and OO in term.args[0].args


def _real_roots(reading: Reading, relation: Expr, node: Node) -> Doubts:
    for root in subterms(relation):
        if root.op in ("sqrt", "log") or (root.op == "pow" and root.sort == REAL and root.args[1].sort != INT):
            values = values_at_corners(root.args[0], reading.checker.domains, reading.assumptions)
            if values and min(values) < 0:
                advice = "write `sqrt(… + 0*I)` for the complex one, or assume that its argument is not negative"
                yield LanguageError(
                    "this real root or logarithm has no value for some of the variables", node.span, advice
                )


def _tied_variables(reading: Reading) -> Doubts:
    """A derivative holds the other variables fixed, whatever equation ties them."""
    ties = [
        part.free for s in reading.assumptions for part in conjuncts(s) if part.op == "eq" and "diff" not in part.ops
    ]
    ties += [d.domain.free | {d.variable} for d in reading.declared.values() if d.domain.op == "set"]
    for derivative, node in reading.checker.derivatives:
        assert isinstance(derivative, Bind)
        point, others = derivative.args[0], derivative.body.free.difference(derivative.variables)
        for y in sorted((y for tie in ties if point in tie for y in tie & others if y is not point), key=repr)[:1]:
            advice = f"define it in `let`, as in `{y.name} = …`; to hold it fixed, write `diff(…, t = {point!r})`"
            yield LanguageError(
                f"an equation ties `{y.name}` to `{point!r}`, and this holds it fixed", node.span, advice
            )


def _subgradients_without_convexity(reading: Reading) -> Doubts:
    """Of a function that is not convex, papers mean local subgradients, and `subdiff` holds the global ones."""
    claim, known = reading.proposition(), reading.checker.domains
    stated = [part for s in reading.assumptions for part in conjuncts(s) if part.op == "member"]
    convex = {s.args[0] for s in stated if s.args[1].op in CLASSES and CLASSES[s.args[1].op].convex}

    def is_convex(f: Expr) -> bool:
        if f in convex or any(row.convex for row in classes_of(f, known)):
            return True
        if f.op not in ("add", "mul", "div", "sum", "provided") or any((c.rational or 0) < 0 for c in f.args):
            return f.op == "variable" and f not in known  # a bound one, whose class is out of sight
        return all(is_convex(part) for part in f.children if part.sort == f.sort)

    formulas = (claim.statement, *claim.assumptions, *(d.domain for d in claim.declarations))
    if not all(is_convex(t.args[0]) for t in subterms(*formulas, under_binders=True) if t.op == "subdiff"):
        node = next((part for root in reading.formulas.nodes for part in root.walk() if part.head == "subdiff"), None)
        advice = "write `grad(f, x) + subdiff(h, x)` for a smooth f plus a convex h, or assume `F in convex`"
        message = "this function need not be convex, so its subgradients could be local or global ones"
        yield LanguageError(message, (node or reading.formulas.show).span, advice)


def _finite_by_default(reading: Reading) -> Doubts:
    links = [reading.proposition().statement]
    for link in links:
        links += link.args if link.op == "and" else link.children[-1:] if link.op in ("implies", "forall") else ()
        if link.op in RELATIONS and OO in link.args and any(t.op == "expectation" for t in subterms(link)):
            advice = "state a bound for it, as in `E(X^2) <= c`"
            message = "a claim is made for the laws under which its expectations are finite, so it cannot show that"
            yield LanguageError(message, reading.formulas.show.span, advice)


_LOOKS: tuple[Callable[[Reading], Doubts], ...] = (
    _hidden_definitions,
    _stray_names,
    _open_sizes,
    _misplaced_lines,
    _swapped_parameters,
    _assumed_without_value,
    _tied_variables,
    _subgradients_without_convexity,
    _finite_by_default,
)
