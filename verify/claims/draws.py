"""The lines of `run` that make draws, such as `w[k] ~ noise(v)`, and what a run with draws must keep to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from symbolic.language import overloads
from symbolic.language.build import TRUE, WHOLE, call
from symbolic.language.checker import Checker
from symbolic.language.names import Scope
from symbolic.language.operations.chance import LAWS, OUTCOME, values_of
from symbolic.language.runs import name_of
from symbolic.language.signatures import integer_value
from symbolic.language.sorts import INT, REAL, VECTOR, Sort, SortError, map_sort
from symbolic.language.stages import OMEGA, Stage, known
from symbolic.language.syntax import LanguageError, Node
from symbolic.language.traversal import body_at, substitute, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.claims.recurrences import Line, at_each_index

if TYPE_CHECKING:
    from verify.claims.reading import Reading

_FORMS = "write `i[k] ~ uniform(1, n)`, `c[k] ~ bernoulli(p)` or `w[k] ~ noise(v)`"


def places(run: Sequence[Node]) -> dict[Node, int]:
    """For each line, how many draws of its step come before it or with it.

    Draws from finitely many values are independent, so neighbours may change places: coins go last, where a proof can
    simply weigh their two sides.
    """
    found, count = {}, 0
    for is_independent, group in groupby(run, lambda node: node.kind == "~" and node.children[1].head != "noise"):
        for node in sorted(group, key=lambda node: is_independent and node.children[1].head == "bernoulli"):
            found[node] = count = count + (node.kind == "~")
    return found


def drawn_sort(node: Node, found: Sort) -> Sort:
    """Noise is a vector or a number, as its use shows."""
    return INT if node.children[1].head != "noise" else VECTOR if found == VECTOR else REAL


def require_drawable(node: Node, sort: Sort, domain: Expr) -> None:
    """`for` may give a draw its sort, and no more."""
    if domain is not WHOLE or drawn_sort(node, sort) != sort:
        raise LanguageError("the law of a draw says where it lies", node.span, "remove its sequence from `for`")


def draws(checker: Checker, name: str, sort: Sort, place: int) -> Expr:
    """A sequence whose k-th term is known from that place of the step k on."""
    checker.hidden[W := Var(f"{name}~", map_sort(OUTCOME, sort).sequences)] = None
    return call("draws", W, OMEGA, place)


def law(checker: Checker, line: Line, sequence: Expr, scope: Scope) -> Expr:
    """In the line's own counter."""
    name, items = line.value.head, line.value.children[1:]
    if (
        not line.variable
        or line.offset
        or name not in LAWS
        or line.value.label != "()"
        or len(items) != len(LAWS[name])
    ):
        raise LanguageError("a draw is not typed this way", line.node.span, _FORMS)

    def read(inner: Scope, k: Expr) -> Expr:
        parameters = [checker.formula(item, inner) for item in items]
        if name != "noise" and any(OMEGA in each.free for each in parameters):
            raise LanguageError(f"the parameters of `{name}` may not be random", line.value.span, "use `noise`")
        try:
            return call(name, *sequence.args, k, *map(overloads.as_sort, parameters, LAWS[name]))
        except SortError as error:
            raise LanguageError(str(error), line.value.span, _FORMS) from None

    stated = at_each_index(checker, line, scope, read)
    assert isinstance(stated, Bind)
    return stated.body


def faults(reading: Reading) -> Iterator[LanguageError]:
    """What would leave it open which draws a term may depend on."""
    run, show = reading.formulas.steps, reading.formulas.show
    variables = [d.variable.name for d in reading.declared.values() if values_of(d.variable.sort)]
    for d in reading.declared.values():
        if OMEGA in d.domain.free:
            yield LanguageError(f"the domain of `{d.variable.name}` is random", show.span, "state that in `assume`")
    if not reading.laws and any(len(mean.args) > 1 for mean in reading.checker.expectations):
        yield LanguageError("`E(expr, k)` needs a run that makes draws", show.span, _FORMS)
    loose = next((node for node in run if node.kind not in ("=", "~") and node.label != "=="), None)
    if variables and (node := next((node for node in run if node.kind == "~"), loose)):
        message = f"nothing says how this line depends on the random variable `{variables[0]}`"
        yield LanguageError(message, node.span, "use either `random` or draws, and state bounds in `assume`")
    if not reading.laws and not variables:
        return
    for node in reading.flows.general[:1]:
        yield LanguageError("a solution may not be random", node.span, "state the claim for one outcome")
    for name in sorted(reading.sorts.keys() - reading.declared.keys()):
        if _is_given(name, reading):
            continue
        node = next(part for root in reading.formulas.nodes for part in root.walk() if part.is_name(name))
        advice = f"add `{name} in sequences(…)` to `for`, or give it a line for every k"
        yield LanguageError(f"nothing says whether `{name}` is random", node.span, advice)
    place = places(run)
    for line in reading.draw_lines:
        stated = reading.laws[line.name]
        yield from _too_early(line, stated.args[4], Stage(stated.args[3], place[line.node] - 1))
    solved = {r.x: reading.sequence(r.x.name) for r in reading.system}
    for line in reading.lines:
        step = next(r.step for r in reading.system if r.x.name == line.name)
        if reading.laws and line.variable and line.relation != "=" and step:
            k = Var("k'", INT)
            yield from _too_early(line, substitute(body_at(step, k), solved), Stage(k, place[line.node]))


def _is_given(name: str, reading: Reading) -> bool:
    """Do the lines give each term that is read, but for start values?"""
    lines = [line for line in (*reading.lines, *reading.draw_lines) if line.name == name]
    if not lines or any(line.variable for line in lines):
        return bool(lines or reading.laws)
    claim, last = reading.proposition(), max(0, *(line.offset for line in lines))
    terms = subterms(claim.statement, *claim.assumptions, under_binders=True)
    indices = [integer_value(t.args[1]) for t in terms if t.op == "at" and name_of(t.args[0]) == name]
    return all(n is not None and n <= last for n in indices)


def _too_early(line: Line, term: Expr, stage: Stage) -> Iterator[LanguageError]:
    if known(term, OMEGA, stage) is not TRUE:
        yield LanguageError(
            "this line reads a draw that is not made before it", line.node.span, "move it below that draw"
        )
