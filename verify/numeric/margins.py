"""How nearly a statement fails: positive where it holds, and at most 1 in size.

A comparison's margin is its gap over the size of its sides. `and` takes the least margin, `or` the greatest, and `not`
the opposite. The same recursion serves one point and an array of them.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from symbolic.language.build import call
from symbolic.language.signatures import RELATIONS
from symbolic.language.tree import ZERO, Expr

_CONNECTIVES = ("and", "or", "not", "implies", "iff")


def atoms(statement: Expr) -> Iterator[Expr]:
    if statement.op in _CONNECTIVES:
        for part in statement.args:
            yield from atoms(part)
    else:
        yield statement


def premises(statement: Expr, denied: bool = False) -> Iterator[Expr]:
    """The atoms that can make the statement false by being true."""
    if statement.op == "iff":
        yield from atoms(statement)
    elif statement.op in _CONNECTIVES:
        for i, part in enumerate(statement.args):
            yield from premises(part, denied != (i == 0 and statement.op in ("not", "implies")))
    elif denied:
        yield statement


def sides(atom: Expr) -> tuple[Expr, Expr] | None:
    """What the atom compares. A matrix is semidefinite if its least eigenvalue is at least 0."""
    if atom.op in ("psd", "pd"):
        return call("eig_min", atom.args[0]), ZERO
    return (atom.args[0], atom.args[1]) if atom.op in RELATIONS else None


def margin(statement: Expr, of_atom: Callable[[Expr], Any]) -> Any:
    """A nan, for an atom with no margin, gives way to any other."""
    if statement.op not in _CONNECTIVES:
        return of_atom(statement)
    parts = [margin(part, of_atom) for part in statement.args]
    match statement.op:
        case "and" | "or":
            return reduce(np.fmin if statement.op == "and" else np.fmax, parts)
        case "not":
            return -parts[0]
        case "implies":
            return np.fmax(-parts[0], parts[1])
    return np.fmin(np.fmax(-parts[0], parts[1]), np.fmax(parts[0], -parts[1]))
