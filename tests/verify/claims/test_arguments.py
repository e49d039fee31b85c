"""Contexts, givens, links, and the domains and sets of abstract claims: what each is read as."""

import pytest

from symbolic.language.text import to_text
from symbolic.language.traversal import canonical
from verify.claims.load import ClaimFileError, build_claim, load_text
from verify.claims.writing import file_text
from verify.kernel.meaning import defined, holds

DESCENT = """
[context.smooth]
for = ["L in (0, oo)", "f in smooth_convex(L)"]
[context.descent]
context = "smooth"
run = "x[k+1] = x[k] - grad(f, x[k])/L"
"""
STEP = {"id": "step", "context": "descent", "for": "k in integers[0, oo)", "show": "f(x[k+1]) <= f(x[k])"}


def last(*claims, top=DESCENT):
    return load_text(top + file_text({}, claims)).claims[-1].proposition


def read(show, *declarations, **keys):
    return build_claim({"show": show, "for": declarations, **keys}).proposition


def names(proposition):
    return [each.variable.name for each in proposition.declarations]


def test_a_context_comes_first_and_counts_once():
    proposition = last({**STEP, "context": ["smooth", "descent"]})
    assert names(proposition) == ["L", "f", "k", "x[0]", "x[]"]


def test_a_given_is_about_the_takers_own_run_for_all_its_own_variables():
    user = {"id": "b", "context": "descent", "given": "step", "for": "k in {1}", "show": "f(x[2]) <= f(x[-1])"}
    proposition = last(STEP, user)
    (given,) = proposition.givens
    assert to_text(given.statement) == "forall(f(x[k + 1]) <= f(x[k]), k in integers[0, oo))" and given.inherited
    assert given.statement.free == proposition.statement.free


def test_what_is_not_shared_is_quantified_with_its_assumptions():
    lemma = {"id": "a", "for": "L in reals", "assume": "1/L > 1", "show": "L < 1"}
    (given,) = last(lemma, {**STEP, "given": "a"}).givens
    assert not given.statement.free
    assert to_text(holds(given.statement)).startswith("forall(L == 0 or 1/L <= 1 or L < 1")


def test_a_takers_own_line_makes_the_given_no_instance_of_its_claim():
    (given,) = last(STEP, {**STEP, "id": "b", "given": "step", "run": "x[3] = x[0]"}).givens
    assert not given.inherited


def test_xstar_is_shared_only_once_the_taker_names_it():
    lemma = {**STEP, "show": "f(x[k]) >= f(xstar)"}
    apart, shared = (last(lemma, {**STEP, "id": "b", "given": "step", "show": s}) for s in ("k >= 0", "f(xstar) < 1"))
    assert "xstar" not in names(apart) and "xstar in minimisers(f)" in to_text(apart.givens[0].statement)
    assert "xstar" in {x.name for x in shared.givens[0].statement.free}


@pytest.mark.parametrize(
    ("claims", "top", "words"),
    [
        ([{**STEP, "run": "x[0] = 0"}, {**STEP, "id": "b", "given": "step"}], DESCENT, "not the same"),
        ([{**STEP, "given": "step"}], DESCENT, "circular"),
        ([{**STEP, "given": "stpe"}], DESCENT, "no claim has the id"),
        ([{**STEP, "context": "decent"}], DESCENT, "did you mean `descent`"),
        ([STEP], DESCENT.replace("[context.smooth]", '[context.smooth]\ncontext = "descent"'), "circular"),
        ([STEP], DESCENT.replace("/L", "/M"), "<text>:6:"),
    ],
)
def test_faults_of_contexts_and_givens(claims, top, words):
    with pytest.raises(ClaimFileError, match=words):
        last(*claims, top=top)


def test_links_count_through_the_flattened_whole():
    links = read("0 <= x < 1 and (x in [0, 2) and x != 3)", "x in [0, 1)").links
    assert list(map(to_text, links)) == ["0 <= x", "x < 1", "0 <= x and x < 2", "x != 3"]


def test_only_a_claim_in_the_first_language_promises_minimisers():
    domains = (
        read("f(x) < 1", "f in smooth_convex(1)", f"x in {d}").declarations[0].domain
        for d in ("vectors", "minimisers(f)")
    )
    assert [domain.op for domain in domains] == ["smooth_convex", "any_smooth_convex"]


@pytest.mark.parametrize(
    ("show", "meant"),
    [
        ("h(x) <= f(x)", "h(x) < oo implies h(x) <= f(x)"),
        ("h(x) < oo", "h(x) < oo"),
        ("h(x) == oo", "not h(x) < oo"),
        ("forall(h(z) >= 0, z in C)", "forall(h(z) < oo implies h(z) >= 0, z in C)"),
        ("exists(h(z) <= h(x), z in C)", "h(x) < oo implies exists(h(z) < oo and h(z) <= h(x), z in C)"),
        ("sum(h(y[j]), j in integers[1, 2]) > 0", "forall(h(y[j]) < oo, j in integers[1, 2]) implies sum("),
        ("diameter(C) <= 1", "diameter(C) < oo and diameter(C) <= 1"),
        ("(f + 2*h)(x) > 0", "h(x) < oo implies f(x) + 2*h(x) > 0"),
        ("bregman(f, x, 0) > 0", "f(x) - f(0) - dot(grad(f, 0), x - 0) > 0"),
    ],
)
def test_a_value_that_may_be_infinite(show, meant):
    declarations = "f in smooth(1)", "h in convex", "C in convex_sets", "x in vectors"
    assert to_text(read(show, *declarations).statement).startswith(meant)


@pytest.mark.parametrize(
    ("assumed", "meant"),
    [("h(x) - 1 <= 0", "h(x) < oo and h(x) - 1 <= 0"), ("h(x) >= 1", "h(x) < oo implies h(x) >= 1")],
)
def test_an_assumption_on_a_value_that_may_be_infinite(assumed, meant):
    assert to_text(read("1 > 0", "h in convex", "x in vectors", assume=assumed).assumptions[0]) == meant


@pytest.mark.parametrize(
    ("term", "condition"),
    [
        ("mean(a[j], j in integers[1, n])", "n != 0"),
        ("sum(a[j], j in integers[0, n])", "forall(1 <= j, j in integers[0, n])"),
        ("a[n + 1]", "n + 1 <= n"),
        ("T(n - 2)", "0 <= n - 2"),
        ("mean(j, j in integers[3, n])", "n - 2 != 0 and 1 <= n - 2"),
        ("min(t, t in (0, 1))", "exists(forall(t <= t1, t1 in (0, 1)), t in (0, 1))"),
        ("norm(prox(h, x, n - 1))", "0 < n - 1"),
        ("norm(prox(h - h, x, 1))", "h - h in convex"),
    ],
)
def test_where_a_term_has_a_value(term, condition):
    declarations = "n in integers[1, oo)", "a in family(n, reals)", "T in functions([0, oo) -> reals)"
    statement = read(f"{term} > 0", *declarations, "h in convex", "x in vectors").statement
    assert to_text(defined(statement)).endswith(condition)


def test_a_definition_is_read_anew_under_another_range():
    show = "sum(b(j), j in integers[1, n]) < sum(b(j), j in integers[0, n])"
    statement = read(show, "n in integers[1, oo)", "a in family(n, reals)", let="b(i) = a[i]").statement
    assert "1 <= j" in to_text(defined(statement))


def test_a_choice_assumes_that_there_is_one_and_equal_arguments_choose_alike():
    proposition = read("lmo(C, g[0]) == lmo(C, g[0])", "C in convex_sets", "h in convex", run="g[k] in subdiff(h, 0)")
    assert to_text(holds(proposition.assumptions[0])) == "forall(nonempty(subdiff(h, 0)), k in integers[0, oo))"
    assert len(set(proposition.statement.args)) == 1 and names(proposition)[-1] == "lmo()"


def test_a_declared_domain_narrows_the_terms_that_a_bound_gives():
    proposition = read("a[1] >= 0", "a in sequences([0, oo))", run="a[k+1] <= a[k] - 1")
    assert names(proposition) == ["a[0]", "a[]", "a'[]"]
    assert to_text(proposition.assumptions[0]) == "forall(0 <= a[k + 1], k in integers[0, oo))"


@pytest.mark.parametrize(
    ("show", "declarations", "words"),
    [
        ("grad(h, 0) == 0", ["h in convex"], "differentiable"),
        ("norm(A(0)) > 0", ["A in monotone"], "set"),
        ("f(xstar) > 0", ["f, h in convex"], "minimisers"),
        ("f[1](xstar) > 0", ["f in family(2, convex)"], "minimisers"),
        ("1 > 0", ["f in smoth(1)"], r"The classes are: .*smooth\(L\)"),
        ("1 > 0", ["f in convex & monotone"], "different things"),
        ("1 > 0", ["x in reals", "least c in reals"], "first entry"),
        ("x > 0 & x < 1", ["x in reals"], "write `and`"),
    ],
)
def test_what_the_declarations_do_not_allow(show, declarations, words):
    with pytest.raises(ClaimFileError, match=words):
        read(show, *declarations)


def test_new_names_yield_to_a_claims_own():
    proposition = read("mean + dim + least > prox[0]", "mean, dim, least in reals")
    assert names(proposition)[:3] == ["mean", "dim", "least"] and "dim" not in proposition.statement.ops


@pytest.mark.parametrize(
    "show",
    [
        "0 in A(x) + 2*B(x) - x",
        "x in minimisers(h, C) and h(x) <= inf(h(z), z in C)",
        "prox(h, x, 1) in minimisers(h(z) + norm(z - x)^2/2, z in vectors)",
        "forall(T(lmo(C, u[0])) > dim, T in functions(vectors -> reals), u in sequences(C & C))",
    ],
)
def test_what_is_printed_reads_back(show):
    declarations = "A in monotone", "B in nonexpansive", "h in convex", "C in convex_sets", "x in vectors"
    statement = read(show, *declarations).statement
    assert canonical(read(to_text(statement), *declarations).statement) is canonical(statement)


@pytest.mark.parametrize(
    ("bound", "says_finite"),
    [("h(z) <= norm(z)^2", True), ("1 >= h(z) - 3", True), ("h(z) >= 0", False), ("h(z) <= 2*h(z)", False)],
)
def test_an_upper_bound_that_is_assumed_everywhere_is_not_met_by_an_infinite_value(bound, says_finite):
    (assumption,) = read("1 > 0", "h in convex", assume=f"forall({bound}, z in vectors)").assumptions
    assert assumption.body.op == ("and" if says_finite else "implies")
