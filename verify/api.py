"""The Python interface: `ask`, `check` and `derive`.

The work is done in spawned workers that never run the caller's script, so it needs no `__main__` guard. One worker is
kept between calls.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypedDict, Unpack

from symbolic.derivations.methods import KAPPA_FOR_NUMBERS, Method, MethodError, named
from symbolic.derivations.steps import Derivation
from verify.claims.load import ClaimFileError, build_claim, load_files
from verify.claims.model import Claim, ClaimFile
from verify.engine.checking import check_claims, needed_claims
from verify.engine.deriving import DERIVATION_POINTS, claims_of, derive_all, with_verdicts
from verify.engine.repairing import with_repairs
from verify.engine.results import Result
from verify.engine.schedule import UnknownClaim, chosen_ids, with_lemmas
from verify.engine.settings import Settings
from verify.engine.workers import Pool
from verify.report import derivations, explanation, notebook
from verify.report.json_output import result_json
from verify.report.phrases import headline

__all__ = ["Analysis", "Answer", "Answers", "ClaimFileError", "Method", "MethodError", "UnknownClaim"]
__all__ += ["ask", "check", "derive"]

Formula = Any
"""A string in the claim language, or a SymPy expression."""


class Options(TypedDict, total=False):
    digits: int
    points: int
    grid_only: bool
    timeout: float | None


class Answer(Result):
    """A result that can show itself."""

    def explain(self) -> str:
        return "\n".join(line.plain for line in explanation.explanation(self))

    def to_json(self) -> dict[str, Any]:
        """As in the output of `--json`."""
        return result_json(self, None)

    def __repr__(self) -> str:
        return ": ".join(filter(None, (self.verdict, headline(self))))

    def _repr_latex_(self) -> str:
        return notebook.result_latex(self)


class Answers(tuple[Answer, ...]):
    def _repr_html_(self) -> str:
        return notebook.results_html(self)


class Analysis(tuple[Derivation, ...]):
    def claim_file(self) -> str:
        return derivations.claim_file(self[0].title.rpartition(":")[0], self)

    def __repr__(self) -> str:
        return "\n".join(line.plain for line in derivations.derivation_lines(self))

    def _repr_html_(self) -> str:
        return notebook.derivations_html(self)


def ask(
    statement: Formula,
    *domains: str,
    let: str | Iterable[str] = (),
    assume: Formula | Iterable[Formula] = (),
    run: str | Iterable[str] = (),
    proof: str | Iterable[str] = (),
    eventually: Formula | None = None,
    repairs: bool = False,
    **options: Unpack[Options],
) -> Answer:
    """Decide one statement. `domains` are the strings of `for`, and the keywords are the other keys of a claim.

    What a SymPy symbol assumes becomes part of the claim; an assumption that cannot is a `ValueError`.
    """
    formulas, declarations = [statement, *_listed(assume)], list(domains)
    if not all(isinstance(formula, str) for formula in formulas):
        from symbolic.bridge import as_claim  # SymPy is slow to import

        formulas, declarations = as_claim(formulas, declarations, _listed(let))
    table = {"show": formulas[0], "for": declarations, "assume": formulas[1:]}
    table |= {"let": _listed(let), "run": _listed(run), "proof": _listed(proof)}
    claim = build_claim(table if eventually is None else {**table, "eventually": str(eventually)})
    return _answers([claim], None, 1, options, repairs)[0]


def check(
    *files: str | os.PathLike[str] | ClaimFile,
    only: str | Iterable[str] | None = None,
    jobs: int = 1,
    repairs: bool = False,
    **options: Unpack[Options],
) -> Answers:
    """An answer for each claim of these files, in their order."""
    loaded = iter(load_files(file for file in files if not isinstance(file, ClaimFile)))
    claims = [claim for file in files for claim in (file if isinstance(file, ClaimFile) else next(loaded)).claims]
    return _answers(claims, None if only is None else _listed(only), jobs, options, repairs)


def derive(
    method: str | Method, kappa: int | str = KAPPA_FOR_NUMBERS, *, jobs: int = 1, **options: Unpack[Options]
) -> Analysis:
    """The analysis of a method on quadratics, each result with its verdict."""
    with _workers(1) as pool:
        found = derive_all([named(method) if isinstance(method, str) else method], str(kappa), pool)
    return Analysis(
        with_verdicts(found, _answers(claims_of(found), None, jobs, {"points": DERIVATION_POINTS, **options}))
    )


def _answers(
    claims: Sequence[Claim], only: Sequence[str] | None, jobs: int, options: Options, repairs: bool = False
) -> Answers:
    wanted, settings = chosen_ids(only, claims), Settings(**options)
    with _workers(jobs) as pool:
        results = {r.claim.id: r for r in check_claims(with_lemmas(wanted, claims, needed_claims), settings, pool)}
        asked = [results[name] for name in wanted]
        return Answers(Answer(**vars(each)) for each in (with_repairs(asked, settings, pool) if repairs else asked))


@contextmanager
def _workers(jobs: int) -> Iterator[Pool]:
    if jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}")
    lock, kept = _kept_worker(os.getpid())
    with lock if jobs == 1 else Pool(jobs) as own:
        yield own if isinstance(own, Pool) else kept


@cache
def _kept_worker(process: int) -> tuple[Lock, Pool]:
    """By process, since a forked child must not talk to its parent's worker."""
    return Lock(), Pool()


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
