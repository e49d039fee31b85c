"""One claim for each method of proof, and a false neighbour for which its certificate must not stand."""

import pytest

from verify.claims.load import build_claim
from verify.kernel.certificate import from_json, to_json
from verify.kernel.checker import check
from verify.kernel.goal import Rejected
from verify.search.core.attempt import Search
from verify.search.core.certify import certify

CONVEX = ["L in (0, oo)", "f in smooth_convex(L)"]
STRONG = ["m in (0, oo)", "L in [m, oo)", "f in smooth_strongly_convex(m, L)"]
STEPS = "k in integers[1, oo)"
DESCENT = ["x[k+1] = x[k] - grad(f, x[k])/L"]
WEIGHTS = ["t[0] = 1", "t[k+1] = (1 + sqrt(1 + 4*t[k]^2))/2"]
GAP, RADIUS = "f(x[k]) - f(xstar)", "norm(x[0] - xstar)"


def momentum(beta, *more):
    return [*more, "y[0] = x[0]", "x[k+1] = y[k] - grad(f, y[k])/L", f"y[k+1] = x[k+1] + {beta}*(x[k+1] - x[k])"]


# Each statement is true for c = 1 and false for c = 1/4.
CLAIMS = {
    "tight, with a symbolic step": {
        "for": ["h in (0, 1]", *CONVEX],
        "run": "x[k+1] = x[k] - h/L*grad(f, x[k])",
        "show": f"f(x[2]) - f(xstar) <= c*L*{RADIUS}^2/(8*h + 2)",
    },
    "tight, with long numbers": {
        "for": ["f in smooth_strongly_convex(1, 10)"],
        "run": "x[k+1] = x[k] - grad(f, x[k])/10",
        "show": f"norm(x[6] - xstar) <= c*0.9^6*{RADIUS}",
    },
    "tight, with square roots": {
        "for": CONVEX,
        "let": "h(k) = 2 + (sqrt(2) - 2)*(k - 1)^2",
        "run": "x[k+1] = x[k] - h(k)/L*grad(f, x[k])",
        "show": f"f(x[3]) - f(xstar) <= c*L*{RADIUS}^2/(10 + 8*sqrt(2))",
    },
    "not tight, with other constants": {
        "for": CONVEX,
        "run": "x[1] = x[0] - pi/4*grad(f, x[0])/L",
        "show": f"f(x[1]) - f(xstar) <= c*L*{RADIUS}^2/5",
    },
    "where m may equal L": {"for": [*STRONG, "x in vectors"], "show": "f(x) - f(xstar) <= c*norm(grad(f, x))^2/(2*m)"},
    "neighbouring steps": {
        "for": [*CONVEX, STEPS],
        "run": DESCENT,
        "show": "norm(grad(f, x[k+1])) <= c*norm(grad(f, x[k]))",
    },
    "a rate 1/k, from a radius": {
        "for": [*CONVEX, "R in (0, oo)", STEPS],
        "assume": f"{RADIUS} <= R",
        "run": DESCENT,
        "show": f"{GAP} <= c*L*R^2/(4*k + 2)",
    },
    "a rate 1/k²": {
        "for": [*CONVEX, STEPS],
        "run": momentum("k/(k + 3)"),
        "show": f"{GAP} <= 2*c*L*{RADIUS}^2/(k + 1)^2",
    },
    "momentum from a sequence": {
        "for": [*CONVEX, STEPS],
        "run": momentum("(t[k] - 1)/t[k+1]", *WEIGHTS),
        "show": f"{GAP} <= 2*c*L*{RADIUS}^2/(k + 1)^2",
    },
    "the optimized gradient method": {
        "for": [*CONVEX, STEPS],
        "run": momentum("t[k]/t[k+1]*(x[k+1] - y[k]) + (t[k] - 1)/t[k+1]", *WEIGHTS),
        "show": f"{GAP} <= c*L*{RADIUS}^2/(k + 1)^2",
    },
    "momentum with a parameter": {
        "for": ["r in [3, oo)", *CONVEX, STEPS],
        "run": momentum("k/(k + r)"),
        "show": f"{GAP} <= c*(r - 1)^2*L*{RADIUS}^2/(2*(k + r - 2)^2)",
    },
    "an anchor": {
        "for": ["f in smooth_convex(1)", STEPS],
        "run": "x[k+1] = x[0]/(k + 2) + (k + 1)/(k + 2)*(x[k] - 2*grad(f, x[k]))",
        "show": f"norm(grad(f, x[k])) <= c*{RADIUS}/(k + 1)",
    },
    "a sum over the steps": {
        "for": [*CONVEX, STEPS],
        "run": DESCENT,
        "show": "sum(norm(grad(f, x[i]))^2, i in integers[0, k]) <= 2*c*L*(f(x[0]) - f(xstar))",
    },
    "an average": {
        "for": [*CONVEX, STEPS],
        "run": DESCENT,
        "show": f"f(sum(x[i], i in integers[0, k - 1])/k) - f(xstar) <= c*L*{RADIUS}^2/(2*k)",
    },
    "the least gradient": {
        "for": [*CONVEX, STEPS],
        "run": DESCENT,
        "show": "inf(norm(grad(f, x[i])), i in integers[0, k]) <= c*sqrt(2*L*(f(x[0]) - f(xstar))/(k + 1))",
    },
    "any steps, and their sum in the rate": {
        "for": [*CONVEX, STEPS],
        "assume": "forall(0 < h[i] <= 1/L, i in integers[0, oo))",
        "run": "x[k+1] = x[k] - h[k]*grad(f, x[k])",
        "show": f"{GAP} <= c*{RADIUS}^2/(2*sum(h[i], i in integers[0, k - 1]))",
    },
    "a power inside the rate": {
        "for": ["m in (0, 1)", "f in smooth_strongly_convex(m, 1)", STEPS],
        "run": "x[k+1] = x[k] - grad(f, x[k])",
        "show": f"{GAP} <= c*m*{RADIUS}^2/(2*((1 - m)^(-k) - 1))",
    },
    "a gradient with a relative error": {
        "for": ["eps in [0, 1)", *CONVEX, "x, d in vectors"],
        "assume": "norm(d - grad(f, x)) <= eps*norm(grad(f, x))",
        "show": "f(x - (1 - eps)/(L*(1 + eps)^2)*d) <= f(x) - ((1 - eps)/(1 + eps))^2*norm(grad(f, x))^2/(2*c*L)",
    },
    "one eigenvalue, for all steps": {
        "for": ["L in (0, oo)", "h in (0, 1/L]", "f in quadratic(0, L)", STEPS],
        "run": "x[k+1] = x[k] - h*grad(f, x[k])",
        "show": f"{GAP} <= c*{RADIUS}^2/(4*e*h*k)",
    },
    "an accelerated linear rate": {
        "for": ["L in (1, oo)", "f in smooth_strongly_convex(1, L)", STEPS],
        "run": momentum("(sqrt(L) - 1)/(sqrt(L) + 1)"),
        "show": f"{GAP} <= (c*(1 - 1/sqrt(L)))^k*(f(x[0]) - f(xstar) + {RADIUS}^2/2)",
    },
    "triple momentum": {
        "for": ["L in (1, oo)", "f in smooth_strongly_convex(1, L)", STEPS],
        "let": "rho = 1 - 1/sqrt(L)",
        "run": [
            "x[-1] = x[0]",
            "y[k] = x[k] + rho^2/((1 + rho)*(2 - rho))*(x[k] - x[k-1])",
            "x[k+1] = x[k] + rho^2/(2 - rho)*(x[k] - x[k-1]) - (1 + rho)/L*grad(f, y[k])",
            "z[k] = x[k] + rho^2/(1 - rho^2)*(x[k] - x[k-1])",
        ],
        "show": f"f(z[k]) - f(xstar) <= c*L^2/2*rho^(2*k - 2)*{RADIUS}^2",
    },
    "a step count": {
        "for": ["L in (1, oo)", "eps in (0, 1)", "f in smooth_strongly_convex(1, L)", STEPS],
        "assume": "k >= c*L*log(1/eps)",
        "run": DESCENT,
        "show": f"norm(x[k] - xstar) <= eps*{RADIUS}",
    },
    "the author's invariant": {
        "for": [*CONVEX, STEPS],
        "run": DESCENT,
        "proof": f"invariant k: norm(x[k] - xstar)^2 <= {RADIUS}^2",
        "show": f"{GAP} <= c*L*{RADIUS}^2/2",
    },
    "one eigenvalue": {
        "for": ["L in (0, oo)", "f in quadratic(0, L)"],
        "run": DESCENT,
        "show": f"norm(grad(f, x[1])) <= c*L*{RADIUS}/4",
    },
    "a step that depends on the iterate": {
        "for": CONVEX,
        "assume": "grad(f, x[0]) != 0",
        "run": "x[1] = x[0] - (f(x[0]) - f(xstar))/norm(grad(f, x[0]))^2*grad(f, x[0])",
        "show": f"norm(x[1] - xstar) <= c*{RADIUS}",
    },
    "an implicit step": {
        "for": [*CONVEX, "x, y in vectors"],
        "assume": "y == x - grad(f, y)",
        "show": "f(y) - f(xstar) <= c*norm(x - xstar)^2/4",
    },
    "weights from the runs that are tight": {
        "for": ["L in (0, oo)", "m in (0, L)", "eps in [0, 1)", "f in smooth_strongly_convex(m, L)", "x, d in vectors"],
        "let": "rho = ((1 + eps)*L - (1 - eps)*m)/((1 + eps)*L + (1 - eps)*m)",
        "assume": "norm(d - grad(f, x)) <= eps*norm(grad(f, x))",
        "show": "f(x - (1 + rho)/((1 + eps)*L)*d) - f(xstar) <= c*rho^2*(f(x) - f(xstar))",
    },
    "steps of any length": {
        "for": ["f in smooth_strongly_convex(1, 10)"],
        "run": "x[k+1] = x[k] - t[k]*grad(f, x[k])",
        "assume": "forall(dot(grad(f, x[j+1]), grad(f, x[j])) == 0, j in integers[0, 3])",
        "show": "f(x[4]) - f(xstar) <= 0.21*c*(f(x[0]) - f(xstar))",
    },
    "square roots, and a direction that no premise sees": {
        "for": ["f in smooth_convex(1)", "h in convex", "xstar in minimisers(f + h)"],
        "run": "x[k+1] = prox(h, x[k] - sqrt(2)*grad(f, x[k]), sqrt(2))",
        "show": f"f(x[3]) + h(x[3]) - f(xstar) - h(xstar) <= c*{RADIUS}^2/10",
    },
    "the least value of a function that may be infinite": {
        "for": ["f in convex"],
        "run": ["g[k] in subdiff(f, x[k])", "x[k+1] = x[k] - g[k]/2"],
        "assume": [f"{RADIUS} <= 1", "forall(norm(g[j]) <= 1, j in integers[0, 3])"],
        "show": "min(f(x[j]), j in integers[0, 3]) - f(xstar) <= c/2",
    },
    "a quadratic bound from above": {
        "for": ["f in convex"],
        "run": ["g[k] in subdiff(f, x[k])", "x[k+1] = x[k] - g[k]/10"],
        "assume": "forall(f(z) <= f(xstar) + norm(z - xstar)^2/2, z in vectors)",
        "show": f"f(x[2]) - f(xstar) <= 0.36*c*{RADIUS}^2",
    },
    "a lower bound on the difference of two functions": {
        "for": ["f, h in smooth_convex(1)", "p in vectors"],
        "assume": [
            "forall(grad(f, x[j+1]) == grad(h, x[j]), j in integers[0, 2])",
            "forall(f(z) - h(z) >= f(p) - h(p), z in vectors)",
        ],
        "let": "gap = f(x[0]) - h(x[0]) - f(p) + h(p)",
        "show": "min(norm(grad(f, x[j]) - grad(h, x[j]))^2, j in integers[0, 3]) <= c*gap/3",
    },
    "the triangle inequality": {"for": "x, y, z in vectors", "show": "norm(x - z) <= c*norm(x - y) + norm(y - z)"},
    "Cauchy–Schwarz": {"for": "x, y in vectors", "show": "dot(x, y)^2 <= c*norm(x)^2*norm(y)^2"},
    "an identity": {"for": "x, y in vectors", "show": "norm(x + y)^2 - norm(x - y)^2 == 4*c*dot(x, y)"},
}


def claim(row, c):
    definitions = [row["let"]] if "let" in row else []
    return build_claim(row | {"let": [f"c = {c}", *definitions]})


@pytest.mark.parametrize("row", CLAIMS.values(), ids=CLAIMS)
def test_proved_and_not_its_false_neighbour(row):
    true = claim(row, "1")
    certificate = from_json(to_json(certify(true.proposition, "proved", Search.lasting(30, true.proof))))
    assert check(true.proposition, certificate).verdict == "proved"
    with pytest.raises(Rejected):
        check(claim(row, "1/4").proposition, certificate)
