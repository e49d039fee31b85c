"""What a claim has declared, as far as reading LaTeX needs it: what kind of thing each name and each formula is.

A kind only chooses among readings, such as index or power. The tree that results is checked like any other.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType

from symbolic.language.classes import CLASSES
from symbolic.language.sorts import FUNCTION
from symbolic.language.syntax import Node
from symbolic.language.text import surface_text
from symbolic.latex.nodes import conjuncts


@dataclass(frozen=True, slots=True)
class Kind:
    """`base` is integer, number, vector, matrix, function, operator, set or unknown. A column is a matrix.

    A thing of this base is reached after `depth` indices, and then `parameters` arguments. `shape` holds formulas.
    """

    base: str
    depth: int = 0
    shape: tuple[str, str] = ("", "")
    parameters: int = 0

    def is_(self, *bases: str) -> bool:
        return self.base in bases and not self.depth and not self.parameters

    @property
    def is_number(self) -> bool:
        return self.is_("integer", "number")

    @property
    def is_column(self) -> bool:
        return self.is_("vector") or (self.is_("matrix") and self.shape[1] == "1")


INTEGER, NUMBER, VECTOR, UNKNOWN, SET = map(Kind, ("integer", "number", "vector", "unknown", "set"))
Local = Mapping[str, Kind]
_NONE: Local = MappingProxyType({})
_RESULTS = {
    **dict.fromkeys(("grad", "prox", "proj", "resolvent", "lmo", "line_search", "minimisers"), VECTOR),
    **dict.fromkeys(("subdiff", "normal_cone"), VECTOR),
    **dict.fromkeys(("floor", "ceil", "factorial", "binomial", "rank", "uniform", "bernoulli"), INTEGER),
    **dict.fromkeys(("noise", "diag", "kron", "matrix", "vector"), UNKNOWN),
}
_LIKE_FIRST = ("sum", "mean", "limit", "diff", "integral", "E", "inv", "expm", "sqrtm", "conj", "lyap", "dlyap")
_SQUARE = ("symmetric", "positive_semidefinite", "positive_definite")
_FLIPPED = {">=": "<=", ">": "<"}


class Vocabulary:
    def __init__(self) -> None:
        self.domains: dict[str, Node] = {}
        self.definitions: dict[str, tuple[tuple[str, ...], Node]] = {}
        self.sequences: dict[str, Kind] = {}
        self.facts: set[str] = set()
        self.draws: set[str] = set()
        self.spaces: set[str] = set()  # the letters d of ℝᵈ that were read as the claim's own dimension
        self._kinds: dict[tuple[str, tuple[Kind, ...]], Kind] = {}

    def copy(self) -> Vocabulary:
        other = Vocabulary()
        vars(other).update({name: value.copy() for name, value in vars(self).items()})
        return other

    def declare(self, name: str, domain: Node) -> None:
        self.domains[name] = domain
        self._kinds.clear()

    def declare_all(self, items: Sequence[Node]) -> None:
        """The items of one string of `for`, as in `x, y in reals`."""
        domain = None
        for item in reversed(items):
            item = item.children[0] if item.kind == "quantified" else item
            name, domain = item.children if item.kind == "in" else (item, domain)
            if domain and name.kind == "name":
                self.declare(name.label, domain)

    def define(self, line: Node) -> None:
        if line.kind == "=":
            left, body = line.children
            parameters = tuple(part.label for part in left.children[1:])
            self.definitions[left.head or left.label] = parameters, body
            self.note(body, dict.fromkeys(parameters, UNKNOWN))
            self.facts.add(fact(line))

    def step(self, line: Node) -> None:
        """A line of `run`."""
        self.note(line)
        self.facts.add(fact(line))
        left, depth = (line.children or (line,))[0], 0
        parameters = int(left.kind == "call" and left.label == "()")
        while left.kind == "call":
            left, depth = left.children[0], depth + (left.label == "[]")
        name = left.label.rstrip("'")
        self.draws |= {name} if line.kind == "~" else set()
        if len(line.children) == 2 and name not in self.domains:
            known = self.sequences.setdefault(name, Kind("unknown", depth, parameters=parameters))
            value = self.kind(line.children[1])
            is_start = value.is_number and line.children[1].kind == "number"  # 0 may be a vector
            if known.base == "unknown" and not is_start and value.is_("integer", "number", "vector", "matrix"):
                known = value
            self.sequences[name] = replace(known, depth=depth, parameters=parameters)
            self._kinds.clear()

    def assume(self, statement: Node) -> None:
        self.note(statement)
        self.facts |= set(map(fact, conjuncts(statement)))

    def note(self, node: Node, local: Local = _NONE) -> None:
        """An undeclared name with an index is a sequence, and holds vectors if it is where a vector must be."""
        for part in node.walk():
            if part.label == "[]" and part.head and part.head not in local and not self.of(part.head):
                self.sequences[part.head] = Kind("unknown", depth=1)
        for part in node.walk():
            is_oracle = part.label == "()" and (self.of(part.head) or UNKNOWN).is_("function", "operator")
            for item in part.children[1:] if is_oracle or part.head in ("grad", "dot", "norm") else ():
                for term in item.bare.children if item.bare.kind == "sum" else (item.bare,):
                    if self.sequences.get(term.head, NUMBER).base == "unknown" and not term.head[0].isupper():
                        self.sequences[term.head] = replace(self.sequences[term.head], base="vector")
        self._kinds.clear()

    def count(self, *bases: str) -> int:
        return sum(self.of_domain(domain).base in bases for domain in self.domains.values())

    def of(self, name: str) -> Kind | None:
        """None if the claim does not have the name."""
        if name in self.definitions:
            parameters = self.definitions[name][0]
            return Kind("unknown", parameters=len(parameters)) if parameters else self._defined(name, ())
        if name in self.domains:
            if (name, ()) not in self._kinds:
                self._kinds[name, ()] = UNKNOWN
                self._kinds[name, ()] = self.of_domain(self.domains[name])
            return self._kinds[name, ()]
        return self.sequences.get(name)

    def _defined(self, name: str, arguments: tuple[Kind, ...]) -> Kind:
        if (name, arguments) not in self._kinds:
            self._kinds[name, arguments] = UNKNOWN  # in case it is defined through itself
            parameters, body = self.definitions[name]
            self._kinds[name, arguments] = self.kind(body, dict(zip(parameters, arguments, strict=False)))
        return self._kinds[name, arguments]

    def of_domain(self, domain: Node) -> Kind:
        domain = domain.bare
        word, items = domain.head or domain.label, domain.children[1:] if domain.kind == "call" else ()
        sizes = [surface_text(item) for item in items]
        if domain.kind == "group":
            return INTEGER if domain.label == "{}" and all(self.kind(x) == INTEGER for x in domain.children) else NUMBER
        if word in CLASSES:
            return Kind("function" if CLASSES[word].sort == FUNCTION else "operator")
        if items and word in ("sequences", "family", "random"):
            inner = self.of_domain(items[-1])
            return replace(inner, depth=inner.depth + (word != "random"))
        if items and word == "functions":
            return replace(self.of_domain((items[-1].children or items)[-1]), parameters=len(items))
        if sizes and word in ("matrices", "vectors", *_SQUARE) and (word, sizes) != ("vectors", ["dim"]):
            return Kind("matrix", shape=(sizes[0], "1" if word == "vectors" else sizes[-1]))
        if domain.kind not in ("name", "call", "sum", "product") and domain.children:
            return self.of_domain(domain.children[0])
        return {"integers": INTEGER, "reals": NUMBER, "complex": NUMBER, "convex_sets": SET}.get(word, VECTOR)

    def kind(self, node: Node, local: Local = _NONE) -> Kind:
        match node.kind:
            case "number":
                return INTEGER if node.label.isdigit() else NUMBER
            case "name":
                standard = {"xstar": VECTOR, "dim": INTEGER, "e": NUMBER, "pi": NUMBER, "oo": NUMBER}
                return local.get(node.label) or self.of(node.label) or standard.get(node.label, UNKNOWN)
            case "call":
                return self._of_call(node, local)
            case "group" if node.label == "[]":
                rows = [item.children if item.kind == "group" else (item,) for item in node.children]
                is_flat = rows and all(self.kind(entry, local).is_number for row in rows for entry in row)
                width = "1" if all(len(row) == 1 for row in rows) else ""
                return Kind("matrix", shape=(str(len(rows)), str(len(rows[0]))) if is_flat else ("", width))
        kinds = [self.kind(child, local) for child in node.children]
        if node.kind == "product":
            return _of_product(kinds, node.label.split())
        if node.kind == "pow":
            return NUMBER if kinds[0] == INTEGER and kinds[1] != INTEGER else kinds[0]
        if node.kind not in ("sum", "neg", "group") or not kinds:
            return UNKNOWN
        return max(
            kinds,
            key=lambda kind: (not kind.is_number and kind != UNKNOWN, kind.shape, kind != UNKNOWN, kind != INTEGER),
        )

    def _of_call(self, node: Node, local: Local) -> Kind:
        head, *items = node.children
        word = node.head.rstrip("'")
        if word in self.definitions and word not in local and self.definitions[word][0]:
            return self._defined(word, tuple(self.kind(item, local) for item in items))
        known = local.get(word) or self.of(word) if word else self.kind(head, local)
        if node.label == "[]":
            known = known or UNKNOWN
            return replace(known, depth=known.depth - 1) if known.depth else known if known == UNKNOWN else NUMBER
        if known and (known.parameters or known.is_("function", "operator")):
            return replace(known, parameters=0) if known.parameters else NUMBER if known.base == "function" else VECTOR
        bound = {each.children[0].label: self.of_domain(each.children[1]) for each in items if each.kind == "in"}
        if word in ("eye", "zeros", "ones"):
            sizes = [surface_text(item) for item in items] or [""]
            return Kind("matrix", shape=(sizes[0], "1" if word == "ones" else sizes[-1]))
        if items and word in (*_LIKE_FIRST, "transpose", "pinv", "min", "max", "abs"):
            first = self.kind(items[0], {**local, **bound})
            if word in ("transpose", "pinv") and first.is_("vector", "matrix"):
                return Kind("matrix", shape=first.shape[::-1] if first.base == "matrix" else ("1", "dim"))
            return first if word in (*_LIKE_FIRST, "transpose", "pinv") or first == INTEGER else NUMBER
        if word == "minimisers" and bound:
            return next(iter(bound.values()))
        return _RESULTS.get(word, NUMBER if word else UNKNOWN)


def _of_product(kinds: list[Kind], signs: list[str]) -> Kind:
    result = INTEGER if "/" not in signs else NUMBER
    for kind, sign in zip(kinds, ["*", *signs], strict=True):
        if sign == "/" or kind.is_number:
            result = NUMBER if result == INTEGER and kind != INTEGER else result
        elif result.is_("matrix") and kind.is_("matrix", "vector"):
            shape = result.shape[0], kind.shape[1] if kind.base == "matrix" else "1"
            result = NUMBER if shape == ("1", "1") else VECTOR if shape == ("dim", "1") else Kind("matrix", shape=shape)
        elif result.is_number or kind != UNKNOWN or result.is_("matrix"):
            result = kind if not result.is_("vector") or kind != UNKNOWN else result
    return result


def fact(statement: Node) -> str:
    """A comparison as text that does not depend on which way round it is written."""
    if len(statement.children) != 2 or statement.kind not in ("chain", "="):
        return surface_text(statement)
    left, right = map(surface_text, statement.children)
    sign = statement.label or "=="
    is_flipped = sign in _FLIPPED or (sign in ("==", "!=") and right < left)
    return f"{right} {_FLIPPED.get(sign, sign)} {left}" if is_flipped else f"{left} {sign} {right}"
