"""The closed forms of explicit members, against their definitions on a lattice of exact points."""

from collections import Counter
from fractions import Fraction
from itertools import permutations, product
from random import Random

import pytest
from flint import fmpq

from symbolic.language.build import EVERYWHERE, MINUS_OO, OO, WHOLE, call, interval
from symbolic.language.classes import CLASSES
from symbolic.language.parse import parse
from symbolic.language.sorts import FUNCTION, OPERATOR, SET, VECTOR
from symbolic.language.traversal import canonical, substitute
from symbolic.language.tree import Bind, Num, Var
from symbolic.language.truth import FAILS, HOLDS, UNDEFINED, Undefined
from verify.claims.load import build_claim
from verify.kernel.evaluation import STAGES, at_stage, decide
from verify.kernel.instance import instance
from verify.kernel.members.conditions import interpolates, laws
from verify.kernel.members.coordinates import Members
from verify.kernel.members.objects import Samples, read

F, H, A, C = Var("f", FUNCTION), Var("h", FUNCTION), Var("A", OPERATOR), Var("C", SET)
X, G, Z = (Var(name, VECTOR) for name in "xgz")
HALVES = [Fraction(n, 2) for n in range(-7, 8)]
FINE = [Fraction(n, 4) for n in range(-24, 25)] + [Fraction(-(10**4)), Fraction(10**4)]
STEP = Fraction(1, 10**6)


def num(q):
    return call("column", *map(num, q)) if isinstance(q, tuple) else Num(fmpq(*Fraction(q).as_integer_ratio()))


def evaluated(expr, members, dimension=1, classes=None, **point):
    """None where it has no value."""
    concrete = Members(dimension, members, classes or {})
    values = {concrete.variable(Var(name, VECTOR)): num(value) for name, value in point.items()}
    try:
        value = at_stage(substitute(concrete(expr), values), *STAGES[2])
    except Undefined:
        return None
    if expr.sort.kind == "statement":
        return {HOLDS: True, FAILS: False, UNDEFINED: None}[value]
    exact = [Fraction(int(q.p), int(q.q)) for (q,) in (value if isinstance(value, tuple) else [[value]])]
    return tuple(exact) if isinstance(value, tuple) else exact[0]


class Naive:
    """A random function on the line, as Python computes it and as a witness writes it."""

    def __init__(self, rng, convex=True):
        pick = rng.choice
        while True:
            self.p, self.a = pick([0, 0, 1, -1, 2]), pick([0, 0, 1, 2])
            kinds = [pick(["kink", "upward", "downward"]) for _ in range(pick([0, 1, 2, 3]))]
            self.parts = [(kind, pick([-2, -1, 0, 0, 1]), pick([-2, -1, 1, 1, 2])) for kind in kinds]
            self.low, self.high = pick([(None, None)] * 4 + [(-1, None), (None, 1), (-2, 0), (0, 0), (1, 3)])
            if not convex or self.bounds()[0] >= 0:
                break
        parts = [call(kind, b, w) for kind, b, w in self.parts]
        if (self.low, self.high) != (None, None):
            parts.append(interval(MINUS_OO if self.low is None else self.low, OO if self.high is None else self.high))
        self.written = call("piecewise", 1, self.p, self.a, *parts)

    def inside(self, x):
        return (self.low is None or self.low <= x) and (self.high is None or x <= self.high)

    def __call__(self, x):
        shapes = {"kink": abs, "upward": lambda t: max(0, t) ** 2, "downward": lambda t: min(0, t) ** 2}
        parts = (Fraction(w, 1 if kind == "kink" else 2) * shapes[kind](x - b) for kind, b, w in self.parts)
        return 1 + self.p * x + self.a * x * x / 2 + sum(parts)

    def bounds(self):
        """On second differences; a kink makes one huge."""
        places = [x for x in HALVES if self.inside(x - STEP) and self.inside(x + STEP)]
        seconds = [(self(x + STEP) - 2 * self(x) + self(x - STEP)) / STEP**2 for x in places]
        return min(seconds, default=10**9), max(seconds, default=10**9)

    def supports(self, x, g):
        return self.inside(x) and all(self(z) >= self(x) + g * (z - x) for z in (x - STEP, x + STEP) if self.inside(z))


def test_values_subgradients_and_proximal_points_meet_their_definitions():
    rng = Random(0)
    for _ in range(70):
        f = Naive(rng)
        members = {F: f.written, A: call("slopes", f.written)}
        for x in rng.sample(HALVES[2:-2], 4):
            g, s = rng.choice(HALVES), rng.choice([Fraction(1, 2), 1, 3])
            assert evaluated(call("value", F, X), members, x=x) == (f(x) if f.inside(x) else None)
            assert evaluated(call("in_domain", F, X), members, x=x) == f.inside(x)
            for slopes in (call("subdiff", F, X), call("image", A, X)):
                assert evaluated(call("contains", slopes, G), members, x=x, g=g) == f.supports(x, g)
            picked = evaluated(call("pick", call("subdiff", F, X), G), members, x=x, g=g)
            assert f.supports(x, picked) and (picked == g) == f.supports(x, g) if f.inside(x) else picked is None
            p = evaluated(call("prox", F, X, num(s)), members, x=x)
            assert f.supports(p, (x - p) / s) and evaluated(call("resolvent", A, X, num(s)), members, x=x) == p
    assert evaluated(call("prox", F, X, 0), members, x=1) is None


def least(f):
    body = call("value", F, Z) + call("dot", G, Z)
    return Bind("argmins", (Z,), (Bind("such_that", (Z,), (WHOLE,), call("in_domain", F, Z)),), body), {F: f.written}


@pytest.mark.parametrize("convex", [True, False])
def test_minimisers_are_the_points_below_all_others(convex):
    rng = Random(1)
    for _ in range(100):
        f, g = Naive(rng, convex), rng.choice([0, 0, 1, -1])
        minimisers, members = least(f)
        heights = {z: f(z) + g * z for z in FINE if f.inside(z)}
        lowest = min(heights.values())

        def is_least(x, f=f, g=g, lowest=lowest):
            return f.supports(x, -g) and f(x) + g * x <= lowest

        for x in {*rng.sample(HALVES, 2), min(heights, key=heights.get)} - set(FINE[-2:]):
            found = evaluated(call("contains", minimisers, X), members, x=x, g=g)
            assert found == is_least(x) or (not convex and not found)
            if convex:
                picked = evaluated(call("pick", minimisers, X), members, x=x, g=g)
                assert evaluated(call("nonempty", minimisers), members, g=g) == (picked is not None)
                assert lowest < -1000 if picked is None else is_least(picked) and (picked == x) == found


def test_a_local_minimiser_is_not_a_global_one():
    wells = call("piecewise", 0, parse("1/2"), -1, call("upward", 1, 2), call("downward", -1, 2))
    minimisers = Bind("argmins", (Z,), (WHOLE,), call("value", F, Z))
    found = [evaluated(call("contains", minimisers, X), {F: wells}, x=x) for x in (-2.5, 0.5, 1.5)]
    assert found == [True, False, False]


def test_each_class_of_functions_holds_just_its_members():
    rng, seen = Random(2), set()
    for _ in range(100):
        f = Naive(rng, convex=rng.random() < 0.6)
        (low, high), finite = f.bounds(), f.low is f.high is None
        smooth = finite and max(-low, high) < 100
        steepest = max(abs(f(x + 1) - f(x)) for x in FINE[-2:])
        attained = min(map(f, FINE)) > -1000
        wanted = {
            ("differentiable",): smooth,
            ("smooth", 1): smooth and -1 <= low <= high <= 1,
            ("convex",): low >= 0,
            ("strongly_convex", 1): low >= 1,
            ("lipschitz_convex", 2): finite and low >= 0 and steepest <= 2,
            ("any_smooth_convex", 0, 2): smooth and 0 <= low <= high <= 2,
            ("any_smooth_strongly_convex", 1, 3): smooth and 1 <= low <= high <= 3,
            ("any_quadratic", 0, 1): smooth and 0 <= low == high <= 1,
        }
        wanted |= {(name[4:], *rest): yes and attained for (name, *rest), yes in wanted.items() if name[:4] == "any_"}
        for domain, expected in wanted.items():
            assert evaluated(call("member", F, call(*domain)), {F: f.written}) == expected, (domain, f.written)
            seen.add((domain[0], expected))
    assert seen == {(row.name, both) for row in CLASSES.values() if row.sort == FUNCTION for both in (True, False)}


OPERATORS = {
    ("monotone",): lambda dd, dg, gg: dg >= 0,
    ("strongly_monotone", 1): lambda dd, dg, gg: dg >= dd,
    ("lipschitz", 2): lambda dd, dg, gg: gg <= 4 * dd,
    ("nonexpansive",): lambda dd, dg, gg: gg <= dd,
    ("cocoercive", parse("1/2")): lambda dd, dg, gg: gg <= 2 * dg,
}


def test_each_class_of_operators_holds_just_its_members():
    rng, seen = Random(3), set()
    for _ in range(70):
        a, b, c, d = (rng.choice([-1, 0, 0, 1, 1, 2]) for _ in range(4))
        plane = call("affine", call("rows", num((a, b)), num((c, d))), num((1, 0)))
        images = [(x, y, a * x + b * y, c * x + d * y) for x, y in product(range(-8, 9), range(9))]
        f = Naive(rng, convex=False)
        low, high = f.bounds()
        for domain, law in OPERATORS.items():
            expected = all(law(x * x + y * y, x * u + y * v, u * u + v * v) for x, y, u, v in images)
            assert evaluated(call("member", A, call(*domain)), {A: plane}, 2) == expected
            total = f.low is f.high is None or not CLASSES[domain[0]].single
            on_the_line = total and all(law(1, slope, slope**2) for slope in (low, high))
            assert evaluated(call("member", A, call(*domain)), {A: call("slopes", f.written)}) == on_the_line
            seen |= {(domain[0], expected, on_the_line)}
    rows = [row.name for row in CLASSES.values() if row.sort == OPERATOR]
    assert seen >= {(name, both, both) for name in rows for both in (True, False)}


def test_jumps_of_operators_do_not_cancel_as_those_of_functions_do():
    kinked = call("piecewise", 0, 0, 0, call("kink", 0, 1))
    assert evaluated(call("member", F - F, call("differentiable")), {F: kinked}) is True
    assert evaluated(call("single_valued", A - A), {A: call("slopes", kinked)}) is None


PLANAR = [
    (call("ball", num((1, 0)), 5), lambda x, y: (x - 1) ** 2 + y**2 <= 25),
    (call("half_space", num((3, 4)), 5), lambda x, y: 3 * x + 4 * y <= 5),
    (call("flat", num((0, 1)), num((1, 1)), num((2, 2))), lambda x, y: y == x + 1),
    (call("box", interval(0, 2), interval(MINUS_OO, 1)), lambda x, y: 0 <= x <= 2 and y <= 1),
]


@pytest.mark.parametrize(("written", "inside"), PLANAR)
def test_projections_and_normal_cones_in_the_plane(written, inside):
    lattice = [z for z in product(range(-6, 7), repeat=2) if inside(*z)]
    for x in [(1, 0), (1, 2), (7, 8), (-11, 5), (1, -9), (4, 4)]:
        p = evaluated(call("proj", C, X), {C: written}, 2, x=x)
        g = (x[0] - p[0], x[1] - p[1])
        assert inside(*p) and all(g[0] * (a - p[0]) + g[1] * (b - p[1]) <= 0 for a, b in lattice)
        assert evaluated(call("contains", C, X), {C: written}, 2, x=x) == inside(*x)
        normal = call("contains", call("normal_cone", C, X), G)
        assert evaluated(normal, {C: written}, 2, x=p, g=g)
        assert evaluated(normal, {C: written}, 2, x=x, g=(0, 0)) == inside(*x)
        assert evaluated(normal, {C: written}, 2, x=p, g=(-g[0], -g[1])) == (inside(*x) or written.op == "flat")


def test_searches_and_resolvents_in_the_plane():
    members = {F: call("quadric", 2, 1, 3, num((-1, 2)), 0), C: PLANAR[0][0]}
    members[A] = call("affine", call("rows", num((0, -1)), num((1, 0))), num((0, 0)))

    def picked(where, body, **point):
        return evaluated(call("pick", Bind("argmins", (Z,), (call("within", where),), body), X), members, 2, **point)

    assert picked(EVERYWHERE, call("value", F, Z), x=(5, 5)) == (1, -1)
    assert picked(call("span", X, G), call("value", F, Z), x=(0, 0), g=(1, 0)) == (Fraction(1, 2), 0)
    assert picked(C, call("dot", G, Z), x=(0, 0), g=(3, 4)) == (-2, -4)
    assert picked(C, call("norm", Z - G) ** 2, x=(0, 0), g=(7, 8)) == (4, 4)
    assert picked(EVERYWHERE, call("dot", G, Z), x=(0, 0), g=(3, 4)) is None
    assert evaluated(call("resolvent", A, X, 1), members, 2, x=(2, 0)) == (1, -1)
    assert evaluated(call("diameter", C), members, 2) == 10


def test_an_operand_without_a_value_is_never_dropped():
    members = {F: call("piecewise", 0, 0, 0), C: call("box", interval(MINUS_OO, OO))}
    lacking = call("div", X, 0)
    for op in ("value", "grad", "in_domain"):
        assert evaluated(call(op, F, lacking), members, x=1) is None
    assert evaluated(call("contains", C, lacking), members, x=1) is None
    assert evaluated(call("nonempty", call("subdiff", F, lacking)), members, x=1) is None
    assert evaluated(call("prox", call("mul", parse("1/0"), F), X, 1), members, x=1) is None


def data(*samples):
    return call("interpolant", *(call("sample", *map(num, sample)) for sample in samples))


def test_samples_say_nothing_of_other_points():
    members, classes = {H: data((0, 0, 0), (1, 2, 1)), C: call("hull", 0, 2)}, {H: [call("convex")]}

    def at(expr, **point):
        return evaluated(expr, members, 1, classes, **point)

    subgradient = call("contains", call("subdiff", H, X), G)
    assert [at(subgradient, x=1, g=g) for g in (2, 1)] == [True, None]
    assert [at(call("prox", H, X, 1), x=x) for x in (3, 2)] == [1, None]
    assert [at(call("proj", C, X), x=x) for x in (3, 1)] == [2, None]
    assert at(call("not", call("surely", subgradient)), x=1, g=1) is None
    assert at(call("member", H, call("differentiable"))) is None


@pytest.mark.parametrize(
    ("classes", "samples", "expected"),
    [
        ([("convex",)], [(0, 1, 0), (0, -1, 0), (1, 1, 1)], True),
        ([("convex",)], [(0, 1, 0), (1, 1, 0)], False),
        ([("convex",), ("differentiable",)], [(0, 1, 0), (0, -1, 0)], False),
        ([("convex",), ("differentiable",)], [(0, 0, 0), (1, 1, 1)], False),
        ([("convex",), ("differentiable",)], [(0, 0, 0), (1, 2, 1)], True),
        ([("lipschitz_convex", 1)], [(0, 2, 0)], False),
        ([("smooth", 0)], [(0, 1, 0), (1, 1, 5)], False),
        ([("smooth", 1)], [(0, 0, 0), (2, 0, 1)], True),
        ([("smooth", 1)], [(0, 0, 0), (2, 0, 2)], False),
        ([("any_smooth_strongly_convex", 1, 1)], [(0, 0, 0), (1, 1, 5)], False),
        ([("any_quadratic", 0, 1)], [(0, 0, 0)], False),
        ([("convex",), ("smooth", 1)], [(0, 0, 0)], False),
        ([("differentiable",)], [(0, 0, 0), (0, 1, 0)], False),
    ],
)
def test_samples_need_one_class_that_interpolates(classes, samples, expected):
    condition = interpolates(Samples(data(*samples), tuple(call(*each) for each in classes)))
    assert (at_stage(condition, *STAGES[2]) == HOLDS) == expected


def test_the_least_convex_member_is_the_largest_tangent_everywhere():
    least = call("envelope", *data((0, 0, 0), (2, 1, 1), (-1, -2, 1)).args)
    for x in HALVES:
        assert evaluated(call("value", H, X), {H: least}, 1, {H: [call("convex")]}, x=x) == max(0, x - 1, -2 * x - 1)


def test_a_blend_is_convex_only_by_the_signs_of_its_weights():
    p, q, straight = data((0, 0, 0), (1, 2, 1)), data((0, 1, 0), (1, 4, 2)), data((0, 1, 0), (1, 1, 1))
    members = {F: call("blend", 1, p), H: call("blend", 2, p, 3, q)}
    declared = {F: [call("smooth", 1)], H: [call("smooth", 1)]}

    def belongs(f, *domain):
        return evaluated(call("member", f, call(*domain)), members, 1, declared)

    assert [evaluated(call(op, H, X), members, x=x) for op in ("value", "grad") for x in (1, 2)] == [8, None, 16, None]
    assert [belongs(H - c * F, "convex") for c in (1, 2, 3)] == [True, True, None]
    assert [belongs(H, "differentiable"), belongs(H, "smooth", 1)] == [True, None]
    conditions = (interpolates(read(call("blend", 1, p, 1, part))) for part in (q, straight))
    assert [at_stage(each, *STAGES[2]) == HOLDS for each in conditions] == [True, False]


def test_a_bound_variable_is_not_the_parameter_of_a_class_that_has_its_name():
    def rewritten(show, member):
        claim = build_claim({"for": ["m in (0, oo)", "f in strongly_convex(m)", "x in vectors"], "show": show})
        return instance(claim.proposition, 1, {Var("f", FUNCTION): member}).statement

    samples = data((0, 0, 0), (1, 2, 1))
    for show, member in (
        ("forall(f in strongly_convex({0}), {0} in (0, oo))", samples),
        ("forall(f(x) <= {0}, {0} in (0, oo))", call("envelope", *samples.args)),
    ):
        hiding, other = (canonical(rewritten(show.format(name), member)) for name in "mt")
        assert hiding is other


def admissible(row):
    return [
        {"m": 1, "L": 3, "G": 2, "beta": parse("1/3")}[name] * (i >= row.implied)
        for i, name in enumerate(row.parameters)
    ]


@pytest.mark.parametrize("row", [row for row in CLASSES.values() if row.laws], ids=lambda row: row.name)
def test_a_row_holds_of_members_and_its_laws_expose_the_others(row):
    """On the line. A row that does not interpolate is exposed by its corollaries too."""
    rng, seen, domain = Random(4), Counter(), call(row.name, *admissible(row))
    statements = laws(domain, 1, lambda *_: True)
    needed = laws(domain, 1, lambda _, is_law: is_law or not row.interpolates)
    while min(seen[True], seen[False]) < 4:
        f = Naive(rng, convex=rng.random() < 0.7)
        written = f.written if row.sort == FUNCTION else call("slopes", f.written)
        member = Var("f", row.sort)
        is_member = evaluated(call("member", member, domain), {member: written})
        lacks_only_a_minimiser = row.attained and min(map(f, FINE)) < -1000
        if (f.low, f.high) != (None, None) or lacks_only_a_minimiser or seen[is_member] == 4:
            continue
        places = [b + side for b in {0, *(b for _, b, _ in f.parts)} for side in (-STEP * 9, STEP * 9)] + [-9, 9]
        samples = [tuple(map(num, (x, (f(x + STEP) - f(x - STEP)) / (2 * STEP), f(x)))) for x in map(Fraction, places)]
        holds = (
            decide(law(p, q)) for law in (statements if is_member else needed) for p, q in permutations(samples, 2)
        )
        assert all(holds) == is_member, f.written
        seen[is_member] += 1


def test_a_family_is_read_at_any_index():
    f, i = Var("f", FUNCTION.sequences), Var("i", call("floor", 0).sort)
    members = {
        f: call("table", call("piecewise", 0, 0, 0), 1, call("piecewise", 0, 0, 2), 2, call("piecewise", 0, 3, 0))
    }
    values = Bind("sum", (i,), (interval(1, 3),), i * call("value", call("at", f, i), X))
    assert evaluated(values, members, x=2) == 4 + 2 * 6
    whole = Bind("sum", (i,), (interval(1, call("floor", 2)),), call("at", f, i))
    assert evaluated(call("prox", whole, X, 1), members, x=6) == 1
    sampled = {f: call("table", data((0, 0, 0)), 1, data((2, 1, 7)), 2, data((4, 1, 9)))}
    values = Bind("sum", (i,), (interval(1, 2),), call("value", call("at", f, i), i * X))
    assert evaluated(values, sampled, 1, {f: [call("convex")]}, x=2) == 16
