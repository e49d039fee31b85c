"""From an update rule to its companion matrix.

On a quadratic, along an eigenvector of the Hessian with eigenvalue λ, the gradient at u is λ·(u - x*). Each line of a
linear rule is then a row of T(z)·s = 0, where s lists the sequences and z shifts the index. By Cramer's rule every
sequence obeys the one recurrence det T(z), whose companion matrix is M(λ).
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy

from symbolic.bridge import Symbolic, Untranslatable, from_sympy, to_sympy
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
_RESERVED = (*"AMPSabcdktz", "variance", "rho", "lambda", "tau", "rate", "gain2", "t_peak", "profile", "lyapunov")
"""Names that the derivations use; a parameter with one of them gets the suffix `_0`."""
_KAPPA, _K, _F = Var("kappa"), Var("k", INT), Var("f", FUNCTION)
_GIVEN: Mapping[str, Expr] = {"kappa": _KAPPA, "m": ONE, "L": _KAPPA}


@dataclass(frozen=True)
class Linearised:
    """On one eigenvector, [x[k+1], …, x[k+n]] = matrix · [x[k], …, x[k+n-1]] for all k ≥ first, where x is `sequence`.

    `lines` is the rule with λ·u for each gradient at u. `tuning` has each parameter's value in κ and the free ones,
    and None for a free one. In `noisy_lines` each gradient has an error, a term of some sequence w. It adds
    noise[w][j]·w[k+j] to x[k+n].
    """

    method: Method
    lines: tuple[str, ...]
    sequence: str
    first: int
    matrix: Symbolic
    tuning: Mapping[Symbolic, Symbolic | None]
    parameters: tuple[Symbolic, ...]
    """Those that the rule itself holds."""
    noisy_lines: tuple[str, ...]
    noise: Mapping[str, Mapping[int, Symbolic]]

    @property
    def conditions(self) -> list[str]:
        """For the matrix to have a value."""
        return conditions_for_value(self.matrix, self.parameters)


def conditions_for_value(values: Iterable[Symbolic], free: Collection[Symbolic]) -> list[str]:
    """That the divisors, roots and logarithms which hold a free parameter have values, innermost first."""
    conditions = []
    for part in (part for value in values for part in sympy.postorder_traversal(value)):
        if isinstance(part, sympy.Pow | sympy.log) and part.args[0].has(*free):
            power = part.exp if part.is_Pow else sympy.nan
            relation = "!= 0" if power.is_Integer else ">= 0" if power.is_positive else "> 0"
            conditions += [] if power.is_Integer and power > 0 else [f"{from_sympy(part.args[0])} {relation}"]
    return list(dict.fromkeys(conditions))


def companion_matrix(polynomial: Symbolic) -> Symbolic:
    """The matrix with ones above its diagonal whose characteristic polynomial, in z, is this one."""
    return sympy.Matrix.companion(sympy.Poly(polynomial, Z).monic()).T.applyfunc(sympy.factor)


def linearise(method: Method) -> Linearised:
    """Raises `MethodError` unless the rule is linear on quadratics, with constant coefficients, and rests at x*."""
    try:
        rule = _Rule(method, ())
        opaque = [x for x in rule.typed_names if not rule.is_polynomial_in(rule.symbols[x])]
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
        self.errors: dict[Symbolic, Symbolic] = {}
        self.error_terms: dict[str, tuple[Symbolic, int]] = {}
        self.rows = [sympy.expand(self._form(left) - self._form(right)) for left, right in self.equations]

    def _scope(self, lines: Sequence[tuple[Node, str]], spelled_out: Sequence[str]) -> Scope:
        definitions = [read_one(Source(line)) for line in self.method.let]
        called = {part.head for node in (*(node for node, _ in lines), *definitions) for part in node.walk()}
        known = {*called, *_GIVEN, *CONSTANTS, *ALIASES, *ARITIES, "f"}
        left = {part.label for line in definitions for side in line.children[:1] for part in side.walk()}
        used = {part.label for line in definitions for part in line.walk() if part.kind == "name"}
        free = used - known - left - {"xstar", *(index for _, index in lines)}
        given = {**_GIVEN, "f": _F, **{key: self._parameter(key) for key in sorted(free)}}
        defined = Scope({}, Scope({key: Value(x) for key, x in given.items()}))
        for line in definitions:
            key = defined.define(line).name
            if key in _GIVEN and self._value(key, defined) != to_sympy(_GIVEN[key], self.symbols):
                raise MethodError(f"`{key}` cannot be defined: kappa is the condition number, m is 1 and L is kappa")
        typed = (
            part.label
            for node, index in lines
            for part in node.walk()
            if part.is_name(part.label) and part.label != index
        )
        entities = {key: Value(x) for key, x in self.sequences.items()}
        for key in sorted(set(typed) - known - free):
            if key == "xstar":
                raise MethodError("the rule uses `xstar`, which a method cannot know")
            if key in spelled_out and not defined.get(key):
                raise MethodError(f"give `{key}` a value: the rule is not a polynomial in it")
            if key not in spelled_out:
                x = self._parameter(key)
                entities[key], self.typed_names[x] = Value(x), key
                self.tuning[self.symbols[x]] = self._value(key, defined) if defined.get(key) else None
        return Scope(entities, defined)

    def _parameter(self, key: str) -> Var:
        x = Var(f"{key}_0" if key in _RESERVED else key)
        self.symbols[x] = sympy.Symbol(x.name, real=True)
        return x

    def _value(self, key: str, scope: Scope) -> Symbolic:
        value = to_sympy(Checker().formula(read_one(Source(key)), scope), self.symbols)
        if value.has(sympy.zoo, sympy.nan, sympy.oo, sympy.I):
            raise MethodError(f"`{key}` is not a real number")
        return value

    def _sides(self, line: Node, scope: Scope) -> tuple[Expr, Expr]:
        checker = Checker()
        checker.domains[_F] = App("quadratic", (ONE, _KAPPA))
        try:
            left, right = (checker.formula(side, scope) for side in line.children)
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
                return EIGENVALUE * form + self._error(vector, sympy.expand(form))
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

    def _error(self, gradient: Expr, point: Symbolic) -> Symbolic:
        """A gradient that is used again, in another line or at a later step, has the error that it had."""
        newest = sympy.degree(point, Z) if point != 0 else _REACH
        error = self.errors.setdefault(sympy.expand(point / Z**newest), sympy.Dummy())
        self.error_terms[surface_text(unparse(gradient))] = error, int(newest) - _REACH
        return error * Z**newest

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
        cofactors = system.adjugate()[list(self.sequences).index(sequence), :]
        first = lowest - _REACH - _lowest_power(cofactors)
        taken = {*self.sequences, *map(str, self.symbols.values())}
        unused = (w for w in ("w", *(f"w{i}" for i in range(2, len(self.errors) + len(taken) + 2))) if w not in taken)
        names = dict(zip(self.errors.values(), unused, strict=False))
        noise = {}
        for error, w in names.items():
            response = sympy.Poly(-cofactors.dot([row.diff(error) for row in self.rows]), Z)
            if weights := {i - lowest: sympy.factor(c / polynomial.LC()) for (i,), c in response.terms() if c != 0}:
                noise[w] = weights
        k = sympy.Symbol("k")
        errors = {text: f"{names[error]}[{from_sympy(k + j)}]" for text, (error, j) in self.error_terms.items()}
        lines, noisy = (
            tuple(" = ".join(_on_eigenvector(side, added) for side in sides) for sides in self.equations)
            for added in ({}, errors)
        )
        held = {x for sides in self.equations for side in sides for x in side.free if x in self.symbols} - {_KAPPA}
        parameters = tuple(sorted((self.symbols[x] for x in held), key=str))
        free = sympy.Tuple(*parameters, *filter(None, self.tuning.values())).free_symbols - {KAPPA, *self.tuning}
        tuning, M = {**dict.fromkeys(sorted(free, key=str)), **self.tuning}, companion_matrix(polynomial)
        return Linearised(self.method, lines, sequence, max(0, first), M, tuning, parameters, noisy, noise)

    def _require_rest(self, position: Symbolic) -> None:
        """With x = x* = 1 the lines must hold for constant sequences, with every gradient taken at x*."""
        still = {Z: 1, EIGENVALUE: 0, **dict.fromkeys(self.errors.values(), 0)}
        at_rest = [form.subs(still) for form in (*self.rows, *(u - 1 for u in self.gradient_points))]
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


def _on_eigenvector(vector: Expr, errors: Mapping[str, str]) -> str:
    def rewritten(node: Node) -> Node:
        children = tuple(map(rewritten, node.children))
        if node.head == "grad":
            exact, error = Node("product", "*", (name("lambda"), children[2])), errors.get(surface_text(node))
            return Node("sum", "+", (exact, read_one(Source(error)))) if error else exact
        return replace(node, children=children)

    return surface_text(rewritten(unparse(vector)))
