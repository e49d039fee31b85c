"""A claim takes from `[symbols]` just the lines that it needs, and its own lines replace them."""

import pytest

from symbolic.language.text import surface_text
from verify.claims.errors import ClaimFileError
from verify.claims.load import load_text

SYMBOLS = """[symbols]
for = ["xstar in minimisers(f)", "f in smooth_convex(L)", "L, c in (0, oo)",
  "guess: mu in (0, L]", "k in integers[0, oo)"]
let = ["eta = 1/L", "gap(j) = f(x[j]) - f(xstar)"]
run = "x[k+1] = x[k] - eta*grad(f, x[k])"
"""


def claims(*bodies):
    return load_text(SYMBOLS + "".join(f'[[claim]]\nid = "c{n}"\n{x}\n' for n, x in enumerate(bodies))).claims


def declared(claim):
    return [surface_text(item) for items in claim.wording.declarations for item in items]


def test_a_claim_has_the_lines_that_its_names_lead_to():
    small, rate = claims('show = "sum(c*k, k in integers[1, 3]) > 0"', 'show = "gap(k + 1) <= gap(k)"')
    assert (declared(small), small.wording.run, small.guesses) == (["c in (0, oo)"], (), ())
    assert declared(rate) == ["L in (0, oo)", "f in smooth_convex(L)", "xstar in minimisers(f)", "k in integers[0, oo)"]
    assert len(rate.wording.run) == 1


def test_its_own_lines_replace_them():
    (claim,) = claims('for = ["eta in (0, 2/L)", "f in smooth_strongly_convex(mu, L)"]\nshow = "gap(1) <= gap(0)"')
    assert [each.split()[0] for each in declared(claim)] == ["L", "mu", "f", "xstar", "eta"]
    assert claim.guesses == ("mu in (0, L]",)


@pytest.mark.parametrize(
    ("line", "count"),
    [('run = "x[0] = xstar"', 2), ('run = "x[k+1] = x[k]"', 1), ('for = "x in sequences(vectors)"', 0)],
)
def test_a_start_value_joins_a_recurrence_and_any_other_line_replaces_it(line, count):
    assert len(claims(f'{line}\nshow = "gap(1) <= gap(0)"')[0].wording.run) == count


def test_a_given_shares_a_symbol_only_if_neither_claim_replaces_what_it_rests_on():
    giver, taker = 'show = "mu <= L"', 'given = "c0"\nshow = "mu <= 2*L"'
    assert claims(giver, taker)[1].proposition.givens[0].statement.op == "le"
    assert not claims(giver, taker + '\nfor = "L in (1, 2)"')[1].proposition.givens[0].statement.free


def test_a_constant_must_be_told_what_it_may_depend_on():
    with pytest.raises(ClaimFileError, match="on which variables"):
        claims('for = "exists C in (0, oo)"\nshow = "c <= C"')


def test_an_error_points_at_its_line():
    with pytest.raises(ClaimFileError) as raised:
        load_text('[symbols]\nfor = [\n"a in reals",\n"b in (0, oo",\n]\n[[claim]]\nid = "c"\nshow = "b > 0"')
    assert [problem.line for problem in raised.value.problems] == [4]
