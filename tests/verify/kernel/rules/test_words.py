"""The rules for matrices of any size against a model: exact matrices of sizes 1 to 3, multiplied entry by entry.

A rule is given random arguments, many of them wrong. Where it accepts and its subgoals are true, so must the goal be.
"""

from collections import Counter
from contextlib import suppress
from functools import cache
from random import Random

import pytest
from flint import fmpq, fmpq_mat

from symbolic.language.build import call, eq, le, lt, ne, total, with_size
from symbolic.language.sizes import dimensions, same
from symbolic.language.sorts import INT, Sort, SortError
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, Bind, Num, Var
from verify.kernel.derivatives import derivative, differentiable
from verify.kernel.evaluation import decide
from verify.kernel.goal import Goal, Rejected
from verify.kernel.matrices import expanded, grid, literal
from verify.kernel.rules import continuity, eigenvalues, words
from verify.search.core.attempt import Attempt, Search
from verify.search.words.setting import Setting, as_array

n, m, c, t, lam = Var("n", INT), Var("m", INT), Var("c"), Var("t"), Var("lambda")
SIZES = dict.fromkeys("ASPKQ", (n, n)) | {"B": (n, m), "C": (m, n), "R": (m, m), "u": (n, ONE), "v": (m, ONE)}
LETTERS = {x: with_size(Var(x, Sort("real", (None, 1 if q is ONE else None))), p, q) for x, (p, q) in SIZES.items()}
A, S, P, K, Q, B, C, R, u, v = LETTERS.values()
MODELS = [(1, 1), (2, 1), (1, 2), (2, 2), (2, 3), (3, 2), (3, 3)]


def T(M):
    return call("transpose", M)


def eye(size):
    return call("eye", size)


PREMISES = (
    *(eq(M, T(M)) for M in (S, P, R)),
    eq(T(K), -K),
    eq(T(Q) * Q, eye(n)),
    *(ne(call("det", M), 0) for M in (A, R)),
    ne(c, 0),
)


class Model:
    """S is symmetric, with rational eigenvalues; P is semidefinite, R definite, K skew and Q orthogonal."""

    def __init__(self, seed):
        self.rng = rng = Random(seed)
        p, q = MODELS[seed % len(MODELS)]

        def drawn(rows, columns):
            return fmpq_mat([[rng.randint(-2, 2) for _ in range(columns)] for _ in range(rows)])

        def diagonal(entries):
            return fmpq_mat([[x * (i == j) for j in range(len(entries))] for i, x in enumerate(entries)])

        values = {x: drawn(*({n: p, m: q, ONE: 1}[size] for size in sizes)) for x, sizes in SIZES.items()}
        one, G = diagonal([1] * p), drawn(p, rng.randint(1, p))
        while not values["A"].det():
            values["A"] += one
        values["K"] -= values["K"].transpose()
        values["Q"] = U = (one - values["K"]) * (one + values["K"]).inv()
        self.spectrum = [fmpq(rng.randint(-3, 5), 2) for _ in range(p)]
        values["S"], values["P"] = U * diagonal(self.spectrum) * U.transpose(), G * G.transpose()
        values["R"] = values["R"] * values["R"].transpose() + diagonal([1] * q)
        self.point = {LETTERS[x].args[0]: literal([[*map(Num, row)] for row in M.tolist()]) for x, M in values.items()}
        self.point |= {n: Num(p), m: Num(q), c: Num(rng.choice((-2, fmpq(1, 2), 3))), t: Num(fmpq(1, 7))}

    def truth(self, statement, **more):
        closed = substitute(statement, self.point | {Var(x): Num(value) for x, value in more.items()})
        if closed.op in ("psd", "pd") and decide(eq(closed.args[0], T(closed.args[0]))) is False:
            return False
        return decide(closed)

    def holds(self, goal, **more):
        """None if that cannot be told."""
        if (conclusion := self.truth(goal.conclusion, **more)) is True:
            return True
        hypotheses = {self.truth(h, **more) for h in goal.hypotheses}
        return True if False in hypotheses else None if None in hypotheses else conclusion

    def term(self, rows, columns, depth=2):
        rng, inner = self.rng, self.rng.choice((n, m, ONE))
        match rng.randrange(9) if depth else -1:
            case 0 | 1 | 2:
                return as_array(self.term(rows, inner, depth - 1) * self.term(inner, columns, depth - 1))
            case 3:
                return as_array(self.term(rows, columns, depth - 1) - self.term(rows, columns, depth - 1))
            case 4:
                return as_array(self.number(depth - 1) * self.term(rows, columns, depth - 1))
            case 5:
                return T(self.term(columns, rows, depth - 1))
            case 6:
                across = call("beside", self.term(rows, n, depth - 1), self.term(rows, m, 0))
                return as_array(across * call("stack", self.term(n, columns, 0), self.term(m, columns, depth - 1)))
        letters = [*LETTERS.values(), call("inv", A), call("inv", R), eye(n), A**2, call("column", c)]
        fitting = (M for X in letters for M in (X, T(X)) if same(dimensions(M).rows, rows))
        return rng.choice([M for M in fitting if same(dimensions(M).columns, columns)])

    def number(self, depth):
        size = self.rng.choice((n, m))
        square, column = self.term(size, size, depth), self.term(size, ONE, depth)
        return self.rng.choice((c, 1 / c, call("trace", square), call("det", square), call("norm", column) ** 2))

    def perhaps_spoilt(self, term):
        size = dimensions(term)
        other = self.number(0) if term.sort.is_number else self.term(size.rows, size.columns, 1)
        return self.rng.choice(
            (
                term,
                term,
                term,
                term - other,
                T(term) if same(size.rows, size.columns) and size.rows is not ONE else 2 * term,
            )
        )


def normal_form(term):
    setting = Setting(Attempt(Goal.of(PREMISES, eq(term, term)), Search.lasting(60)), 8)
    found = setting.matrix(setting.value(term))
    return found if term.sort.is_number else as_array(found)


def multiply_out(model):
    term = model.rng.choice((model.number(2), model.term(*model.rng.choices((n, m), k=2), 3)))
    return eq(term, model.perhaps_spoilt(normal_form(term))), (PREMISES, 8, ())


def some_terms(model, width, is_trace):
    rng, known = model.rng, [None, call("psd", P), call("pd", R), call("pd", P), call("psd", S)]
    terms, whole = [], []
    for H in rng.choices(known, k=2):
        height = dimensions(H.args[0]).rows if H else m
        X = eye(width) if height is width and rng.random() < 0.6 else model.term(height, width, 1)
        G = rng.choice(known) if is_trace and width is n else None
        G = None if G is known[2] else G
        terms.append((weight := rng.choice((ONE, c, c**2)), H, X, G))
        product = as_array(T(X) * (H.args[0] * X if H else X))
        whole.append(weight * (call("trace", product * G.args[0] if G else product) if is_trace else product))
    return tuple(terms), total(whole)


def congruences(model):
    is_trace = model.rng.random() < 0.4
    terms, whole = some_terms(model, model.rng.choice((n, m)), is_trace)
    whole, is_strict = model.perhaps_spoilt(whole), model.rng.random() < 0.4
    statement = (lt if is_strict else le)(0, whole) if is_trace else call("pd" if is_strict else "psd", whole)
    return statement, (PREMISES, 0, (), terms)


def vanishing(model):
    if model.rng.random() < 0.6:  # so that the terms do vanish
        for x in (B, C, u, v):
            model.point[x.args[0]] = literal([[Num(0) for _ in row] for row in grid(model.point[x.args[0]])])
    terms, whole = some_terms(model, model.rng.choice((n, ONE, ONE)), True)
    terms += ((ONE, le(model.perhaps_spoilt(whole), 0), ONE, None),)
    return words.vanished(terms[0]), (PREMISES, 0, (), terms)


def norm_bound(model):
    rng, terms, whole = model.rng, [], []
    for inner in rng.choices((n, m, ONE), k=2):
        X, Y, weight = model.term(n, inner, 0), model.term(inner, m, 0), rng.choice((ONE, c))
        terms.append((weight, tuple(call(rng.choice(("norm", "frobenius")), M) for M in (X, Y))))
        whole.append(weight * (X * Y))
    size = call(rng.choice(("norm", "frobenius")), model.perhaps_spoilt(total(whole)))
    bound = total(call("abs", weight) * a * b for weight, (a, b) in terms)
    return le(size, bound + fmpq(1, 10**6)), (PREMISES, 0, size, tuple(terms))


def fit_sizes(model):
    term = model.term(n, m)
    wrapped = call("sized", term, n, m)
    return eq(wrapped, model.perhaps_spoilt(term)), ()


def function_of_S(model, depth=2):
    rng = model.rng
    if not depth:
        return rng.choice((S, S, S + 2 * eye(n), eye(n), c * S, P))
    F, G = function_of_S(model, depth - 1), function_of_S(model, depth - 1)
    return rng.choice((F * G, F - G, T(F), F**3, call("inv", F * F + eye(n)), call("trace", G) * F))


def about_eigenvalues(model):
    rng, F = model.rng, function_of_S(model)
    if rng.random() < 0.4:
        G, H = function_of_S(model, 0), function_of_S(model, 0)
        F = call("stack", call("beside", F, G), call("beside", rng.choice((G, eye(n))), H))
        F = rng.choice((F, F**2, call("beside", eye(n), S) * F * call("stack", S, eye(n))))
    bound = Num(fmpq(rng.randint(-20, 60), 7))
    sums = call("trace", F), call("frobenius", F) ** 2 - n, call("log", call("det", F))
    return rng.choice(
        (
            *(call(op, F) for op in ("psd", "pd", "hurwitz")),
            *(le(call(op, F), bound) for op in ("norm", "spectral_radius", "eig_max")),
            lt(bound, call("eig_min", F)),
            ne(call("det", F), 0),
            le(rng.choice(sums), bound),
            le(bound, c * rng.choice(sums)),
        )
    )


def each_eigenvalue(model):
    return about_eigenvalues(model), (S, lam)


def one_eigenvalue(model):
    statement, eigenvalue = about_eigenvalues(model), Num(model.rng.choice([*model.spectrum, fmpq(9)]))
    return eigenvalues.Diagonal(S, eigenvalue).statement(statement), (S, eigenvalue, statement)


CASES = {getattr(words, f.__name__): f for f in (multiply_out, congruences, vanishing, norm_bound, fit_sizes)}
CASES |= {eigenvalues.each_eigenvalue: each_eigenvalue, eigenvalues.one_eigenvalue: one_eigenvalue}


@cache
def outcomes(rule):
    found = Counter()
    for seed in range(105):
        model = Model(seed)
        try:
            statement, arguments = CASES[rule](model)
            subgoals = rule.function(goal := Goal.of((), statement), *arguments)
        except (Rejected, SortError):
            found["refused"] += 1
            continue
        places = [{"lambda": x} for x in model.spectrum] if rule is eigenvalues.each_eigenvalue else [{}]
        if all(model.holds(subgoal, **place) for subgoal in subgoals for place in places):
            found[model.holds(goal), model.point[n]] += 1
        else:
            found["a subgoal fails"] += 1
    return found


@pytest.mark.parametrize("rule", CASES, ids=lambda rule: rule.name)
def test_a_rule_is_sound_in_the_model(rule):
    found = outcomes(rule)
    assert not any(found[False, Num(size)] for size in (1, 2, 3)), found
    assert all(found[True, Num(size)] for size in (1, 2, 3)), found
    assert found["refused"] + found["a subgoal fails"] > 10, found


def moving(model):
    """A matrix that depends on t."""
    F, G = (model.term(n, n, 1) + t * model.term(n, n, 0) for _ in range(2))
    column = as_array(F * u)
    numbers = call("det", F), call("trace", G * F), call("norm", column) ** 2, call("frobenius", F) ** 2
    return model.rng.choice((F * G, call("inv", F) * G, T(F) ** 3, F / (1 + t**2), *(x * F for x in numbers)))


def test_the_derivative_of_a_matrix_is_that_of_its_entries():
    compared = 0
    for model in map(Model, range(35)):
        F, fixed = moving(model), {x: value for x, value in model.point.items() if x is not t}
        if model.truth(differentiable(F, t)):
            with suppress(Rejected):
                entries = grid(words.unwrapped([substitute(F, fixed)])[0][0])
                slopes = literal([[derivative(expanded(x), t) for x in row] for row in entries])
                assert model.truth(eq(derivative(F, t), slopes)) is True, F
                compared += 1
    assert compared > 20


def test_a_matrix_that_is_invertible_at_a_point_is_so_near_it():
    accepted = 0
    for model in map(Model, range(21)):
        invertible = ne(call("det", S - t * eye(n)), 0)
        point = model.rng.choice((model.spectrum[0], fmpq(1, 3)))
        near = Bind("near", (t,), (call("()", -9, 9), Num(point)), invertible)
        if all(map(model.holds, continuity.holds_nearby.function(Goal.of((), near)))):
            accepted += 1
            assert point not in model.spectrum
            assert all(model.truth(invertible, t=point + fmpq(sign, 100)) for sign in (1, -1))
    assert 0 < accepted < 21
