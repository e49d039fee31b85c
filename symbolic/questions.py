"""A question put in SymPy's terms as the lines of a claim, and its answer in the caller's own symbols."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import sympy

from symbolic.bridge import Symbolic, Untranslatable, from_sympy, label, require_visible, to_sympy
from symbolic.language.checker import CONSTANTS
from symbolic.language.grammar import read
from symbolic.language.syntax import LanguageError, Node, Source
from symbolic.language.tree import Expr, Var
from symbolic.matrix_symbols import sizes_in

_MEMBERSHIP = {"integers": "{0} == floor({0})", "reals": "im({}) == 0"}
_HONOURED = {
    "positive": "{} > 0",
    "negative": "{} < 0",
    "zero": "{} == 0",
    "nonnegative": "{} >= 0",
    "nonpositive": "{} <= 0",
    "nonzero": "{} != 0",
    "even": "{0} == 2*floor({0}/2)",
    "odd": "{0} != 2*floor({0}/2)",
    "noninteger": "{0} != floor({0})",
}


def as_claim(
    formulas: Sequence[Symbolic | str], domains: Sequence[Symbolic | str], definitions: Sequence[str]
) -> tuple[list[str], list[str], dict[str, Symbolic]]:
    """The statement and then the conditions, as text; the declarations; and the symbols by their names in the claim.

    The conditions end with what the symbols assume. A symbol that no declaration and none of the `definitions` names
    ranges over what it assumes, or else over the reals if a relation among the `domains` holds it.
    """
    statement, *conditions = formulas
    ranges, relations = _sorted(domains, statement)
    conditions = [each for each in (*conditions, *relations) if each is not sympy.true]
    if any(isinstance(each, bool | sympy.logic.boolalg.BooleanAtom) for each in (statement, *conditions)):
        raise Untranslatable(
            "Python or SymPy has already made a formula True or False: use Eq, evaluate=False or a string"
        )
    values = [each for each in (statement, *conditions, *ranges) if not isinstance(each, str)]
    every = set[Symbolic]().union(*(value.atoms(sympy.Symbol, sympy.MatrixSymbol) for value in values))
    if len(set(map(label, every))) < len(every):
        raise Untranslatable("two different symbols have one name")
    hidden = {*map(label, every), *_introduced(line for line in (*ranges, *definitions) if isinstance(line, str))}
    texts = [each if isinstance(each, str) else from_sympy(each, hidden) for each in (statement, *conditions)]
    given = [each if isinstance(each, str) else from_sympy(each, hidden) for each in ranges]
    named, related = _introduced((*given, *definitions)), sympy.Tuple(*relations).free_symbols
    free = set[Symbolic]().union(*(value.free_symbols for value in values))
    matrices, sizes = sorted(free & set(filter(_is_matrix, every)), key=label), sizes_in(values)
    free |= {n for value in values for M in value.atoms(sympy.MatrixExpr) for n in sympy.Tuple(*M.shape).free_symbols}
    symbols = {label(symbol): symbol for symbol in free}
    declarations = []
    for name, symbol in sorted(item for item in symbols.items() if item[1] not in matrices):
        domain, assumed = assumptions(symbol)
        domain = "integers[1, oo)" if symbol in sizes and name not in named else domain
        if name in named:
            assumed[:0] = [_MEMBERSHIP[domain].format(name)] if domain in _MEMBERSHIP else []
        elif domain := domain or ("reals" if symbol in related else None):
            require_visible([domain.partition("[")[0]], hidden)
            declarations.append(f"{name} in {domain}")
        elif name in CONSTANTS:
            raise Untranslatable(f"`{name}` would be read as the constant: give the symbol a domain")
        require_visible((head for head in ("floor", "im") if any(f"{head}(" in text for text in assumed)), hidden)
        texts += assumed
    shapes = {label(M): ", ".join(from_sympy(n, hidden) for n in M.shape) for M in matrices}
    require_visible(["matrices"] if shapes else [], hidden)
    texts += [f"{name} in matrices({shape})" for name, shape in shapes.items() if name in named]
    last = [f"{name} in matrices({shape})" for name, shape in shapes.items() if name not in named]
    return texts, _in_order(declarations, given, last), symbols


def _is_matrix(symbol: Symbolic) -> bool:
    return isinstance(symbol, sympy.MatrixSymbol)


def _in_order(implicit: list[str], given: list[str], matrices: list[str]) -> list[str]:
    """A bound may use any implicit declaration, so they come first, but for a `least` or `greatest` constant.

    A size may use any declaration, so the matrices come last.
    """
    kinds = [[item.label for item in _items(line)] for line in given]
    if (unplaced := implicit + matrices) and any("exists" in labels for labels in kinds):
        raise Untranslatable(f"with `exists` the order matters: give `{unplaced[0]}` its place among the domains")
    start = int(bool(kinds) and not {"least", "greatest"}.isdisjoint(kinds[0]))
    return [*given[:start], *implicit, *given[start:], *matrices]


def _items(line: str) -> tuple[Node, ...]:
    with suppress(LanguageError):  # the reader of the claim will show it
        return read(Source(line))
    return ()


def _sorted(domains: Iterable[Any], statement: Symbolic | str) -> tuple[list[Symbolic | str], list[Symbolic]]:
    """The declarations, each a string or a `Contains`, and the relations."""
    ranges, relations = [], []
    for domain in (each for given in domains for each in (given.items() if isinstance(given, Mapping) else [given])):
        if isinstance(domain, sympy.Set):
            if len(symbols := getattr(statement, "free_symbols", ())) != 1:
                raise Untranslatable(f"say which symbol ranges over {domain}, as in (x, {domain})")
            domain = (*symbols, domain)
        match domain.args if isinstance(domain, sympy.Contains | sympy.Tuple) else domain:
            case str():
                ranges.append(domain)
            case (sympy.Symbol() as x, sympy.Union() | sympy.Complement() as where):
                relations.append(sympy.Contains(x, where, evaluate=False))
            case (sympy.Symbol() as x, sympy.Set() as where):
                ranges.append(sympy.Contains(x, where, evaluate=False))
            case _ if isinstance(domain, bool | sympy.logic.boolalg.Boolean) and not isinstance(domain, sympy.Symbol):
                relations.append(domain)
            case _:
                raise Untranslatable(f"{domain} is no domain: give a string, a relation, or a symbol with its set")
    return ranges, relations


def _introduced(lines: Iterable[str]) -> set[str]:
    """The names that lines of `for`, `let` or `run` bring in."""
    items = (item for line in lines for item in _items(line))
    return {next((part.label for part in item.walk() if part.kind == "name"), "") for item in items}


def assumptions(symbol: Symbolic) -> tuple[str | None, list[str]]:
    """The domain and the conditions that say exactly what the symbol assumes; no domain if it assumes nothing."""
    domains = {"integer": "integers", "real": "reals", "complex": "complex"}
    kind = next((kind for kind in domains if symbol.assumptions0.get(kind)), None)
    kept, conditions = {kind: True} if kind else {}, []
    for fact, condition in _HONOURED.items():
        if kind and symbol.assumptions0.get(fact) and not sympy.Dummy(**kept).assumptions0.get(fact):
            kept[fact] = True
            conditions.append(condition.format(label(symbol)))
    implied = sympy.Dummy(**kept).assumptions0
    if lost := [f"{fact}={truth}" for fact, truth in sorted(symbol.assumptions0.items()) if fact not in implied]:
        raise Untranslatable(f"a claim cannot state all that `{symbol.name}` assumes ({', '.join(lost[:4])})")
    return kind and domains[kind], conditions


class Point(Mapping[Any, Any]):
    """Values by symbol, for `subs`; a name serves as a key too. Functions and sets are reached by name alone."""

    def __init__(self, values: Mapping[str, Expr], symbols: Mapping[str, Symbolic], declared: Collection[Var]) -> None:
        """A variable in a value that is not among the `declared`, such as the index of a family, becomes a Dummy."""
        parameters: dict[Expr, Symbolic] = {
            x: symbols.get(x.name, sympy.Symbol(x.name)) if x in declared else sympy.Dummy(x.name, real=True)
            for value in values.values()
            for x in value.free
        }
        self._values: dict[Symbolic, Symbolic] = {}
        self._by_name: dict[str, Any] = dict(values)
        for name, value in values.items():
            with suppress(Untranslatable):
                self._by_name[name] = translated = to_sympy(value, parameters)
                self._values[symbols.get(name, sympy.Symbol(name))] = translated

    def name(self, name: str, text: str, formula: tuple[Sequence[Var], Expr] | None) -> None:
        """A member is a `Lambda` if it has a formula, and else its description."""
        self._by_name[name] = text
        if formula:
            xs: dict[Expr, Symbolic] = {x: sympy.Symbol(x.name, real=True) for x in formula[0]}
            with suppress(Untranslatable):
                self._by_name[name] = sympy.Lambda(tuple(xs.values()), to_sympy(formula[1], xs))

    def __getitem__(self, key: Any) -> Any:
        return self._by_name[key] if isinstance(key, str) else self._values[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)
