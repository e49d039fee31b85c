"""The edits that may make a false claim true: another relation, a smaller domain, a better constant.

Each function takes a claim, its counterexample and a deadline. It yields a list of alternatives for each edit that
survives a brief look for a counterexample, the sharpest first.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from time import process_time

from flint import fmpq

from symbolic.language.build import interval, le
from symbolic.language.parse import parse
from symbolic.language.signatures import INTERVALS, RELATIONS
from symbolic.language.sorts import INT
from symbolic.language.syntax import Node
from symbolic.language.text import surface_text
from symbolic.language.traversal import substitute, transform
from symbolic.language.tree import ZERO, Expr, Num, Var
from symbolic.language.unparse import applied, name, unparse
from verify.claims.errors import ClaimFileError
from verify.claims.model import Claim, Declaration, Hint, Proposition
from verify.kernel.instance import has_vectors, instance_at
from verify.kernel.polynomials import Ring, coefficients_in
from verify.numeric.judge import sides_at
from verify.numeric.margins import atoms
from verify.search.core.attempt import Search
from verify.search.refute.numerals import numeral
from verify.search.repairs.frontier import ENDLESS, Frontier, Hopeless, Witness, failure
from verify.search.repairs.programs import worst
from verify.search.repairs.rewording import Edit, assuming, constants, edited, lines, with_fractions
from verify.search.terms.constants import approximate, complexity, roundings
from verify.search.terms.rational import nonzero_divisors, tidy
from verify.search.terms.solutions import factors

_HOLE = name("constant_to_find")
_LARGE = 10**9
"""From where an `eventually` claim is looked at."""
_MOST_TERMS, _SIMPLE, _NEAR_STEPS = 3, 20, 4
_MOST_CONSTANTS, _WIDEST_RATIO, _LONGEST_BOUND = 4, 1000, 11
_OTHER_RELATIONS = {"<": ("<=", ">=", ">"), ">": (">=", "<=", "<"), "<=": (">=",), ">=": ("<=",), "==": ("<=", ">=")}


@dataclass(frozen=True, slots=True)
class Candidate:
    """With `needs_proof`, a grid is too little evidence for it, as a few functions are for a class."""

    edit: Edit
    claim: Claim
    needs_proof: bool


Proposals = Iterator[list[Candidate]]
Proposer = Callable[[Claim, Witness, float], Proposals]


def propose(proposer: Proposer, claim: Claim, witness: Witness, seconds: float) -> list[list[Candidate]]:
    deadline = process_time() + seconds
    with suppress(Hopeless):
        start = failure(_testable(claim), deadline) if claim.proposition.eventually else witness
        return [] if start is None else list(filter(None, proposer(claim, start, deadline)))
    return []


def other_relation(claim: Claim, witness: Witness, deadline: float) -> Proposals:
    """The non-strict form; failing that, the opposite inequality, or one half of an equation."""
    show = _show(claim)
    comparisons = [node for node in show.new[0].walk() if node.kind == "chain" or node.head == "pd"]
    edits = []
    for node in comparisons[::-1][:3]:
        signs = node.label.split()
        if node.head == "pd":
            edits.append(show.swapped(node, applied("psd", *node.children[1:])))
        for i, sign in enumerate(signs):
            others = _OTHER_RELATIONS.get(sign, ())[: None if node is show.new[0].bare else int(sign in "<>")]
            edits += [
                show.swapped(node, replace(node, label=" ".join((*signs[:i], other, *signs[i + 1 :]))))
                for other in others
            ]
    yield list(islice(_surviving(claim, edits, deadline), 1))


def smaller_domain(claim: Claim, witness: Witness, deadline: float) -> Proposals:
    """A bound on one variable in terms of the others. Failing that, for each: all but one value, or constant bounds."""
    ranges = [] if claim.proposition.eventually else _ranges(claim, witness)[::-1]
    bounds = (edit for each, _ in ranges for edit in _symbolic_bounds(claim.proposition, each.variable, witness))
    if found := list(islice(_surviving(claim, bounds, deadline), 1)):
        yield found
        return
    for i, (declaration, start) in enumerate(ranges):
        x, own = declaration.variable, process_time() + (deadline - process_time()) / min(2, len(ranges) - i)
        apart = ">" if start == _end(declaration, -1) else "<" if start == _end(declaration, 1) else "!="
        if found := list(_surviving(claim, [assuming(apart, name(x.name), numeral(witness[x.name]))], own)):
            yield found
        else:
            sides = [_bounded(claim, declaration, start, witness, direction, own) for direction in (1, -1)]
            yield from sides if any(sides) else [_near_zero(claim, declaration, start, witness, own)]


def better_constant(claim: Claim, witness: Witness, deadline: float) -> Proposals:
    """One numeral of the statement, or else a factor for one side or one term; and one numeral of the domain."""
    assert claim.wording
    places: dict[bool, list[tuple[Edit, fmpq]]] = {True: [], False: []}
    for line in lines(claim.wording):
        line = replace(line, new=tuple(map(with_fractions, line.new)))
        for part in (part for node in line.new for part in constants(node)):
            value = approximate(parse(surface_text(part))) or fmpq(0)
            # A variable's own constant bounds are the business of `smaller_domain`.
            if line.key == "show" or not any(part in n.children for n in line.new[0].walk() if n.kind != "product"):
                places[line.key == "show"].append((line.swapped(part, _HOLE), value))
    for kind, more in ((places[False], []), ([*_scaled(claim), *places[True]], list(_scaled_terms(claim)))):
        likely = sorted(kind, key=lambda place: place[1] == 1)[:_MOST_CONSTANTS] + more  # a 1 is seldom the slip
        turned = (_turned(claim, edit, value, witness, sign, deadline) for edit, value in likely for sign in (1, -1))
        yield next(filter(None, turned), [])


def least_threshold(claim: Claim, threshold: Expr, seconds: float) -> tuple[Claim, list[Candidate]] | None:
    """For a true `eventually`: the claim from a late failure on, with that for its witness, and from just after it."""
    large, end, deadline = claim.proposition.eventually, approximate(threshold), process_time() + seconds
    assert large
    below = edited(claim, assuming("<", name(large.name), unparse(threshold)), eventually=False)
    with suppress(Hopeless):
        witness = failure(below.proposition, deadline)
        if end is None or witness is None or (start := approximate(witness[large.name])) is None:
            return None
        edit = assuming(">=", name(large.name), _HOLE)
        family = _family(claim, edit, large.sort == INT, eventually=False)
        frontier = Frontier(family, start, witness, 1, fmpq(end.ceil()), deadline, large)
        with suppress(Hopeless):
            frontier.locate()
        late = frontier.rounded(frontier.bad, -1)
        failing = edited(claim, edit.swapped(_HOLE, numeral(late)), eventually=False)
        hint = Hint("witness", values={**frontier.witness, large.name: late})
        edits = [edit, assuming(">", name(large.name), _HOLE)]
        closer = _at_frontier(claim, frontier, edits, eventually=False) if frontier.good < end else []
        return replace(failing, proof=(hint,)), closer
    return None


def _show(claim: Claim) -> Edit:
    assert claim.wording
    return lines(claim.wording)[0]


def _testable(claim: Claim) -> Proposition:
    proposition = claim.proposition
    beyond = (le(_LARGE, proposition.eventually),) if proposition.eventually else ()
    return replace(proposition, assumptions=(*proposition.assumptions, *beyond), eventually=None)


def _family(claim: Claim, edit: Edit, is_whole: bool = False, eventually: bool = True) -> Proposition:
    constant = f"{_HOLE.label} in {'integers' if is_whole else 'reals'}"
    return _testable(edited(claim, edit, constant, eventually=eventually))


def _surviving(claim: Claim, edits: Iterable[Edit], deadline: float, eventually: bool = True) -> Iterator[Candidate]:
    for edit in edits:
        with suppress(ClaimFileError, Hopeless):
            changed = edited(claim, edit, eventually=eventually)
            # What was found with the last of the time is still worth deciding.
            if failure(_testable(changed), max(deadline, min(deadline + 0.4, process_time() + 0.1))) is None:
                yield Candidate(edit, changed, has_vectors(changed.proposition))


def _ranges(claim: Claim, witness: Witness) -> list[tuple[Declaration, fmpq]]:
    """The variables of `for` that range over an interval, with their values at the witness."""
    assert claim.wording
    typed = {node.label for items in claim.wording.declarations for item in items for node in item.walk()}
    ranges = [each for each in claim.proposition.declarations if each.variable.name in typed]
    values = ((each, approximate(witness[each.variable.name])) for each in ranges if each.domain.op in INTERVALS)
    return [(each, value) for each, value in values if value is not None]


def _symbolic_bounds(proposition: Proposition, x: Var, witness: Witness) -> Iterator[Edit]:
    """x on the other side of a short root of a comparison, such as 2/L."""
    if has_vectors(proposition):
        return
    point = {each.variable: witness[each.variable.name] for each in proposition.declarations}

    def at_witness(term: Expr) -> fmpq:
        return approximate(substitute(term, point)) or fmpq(0)

    def signed(term: Expr) -> Expr:
        is_real_size = term.op == "abs" and term.args[0].sort.is_real
        return (term.args[0] if at_witness(term.args[0]) >= 0 else -term.args[0]) if is_real_size else term

    for atom in atoms(proposition.statement):
        is_real = atom.op in RELATIONS and all(side.sort.is_real for side in atom.args)
        slack = transform(atom.args[1] - atom.args[0], signed) if is_real and "run" not in atom.ops else Num(0)
        longest = min(_LONGEST_BOUND, slack.size // 2)  # a longer one would only restate the comparison
        parts = (slack, *(condition.args[0] for condition in nonzero_divisors(slack)))
        for factor in (factor for part in parts for factor in factors(part)):
            ring = Ring([factor])
            if [moving for moving in ring.atoms if x in moving.free] == [x]:
                c = [ring.expression(part) for part in coefficients_in(ring.quotient(factor)[0], ring.position(x))]
                if len(c) == 2 and (root := tidy(-c[0] / c[1])).free and root.size <= longest:
                    gap = at_witness(x - root)
                    relations = ("<=", "<") if gap > 0 else (">=", ">") if gap < 0 else ("!=", "<", ">")
                    yield from (assuming(relation, name(x.name), unparse(root)) for relation in relations)


def _end(declaration: Declaration, direction: int) -> fmpq:
    end = declaration.domain.args[direction > 0]
    value = None if end.free or not end.sort.is_number else approximate(end)
    return direction * ENDLESS if value is None or end.op in ("oo", "-oo") else value


def _bounded(
    claim: Claim, declaration: Declaration, start: fmpq, witness: Witness, direction: int, deadline: float
) -> list[Candidate]:
    """A bound that cuts off the counterexamples, and leaves more than the end of the range."""
    x, end = declaration.variable, _end(declaration, direction)
    relation = ">" if direction > 0 else "<"
    edits = [assuming(sign, name(x.name), _HOLE) for sign in (f"{relation}=", relation)]
    room = 1 if x.sort == INT else min(abs(end - start), abs(end) or fmpq(1)) / 10**6
    limit = end if abs(end) == ENDLESS else end - direction * room
    if x.sort == INT and has_vectors(claim.proposition):  # farther out, a brief look sees nothing in any case
        limit = direction * min(direction * limit, direction * start + _NEAR_STEPS)
    if direction * (limit - start) <= 0:
        return []
    frontier = Frontier(_family(claim, edits[0], x.sort == INT), start, witness, direction, limit, deadline, x)
    return _located(claim, frontier, edits[: 1 if x.sort == INT else 2])


def _near_zero(claim: Claim, declaration: Declaration, start: fmpq, witness: Witness, until: float) -> list[Candidate]:
    x = declaration.variable
    if x.sort == INT or not start or not _end(declaration, -1) < 0 < _end(declaration, 1):
        return []
    edits = [assuming(sign, applied("abs", name(x.name)), _HOLE) for sign in ("<=", "<")]
    frontier = Frontier(_family(claim, edits[0]), abs(start), witness, -1, abs(start) / 10**6, until, x)
    return _located(claim, frontier, edits)


def _scaled(claim: Claim) -> Iterator[tuple[Edit, fmpq]]:
    """The right side, which is usually the bound, times a constant."""
    show = _show(claim)
    if (node := show.new[0].bare).kind == "chain" and len(node.children) == 2:
        side = node.children[1]
        if side.bare.kind != "number":
            yield show.swapped(side, Node("product", "*", (_HOLE, side))), fmpq(1)


def _scaled_terms(claim: Claim) -> Iterator[tuple[Edit, fmpq]]:
    """A term of a sum on either side, the last first. Where a factor was lost, no numeral stands."""
    show = _show(claim)
    sides = node.children if (node := show.new[0].bare).kind == "chain" and len(node.children) == 2 else ()
    terms = [term for side in sides if side.bare.kind == "sum" for term in side.bare.children[1:]]
    for term in [term for term in terms[::-1] if not any(constants(term))][:_MOST_TERMS]:
        yield show.swapped(term, Node("product", "*", (_HOLE, term))), fmpq(1)


def _turned(claim: Claim, edit: Edit, value: fmpq, witness: Witness, direction: int, until: float) -> list[Candidate]:
    """A constant keeps its sign. That of an equation is found from the half that fails."""
    with suppress(ClaimFileError):
        family = _family(claim, edit)
        if family.statement.op == "eq" and all(side.sort.is_real for side in family.statement.args):
            family = replace(family, statement=_failing_half(family, value, witness))
        limit = value * fmpq(_WIDEST_RATIO) ** direction if value else fmpq(direction * _WIDEST_RATIO)
        if sharp := _by_program(claim, edit, family, value, direction, until):
            return sharp
        frontier = Frontier(family, value, witness, direction, limit, until)
        found = _located(claim, frontier, [edit])
        # A strict inequality that fails only by equality has the best constant already.
        return found if claim.proposition.eventually or abs(frontier.bad - value) > abs(value) / 10**9 else []
    return []


def _by_program(
    claim: Claim, edit: Edit, family: Proposition, value: fmpq, direction: int, until: float
) -> list[Candidate]:
    """Over classes, at the worst case of them all: exactly if it is recognised, and at a round number just inside."""
    if value <= 0 or not has_vectors(family) or edit.key != "show":
        return []
    hole, *others = family.declarations
    near = replace(family, declarations=(Declaration(hole.variable, interval(value / 2, 2 * value)), *others))
    found = worst(near, direction, Search.lasting((until - process_time()) / 2))
    if not found or not value / _WIDEST_RATIO < found.estimate or direction * (found.estimate - value) <= 0:
        return []
    inside = (q for q in roundings(found.estimate) if 1e-6 < float(direction * (q / found.estimate - 1)) <= 1e-3)
    values = [*(each for each in found.exact if complexity(each) <= _SIMPLE), *map(Num, islice(inside, 1))]
    return [Candidate(each, edited(claim, each), True) for each in (edit.swapped(_HOLE, numeral(v)) for v in values)]


def _failing_half(family: Proposition, value: fmpq, witness: Witness) -> Expr:
    left, right = family.statement.args
    instance, _ = instance_at(replace(family, statement=le(left, right)), witness)
    values = {**witness, _HOLE.label: Num(value)}
    sides = sides_at(instance, {each.variable: values[each.variable.name] for each in instance.declarations})
    return le(right, left) if sides and sides[0].holds else le(left, right)


def _located(claim: Claim, frontier: Frontier, edits: list[Edit]) -> list[Candidate]:
    with suppress(Hopeless):
        frontier.locate()
        return _at_frontier(claim, frontier, edits)
    return []


def _at_frontier(claim: Claim, frontier: Frontier, edits: list[Edit], eventually: bool = True) -> list[Candidate]:
    """The first edit that survives at the exact value, and the first edit at a round number just inside."""

    def surviving(value: Expr | None, edits: list[Edit]) -> list[Candidate]:
        filled = () if value is None else (edit.swapped(_HOLE, numeral(value)) for edit in edits)
        return list(islice(_surviving(claim, filled, frontier.deadline, eventually), 1))

    exact, rounded = frontier.exact(), frontier.rounded(frontier.good, 1)
    sharp = surviving(exact, edits)
    if sharp and exact in (ZERO, rounded):
        return sharp
    # Bisection stops where a grid stops seeing failures, so one more grid would be no evidence.
    return sharp + [
        replace(each, needs_proof=each.needs_proof or frontier.is_bisected) for each in surviving(rounded, edits[:1])
    ]
