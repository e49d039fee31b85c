"""The figures: those that a claim file asks for, and one for each counterexample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf, isfinite

from symbolic.language.signatures import INTERVALS, RELATIONS
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Var
from verify.claims.model import FAMILY_INDEX, Declaration, Figure, Proposition
from verify.engine.results import Certified, Result
from verify.kernel.instance import has_vectors
from verify.kernel.parts import constants, merged
from verify.kernel.starts import laws_of
from verify.report.latex.curves import both_sides, height, heights, spread
from verify.report.latex.escape import escape
from verify.report.latex.formulas import Formulas
from verify.report.latex.members import members_figure
from verify.report.latex.plots import DOTS, MARKED, Series, figure, plot
from verify.report.latex.solutions import solutions_figure

_MOST_CURVES = 16
_POINTS, _POINTS_NEAR = 151, 49
_FAMILY = 16
_SECONDS_NEAR = 0.5


def requested_figure(request: Figure) -> str:
    formulas = Formulas()
    axis, *family = request.declarations
    x = axis.variable
    is_costly = any(curve.expr.ops & {"sup", "inf", "argmax", "argmin", "limit"} for curve in request.curves)
    places = _places(axis, _POINTS // 4 if is_costly else _POINTS, request.log_x)
    members = [{each.variable: value} for each in family for value in _places(each, _MOST_CURVES)] or [{}]
    series = []
    for curve in request.curves:
        for member in members[: max(1, _MOST_CURVES // len(request.curves))]:
            name = (escape(curve.label) or formulas.inline(curve.wording)) * (not member or len(request.curves) > 1)
            label = ", ".join(filter(None, (name, formulas.point({y.name: value for y, value in member.items()}))))
            values = heights(substitute(curve.expr, member), x, places)
            style = DOTS * (x.sort == INT and len(places) <= 40)
            series.append(Series(list(zip(map(height, places), values, strict=True)), label, style))
    picture = plot(series, formulas.inline(x), escape(request.ylabel), request.log_x, request.log_y)
    missing = rf"\vcwarning{{No point of this figure could be computed: {escape(request.caption)}}}"
    return figure(picture, escape(request.caption)) or missing


def _places(declaration: Declaration, count: int, is_log: bool = False) -> list[Expr]:
    x, domain = declaration.variable, declaration.domain
    if any(end.free or end.op in ("oo", "-oo") for end in domain.args) or not domain.args:
        return []
    if domain.op not in INTERVALS:
        return list(domain.args)
    low, high = map(height, domain.args)
    places = spread(x, low, high, count, is_log)
    open_ends = [end for end, bracket in zip((low, high), domain.op, strict=True) if bracket in "()"]
    return [place for place in places if height(place) not in open_ends]


def counterexample_figure(result: Result, formulas: Formulas) -> str:
    evidence, proposition = result.evidence, result.claim.proposition
    if not isinstance(evidence, Certified) or result.verdict != "refuted" or constants(proposition):
        return ""
    proposition = merged(proposition, evidence.without)
    if laws_of(proposition):
        return solutions_figure(proposition, evidence.witness, formulas) if evidence.threshold is None else ""
    if has_vectors(proposition):
        return members_figure(proposition, evidence.witness, formulas) if evidence.threshold is None else ""
    relation = evidence.sides[0].relation if evidence.sides else proposition.statement
    if relation.op not in RELATIONS or not all(side.sort.is_real for side in relation.args):
        return ""
    point = {each.variable: evidence.witness[each.variable.name] for each in proposition.declarations}
    compared = replace(proposition, statement=relation, eventually=None)
    if evidence.threshold is not None:
        start = height(evidence.threshold)
        places = spread(FAMILY_INDEX, start, start + _FAMILY - 1, _FAMILY)
        points = [{x: substitute(value, {FAMILY_INDEX: n}) for x, value in point.items()} for n in places]
        return _sides(compared, FAMILY_INDEX, places, points, None, "along the family of counterexamples", formulas)
    varied = [
        each for each in proposition.declarations if each.variable in relation.free and each.variable.sort.is_real
    ]
    for each in sorted(varied, key=lambda each: each.variable.sort == INT)[:3]:
        x = each.variable
        places = _around(x, point[x], substitute(each.domain, point))
        fixed = ", the other variables fixed" * (len(varied) > 1)
        points = [point | {x: place} for place in places]
        if drawn := _sides(
            compared, x, places, points, point[x], f"near the counterexample (circled){fixed}", formulas
        ):
            return drawn
    return ""


def _around(x: Var, value: Expr, domain: Expr) -> list[Expr]:
    centre = height(value)
    if domain.op not in INTERVALS:
        return sorted(domain.args, key=height)
    low, high = ({"oo": inf, "-oo": -inf}.get(end.op) or height(end) for end in domain.args)
    reach = max(abs(centre), 6 if x.sort == INT else 1)
    places = spread(x, max(low, centre - reach), min(high, centre + reach), _POINTS_NEAR)
    return sorted(dict.fromkeys((*places, value)), key=height)


def _sides(
    compared: Proposition,
    x: Var,
    places: Sequence[Expr],
    points: Sequence[Mapping[Var, Expr]],
    witness: Expr | None,
    where: str,
    formulas: Formulas,
) -> str:
    """Both sides against `x`; or their difference, where the two curves would lie on one another."""
    values = zip(places, both_sides(compared, points, _SECONDS_NEAR), strict=True)
    rows = {place: (height(place), left, right) for place, (left, right) in values if isfinite(left - right)}
    if len(rows) < 3:
        return ""
    extent = max(max(row[1:]) for row in rows.values()) - min(min(row[1:]) for row in rows.values())
    marked = [row for place, row in rows.items() if place is witness]
    gap = max(abs(left - right) for _, left, right in marked or rows.values())
    style = DOTS * (x.sort == INT)
    if gap < extent / 50 and any(left != right for _, left, right in rows.values()):
        series = [Series([(at, left - right) for at, left, right in rows.values()], "", style)]
        series += [Series([(at, 0) for at, _, _ in rows.values()], "", "black!40,solid,thin")]
        series += [Series([(at, left - right) for at, left, right in marked], "", MARKED)]
        return figure(plot(series, formulas.inline(x), height=6), f"The left side minus the right, {where}.")
    series = [
        Series([(at, left) for at, left, _ in rows.values()], "left side", style),
        Series([(at, right) for at, _, right in rows.values()], "right side", style),
        Series([(at, side) for at, *sides in marked for side in sides], "", MARKED),
    ]
    return figure(plot(series, formulas.inline(x), height=6), f"Both sides, {where}.")
