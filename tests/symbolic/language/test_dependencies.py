import random
from graphlib import CycleError, TopologicalSorter

import pytest

from symbolic.language.build import call
from symbolic.language.dependencies import well_founded
from symbolic.language.parse import parse
from symbolic.language.runs import Recurrence, at, solutions
from symbolic.language.sorts import BOOL, INT, REAL
from symbolic.language.tree import App, Bind, Var

k = Var("k", INT)
SCOPE = {name: Var(name, REAL.sequences) for name in "xy"} | {"k": k, "n": Var("n", INT)}


def run(*lines):
    """Each line is (sequence, index or "k+c", value)."""
    system = []
    for name in "xy":
        own = [(index, parse(value, SCOPE)) for each, index, value in lines if each == name]
        steps = [(int(index[1:]), Bind("sequence", (k,), (), value)) for index, value in own if isinstance(index, str)]
        starts = {index: value for index, value in own if isinstance(index, int)}
        system.append(Recurrence(SCOPE[name], starts, *(steps or [(0, None)])[0], Var(f"{name}[]", REAL.sequences)))
    return solutions(system)[0].args[0]


@pytest.mark.parametrize(
    "lines",
    [
        [("x", "k+1", "x[k] + x[k-1] + x[0]")],
        [("x", "k+1", "y[k]"), ("y", "k+0", "x[k]")],
        [("x", "k+1", "sum(x[i]*x[k-i], i in integers[0, k])")],
        [("x", "k+0", "sum(x[i], i in integers[0, k))")],
        [("x", "k+1", "x[floor(k/2)] + x[max(0, k - 3)]")],
        [("x", "k+1", "x[k]"), ("y", "k+0", "x[2*k] + x[n]")],
        [("x", "k+1", "x[k] + y[k^2]")],
        [("x", "k+1", "x[k] + x[1]"), ("x", 1, "2")],
        [("x", "k+1", "x[k]"), ("x", -1, "x[5]")],
    ],
)
def test_accepted(lines):
    assert well_founded(run(*lines))


@pytest.mark.parametrize(
    "lines",
    [
        [("x", "k+0", "x[k]")],
        [("x", "k+0", "x[k+1]")],
        [("x", 0, "x[1]"), ("x", 1, "x[0]")],
        [("x", "k+1", "x[k]"), ("x", 0, "x[7]")],
        [("x", "k+1", "x[3]")],
        [("x", "k+1", "x[2*k]")],
        [("x", "k+1", "x[5 - k]")],
        [("x", "k+1", "x[n]")],
        [("x", "k+1", "x[x[k]]")],
        [("x", "k+1", "y[k+1]"), ("y", "k+0", "x[k]")],
        [("x", "k+1", "y[k]"), ("y", 4, "x[9 - 4]")],
        [("x", "k+0", "sum(x[i], i in integers[0, k])")],
        [("x", "k+0", "sum(x[i], i in integers[0, k + 1/2))")],
        [("x", "k+1", "sum(x[k], k in integers[0, oo))")],
        [("x", "k+1", "sum(x[k - i], i in integers[-1, k])")],
        [("x", "k+1", "limit(x[k], k -> oo, k in integers)")],
        [("x", "k+1", "sum(1, i in integers[0, x[k+1]])")],
        [("x", "k+1", "x[k]"), ("x", 0, "x[10000000000]")],
    ],
)
def test_refused(lines):
    assert not well_founded(run(*lines))


def test_a_sequence_handed_to_an_inner_run_may_be_read_anywhere():
    x, y = SCOPE["x"], SCOPE["y"]
    (inner,) = solutions([Recurrence(y, {}, 0, None, x)])
    (outer,) = solutions([Recurrence(x, {}, 1, Bind("sequence", (k,), (), at(inner, k + 1)), call("table", 0))])
    assert not well_founded(outer.args[0])


def test_statements_and_repeated_lines():
    p = Var("p", BOOL.sequences)

    def defined_by(*values):
        lines = App("lines", tuple(call("step", 1, Bind("sequence", (k,), (), value)) for value in values))
        return Bind("run", (p,), (call("table", call("true")),), App("system", (lines,)))

    assert well_founded(defined_by(call("not", at(p, k))))
    assert not well_founded(defined_by(call("not", at(p, k + 1))))
    assert not well_founded(defined_by(at(p, k), at(p, k + 1)))


def settles(lines):
    """Follows every reference from the first terms, which must neither meet a cycle nor climb without end."""
    needs, pending = {}, [(name, n) for name in "xy" for n in range(-3, 12)]
    while pending:
        name, n = term = pending.pop()
        if n > 60:
            return False
        if term not in needs:
            given = [(0, refs) for each, index, refs in lines if (each, index) == term] or [
                (n - int(index[1:]), refs)
                for each, index, refs in lines
                if each == name and isinstance(index, str) and n >= int(index[1:])
            ]
            needs[term] = [(target, a * at_k + b) for at_k, refs in given for target, a, b in refs]
            pending += needs[term]
    try:
        TopologicalSorter(needs).prepare()
    except CycleError:
        return False
    return True


def test_agrees_with_following_the_references():
    rng, accepted = random.Random(3), 0
    for _ in range(600):
        indices = {(name, f"k+{rng.randint(0, 2)}") for name in "xy"}
        indices |= {(rng.choice("xy"), rng.randint(-1, 3)) for _ in range(rng.randint(0, 2))}
        lines = [
            (name, index, [(rng.choice("xy"), isinstance(index, str) * (rng.random() < 0.8), rng.randint(-2, 2))])
            for name, index in sorted(indices, key=str)
        ]
        texts = [(name, index, f"{y}[{'k + ' * a}{b}]") for name, index, [(y, a, b)] in lines]
        assert well_founded(run(*texts)) == settles(lines), texts
        accepted += settles(lines)
    assert 100 < accepted < 500
