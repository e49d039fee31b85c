"""Estimates, in balls, of `sup`, `argmax` and the quantifiers over an infinite domain.

The body is sampled along a ladder. Around each of the best samples, three points with the middle one highest hold a
local maximum; that bracket shrinks around the vertex of its parabola where it can, and by bisection where it cannot.
A narrow peak between the samples can be missed, which is why the result is only an estimate.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import pairwise
from typing import TYPE_CHECKING

from flint import acb, arb, ctx

from symbolic.language.evaluator import Closure
from symbolic.language.sorts import COMPLEX, INT
from symbolic.language.tree import Bind
from symbolic.language.truth import ANYTHING, FAILS, HOLDS, UNDEFINED, CannotTell, Truth, Undefined, negation
from symbolic.language.values import Body, Domain, Infinity, Interval, Value
from verify.numeric.limits import one_sided
from verify.numeric.scans import ladder

if TYPE_CHECKING:
    from verify.numeric.balls import Balls

Sample = tuple[arb, arb]
_PEAKS = 3
_LARGEST_EXAMPLE = 1e5
"""`exists` looks less far than `forall`, so that a constant cannot outgrow every case that it has to cover."""

_ladder = lru_cache(maxsize=256)(ladder)


class _Scan:
    def __init__(self, numbers: Balls, node: Bind, domain: Domain) -> None:
        if not isinstance(domain, Interval):
            raise CannotTell(f"`{node.op}` over a domain that is not an interval")
        self.whole = node.variables[0].sort == INT
        self.low, self.high = numbers.integer_ends(domain) if self.whole else (domain.low, domain.high)
        below, above = isinstance(self.low, arb), isinstance(self.high, arb)
        if below and above and numbers.compare("lt", self.low, self.high) != HOLDS:
            raise CannotTell("too little precision")
        self.ladder = _ladder(node, domain.brackets, below, above)
        self.origin = self.low if below else self.high if above else arb(0)
        self.scale = self.high - self.low if below and above else None

    def at(self, s: float) -> arb:
        if self.scale is None:
            return self.origin + s
        x: arb = self.high if s == 1 else self.low if s == 0 else self.low + self.scale * s
        return x.mid().floor() if self.whole else x


def _extremum(numbers: Balls, node: Bind, body: Body, domain: Domain, guided: bool = True) -> Value:
    scan, sign = _Scan(numbers, node, domain), 1 if node.op in ("sup", "argmax") else -1
    f: Callable[[arb], arb] = body if sign > 0 else lambda x: -body(x)
    steps = (guided and numbers.guesses.get(node)) or scan.ladder.steps
    graph = [(x, f(x)) for x in map(scan.at, steps)]
    if len(graph := [(x, y) for x, y in graph if y.is_finite()]) < len(steps) / 2:
        raise CannotTell("too little precision")
    for end, inner, held in ((0, 1, scan.ladder.first), (-1, -2, scan.ladder.last)):
        if held and not scan.whole and len(graph) > 1 and graph[inner][1] < graph[end][1]:
            graph = _beside_end(f, graph, end, inner)
    peaks = [i for i in range(1, len(graph) - 1) if graph[i - 1][1] < graph[i][1] and not graph[i][1] < graph[i + 1][1]]
    for i in sorted(peaks, key=lambda i: -graph[i][1].mid())[:_PEAKS]:
        graph[i : i + 1] = [_summit(f, graph[i - 1], graph[i], graph[i + 1], scan.whole, numbers.accuracy)]
    top = reduce(arb.max, [y for _, y in graph])
    best = [i for i, (_, y) in enumerate(graph) if not y < top]
    if steps is not scan.ladder.steps and not _confirms(graph, best, scan, steps):
        return _extremum(numbers, node, body, domain, guided=False)
    if best[0] == 0 and not scan.ladder.first and graph[1][1] < top:
        edge = one_sided(numbers, node, f, scan.low, 1)
    elif best[0] == len(graph) - 1 and not scan.ladder.last:
        edge = one_sided(numbers, node, f, scan.high, -1)
    elif node.op in ("sup", "inf"):
        return sign * top
    else:
        if len(best) > 1 and numbers.compare("le", graph[best[0]][1], top) != HOLDS:
            raise CannotTell("too little precision")
        return graph[best[0]][0]
    if edge is Infinity.MINUS or (isinstance(edge, arb) and (edge < top or not edge >= top - abs(top) / 1000)):
        raise CannotTell("the maximum lies beyond the points sampled")
    if node.op in ("argmax", "argmin"):
        raise Undefined("the extreme value is not attained")
    return Infinity(sign) if edge is Infinity.PLUS else sign * edge


def _confirms(graph: list[Sample], best: list[int], scan: _Scan, steps: Sequence[float]) -> bool:
    """Is the best of a few guessed samples at an end of the domain, or between lower ones?"""
    first, last = scan.ladder.steps[0], scan.ladder.steps[-1]
    if best[0] == 0 and steps[0] == first:
        return scan.ladder.first
    return best[0] > 0 and (best[0] < len(graph) - 1 or (steps[-1] == last and scan.ladder.last))


def _beside_end(f: Callable[[arb], arb], graph: list[Sample], end: int, inner: int) -> list[Sample]:
    """A maximum may lie between an end and the nearest sample. One more, much nearer, shows it or bounds its place."""
    x, y = graph[end]
    near = (x + (graph[inner][0] - x) * arb(2) ** (-ctx.prec // 4)).mid()
    new = [(x, y), (near, height)] if y < (height := f(near)) else [(x.union(near), y)]
    return [*new, *graph[1:]] if end == 0 else [*graph[:-1], *reversed(new)]


def _summit(f: Callable[[arb], arb], a: Sample, b: Sample, c: Sample, whole: bool, accuracy: arb) -> Sample:
    """Balls around the place and the height of a maximum between a and c."""

    def sample(x: arb) -> Sample:
        x = (x + 0.5).mid().floor() if whole else x.mid()
        return x, f(x)

    scale, patience = abs(b[0]).max(c[0] - a[0]), 0
    while (width := c[0] - a[0]) > (2 if whole else accuracy * scale) and (a[1] < b[1] or c[1] < b[1]):
        if patience <= 0:
            left, right = (b[0] - a[0]) * (b[1] - c[1]), (c[0] - b[0]) * (b[1] - a[1])
            vertex = b[0] + (right * (c[0] - b[0]) - left * (b[0] - a[0])) / (2 * (left + right))
            step = (width * width / scale).min(width / 16).max(arb(1) if whole else accuracy * scale / 4)
            step = step.mid().floor() if whole else step
            if a[0] <= vertex - step and vertex + step <= c[0]:
                trial = sample(vertex - step), sample(vertex), sample(vertex + step)
                if trial[0][1] < trial[1][1] and trial[2][1] < trial[1][1]:
                    a, b, c = trial
                    continue
            patience = 6
        patience -= 1
        if b[0] - a[0] > c[0] - b[0]:
            new = sample((a[0] + b[0]) / 2)
            a, b, c = (new, b, c) if new[1] < b[1] else (a, new, b)
        else:
            new = sample((b[0] + c[0]) / 2)
            a, b, c = (b, new, c) if b[1] < new[1] else (a, b, new)
    return b if whole and width <= 2 else (a[0].union(c[0]), b[1].union(2 * b[1] - a[1].min(c[1])))


def _quantifier(numbers: Balls, node: Bind, body: Closure, domain: Domain) -> Truth:
    """`forall` is taken to hold if no sample fails. `exists` is never taken to fail."""
    if node.variables[0].sort == COMPLEX:
        parts = (0, 1, -1, 0.375, -0.75, 2.5, -20, 1000)
        cases: list[Value] = [acb(re, im) for re in parts for im in parts]
    else:
        scan = _Scan(numbers, node, domain)
        cases = [scan.at(s) for s in scan.ladder.steps if node.op == "forall" or abs(s) <= _LARGEST_EXAMPLE]
    truths = []
    for x in cases:
        truths.append(body(x) if node.op == "forall" else negation(body(x)))
        if truths[-1] == FAILS:
            return FAILS if node.op == "forall" else HOLDS
    if node.op == "exists":
        return HOLDS if UNDEFINED not in truths and _crosses(node, body, cases) else ANYTHING
    if UNDEFINED in truths:
        return UNDEFINED
    decided = (
        truth == HOLDS or abs(x - cases[0]) > 1e4 * _LARGEST_EXAMPLE for x, truth in zip(cases, truths, strict=True)
    )
    return HOLDS if truths.count(HOLDS) > len(truths) / 2 and all(decided) else ANYTHING


def _crosses(node: Bind, body: Closure, cases: list[Value]) -> bool:
    """Is the body an equation between real sides, which change order from one case to the next?"""
    if (
        node.body.op != "eq"
        or node.variables[0].sort in (INT, COMPLEX)
        or not all(a.sort.is_real for a in node.body.args)
    ):
        return False
    if node.body.ops & {"floor", "ceil", "sign", "div", "tan", "sup", "inf", "limit", "argmax", "argmin", "oo", "-oo"}:
        return False
    gaps = []
    for x in cases:
        body(x)
        gaps.append(body.frame.value(node.body.args[0]) - body.frame.value(node.body.args[1]))
    return any(p * q < 0 for p, q in pairwise(gaps))


ESTIMATES: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("sup", "inf", "argmax", "argmin"), _extremum),
    **dict.fromkeys(("forall", "exists"), _quantifier),
}
