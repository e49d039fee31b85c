"""The processor time in which a Lyapunov inequality of a growing order is certified, or certified to have no solution.

    uv run python tests/benchmarks/lmi_speed.py [ORDER…]

The matrices are seeded, dense and not normal. The status is 1 if a verdict is wrong, or if a stable one is not proved
within the default time. An unstable one of order 20 may stay undecided.
"""

import sys
from random import Random

import numpy as np

from verify.api import ask

CONTINUOUS = "exists(pd(P) and pd(-transpose(A)*P - P*A), P in symmetric({n}))"
DISCRETE = "exists(pd(P) and pd(P - transpose(A)*P*A), P in symmetric({n}))"


def cases(n):
    rng = Random(n)
    M = np.array([[rng.randint(-3, 3) for _ in range(n)] for _ in range(n)])
    eigenvalues = np.linalg.eigvals(M)
    shift, scale = int(eigenvalues.real.max()) + 1, int(abs(eigenvalues).max()) + 1
    yield "stable", f"A = {(M - shift * np.eye(n, dtype=int)).tolist()}", CONTINUOUS, "proved"
    yield "stable, in steps", f"A = {M.tolist()}/{scale}", DISCRETE, "proved"
    yield "unstable", f"A = {(M - (shift - 2) * np.eye(n, dtype=int)).tolist()}", CONTINUOUS, "refuted"


def main():
    missed = 0
    for n in map(int, sys.argv[1:] or (5, 10, 20)):
        for name, matrix, statement, expected in cases(n):
            answer = ask(statement.format(n=n), let=matrix)
            missed += answer.verdict not in (expected, *(["undecided"] if expected == "refuted" else []))
            print(f"{n} × {n}, {name}: {answer.verdict} in {answer.seconds:.1f} s", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
