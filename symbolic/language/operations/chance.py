"""Randomness. What is random mentions a variable for the outcome, and an expectation binds that variable.

So a fact about one outcome cannot pass under an expectation: substitution and rewriting never cross a binder.

An outcome is a list of coordinates (k, p), for the steps k = 0, 1, … and the places p = 1, 2, … in a step, in that
order. The *stage* (k, p) knows the coordinates up to (k, p), so (k, 0) knows the steps before k. The law of each
coordinate, given those before it, is fixed at every history: none is exceptional, and "almost surely" is `forall`.

    apply(X, ω)                      a random variable is a map of outcomes
    draws(W, ω, p)                   the sequence whose k-th term is W[k] at what the stage (k, p) knows of ω
    uniform(W, ω, p, k, a, b)        given the stage (k, p − 1) of ω, that k-th term is uniform on the integers a, …, b
    bernoulli(W, ω, p, k, q)         likewise, it is 1 with probability q, and else 0
    noise(W, ω, p, k, v)             likewise, it has mean 0, and its squared length has a mean of at most v
    expectation (whole)              a binder; with the further operands ω and k, given the stage (k, 0) of ω.
                                     It means something where it is `finite`: the body's length has a finite mean
    indicator(s)                     1 where s is true, and 0 where it is false
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language.operations.row import TOTAL, Binder, Operation, Row, SortRule, is_integer_numeral, takes
from symbolic.language.sorts import BOOL, INT, REAL, VECTOR, Sort

if TYPE_CHECKING:
    from symbolic.language.tree import Expr, Var

OUTCOME = Sort("outcome")
LAWS = {"uniform": (INT, INT), "bernoulli": (REAL,), "noise": (REAL,)}
"""The sorts of each law's parameters."""


def values_of(sort: Sort) -> Sort | None:
    """The sort of the values of a random variable, or of a sequence of them; None for any other sort."""
    return sort.signature[1] if len(sort.signature) == 2 and sort.signature[0] == OUTCOME else None


def _is_outcome(term: Expr) -> bool:
    """Any other term than a variable could pick an outcome by later draws, which no stage would show."""
    return term.sort == OUTCOME and term.op == "variable"


def _draws(args: Sequence[Expr]) -> Sort | None:
    match args:
        case [W, outcome, place] if W.sort.sequence == 1 and _is_outcome(outcome) and is_integer_numeral(place):
            values = values_of(W.sort)
            return values.sequences if values and (place.rational or 0) >= 0 else None
    return None


def _law(name: str) -> SortRule:
    parameters = takes(INT, *LAWS[name], gives=BOOL)

    def rule(args: Sequence[Expr]) -> Sort | None:
        drawn = _draws(args[:3])
        fits = drawn and drawn.element in ((REAL, VECTOR) if name == "noise" else (INT,)) and args[2].rational != 0
        return parameters(args[3:]) if fits else None

    return rule


def _expectation(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
    is_given = len(args) == 3 and _is_outcome(args[1]) and args[2].sort == INT
    if [x.sort for x in xs] != [OUTCOME] or not (len(args) == 1 or is_given) or args[0].op != "whole":
        return None
    if body.sort.is_matrix:
        return None if body.sort.kind == "complex" else Sort("real", body.sort.shape)
    return REAL if body.sort.is_real else VECTOR if body.sort == VECTOR else None


ROWS: tuple[Row, ...] = (
    Operation("draws", _draws, TOTAL),
    *(Operation(name, _law(name), TOTAL) for name in LAWS),
    Operation("indicator", takes(BOOL, gives=REAL), TOTAL, latex=r"\mathbf{1}"),
    Binder("expectation", _expectation, TOTAL),
)
