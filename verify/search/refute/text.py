"""A witness as the user reads it: with each free term keyed as it is written."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from flint import ctx

from symbolic.language.build import call
from symbolic.language.evaluator import evaluate
from symbolic.language.runs import Recurrence, at, components, recurrence_of, recurrences
from symbolic.language.signatures import integer_value
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, substitute, subterms, transform
from symbolic.language.tree import App, Bind, Expr, Var
from symbolic.language.truth import ANYTHING, CannotTell, Undefined
from symbolic.language.values import Value
from verify.claims.model import Proposition
from verify.kernel.evaluation import STAGES, Exact
from verify.kernel.instance import instance_at
from verify.numeric.judge import hypotheses_of
from verify.numeric.space import sequences_read
from verify.search.refute.members.tidying import tidied
from verify.search.terms.constants import plain

MOST_TERMS = 24


def witness_terms(proposition: Proposition, witness: Mapping[str, Expr]) -> dict[str, Expr]:
    """A free sequence is replaced by those of its terms that the claim reads.

    If they are many, the terms are those that its table lists. The key `x[k]` then stands for all the others; but those
    of a sequence that an inequality bounds are given by `slack of x[k]`, the gap between the two sides of its line.
    """
    formulas_in_k = {
        name: value for name, value in witness.items() if isinstance(value, Bind) and value.op == "sequence"
    }
    general = {f"{name}[k]": body_at(value, Var("k", INT)) for name, value in formulas_in_k.items()}
    shown = _listed_terms(proposition, witness)
    return {name: value for name, value in shown.items() if name not in formulas_in_k} | general


def _listed_terms(proposition: Proposition, witness: Mapping[str, Expr]) -> dict[str, Expr]:
    if not any(value.op in ("table", "cases") for value in witness.values()):
        return dict(witness)
    concrete, _ = instance_at(proposition, witness)
    point = {d.variable: witness[d.variable.name] for d in concrete.declarations}
    sequences = {x.name: x for x in point if point[x].op == "table"}
    formulas = (proposition.statement, *proposition.assumptions)
    idle = {name for name in sequences if name.endswith("[]")} - {x.name for x in sequences_read(*formulas)}
    picked = {r.x.name for _, r in _solutions(formulas) if r.step and r.step.body.op == "pick"}
    families = {d.variable.name for d in proposition.declarations if d.domain.op == "family"}
    terms: dict[str, Expr] = {}
    for name, value in witness.items():
        if name in sequences:
            terms |= {} if name in idle else _terms(concrete, point, sequences[name], picked)
        elif value.op == "table":
            terms |= {f"{name}[{j!r}]": member for j, member in zip(value.args[1::2], value.args[2::2], strict=True)}
            terms |= {} if name in families else {f"{name}[k]": value.args[0]}
        elif not name.endswith("()"):
            terms[name] = value
        elif value.op == "cases" and len(value.args) == 1:  # a longer table lists choices that have no rival
            terms[f"tie-break of {name.rstrip('()0123456789')}"] = value.args[0]
    return terms


def _solutions(formulas: Sequence[Expr]) -> Iterator[tuple[Expr, Recurrence]]:
    runs = (node for node in subterms(*formulas, under_binders=True) if isinstance(node, Bind) and node.op == "run")
    return (pair for run in runs for pair in zip(components(run), recurrences(run), strict=True))


def _terms(proposition: Proposition, point: Mapping[Var, Expr], x: Var, picked: Collection[str]) -> dict[str, Expr]:
    name, (default, *pairs) = x.name.removesuffix("[]").removesuffix("'"), point[x].args
    listed = {integer_value(index) or 0: value for index, value in zip(pairs[::2], pairs[1::2], strict=True)}
    read, solution = _indices_read(proposition, point, x), _solution(proposition, x)
    complete = read is not None and len(read) <= MOST_TERMS
    indices = sorted(read or () if complete else listed)
    for choices, r in _solutions((proposition.statement, *proposition.assumptions)) if name in picked else ():
        if r.x.name == name and choices.free <= point.keys():
            return {f"{name}[{n}]": tidied(substitute(at(choices, n), point)) for n in indices}
    if solution is None or (step := recurrence_of(solution).step) is None:
        terms = {f"{name}[{n}]": listed.get(n, default) for n in indices}
        return terms if complete else terms | {f"{name}[k]": default}
    if complete:
        return {f"{name}[{n}]": _written_out(substitute(at(solution, n), point)) for n in indices}
    gap = step.body.args[1].op
    slacks = {**{str(n): listed[n] for n in indices}, "k": default}
    return {f"slack of {name}[{n}]": plain(call(gap, value)) for n, value in slacks.items()}


def _solution(proposition: Proposition, x: Var) -> Expr | None:
    """The sequence that is x's, if an inequality gives its general line."""
    for node in subterms(proposition.statement, *proposition.assumptions, under_binders=True):
        if node.op == "component" and (r := recurrence_of(node)).rest is x and r.step:
            match r.step.body:
                case App("add" | "sub", (_, App("abs" | "exp", (App("at", (sequence, _)),)))) if sequence is x:
                    return node
    return None


def _indices_read(proposition: Proposition, point: Mapping[Var, Expr], x: Var) -> set[int] | None:
    """None if the evaluation cannot follow the claim to its end."""
    read: set[int] = set()
    statements = [s for s in (*hypotheses_of(proposition), proposition.statement) if x in s.free]
    with ctx.workprec(STAGES[1][0]), suppress(Undefined, CannotTell):
        if not any(value.free for value in point.values()):
            numbers = Exact(*STAGES[1])
            values = {y: evaluate(value, numbers) for y, value in point.items()}

            def reading(n: int) -> Value:
                read.add(n)
                return values[x](n)

            if ANYTHING not in [evaluate(s, numbers, {**values, x: reading}) for s in statements]:
                return read
    return None


@lru_cache(maxsize=256)
def _written_out(term: Expr) -> Expr:
    def opened(node: Expr) -> Expr:
        if node.op == "at" and node.args[0].op == "component" and (n := integer_value(node.args[1])) is not None:
            return _written_out(recurrence_of(node.args[0]).line(n))
        return plain(node) if node.sort.is_real else node

    return transform(term, opened)
