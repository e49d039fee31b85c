"""Exact answers beside PEPit's floating-point worst case: twelve of its examples, three horizons, Clarabel for both.

    uv run python tests/benchmarks/pepit_speed.py [NAME…] [--steps N…] [--runs N] [--proofs-only]

The proof is of PEPit's value plus one part in a thousand. `least c` is certified on both sides, and must agree with
PEPit. Our times cover reading the claim, finding the certificates and checking them afresh in the kernel; PEPit's cover
building and solving its problem. All are processor seconds, the best of some runs after a warm-up.
"""

import argparse
import gc
import resource
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import _lru_cache_wrapper, partial
from importlib import import_module
from math import inf
from statistics import median
from time import process_time

from verify.engine.settings import configure_interpreter

configure_interpreter()

from verify.claims.load import build_claim  # noqa: E402
from verify.kernel.checker import check  # noqa: E402
from verify.kernel.parts import universal  # noqa: E402
from verify.search.constants.strategy import Choosing  # noqa: E402
from verify.search.core.attempt import Search, Stuck  # noqa: E402
from verify.search.core.certify import certify  # noqa: E402
from verify.search.terms.constants import approximate  # noqa: E402

SECONDS = 60
SMOOTH, COMPOSITE = "unconstrained_convex_minimization", "composite_convex_minimization"
MONOTONE, FIXED = "monotone_inclusions_variational_inequalities", "fixed_point_problems"
RADIUS = "c*norm(x[0] - xstar)^2"
GAP, SUM_GAP = "f(x[{n}]) - f(xstar) <= " + RADIUS, "f(x[{n}]) + h(x[{n}]) - f(xstar) - h(xstar) <= " + RADIUS
MOMENTUM = "y[0] = x[0]", "y[k+1] = x[k+1] + k/(k + 3)*(x[k+1] - x[k])"


@dataclass(frozen=True)
class Example:
    """`theirs` names a function of PEPit's examples, and `arguments` are all of its own but the number of steps."""

    theirs: tuple
    arguments: dict
    domains: tuple
    run: tuple
    show: str
    assume: tuple = ()

    def pepit(self, n):
        solve = getattr(import_module(f"PEPit.examples.{self.theirs[0]}"), f"wc_{self.theirs[1]}")
        return solve(**self.arguments, n=n, wrapper="cvxpy", solver="CLARABEL", verbose=-1)[0]

    def proposition(self, n, constant=None):
        show, *assume = (text.format(n=n) for text in (self.show, *self.assume))
        own = {"let": [f"c = {constant}"]} if constant else {"for": ["least c in (0, oo)", *self.domains]}
        claim = {"for": list(self.domains), "run": list(self.run), "assume": assume, "show": show}
        return build_claim(claim | own).proposition

    def prove(self, constant, n):
        proposition = self.proposition(n, constant)
        with suppress(Stuck):
            return check(proposition, certify(proposition, "proved", Search.lasting(SECONDS))).verdict

    def least(self, n):
        proposition = self.proposition(n)
        choosing = Choosing(proposition, (), Search.lasting(SECONDS))
        if (proof := choosing.decide()) and choosing.fails_at:
            verdicts = check(proposition, proof).verdict, check(universal(proposition), choosing.fails_at).verdict
            return proof.witness["c"] if verdicts == ("proved", "refuted") else None
        return None


EXAMPLES = {
    "gradient descent": Example(
        (SMOOTH, "gradient_descent"),
        {"L": 1, "gamma": 1},
        ("f in smooth_convex(1)",),
        ("x[k+1] = x[k] - grad(f, x[k])",),
        GAP,
    ),
    "Nesterov": Example(
        (SMOOTH, "accelerated_gradient_convex_simplified"),
        {"mu": 0, "L": 1},
        ("f in smooth_convex(1)",),
        ("x[k+1] = y[k] - grad(f, y[k])", *MOMENTUM),
        GAP,
    ),
    "heavy ball": Example(
        (SMOOTH, "heavy_ball_momentum"),
        {"mu": 0.05, "L": 1, "alpha": 0.5, "beta": 0.5},
        ("f in smooth_strongly_convex(0.05, 1)",),
        ("x[-1] = x[0]", "x[k+1] = x[k] - grad(f, x[k])/2 + (x[k] - x[k-1])/2"),
        "f(x[{n}]) - f(xstar) <= c*(f(x[0]) - f(xstar))",
    ),
    "inexact Nesterov": Example(
        (SMOOTH, "inexact_accelerated_gradient"),
        {"L": 1, "epsilon": 0.1},
        ("f in smooth_convex(1)",),
        ("x[k+1] = y[k] - d[k]", *MOMENTUM),
        GAP,
        ("forall(norm(d[j] - grad(f, y[j])) <= norm(grad(f, y[j]))/10, j in integers[0, {n} - 1])",),
    ),
    "subgradient": Example(
        (SMOOTH, "subgradient_method"),
        {"M": 1, "gamma": 0.25},
        ("f in lipschitz_convex(1)",),
        ("g[k] in subdiff(f, x[k])", "x[k+1] = x[k] - g[k]/4"),
        "min(f(x[j]), j in integers[0, {n}]) - f(xstar) <= c",
        ("norm(x[0] - xstar) <= 1",),
    ),
    "proximal point": Example(
        (SMOOTH, "proximal_point"), {"gamma": 1}, ("f in convex",), ("x[k+1] = prox(f, x[k], 1)",), GAP
    ),
    "FISTA": Example(
        (COMPOSITE, "accelerated_proximal_gradient_simplified"),
        {"mu": 0, "L": 1},
        ("f in smooth_convex(1)", "h in convex", "xstar in minimisers(f + h)"),
        ("x[k+1] = prox(h, y[k] - grad(f, y[k]), 1)", *MOMENTUM),
        SUM_GAP,
    ),
    "proximal gradient": Example(
        (COMPOSITE, "proximal_gradient"),
        {"L": 1, "mu": 0.1, "gamma": 1},
        ("f in smooth_strongly_convex(0.1, 1)", "h in convex", "xstar in minimisers(f + h)"),
        ("x[k+1] = prox(h, x[k] - grad(f, x[k]), 1)",),
        "norm(x[{n}] - xstar)^2 <= " + RADIUS,
    ),
    "nonconvex descent": Example(
        ("nonconvex_optimization", "gradient_descent"),
        {"L": 1, "gamma": 1},
        ("f in smooth(1)",),
        ("x[k+1] = x[k] - grad(f, x[k])",),
        "min(norm(grad(f, x[j]))^2, j in integers[0, {n}]) <= c*(f(x[0]) - f(x[{n}]))",
    ),
    "accelerated resolvent": Example(
        (MONOTONE, "accelerated_proximal_point"),
        {"alpha": 1},
        ("A in monotone", "xstar in vectors"),
        (
            "y[-1] = x[0]",
            "y[0] = x[0]",
            "x[k+1] = resolvent(A, y[k], 1)",
            "y[k+1] = x[k+1] + k/(k + 2)*(x[k+1] - 2*x[k] + y[k-1])",
        ),
        "norm(x[{n}] - y[{n} - 1])^2 <= " + RADIUS,
        ("0 in A(xstar)",),
    ),
    "Halpern": Example(
        (FIXED, "halpern_iteration"),
        {},
        ("T in nonexpansive", "xstar in vectors"),
        ("x[k+1] = (x[0] + (k + 1)*T(x[k]))/(k + 2)",),
        "norm(x[{n}] - T(x[{n}]))^2 <= " + RADIUS,
        ("T(xstar) == xstar",),
    ),
    "Krasnoselskii-Mann": Example(
        (FIXED, "krasnoselskii_mann_constant_step_sizes"),
        {"gamma": 0.75},
        ("T in nonexpansive", "xstar in vectors"),
        ("x[k+1] = (x[k] + 3*T(x[k]))/4",),
        "norm(x[{n}] - T(x[{n}]))^2/4 <= " + RADIUS,
        ("T(xstar) == xstar",),
    ),
}


def timed(run, n, runs):
    """A failure takes for ever."""
    seconds = []
    for _ in range(runs):
        for cached in [item for item in gc.get_objects() if isinstance(item, _lru_cache_wrapper)]:
            if cached.cache_parameters()["maxsize"] and cached.__module__.startswith(("verify", "symbolic")):
                cached.cache_clear()  # so that no run profits from the one before
        start = process_time()
        if (result := run(n)) is None:
            return None, inf
        seconds.append(process_time() - start)
    return result, min(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(EXAMPLES))
    parser.add_argument("--steps", nargs="+", type=int, default=(5, 10, 20))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--proofs-only", action="store_true")
    options = parser.parse_args()
    print("| method | steps | PEPit's value | least c | PEPit, s | proof, s | least c, s |\n" + "| --- " * 7 + "|")
    proofs, constants, agree = [], [], True
    for name in options.names:
        example = EXAMPLES[name]
        example.prove(f"{1.001 * example.pepit(2):.6f}", 2), options.proofs_only or example.least(2)
        for n in options.steps:
            value, theirs = timed(example.pepit, n, options.runs)
            proof = timed(partial(example.prove, f"{1.001 * value:.7f}"), n, options.runs)[1]
            best, least = (None, inf) if options.proofs_only else timed(example.least, n, options.runs)
            agree &= best is None or abs(float(approximate(best)) / value - 1) < 1e-3
            proofs.append(proof / theirs)
            constants.append(least / theirs)
            ours = f"{float(approximate(best)):.7f}" if best else "none"
            print(f"| {name} | {n} | {value:.7f} | {ours} | {theirs:.3f} | {proof:.3f} | {least:.3f} |", flush=True)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"\nMedian of our time over PEPit's: {median(proofs):.2f} for a proof, {median(constants):.2f} for least c.")
    print(f"All values agree: {agree}. Peak memory, both together: {megabytes:.0f} MB.")
    return int(not agree or median(proofs) > 0.5 or (not options.proofs_only and median(constants) > 2))


if __name__ == "__main__":
    sys.exit(main())
