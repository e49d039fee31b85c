"""Exact linear programming: the first phase of the simplex method, with Bland's rule against cycling."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from flint import fmpq, fmpq_mat

Column = Mapping[Hashable, fmpq]
GREEDY_PIVOTS = 200


def nonnegative_solution(
    columns: Sequence[Column], target: Column, check_time: Callable[[], None]
) -> dict[int, fmpq] | None:
    """Weights >= 0 with which the columns add up to the target, whose own entries are >= 0."""
    rows = {key: i for i, key in enumerate(dict.fromkeys(key for column in (target, *columns) for key in column))}
    m, n = len(rows), len(columns)
    tableau = fmpq_mat(m + 1, n + 1)
    for j, column in enumerate((*columns, target)):
        for key, entry in column.items():
            tableau[rows[key], j] = entry
        tableau[m, j] = sum(column.values(), fmpq(0))
    basis, pivots = list(range(-m, 0)), 0
    while tableau[m, n] > 0:
        check_time()
        gains = [tableau[m, j] for j in range(n)]
        improving = [j for j in range(n) if gains[j] > 0]
        if not improving:
            return None
        j = max(improving, key=gains.__getitem__) if pivots < GREEDY_PIVOTS else improving[0]
        entering = [tableau[i, j] for i in range(m + 1)]
        i = min((i for i in range(m) if entering[i] > 0), key=lambda i: (tableau[i, n] / entering[i], basis[i]))
        row = fmpq_mat(1, n + 1, [tableau[i, k] for k in range(n + 1)]) / entering[i]
        entering[i] -= 1
        tableau -= fmpq_mat(m + 1, 1, entering) * row
        basis[i], pivots = j, pivots + 1
    return {j: tableau[i, n] for i, j in enumerate(basis) if j >= 0 and tableau[i, n] != 0}
