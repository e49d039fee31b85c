"""Taking expectations, with what the laws say of each draw."""

from collections.abc import Iterator

from symbolic.language.build import call
from symbolic.language.sorts import VECTOR
from symbolic.language.tree import ZERO, Bind, Expr, Var
from verify.kernel.rules.expectations import Centred, Fair, drawn
from verify.report.proofs.reasons import Reason, Words, by, fixed, listed, routine, tells
from verify.report.proofs.tree import Proof

fixed(
    integrable=routine(effort=0.1),
    mean_of_sum=routine("the linearity of the expectation", effort=0.5),
)


@tells("average")
def average(step: Proof, outcome: Var, k: Expr, centred: tuple[Centred, ...], fair: tuple[Fair, ...]) -> Reason:
    given: Words = () if k is ZERO else (" given the steps before ", k)
    facts = listed(_fairness(fair))
    return Reason(("taking expectations", *given), (", since given the past ", *facts) if facts else ())


@tells("bounded_mean")
def bounded_mean(step: Proof, *_: object) -> Reason:
    return by("taking expectations of a term that is not negative")


@tells("jensen_mean")
def jensen_mean(step: Proof, member: Expr, mean: Bind) -> Reason:
    return by("Jensen’s inequality for ", member.args[0])


def _fairness(fair: tuple[Fair, ...]) -> Iterator[Words]:
    for law in dict.fromkeys(law for law, _, _ in fair):
        d, own = drawn(law), [(weight, third) for each, weight, third in fair if each is law]
        if law.op == "uniform":
            yield d, " is uniform from ", law.args[4], " to ", law.args[5]
        elif law.op == "bernoulli":
            yield d, " is 1 with probability ", law.args[4], " and else 0"
        elif all(third is ZERO for _, third in own):
            yield d, " has mean 0"
        else:
            square = call("norm", d) ** 2 if d.sort == VECTOR else d**2
            yield d, " has mean 0 and ", square, " has a mean of at most ", law.args[4]
