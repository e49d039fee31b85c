"""Each kind of routine step is proved, and its certificate does not serve for the same line with a slip in it."""

import re
import tomllib
from pathlib import Path

import pytest

CLAIMS = Path(__file__).parents[3] / "claims"
N, K, POSITIVE = "n in integers[1, oo)", "k in integers[0, oo)", "a, b in sequences((0, oo))"
VECTORS, SMOOTH = "x in sequences(vectors)", ["L in (0, oo)", "f in smooth_convex(L)", "u, v in vectors"]


def over(term):
    return f"sum({term}, i in integers[1, n])"


def always(statement):
    return f"forall({statement}, j in integers[0, oo))"


STEPS = {
    "young": (
        ["u, v in vectors", "c in (0, oo)"],
        [],
        "norm(u + v)^2 <= (1 + c)*norm(u)^2 + ({} + 1/c)*norm(v)^2",
        1,
        0,
    ),
    "young off the basis": (
        [*SMOOTH, "c in (0, 1)"],
        [],
        "(1 - c)*norm(v - grad(f, u - v))^2 <= norm(v - grad(f, u))^2 + {}*L^2*(1 - c)/c*norm(v)^2",
        1,
        0.5,
    ),
    "cauchy-schwarz": ([N, POSITIVE], [], f"{over('a[i]*b[i]')}^2 <= {{}}*{over('a[i]^2')}*{over('b[i]^2')}", 1, 0.9),
    "jensen": ([N, POSITIVE], [], f"{over('log(a[i])')}/n <= log({over('a[i]')}/n) - {{}}", 0, 0.1),
    "a known mass": (
        [N, POSITIVE, VECTORS],
        [f"{over('a[i]')} == 1"],
        f"norm({over('a[i]*x[i]')})^2 <= {{}}*{over('a[i]*norm(x[i])^2')}",
        1,
        0.9,
    ),
    "tangents": (
        [N, POSITIVE],
        [],
        f"{over('a[i]/(1 + sum(a[j], j in integers[1, i]))')} <= {{}}*log(1 + {over('a[i]')})",
        1,
        0.9,
    ),
    "weighted telescope": (
        [N, POSITIVE],
        [always("b[j] <= (j - 1)*a[j] - (j + 1)*a[j+1] + 1/(j + 1)")],
        f"{over('i*b[i]')} <= {{}}*n",
        1,
        0.9,
    ),
    "a potential of the end": (
        [N, POSITIVE],
        ["forall(b[j] <= a[j] - a[j+1] + 1/sqrt(j), j in integers[1, oo))"],
        f"{over('b[i]')} <= a[1] + {{}}*sqrt(n)",
        2,
        1,
    ),
    "exchange": (
        [N, POSITIVE, "q in (0, 1)"],
        [],
        f"{over('sum(q^(i - j)*a[j], j in integers[1, i])')} <= {{}}/(1 - q)*{over('a[i]')}",
        1,
        0.9,
    ),
    "stronger bound": (
        [K, POSITIVE, "q in (0, 1)"],
        [always("a[j+1] + b[j+1] <= q*(a[j] + b[j])")],
        "a[k] <= q^k*(a[0] + {}*b[0])",
        1,
        0,
    ),
    "some step": ([N, POSITIVE], [f"{over('a[i]')} <= 1"], "exists(a[i] <= {}/n, i in integers[1, n])", 1, 0.9),
    "series": ([POSITIVE], [always("a[j+1] <= a[j] - 2*b[j]")], "sum(b[i], i in integers[0, oo)) <= a[0]/{}", 2, 3),
    "limit": (
        [POSITIVE, VECTORS],
        [always("a[j+1] <= a[j] - norm(x[j])^2")],
        "limit(norm(x[i]), i -> oo, i in integers[0, oo)) == {}",
        0,
        1,
    ),
    "vertex": (SMOOTH, [], "min(dot(u, z - v) + L/2*norm(z - v)^2, z in vectors) == -norm(u)^2/({}*L)", 2, 1),
    "curved in a gap": (
        SMOOTH,
        ["0 < f(v) - f(xstar) <= f(u) - f(xstar) - (f(u) - f(xstar))^2"],
        "1/(f(v) - f(xstar)) >= 1/(f(u) - f(xstar)) + {}",
        1,
        2,
    ),
}


@pytest.mark.parametrize("kind", STEPS)
def test_a_routine_step(proves, kind):
    proves(*STEPS[kind])


@pytest.mark.parametrize("name", ["frank-wolfe", "mirror-descent", "coercivity"])
def test_a_published_proof_fails_at_the_links_that_its_notes_name(command, name):
    path = CLAIMS / f"proof-{name}.toml"
    run = command("check", str(path), "--json", "--timeout", "40", "--no-repairs")
    for table in tomllib.loads(path.read_text("utf-8"))["claim"]:
        named = re.match(r"False links?: ([\d, ]+)", table["note"])
        verdicts = [link["verdict"] for link in run.claims[table["id"]]["links"]]
        false = [int(n) for n in named[1].split(",")] if named else []
        assert verdicts == ["refuted" if n in false else "proved" for n in range(1, len(verdicts) + 1)], table["id"]
        assert run.claims[table["id"]]["verdict"] == table["expect"]
