"""The sparsest way to write a vector as a combination of others, some with weights that must not be negative.

A vertex of the linear program has few weights other than zero, which exact elimination then finds for all parameters.
"""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csc_matrix

Floats = Mapping[Hashable, float]


def support(target: Floats, columns: Sequence[Floats], costs: Sequence[float], seconds: float) -> list[int] | None:
    """The columns that the cheapest combination with no negative weight uses."""
    rows = {key: i for i, key in enumerate(dict.fromkeys(key for vector in (target, *columns) for key in vector))}
    cells = [(c, rows[key], j) for j, column in enumerate(columns) for key, c in column.items()]
    if not cells:
        return None
    values, i, j = zip(*cells, strict=True)
    matrix, right = csc_matrix((values, (i, j)), (len(rows), len(columns))), np.zeros(len(rows))
    right[: len(target)] = list(target.values())
    found = linprog(costs, A_eq=matrix, b_eq=right, method="highs-ds", options={"time_limit": 5 * max(seconds, 0.01)})
    return np.flatnonzero(found.x > 1e-9).tolist() if found.status == 0 else None
