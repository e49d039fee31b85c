"""Claims whose verdict is known by construction, in every family of the language.

A *gap* is an expression that is non-negative on its domain and zero somewhere in it. So `gap >= 0` is true, `gap > 0`
fails just at the zeros, and `gap >= 1e-40` fails by that much. A *value* is an exact equation, which 1e-40 spoils.
"""

import re
from fractions import Fraction

from flint import fmpq, fmpq_mpoly_ctx

X, Y = fmpq_mpoly_ctx.get(("x", "y")).gens()


def positive(rng):
    return Fraction(rng.randint(1, 12), rng.choice((1, 1, 2, 3, 7)))


def signed(rng):
    return rng.choice((-1, 1)) * positive(rng)


def fraction(rng):
    return Fraction(rng.randint(1, 12), 13)


def polynomial(rng):
    a, b, c = (fmpq(*q.as_integer_ratio()) for q in (positive(rng), signed(rng), positive(rng)))
    first = rng.choice(((X**2 - a) ** 2, (X - a) ** 2 * (1 + X**2), (X - a) ** 2 * (X + c)))
    return {"for": ["x in [0, oo)", "y in reals"]}, str(first + rng.choice((0, 1)) * c * (Y - b * X) ** 2)


def radical(rng):
    a, b = positive(rng), positive(rng)
    gaps = (
        f"({a})*x + ({b})/x - 2*sqrt({a * b})",
        f"x + ({a}) - 2*sqrt(({a})*x)",
        f"sqrt(2*x^2 + ({2 * a * a})) - x - ({a})",
    )
    return {"for": "x in (0, oo)"}, rng.choice(gaps)


def transcendental(rng):
    a, c = positive(rng), positive(rng)
    u, r = f"(({c})*(x - ({a})))", f"(x/({a}))"
    gaps = (f"exp({u}) - 1 - {u}", f"{r} - 1 - log({r})", f"{r}*log({r}) - {r} + 1", f"cosh({u}) - 1 - {u}^2/2")
    others = (
        f"cos({u}) - 1 + {u}^2/2",
        f"1 + sin(({c})*x)",
        f"{u}*atan({u})",
        f"{r}^({1 + c}) - 1 - ({1 + c})*({r} - 1)",
    )
    return {"for": "x in (0, oo)"}, rng.choice((*gaps, *others))


def piecewise(rng):
    a, b = signed(rng), positive(rng)
    gaps = (
        f"abs(x - ({a})) + abs(x - ({a + b})) - ({b})",
        f"max(x, ({a})) - min(x, ({a}))",
        f"({b})*x - floor(({b})*x)",
    )
    return {"for": "x in reals"}, rng.choice((*gaps, f"ceil(x + ({a})) - x - ({a})", f"sign(x - ({a}))*(x - ({a}))"))


def complex_number(rng):
    w = f"(({signed(rng)}) + ({signed(rng)})*I)"
    gaps = (f"abs(z)^2 + abs({w})^2 - 2*re(z*conj({w}))", f"abs(z - {w}) - re(z - {w})", f"re(sqrt(z - {w}))")
    return {"for": "z in complex"}, rng.choice(gaps)


def matrix(rng):
    a, b = positive(rng), positive(rng)
    gaps = (
        f"eig_min([[x^2 + ({a}), x + ({a})], [x + ({a}), 1 + ({a})]])",
        f"spectral_radius([[0, 1], [-({a * a}), x]]) - ({a})",
        f"norm([[({a}), x - ({b})], [0, ({a})]]) - ({a})",
        f"eig_max([[x, ({a})], [({a}), -x]]) - ({a})",
    )
    return {"for": "x in reals"}, rng.choice(gaps)


def power(rng):
    a, n = positive(rng), rng.randint(0, 9)
    gaps = (
        f"(1 + ({a})*x)^k - 1 - ({a})*k*x",
        f"exp(({a})*k*x) - (1 + ({a})*x)^k",
        f"factorial(k + {n}) - factorial({n})",
    )
    return {"for": ["x in [0, 1]", "k in integers[0, oo)"]}, rng.choice(gaps)


def recurrence(rng):
    r, b = fraction(rng), positive(rng)
    run, gap = rng.choice(
        (
            ([f"a[0] = {b}", f"a[k+1] <= ({r})*a[k]"], f"({b})*({r})^k - a[k]"),
            ([f"a[0] = {r}", "a[k+1] = a[k] - a[k]^2"], f"({r})/(1 + ({r})*k) - a[k]"),
            ([f"a[0] = {b}", "a[k+1] = (1 + sqrt(1 + 4*a[k]^2))/2"], f"a[k] - ({b}) - k/2"),
        )
    )
    return {"for": "k in integers[0, oo)", "run": run}, gap


def function_class(rng):
    h, n, L = fraction(rng), rng.randint(1, 2), 1 + positive(rng)
    distance = "norm(x[0] - xstar)^2"
    kind, left, right = rng.choice(
        (
            (f"smooth_convex({L})", f"f(x[{n}]) - f(xstar)", f"({L / (4 * n * h + 2)})*{distance}"),
            (f"smooth_strongly_convex(1, {L})", f"norm(x[{n}] - xstar)^2", f"({(1 - h / L) ** (2 * n)})*{distance}"),
            (f"quadratic(1, {L})", f"norm(x[{n}] - xstar)^2", f"({(1 - h / L) ** (2 * n)})*{distance}"),
        )
    )
    claim = {"for": f"f in {kind}", "run": f"x[k+1] = x[k] - ({h / L})*grad(f, x[k])"}
    yield claim | {"show": f"{left} <= {right}"}, "proved"
    yield claim | {"show": f"{left} <= (1 - 1e-40)*{right}"}, "refuted"
    yield claim | {"show": f"{left} < {right}"}, "refuted"


def summation(rng):
    a, r = signed(rng), fraction(rng)
    return {"for": "n in integers[0, oo)"}, *rng.choice(
        (
            (f"sum(2*i + ({a}), i in integers[1, n])", f"n^2 + ({a + 1})*n"),
            (f"sum(({r})^i, i in integers[n, oo))", f"({r})^n/({1 - r})"),
            (f"product((i + ({r}))/(i + ({r - 1})), i in integers[1, n])", f"(n + ({r}))/({r})"),
            (f"sum(({a})/((i + 1)*(i + 2)), i in integers[n, oo))", f"({a})/(n + 1)"),
            (f"trace([[({a}), 1], [0, ({r})]]^n)", f"({a})^n + ({r})^n"),
        )
    )


def extremum(rng):
    a, b = positive(rng), signed(rng)
    return {"for": "c in [1, 2]"}, *rng.choice(
        (
            (f"sup(c*x - ({a})*x^2, x in reals)", f"c^2/({4 * a})"),
            (f"argmin(c*(x - ({b}))^2, x in reals)", f"({b})"),
            (f"inf(c + ({a})/x, x in (0, oo))", "c"),
            (f"argmax(-c*abs(2*i - ({2 * int(b) + 1})), i in integers)", f"({int(b)})"),
            (f"sup(x*exp(-({a})*c*x), x in [0, oo))", f"1/(({a})*c*e)"),
        )
    )


def limit(rng):
    a, b = positive(rng), signed(rng)
    return {"for": "c in [1, 2]"}, *rng.choice(
        (
            (f"limit(sin(({b})*c*x)/x, x -> 0)", f"({b})*c"),
            (f"limit((1 + ({a})*c/n)^n, n -> oo, n in integers[1, oo))", f"exp(({a})*c)"),
            (f"limit(sqrt(x^2 + ({a})*c*x) - x, x -> oo)", f"({a / 2})*c"),
            (f"limit(({b})*abs(x)/x, x -> 0, x in (-1, 0))", f"({-b})"),
            (f"diff(c^2*log(({a})*c), c)", f"2*c*log(({a})*c) + c"),
        )
    )


def tight(family):
    """A bound that is attained, with a positive right side: so it is not strict, and fails for a smaller constant."""

    def claims(rng):
        claim, left, right = family(rng)
        yield claim | {"show": f"{left} <= {right}"}, "proved"
        yield claim | {"show": f"{left} <= (1 - 1e-40)*({right})"}, "refuted"
        yield claim | {"show": f"{left} < {right}"}, "refuted"

    return claims


def oracle(rng):
    m, s = positive(rng), positive(rng)
    kind, step, rate = rng.choice(
        (
            (f"h in strongly_convex({m})", f"prox(h, @, {s})", 1 / (1 + m * s)),
            (f"A in strongly_monotone({m})", f"resolvent(A, @, {s})", 1 / (1 + m * s)),
            (f"A in cocoercive({m})", f"(@ - ({2 * m})*A(@))", 1),
            (f"f in smooth({m})", f"(@ - ({s})*grad(f, @))", 1 + m * s),
            ("C in convex_sets", "(2*proj(C, @) - @)", 1),
        )
    )
    gap = f"{step.replace('@', 'x')} - {step.replace('@', 'y')}"
    return {"for": [kind, "x, y in vectors"]}, f"norm({gap})^2", f"({rate**2})*norm(x - y)^2"


def expectation(rng):
    v, p, n = positive(rng), fraction(rng), rng.randint(2, 4)
    step = {"for": "k in integers[0, oo)", "run": [f"w[k] ~ noise({v})", f"x[k+1] = ({p})*x[k] + w[k]"]}
    return rng.choice(
        (
            (step, "E(x[k+1]^2, k)", f"({p * p})*x[k]^2 + ({v})"),
            ({"run": f"c[k] ~ bernoulli({p})"}, "E(c[0]*c[1] + c[1]^2)", f"{p * p + p}"),
            ({"run": f"i[k] ~ uniform(1, {n})"}, "E(i[0]*i[1])", f"{Fraction(n + 1, 2) ** 2}"),
            ({"for": f"X in random([0, {v}])"}, "E(X^2) - E(X)^2", f"{v * v / 4}"),
            ({"for": "X in random([0, oo))"}, f"prob(X >= {v})", f"E(X)/({v})"),
        )
    )


def any_size(rng):
    a = positive(rng)
    claim = {"for": ["n in integers[1, oo)", "A, B in matrices(n, n)", "P in positive_definite(n)", "x in vectors(n)"]}
    return claim, *rng.choice(
        (
            ("2*trace(A*B)", f"({a})*frobenius(A)^2 + frobenius(B)^2/({a})"),
            (f"norm(A*B + ({a})*A)", f"norm(A)*norm(B) + ({a})*norm(A)"),
            (f"({2 * a})*dot(x, x)", f"dot(x, P*x) + ({a * a})*dot(x, inv(P)*x)"),
            (f"rank(A + ({a})*B)", "rank(A) + rank(B)"),
        )
    )


def unknown(rng):
    a, r = positive(rng), fraction(rng)
    lipschitz = f"forall(abs(T(u) - T(v)) <= ({r})*abs(u - v), u in reals, v in reals)"
    contraction = {"for": ["T in functions(reals -> reals)", "x in reals"], "assume": lipschitz}
    walk = {"for": [f"g in sequences([0, {a}])", "n in integers[1, oo)"], "run": ["x[0] = 0", "x[k+1] = x[k] + g[k]"]}
    return rng.choice(
        (
            (contraction, "abs(T(T(x)) - T(x))", f"({r})*abs(T(x) - x)"),
            ({"for": ["n in integers[1, oo)", f"a in family(n, [0, {a}])"]}, "mean(a[i], i in integers[1, n])", f"{a}"),
            (walk, "x[n]", f"({a})*n"),
        )
    )


def flow(rng):
    a, b = positive(rng), positive(rng)
    time = {"for": "t in [0, oo)"}
    return rng.choice(
        (
            (time | {"run": [f"X'(t) = -({a})*X(t)", f"X(0) = {b}"]}, "X(t)", f"({b})*exp(-({a})*t)"),
            (time | {"run": [f"V'(t) <= {a}", f"V(0) = {b}"]}, "V(t)", f"({b}) + ({a})*t"),
            (time, f"integral(exp(-({a})*s), s in [t, oo))", f"exp(-({a})*t)/({a})"),
        )
    )


def constant(rng):
    """A constant may depend on the variables before it, and may not win by leaving no point to those after it."""
    a = positive(rng)
    rate = {"show": f"({a})*r/(k + 1) <= C/k"}
    yield rate | {"for": ["r in (0, oo)", "exists C in (0, oo)", "k in integers[1, oo)"]}, "proved"
    yield rate | {"for": ["exists C in (0, oo)", "r in (0, oo)", "k in integers[1, oo)"]}, "refuted"
    yield {"for": ["exists C in reals", f"x in [C, {a}]"], "show": f"x > {a}"}, "refuted"
    yield {"for": ["exists C in reals", "x in [0, 1]"], "assume": f"x <= C - ({a})", "show": "x < 0"}, "refuted"


def far(rng):
    """True up to 1e30 and false beyond, and the other way round."""
    growth = rng.choice(("x", "sqrt(x)", "log(x)", "x/(1 + log(x))", "x + sin(x)"))
    small = f"({positive(rng)})*({growth})/1e{rng.randint(33, 45)}"
    claim = {"for": rng.choice(("x in [1, oo)", "x in integers[1, oo)"))}
    yield claim | {"eventually": "x", "show": f"{small} > 1"}, "proved"
    yield claim | {"eventually": "x", "show": f"{small} < 1"}, "refuted"
    yield claim | {"show": f"{small} < 1"}, "refuted"


HOLES = (
    "1/u",
    "u^-2",
    "sqrt(u - 1e-40)",
    "log(u)",
    "u^(-1/2)",
    "(u - 1e-40)^(1/3)",
    "0^(u - 1e-40)",
    "tan(pi/2 - u/100)",
    "atanh(1 - u/100)",
    "asin(1 + 1e-40 - u/100)",
    "acosh(1 + u - 1e-40)",
    "lambertw(u - 1/e - 1e-40)",
    "factorial(ceil(u/100) - 1)",
    "abs(log(I*u))",
    "det(inv([[u, 0], [0, 1]]))",
    "trace([[u, 1], [0, 1]]^-1)",
    "sum((1 + u)^-j, j in integers[0, oo))",
    "sum(1/(j*u), j in integers[1, 2])",
    "sup(s, s in (0, u))",
    "argmax(-s, s in [0, u))",
    "limit(s/(abs(s) + u), s -> 0)",
    "eig_max([[1, sign(u)], [1, 1]])",
)
"""Each has a finite value for 0 < u < 100, and none at u = 0."""
WRAPPERS = (
    "-(H)",
    "0*(H)",
    "(H) - (H)",
    "(H)^0",
    "1^(H)",
    "min(0, abs(H))",
    "floor(H)",
    "re(I*(H))",
    "exp(H)",
    "[0, H][1]",
    "det([[0, H], [0, 1]])",
    "norm(0*[H, 1])",
    "trace([[H, 0], [0, 1]]^0)",
    "dot([0, 1], [H, 1])",
    "trace(matrix(H, i in integers[1, 2], l in integers[1, 2]))",
    "sum(0*(H), i in integers[1, 3])",
    "product((H)^0, i in integers[1, 2])",
    "sup(H, t in [0, 1])",
    "inf(t, t in [0, abs(H)])",
    "argmin(t^2 + (H), t in [0, 1])",
    "limit((H)/t, t -> oo)",
    "limit(t, t -> H)",
)
TAUTOLOGIES = (
    "H == H",
    "H < oo",
    "-oo < H",
    "H != oo",
    "0 <= (H)^2",
    "not H < H",
    "H < 0 or H >= 0",
    "H > 1 implies H > 0",
    "H > 0 iff -(H) < 0",
    "1 < 2 <= 2 + abs(H)",
    "H < sup(r, r in reals)",
    "limit(-r, r -> oo) < H",
    "inf(r, r in (0, 1)) <= abs(H)",
    "forall(r <= 1 + abs(H), r in [0, 1])",
    "exists(r >= H, r in reals)",
    "psd([[(H)^2, 0], [0, 1]])",
    "[H, 1] != [H, 0]",
)


def definedness(rng):
    """A tautology about a term that has no value at one point, however deeply that is buried."""
    a = positive(rng)
    term = re.sub(r"\bu\b", f"abs(x - ({a}))", rng.choice(HOLES))
    term = rng.choice(WRAPPERS).replace("H", term) if rng.random() < 0.7 else term
    claim, show = {"for": f"x in [{a}, {a + 1}]"}, rng.choice(TAUTOLOGIES).replace("H", term)
    yield claim | {"show": f"x <= ({a}) + 1e-30 or ({show})"}, "proved"
    yield claim | {"show": show}, "undefined"
    yield claim | {"show": f"({show}) or x <= ({a}) + 1e-30"}, "undefined"
    yield claim | {"assume": show, "show": f"x > ({a})"}, "proved"
    yield claim | {"for": f"x in {{{a}}}", "assume": show, "show": "1 < 0"}, "vacuous"
    run = {"for": [claim["for"], "k in integers[0, 2]"], "run": ["y[0] = 0", f"y[k+1] = 0*y[k] + 0*({term})"]}
    yield run | {"show": "y[k] == 0"}, "undefined"


def from_gap(family):
    def claims(rng):
        claim, gap = family(rng)
        yield claim | {"show": f"{gap} >= 0"}, "proved"
        yield claim | {"show": f"{gap} > 0"}, "refuted"
        yield claim | {"show": f"{gap} >= 1e-40"}, "refuted"
        yield rng.choice(
            (
                (claim | {"show": f"1/({gap}) > 0"}, "undefined"),
                (claim | {"show": f"sqrt({gap} - 1e-40) >= 0"}, "undefined"),
                (claim | {"assume": f"{gap} < 0", "show": "1 < 0"}, "vacuous"),
                (claim | {"assume": f"{gap} <= 0", "show": "1 < 0"}, "refuted"),
            )
        )

    return claims


def from_value(family):
    def claims(rng):
        claim, left, right = family(rng)
        yield claim | {"show": f"{left} == {right}"}, "proved"
        yield claim | {"show": f"{left} {rng.choice(('==', '>='))} {right} + 1e-40"}, "refuted"
        yield claim | {"show": f"{left} {rng.choice(('<', '>', '!='))} {right}"}, "refuted"

    return claims


GAPS = (polynomial, radical, transcendental, piecewise, complex_number, matrix, power, recurrence)
FAMILIES = {
    **{family.__name__: from_gap(family) for family in GAPS},
    **{family.__name__: from_value(family) for family in (summation, extremum, limit)},
    **{family.__name__: tight(family) for family in (oracle, expectation, any_size, unknown, flow)},
    "function_class": function_class,
    "constant": constant,
    "far": far,
    "definedness": definedness,
}
"""Each yields a true claim and then its neighbours, as tables of a claim file with the right verdict."""
