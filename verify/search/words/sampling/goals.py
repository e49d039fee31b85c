"""Seeing at a few small matrices that a goal is false, before a program is set up to prove it.

The points are drawn once for each set of variables, from the hypotheses of the first goal that has them.
"""

from collections.abc import Iterator
from contextlib import suppress
from time import process_time

from symbolic.language.build import LINE, MINUS_OO, OO, TRUE, call, conjuncts, interval
from symbolic.language.evaluator import evaluate
from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Num, Var
from symbolic.language.truth import FAILS, HOLDS, CannotTell, Undefined
from verify.claims.model import Declaration, Proposition
from verify.kernel.goal import Goal
from verify.kernel.words.relations import symmetric_in
from verify.search.core.attempt import Attempt
from verify.search.words.sampling.sampler import Point, Sampler
from verify.search.words.setting import is_letter

POINTS, SECONDS = 5, 0.06
_BEYOND = frozenset(("forall", "exists", "sup", "inf", "limit", "diff", "near", "integral", "finite", "hinf", "dim"))


class Samples:
    def __init__(self, goal: Goal) -> None:
        self.variables, self.points = goal.free, list[tuple[Sampler, Point, dict[Expr, object]]]()
        declarations, sizes = tuple(_declarations(goal)), _sizes(goal)
        known = tuple(h for h in goal.hypotheses if h.op != "forall" or not _is_membership(h))
        if any(not _BEYOND.isdisjoint(h.ops) for h in known):
            return
        start, proposition = process_time(), Proposition(declarations, known, TRUE)
        for part, (first, others) in enumerate(((2, 2), (3, 2), (2, 3)), 1):
            sampler = Sampler(proposition, {n: others if i else first for i, n in enumerate(sizes)})
            sampler.draws.reach = 3
            while len(self.points) < POINTS and process_time() < start + SECONDS * (part + 1) / 4:
                with sampler.precision():
                    if sampler.redraw(sampler.variables):
                        self.points.append((sampler, dict(sampler.point), dict.fromkeys(goal.hypotheses, HOLDS)))
            if len(self.points) == POINTS or len(sizes) < part:
                break

    def refute(self, goal: Goal) -> bool:
        for sampler, point, truths in self.points:
            for statement in goal.statements:
                if statement not in truths:
                    truths[statement], sampler.numbers.work = None, sampler.numbers.full
                    with sampler.precision(), suppress(Undefined, CannotTell):
                        if _BEYOND.isdisjoint(statement.ops):
                            truths[statement] = evaluate(statement, sampler.numbers, point)
                if truths[statement] != (FAILS if statement is goal.conclusion else HOLDS):
                    break
            else:
                return True
        return False


def looks_false(at: Attempt) -> bool:
    goal = at.goal
    if not all(x.sort.element.is_matrix or x.sort.element.is_real for x in goal.free) or "dim" in goal.ops:
        return False
    drawn: list[Samples] = at.search.notes.setdefault(Samples, [])
    with suppress(SortError):
        if not any(goal.free <= samples.variables for samples in drawn):
            drawn.append(Samples(goal))
    return any(samples.refute(goal) for samples in drawn if goal.free <= samples.variables)


def _is_membership(h: Expr) -> bool:
    """That all terms of a sequence are symmetric or semidefinite, which its domain then says."""
    parts = conjuncts(h.children[-1])
    return all((part.op in ("psd", "pd") or symmetric_in(part)) and is_letter(part.args[0]) for part in parts)


def _sizes(goal: Goal) -> list[Var]:
    given = (t for t in subterms(*goal.statements, under_binders=True) if t.op in ("sized", "ones", "eye", "zeros"))
    return sorted({n for t in given for size in t.args[t.op == "sized" :] for n in size.free} & goal.free, key=repr)


def _declarations(goal: Goal) -> Iterator[Declaration]:
    """In the order in which the hypotheses name them, each with what they plainly say of it."""
    nodes = list(subterms(*goal.hypotheses, goal.conclusion, under_binders=True))
    earlier: set[Expr] = set(_sizes(goal))
    for x in dict.fromkeys((*_sizes(goal), *(t for t in nodes if isinstance(t, Var) and t in goal.free))):
        if x.sort.element.is_matrix:
            domain = _matrices(x, goal, nodes)
        else:
            bounds = [h.args for h in goal.hypotheses if h.op in ("le", "lt") and h.free - {x} <= earlier]
            low = next((a for a, b in bounds if b is x and x not in a.free), Num(0) if x.sort == INT else MINUS_OO)
            high = next((b for a, b in bounds if a is x and x not in b.free), OO)
            domain = LINE if (low, high) == (MINUS_OO, OO) else interval(low, high)
        earlier.add(x)
        yield Declaration(x, call("sequences", domain) if x.sort.sequence else domain)


def _matrices(x: Var, goal: Goal, nodes: list[Expr]) -> Expr:
    def is_it(term: Expr) -> bool:
        inner = term.args[0] if term.op == "sized" else term
        return (inner.args[0] if inner.op == "at" else inner) is x

    rows, columns = x.sort.shape or (None, None)
    sized = (t.args[1:] for t in nodes if t.op == "sized" and (is_it(t) or (x.sort.sequence and x in t.args[0].free)))
    n, m = (Num(rows), Num(columns)) if rows and columns else next(sized, (Num(2), Num(2)))
    said = list(subterms(*(h for h in goal.hypotheses if h.op != "forall" or _is_membership(h)), under_binders=True))
    said = [h for h in said if h in goal.hypotheses or x.sort.sequence]
    for op, name in (("pd", "positive_definite"), ("psd", "positive_semidefinite")):
        if any(h.op == op and is_it(h.args[0]) for h in said):
            return call(name, n)
    return call("symmetric", n) if any(map(is_it, filter(None, map(symmetric_in, said)))) else call("matrices", n, m)
