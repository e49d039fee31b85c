"""The rules for expectations against a model: a short run on a finite space, where each mean is an exact sum."""

import random

import pytest

from symbolic.language.build import TRUE, WHOLE, call, eq, le, membership
from symbolic.language.expectations import law_of
from symbolic.language.sorts import FUNCTION, INT, VECTOR, SortError
from symbolic.language.stages import OMEGA, Stage, known
from symbolic.language.traversal import rebuild, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Num, Var
from verify.claims.load import build_claim
from verify.kernel.evaluation import decide
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import holds, plain
from verify.kernel.moments import has_a_mean
from verify.kernel.outcomes import Space
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.expectations import average, integrable, jensen_mean

RUN = [
    "i[k] ~ uniform(1, 2)",
    "w[k] ~ noise(1 + i[k]^2 + x[k]^2)",
    "c[k] ~ bernoulli(1/3)",
    "x[0] = 1",
    "x[k+1] = i[k]*x[k] + c[k]*w[k]",
    "y[k] = x[k] + i[k]",
]
TERMS = [f"{name}[{k}]" for name in "iwcxy" for k in (0, 1)]
TERMS += ["1", "w[0]^2", "c[0]*w[0]", "E(y[1], 1)", "sum(x[j], j in integers[0, 1])"]
CLAIM = build_claim({"run": RUN, "show": " + ".join(f"abs({t})" for t in TERMS) + " > 0"}).proposition
POOL = [plain(build_claim({"run": RUN, "show": f"{t} > 0"}).proposition.statement) for t in TERMS]
POOL = [s.args[-1].args[0] if s.op == "implies" else s.args[0] for s in POOL]
LAWS = [law for each in CLAIM.assumptions if (law := law_of(each))]
J = Var("j", INT)


def holds_at_each_history(statement):
    space = Space(CLAIM, {})
    closed = space.written_out(Bind("forall", (OMEGA,), (WHOLE,), statement), {})
    values = {x: call("table", 0) if x.sort.sequence else ONE for x in closed.free}
    return decide(substitute(closed, values))


def mean(term, step):
    return Bind("expectation", (OMEGA,), (WHOLE, OMEGA, Num(step)), term)


@pytest.mark.parametrize("step", [0, 1])
def test_a_known_term_is_its_own_mean(step):
    settled = [t for t in POOL if known(t, OMEGA, Stage(Num(step))) is TRUE]
    assert len(settled) == (2, 11)[step]
    assert all(holds_at_each_history(le(call("abs", t - mean(t, step)), Num(1) / 10**9)) for t in settled)


def test_what_the_rule_adds_has_no_positive_mean():
    rng, outcomes = random.Random(1), []
    for _ in range(160):
        step, k, weight, other = rng.choice((0, 0, 1)), rng.choice((0, 0, 1)), rng.choice(POOL), rng.choice(POOL)
        law = substitute(law := rng.choice(LAWS), {law.args[3]: k})
        third = other**2 if law.op == "noise" else Bind("sequence", (J,), (), J * J * other)
        centred, fair = ((), ((law, weight, third),)) if rng.random() < 0.75 else (((weight, mean(other, k)),), ())
        *sides, rest = average.function(Goal((), le(0, 0)), OMEGA, Num(step), centred, fair)
        is_fair = all(side.conclusion.op != "false" for side in sides)
        if k == 0 or is_fair:
            try:
                has_no_gain = holds_at_each_history(le(mean(slack(rest.conclusion), step), Num(1) / 10**9))
            except Rejected:  # too many outcomes to write out
                continue
            assert has_no_gain or not is_fair
            outcomes.append((is_fair, has_no_gain))
        if sum(is_fair and k == 1 for is_fair, _ in outcomes[-1:]) and len(outcomes) > 40:
            break
    assert outcomes.count((True, True)) > 8 and outcomes.count((False, False)) > 3


def test_a_fact_about_one_outcome_does_not_pass_under_the_mean():
    w, x = POOL[TERMS.index("w[1]")], POOL[TERMS.index("x[1]")]
    goal = Goal((eq(w, 5), eq(x, 2)), le(5, mean(w, 1)))
    *_, rest = average.function(goal, OMEGA, ONE, ((-ONE, mean(w, 1)),), ())
    assert rest.hypotheses == (eq(x, 2),)
    *sides, _ = average.function(Goal((), le(w, 0)), OMEGA, ZERO, (), ())
    assert [side.conclusion.op for side in sides] == ["false"]


@pytest.mark.parametrize(
    ("variance", "line", "body", "is_finite"),
    [
        ("1 + norm(x[k])^2", "x[k] - grad(f, x[k]) - w[k]", "f(x[k]) + norm(x[k])^2", True),
        ("1", "prox(h, x[k] - w[k], 1)", "dot(x[k], w[k])", True),
        ("1", "x[k] - w[k]", "norm(x[k])^4", False),
        ("1", "x[k] - w[k]", "h(x[k])", False),
        ("1", "x[k] - w[k]", "1/norm(x[k])", False),
        ("norm(x[k])^4", "x[k] - w[k]", "norm(x[k])^2", False),
        ("1", "norm(w[k])*x[k] + w[k]", "norm(x[k])^2", False),
    ],
)
def test_a_mean_is_finite_only_for_quadratic_growth(variance, line, body, is_finite):
    run = [f"w[k] ~ noise({variance})", f"x[k+1] = {line}"]
    domains = ["f in smooth(1)", "h in convex", "k in integers[0, oo)"]
    claim = build_claim({"for": domains, "run": run, "show": f"E({body}) < 1"})
    proposition = claim.proposition
    memberships = [call("member", d.variable, d.domain) for d in proposition.declarations[:2]]
    goal = Goal.of((*memberships, *map(holds, proposition.assumptions)), plain(proposition.statement.args[0]))
    if is_finite:
        assert integrable.function(goal) == ()
    else:
        with pytest.raises(Rejected):
            integrable.function(goal)


@pytest.mark.parametrize(
    ("run", "body"),
    [
        ([], "sum(w[k-1]^4, k in integers[1, 9]), k"),
        (["v[k] ~ noise(1)"], "sum(f[k](v[k]), k in integers[1, 9])"),
        (["v[k] ~ noise(1)", "y[k] = grad(f[k], v[k])"], "norm(y[k+1])"),
    ],
)
def test_what_is_known_of_a_free_index_is_not_known_of_a_bound_one(run, body):
    domains = ["f in sequences(differentiable)", "k in integers[0, oo)"]
    entry = {"for": domains, "run": ["w[k] ~ noise(1)", *run], "assume": "f[k] in smooth(1)", "show": f"E({body}) < 1"}
    proposition = build_claim(entry).proposition
    with pytest.raises(Rejected):
        integrable.function(Goal.of(map(holds, proposition.assumptions), plain(proposition.statement.args[0])))


def test_no_term_picks_an_outcome_by_a_later_draw():
    picked = call("at", call("table", Var("a", OMEGA.sort), 1, OMEGA), POOL[TERMS.index("c[1]")])
    with pytest.raises(SortError):
        substitute(POOL[0], {OMEGA: picked})


def test_jensen_holds_for_the_absolute_value_on_a_line():
    f, u = Var("f", FUNCTION), Var("u", VECTOR)

    def on_the_line(expr):
        if expr.op == "value":
            return call("abs", on_the_line(expr.args[1]))
        if expr.free.isdisjoint((f, u)) or expr is u:
            return ONE if expr is u else expr
        return rebuild(expr, list(map(on_the_line, expr.children)))

    for term, step in zip(POOL[2:10], (0, 1) * 4, strict=True):
        *_, rest = jensen_mean.function(Goal((), le(0, 1)), call("member", f, call("convex")), mean(term * u, step))
        small, large = on_the_line(rest.hypotheses[-1]).args
        assert holds_at_each_history(le(small, large + Num(1) / 10**9))


def test_a_lipschitz_operator_keeps_a_finite_variance():
    for kind, is_finite in (("nonexpansive", True), ("cocoercive(2)", True), ("functions(vectors -> vectors)", False)):
        run = ["w[k] ~ noise(1)", "x[k+1] = T(x[k]) + w[k]"]
        claim = build_claim({"for": [f"T in {kind}"], "run": run, "show": "E(norm(x[3])^2) < 1"}).proposition
        (T,) = (d for d in claim.declarations if d.variable.name == "T")
        hypotheses = (membership(T.variable, T.domain), *map(holds, claim.assumptions))
        mean = next(t for t in subterms(plain(claim.statement)) if t.op == "expectation")
        assert has_a_mean(mean, Goal.of(hypotheses, TRUE).hypotheses) == is_finite
