"""Random claims with clashing names, as the reader and the kernel take them, against the interpreter in naive.py.

    uv run python tests/benchmarks/readings.py [--claims 5000] [--seed 0]

Each claim comes with a point. The kernel must accept that point as a counterexample just where the naive interpreter
finds the statement false there, and likewise for its negation. A refusal is no disagreement.
"""

import argparse
import random
import re
import sys
from collections import Counter

import naive
from flint import fmpq
from sympy import Matrix, MatrixBase, Rational

from symbolic.language.build import call, interval
from symbolic.language.sorts import SortError
from symbolic.language.stages import OMEGA
from symbolic.language.tree import Num
from verify.claims.load import ClaimFileError, build_claim
from verify.engine.settings import configure_interpreter
from verify.kernel.evaluation import decide
from verify.kernel.goal import Rejected
from verify.kernel.matrices import literal
from verify.kernel.obligation import obligation
from verify.kernel.outcomes import Space

COMMON = {
    "R": "<N> | <I> | p | (<R> + <R>) | <R> - <R> | <R>*<R> | <R>/<R> | -<R> | (<R>)^2 | -p^2 | 2^-(<I>) | abs(<R>)"
    " | min(<R>, <R>) | <F>(<R>, <B> in <D>) | <F>(<B>*<R>, <B> in <D>) | sum(<R>, <B> in <Z>, <B> in <Z>)",
    "S": "<R> <C> <R> | <R> <C> <R> <C> <R> | <R> in [<R>, <R>) | not <S> | (<S>) <L> <S> | <S> <L> <S>"
    " | <Q>(<S>, <B> in <D>)",
    "I": "<B> | <N> | <B> + 1 | <B> - 1",
    "D": "<Z> | <Z> | {<I>, <I>}",
    "Z": "integers[<I>, <I>] | integers[0, 2) | integers(<I>, 3] | integers[1, n]",
    "N": "0 | 1 | 2",
    "B": "k | j | n",
    "C": "< | <= | == | != | >=",
    "L": "and | or | implies | iff",
    "Q": "forall | exists",
    "F": "sum | product | mean | max | inf",
}
"""For each letter, the forms that may stand for it. The first three end a deep formula."""
VARIABLES = ["n in integers[1, 3]", "k, j in integers[0, 2]", "p in reals"]
DIALECTS = {
    "definitions": (
        {"let": ["c = <R>", "g(k) = <R>", "h(p, j) = <R> + g(j)"]},
        "c | g(<I>) | h(<R>, <I>) | g(<I>)*c | h(p, k)",
        {},
    ),
    "sequences": (
        {"for": ["a in family(n, reals)", "b in sequences(reals)", "T in functions([0, 2] -> reals)"]},
        "a[<I>] | b[<I>] | T(<R>) | a[1] | b[k]*b[j]",
        {},
    ),
    "runs": (
        {
            "run": [
                "x[<N>] = p - <N>",
                "y[-1] = x[-1]",
                "x[k+1] = x[k]*<N> + k*p - y[k - 1]",
                "y[j] = sum(x[k], k in integers[0, j]) - j",
            ]
        },
        "x[<I>] | y[<I>] | x[-1] | x[n]*y[k] | 1/x[<I>]",
        {},
    ),
    "tables": (
        {
            "for": ["t in sequences(sequences(reals))"],
            "run": ["t[0][j] = j - p", "t[k+1][j] = t[k][j + <N>] + k*j*n"],
        },
        "t[k][<I>] | t[<N>][<I>] | t[n][k] | t[j][j]",
        {},
    ),
    "draws": (
        {"run": ["i[k] ~ uniform(1, 2)", "c[k] ~ bernoulli(1/3)", "x[0] = p", "x[k+1] = i[k]*x[k] + c[k] - k"]},
        "E(<W>) | E(<W>, <N>) | prob(<W> <C> <W>) | <W> | E(<W>*E(<W>, 1))",
        {"W": "x[<N>] | i[0] | c[1] | <W>*<W> | max(<W>, <W>) | (<W> - p) | 1/<W> | sum(c[j], j in integers[0, 1])"},
    ),
    "random": (
        {"for": ["X, Y in random(reals)"], "let": ["m = E(X)", "V(p) = E((p - E(p))^2)"]},
        "E(<W>) | prob(<W> <C> <W>) | <W> | V(p) | m",
        {"W": "X | Y | <I> | <W>*<W> | abs(<W> - m) | (<W> + E(<W>)) | 1/<W>"},
    ),
    "matrices": (
        {"for": ["r, s in integers[2, 3]", "A, P in matrices(r, r)", "U in matrices(r, s)"]},
        "trace(<M>) | det(<M>) | rank(<M>) | (<M>)[<I>, <I>] | det([[<M>, U], [transpose(U), eye(s)]])"
        " | trace(kron(<M>, transpose(U)*U)) | kron(A, U)[2, <I>] | trace(pinv(U)*U)",
        {"M": "A | P | eye(r) | <M>*<M> | (<M> - <M>) | transpose(<M>) | inv(<M>) | (<M>)^(<I>) | -A^2 | p*<M>"},
    ),
    "convex": (
        {
            "for": ["f in smooth_convex(3)", "h in convex", "C in convex_sets", "u, v in vectors"],
            "let": ["F = h + 2*f"],
            "run": ["x[0] = u", "x[k+1] = prox(h, x[k] - grad(f, x[k])/(k + 2), 1/2)"],
        },
        "dot(<V>, <V>) | norm(<V>) | F(<V>) | h(<V>) | bregman(f, <V>, <V>) | diameter(C)*1",
        {"V": "u | v | x[n] | (<V> - <V>) | p*<V> | grad(f, <V>) | proj(C, <V>) | prox(F, <V>, <R>) | prox(h, v, <I>)"},
    ),
}
"""The lines of a claim; the numbers that it adds to R; and further letters."""


def written(rng, text, letters, depth):
    def form(match):
        options = letters[match[1]].split(" | ")
        return written(rng, rng.choice(options if depth > 0 or match[1] in "CF" else options[:3]), letters, depth - 1)

    return re.sub(r"<([A-Z])>", form, text)


def some_values(rng):
    def number():
        return Rational(rng.randint(-4, 4), rng.choice((1, 1, 2)))

    def matrix(rows, columns):
        return Matrix(rows, columns, lambda *_: rng.randint(-1, 2))

    n, r, s, low = rng.randint(1, 3), rng.randint(2, 3), rng.randint(2, 3), number()
    values = {x: Rational(v) for x, v in zip("nrskj", (n, r, s, rng.randint(0, 2), rng.randint(0, 2)), strict=True)}
    values |= {"p": number(), "u": number(), "v": number(), "X": [number(), number()], "Y": [number(), number()]}
    values |= {"A": matrix(r, r), "P": matrix(r, r), "U": matrix(r, s), "C": (low, low + rng.randint(0, 3))}
    values |= {
        "f": naive.Convex(Rational(2), number()),
        "h": naive.Convex(Rational(1), number(), ((low, Rational(2)),)),
    }
    return values | {
        "a": lambda i: naive.need(i.is_integer and 1 <= i <= n) or free_term("a", i),
        "b": lambda i: naive.need(i.is_integer) or free_term("b", i),
        "T": lambda z: naive.need(0 <= z <= 2) or Rational(3 if z == 1 else -1),
    }


def free_term(name, k):
    """And the draws at hand."""
    if name == "t":
        return lambda j: naive.need(j.is_integer) or Rational(0)
    return Rational(k % 2 + (name == "i") if name in "ic" else (ord(name) + k * k) % 5 - 2 if abs(k) < 9 else 0)


def as_term(value):
    match value:
        case MatrixBase():
            return literal([list(map(as_term, row)) for row in value.tolist()])
        case naive.Convex(a, p, kinks):
            return call("piecewise", 0, as_term(p), as_term(a), *(call("kink", *map(as_term, each)) for each in kinks))
        case (low, high):
            return call("box", interval(as_term(low), as_term(high)))
    return Num(fmpq(value.p, value.q))


def witness(proposition, values):
    """The same point, as the kernel takes it."""
    found = {}
    for name in (declaration.variable.name for declaration in proposition.declarations):
        if name in ("X", "Y"):
            found |= {f"{name}({i})": as_term(x) for i, x in enumerate(values[name], 1)}
            found |= {f"P({i})": Num(fmpq(1, 2)) for i in (1, 2)}
        elif name == "T":
            found[name] = call("cases", -1, call("case", 1, 3))
        elif name == "t[]":
            found[name] = call("table", call("table", 0))
        elif name in ("a", "b") or name.endswith("[]"):
            terms = (part for k in range(-8, 9) for part in (k, as_term(free_term(name[0], k))))
            found[name] = call("table", 0, *terms)
        elif name.endswith("]"):
            found[name] = as_term(free_term(name[0], int(name[2:-1])))
        elif name in values:
            found[name] = as_term(values[name])
    return found


def refutes(claim, values):
    """None if the kernel cannot tell by evaluation."""
    proposition = build_claim(claim).proposition
    point = witness(proposition, values)
    if any("~" in line for line in claim["run"]):
        space = Space(proposition, point)
        for draw in space.draws_in(space.statement, OMEGA):
            point[space.name(draw)] = as_term(free_term(space.name(draw)[0], draw[0]))
    return decide(obligation(proposition, "refuted", point, None))


def examine(seed):
    """The dialect, the claim, and how the two readings compare: agree, DIFFER, refused or unknown."""
    rng, name = random.Random(seed), list(DIALECTS)[seed % len(DIALECTS)]
    lines, numbers, further = DIALECTS[name]
    plain, values = COMMON | further, some_values(rng)
    letters = plain | {"R": " | ".join((numbers, numbers, COMMON["R"]))}
    claim = {key: [written(rng, line, plain, 2) for line in lines.get(key, ())] for key in ("for", "let", "run")}
    claim["for"] = [*VARIABLES, *claim["for"]]
    declared = {x for line in claim["for"] for x in line.partition(" in ")[0].split(", ")}
    point = naive.Point(claim, {x: values[x] for x in declared & values.keys()}, free_term)
    statement = written(rng, "<S>", letters, 3)
    if rng.random() < 0.7:
        term = written(rng, "<R>", letters, 3)
        has_value = point.truth(f"{term} == 0") is not None
        statement = f"{term} == {point.value(naive.parse(term), point.names) if has_value else 0}"
    claim["assume"] = [written(rng, "<S> or <S>", COMMON, 1)] * (rng.random() < 0.15)
    truth = point.truth(statement) if all(point.truth(line, is_assumed=True) for line in claim["assume"]) else None
    try:
        found = [refutes(claim | {"show": show}, values) for show in (statement, f"not ({statement})")]
    except ClaimFileError:
        return name, claim, "refused"
    except (Rejected, SortError):
        found = [None]
    wanted = [truth is False, truth is True]
    differs = any(a is not None and a != b for a, b in zip(found, wanted, strict=False))
    is_known = True in found or (truth is None and len(found) == 2)
    return name, claim | {"show": statement}, "DIFFER" if differs else "agree" if is_known else "unknown"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--claims", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    options, tally, outcomes = parser.parse_args(), Counter(), ("agree", "refused", "unknown", "DIFFER")
    configure_interpreter()
    for seed in range(options.seed, options.seed + options.claims):
        name, claim, outcome = examine(seed)
        tally.update([(name, outcome), ("all", outcome)])
        if outcome == "DIFFER":
            print(seed, claim, file=sys.stderr, flush=True)
    print(f"| dialect | {' | '.join(outcomes).lower()} |\n" + "| --- " * 5 + "|")
    for name in (*DIALECTS, "all"):
        print(f"| {name} | {' | '.join(str(tally[name, outcome]) for outcome in outcomes)} |")
    return int(tally["all", "DIFFER"] > 0)


if __name__ == "__main__":
    sys.exit(main())
