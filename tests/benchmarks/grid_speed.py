"""A grid of many points at 50 digits, against a SymPy-lambdified mpmath loop over as many.

    python tests/benchmarks/grid_speed.py [--points 2000000] [--baseline-points N] [--mpmath-points N]

Each side is a whole process, timed by the CPU that it used. With `--baseline-points` or `--mpmath-points` that side
runs fewer points, and the time of its loop (not of its start) is scaled up; the heading says so.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[2]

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


def grid(claim, points, library):
    sys.path.insert(0, str(ROOT))
    from verify.claims.load import build_claim
    from verify.numeric.grid import check_grid
    from verify.numeric.results import GridSettings

    _, left, relation, right, ranges = claim
    domains = [f"{name} in ({low}, {high or 'oo'})" for name, (low, high) in ranges.items()]
    proposition = build_claim({"for": domains, "show": f"{left} {relation} {right}"}).proposition
    started = time.process_time()
    report = check_grid(proposition, GridSettings(points=points, seconds=3600, library=library))
    assert report.outcome == "holds", report
    return report.points, time.process_time() - started


SIDES = {
    "baseline": lambdified,
    "default": lambda claim, points: grid(claim, points, "arb"),
    "mpmath": lambda claim, points: grid(claim, points, "mpmath"),
}


def measure(side, number, points, wanted):
    """CPU seconds for `wanted` points, and peak megabytes, of a process that runs `points` of them."""
    command = [sys.executable, __file__, "--run", side, str(number), str(points)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}) as child:
        held, loop = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    assert held >= points, f"{side} held at only {held} points"
    return usage.ru_utime + usage.ru_stime + loop * (wanted / points - 1), usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--points", type=int, default=2_000_000)
    parser.add_argument("--baseline-points", type=int)
    parser.add_argument("--mpmath-points", type=int)
    parser.add_argument("--run", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        side, number, points = options.run
        print(json.dumps(SIDES[side](CLAIMS[int(number)], int(points))))
        return
    points = options.points
    counts = {
        "baseline": options.baseline_points or points,
        "default": points,
        "mpmath": options.mpmath_points or points,
    }
    print(f"{points:,} points at 50 digits; points run: " + ", ".join(f"{side} {n:,}" for side, n in counts.items()))
    print(f"{'claim':22}{'lambdify s':>11}{'grid s':>8}{'ratio':>7}{'MB':>6}{'mpmath s':>10}{'ratio':>7}")
    ratios = []
    for number, claim in enumerate(CLAIMS):
        (baseline, _), (ours, memory), (alone, _) = (measure(side, number, n, points) for side, n in counts.items())
        ratios.append((baseline / ours, baseline / alone))
        row = f"{baseline:11.1f}{ours:8.2f}{baseline / ours:7.1f}{memory:6.0f}{alone:10.1f}{baseline / alone:7.1f}"
        print(f"{claim[0]:22}{row}", flush=True)
    for name, column in zip(("grid", "mpmath alone"), zip(*ratios, strict=True), strict=True):
        print(f"{name}: median {median(column):.1f} times the loop, least {min(column):.1f}")


if __name__ == "__main__":
    main()
