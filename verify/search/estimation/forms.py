"""Terms that are linear in inner products and function values, as arrays of coefficients for a semidefinite program.

Gradients and values are measured in units of L, the parameters are replaced by the coordinates y of a `Chart`, and
denominators and common factors are cleared. In the usual claims no trace of the scale is then left.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import isfinite, prod
from random import Random

from flint import fmpq, fmpq_mpoly_ctx

from symbolic.language.build import call, product, total
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import Expr, Num
from verify.kernel.expansion import Expansion, common_denominator
from verify.kernel.goal import Goal, require
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Polynomial, Quotient, atoms_of, lowest, quotient_product, with_quotient
from verify.kernel.rules.arithmetic import slack
from verify.numeric.probe import values
from verify.search.estimation.setting import scalar_bounds
from verify.search.polynomial.conic.chart import Chart, at_values, occurring
from verify.search.polynomial.conic.semidefinite import echelon

Powers = tuple[int, ...]
"""An exponent for each coordinate y."""
Entry = tuple[int, int]
"""The inner product of two vector atoms, by their positions in `Forms.vectors`."""

_CONSTANT_BITS = 44


@dataclass(frozen=True, slots=True)
class Form:
    """A term times `ratio` > 0. Its coefficients are made homogeneous of `degrees` by writing each y as u/v.

    A key is an `Entry`, or else stands for a function value or some other number.
    """

    coefficients: Mapping[tuple[Hashable, Powers], fmpq]
    degrees: Powers
    ratio: Quotient

    def pinned(self, pins: Mapping[int, fmpq]) -> "Form":
        """With values for the coordinates at some positions."""
        coefficients: defaultdict[tuple[Hashable, Powers], fmpq] = defaultdict(fmpq)
        for (key, powers), c in self.coefficients.items():
            left = tuple(0 if i in pins else n for i, n in enumerate(powers))
            coefficients[key, left] += prod((y ** powers[i] for i, y in pins.items()), start=c)
        return Form(coefficients, tuple(0 if i in pins else d for i, d in enumerate(self.degrees)), self.ratio)


class Unbounded(Exception):
    """The parameter in its argument has no bound on either side."""


class Forms:
    """The terms of a group share their `ratio`. `ring` must cover them, and the goal's `scalar_bounds`."""

    def __init__(self, goal: Goal, ring: Expansion, groups: Sequence[Sequence[Expr]], unit: Expr) -> None:
        bounds = [slack(h) for h in scalar_bounds(goal)]
        self.ring = ring
        expanded = [[ring.form(term) for term in group] for group in groups]
        limits, size = [ring.quotient(bound) for bound in bounds], ring.quotient(unit)[0]
        self.slopes = _slopes(ring, (term for group in groups for term in group), size)
        self._encode(atoms_of(*bounds), size)
        lowered = [[self.lower(quotient) for quotient in group] for group in expanded]
        self._parameters = self._find_parameters(lowered)
        self.constants = {
            i: approximate(self._closed(self.scalars[i])) for i in self._parameters if self.is_constant(self.scalars[i])
        }
        constraints = [top * bottom for top, bottom in map(self.lower, limits)]
        self.chart = Chart(
            self._generators, [c for c in constraints if occurring(c) <= self._parameters], self.constants
        )
        cleared = [common_denominator(group) for group in lowered]
        self._rescale_numbers(cleared)
        charted = [self._in_chart(tops) for tops, _ in cleared]
        self.axes = sorted({i for tops in charted for top in tops for i in occurring(top)} & self._parameters)
        for i in self.axes:
            if i not in self.chart.axes:
                raise Unbounded(self.scalars[i])
        self.groups = [self._forms(tops, *original) for tops, original in zip(charted, cleared, strict=True)]

    def _encode(self, first: Sequence[Expr], size: Polynomial) -> None:
        """Each vector and function value becomes a power of one generator z, such that a product tells its factors."""
        atoms = self.ring.atoms
        keyed = [atom for atom in reversed(atoms) if atom.sort == VECTOR]
        self.vectors = list(keyed)
        keyed += (atom for atom in atoms if atom.op == "value")
        others = set(atoms).difference(keyed)
        self.scalars = list(dict.fromkeys(atom for atom in (*first, *atoms) if atom in others))
        self._context = fmpq_mpoly_ctx.get(("p", len(self.scalars) + 1), "lex")
        *self._generators, z = self._context.gens()
        self._generators.append(z)
        self._one = self._context.constant(1)
        self._images = [self._one] * len(self.ring.generators)
        position = {atom: i for i, atom in enumerate(atoms)}
        for atom, p in zip(self.scalars, self._generators, strict=False):
            self._images[position[atom]] = p
        self._size = size.compose(*self._images, ctx=self._context)
        base = 2 * len(keyed) ** 2 + 1
        codes = [base * (base + i) + i * i for i in range(len(keyed))]
        for atom, code in zip(keyed, codes, strict=True):
            self._images[position[atom]] = z**code * (self._size if atom in self.slopes or atom.op == "value" else 1)
        self.codes, count = dict(zip(keyed, codes, strict=True)), len(self.vectors)
        self._entries = {codes[i] + codes[j]: (i, j) for j in range(count) for i in range(j + 1)}
        self.values = dict(zip(codes[count:], keyed[count:], strict=True))
        self.unit = self.ring.expression(size)

    def _closed(self, atom: Expr) -> Expr:
        """A root with its radicand expanded: terms of a run may hide that it is a constant."""
        if atom.op != "sqrt" or not atom.free:
            return atom
        top, bottom = map(self.ring.expression, self.ring.quotient(atom.args[0]))
        return call("sqrt", replace(top / bottom, {inner: self._closed(inner) for inner in atoms_of(top, bottom)}))

    def is_constant(self, atom: Expr) -> bool:
        return not self._closed(atom).free

    def lower(self, quotient: Quotient) -> Quotient:
        top, bottom = quotient
        below = self._one if bottom.is_one() else bottom.compose(*self._images, ctx=self._context)
        return top.compose(*self._images, ctx=self._context), below

    def _find_parameters(self, groups: Sequence[Sequence[Quotient]]) -> set[int]:
        """The numbers that occur in a denominator, or as a factor of an inner product or value."""
        z, found = len(self.scalars), occurring(self._size)
        for top, bottom in (quotient for group in groups for quotient in group):
            found |= occurring(bottom) | occurring(top.derivative(z))
        return (found | {i for i, atom in enumerate(self.scalars) if self.is_constant(atom)}) - {z}

    def _rescale_numbers(self, groups: list[tuple[list[Polynomial], Polynomial]]) -> None:
        """A number that is compared with values, such as a tolerance, is measured in a power of L too."""
        if len(self._size) > 1 or len(scale := occurring(self._size)) != 1:
            return
        (i,) = scale
        shifts: dict[Hashable, int] = {}
        if all(top.subs({len(self.scalars): 0}).is_zero() for tops, _ in groups for top in tops):
            return
        for top in (top for tops, _ in groups for top in tops):
            level = next((powers[i] for powers in top.monoms() if powers[-1]), None)
            for powers in top.monoms():
                if level is not None and not powers[-1]:
                    shifts.setdefault(self._key(powers), max(0, level - powers[i]))
        for tops, _ in groups:
            for n, top in enumerate(tops):
                terms = {(*e[:i], e[i] + shifts.get(self._key(e), 0), *e[i + 1 :]): c for e, c in top.terms()}
                tops[n] = self._context.from_dict(terms)

    def _key(self, powers: Sequence[int]) -> Hashable:
        code = int(powers[-1])
        if len(self._parameters) < len(self.scalars):
            rest = [(i, int(n)) for i, n in enumerate(powers[:-1]) if n and i not in self._parameters]
            if rest:
                return frozenset(((-1, code), *rest))
        return self._entries.get(code, code)

    def coefficients(self, top: Polynomial) -> dict[Hashable, Polynomial]:
        rows: defaultdict[Hashable, dict[Powers, fmpq]] = defaultdict(dict)
        for powers, c in top.terms():
            rows[self._key(powers)][tuple(n if i in self._parameters else 0 for i, n in enumerate(powers))] = c
        return {key: self._context.from_dict(row) for key, row in rows.items()}

    def _in_chart(self, tops: list[Polynomial]) -> list[Polynomial]:
        if not self._parameters:
            return tops
        tops = self._primitive([at_values(top, self.constants) for top in tops])
        for i in sorted(self.chart.axes, reverse=True):
            if (degree := max(top.degrees()[i] for top in tops)) > 0:
                above, below = (at_values(part, self.constants) for part in self.chart.axes[i].value)
                tops = [with_quotient(t, i, above, below) * below ** (degree - max(0, t.degrees()[i])) for t in tops]
                tops = self._primitive(tops)
        return tops

    def _primitive(self, tops: list[Polynomial]) -> list[Polynomial]:
        common = reduce(Polynomial.gcd, (top.term_content() for top in tops))
        if common.is_zero():
            return tops
        common = at_values(common, dict.fromkeys(occurring(common) - self._parameters, 1))
        tops = [top / common for top in tops]
        if all(self._parameters.isdisjoint(occurring(top)) for top in tops):
            return tops
        common = reduce(Polynomial.gcd, (c for top in tops for c in self.coefficients(top).values()))
        return [top / common for top in tops]

    def _forms(self, tops: list[Polynomial], originals: list[Polynomial], bottom: Polynomial) -> list[Form]:
        degrees = tuple(max(0, *(int(top.degrees()[i]) for top in tops)) for i in self.axes)
        arrays = [{(self._key(e), tuple([int(e[i]) for i in self.axes])): c for e, c in top.terms()} for top in tops]
        if not self._parameters:  # the ratio is then a number, which spares most of the work
            scale = 1 / max((abs(c) for array in arrays for c in array.values()), default=fmpq(1))
            return [Form({at: c * scale for at, c in a.items()}, (), (bottom * scale, self._one)) for a in arrays]
        first = next((n for n, array in enumerate(arrays) if array), None)
        if first is None:
            return [Form({}, degrees, (bottom**0, bottom**0))] * len(tops)
        # The ratio is read off at a function value: those must cancel exactly, even where constants are rounded.
        key = min((key for key, _ in arrays[first]), key=lambda key: key not in self.values)
        ours = sum((c * self._monomial(y, degrees) for (k, y), c in arrays[first].items() if k == key), 0 * bottom)
        theirs = {e: c for e, c in originals[first].terms() if self._key(e) == key}
        hidden = {i: 1 for i in range(len(self._generators)) if i not in self._parameters}
        above, below = quotient_product((ours, bottom**0), (bottom, at_values(self._context.from_dict(theirs), hidden)))
        largest = max(abs(c) for array in arrays for c in array.values())
        if self.constants:
            largest = abs(next(c for (k, _), c in arrays[first].items() if k == key))
        scale = self.chart.sign(above * below) / largest
        return [Form({at: c * scale for at, c in array.items()}, degrees, (above * scale, below)) for array in arrays]

    def _monomial(self, powers: Powers, degrees: Powers) -> Polynomial:
        axes = (self.chart.axes[i] for i in self.axes)
        factors = (axis.u**n * axis.v ** (d - n) for axis, n, d in zip(axes, powers, degrees, strict=True))
        return prod(factors, start=self._one)

    def expression(self, polynomial: Polynomial) -> Expr:
        """Of a polynomial in the parameters."""
        generators = [self.ring.quotient(atom)[0] for atom in self.scalars]
        return self.ring.expression(polynomial.compose(*generators, self.ring.one, ctx=self.ring.context))

    def parameters_at(self, y: Sequence[fmpq]) -> dict[int, fmpq]:
        """The parameters at these coordinates; any other coordinate is 1."""
        point, given = list(self.chart.sample), dict(zip(self.axes, y, strict=True))
        for i, axis in self.chart.axes.items():
            point[i] = given.get(i, fmpq(1))
            point[i] = axis.value[0](*point) / axis.value[1](*point)
        return {i: point[i] for i in self.chart.axes}

    def sides(self) -> list[tuple[Expr, Expr]]:
        """u and v, for each coordinate."""
        return [(self.expression(self.chart.axes[i].u), self.expression(self.chart.axes[i].v)) for i in self.axes]

    def homogeneous(self, coefficients: Mapping[Powers, fmpq], degrees: Powers) -> Expr:
        """A polynomial in y, as a sum of products of the `sides`."""
        sides = self.sides()
        return total(
            product((Num(c), *(u**n * v ** (d - n) for (u, v), n, d in zip(sides, powers, degrees, strict=True))))
            for powers, c in coefficients.items()
            if c
        )

    def relations(self) -> Iterator[tuple[int, dict[Powers, fmpq]]]:
        """sqrt(u)² − u in the coordinates y, with its own, for each root that is a parameter beside those of u."""
        for axis, root in ((n, self.scalars[i]) for n, i in enumerate(self.axes) if self.scalars[i].op == "sqrt"):
            top = self.lower(self.ring.quotient(root**2 - root.args[0]))[0]
            if occurring(top) <= set(self.axes):
                for i in reversed(self.axes):
                    top = with_quotient(top, i, *self.chart.axes[i].value)
                yield axis, {tuple(int(powers[i]) for i in self.axes): c for powers, c in top.terms()}

    def entries(self, term: Expr) -> dict[Hashable, Quotient]:
        """The exact coefficients of a number or a vector, with gradients and values in units of L."""
        top, bottom = self.lower(self.ring.quotient(term) if term.sort == VECTOR else self.ring.form(term))
        return {key: lowest(c, bottom) for key, c in self.coefficients(top).items()}

    def is_number(self, key: Hashable) -> bool:
        return not isinstance(key, tuple) and key not in self.values

    @property
    def numbers(self) -> list[Expr]:
        """The scalar atoms that multiply no inner product and no value."""
        return [atom for i, atom in enumerate(self.scalars) if i not in self._parameters]

    def basis(self, forms: Iterable[Form]) -> dict[int, Expr]:
        """The combinations of vectors, such as x − xstar, on which alone the forms depend; by their pivots."""
        n, random = len(self.vectors), Random(0)
        rows = [[fmpq(0)] * n for _ in range(2 * n)]
        for form in forms:
            weights: defaultdict[Powers, tuple[int, int]] = defaultdict(
                lambda: (random.getrandbits(20), random.getrandbits(20))
            )
            for (key, powers), c in form.coefficients.items():
                if isinstance(key, tuple):
                    for offset, weight in zip((0, n), weights[powers], strict=True):
                        rows[offset + key[0]][key[1]] += c * weight
                        rows[offset + key[1]][key[0]] += c * weight
        scaled = [atom / self.unit if atom in self.slopes else atom for atom in self.vectors]
        return {
            pivot: total(Num(c) * scaled[j] if c > 0 else -(Num(-c) * scaled[j]) for j, c in row.items())
            for pivot, row in (echelon(rows) if n else {}).items()
        }


def _slopes(ring: Expansion, terms: Iterable[Expr], size: Polynomial) -> set[Expr]:
    """The gradients, and the free vectors in their units: those that are added to one, as an error is."""
    slopes = {atom for atom in ring.atoms if atom.op == "grad"}
    free = {atom for atom in ring.atoms if atom.sort == VECTOR and "component" not in atom.ops} - slopes
    if len(free) > 1 and not size.is_constant():
        nodes = list(subterms(*terms))
        free -= {part for node in nodes if node.op in ("grad", "value") for part in _addends(node.args[1])}
        for parts in (_addends(node) for node in nodes if free and node.op in ("add", "sub")):
            if any(part.op == "grad" for part in parts):
                slopes |= free.intersection(parts)
    return slopes


def _addends(expr: Expr) -> list[Expr]:
    return [part for arg in expr.args for part in _addends(arg)] if expr.op in ("add", "sub", "neg") else [expr]


def approximate(constant: Expr) -> fmpq:
    if (exact := rational_value(constant)) is not None:
        return exact
    estimate = float(values(constant, {})[0])
    require(isfinite(estimate), "a constant has no value")
    return fmpq(round(estimate * 2**_CONSTANT_BITS), 2**_CONSTANT_BITS)
