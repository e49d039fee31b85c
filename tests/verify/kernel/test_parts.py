"""What the kernel makes of givens, links and constants, and the tempting uses of them that it refuses."""

from dataclasses import replace

import pytest

from symbolic.language.build import normal
from symbolic.language.parse import parse
from symbolic.language.traversal import canonical
from symbolic.language.tree import App, Var
from verify.claims.load import build_claim
from verify.claims.model import Given
from verify.kernel.certificate import Certificate, Step
from verify.kernel.checker import Theorem, check, first_goal, from_links
from verify.kernel.goal import Rejected
from verify.kernel.parts import showing

SCOPE = {name: Var(name) for name in "xaC"}
COMPUTE = (Step("compute"),)


def claim(show, *domains, **keys):
    return build_claim({"show": show, "for": list(domains), **keys}).proposition


def certificate(verdict, steps=(), without=(), **witness):
    values = {name: parse(text, SCOPE) if isinstance(text, str) else text for name, text in witness.items()}
    return Certificate(verdict, steps, values, without=without)


def asserted(proposition, verdict, **witness):
    return canonical(first_goal(proposition, certificate(verdict, **witness)).conclusion)


def read(text):
    return canonical(normal(parse(text)))


def with_given(inherited):
    return replace(claim("x > 1", "x in reals"), givens=(Given("g", parse("x > 2", SCOPE), inherited),))


OUTRIGHT = Theorem("proved", parse("1 < 2"))


def test_a_witness_must_satisfy_a_given():
    with pytest.raises(Rejected):
        check(with_given(True), certificate("refuted", COMPUTE, x="0"), {"g": OUTRIGHT})


@pytest.mark.parametrize(
    ("inherited", "lemmas"),
    [
        (True, {}),
        (False, {"g": OUTRIGHT}),
        (True, {"g": replace(OUTRIGHT, premises=frozenset("h"))}),
        (True, {"g": replace(OUTRIGHT, verdict="refuted")}),
    ],
)
def test_a_witness_leaves_out_only_a_given_that_is_inherited_from_an_outright_proof(inherited, lemmas):
    short = certificate("refuted", COMPUTE, ("g",), x="0")
    assert check(with_given(True), short, {"g": OUTRIGHT}).verdict == "refuted"
    with pytest.raises(Rejected, match="leaves out the given `g`"):
        check(with_given(inherited), short, lemmas)


def test_a_theorem_keeps_its_givens_until_they_are_known():
    proposition = replace(claim("2 < 1"), givens=(Given("g", parse("2 < 1"), True),))
    proof = Certificate("proved", (Step("suppose", (parse("2 < 1"),)), Step("assumption")))
    kept = check(proposition, proof)
    assert (kept.statement, kept.premises) == (parse("2 < 1 implies 2 < 1"), {"g"})
    assert check(proposition, proof, {"g": OUTRIGHT}).premises == set()


def link_theorems(proposition, *verdicts):
    links = zip(proposition.links, verdicts, strict=True)
    return [verdict and Theorem(verdict, link, showing(proposition, link)) for link, verdict in links]


@pytest.mark.parametrize(
    ("show", "verdicts", "whole"),
    [
        ("1/x > 0 and x > 1", ("proved", "proved"), "proved"),
        ("1/x > 0 and x > 1", ("proved", "refuted"), "refuted"),
        ("x > 0 and x > 1", (None, "refuted"), "refuted"),
        ("1/x > 0 and x > 1", (None, "refuted"), None),
        ("1/x > 0 and x > 1", ("undefined", "refuted"), None),
        ("x > 0 and x > 1", (None, "proved"), None),
    ],
)
def test_links_settle_the_whole_only_where_they_do(show, verdicts, whole):
    proposition = claim(show, "x in reals")
    if whole:
        assert from_links(proposition, link_theorems(proposition, *verdicts)).verdict == whole
    else:
        with pytest.raises(Rejected, match="do not settle"):
            from_links(proposition, link_theorems(proposition, *verdicts))


def test_links_must_be_the_claims_own_and_share_their_constants():
    proposition = claim("0 < x < 1", "x in reals")
    with pytest.raises(Rejected, match="another link"):
        from_links(proposition, link_theorems(proposition, "proved", "proved")[::-1])
    short = replace(proposition, links=proposition.links[:1])
    with pytest.raises(Rejected, match="not the claim's links"):
        from_links(short, link_theorems(short, "proved"))
    shared = claim("C < 0 < C", "exists C in reals")
    with pytest.raises(Rejected, match="do not settle"):
        from_links(shared, link_theorems(shared, "proved", "proved"))


def test_a_constant_leaves_room_for_what_it_constrains():
    proposition = claim("x < a", "a in reals", "exists C in (0, oo)", "x in [C, 1]", assume=["a > 3", "x != a"])
    inner = "0 < 2 and exists(x != a, x in [2, 1]) and forall(x != a implies x < a, x in [2, 1])"
    assert asserted(proposition, "proved", C="2") is read(f"forall(3 < a implies {inner}, a in reals)")


def test_a_witness_faces_every_constant():
    proposition = claim("x <= C", "exists C in (0, oo)", "x in reals")
    against = "exists(true, C in (0, oo)) and forall(C < C + 1, C in (0, oo))"
    assert asserted(proposition, "refuted", x="C + 1") is read(against)


@pytest.mark.parametrize(
    ("domains", "verdict", "witness", "reason"),
    [
        (("exists C in reals", "x in reals"), "proved", {"C": "x"}, "only the variables before it"),
        (("exists C in integers", "x in reals"), "proved", {"C": "1/2"}, "cannot stand for"),
        (("exists C in reals", "x in reals"), "proved", {"x": "0"}, "takes no witness"),
        (("exists C in reals", "x in reals"), "refuted", {"C": "0", "x": "1"}, "cannot choose a constant"),
        (("x in reals", "exists C in reals"), "refuted", {"x": "C + 1"}, "written out"),
        (("exists C in reals", "v in vectors", "x in [0, dim]"), "proved", {"C": App("dim")}, "the dimension"),
        (("exists C in reals", "v in vectors", "x in [0, dim]"), "proved", {}, "the dimension"),
    ],
)
def test_the_order_of_the_quantifiers_is_kept(domains, verdict, witness, reason):
    with pytest.raises(Rejected, match=reason):
        asserted(claim("x <= C", *domains), verdict, **witness)


def test_a_witness_meets_an_assumption_at_the_other_indices_too():
    proposition = claim("a[k] + a[k+1] >= 0", "k in integers[0, oo)", assume="a[k] >= 0")
    (free,) = (d.variable.name for d in proposition.declarations if d.variable.sort.sequence)
    narrow = certificate("refuted", COMPUTE, k="0", **{free: App("table", tuple(map(parse, ("0", "1", "-1"))))})
    assert check(replace(proposition, presumed=()), narrow).verdict == "refuted"
    with pytest.raises(Rejected):
        check(proposition, narrow)
