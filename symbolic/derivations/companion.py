"""From an update rule to its companion matrix.

On a quadratic, along an eigenvector of the Hessian with eigenvalue λ, the gradient at u is λ·(u - x*). Each line of a
linear rule is then a row of T(z)·s = 0, where s lists the sequences and z shifts the index. By Cramer's rule every
sequence obeys the one recurrence det T(z), whose companion matrix is M(λ).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import sympy

from symbolic.bridge import Symbolic, Untranslatable, to_sympy
from symbolic.derivations.methods import Method, MethodError
from symbolic.language.checker import ALIASES, CONSTANTS, Checker
from symbolic.language.grammar import read_one
from symbolic.language.names import Scope, Value
from symbolic.language.operations import ARITIES
from symbolic.language.sorts import FUNCTION, INT, VECTOR
from symbolic.language.syntax import LanguageError, Node, Source
from symbolic.language.text import surface_text
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, App, Expr, Var
from symbolic.language.unparse import name, unparse

KAPPA, EIGENVALUE = sympy.Symbol("kappa", positive=True), sympy.Symbol("lambda", positive=True)
Z = sympy.Symbol("z")
MOST_STEPS = 4
_REACH = 2 * MOST_STEPS
_RESERVED = (*"AMPabcdktz", "rho", "lambda", "tau", "rate", "gain2", "t_peak", "profile", "lyapunov")
"""Names that the derivations use; a parameter with one of them gets the suffix `_0`."""
_KAPPA, _K = Var("kappa"), Var("k", INT)
_GIVEN: Mapping[str, Expr] = {"kappa": _KAPPA, "m": ONE, "L": _KAPPA}


@dataclass(frozen=True)
class Linearised:
    """On one eigenvector, [x[k+1], …, x[k+n]] = matrix · [x[k], …, x[k+n-1]] for all k ≥ first, where x is `sequence`.

    `lines` is the rule with λ·u for each gradient at u. `tuning` has each parameter's value in κ, or None.
    """

    method: Method
    lines: tuple[str, ...]
    sequence: str
    first: int
    matrix: Symbolic
    tuning: Mapping[Symbolic, Symbolic | None]


def companion_matrix(polynomial: Symbolic) -> Symbolic:
    """The matrix with ones above its diagonal whose characteristic polynomial, in z, is this one."""
    return sympy.Matrix.companion(sympy.Poly(polynomial, Z).monic()).T.applyfunc(sympy.factor)


def linearise(method: Method) -> Linearised:
    """Raises `MethodError` unless the rule is linear on quadratics, with constant coefficients, and rests at x*."""
    try:
        rule = _Rule(method, ())
        opaque = [x for x, symbol in rule.symbols.items() if x is not _KAPPA and not rule.is_polynomial_in(symbol)]
        return (_Rule(method, [rule.typed_names[x] for x in opaque]) if opaque else rule).linearised()
    except LanguageError as error:
        raise MethodError(f"in `{error.span.source.text}`: {error}") from error
    except Untranslatable as error:
        raise MethodError(f"a parameter is not an elementary formula: {error}") from error


class _Rule:
    """The names in `spelled_out` stand for their values; the rule's other numbers stay symbols."""

    def __init__(self, method: Method, spelled_out: Sequence[str]) -> None:
        self.method = method
        nodes = [read_one(Source(line)) for line in method.run]
        lines = [(node, index) for node in nodes if (index := _index_name(node))]
        self.sequences = {node.children[0].head: Var(node.children[0].head, VECTOR.sequences) for node, _ in lines}
        if not lines or len(self.sequences) < len(lines):
            raise MethodError("give one line such as `x[k+1] = …` for each sequence of the rule")
        self.symbols: dict[Expr, Symbolic] = {_KAPPA: KAPPA}
        self.typed_names: dict[Expr, str] = {}
        self.tuning: dict[Symbolic, Symbolic | None] = {}
        scope = self._scope(lines, spelled_out)
        self.equations = [self._sides(node, Scope({index: Value(_K)}, scope)) for node, index in lines]
        self.unknowns = {x: sympy.Dummy() for x in self.sequences.values()}
        self.gradient_points: list[Symbolic] = []
        self.rows = [sympy.expand(self._form(left) - self._form(right)) for left, right in self.equations]

    def _scope(self, lines: Sequence[tuple[Node, str]], spelled_out: Sequence[str]) -> Scope:
        defined = Scope({}, Scope({key: Value(x) for key, x in {**_GIVEN, "f": Var("f", FUNCTION)}.items()}))
        for line in self.method.let:
            key = defined.define(read_one(Source(line))).name
            if key in _GIVEN and self._value(key, defined) != to_sympy(_GIVEN[key], self.symbols):
                raise MethodError(f"`{key}` cannot be defined: kappa is the condition number, m is 1 and L is kappa")
        called = {part.head for node, _ in lines for part in node.walk()}
        known = {*called, *_GIVEN, *CONSTANTS, *ALIASES, *ARITIES, "f"}
        typed = (
            part.label
            for node, index in lines
            for part in node.walk()
            if part.is_name(part.label) and part.label != index
        )
        entities = {key: Value(x) for key, x in self.sequences.items()}
        for key in sorted(set(typed) - known):
            if key == "xstar":
                raise MethodError("the rule uses `xstar`, which a method cannot know")
            if key in spelled_out and not defined.get(key):
                raise MethodError(f"give `{key}` a value: the rule is not a polynomial in it")
            if key not in spelled_out:
                x = Var(f"{key}_0" if key in _RESERVED else key)
                entities[key], self.symbols[x], self.typed_names[x] = Value(x), sympy.Symbol(x.name, real=True), key
                self.tuning[self.symbols[x]] = self._value(key, defined) if defined.get(key) else None
        return Scope(entities, defined)

    def _value(self, key: str, scope: Scope) -> Symbolic:
        value = to_sympy(Checker().formula(read_one(Source(key)), scope), self.symbols)
        if value.has(sympy.zoo, sympy.nan, sympy.oo, sympy.I):
            raise MethodError(f"`{key}` is not a real number")
        return value

    def _sides(self, line: Node, scope: Scope) -> tuple[Expr, Expr]:
        try:
            left, right = (Checker().formula(side, scope) for side in line.children)
        except LanguageError as error:
            if "vector" not in error.message:
                raise
            raise _not_linear(error.span.text) from error
        if right.sort != VECTOR:
            raise MethodError(f"`{line.span.text}` is a sequence of numbers: the coefficients must not change with k")
        if left in subterms(right):
            raise MethodError(f"`{line.span.text}` has its new term on both sides: only explicit rules are analysed")
        return left, right

    def _form(self, vector: Expr) -> Symbolic:
        """The vector's error as a linear form in the sequences, with z^(_REACH + j) for a shift by j."""
        match vector:
            case App("at", (sequence, index)) if index.free == {_K} and isinstance(sequence, Var):
                k = sympy.Dummy()
                if (shift := to_sympy(index, {_K: k}) - k).is_Integer and abs(shift) <= _REACH:
                    return self.unknowns[sequence] * Z ** (_REACH + shift)
            case App("grad", (_, point)):
                self.gradient_points.append(form := self._form(point))
                return EIGENVALUE * form
            case App("add" | "sub" as op, (u, v)):
                return self._form(u) + (1 if op == "add" else -1) * self._form(v)
            case App("neg", (u,)):
                return -self._form(u)
            case App("mul" | "div" as op, (u, v)):
                u, factor = (u, v) if u.sort == VECTOR else (v, u)
                if not factor.ops.isdisjoint(("at", "grad", "value")):
                    raise _not_linear(surface_text(unparse(factor)))
                if _K in factor.free:
                    text = surface_text(unparse(factor))
                    raise MethodError(f"`{text}` changes with k, so no one matrix describes the method")
                return self._form(u) * to_sympy(factor, self.symbols) ** (1 if op == "mul" else -1)
        text = surface_text(unparse(vector))
        raise MethodError(f"`{text}` is not a term such as `x[k]` or `x[k-1]`, at most {MOST_STEPS} steps back")

    def is_polynomial_in(self, symbol: Symbolic) -> bool:
        return all(row.is_polynomial(symbol) for row in self.rows)

    def linearised(self) -> Linearised:
        sequence = "x" if "x" in self.sequences else list(self.sequences)[-1]
        self._require_rest(self.unknowns[self.sequences[sequence]])
        system = sympy.Matrix(self.rows).jacobian(list(self.unknowns.values()))
        determinant = sympy.expand(system.det(method="berkowitz"))
        if determinant == 0 or determinant.has(sympy.zoo, sympy.nan):
            raise MethodError("the rule does not determine its iterates")
        lowest = _lowest_power([determinant])
        polynomial = sympy.Poly(determinant, Z).terms_gcd()[1]
        if not polynomial.has(EIGENVALUE):
            raise MethodError("the rule takes no gradient: write it as `grad(f, x[k])`")
        if not 1 <= polynomial.degree() <= MOST_STEPS:
            raise MethodError(f"this is a {polynomial.degree()}-step method, and the limit is 1 to {MOST_STEPS} steps")
        # Each line holds from k = 0 on, so Cramer's combination of shifted lines holds from here on.
        first = lowest - _REACH - _lowest_power(system.adjugate()[list(self.sequences).index(sequence), :])
        lines = tuple(" = ".join(map(_on_eigenvector, sides)) for sides in self.equations)
        return Linearised(self.method, lines, sequence, max(0, first), companion_matrix(polynomial), self.tuning)

    def _require_rest(self, position: Symbolic) -> None:
        """With x = x* = 1 the lines must hold for constant sequences, with every gradient taken at x*."""
        at_rest = [form.subs({Z: 1, EIGENVALUE: 0}) for form in (*self.rows, *(u - 1 for u in self.gradient_points))]
        if not sympy.linsolve([position - 1, *at_rest], list(self.unknowns.values())):
            advice = "the weights of the iterates must add up to 1, as in `x[k] + beta*(x[k] - x[k-1])`"
            raise MethodError(f"the rule does not rest at the minimiser: {advice}")


def _index_name(line: Node) -> str:
    """The variable in the index on the left; a line with none gives a start, and the analysis covers every start."""
    left = line.children[0] if line.kind == "=" else line
    if line.kind != "=" or not left.head or left.label != "[]" or len(left.children) != 2:
        raise LanguageError("this is not a line of an update rule", line.span, "write `x[k+1] = …`")
    return next((part.label for part in left.children[1].walk() if part.kind == "name"), "")


def _not_linear(part: str) -> MethodError:
    advice = "each line must add up iterates and gradients, with coefficients that do not depend on them"
    return MethodError(f"the rule is not linear on quadratics, because of `{part}`: {advice}")


def _lowest_power(forms: Sequence[Symbolic]) -> int:
    return min(int(min(polynomial.monoms())[0]) for form in forms if (polynomial := sympy.Poly(form, Z)))


def _on_eigenvector(vector: Expr) -> str:
    def rewritten(node: Node) -> Node:
        children = tuple(map(rewritten, node.children))
        if node.head == "grad":
            return Node("product", "*", (name("lambda"), children[2]))
        return replace(node, children=children)

    return surface_text(rewritten(unparse(vector)))
