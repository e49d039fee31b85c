"""A grid of many points at 50 digits, against a SymPy-lambdified mpmath loop over as many.

    python tests/benchmarks/grid_speed.py [--points 2000000] [--baseline-points 250000] [--mpmath-points 250000]

Each side is a whole process, timed by the processor time that it used, and the grid's is the command itself. The two
slow sides run fewer points by default, and the time of their loop (not of their start) is scaled up.
"""

import argparse
import json
import random
import sys
import time
from statistics import median

from processes import ROOT, cost, installed

# (name, left, relation, right, {variable: (low, high)}); a high end of None is oo. All ends are open.
CLAIMS = [
    ("log-mean", "(a - 1)/log(a)", "<=", "(a + 1)/2", {"a": (1, None)}),
    ("huygens", "3*x", "<=", "2*sin(x) + tan(x)", {"x": (0, 1.5)}),
    ("young", "a*b", "<=", "a^p/p + b^(p/(p - 1))*(p - 1)/p", {"a": (0, 10), "b": (0, 10), "p": (1.1, 8)}),
    (
        "pinsker",
        "2*(p - q)^2",
        "<=",
        "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q))",
        {"p": (0, 1), "q": (0, 1)},
    ),
    ("nesbitt", "3/2", "<=", "a/(b + c) + b/(a + c) + c/(a + b)", {"a": (0, None), "b": (0, None), "c": (0, None)}),
    (
        "accelerated-rate",
        "((sqrt(kappa) - 1)/(sqrt(kappa) + 1))^t",
        "<=",
        "exp(-2*t/sqrt(kappa))",
        {"kappa": (1, None), "t": (0, None)},
    ),
    (
        "softplus-midpoint",
        "log(1 + exp((x + y)/2))",
        "<=",
        "(log(1 + exp(x)) + log(1 + exp(y)))/2",
        {"x": (-20, 20), "y": (-20, 20)},
    ),
    (
        "minkowski",
        "sqrt((a + c)^2 + (b + d)^2)",
        "<=",
        "sqrt(a^2 + b^2) + sqrt(c^2 + d^2)",
        {"a": (-5, 5), "b": (-5, 5), "c": (-5, 5), "d": (-5, 5)},
    ),
    ("tanh-sum", "tanh(x + y)", "==", "(tanh(x) + tanh(y))/(1 + tanh(x)*tanh(y))", {"x": (0, 5), "y": (0, 5)}),
    (
        "heavy-ball-variance",
        "1/(a*(2 - a))",
        "<=",
        "(1 + beta)/(a*(1 - beta)*(2*(1 + beta) - a)) + 1/(1 - a)",
        {"beta": (0, 1), "a": (0, 1)},
    ),
]


def lambdified(claim, points):
    """What a SymPy user writes: lambdify the gap, and loop over a product grid."""
    from itertools import islice, product

    import mpmath
    import sympy

    _, left, relation, right, ranges = claim
    symbols = {name: sympy.Symbol(name) for name in ranges}
    gap = sympy.lambdify(list(symbols.values()), sympy.sympify(f"({right}) - ({left})", symbols), "mpmath")
    mpmath.mp.dps, rng, side = 50, random.Random(0), int(points ** (1 / len(ranges))) + 1
    started, tolerance = time.process_time(), mpmath.mpf(10) ** -40
    axes = [[mpmath.mpf(rng.uniform(low, high or 1000)) for _ in range(side)] for low, high in ranges.values()]
    gaps = (gap(*point) for point in islice(product(*axes), points))
    held = sum(abs(g) < tolerance for g in gaps) if relation == "==" else sum(g > -tolerance for g in gaps)
    return held, time.process_time() - started


def domains(claim):
    return [f"{name} in ({low}, {high or 'oo'})" for name, (low, high) in claim[4].items()]


def in_mpmath(claim, points):
    sys.path.insert(0, str(ROOT))
    from verify.claims.load import build_claim
    from verify.numeric.grid import check_grid
    from verify.numeric.results import GridSettings

    proposition = build_claim({"for": domains(claim), "show": " ".join(claim[1:4])}).proposition
    started = time.process_time()
    check_grid(proposition, GridSettings())  # the default grid comes first in any run, and is not to be scaled up
    middle = time.process_time()
    report = check_grid(proposition, GridSettings(points=points, seconds=3600, library="mpmath"))
    assert report.outcome == "holds", report
    return report.points, time.process_time() - middle - (middle - started)


LOOPS = {"baseline": lambdified, "mpmath": in_mpmath}


def scaled(side, number, points, wanted):
    """Processor seconds for `wanted` points, from a process that runs `points` of them."""
    used = cost(__file__, "--run", side, number, points)
    held, loop = json.loads(used.output)
    assert held >= points, f"{side} held at only {held} points"
    return used.processor + loop * (wanted / points - 1)


def command(show, domains, points):
    options = (f"--for={domain}" for domain in domains)
    used = cost("-m", "verify", "ask", show, *options, "--grid-only", "--points", points, "--json")
    (result,) = json.loads(used.output)["claims"]
    assert result["verdict"] == "checked" and result["points"] >= points, result
    return used


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--points", type=int, default=2_000_000)
    parser.add_argument("--baseline-points", type=int, default=250_000)
    parser.add_argument("--mpmath-points", type=int, default=250_000)
    parser.add_argument("--run", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        side, number, points = options.run
        print(json.dumps(LOOPS[side](CLAIMS[int(number)], int(points))))
        return
    with installed():
        speed(options.points, options.baseline_points, options.mpmath_points)
        memory(options.points)


def speed(points, baseline_points, mpmath_points):
    print(f"{points:,} points at 50 digits; the loop runs {baseline_points:,}, and mpmath alone {mpmath_points:,}.\n")
    print("| Claim | Loop (s) | Grid (s) | Ratio | mpmath alone (s) | Ratio |\n" + "| --- " * 6 + "|")
    ratios = []
    for number, claim in enumerate(CLAIMS):
        baseline = scaled("baseline", number, baseline_points, points)
        ours = command(" ".join(claim[1:4]), domains(claim), points).processor
        alone = scaled("mpmath", number, mpmath_points, points)
        ratios.append((baseline / ours, baseline / alone))
        cells = f"{baseline:.1f} | {ours:.2f} | {baseline / ours:.1f} | {alone:.1f} | {baseline / alone:.1f}"
        print(f"| {claim[0]} | {cells} |", flush=True)
    print()
    targets = "grid (target: median 10, least 4)", "mpmath alone (target: 2)"
    for name, column in zip(targets, zip(*ratios, strict=True), strict=True):
        print(f"{name}: median {median(column):.1f} times the loop, least {min(column):.1f}")


def memory(points):
    for name, show, domain, most in (
        ("in blocks", "log(x) <= x - 1", "x in (0, oo)", points),
        ("point by point", "diff(log(x), x) <= 1/x^2 + 1", "x in (0, oo)", points // 20),
    ):
        few, many = (command(show, [domain], n).megabytes for n in (most // 10, most))
        print(
            f"memory {name}: {few:.0f} MB at {most // 10:,} points, {many:.0f} MB at {most:,}, ratio {many / few:.2f}"
        )


if __name__ == "__main__":
    main()
