"""From matrices to their entries: first fix each size and index, then write the matrices out."""

from symbolic.language.build import any_of, disjuncts, eq
from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Num, Var
from verify.kernel.goal import Goal
from verify.kernel.matrices import expanded
from verify.kernel.numerals import rational_value
from verify.kernel.rules import logic, matrices
from verify.search.attempt import Attempt, tactic

SOURCES = ("column", "eye", "zeros", "vector", "matrix", "entry", "matmul", "matpow")
"""Each matrix is built from one of these."""
MOST_SIZES = 16


@tactic(rank=30, on=SOURCES, quick=True, final=True)
def by_entries(at: Attempt) -> None:
    if any(expanded(statement) is not statement for statement in at.goal.statements):
        at.close(matrices.entrywise)


@tactic(rank=31, on=SOURCES, share=0.95)
def by_size(at: Attempt) -> None:
    """One case for each value of a variable that gives a size or an index, if it has few."""
    for n in _sizes(at.goal):
        if values := _few_values(at.goal, n):
            options = any_of(*(eq(n, value) for value in values))
            at = at.have(options)
            cases = at.apply(logic.either, options) if len(values) > 1 else [at]
            for case, value in zip(cases, values, strict=True):
                case.rewrite(n, value).solve()
            return


def _sizes(goal: Goal) -> list[Var]:
    found: list[Var] = []
    for node in subterms(*goal.statements, under_binders=True):
        if node.op in ("eye", "zeros", "vector", "matrix", "entry"):
            places = node.args[1:] if node.op == "entry" else node.args
            found += [x for x in subterms(*places) if isinstance(x, Var) and x in goal.free and x.sort == INT]
    return list(dict.fromkeys(found))


def _few_values(goal: Goal, n: Var) -> list[Expr]:
    lows, highs = [], []
    for hypothesis in goal.hypotheses:
        parts = disjuncts(hypothesis)
        if parts and all(p.op == "eq" and p.args[0] is n and isinstance(p.args[1], Num) for p in parts):
            return [part.args[1] for part in parts]
        if hypothesis.op in ("le", "lt") and n in hypothesis.args:
            low, high = map(rational_value, hypothesis.args)
            if low is not None:
                lows.append(int(low.ceil() if hypothesis.op == "le" else low.floor() + 1))
            if high is not None:
                highs.append(int(high.floor() if hypothesis.op == "le" else high.ceil() - 1))
    if lows and highs and min(highs) - max(lows) < MOST_SIZES:
        return [Num(i) for i in range(max(lows), min(highs) + 1)]
    return []
