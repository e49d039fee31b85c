"""A statement's leading quantifiers in words: "for all integers k ≥ 1, if …, then …"."""

from collections.abc import Iterator
from itertools import groupby

from symbolic.language.build import LINE, OO, WHOLE, call, negate
from symbolic.language.sorts import COMPLEX, INT, REAL, VECTOR
from symbolic.language.tree import App, Bind, Expr

Phrase = tuple[str | Expr, ...]
_KINDS = {INT: "integers ", REAL: "real ", COMPLEX: "complex ", VECTOR: "vectors "}


def in_words(statement: Expr) -> Phrase:
    ranges = []
    while isinstance(statement, Bind) and statement.op == "forall" and (said := _range(statement)):
        ranges.append(said)
        statement = statement.body
    if ranges:
        return "for all ", *list(_joined(ranges))[1:], ", ", *in_words(statement)
    match statement:
        case App("implies", (a, b)):
            return "if ", a, ", then ", *in_words(b)
        case Bind("near", (x,), (_, point), body) if point is OO:
            return "for all large ", x, ", ", *in_words(body)
        case App("not", (Bind("near", (x,), (_, point), body),)) if point is OO:
            return "for some ", x, " as large as we like, ", *in_words(negate(body))
    return (statement,)


def _range(binder: Bind) -> tuple[str, Phrase] | None:
    (x,), (domain,) = binder.variables, binder.args
    if x.sort not in _KINDS:
        return None
    if domain in (LINE, WHOLE):
        return _KINDS[x.sort], (x,)
    if domain.op not in ("[]", "[)", "(]", "()") or domain.args[0].op == "-oo":
        return None
    (low, high), kind = domain.args, _KINDS[INT] * (x.sort == INT)
    if high is OO:
        return kind, (call("ge" if domain.op[0] == "[" else "gt", x, low),)
    ends = call("le" if domain.op[0] == "[" else "lt", low, x), call("le" if domain.op[1] == "]" else "lt", x, high)
    return kind, (x, " with ", call("and", *ends))


def _joined(ranges: list[tuple[str, Phrase]]) -> Iterator[str | Expr]:
    for kind, alike in groupby(ranges, key=lambda each: each[0]):
        for i, (_, words) in enumerate(alike):
            yield from (", ", kind * (i == 0), *words)
