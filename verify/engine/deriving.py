"""Running SymPy's analysis of a method in a worker, and making claims of its results."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from symbolic.derivations.methods import Method, MethodError
from symbolic.derivations.steps import Derivation, Step
from symbolic.language.text import to_text
from verify.claims.load import build_claim
from verify.claims.model import Claim
from verify.engine.budget import Budget
from verify.engine.results import Result
from verify.engine.workers import Failure, Pool, Task

DERIVATION_SECONDS = 60
DERIVATION_POINTS = 200
"""The default grid of a derived result. It is there to be proved, and the grid is only a second opinion."""


def derive_all(methods: Sequence[Method], kappa: str, pool: Pool, debug: bool = False) -> list[Derivation]:
    """A derivation that several methods share is given once. Raises `MethodError`."""

    def task(method: Method) -> Task[tuple[Method, tuple[Derivation, ...] | MethodError | Failure]]:
        budget = Budget(DERIVATION_SECONDS, debug)
        return method, (yield from budget.call("SymPy", partial(_analyse, method, kappa), budget.seconds))

    outcomes = dict(pool.run(deque(map(task, methods))))
    derivations: dict[str, Derivation] = {}
    for method in methods:
        outcome = outcomes[method]
        if isinstance(outcome, Failure):
            raise MethodError(f"{outcome.reason} on this method; simpler parameters may help")
        if isinstance(outcome, MethodError):
            raise outcome
        derivations.update((derivation.name, derivation) for derivation in outcome)
    return list(derivations.values())


def _analyse(method: Method, kappa: str) -> tuple[Derivation, ...] | MethodError:
    from symbolic.derivations.analysis import analyse  # SymPy is slow to import

    try:
        return analyse(method, kappa)
    except MethodError as error:
        return error


def claims_of(derivations: Iterable[Derivation]) -> tuple[Claim, ...]:
    return tuple(build_claim(table) for derivation in derivations for table in derivation.claims)


def with_verdicts(derivations: Iterable[Derivation], results: Iterable[Result]) -> list[Derivation]:
    """A result that was guessed from samples may be false. Then its sentence says so, and where."""
    by_id: Mapping[object, Result] = {result.claim.id: result for result in results}

    def judged(step: Step) -> Step:
        if not step.claim:
            return step
        if (result := by_id.get(step.claim["id"])) is None:
            return replace(step, verdict="undecided")
        if result.witness is None:
            return replace(step, verdict=result.verdict)
        point = ", ".join(f"{name} = {to_text(value)}" for name, value in result.witness.items())
        failure = f"{'fails' if result.verdict == 'refuted' else 'has no value'}{point and f' at {point}'}"
        return replace(step, verdict=result.verdict, text=f"This guess of the tool's {failure}. {step.text}")

    return [replace(derivation, steps=tuple(map(judged, derivation.steps))) for derivation in derivations]
