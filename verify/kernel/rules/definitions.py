"""What the elementary functions, complex numbers and the terms of a run are, by definition."""

from functools import lru_cache
from typing import cast

from symbolic.language.build import (
    OO,
    TRUE,
    all_of,
    any_of,
    call,
    eq,
    forall,
    implies,
    interval,
    le,
    lt,
    ne,
    negate,
)
from symbolic.language.dependencies import well_founded
from symbolic.language.runs import entry, recurrence_of, recurrences
from symbolic.language.sorts import COMPLEX, INT
from symbolic.language.traversal import body_at, substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule
from verify.kernel.numerals import rational_value
from verify.kernel.rules.logic import equal

MAX_COMPLEX_EXPONENT = 64


@rule
def unfold(goal: Goal, term: Expr) -> Subgoals:
    """A term satisfies its definition."""
    return (goal.assuming(definition(term)),)


def definition(t: Expr) -> Expr:
    match t:
        case App("abs", (u,)) if u.sort.is_real:
            return any_of(all_of(le(0, u), eq(t, u)), all_of(lt(u, 0), eq(t, -u)))
        case App("sign", (u,)):
            return any_of(all_of(lt(0, u), eq(t, 1)), all_of(eq(u, 0), eq(t, 0)), all_of(lt(u, 0), eq(t, -1)))
        case App("max" | "min" as op, parts):
            beats = le if op == "min" else lambda a, b: le(b, a)
            return any_of(*(all_of(*(beats(u, v) for v in parts if v is not u), eq(t, u)) for u in parts))
        case App("floor", (u,)):
            return all_of(le(t, u), lt(u, t + 1))
        case App("ceil", (u,)):
            return all_of(lt(t - 1, u), le(u, t))
        case App("indicator", (event,)):
            return any_of(all_of(event, eq(t, 1)), all_of(negate(event), eq(t, 0)))
        case App("is_integer", (u,)):
            return equal(t, eq(call("floor", u), u))
        case App("sqrt", (u,)):
            return all_of(le(0, t), implies(le(0, u), eq(t**2, u)))
        case App("pow", (u, n)) if u.sort.is_real and (q := rational_value(n)) is not None and q.q > 1:
            return implies(le(0, u) if q > 0 else lt(0, u), all_of(le(0, t), eq(t**q.q, u**q.p)))
        case App("csqrt", (u,)):
            x, y = call("re", t), call("im", t)
            return all_of(eq(t**2, u), le(0, x), any_of(lt(0, x), le(0, y)))
        case App("re" | "im" | "abs" | "conj" as op, (z,)) if z.sort.is_number:
            x, y, condition = cartesian(z)
            values = {"re": x, "im": y, "abs": call("sqrt", x**2 + y**2), "conj": x - call("I") * y}
            return implies(condition, eq(t, z if op == "conj" and z.sort.is_real else values[op]))
        case App("eq" | "ne" as op, (z, w)) if COMPLEX in (z.sort, w.sort):
            (a, b, first), (c, d, second) = cartesian(z), cartesian(w)
            same = all_of(eq(a, c), eq(b, d))
            return implies(all_of(first, second), equal(t, same if op == "eq" else negate(same)))
        case App("at", (App("table", (default, *pairs)), index)) if (place := rational_value(index)) is not None:
            given = (value for i, value in zip(pairs[::2], pairs[1::2], strict=True) if i.rational == place)
            return equal(t, next(given, default))
        case App("at", (App("component") as x, index)) if (place := rational_value(index)) is not None and place.q == 1:
            _require_well_founded(x)
            return equal(t, recurrence_of(x).line(int(place.p)))
        case App("at", (App("table", (default, *pairs)), index)) if index.sort == INT:
            return implies(all_of(*(ne(index, i) for i in pairs[::2])), equal(t, default))
        case App("at", (App("component") as x, index)) if index.sort == INT and not (r := recurrence_of(x)).step:
            _require_well_founded(x)
            return implies(all_of(*(ne(index, i) for i in r.starts)), equal(t, call("at", r.rest, index)))
    raise Rejected("this term has no definition to unfold")


@lru_cache(maxsize=1 << 12)
def cartesian(z: Expr) -> tuple[Expr, Expr, Expr]:
    """The real and imaginary parts of z, and the condition that its divisors are not zero."""
    if z.sort.is_real:
        return z, ZERO, TRUE
    match z:
        case App("I"):
            return ZERO, ONE, TRUE
        case App("neg" | "conj" as op, (u,)):
            a, b, condition = cartesian(u)
            return -a if op == "neg" else a, -b, condition
        case App("add" | "sub" | "mul" | "div" as op, (u, v)):
            (a, b, first), (c, d, second) = cartesian(u), cartesian(v)
            both = all_of(first, second)
            if op == "div":
                size = c**2 + d**2
                parts = (a / c, b / c) if d is ZERO else ((a * c + b * d) / size, (b * c - a * d) / size)
                return *parts, all_of(both, ne(v, 0))
            x, y = (a * c - b * d, a * d + b * c) if op == "mul" else (a + c, b + d) if op == "add" else (a - c, b - d)
            return x, y, both
        case App("pow", (u, n)) if (k := rational_value(n)) is not None and abs(k) <= MAX_COMPLEX_EXPONENT:
            half = int(k.p) // 2
            return cartesian(1 / u**-k if k < 0 else u**k if k <= 1 else u**half * u ** (k - half))
        case App("exp", (u,)):
            a, b, condition = cartesian(u)
            size = ONE if a is ZERO else call("exp", a)
            return size * call("cos", b), size * call("sin", b), condition
    return call("re", z), call("im", z), TRUE


@rule
def recur(goal: Goal, term: Expr, k: Expr) -> Subgoals:
    """A term x[n] of a run is given by its general line at the integer k >= 0, where no numeric line gives it.

    So is an entry x[n][j] of a table.
    """
    row = term.args[0] if term.op == "at" and term.args[0].op == "at" else term
    require(row.op == "at" and row.args[0].op == "component" and k.sort == INT, "this is not a term of a run")
    x, index = row.args
    _require_well_founded(x)
    r = recurrence_of(x)
    if r.step is None:
        raise Rejected("the sequence has no general line")
    applies = (eq(index, k + r.offset), le(0, k), *(ne(index, n) for n in r.starts if n >= r.offset))
    line = body_at(r.step, k)
    return *goal.needs(*applies), goal.assuming(equal(term, line if row is term else entry(line, term.args[1])))


@rule
def all_terms(goal: Goal) -> Subgoals:
    """Every term of a run of statements is true, if each line is true once the terms that it refers to are.

    This is induction along the order in which the terms are computed. It shows that a run's terms are all defined.
    """
    match goal.conclusion:
        case App("at", (App("component", (Bind() as run, _)) as x, index)) if index.sort == INT:
            _require_well_founded(x)
            always = call("table", TRUE)
            require(all(rest is always for rest in run.args), "a term that no line gives may be false")
            lines: list[Expr] = []
            for r in recurrences(run):
                lines += r.starts.values()
                if r.step is not None:
                    (k,) = r.step.variables
                    general = all_of(*(ne(k, n - r.offset) for n in r.starts if n >= r.offset))
                    lines.append(forall(k, interval(0, OO), implies(general, r.step.body)))
            return (goal.showing(substitute(all_of(*lines), dict.fromkeys(run.variables, always))),)
    raise Rejected("the conclusion is not a term of a run")


def _require_well_founded(component: Expr) -> None:
    require(well_founded(cast(Bind, component.args[0])), "a term of the run is given through itself or later terms")
