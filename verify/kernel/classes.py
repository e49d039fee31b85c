"""What the table of classes (`symbolic.language.classes`) says of one member at given points.

A membership is the statement `member(f, class)`. Nothing else unpacks a class's parameters.

Trusted: the rules for classes, and the check of an interpolant, rely on this module.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from symbolic.language.build import TRUE, all_of, call, eq
from symbolic.language.classes import CLASSES, Class
from symbolic.language.oracles import distributed, finite_at, of_each_part, oracle
from symbolic.language.parse import formula_at
from symbolic.language.sorts import FUNCTION
from symbolic.language.tree import ZERO, Expr
from verify.kernel.goal import require


@dataclass(frozen=True, slots=True)
class Sample:
    """A point, and a subgradient or a value of the operator there. With no slope it is the gradient or only value."""

    point: Expr
    slope: Expr | None = None


@dataclass(frozen=True, slots=True)
class Inequality:
    """One formula of a row. `names` are those among x, gx, y and gy that it mentions."""

    text: str
    is_law: bool
    names: frozenset[str]


def is_membership(statement: Expr) -> bool:
    return statement.op == "member" and statement.args[1].op in CLASSES


def row_of(membership: Expr) -> Class:
    require(is_membership(membership), "this is not a membership of a class")
    return CLASSES[membership.args[1].op]


def parameters(membership: Expr) -> dict[str, Expr]:
    return dict(zip(row_of(membership).parameters, membership.args[1].args, strict=True))


def curvature(membership: Expr) -> tuple[Expr | None, Expr | None]:
    """The m and L, where the class has them, for which f − m‖·‖²/2 and L‖·‖²/2 − f are convex."""
    row, given = row_of(membership), parameters(membership)
    require(row.sort == FUNCTION, "only a function has a curvature")
    low, high = (-given[name[1:]] if name.startswith("-") else given.get(name) for name in row.curvature)
    return low or (ZERO if row.convex else None), high


def slope_bound(membership: Expr) -> Expr | None:
    """A bound on the length of each subgradient of a function, where its class has one."""
    return parameters(membership).get(row_of(membership).steepest)


@cache
def inequalities(row: Class) -> tuple[Inequality, ...]:
    """The laws, and then the corollaries. A certificate names one by its place here."""
    return tuple(
        Inequality(text, text in row.laws, frozenset(re.findall(r"\bg?[xy]\b", text)))
        for text in (*row.laws, *row.corollaries)
    )


def slope_of(f: Expr, sample: Sample) -> Expr:
    return sample.slope or oracle("grad" if f.sort == FUNCTION else "apply", f, sample.point)


@lru_cache(maxsize=1 << 14)
def between(membership: Expr, index: int, p: Sample, q: Sample) -> Expr:
    """The inequality with that place in the row, with p for x and q for y. It holds under `premise`."""
    formulas, given, f = inequalities(row_of(membership)), parameters(membership), membership.args[0]
    require(0 <= index < len(formulas), "the class has no such inequality")
    values = (f, p.point, slope_of(f, p), q.point, slope_of(f, q), *given.values())
    statement = formula_at(formulas[index].text, ("f", "x", "gx", "y", "gy", *given), values)
    return statement if f.op == "variable" else distributed(statement)


def premise(membership: Expr, index: int, p: Sample, q: Sample, known: Iterable[Expr] = ()) -> Expr:
    """That the samples are samples of the member, as far as the inequality reads them. `known` are true statements."""
    row, f, known = row_of(membership), membership.args[0], tuple(known)
    names, conditions = inequalities(row)[index].names, []
    for point, slope, sample in (("x", "gx", p), ("y", "gy", q)):
        if slope in names:
            conditions.append(is_sample(membership, sample, known))
        elif point in names and not row.finite:
            conditions.append(is_finite(f, sample.point, known))
    return all_of(*conditions)


def is_sample(membership: Expr, sample: Sample, known: tuple[Expr, ...] = ()) -> Expr:
    """The gradient of a sum is taken part by part, so each part must have one."""
    f = membership.args[0]
    if sample.slope is None:
        return is_single(f, (membership, *known))
    if row_of(membership).single and f.sort == FUNCTION:
        return all_of(is_single(f, (membership, *known)), eq(sample.slope, slope_of(f, Sample(sample.point))))
    slopes = call("subdiff", f, sample.point) if f.sort == FUNCTION else oracle("image", f, sample.point)
    return call("contains", slopes, sample.slope)


def is_single(f: Expr, known: tuple[Expr, ...]) -> Expr:
    """A condition under which each part of f has a gradient, or exactly one value, at each point."""

    def condition(part: Expr) -> Expr:
        if any(row.single for row in rows_known(part, known)):
            return TRUE
        return call("member", part, call("differentiable")) if part.sort == FUNCTION else call("single_valued", part)

    return of_each_part(f, condition, *known)


def is_finite(f: Expr, x: Expr, known: tuple[Expr, ...]) -> Expr:
    """A condition under which f(x) < oo."""

    def condition(part: Expr) -> Expr:
        return TRUE if any(row.finite for row in rows_known(part, known)) else finite_at(part, x)

    return condition(f) if condition(f) is TRUE else of_each_part(f, condition, x, *known)


def rows_known(f: Expr, known: Iterable[Expr]) -> list[Class]:
    return [row_of(statement) for statement in known if is_membership(statement) and statement.args[0] is f]
