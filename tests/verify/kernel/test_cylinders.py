import random
from operator import eq, le, lt, ne

import pytest
import z3
from flint import fmpq, fmpq_mpoly_ctx, fmpq_poly

from symbolic.language.build import call, product, total
from symbolic.language.tree import Num, Var
from verify.kernel.algebraic import Algebraic, real_roots
from verify.kernel.cylinders import Decomposition
from verify.kernel.goal import Rejected
from verify.kernel.rules.decomposition import solve_system

RELATIONS = {"lt": lt, "le": le, "eq": eq, "ne": ne}


def random_system(rng):
    """Small sparse polynomials, some squared, so that tangencies and vanishing coefficients are common."""
    n = rng.choice((1, 2, 2, 3, 3))
    ours, theirs = [Var(f"x{i}") for i in range(n)], z3.Reals([f"x{i}" for i in range(n)])
    statements, solver = [], z3.SolverFor("QF_NRA")
    solver.set("rlimit", 2_000_000)
    for _ in range(rng.randint(2, 4)):
        terms = [
            (rng.choice((-2, -1, 1, 1, 3)), rng.choices(range(n), k=rng.randint(0, 3)))
            for _ in range(rng.randint(2, 3))
        ]
        p = total(Num(c) * product(ours[i] for i in m) for c, m in terms)
        q = z3.Sum([z3.Product(z3.RealVal(c), *(theirs[i] for i in m)) for c, m in terms])
        op = rng.choice(("lt", "le", "le", "eq", "eq", "ne"))
        p, q = (p * p, q * q) if rng.random() < 0.15 else (p, q)
        statements.append(call(op, p, 0))
        solver.add(RELATIONS[op](q, 0))
    return tuple(statements), tuple(ours), solver


def disagreements(seeds):
    wrong, answers = [], []
    for seed in seeds:
        statements, atoms, solver = random_system(random.Random(seed))
        try:
            found = solve_system(statements, atoms, 300_000)[0] is not None
        except Rejected:
            continue
        if (answer := solver.check()) != z3.unknown:
            answers.append(found)
            wrong += [seed] if found != (answer == z3.sat) else []
    return wrong, answers


def test_the_decomposition_agrees_with_z3():
    wrong, answers = disagreements(range(200))
    assert not wrong
    assert min(answers.count(True), answers.count(False)) > 40


def test_a_section_is_sampled_if_any_of_its_polynomials_may_vanish():
    x, y = Var("x"), Var("y")
    statements = (call("eq", x, 0), call("eq", y, 0), call("or", call("ne", x, y), call("lt", x, 1)))
    assert solve_system(statements, (x, y), 10**6)[0] == (Algebraic.of(0),) * 2


def test_a_polynomial_that_vanishes_over_a_point_gives_way_to_its_first_derivative_that_does_not():
    x, y, z = fmpq_mpoly_ctx.get(("x", 3), "lex").gens()
    zero, surd, residue = Algebraic.of(0), Algebraic.of(2).root(2), Decomposition(3, 10**6)._residue
    assert residue(x * (z - 1) + y * (z - 2), (zero, zero)) == z - 2
    assert residue(x * (z - 1) + x * y * z, (zero, zero)) == z - 1
    assert residue((x**2 - 2) * z + (y - x) * (z - 3), (surd, surd)) == z - 3
    assert residue(x * z + (y**2 - 2) * (z - 3), (zero, surd)) == 2 * y * (z - 3)


def test_real_roots_are_distinct_ordered_and_exact():
    x = fmpq_poly([0, 1])
    roots = real_roots((x**2 - 2) ** 2 * (3 * x - 1) * (x**2 + 1) * (x**20 - 2 * (1000 * x - 1) ** 2))
    assert len(roots) == 7 and roots == sorted(roots)
    assert [root.rational for root in roots if root.degree == 1] == [fmpq(1, 3)]


def test_algebraic_arithmetic():
    two, three, five, six = map(Algebraic.of, (2, 3, 5, 6))
    assert two.root(2) + three.root(2) == (five + two * six.root(2)).root(2)
    assert (two.root(2) - three.root(2)).sign() == -1
    assert (six.root(2) / two.root(2)) ** 2 == three
    assert -two.root(2) != two.root(2)
    assert two.root(3).enclosure(2000).rel_accuracy_bits() >= 1990
    with pytest.raises(Rejected):
        two / Algebraic.of(0)
