"""What is asked of a grid, and what it reports. These are plain values, so they pass between processes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Literal

from symbolic.language.tree import Expr, Var

Outcome = Literal["holds", "violated", "undefined", "empty", "unknown"]
Library = Literal["arb", "mpmath"]
Point = Mapping[Var, Expr]
"""An exact, closed value for each variable."""


@dataclass(frozen=True, slots=True)
class GridSettings:
    """`values` fixes the grid values of variables, by name. `seconds` is CPU time.

    `library` evaluates the points past the default grid. A grid that has decided hardly any points after `patience`
    seconds gives up. A `cross_check` takes regular points alone, and does not seek out those most likely to fail.
    """

    digits: int = 50
    points: int = 2000
    values: Mapping[str, tuple[Expr, ...]] = field(default_factory=dict)
    seconds: float = 10.0
    library: Library = "arb"
    patience: float = inf
    cross_check: bool = False


@dataclass(frozen=True, slots=True)
class Side:
    """One comparison of a statement, with its two sides as decimals, "oo", "-oo", "undefined" or "unknown"."""

    relation: Expr
    left: str
    right: str
    holds: bool | None


@dataclass(frozen=True, slots=True)
class Reading:
    """A statement at a point. The comparison that decides it comes first in `sides`.

    `margin` is that comparison's gap over the size of its sides, as a decimal: negative where the statement fails.
    """

    point: Point
    sides: tuple[Side, ...]
    margin: str | None


@dataclass(frozen=True, slots=True)
class GridReport:
    """Only the outcome "holds" supports the verdict `checked`; `reason` explains each of the others.

    points      how many distinct points of the domain the statement held at
    libraries   how many of those each library evaluated
    skipped     how many other points there were, by reason
    ranges      the least and greatest value of each real variable among the points that held
    violation   a point where the statement is false ("violated") or has no value ("undefined")
    estimated   whether a value came from a numerical limit, series, derivative, `sup` or infinite quantifier,
                or the violation takes two numbers to be equal because they agree to hundreds of digits
    complete    False if the time ran out before the number of points that was asked for
    exhaustive  whether the domain, or the list of values that was given, is finite and each of its points was decided
    threshold   for `eventually`: the least value tried from which on no point failed
    decades     for `eventually`: the tightest point at each power of ten of that variable
    """

    outcome: Outcome
    digits: int
    points: int = 0
    libraries: Mapping[str, int] = field(default_factory=dict)
    skipped: Mapping[str, int] = field(default_factory=dict)
    ranges: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    tightest: Reading | None = None
    violation: Reading | None = None
    estimated: bool = False
    complete: bool = True
    threshold: str | None = None
    decades: tuple[Reading, ...] = ()
    reason: str = ""
    exhaustive: bool = False
