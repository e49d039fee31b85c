"""Guesses at terms T(i) whose differences telescope in a sum."""

from collections.abc import Iterable, Iterator
from itertools import permutations

from symbolic.language.build import call
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import replace
from symbolic.language.tree import App, Expr, Var
from verify.kernel.rules.arithmetic import slack
from verify.search.estimation.lines.ranges import Range, range_of
from verify.search.estimation.terms import Terms, free_parts, is_call, is_function_of_numbers, is_measure, with_index
from verify.search.terms.linear import affine, is_power, shifted
from verify.search.terms.rational import atoms, coefficients, tidy


def potentials(statement: Expr) -> Iterator[Expr]:
    """The real terms that might telescope: values, terms of sequences, measures, and products of those."""
    for t in free_parts(statement):
        if t.sort.is_real and t.sort != INT and not range_of(t) and t.op != "norm":
            is_square = t.op == "pow" and t.args[1].rational == 2
            if is_call(t) or is_measure(t) or is_square or t.op in ("mul", "div"):
                yield from [t, *_distributed(t)] if "sum" not in {part.op for part in free_parts(t)} else []


def _distributed(term: Expr) -> Iterator[Expr]:
    """c·(a − b) offers c·a and c·b."""
    for place, part in enumerate(term.args[: 1 if term.op == "div" else 2] if term.op in ("mul", "div") else ()):
        for addend in part.args if part.op in ("add", "sub") else ():
            yield App(term.op, (*term.args[:place], addend, *term.args[place + 1 :]))


def varies_twice(term: Expr, i: Var) -> bool:
    """A constant multiple of a potential is nothing new."""
    return term.op not in ("mul", "div") or (i in term.args[1].free and (term.op == "div" or i in term.args[0].free))


def from_the_ends(statement: Expr, i: Var, span: Range) -> Iterator[Expr]:
    """The statement's terms at the start or just past the end of the range, at the typical index instead."""
    for term in potentials(statement):
        sequences = [t for t in free_parts(term) if t.op == "at" and t.args[1].sort == INT]
        gaps = {t: affine(t.args[1] - span.first) for t in sequences}
        moved = {
            t: call("at", t.args[0], i + gap.offset)
            for t, gap in gaps.items()
            if not gap.direction and abs(gap.offset) <= 1
        }
        found = [replace(term, {**{t: t for t in sequences}, **moved})]
        match affine(span.last + 1):
            case ((Var() as n, 1),), offset if any(n in t.args[1].free for t in sequences):
                found.append(with_index(term, n, i - offset))
        yield from (
            T for T in found if i in T.free and varies_twice(T, i) and not (is_call(T) and is_function_of_numbers(T))
        )


def along_a_difference(conclusion: Expr, i: Var, span: Range) -> Iterator[Expr]:
    """⟨u, x[i]⟩, where u is the argument of a norm and holds x at both ends of the range."""
    for u in (t.args[0] for t in free_parts(conclusion) if t.op == "norm" and is_measure(t)):
        terms = [t for t in free_parts(u) if t.op == "at" and t.sort == VECTOR and t.args[1].sort == INT]
        for x, y in permutations(terms, 2):
            gap, length = affine(x.args[1] - span.first), affine(y.args[1] - x.args[1] - span.length)
            if x.args[0] is y.args[0] and not gap.direction and length == ((), 0):
                yield call("dot", u, call("at", x.args[0], i + gap.offset))


def of_the_end(conclusion: Expr, i: Var, span: Range) -> Iterator[Expr]:
    """A root, a logarithm or a power of the end of the range, as in Σ 1/√i <= 2√n."""
    match affine(span.last + 1):
        case ((Var() as n, 1),), offset:
            for x in atoms(conclusion):
                if is_function_of_numbers(x) and n in x.free and x.ops.isdisjoint(("at", "sum", "min", "max")):
                    yield from (
                        [with_index(x, n, i - offset)] if x.op != "log" or affine(span.first).offset > offset else []
                    )


def geometric(term: Expr, i: Var) -> Iterator[Expr]:
    """A term in which the index occurs only in exponents is a multiple of its own difference."""
    varying = [x for x in atoms(term) if i in x.free]
    yield from [term] if varying and all(map(is_power, varying)) else []


def weighted(terms: Terms, bodies: Iterable[Expr], recursions: Iterable[Expr], i: Var) -> Iterator[Expr]:
    """A recursion is multiplied by what turns one of its terms into a sum's. Its other terms may then telescope."""
    summands = [linear_parts(terms, body, i) for body in bodies]
    for parts in (linear_parts(terms, slack(recursion), i) for recursion in recursions):
        scales = [own[key][0] / c for own in summands for key, (c, _) in parts.items() if key in own]
        for scale in dict.fromkeys(map(tidy, scales)):
            for c, x in parts.values():
                later = parts.get(terms.key(shifted(x, i, 1)))
                for weight in (tidy(scale * c), shifted(tidy(scale * later[0]), i, -1)) if later else ():
                    yield from [weight * x] if i in weight.free else []


def linear_parts(terms: Terms, term: Expr, i: Var) -> dict[int, tuple[Expr, Expr]]:
    """The coefficient of each atom that varies and occurs to one power only, by the key of that power."""
    found, term = {}, terms.plain(term)
    for x in atoms(term) if term.sort.is_real else ():
        if i in x.free and "at" in x.ops and len(parts := coefficients(term, x)) == 2 + (x.op == "norm"):
            power = x ** (len(parts) - 1)
            found[terms.key(power)] = parts[-1], power
    return found
