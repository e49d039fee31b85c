"""From a goal about norms, determinants, ranks and inner products to one about numbers.

What is known of those numbers is added: rows of the table, Cauchy–Schwarz, and the bounds that follow where one
measured matrix is a sum of products of the others. Each number is then written in the algebra's atoms, and each atom
becomes a variable.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations, islice, product
from operator import mul

from symbolic.language.build import FALSE, call, le
from symbolic.language.sizes import dimensions, is_sized, same
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr
from verify.kernel.rules import words
from verify.kernel.words.algebra import MOST_EXPANDED_ORDER, Table, identity
from verify.kernel.words.letters import SINGLE, Sum, Word
from verify.kernel.words.scalars import UNIT, Scalar, atoms_in, generator
from verify.search.core.attempt import Attempt
from verify.search.terms.linear import affine
from verify.search.terms.rational import by_form, forget_value
from verify.search.words.chaining import GLANCE_SECONDS, by_chaining
from verify.search.words.facts import with_facts
from verify.search.words.identities import close, then, with_equal_arguments, with_equation, with_same_value
from verify.search.words.order import by_congruences
from verify.search.words.sampling.goals import looks_false
from verify.search.words.setting import Setting, as_array, has_arrays, is_array, is_measure, joined
from verify.search.words.spans import Span, flat
from verify.search.words.squares import first_tails

MOST_FACTORS, MOST_WAYS, MOST_PRODUCTS = 3, 3, 600
TRACES = ("dot", "trace", "scalar")
_SIGNED = ("norm", "frobenius", "spectral_radius", "sigma_min", "rank")
Factors = tuple[Expr, ...]


def measures(statements: Iterable[Expr]) -> list[Expr]:
    """The outermost numbers that are computed from matrices or vectors."""
    found: dict[Expr, None] = {}
    stack = list(statements)[::-1]
    while stack:
        if is_measure(node := stack.pop()) or (isinstance(node, Bind) and node.sort.is_number and has_arrays(node)):
            found[node] = None
        elif not isinstance(node, Bind) and node.op != "component":
            stack += reversed(node.args)
    return list(found)


def is_about_numbers(statement: Expr) -> bool:
    if statement.op in ("and", "or", "not", "implies", "iff"):
        return all(map(is_about_numbers, statement.args))
    if isinstance(statement, Bind) or statement.op in ("at", "finite"):
        return not has_arrays(statement)
    return all(arg.sort.is_number or arg.sort.kind == "infinity" for arg in statement.args)


def _about_numbers(at: Attempt) -> list[Expr]:
    """That a matrix has an inverse is seldom of use as a statement about numbers."""
    conclusion = at.goal.conclusion
    is_needed = conclusion is FALSE or not conclusion.ops.isdisjoint(("det", "rank"))
    return [
        s for s in at.goal.statements if is_about_numbers(s) and (is_needed or s.op != "ne" or s.args[0].op != "det")
    ]


def as_numbers(at: Attempt) -> Attempt:
    """The goal with no matrix left."""
    setting, changes = Setting(at), dict[Expr, Expr]()
    algebra, atoms = setting.algebra, set[int]()
    for term in sorted(measures(_about_numbers(at)), key=lambda term: -term.size):
        atoms.update(atoms_in(c := setting.value(term).number))
        if (plain := setting.number(c)) is not term:
            changes[term] = plain
    for term, plain in changes.items():
        at = with_equation(at, setting, term, plain)
    for atom in sorted(atoms & algebra.squares.keys()):
        square = algebra.reduced_number(generator(atom) * generator(atom))
        if atoms.issuperset(atoms_in(square)):
            at = with_equation(at, setting, setting.atom(atom) ** 2, setting.number(square))
    at = at.keep({*_about_numbers(at)}.__contains__)
    for term in (term for term in map(setting.atom, sorted(atoms)) if term.op in _SIGNED):
        at = at.have(le(0, term), by_form((), term))
    for term, plain in changes.items():
        if at.goal.evident(call("eq", term, plain)) and term not in subterms(plain):
            at = at.rewrite(term, plain)
    while left := measures(at.goal.statements):
        term = max(left, key=lambda term: term.size)
        at = forget_value(at, term, at.fresh("r" if term.sort == INT else "t", term.sort))
    return at


def by_its_own_numbers(at: Attempt) -> None:
    """From the hypotheses that measure nothing but what the conclusion does, as for the sign of a weight."""
    setting = Setting(at, 0)

    def measured(statement: Expr) -> set[int]:
        return {x for term in measures([statement]) for x in atoms_in(setting.value(term).number)}

    own = measured(at.goal.conclusion)
    at = at.keep(lambda h: not is_about_numbers(h) or measured(h) <= own)
    is_sign_of_form = at.goal.conclusion.op == "le" and at.goal.conclusion.args[1].op in TRACES
    for more in (lambda at: at, *([] if is_sign_of_form else [_with_signs])):
        if (rest := as_numbers(more(at))).shows(rest.goal.conclusion, seconds=GLANCE_SECONDS):
            rest.solve()
            return


def by_rows(at: Attempt) -> None:
    """At a glance, from the hypotheses about numbers; then with the rows of the table for the conclusion's terms."""
    known, last = at, None
    for more in (lambda at: at, _with_determinants, lambda at: with_facts(at, "bound", [at.goal.conclusion], 1)):
        if (known := more(known)) is not last and known.shows(at.goal.conclusion, seconds=1.5 * GLANCE_SECONDS):
            known.solve()
            return
        last = known


def by_bounds(at: Attempt) -> None:
    is_of_numbers = not has_arrays(at.goal.conclusion) and at.goal.conclusion is not FALSE
    if is_of_numbers and at.tries(lambda at: at.keep(lambda h: not has_arrays(h)).solve(), 0.5):
        return
    names = at.goal.free
    at = as_numbers(with_bounds(at))
    unknowns = sorted(at.goal.free - names, key=lambda x: (len(x.name), x.name))
    is_plain = not unknowns or at.shows(at.goal.conclusion, seconds=GLANCE_SECONDS)
    if is_plain or not at.tries(lambda at: by_chaining(at, unknowns), 0.4):
        at.solve()


def with_bounds(at: Attempt) -> Attempt:
    at = with_facts(at := _with_low_ranks(_with_products(at)), "bound", _about_numbers(at), 3)
    if "det" in at.goal.conclusion.ops and (related := _with_products(at, later=True)) is not at:
        at = with_facts(related, "bound", [h for h in related.goal.hypotheses if h not in at.goal.hypotheses], 2)
    return _with_cauchy_schwarz(_with_signs(with_equal_arguments(at)))


def _with_determinants(at: Attempt) -> Attempt:
    """The determinant lemma, and the factors of the smaller determinant that it leaves."""
    if (lower := _with_low_ranks(at)) is at:
        return at
    known = _with_products(lower, later=True)
    new = [h.args[1] for h in known.goal.hypotheses if h not in lower.goal.hypotheses and h.op == "eq"]
    return with_facts(known, "bound", new, 2, lambda row: row.op == "eq")


def _with_low_ranks(at: Attempt) -> Attempt:
    """Write the matrix of a determinant as A + UV, where some of its words pass through another size."""
    for term in (t for t in measures([at.goal.conclusion]) if t.op == "det" and is_sized(t.args[0])):
        setting = Setting(at, 0)
        a, rows, letters = setting.algebra.of(term.args[0]), dict[Word, Sum](), setting.algebra.letters
        for word, c in a.blocks.get((0, 0), {}).items() if len(a.rows) == 1 else ():
            i = next((i for i, x in enumerate(word) if letters[x].rows != a.rows[0]), 0)
            rows.setdefault(word[:i], {})[word[i:]] = c
        if () in rows and 1 <= len(rows) - 1 <= MOST_EXPANDED_ORDER:
            A, (n,) = setting.block(rows.pop(()), *a.rows * 2), a.rows
            if at.shows(invertible := call("ne", call("det", A), ZERO)):
                U = joined("beside", [*map(setting.word, rows)])
                V = joined("stack", [setting.block(p, setting.right(word), n) for word, p in rows.items()])
                at = with_same_value(at, setting, term, (A + U * V,)).have(invertible)
                at = at.fact("matrix-bound-determinant-of-sum", dimensions(A).rows, dimensions(V).rows, A, U, V)
    return at


def _with_signs(at: Attempt) -> Attempt:
    setting = Setting(at)
    numbers = [setting.value(term).number for term in measures(_about_numbers(at))]
    traces = [x for c in numbers for x in atoms_in(c) if isinstance(setting.algebra.atoms[x], tuple)]
    typed = [t for t in measures([at.goal.conclusion]) if t.op in TRACES and t.sort == REAL]
    by_value = {
        setting.value(t).number: t for t in (*map(setting.atom, dict.fromkeys(traces)), *typed) if t.sort == REAL
    }
    for term in islice(by_value.values(), 12):
        if not looks_false(side := at.aside(le(0, term))) and side.tries(
            lambda side: side.remembering(lambda s: by_congruences(s, 0)), 0.1
        ):
            at = at.have(le(0, term))
    return at


def _with_cauchy_schwarz(at: Attempt) -> Attempt:
    """For the forms whose three numbers the goal holds."""
    setting = Setting(at)
    algebra, terms = setting.algebra, measures(_about_numbers(at))
    squared = [t**2 for t in terms if t.op in ("norm", "frobenius")]
    present = {x for t in (*terms, *squared) for x in atoms_in(setting.value(t).number)}
    wanted = [setting.value(t).number for t in measures([at.goal.conclusion]) or terms if t.op in TRACES]
    concluded = {x for c in wanted for x in atoms_in(c)}
    if not wanted:
        return at
    typed = [arg for t in terms if t.op in ("dot", "norm", "frobenius") for arg in t.args if is_sized(arg)]
    whole = identity((SINGLE,)).times(sum((generator(x) for x in present), UNIT))
    vectors = {a.key: a for a in (*map(setting.value, typed), *first_tails(setting, whole)) if not a.is_number}
    found = 0

    def is_present(c: Scalar) -> bool:
        return all(a in present or not isinstance(algebra.atoms[a], tuple) for a in atoms_in(c))

    for H in (None, *setting.semidefinite):
        rows = words.semidefinite(algebra, H).rows if H else None

        def form(x: Table, y: Table, H: Expr | None = H) -> Scalar:
            return algebra.reduced_number(algebra.trace_of(words.congruence(algebra, H, x, y, None)))

        fitting = [x for x in vectors.values() if rows in (None, x.rows)]
        known = [x for x in fitting if is_present(form(x, x))]
        for x in known if H and H.args[0].op not in ("sized", "variable", "inv") else ():
            if concluded.intersection(atoms_in(c := form(x, x))):
                terms_ = ((ONE, H, setting.matrix(x), None),)
                at = at.have(le(0, setting.number(c)), lambda side: close(side, setting, words.congruences, (), terms_))  # noqa: B023
        for x, y in combinations(known, 2):
            at.check_time()
            cross = form(x, y) if (x.rows, x.columns) == (y.rows, y.columns) else UNIT
            is_named = any(not atoms_in(cross / c) for c in wanted if c)
            are_named = all(atoms_in(c) and concluded.issuperset(atoms_in(c)) for c in (form(x, x), form(y, y)))
            if found < 4 and atoms_in(cross) and (is_named or (are_named and is_present(cross))):
                X, Y, found = setting.matrix(x), setting.matrix(y), found + 1
                size = dimensions(X)
                P = H.args[0] if H else call("eye", size.rows)
                at = at.fact("matrix-form-cauchy-schwarz", size.rows, size.columns, P, X, Y)
    return at


def _with_products(at: Attempt, *, later: bool = False) -> Attempt:
    """Use each way in which a matrix that the conclusion measures is made of the others that are measured."""
    terms = [
        t
        for t in measures(_about_numbers(at))
        if not isinstance(t, Bind) and all(map(is_sized, filter(is_array, t.args)))
    ]
    own = measures([at.goal.conclusion]) if at.goal.conclusion is not FALSE else terms
    if later:
        own, terms = [t for t in terms if t.op == "det" and t not in own][:6], [t for t in terms if t.op == "det"][:8]
    setting = Setting(at)
    norms = [t for t in terms if t.op in ("norm", "frobenius")]
    norms += [call("norm", t.args[0]) for t in own if norms and t.op in ("eig_max", "spectral_radius")]
    powers = (t for t in subterms(at.goal.conclusion) if t.op == "matpow" and t.args[1].free)
    norms += [
        call("norm", call("matpow", A, k))
        for A, high in (t.args for t in powers if norms)
        for k in _exponents(at, high)
    ]
    sizes = [
        *norms,
        *(
            call("norm", call("transpose", t.args[0])) if t.op == "norm" else call(t.op, call("transpose", t.args[0]))
            for t in norms
            if t.args[0].sort.is_matrix
        ),
    ]
    sizes += [call("norm", call("transpose", as_array(t.args[0]))) for t in norms if not t.args[0].sort.is_matrix]
    traces = [x for t in own if t in terms and t.op in ("dot", "scalar") for x in atoms_in(setting.value(t).number)]
    forms = [t for t in map(setting.atom, dict.fromkeys(traces)) if t.op == "scalar" and len(traces) > 1][:MOST_WAYS]
    bounded = [t for t in own if t in terms and t.op in ("norm", "frobenius", "dot", "scalar")]
    for term in dict.fromkeys((*bounded, *forms)) if norms else ():
        size = term if term in norms else call("abs", term)
        for way in islice(_sums_of_products(setting, size, sizes), MOST_WAYS):
            at = then(at, setting, words.norm_bound, size, tuple((setting.number(c), fs) for fs, c in way.items()))
    for op in ("det", "rank"):
        alike = [t for t in terms if t.op == op]
        inverses = [
            call(op, call("inv", t.args[0])) for t in alike if at.goal.evident(call("ne", call("det", t.args[0]), ZERO))
        ]
        for term in (t for t in own if t in alike):
            others = [t for t in (*alike, *inverses) if t is not term and t.args[0] is not _inverse(term.args[0])]
            for way in islice(_sums_of_products(setting, term, others, most=1 + (op == "rank")), 1):
                parts = [setting.number(c) * reduce(mul, (f.args[0] for f in fs)) for fs, c in way.items() if fs]
                if len(parts) == len(way):
                    at = with_same_value(at, setting, term, (sum(parts[1:], parts[0]),))
    return at


def _exponents(at: Attempt, high: Expr) -> list[Expr]:
    """Those of the hypotheses' powers that are one less."""
    known = (t.args[1] for t in subterms(*at.goal.hypotheses) if t.op == "matpow")
    return [k for k in dict.fromkeys(known) if affine(high - k) == ((), 1)]


def _inverse(A: Expr) -> Expr | None:
    return call("inv", A) if same(dimensions(A).rows, dimensions(A).columns) else None


def _sums_of_products(
    setting: Setting, size: Expr, sizes: list[Expr], most: int = 4
) -> Iterator[dict[Factors, Scalar]]:
    algebra, target = setting.algebra, setting.value(size.args[0])
    distinct = {(t.op, setting.value(t.args[0]).key): t for t in reversed(sizes)}
    factors = [(t, a) for t in reversed(distinct.values()) if (a := setting.value(t.args[0])).blocks]
    factors = [(t, a) for t, a in factors if size.op in words.SIZES or not _has_traces(setting, flat(a).values())]
    chains: list[tuple[Factors, Table]] = [((), identity(target.rows))]
    last = chains[:]
    for _ in range(MOST_FACTORS + target.is_number):
        longer = (((*fs, t), a, b) for (fs, a), (t, b) in product(last, factors) if a.columns == b.rows)
        longer = ((fs, a, b) for fs, a, b in longer if (a.rows, b.columns) != ((SINGLE,),) * 2 or target.is_number)
        longer = ((fs, a, b) for fs, a, b in longer if a.columns != (SINGLE,) or len(fs) == 1 or b.columns != (SINGLE,))
        last = [(fs, algebra.reduced(algebra.multiply(a, b))) for fs, a, b in islice(longer, MOST_PRODUCTS)]
        setting.at.check_time()
        chains += last
    usable = {
        fs: flat(a)
        for fs, a in chains
        if a.columns == target.columns
        and _may_bound(size, fs)
        and not (len(fs) == 1 and _is_itself(setting, fs[0], size))
    }
    while target.blocks:
        span = Span[Factors]()
        for fs, vector in usable.items():
            setting.at.check_time()
            span.add(fs, vector)
        single = (
            {fs: c} for fs, v in usable.items() if v.keys() == flat(target).keys() and (c := _ratio(flat(target), v))
        )
        if (way := next(single, None) or span.combination(flat(target))) is None:
            return
        if len(way) <= most and not _has_traces(setting, way.values()):
            yield way
        del usable[max(way, key=len)]
        if len(usable) < len(chains) - MOST_PRODUCTS or len(way) > most + 2:
            return


def _has_traces(setting: Setting, coefficients: Iterable[Scalar]) -> bool:
    return any(isinstance(setting.algebra.atoms[x], tuple) for c in coefficients for x in atoms_in(c))


def _ratio(u: dict[object, Scalar], v: dict[object, Scalar]) -> Scalar | None:
    ratios = {c / v[key] for key, c in u.items()}
    return ratios.pop() if len(ratios) == 1 else None


def _is_itself(setting: Setting, factor: Expr, size: Expr) -> bool:
    return size.op != "abs" and not setting.value(factor - size).blocks


def _may_bound(size: Expr, factors: Factors) -> bool:
    """A Frobenius norm needs exactly one such factor, or a vector."""
    frobenius = sum(f.op == "frobenius" for f in factors)
    thin = any(1 in (f.args[0].sort.shape or (1,)) for f in factors)
    return size.op != "frobenius" or bool(frobenius or thin)
