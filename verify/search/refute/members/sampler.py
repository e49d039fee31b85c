"""The points of a family, as columns of numbers that floats and exact arithmetic place alike.

Each variable has one number t, its gene: it lies at a + (b − a)·t in [a, b], at a + t above a, and so on.
Some variables then move, to meet the equations.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np
from flint import fmpq

from symbolic.language.build import MINUS_OO, OO, call, conjuncts, membership, negate
from symbolic.language.evaluator import Frame, Program
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import Declaration
from verify.numeric.cloud import number_or_nan
from verify.numeric.floats import Array
from verify.numeric.judge import is_estimate
from verify.search.refute.members.equations import MOST_EQUATIONS, Equations, assigned, gaps, solve, solved
from verify.search.refute.members.families import Family
from verify.search.refute.members.shapes import OFFSETS
from verify.search.refute.members.slack import Gauge, Rough
from verify.search.terms.constants import plain

_SIZES = (0, 1, 2, 1 / 2, 3, 4, 1 / 4, 10, 1 / 10, 5, 3 / 2, 100, 1 / 100)
_SQUARES = (1, 4, 25, 1 / 4, 9, 100, 0, 16, 1 / 100, 9 / 4, 400, 10**4, 10**6)
_OPTIONS = {
    "between": (1, 0, 1 / 2, 1 / 4, 3 / 4, 1 / 10, 9 / 10, 1 / 3, 2 / 3, 1 / 100, 99 / 100),
    "beyond": _SIZES,
    "anywhere": (0, *(sign * size for size in _SIZES[1:] for sign in (1, -1))),
    "count": (0, 1, 2, 3, 4, 5, 6, 8),
}
CLEAR_FAILURE, INTEGRATION_ERROR = 1e-8, 1e-3


@dataclass(frozen=True)
class Axis:
    """`formula` places the variable, in terms of the earlier ones and of its gene, which lies within `limits`."""

    variable: Var
    gene: Var
    formula: Expr
    options: tuple[float, ...]
    """The simplest first."""
    limits: tuple[float, float]

    @property
    def kind(self) -> str | None:
        """Its letter, if it is one of a member's numbers."""
        _, dot, letter = self.variable.name.rpartition(".")
        return letter.rstrip("0123456789") if dot else None


def _axis(declaration: Declaration, is_rooted: bool) -> Axis:
    """A variable that stands under a root takes squares first, so that a witness has no surds."""
    x, domain = declaration.variable, declaration.domain
    t = Var(f"#{x.name}", INT if x.sort == INT or domain.op == "set" else REAL)
    if domain.op == "set":
        listed = call("table", domain.args[0], *(part for pair in enumerate(domain.args) for part in pair))
        chosen = call("floor", call("at", listed, t)) if x.sort == INT else call("at", listed, t)
        return Axis(x, t, chosen, tuple(range(len(domain.args))), (0, len(domain.args) - 1))
    low, high = domain.args
    if low is MINUS_OO and high is OO:
        return Axis(
            x, t, t, tuple(v for v in _OPTIONS["anywhere"] if x.sort != INT or (v % 1 == 0 and abs(v) < 6)), (-1e6, 1e6)
        )
    end, inward, is_open = (low, 1, domain.op[0] == "(") if low is not MINUS_OO else (high, -1, domain.op[1] == ")")
    if x.sort == INT:
        first = end if end.sort == INT else call("floor" if is_open == (inward > 0) else "ceil", end)
        formula = first + inward * (t + int(is_open))
        last = high - int(domain.op[1] == ")") if inward > 0 and high.sort == INT else None
        return Axis(x, t, call("min", formula, last) if last else formula, _OPTIONS["count"], (0, 1e6))
    if is_rooted and high is OO and 0 <= (base := float(1 if low.rational is None else low.rational)) < 25:
        squares = tuple(square - base for square in _SQUARES if square > base or (square == base and not is_open))
        return Axis(x, t, low + t, squares, (1e-9 * is_open, 1e6))
    if low is MINUS_OO or high is OO:
        return Axis(x, t, end + inward * t, _SIZES[is_open:], (1e-9 * is_open, 1e6))
    limits = 1e-9 * is_open, 1 - 1e-9 * (domain.op[1] == ")")
    return Axis(
        x, t, low + (high - low) * t, tuple(v for v in _OPTIONS["between"] if limits[0] <= v <= limits[1]), limits
    )


@lru_cache(maxsize=1 << 12)
def exact(t: float) -> fmpq:
    near = Fraction(t).limit_denominator(10**5)
    return fmpq(*(near if abs(near - t) <= 1e-14 * abs(t) else Fraction(f"{t:.12g}")).as_integer_ratio())


class Sampler:
    """Genes have a row for each axis, and a column for each point."""

    def __init__(self, family: Family, clearly: float = CLEAR_FAILURE) -> None:
        self.clearly, self.is_blind = clearly, False
        """It `is_blind` once it has had to pass over an assumption that samples cannot evaluate."""
        proposition = family.proposition
        self.family, self.statement, self.rng = family, proposition.statement, np.random.default_rng(0)
        rooted = {
            x for t in subterms(self.statement, under_binders=True) if t.op == "sqrt" and t.size < 8 for x in t.free
        }
        self.axes = [_axis(d, d.variable in rooted and "." not in d.variable.name) for d in proposition.declarations]
        self.is_real = np.array([axis.gene.sort != INT for axis in self.axes], bool).reshape(-1, 1)
        inside = [
            membership(d.variable, d.domain)
            for d in proposition.declarations
            if d.domain.free or d.variable.sort == INT
        ]
        parts = dict.fromkeys(part for each in (*inside, *proposition.assumptions) for part in conjuncts(each))
        self.quantified = [part for part in parts if any(map(is_estimate, subterms(part, under_binders=True)))]
        self.assumptions = [part for part in parts if part not in self.quantified]
        failure = negate(self.statement)
        needed = (*self.assumptions, *([failure] if failure.op == "and" else []))
        self._gaps = list(dict.fromkeys(gap for part in needed for gap in gaps(part)))[:MOST_EQUATIONS]
        self._domains = {d.variable: membership(d.variable, d.domain) for d in proposition.declarations}
        formulas = (part for axis in self.axes for part in (axis.variable, axis.formula))
        extra = self._domains.values() if self._gaps else ()
        self.program = Program(Rough(), self.statement, *parts, *formulas, *self._gaps, *extra, *family.knots)

    def lattice(self, count: int) -> Array:
        """Simple points, the simplest first. Some keep to the first few options of each axis, and some range widely."""
        warmth, rows = self.rng.choice([0.6, 1, 1.5, 2.5, 5], count), []
        fullness = self.rng.choice([0.15, 0.4, 0.9], count)
        for axis in self.axes:
            ranks = (self.rng.exponential(1, count) * warmth * (2 if len(axis.options) > len(_SIZES) else 1.3)).astype(
                int
            )
            if axis.kind in OFFSETS:
                ranks *= self.rng.random(count) < fullness  # so that members often meet at 0, and formulas are short
            ranks[1::4] *= self.rng.random(len(ranks[1::4])) * len(self.axes) < 4  # a few numbers alone
            rows.append(ranks % len(axis.options))
        ranks = np.array(rows).reshape(len(self.axes), count)
        ranks[:, 0] = 0
        weights = np.array([3 if axis.kind in OFFSETS else 1 for axis in self.axes], int)
        ranks = ranks[:, np.argsort(weights @ ranks, kind="stable")]
        values = [np.take(axis.options, row) for axis, row in zip(self.axes, ranks, strict=True)]
        genes = np.array(values, float).reshape(ranks.shape)
        if self.quantified:
            genes[:, 3::2] = self.echoed(genes[:, 3::2])
        return genes

    def echoed(self, genes: Array) -> Array:
        """At each point, the genes of one kind share a value. An assumption often needs two to be equal."""
        if not self.axes:
            return genes
        kinds, result = np.array([axis.kind or "" for axis in self.axes]), genes.copy()
        columns, chosen = np.arange(genes.shape[1]), self.rng.integers(0, len(self.axes), genes.shape[1])
        limits = np.array([axis.limits for axis in self.axes])
        value = genes[self.rng.integers(0, len(self.axes), genes.shape[1]), columns]
        fits = (limits[:, :1] <= value) & (value <= limits[:, 1:]) & self.is_real
        shares = (kinds[:, None] == kinds[chosen]) & (self.rng.random(genes.shape) < 0.85) & fits
        return np.where(shares, value, result)

    def _placed(self, genes: Array, equations: Equations) -> Frame:
        frame = self.program.frame()
        for axis, row in zip(self.axes, genes, strict=True):
            frame.assign(axis.gene, row[None, :])
            frame.assign(axis.variable, number_or_nan(frame, axis.formula))
        solve(equations, frame, genes.shape[1])
        return frame

    @cached_property
    def equations(self) -> Equations:
        """None is solved for a variable that bounds another."""
        if not self._gaps:
            return ()
        bounding = frozenset().union(*(axis.formula.free for axis in self.axes))
        free = [axis.variable for axis in self.axes if axis.variable.sort == REAL and axis.variable not in bounding]
        with np.errstate(all="ignore"):
            return assigned(self._gaps, free, self._placed(self.lattice(64)[:, 32:], ()))

    def measure(self, genes: Array, density: int = 1) -> tuple[Array, Array]:
        """By how much the assumptions fail, and the statement's slack. At density 0, no quantified one counts.

        A failure counts only far above the rounding that the assumptions are allowed, or it could be made of that.
        """
        with np.errstate(all="ignore"):
            frame, gauge = self._placed(genes, self.equations), Gauge(self.family.knots, max(1, density))
            moved = (self._domains[x] for x, _ in self.equations)
            shortfall = np.zeros((1, genes.shape[1]))
            for assumption in (*self.assumptions, *moved, *(self.quantified if density else ())):
                slack = gauge.slack(assumption, frame)
                if assumption in self.quantified and np.isnan(slack).all():
                    self.is_blind = True
                else:
                    shortfall = shortfall + np.where(slack > 0, 0, np.nan_to_num(1e-3 - slack, nan=2))
            slack = replace(gauge, rounding=self.clearly).slack(self.statement, frame)
            slack = slack + INTEGRATION_ERROR * ("course" in self.statement.ops)
            return shortfall[0], np.broadcast_to(slack, shortfall.shape)[0]

    def scores(self, genes: Array, density: int = 1) -> Array:
        """Negative just where the claim fails; above 2 outside its domain."""
        shortfall, slack = self.measure(genes, density)
        return np.where(shortfall > 0, 2 + shortfall, np.nan_to_num(slack, nan=1.5))

    def point(self, genes: Array) -> dict[str, Expr]:
        values: dict[Var, Expr] = {}
        for axis, t in zip(self.axes, genes.tolist(), strict=True):
            values[axis.variable] = plain(substitute(axis.formula, {**values, axis.gene: Num(exact(t))}))
        if self.equations:
            with np.errstate(all="ignore"):
                frame = self._placed(genes[:, None], self.equations)
            found = {x: Num(exact(round(float(frame.value(x).flat[0]), 15))) for x, _ in self.equations}
            values = solved(self.equations, values | found)
        return {x.name: value for x, value in values.items()}
