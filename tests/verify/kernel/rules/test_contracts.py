"""Each rule leaves exactly the subgoals that its theorem asks for, and refuses where the theorem does not apply."""

import re
import tomllib
from pathlib import Path
from typing import Literal, get_origin, get_type_hints

import pytest

from symbolic.language.build import FALSE, OO, ORIGIN, TRUE, WHOLE, call, forall, implies, interval, le, normal
from symbolic.language.parse import parse
from symbolic.language.runs import Recurrence, solutions
from symbolic.language.sorts import COMPLEX, FUNCTION, INT, OPERATOR, REAL, SET, VECTOR, Sort, map_sort
from symbolic.language.stages import OMEGA
from symbolic.language.traversal import canonical
from symbolic.language.tree import Bind, Var
from verify.kernel.certificate import Step
from verify.kernel.checker import all_rules, infer
from verify.kernel.goal import Goal, Rejected

CONTRACTS = tomllib.loads(Path(__file__).with_name("contracts.toml").read_text("utf-8"))
SORTS = {"abcuvxyL": REAL, "ijkmn": INT, "z": COMPLEX, "pqr": VECTOR, "fg": FUNCTION, "AB": Sort("real", (2, 2))}
SCOPE = {name: Var(name, sort) for names, sort in SORTS.items() for name in names} | {"theta": Var("theta")}


def sequence(body, scope=SCOPE):
    return Bind("sequence", (SCOPE["i"],), (), parse(body, scope))


def solution(name, sort, starts, offset, step, rest=None):
    x = Var(name, sort.sequences)
    scope = SCOPE | {name: x}
    starts = {n: parse(value, scope) for n, value in starts.items()}
    return solutions([Recurrence(x, starts, offset, step and sequence(step, scope), rest or Var("rest", x.sort))])[0]


SCOPE |= {
    "t": solution("t", REAL, {0: "1", 1: "5", 3: "7"}, 1, "t[i]/x"),
    "once": solution("once", REAL, {0: "1"}, 0, None),
    "loop": solution("loop", REAL, {}, 0, "loop[i] + 1"),
    "ok": solution("ok", TRUE.sort, {0: "0 < x", 1: "0 < y"}, 1, "ok[i] and i != x", call("table", TRUE)),
    "unknown": solution("unknown", TRUE.sort, {}, 1, "unknown[i]"),
    "liar": solution("liar", TRUE.sort, {}, 0, "liar[i]", call("table", TRUE)),
    "half": solutions(
        [Recurrence(Var(x.op, TRUE.sort.sequences), {}, 0, None, call("table", x)) for x in (TRUE, FALSE)]
    )[0],
    "greedy": solution("greedy", REAL, {0: "norm(r)"}, 1, "greedy[i]"),
    "s": solution("s", VECTOR, {0: "p"}, 1, "s[i] - x*grad(f, s[i])"),
    "ring": solution("ring", VECTOR, {}, 0, "2*ring[i]"),
    "searched": Bind(
        "argmins",
        (SCOPE["r"],),
        (call("within", call("span", SCOPE["p"], SCOPE["q"])),),
        call("value", SCOPE["f"], SCOPE["r"]),
    ),
    "listed": call("table", 0, 1, 5, 2, 7),
    "smooth": call("member", SCOPE["f"], call("smooth_strongly_convex", SCOPE["u"], SCOPE["L"])),
    "quadratic": call("member", SCOPE["f"], call("quadratic", 1, SCOPE["L"])),
    "tilted": call("member", SCOPE["f"], call("quadratic", 1, parse("norm(p)", SCOPE))),
    "sunk": call("member", SCOPE["f"], call("quadratic", parse("norm(p)", SCOPE), 1)),
    "C": Var("C", SET),
    "T": Var("T", OPERATOR),
    "image_of_p": call("apply", Var("T", OPERATOR), SCOPE["p"]),
    "moving": Var("s", VECTOR.sequences),
    "numbers": Var("rest", REAL.sequences),
    "rest": Var("rest", VECTOR.sequences),
}


# Matrices of any size: P, Q and S are n × n, U is n × m, and w is a column.
SIZES = {"P": "nn", "Q": "nn", "S": "nn", "U": "nm", "V": "mn", "w": "n1"}
for _name, _sizes in SIZES.items():
    _sort = Sort("real", (None, 1 if "1" in _sizes else None))
    SCOPE[_name] = call("sized", Var(_name, _sort), *(SCOPE.get(size, 1) for size in _sizes))
SCOPE["resized"] = call("sized", SCOPE["P"] * SCOPE["Q"], SCOPE["n"], SCOPE["n"])
for _name, _body in (("regular_near_a", "0 < x"), ("weakly_near_a", "0 <= x")):
    SCOPE[_name] = Bind("near", (SCOPE["x"],), (interval(-9, 9), SCOPE["a"]), normal(parse(_body, SCOPE)))
SCOPE["cropped"] = call("sized", SCOPE["U"], SCOPE["n"], SCOPE["n"])


# The reader would also ask that f(p) be finite under the quantifier.
_r, _f = SCOPE["r"], SCOPE["f"]
_tangent = le(call("value", _f, SCOPE["p"]) + call("dot", ORIGIN, _r - SCOPE["p"]), call("value", _f, _r))
SCOPE["below_f"] = forall(_r, WHOLE, implies(call("in_domain", _f, _r), _tangent))


# Randomness: Z is a random variable, and `mean` its expectation.
SCOPE["omega"] = OMEGA
SCOPE["Z"] = Var("Z", map_sort(OMEGA.sort, REAL))
SCOPE["mean"] = Bind("expectation", (OMEGA,), (WHOLE,), call("apply", SCOPE["Z"], OMEGA))
SCOPE["Y"] = Var("Y", map_sort(OMEGA.sort, VECTOR))
SCOPE["centre"] = Bind("expectation", (OMEGA,), (WHOLE,), call("apply", SCOPE["Y"], OMEGA))
SCOPE["means"] = Bind("sum", (SCOPE["i"],), (interval(1, SCOPE["n"]),), SCOPE["mean"])
_all = Bind("sum", (SCOPE["i"],), SCOPE["means"].args, SCOPE["mean"].body)
SCOPE["mean_of_all"] = Bind("expectation", (OMEGA,), (WHOLE,), _all)
SCOPE["always_in_C"] = forall(OMEGA, WHOLE, call("contains", SCOPE["C"], SCOPE["centre"].body))
SCOPE["summed"] = Bind("sum", (SCOPE["i"],), (interval(1, SCOPE["n"]),), SCOPE["f"])
SCOPE["constant"] = Bind("expectation", (OMEGA,), (WHOLE,), SCOPE["a"])


# The solution X has X' = -X after time 0, until L. The rules' own time is `theta`.
SCOPE["X"] = Var("X", map_sort(REAL, REAL))
_now = call("apply", SCOPE["X"], SCOPE["x"])
SCOPE["decays"] = Bind("moves", (SCOPE["x"],), (interval(0, SCOPE["L"], "()"),), call("changes", _now, -_now))
SCOPE["a_to_b"], SCOPE["from_a"] = interval(SCOPE["a"], SCOPE["b"]), interval(SCOPE["a"], OO)
SCOPE["root_moves"] = Bind(
    "moves", (SCOPE["x"],), (interval(0, 1, "()"),), call("changes", parse("sqrt(x)", SCOPE), SCOPE["y"])
)


def argument(value, hint=None):
    if hint is str or get_origin(hint) is Literal or not isinstance(value, str | list):
        return value
    if isinstance(value, list):
        return tuple(map(argument, value))
    if value.startswith("at its "):
        return value.removeprefix("at its ")
    return sequence(value[5:]) if value.startswith("i -> ") else normal(parse(value, SCOPE)) if value else None


def read_goal(text):
    scope = SCOPE | {name: Var(name) for name in "pqr" if text.startswith("on the line:")}
    hypotheses, _, conclusion = text.removeprefix("on the line:").partition("|-")
    return Goal.of((parse(h, scope) for h in hypotheses.split(";") if h.strip()), parse(conclusion or "false", scope))


def applied(name, goal, arguments):
    hints = list(get_type_hints(all_rules()[name].function).values())[1:]
    return infer(read_goal(goal), Step(name, tuple(map(argument, arguments, hints))))


def up_to_bound_names(goals):
    return [(set(map(canonical, goal.hypotheses)), canonical(goal.conclusion)) for goal in goals]


def rows(outcome):
    return [
        pytest.param(name, *row, id=f"{name}-{number}")
        for name, table in CONTRACTS.items()
        for number, row in enumerate(table, 1)
        if isinstance(row[2], outcome)
    ]


@pytest.mark.parametrize(("name", "goal", "arguments", "subgoals"), rows(list))
def test_a_rule_leaves_just_its_premises(name, goal, arguments, subgoals):
    assert up_to_bound_names(applied(name, goal, arguments)) == up_to_bound_names(map(read_goal, subgoals))


@pytest.mark.parametrize(("name", "goal", "arguments", "reason"), rows(str))
def test_a_rule_refuses(name, goal, arguments, reason):
    with pytest.raises(Rejected, match=re.escape(reason)):
        applied(name, goal, arguments)


@pytest.mark.parametrize("outcome", [list, str], ids=["accepts", "refuses"])
def test_every_rule_has_both_kinds_of_row(outcome):
    assert {row.values[0] for row in rows(outcome)} == set(all_rules())
