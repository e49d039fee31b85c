"""Signs of polynomials, and sums of premises with weights.

The slack of an inequality is its right side minus its left. A step says how the slack of its conclusion is made up: of
the slacks of numbered lines, with weights, and of terms whose sign can be seen.
"""

from collections.abc import Iterator, Sequence
from itertools import count

from symbolic.language.build import FALSE, product, total
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.matrices import literal
from verify.kernel.polynomials import Ring
from verify.kernel.rules.arithmetic import Range, slack
from verify.kernel.rules.decomposition import comparisons
from verify.kernel.rules.vectors import Pair, Square, Weighted, interpolation
from verify.kernel.rules.weighing import square
from verify.report.phrases import counted
from verify.report.proofs.obvious import is_bound
from verify.report.proofs.reasons import Cite, Grouped, Reason, Words, by, fixed, listed, routine, tells
from verify.report.proofs.simplifying import Simplifier, printed_size
from verify.report.proofs.tree import Proof
from verify.search.signs.oracle import sampled_signs
from verify.search.terms.rational import coefficients as coefficients_of
from verify.search.terms.rational import factorisation, ordered_ring, powers_product, tidy, vanishes

_FACTOR, _SHORT, _SCALED, _ENDLESS = 5, 8, 16, 20_000
fixed(congruent=routine(effort=0.3))


@tells("combine")
def combine(step: Proof, premises: tuple[Expr, ...], form: Expr) -> Reason:
    conclusion = step.goal.conclusion
    if printed_size(form) > _ENDLESS:
        return by("expanding")
    equations = {slack(p) for p in premises if p.op == "eq"}
    slacks = {slack(p): p for p in premises if p.op in ("lt", "le")}
    weighted, rest = [], []
    for term in _summands(form, {*slacks, *equations}):
        factors = list(_factors(term, {*slacks, *equations}))
        long = [f for f in factors if f in slacks and printed_size(slacks[f]) > _SHORT]
        if _vanishes(term, equations):
            continue
        if long and (len(long) == 1 or printed_size(term) > 60):
            main = max(long, key=printed_size)
            weighted.append((_without(term, main), slacks[main]))
        else:
            rest.append(term)
    divisors = [part.args[1] for part in subterms(replace(form, dict.fromkeys(equations, ONE))) if part.op == "div"]
    if conclusion.op == "eq" and len(equations) > 1 and any(printed_size(d) > _SHORT for d in divisors):
        return Reason((), (": the left side minus the right is ", Grouped(form, tuple(equations))))
    if conclusion.op == "eq" or (not weighted and not rest):
        return _identity(conclusion, sum(slack(p) in subterms(form) for p in premises if p.op == "eq"))
    if len(weighted) == 1 and not rest and len(list(_factors(form, set(slacks)))) > 2 and printed_size(form) < 45:
        weighted, rest = [], [form]
    return _sum(conclusion, weighted, rest, premises, len(equations))


@tells("weigh")
def weigh(
    step: Proof,
    definitions: tuple[Expr, ...],
    signs: tuple[Expr, ...],
    weighted: tuple[Weighted, ...],
    squares: tuple[tuple[Expr, Expr], ...],
) -> Reason:
    inequalities = [
        (_factorised(weight, step.goal), p)
        for weight, p in weighted
        if p.op in ("lt", "le") and tidy(weight) is not ZERO
    ]
    equations = len(weighted) - len(inequalities)
    rest = [_factorised(weight, step.goal) * square(u) for weight, u in squares if tidy(weight) is not ZERO]
    rest += [weight * slack(p) for weight, p in inequalities if printed_size(p) <= _SHORT and slack(p) is not ZERO]
    if not inequalities and not rest:
        return _identity(step.goal.conclusion, equations)
    if not rest and not equations and [weight for weight, _ in inequalities] == [ONE] and not definitions:
        return routine(effort=0.1)  # the premise, rearranged
    long = [(weight, p) for weight, p in inequalities if printed_size(p) > _SHORT]
    short = [p for _, p in inequalities if printed_size(p) <= _SHORT]
    return _sum(
        step.goal.conclusion, long, rest, [*signs, *short], equations, is_expanded=any("dot" in p.ops for _, p in long)
    )


def _factorised(weight: Expr, goal: Goal) -> Expr:
    """Each factor is turned so that it is positive, where samples tell."""
    ring = ordered_ring([weight])
    constant, powers = factorisation(*ring.quotient(weight))
    bounds = Goal(
        tuple(h for h in goal.hypotheses if h.size <= 9 and all(x.sort.is_real for x in h.free)), goal.conclusion
    )
    factors = []
    for polynomial, n in powers:
        is_sum = len(polynomial) > 1 and any(c < 0 for c in polynomial.coeffs())
        sign = -1 if is_sum and sampled_signs(bounds, ring.expression(polynomial)) == {-1} else 1
        constant *= sign ** abs(n)
        factors.append((ring.expression(sign * polynomial), n))
    return powers_product(constant, factors)


def _identity(conclusion: Expr, equations: int) -> Reason:
    return routine(effort=min(1.0, printed_size(Simplifier()(conclusion)) / 80) + 0.3 * max(0, equations - 1))


def _sum(
    conclusion: Expr,
    weighted: Sequence[Weighted],
    rest: Sequence[Expr],
    signs: Sequence[Expr],
    equations: int,
    is_expanded: bool = False,
) -> Reason:
    weighted = [(weight, p) for weight, p in weighted if not _is_zero(slack(p))]
    is_plain = all(weight.rational is not None for weight, _ in weighted)
    slacks = {slack(p): p for p in signs if p.op != "eq"}
    if is_plain and all(_is_multiple(term, slacks) for term in rest) and len(weighted) <= 2 and not is_expanded:
        return routine(effort=max(0.3, 0.7 * (len(weighted) + len(rest) - 1)) + 0.3 * equations)
    form = replace(total(rest), {s: ZERO for s in slacks if s.free and _is_zero(s)})
    dropped, inside = Grouped(form, tuple(slacks)), set(subterms(form))
    long = listed(Cite(p) for s, p in slacks.items() if s in inside and printed_size(p) > _SCALED)
    because: Words = (" by ", *long) if long else ()
    if not weighted:
        if conclusion is FALSE:
            return Reason((), (": ", dropped, " is identically 0, and yet positive"))
        if slack(conclusion) is total(rest):
            return Reason((), (", by the signs of its terms",), 0.3, elementary=True)
        sign = {"lt": "positive", "le": "not negative"}.get(conclusion.op, "not zero")
        factors = [f for f in _factors(rest[0], set(slacks)) if printed_size(f) > _FACTOR]
        is_seen = not factors and ZERO in conclusion.args and not {"add", "sub"} & {side.op for side in conclusion.args}
        if len(rest) == 1 and ZERO in conclusion.args and Simplifier()(form) is Simplifier()(slack(conclusion)):
            return Reason((), (", by the signs of its parts", *because), elementary=True)
        is_scaled = len(rest) == 1 and len(factors) <= 1 and printed_size(conclusion) <= _SCALED
        return Reason(
            (),
            (": the sides differ by ", dropped, f", which is {sign}", *because),
            0.3 if is_seen and len(rest) == 1 else 0.7 if is_scaled else None,
            elementary=True,
        )
    terms = [
        (Cite(p, numbered=True),) if weight is ONE else (weight, "·", Cite(p, numbered=True)) for weight, p in weighted
    ]
    added: Words = ("adding ", *listed(terms)) if len(terms) > 1 else terms[0]
    if len(terms) == 1 and weighted[0][0] is not ONE:
        ((weight, premise),) = weighted
        is_squared = not rest and vanishes(weight - total(premise.args))
        added = ("squaring ", terms[0][-1]) if is_squared else ("multiplying ", terms[0][-1], " by ", weight)
    return Reason(added, ("; the term ", dropped, " is not negative", *because, ", and is dropped") if rest else ())


def _is_zero(term: Expr) -> bool:
    return Simplifier()(term) is ZERO or vanishes(term)


def _is_multiple(term: Expr, slacks: dict[Expr, Expr]) -> bool:
    factors = [f for f in _factors(term, set(slacks)) if f.rational is None]
    return not factors or (len(factors) == 1 and factors[0] in slacks)


def _summands(form: Expr, whole: set[Expr]) -> Iterator[Expr]:
    if form.op in ("add", "sub") and form not in whole:
        yield from _summands(form.args[0], whole)
        yield from (term if form.op == "add" else -term for term in _summands(form.args[1], whole))
    elif form is not ZERO:
        yield form


def _factors(term: Expr, whole: set[Expr]) -> Iterator[Expr]:
    """A divisor counts as the factor 1/d."""
    if term.op in ("mul", "div") and term not in whole:
        yield from _factors(term.args[0], whole)
        yield from _factors(term.args[1], whole) if term.op == "mul" else (1 / term.args[1],)
    else:
        yield term


def _without(term: Expr, factor: Expr) -> Expr:
    others = list(_factors(term, {factor}))
    others.remove(factor)
    return product(others)


def _vanishes(term: Expr, zeros: set[Expr]) -> bool:
    if term in zeros or term.op not in ("add", "sub", "neg", "mul", "div"):
        return term in zeros
    parts = [_vanishes(part, zeros) for part in term.args[: 1 if term.op == "div" else 2]]
    return any(parts) if term.op == "mul" else all(parts)


@tells("coefficients")
def coefficients(step: Proof, ranges: tuple[Range, ...]) -> Reason:
    """The substitution is shown, and the polynomial that it gives."""
    difference = slack(step.goal.conclusion)
    letters = (Var(f"{letter}{i}" if len(ranges) > 1 else letter) for i in count(1) for letter in ("xi", "eta"))
    equations: list[Words] = []
    for x, lower, upper in ranges:
        u, v = next(letters), next(letters)
        low, high = (_end(bound, x) for bound in (lower, upper))
        value = (low * v + high * u) / (u + v) if low and high else low + u if low else (high or ZERO) - u
        equations.append((x, " = ", Grouped(value)))
        difference = replace(difference, {x: value})
    result = tidy(difference)
    shown: Words = (
        (" is ", Grouped(result), ", with") if printed_size(result) < 120 else (" expands to a quotient with",)
    )
    putting: Words = ("with ", *listed(equations), ", where the new variables are not negative, ") if ranges else ()
    return Reason(
        (), (": ", *putting, "the difference of the sides", *shown, " no negative coefficient"), elementary=True
    )


def _end(bound: Expr | None, x: Expr) -> Expr | None:
    parts = coefficients_of(slack(bound), x) if bound else ()
    return tidy(-parts[0] / parts[1]) if parts else None


@tells("decompose")
def decompose(step: Proof, premises: tuple[Expr, ...], atoms: tuple[Expr, ...], work: int) -> Reason:
    sizes = [printed_size(each) for each in (step.goal.conclusion, *premises)]
    is_linear = all(_is_linear(each) for each in (step.goal.conclusion, *premises))
    if is_linear or max(sizes) <= _SHORT:
        return routine(effort=0.3 * max(1, sum(not is_bound(p) for p in premises)))
    since: Words = (": a cylindrical algebraic decomposition finds no real values of ", *listed(atoms), " against it")
    return Reason((), since, elementary=True)


def _is_linear(statement: Expr) -> bool:
    sides = [slack(each) for each in comparisons(statement)]
    ring = Ring(sides)
    return all(top.total_degree() <= 1 and bottom.is_one() for top, bottom in map(ring.quotient, sides))


@tells("box")
def box(step: Proof, bits: int, cuts: tuple[int, ...]) -> Reason:
    if not cuts:
        how = ": interval arithmetic, narrowing the ranges of its terms in turn, leaves no point against it"
        is_short = printed_size(Simplifier()(step.goal.conclusion)) <= _SHORT
        return Reason((), (", as the range of each term shows" if is_short else how,), elementary=True)
    pieces = counted(1 + sum(cut >= 0 for cut in cuts), "piece")
    return Reason(
        (), (f": the range is cut into {pieces}, and interval arithmetic at {bits} bits confirms it on each",)
    )


@tells("gram")
def gram(
    step: Proof,
    definitions: tuple[Expr, ...],
    signs: tuple[Expr, ...],
    weighted: tuple[Weighted, ...],
    pairs: tuple[Pair, ...],
    forms: tuple[Square, ...],
) -> Reason:
    """Where `shortening` could not turn its forms into squares."""
    terms: list[Words] = [(weight, "·", Cite(premise, numbered=True)) for weight, premise in weighted]
    terms += [
        (weight, " times the interpolation inequality ", interpolation(member, x, y)) for weight, member, x, y in pairs
    ]
    terms += [
        (weight, " times the form in ", *listed(basis), " with the semidefinite matrix ", literal(Q))
        for weight, basis, Q in forms
    ]
    return Reason(("adding ", *listed(terms)), (": all terms cancel, and 0 < 0 is left",))
