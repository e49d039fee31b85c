"""The tactics for continuous time. They load when one is first needed."""

from importlib import import_module

from verify.search.core.attempt import Attempt


def _run(at: Attempt, module: str, name: str) -> None:
    getattr(import_module(f"verify.search.continuous.{module}"), name)(at)


def by_derivatives(at: Attempt) -> None:
    _run(at, "potentials", "by_derivatives")


def by_integrals(at: Attempt) -> None:
    _run(at, "integrals", "by_integrals")


def by_potential(at: Attempt) -> None:
    _run(at, "potentials", "by_potential")


def by_the_long_run(at: Attempt) -> None:
    _run(at, "endless", "by_the_long_run")


def by_inner_integrals(at: Attempt) -> None:
    _run(at, "integrals", "by_inner_integrals")


def by_steady_waves(at: Attempt) -> None:
    _run(at, "integrals", "by_steady_waves")
