"""Sequences that satisfy a linear recurrence: terms of linear runs, entries of M^t, sums, and polynomials in those.

The recurrence is found as the first linear dependence among the shifts of the sequence. An identity then needs only as
many base cases as its order, and a closed form follows from the roots of the characteristic polynomial.

Reference: Kauers and Paule, The Concrete Tetrahedron, chapters 4 and 7.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import combinations

from symbolic.language.build import all_of, conjuncts, eq, le, ne, product, total
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.matrices import characteristic, grid, is_fixed
from verify.kernel.polynomials import Ring
from verify.kernel.rules import arithmetic, logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.core.attempt import Attempt, Stuck
from verify.search.induction.principle import from_index, indices, induction, settled_from, starting_index
from verify.search.polynomial.radicals import rationalised, rationalisers
from verify.search.sequences.atom_bounds import conclude, exactly
from verify.search.sequences.moves import first_proof, is_nonzero, parameters_show, without_sequences
from verify.search.sequences.reduction import beyond, is_state, needs_its_terms, normal_forms, outermost, simplify
from verify.search.sequences.unfolding import with_entries
from verify.search.terms.linear import affine, combination, factors, generic, is_power, shifted
from verify.search.terms.rational import occurring, vanishes
from verify.search.terms.roots import plain_roots

ORDERS = (1, 2, 4, 7)


def recurrence(
    at: Attempt, x: Expr, k: Var, start: Expr, *, constant: bool = True, most: int = ORDERS[-1]
) -> list[Expr] | None:
    """Coefficients c, free of k if `constant`, with x(k + d) = Σ cⱼ·x(k + j) for k >= start."""
    onward = beyond(at, k, start)
    tried = 0
    for order in (order for order in ORDERS if order <= most):
        forms = [generic_atoms(form) for form in normal_forms(onward, [shifted(x, k, j) for j in range(order + 1)])[1]]
        ring = Ring(forms[:2])
        degrees = [max(part.total_degree() for part in ring.quotient(form)) for form in forms[:2]]
        for d in range(tried + 1, order + 1):
            at.check_time()
            found = combination(forms[d], forms[:d], lambda atom: k in atom.free and (constant or atom is not k))
            if found is not None:
                return found
        if not _closed_under_shifts(forms, k) or (order > 1 and degrees[1] > degrees[0] + 8):
            return None
        tried = order
    return None


def generic_atoms(form: Expr) -> Expr:
    """`generic`, but for the discrete atoms, which are in normal form already."""
    return form if outermost([form]) else generic(form)


def _closed_under_shifts(forms: Sequence[Expr], k: Var) -> bool:
    """Do the shifts stay polynomials of bounded degree in the atoms that depend on k?"""
    ring = Ring(forms)
    moving = [i for i, atom in enumerate(ring.atoms) if k in atom.free and atom is not k]
    tops = [ring.quotient(form)[0] for form in forms]
    degrees = [max((sum(m[i] for i in moving) for m in top.monoms()), default=0) for top in tops]
    return len(moving) <= 12 and degrees[-1] <= max(1, degrees[0])


def by_recurrence(at: Attempt, k: Var, equation: Expr, coefficients: Sequence[Expr], start: Expr) -> Attempt:
    """Add an equation, for the present k >= start, given a recurrence that the difference of its sides satisfies."""
    window = [shifted(equation, k, j) for j in range(len(coefficients))]

    def step(at: Attempt) -> None:
        parts = at.apply(logic.split) if len(window) > 1 else [at]
        for j, part in enumerate(parts, 1):
            weights = coefficients if j == len(window) else [Num(int(i == j)) for i in range(len(window))]
            # A zero weight stays in the last, or the terms would not be unfolded down to the first of the window.
            pairs = zip(weights, map(slack, window), strict=True)
            form = total(App("mul", (w, gap)) if w is ZERO and j == len(window) else w * gap for w, gap in pairs)
            link = eq(slack(part.goal.conclusion), form)
            part.have(link, exactly).close(arithmetic.combine, (link, *window), slack(link) + form)

    known = induction(at, k, all_of(*window), start, step=step, base=_base_cases)
    known = known.then(logic.instantiate, known.goal.hypotheses[-1], (k,))
    return known.keep(lambda h: h is equation or h in at.goal.hypotheses)


def _base_cases(at: Attempt) -> None:
    for part in at.apply(logic.split) if len(conjuncts(at.goal.conclusion)) > 1 else [at]:
        conclude(part.keep(at.goal.hypotheses.__contains__))


def by_common_recurrence(at: Attempt) -> None:
    equation = at.goal.conclusion

    def prove(k: Var, start: Expr, constant: bool, at: Attempt) -> None:
        if found := recurrence(at, slack(equation), k, start, constant=constant, most=ORDERS[-1] if constant else 2):
            by_recurrence(from_index(without_sequences(at), k, start), k, equation, found, start).solve()

    for k in indices(at, is_state)[:2] if equation.op == "eq" and is_comparison(equation) else ():
        if (first := starting_index(at, equation, k)) is not None:
            ways = ((first, True), (first, False), (affine(first + 1).term, True))
            if first_proof(at, (partial(prove, k, *way) for way in ways), 0.7):
                return


def natural_start(at: Attempt, x: Expr, k: Var) -> Expr | None:
    """The earliest index from which x follows its recurrence, where its values are simplest."""
    settled = settled_from(x, k)
    return starting_index(at, x, k) if settled is None else Num(settled)


def values_at(at: Attempt, x: Expr, k: Var, places: Sequence[Expr]) -> tuple[Expr, ...]:
    return normal_forms(at, [substitute(x, {k: affine(n).term}) for n in places])[1]


def characteristic_roots(at: Attempt, coefficients: Sequence[Expr]) -> Counter[Expr] | None:
    """With their multiplicities, if each is rational in the coefficients or a real quadratic surd."""
    z, found = at.fresh("z"), Counter[Expr]()
    for factor, multiplicity in factors(z ** len(coefficients) - total(c * z**j for j, c in enumerate(coefficients)))[
        1
    ]:
        zeros = list(plain_roots(factor, z)) if multiplicity > 0 else []
        if len(zeros) == 2:
            radicands = [node.args[0] for node in outermost(zeros, lambda node: node.op == "sqrt")]
            if not parameters_show(at, *(le(0, u) for u in radicands)):
                return None
        found.update(zeros * multiplicity)
    return found if found.total() == len(coefficients) else None


def closed_form(at: Attempt, x: Expr, k: Var) -> tuple[Expr, list[Expr], Expr] | None:
    """A formula for x, the recurrence that both satisfy, and the index from which they agree."""
    start = natural_start(at, x, k)
    coefficients = None if start is None else recurrence(at, x, k, start, most=4)
    zeros = None if coefficients is None else characteristic_roots(at, coefficients)
    if start is None or coefficients is None or zeros is None:
        return None
    delay = zeros.pop(ZERO, 0)
    start, z = affine(start + delay).term, at.fresh("z")
    n, order = affine(k - start).term, len(coefficients) - delay
    if order == 0:
        return ZERO, coefficients, start

    def mode(mu: Expr, j: int, n: Expr) -> Expr:
        """The j-th derivative of mu^n, which stays independent of the others at mu = 0."""
        return product(n - i for i in range(j)) * (ONE if mu is ONE else mu ** affine(n - j).term)

    modes = [(mu, j) for mu, multiplicity in zeros.items() for j in range(multiplicity)]
    initial = values_at(at, x, k, [start + i for i in range(order)])
    columns = [total(mode(mu, j, Num(i)) * z**i for i in range(j, order)) for mu, j in modes]
    weights = combination(total(value * z**i for i, value in enumerate(initial)), columns, lambda atom: atom is z)
    if weights is None:
        return None
    lag = max((j for mu, j in modes if j and not is_nonzero(at, mu)), default=0)
    formula = total(w * mode(mu, j, n) for w, (mu, j) in zip(weights, modes, strict=True))
    return formula, coefficients, affine(start + lag).term


def _by_closed_forms(at: Attempt, ops: Sequence[str]) -> None:
    def wanted(atom: Expr) -> bool:
        return is_state(atom) and atom.op in ops and any(x.sort == INT for x in atom.free)

    if not outermost(at.goal.statements, wanted):
        return None
    solved = simple = simplify(at)
    for x in list(occurring(simple, wanted))[:16]:
        for k in sorted((k for k in x.free if k.sort == INT), key=repr):
            if (found := closed_form(solved, x, k)) is not None:
                formula, coefficients, start = found
                if (divisor := doubtful_divisor(solved, formula)) is not None:
                    return apart(solved, divisor)
                solved = by_recurrence(from_index(solved, k, start), k, eq(x, formula), coefficients, start)
                solved = solved.rewrite(x, formula)
                break
    return None if solved is simple else solved.solve()


def doubtful_divisor(at: Attempt, expr: Expr) -> Expr | None:
    divisors = (f for f, n in factors(expr)[1] if n < 0 and not outermost([f], is_power))
    return next((f for f in divisors if not is_nonzero(at, f)), None)


def apart(at: Attempt, divisor: Expr) -> None:
    """Solve the case in which a divisor vanishes, by putting in its root, and then the other."""
    if at.goal.evident(ne(divisor, 0)):
        raise Stuck(at.goal)
    zero, other = at.apply(logic.cases, eq(divisor, 0))
    for x in sorted((x for x in divisor.free if x.sort != INT), key=repr):
        if len(found := list(plain_roots(divisor, x))) == 1 and vanishes(substitute(divisor, {x: found[0]})):
            zero = zero.rewrite(x, found[0])
            break
    zero.solve()
    other.solve()


def by_eigenvalues(at: Attempt) -> None:
    if any(not _has_plain_eigenvalues(at, power.args[0]) for power in occurring(at, lambda t: t.op == "matpow")):
        _by_closed_forms(with_entries(_with_rational_entries(at)), ("entry",))


def by_plain_eigenvalues(at: Attempt) -> None:
    """Where the eigenvalues are rational in the entries and cannot cross, the closed form loses nothing."""
    if "matpow" in at.goal.conclusion.ops or ("matpow" in at.goal.ops and needs_its_terms(at)):
        at = _with_rational_entries(at)
        if all(_has_plain_eigenvalues(at, power.args[0]) for power in occurring(at, lambda t: t.op == "matpow")):
            _by_closed_forms(with_entries(at), ("entry",))


def _has_plain_eigenvalues(at: Attempt, M: Expr) -> bool:
    if not is_fixed(M):
        return False
    z = at.fresh("z")
    parts = [
        f
        for f, n in factors(total(c * z**j for j, c in enumerate(reversed(characteristic(grid(M))))))[1]
        if z in f.free
    ]
    zeros = [zero for f in parts for zero in plain_roots(f, z)]
    return (
        len(zeros) == len(parts)
        and all(len(list(plain_roots(f, z))) == 1 for f in parts)
        and all(is_nonzero(at, a - b) for a, b in combinations(zeros, 2))
    )


def _with_rational_entries(at: Attempt) -> Attempt:
    """A root in a matrix takes the place of its variable, so that the characteristic polynomial factors."""
    at = at if needs_its_terms(at) else without_sequences(at)
    matrices = [power.args[0] for power in occurring(at, lambda t: t.op == "matpow")]
    for root in (t for t in subterms(*matrices) if t.op == "sqrt"):
        for x, slope, rest in rationalisers(root):
            if x.sort == REAL and is_nonzero(at, slope):
                return _with_rational_entries(rationalised(at, root, x, slope, rest, at.fresh("s"))[0])
    return at


def by_closed_forms(at: Attempt) -> None:
    _by_closed_forms(at, ("at", "sum", "product"))
