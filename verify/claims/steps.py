"""The author's proof steps, from the strings of `proof`."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import cast, get_args

from symbolic.language.build import LINE, OO, interval
from symbolic.language.checker import require_statement
from symbolic.language.grammar import read, read_one, spelled
from symbolic.language.names import Scope, Value
from symbolic.language.sorts import INT, REAL
from symbolic.language.syntax import LanguageError, Node, Source, Span, did_you_mean
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.claims.model import FAMILY_INDEX, Hint, HintKind
from verify.claims.reading import Reading

_FORMS = {
    "use": "use ID with x = a, y = b",
    "substitute": "substitute s = EXPR",
    "invariant": "invariant k: STATEMENT",
    "potential": "potential k: EXPR",
    "witness": "witness x = a, y = b",
    "choose": "choose C = EXPR",
}


class StepReader:
    """Reads the steps of one claim in order, since `substitute` adds a name for those after it."""

    def __init__(self, reading: Reading, without_latex: Callable[[Node], Node]) -> None:
        self._without_latex = without_latex
        self._checker, self._scope = reading.checker, reading.scope
        proposition, self._flows = reading.proposition(), reading.flows
        self._variables = {each.variable.name: each.variable for each in proposition.declarations}
        self._existential = {each.variable.name for each in proposition.declarations if each.quantifier != "forall"}
        quantifiers = (t for t in subterms(proposition.statement, under_binders=True) if t.op in ("forall", "exists"))
        self._existential |= {x.name for t in quantifiers if isinstance(t, Bind) for x in t.variables}
        self._checker.is_strict = False
        self._is_eventual = proposition.eventually is not None
        self._checker.reserve(FAMILY_INDEX.name)

    def step(self, source: Source) -> Hint:
        text = source.text
        word = cast(re.Match[str], re.match(r"\s*(\w*)", text))
        if word[1] not in get_args(HintKind):
            advice = did_you_mean(word[1], get_args(HintKind)) + f"A step starts with: {', '.join(get_args(HintKind))}."
            raise LanguageError("this is not a proof step", Span(source, *word.span(1)), advice)
        kind, start = cast(HintKind, word[1]), word.end()
        misuse = LanguageError(
            f"`{kind}` is not typed this way", Span(source, 0, len(text)), f"write `{_FORMS.get(kind)}`"
        )
        match kind:
            case "use":
                parts = re.compile(r"\s+(\S+)\s*(?:(with)\b|$)").match(text, start)
                if parts is None:
                    raise misuse
                items = read(source, parts.end()) if parts[2] else ()
                return Hint(kind, parts[1], values=self._values(items, self._scope, misuse))
            case "witness":
                family = Scope({FAMILY_INDEX.name: Value(FAMILY_INDEX)}, self._scope)
                items = read(source, start)
                values = self._values(items, family if self._is_eventual else self._scope, misuse)
                for name, item in zip(values, items, strict=True):
                    self._variable(name, item.children[0].span)
                return Hint(kind, values=values)
            case "choose":
                return Hint(kind, values=self._choices(read(source, start), misuse))
            case "substitute":
                return self._substitution(read_one(source, start), misuse)
            case "invariant" | "potential":
                parts = re.compile(r"\s+(\w+)\s*:").match(text, start)
                if parts is None:
                    raise misuse
                span = Span(source, *parts.span(1))
                if self._flows.maps and self._variables.get(name := spelled(parts[1]), Var("")).sort == REAL:
                    return self._along_the_solution(kind, name, read_one(source, parts.end()))
                if (k := self._variable(spelled(parts[1]), span)).sort != INT:
                    raise LanguageError(f"`{k.name}` is not an integer variable", span, "name the run's counter")
                return Hint(kind, k.name, self._formula(read_one(source, parts.end()), kind == "invariant"))
        return Hint(kind, expr=self._formula(read_one(source, start), kind != "threshold"))

    def _along_the_solution(self, kind: HintKind, name: str, node: Node) -> Hint:
        """The time is a variable of the claim, or else the step's own."""
        t, outer, domains = Var(name), self._scope, self._checker.domains
        known = domains.get(t) if name in self._variables else None
        self._checker.reserve(name)
        self._scope, domains[t] = outer if known else Scope({name: Value(t)}, outer), interval(0, OO, "()")
        try:
            return Hint(kind, name, self._formula(node, kind == "invariant"))
        finally:
            self._scope, domains[t] = outer, known or LINE

    def _formula(self, node: Node, is_statement: bool) -> Expr:
        expr = self._checker.formula(self._without_latex(node), self._scope)
        expr = self._flows.resolved(expr, self._checker.domains, node)
        if not is_statement and not expr.sort.is_real:
            raise LanguageError(f"a real number was expected, but this is {expr.sort}", node.span, "give a quantity")
        return require_statement(expr, node) if is_statement else expr

    def _variable(self, name: str, span: Span) -> Var:
        if name not in self._variables:
            advice = did_you_mean(name, self._variables) + "Name a variable of `for`, or a free term."
            raise LanguageError(f"`{name}` is not a variable of this claim", span, advice)
        return self._variables[name]

    def _values(self, items: Sequence[Node], scope: Scope, misuse: LanguageError) -> Mapping[str, Expr]:
        if any(item.kind != "=" for item in items):
            raise misuse
        pairs = [(item.children[0], self._without_latex(item.children[1])) for item in items]
        values = {
            spelled("".join(left.span.text.split())): self._checker.formula(right, scope) for left, right in pairs
        }
        if len(values) < len(items):
            raise misuse
        return values

    def _choices(self, items: Sequence[Node], misuse: LanguageError) -> Mapping[str, Expr]:
        values = self._values(items, self._scope, misuse)
        for name, item in zip(values, items, strict=True):
            if name not in self._existential:
                advice = did_you_mean(name, self._existential) + "Name the variable of an `exists`."
                raise LanguageError(f"there is no `{name}` to choose", item.children[0].span, advice)
        return values

    def _substitution(self, node: Node, misuse: LanguageError) -> Hint:
        if node.kind != "=" or (name := node.children[0]).kind != "name":
            raise misuse
        if name.label in self._variables:
            raise LanguageError(f"`{name.label}` is already a variable", name.span, "choose a new name")
        expr = self._checker.formula(node.children[1], self._scope)
        self._variables[name.label] = x = Var(name.label, expr.sort)
        self._checker.reserve(x.name)
        self._scope = Scope({x.name: Value(x)}, self._scope)
        return Hint("substitute", x.name, expr)
