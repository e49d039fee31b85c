"""Choosing the rows of the tables of matrix facts, and their values, from the goal.

A row's id says how it is used. A `law` or a `bound` is added where the goal holds the first functions that it names; a
`use`, where its first assumption is a hypothesis; a `source` takes that hypothesis's place. A `test` reduces a goal
that is its statement to its assumptions.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, product
from time import process_time

from symbolic.language.any_size import block_diagonal
from symbolic.language.build import call, conjuncts, normal
from symbolic.language.sizes import dimensions, is_sized, same
from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import App, Bind, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.meaning import value
from verify.kernel.rules import facts
from verify.search.core.attempt import Attempt
from verify.search.terms.linear import affine
from verify.search.words.setting import as_array, is_array, is_letter

Binding = dict[Var, Expr]
Filter = Callable[[Expr], bool]
MEASURES = ("norm", "frobenius", "det", "rank", "eig_min", "eig_max", "sigma_min", "spectral_radius", "hinf", "entry")
FUNCTIONS = ("inv", "pinv", "sqrtm", "lyap", "dlyap", "ones", "diagonal", "matpow", "expm", "kron", "sum", "limit")
MOST_INSTANCES, PREMISE_SECONDS = 40, 0.25
_GATES = frozenset((*MEASURES, *FUNCTIONS, "trace", "log", "root", "hurwitz")) - {"inv", "diagonal", "matpow", "entry"}


@cache
def _rows(role: str) -> dict[str, tuple[frozenset[str], frozenset[str]]]:
    """With the functions that each statement and first assumption name. Reading a row costs far more than this."""

    def named(text: object) -> frozenset[str]:
        return _GATES.intersection(re.findall(r"(\w+)\(", str(text).replace("^(1/", " root(")))

    rows = ((name, row) for name, row in facts.fact_rows().items() if name.startswith(f"matrix-{role}-"))
    return {name: (named(_gating(row)), named(str(row.get("assume", "")).split("', '")[0])) for name, row in rows}


def _gating(row: Mapping[str, object]) -> str:
    """An assumed equation is rare enough, so then the goal need not name the functions of the right side."""
    return str(row["show"]).partition("==")[0] if "==" in str(row.get("assume")) else str(row["show"])


def match(pattern: Expr, term: Expr, binding: Binding) -> Iterator[Binding]:
    """Each way to extend the binding, sizes included, so that the pattern is the term."""
    if is_array(pattern) and term.op in ("point", "coordinates"):
        term = term.args[0]
    match pattern:
        case App("sized", (Var() as x, n, m)) if is_array(term) and is_sized(term):
            size, array = dimensions(term), as_array(term)
            if array.sort.within(x.sort) and binding.get(x, array) is array:
                yield from _match_all((n, m), (size.rows, size.columns), {**binding, x: array})
        case Var() if term.sort.within(pattern.sort):
            known = binding.get(pattern, term)
            if known is term or (pattern.sort == INT and same(known, term)):
                yield {pattern: term, **binding}
        case App("matpow", (A, two)) if two.rational == 2 and term.op == "matmul":
            yield from _match_all((A, A), term.args, binding)
        case App(op, parts) if parts and op == term.op and len(parts) == len(term.args):
            yield from _match_all(parts, term.args, binding)
            if op in ("add", "eq", "mul"):
                yield from _match_all(parts, term.args[::-1], binding)
        case Bind(op, (x,), domains, body) if isinstance(term, Bind) and (op, [x.sort]) == (
            term.op,
            [y.sort for y in term.variables],
        ):
            for found in _match_all((*domains, body), (*term.args, term.body), {**binding, x: term.variables[0]}):
                if all(term.variables[0] not in value.free for y, value in found.items() if y is not x):
                    yield {y: value for y, value in found.items() if y is not x}
        case _ if pattern is term and not pattern.free:
            yield binding


def _match_all(patterns: Sequence[Expr], terms: Sequence[Expr], binding: Binding) -> Iterator[Binding]:
    if not patterns:
        yield binding
        return
    for longer in match(patterns[0], terms[0], binding):
        yield from _match_all(patterns[1:], terms[1:], longer)


def _variables(name: str) -> list[Var]:
    return [d.variable for d in facts.fact_claim(name).proposition.declarations]


def _is_plain_trace(name: str, node: Expr) -> bool:
    return name == "matrix-law-trace" and node.op == "trace"


@cache
def _triggers(name: str) -> tuple[Expr, ...]:
    """The first functions in the statement, as many as hold all its variables."""
    found: list[Expr] = []
    missing, stack = set(_variables(name)), [facts.fact_claim(name).proposition.statement]
    while stack and missing:
        if (node := stack.pop()).op not in (*MEASURES, *FUNCTIONS) and not _is_plain_trace(name, node):
            stack += reversed(node.args)
        elif node.free & missing:
            found.append(node)
            missing -= node.free
    return tuple(found)


def _triggered(patterns: Sequence[Expr], terms: Sequence[Expr], binding: Binding) -> Iterator[Binding]:
    if not patterns:
        yield binding
        return
    for term in terms:
        for longer in match(patterns[0], term, binding) if term.op == patterns[0].op else ():
            yield from _triggered(patterns[1:], terms, longer)


def _any(statement: Expr) -> bool:
    return True


def _added(at: Attempt, name: str, binding: Binding, wanted: Filter = _any) -> Attempt:
    """The goal with this instance, if that is new and its premises are plain."""
    values = tuple(_tidy(binding[x]) for x in _variables(name))
    try:
        premise, statement = facts.instance(name, values)
    except SortError:
        return at
    is_new = not all(map(at.goal.evident, conjuncts(normal(statement)))) and wanted(normal(statement))
    return at.fact(name, *values) if is_new and all(_is_plain(at, part) for part in conjuncts(premise)) else at


def _is_plain(at: Attempt, premise: Expr) -> bool:
    """One that took long to fail is not tried at every later goal again."""
    costly: set[Expr] = at.search.notes.setdefault(_is_plain, set())
    if at.goal.evident(premise) or premise in costly:
        return at.goal.evident(premise)
    start, is_shown = process_time(), at.shows(premise, seconds=PREMISE_SECONDS)
    if not is_shown and process_time() - start > PREMISE_SECONDS / 2:
        costly.add(premise)
    return is_shown


def _tidy(value: Expr) -> Expr:
    return affine(value).term if value.sort == INT else value


def with_facts(at: Attempt, role: str, statements: Iterable[Expr], rounds: int, wanted: Filter = _any) -> Attempt:
    """The terms that one round brings in trigger the next. `wanted` is asked of what a row says."""
    tried: set[tuple[str, frozenset[tuple[Var, Expr]]]] = set()
    terms = [t for t in subterms(*statements) if t.op in (*MEASURES, *FUNCTIONS, "trace")]
    ops, first = at.goal.ops, len(at.goal.hypotheses)
    ops |= {"root" for t in subterms(at.goal.conclusion) if t.op == "pow" and t.args[1].op == "div"}
    largest = max((t.size for t in terms), default=0)
    for later in range(rounds):
        start = at
        for name, (named, _) in _rows(role).items():
            if (named <= ops if role == "bound" else named <= {"det"} or named & ops) and not (
                later and name.endswith(("power", "exponential", "exponential-of-sum"))
            ):
                for binding in islice(_triggered(_triggers(name), terms, {}), MOST_INSTANCES):
                    if (key := (name, frozenset(binding.items()))) not in tried and len(tried) < 3 * MOST_INSTANCES:
                        tried.add(key)
                        at = _added(at, name, binding, wanted)
        if at is start or len(at.goal.hypotheses) > first + MOST_INSTANCES:
            break
        new = (t for t in subterms(*at.goal.hypotheses[first:]) if t.op in (*MEASURES, *FUNCTIONS))
        terms = list(
            dict.fromkeys(
                (*terms, *(t for t in new if (t.size < largest if role == "bound" else t.op not in MEASURES)))
            )
        )
    return at


def _assumptions(name: str) -> list[Expr]:
    return [value(assumption) for assumption in facts.fact_claim(name).proposition.assumptions]


def _from_hypotheses(name: str, goal: Goal, binding: Binding) -> Iterator[Binding]:
    for pattern in _assumptions(name)[:1]:
        yield from (found for h in goal.hypotheses for found in match(pattern, h, binding))


def with_uses(at: Attempt) -> Attempt:
    goal = at.goal
    for name, (shown, named) in _rows("use").items():
        is_wanted = named <= goal.ops and (named or shown <= goal.conclusion.ops | {"det"})
        for binding in _from_hypotheses(name, goal, {}) if is_wanted else ():
            matrices = [A for A in binding.values() if A.sort.is_matrix]
            is_mirror = name.endswith(("stable", "convergent")) and matrices[0].op == "transpose"
            is_thin = any(1 in (A.sort.shape or ()) for A in matrices)
            if not is_mirror and ("norm" not in named or is_thin == name.endswith("length")):
                at = _added(at, name, binding)
    return at


def rows_for(role: str, term: Expr, A: Expr) -> Iterator[tuple[str, tuple[Expr, ...]]]:
    """Each row about this term, with A for the one variable that the term does not give."""
    for name in _rows(role):
        for binding in match(_triggers(name)[0], term, {}):
            yield name, tuple(_tidy(binding.get(x, A)) for x in _variables(name))


def sources(goal: Goal) -> Iterator[tuple[str, tuple[Expr, ...], Expr]]:
    """Each row that says what exists because of a hypothesis, with its values and that hypothesis."""
    for name, (_, named) in _rows("source").items():
        for h in goal.hypotheses if named <= goal.ops else ():
            for binding in islice(match(_assumptions(name)[0], h, {}), 1):
                values = tuple(_tidy(binding[x]) for x in _variables(name))
                if not any(A.op == "transpose" and replace(h, {A: A.args[0]}) in goal.hypotheses for A in values):
                    yield name, values, h


def tests_for(goal: Goal) -> Iterator[tuple[str, tuple[Expr, ...]]]:
    """Each row whose statement is the conclusion, with values for its variables. The more special ones come first."""
    for name, (named, assumed) in sorted(_rows("test").items(), key=lambda row: -len(row[1][0])):
        if named <= goal.conclusion.ops and (named or assumed <= goal.ops):
            pattern, variables = value(facts.fact_claim(name).proposition.statement), _variables(name)
            for binding in match(pattern, goal.conclusion, {}):
                for whole in _completed(name, goal, binding):
                    yield name, tuple(_tidy(whole[x]) for x in variables)


def _completed(name: str, goal: Goal, binding: Binding) -> Iterator[Binding]:
    """A matrix that must be semidefinite is one that is known to be, or its inverse; any other is in a hypothesis."""
    missing = [d for d in facts.fact_claim(name).proposition.declarations if d.variable not in binding]
    if not missing:
        yield binding
    elif missing[0].domain.op == "matrices":
        yield from _from_hypotheses(name, goal, binding)
    else:
        n = binding[next(iter(missing[0].domain.free))]
        known = [h for h in goal.hypotheses if h.op in ("psd", "pd") and is_sized(h.args[0])]
        known = [
            h
            for h in known
            if same(dimensions(h.args[0]).rows, n) and h.args[0].op in ("sized", *FUNCTIONS, "variable")
        ]
        inverses = [call("inv", h.args[0]) for h in known if h.op == "pd" and h.args[0].op != "inv"]
        for P in dict.fromkeys(
            (*(h.args[0] for h in known), call("eye", n), *inverses, *_diagonal_pairs(goal, binding))
        ):
            yield {**binding, missing[0].variable: P}


def _diagonal_pairs(goal: Goal, binding: Binding) -> Iterator[Expr]:
    """For a matrix of two block rows: diag(P, Q), of definite matrices, their inverses and identities."""
    definite = [h.args[0] for h in goal.hypotheses if h.op == "pd" and is_letter(h.args[0]) and is_sized(h.args[0])]
    known = [*definite, *(call("inv", P) for P in definite)]
    for A in [A for A in binding.values() if A.op == "stack" and len(A.args) == 2][:1]:
        heights = [dimensions(row).rows for row in A.args]
        choices = ([call("eye", n), *(P for P in known if same(dimensions(P).rows, n))] for n in heights)
        yield from map(block_diagonal, product(*choices))
