"""An exact proof beside PEPit's floating-point worst case: three methods, three horizons, Clarabel for both.

    python tests/benchmarks/pepit_speed.py

Each bound is the method's exact worst case. Our time covers reading the claim, finding the certificate and checking it
afresh in the kernel; PEPit's covers building and solving its problem. Both are CPU seconds, the best of three runs
after a warm-up. A bound smaller by one part in a thousand must be refuted, which shows that ours is the worst case too.
"""

import gc
import resource
import sys
from dataclasses import dataclass
from fractions import Fraction
from functools import _lru_cache_wrapper
from itertools import product
from time import process_time

from PEPit import PEP
from PEPit.functions import SmoothStronglyConvexFunction

from verify.claims.load import build_claim
from verify.engine.settings import configure_interpreter
from verify.kernel.certificate import Certificate
from verify.kernel.checker import check
from verify.search.core.attempt import Search
from verify.search.core.certify import certify
from verify.search.refute.members.witness import find_function_witness

HORIZONS = (5, 10, 20)
RUNS = 3


@dataclass(frozen=True)
class Method:
    """x[k+1] = y[k] - grad(f, y[k]) and y[k+1] = x[k+1] + k/(k + lag)*(x[k+1] - x[k]), for L = 1."""

    name: str
    m: Fraction = Fraction(0)
    lag: int | None = None

    def momentum(self, k):
        return Fraction(k, k + self.lag) if self.lag else 0

    def worst_case(self, n):
        """Of f(x[n]) - f(xstar) from distance 1 (Taylor, Hendrickx and Glineur 2017, section 4)."""
        if self.m:
            return self.m / 2 / (self.m - 1 + (1 - self.m) ** (-2 * n))
        x = y = Fraction(0)
        for k in range(n):
            x, y = y + 1, y + 1 + self.momentum(k) * (y + 1 - x)
        return 1 / (4 * x + 2)

    def proposition(self, n, bound):
        step = ["x[k+1] = x[k] - grad(f, x[k])"]
        if self.lag:
            step = [
                "y[0] = x[0]",
                "x[k+1] = y[k] - grad(f, y[k])",
                f"y[k+1] = x[k+1] + k/(k + {self.lag})*(x[k+1] - x[k])",
            ]
        domain = f"f in smooth_strongly_convex({self.m}, 1)" if self.m else "f in smooth_convex(1)"
        show = f"f(x[{n}]) - f(xstar) <= {bound}*norm(x[0] - xstar)^2"
        return build_claim({"for": domain, "run": step, "show": show}).proposition


METHODS = (Method("gradient descent"), Method("Nesterov", lag=3), Method("gradient descent, m = 1/10", Fraction(1, 10)))


def prove(method, n):
    proposition = method.proposition(n, method.worst_case(n))
    return check(proposition, certify(proposition, "proved", Search.lasting(60))).verdict


def is_tight(method, n):
    proposition = method.proposition(n, method.worst_case(n) * Fraction(999, 1000))
    found = find_function_witness(proposition, Search.lasting(60), effort=6)
    return isinstance(found, Certificate) and check(proposition, found).verdict == "refuted"


def pepit(method, n):
    problem = PEP()
    f = problem.declare_function(SmoothStronglyConvexFunction, mu=float(method.m), L=1.0)
    xstar = f.stationary_point()
    x = y = problem.set_initial_point()
    problem.set_initial_condition((x - xstar) ** 2 <= 1)
    for k in range(n):
        x, before = y - f.gradient(y), x
        y = x + float(method.momentum(k)) * (x - before)
    problem.set_performance_metric(f(x) - f(xstar))
    return problem.solve(wrapper="cvxpy", solver="CLARABEL", verbose=0)


def timed(run, method, n):
    seconds = []
    for _ in range(RUNS):
        for cached in [item for item in gc.get_objects() if isinstance(item, _lru_cache_wrapper)]:
            if cached.cache_parameters()["maxsize"] and cached.__module__.startswith(("verify", "symbolic")):
                cached.cache_clear()  # so that no run profits from the one before
        start = process_time()
        result = run(method, n)
        seconds.append(process_time() - start)
    return result, min(seconds)


def main():
    configure_interpreter()
    prove(METHODS[0], 2), pepit(METHODS[0], 2)
    print("| method | steps | exact worst case | PEPit's | proof, s | PEPit, s | ratio |\n" + "| --- " * 7 + "|")
    met = True
    for method, n in product(METHODS, HORIZONS):
        (verdict, ours), (value, theirs) = timed(prove, method, n), timed(pepit, method, n)
        exact = float(method.worst_case(n))
        met &= verdict == "proved" and is_tight(method, n) and abs(value / exact - 1) < 1e-3 and ours <= theirs / 2
        print(f"| {method.name} | {n} | {exact:.7f} | {value:.7f} | {ours:.3f} | {theirs:.3f} | {ours / theirs:.2f} |")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"\nPeak memory, both together: {megabytes:.0f} MB. Every bound proved, tight and in half the time: {met}.")
    return 0 if met and megabytes < 1024 else 1


if __name__ == "__main__":
    sys.exit(main())
