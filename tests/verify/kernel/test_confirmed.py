"""FLINT's wrong product reaches no verdict, and no module of the kernel goes round `confirmed`."""

import ast
import random
from pathlib import Path

import pytest
from flint import acb, acb_poly, arb, ctx, fmpq, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly
from mypy import build
from mypy.options import Options
from mypy.server.subexpr import get_subexpressions

from verify.kernel import algebraic, confirmed
from verify.kernel.goal import Rejected

ROOT = Path(__file__).parents[3]


def ring(generators):
    return fmpq_mpoly_ctx.get(("x", generators), "lex")


def worst_case(x, length, bits):
    """Two polynomials with a coefficient of their product just above -2^(2·bits)·length, and that product."""
    a, S = 2**bits - 1, sum(x**i for i in range(length))
    square = sum(min(i + 1, 2 * length - 1 - i) * x**i for i in range(2 * length - 1))
    return a * S - 1, x**length - a * S, a * S * x**length - a * a * square - x**length + a * S


@pytest.mark.parametrize(("generators", "length"), [(1, 8), (1, 32), (2, 512), (3, 512)])
def test_products_at_the_edge_of_the_transform_are_right(generators, length):
    for bits in range(250, 1100, 2) if length < 512 else (283, 507):
        if (2 * bits + length.bit_length()) % 64 < 2:
            a, b, expected = worst_case(ring(generators).gen(0), length, bits)
            assert confirmed.product(a, b) == expected


class Lying:
    """A polynomial with one method replaced."""

    def __init__(self, polynomial, **methods):
        self.polynomial = polynomial
        vars(self).update(methods)

    def __getattr__(self, name):
        return getattr(self.polynomial, name)

    def __len__(self):
        return len(self.polynomial)

    def __eq__(self, other):
        return self.polynomial == other

    def __call__(self, *point):
        return self.polynomial(*point) + isinstance(point[0], fmpz_poly)


def test_wrong_results_are_refused():
    x, y = ring(2).gens()
    p, u = x**2 - y**2, fmpz_poly([-1, 0, 0, 0, 0, 0, 0, 0, 1])
    for attempt in (
        lambda: confirmed.resultant(Lying(p, resultant=lambda q, i: p.resultant(q, i) + x), x * y - 1, 1),
        lambda: confirmed.factors(Lying(p, factor=lambda: (fmpq(1), [(x - y, 2)]))),
        lambda: confirmed.univariate_factors(Lying(u, factor=lambda: (u + 1).factor())),
        lambda: confirmed.complex_roots(Lying(u, factor_squarefree=lambda: (u + 1).factor_squarefree())),
        lambda: confirmed.composed(Lying(u), fmpz_poly([1, 1])),
    ):
        with pytest.raises(Rejected, match="confirmation"):
            attempt()


def test_right_results_are_accepted():
    rng, context = random.Random(0), ring(3)
    for _ in range(200):
        p, q = (
            context.from_dict(
                {
                    tuple(rng.randrange(4) for _ in range(3)): fmpq(rng.randint(1, 9), rng.choice((-7, 1, 2)))
                    for _ in range(rng.randint(1, 5))
                }
            )
            for _ in range(2)
        )
        assert confirmed.resultant(p, q, 1) == p.resultant(q, 1)
        assert confirmed.factors(p * q * q) == (p * q * q).factor()[1]


def test_a_factor_that_is_not_irreducible_gives_no_wrong_roots(monkeypatch):
    monkeypatch.setattr(algebraic, "univariate_factors", lambda p: [p])
    with pytest.raises(Rejected, match="rational root"):
        algebraic.real_roots(fmpq_poly([-2, 0, 1]) * fmpq_poly([-1, 1]))


def test_complex_roots_of_a_polynomial_in_a_power():
    roots = confirmed.complex_roots(fmpz_poly([-2, 0, 0, 0, 0, 1]) ** 2)
    assert len(roots) == 5 and all((z**5).contains(2) and z.rad() < 1e-12 for z in roots)
    assert sum(z.imag.is_zero() for z in roots) == 1


def test_long_products_of_balls_are_enclosed():
    a, b, expected = worst_case(fmpz_poly([0, 1]), 32, 413)
    with ctx.workprec(2000):
        assert confirmed.ball_product(acb_poly(a), acb_poly(b)).coeffs() == [acb(c) for c in expected.coeffs()]
    with pytest.raises(Rejected):
        confirmed.series_at(arb(0), 9)


def test_the_forged_certificate_is_rejected(command):
    folder = Path(__file__).parent
    files = (str(folder / "forged.toml"), "--certificates", str(folder / "forged.certificates.json"))
    run = command("replay", *files, "--json")
    assert (run.status, [claim["verdict"] for claim in run.claims.values()]) == (1, ["undecided"] * 2)
    assert run.out.count("the identity is false") >= 2


# What FLINT's source shows to multiply no two polynomials.
HARMLESS = {
    *("coeffs", "content", "context", "degree", "degrees", "denom", "derivative", "is_constant", "is_one", "is_zero"),
    *("leading_coefficient", "left_shift", "monoms", "numer", "prec", "subs", "terms", "to_dict", "total_degree"),
}
UNSAFE = {"complex_roots", "compose", "discriminant", "factor_squarefree", "minpoly", "resultant"}
BYPASSES = """
from functools import reduce
from math import prod
from operator import mul
from flint import arb_series, fmpz_poly
from verify.kernel.polynomials import Polynomial

def f(p: Polynomial, u: fmpz_poly, rows: list[Polynomial]) -> None:
    2 * p + p / p - p.derivative(0), u(3)
    p * p
    p *= p
    p**2
    p.factor()
    p.gcd(p)
    u(u)
    prod(rows, start=p)
    reduce(mul, rows)
    arb_series([0, 1])
"""


def bypasses(source, types):
    """The lines that multiply polynomials, by the types that mypy infers."""

    def type_of(node):
        kind = types.get((node.lineno, node.col_offset, node.end_lineno, node.end_col_offset), "")
        return "" if kind.startswith(("def ", "Overload")) else kind

    def has_polynomial(node):
        return "flint." in type_of(node) and "poly." in type_of(node)

    def is_polynomial(node):
        return any(part.startswith("flint.") and part.endswith("poly") for part in type_of(node).split(" | "))

    def is_bypass(node):
        match node:
            case ast.BinOp(a, ast.Mult(), b) | ast.AugAssign(a, ast.Mult(), b):
                return is_polynomial(a) and is_polynomial(b)
            case ast.BinOp(a, ast.Pow()) | ast.AugAssign(a, ast.Pow()):
                return is_polynomial(a)
            case ast.Attribute(a, name):
                return name in UNSAFE or (is_polynomial(a) and name not in HARMLESS)
            case ast.Call(ast.Name("prod" | "pow" | "mul"), args) | ast.Call(_, [ast.Name("mul" | "pow"), *args]):
                return any(map(has_polynomial, args))
            case ast.Call(f, args):
                return getattr(f, "id", "").endswith("b_series") or (is_polynomial(f) and any(map(is_polynomial, args)))

    return sorted({node.lineno for node in ast.walk(ast.parse(source)) if is_bypass(node)})


def test_the_kernel_multiplies_polynomials_only_through_confirmed():
    paths = [path for path in (ROOT / "verify/kernel").rglob("*.py") if path.stem not in ("confirmed", "__init__")]
    sources = {".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text("utf-8") for path in paths}
    sources["planted"] = BYPASSES
    options = Options()
    options.export_types = options.preserve_asts = True
    options.incremental, options.mypy_path = False, [str(ROOT)]
    result = build.build([build.BuildSource(f"{name}.py", name, text) for name, text in sources.items()], options)
    found = {}
    for name, text in sources.items():
        typed = (e for e in get_subexpressions(result.files[name]) if e in result.types)
        types = {(e.line, e.column, e.end_line, e.end_column): str(result.types[e]) for e in typed}
        if lines := bypasses(text, types):
            found[name] = lines
    assert found == {"planted": list(range(10, 19))}, "use polynomials.times, or a function of kernel/confirmed.py"
