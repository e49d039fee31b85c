"""The Python interface: `ask`, `check` and `derive`.

The work is done in spawned workers that never run the caller's script, so it needs no `__main__` guard. One worker is
kept between calls.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from threading import Lock
from typing import Any, TypedDict, Unpack

from symbolic.derivations.methods import KAPPA_FOR_NUMBERS, Method, MethodError, named
from symbolic.derivations.steps import Derivation
from symbolic.language.explicit import is_object
from symbolic.language.tree import Expr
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
from verify.search.refute.members.display import as_formula, member_text

__all__ = ["Analysis", "Answer", "Answers", "ClaimFileError", "Method", "MethodError", "UnknownClaim"]
__all__ += ["ask", "check", "derive"]

Formula = Any
"""A string in the claim language, or a SymPy expression."""


class Options(TypedDict, total=False):
    digits: int
    points: int
    grid_only: bool
    timeout: float | None


@dataclass(frozen=True, repr=False, eq=False)
class Answer:
    """A result with its values in SymPy, over the caller's `symbols`. Its other attributes are those of `result`."""

    result: Result
    symbols: Mapping[str, Formula] = field(default_factory=dict)

    @property
    def witness(self) -> Mapping[Any, Formula] | None:
        """The confirmed point of a `refuted` or `undefined` claim, by symbol or by name."""
        return None if self.result.witness is None else self._point(self.result.witness)

    @property
    def chosen(self) -> Mapping[Any, Formula]:
        return self._point(self.result.chosen)

    @property
    def inhabited(self) -> Mapping[Any, Formula] | None:
        """The confirmed point of a proved claim's domain."""
        return self._point(self.result.inhabited.point) if self.result.inhabited else None

    @property
    def fails_at(self) -> Formula | None:
        """The constant just beyond `best` at which the claim is refuted."""
        beyond, declarations = self.result.fails_at, self.result.claim.proposition.declarations
        return beyond and self._value(beyond.witness[declarations[0].variable.name])

    @property
    def threshold(self) -> Formula | None:
        return self._value(self.result.threshold)

    @property
    def best(self) -> Formula | None:
        return self._value(self.result.best)

    @property
    def links(self) -> Answers:
        return Answers(Answer(link, self.symbols) for link in self.result.links)

    def explain(self) -> str:
        return "\n".join(line.plain for line in explanation.explanation(self.result))

    def to_json(self) -> dict[str, Any]:
        """As in the output of `--json`."""
        return result_json(self.result, None)

    def _point(self, values: Mapping[str, Expr]) -> Mapping[Any, Formula]:
        from symbolic.questions import Point  # SymPy is slow to import

        declared = [each.variable for each in self.result.claim.proposition.declarations]
        is_family = self.result.witness is not None and self.result.claim.proposition.eventually
        point = Point(values, self.symbols, () if is_family else declared)
        for name, value in values.items():
            if is_object(value):
                point.name(name, member_text(value), None if value.free else as_formula(value))
        return point

    def _value(self, value: Expr | None) -> Formula | None:
        return None if value is None else self._point({"value": value})["value"]

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "result"), name)

    def __bool__(self) -> bool:
        return bool(self.result)

    def __repr__(self) -> str:
        return ": ".join(filter(None, (self.result.verdict, headline(self.result))))

    def _repr_latex_(self) -> str:
        return notebook.result_latex(self.result)

    def _repr_html_(self) -> str:
        return notebook.result_html(self.result)


class Answers(tuple[Answer, ...]):
    def _repr_html_(self) -> str:
        return notebook.results_html(answer.result for answer in self)


class Analysis(tuple[Derivation, ...]):
    """Indexed by position, or by the name of a part, such as "stability", "rate" or "noise"."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        method = self[0].name
        parts = {each.name.removeprefix(f"{method}-").rstrip("0123456789"): each for each in self[1:]}
        parts = {"stability": self[0], **parts}
        if found := parts.get(key) or next((each for each in self if each.name == key), None):
            return found
        raise KeyError(f"this analysis has no part `{key}`; it has {', '.join(parts)}")

    def claim_file(self) -> str:
        return derivations.claim_file(self[0].title.rpartition(":")[0], self)

    def __repr__(self) -> str:
        return "\n".join(line.plain for line in derivations.derivation_lines(self))

    def _repr_html_(self) -> str:
        return notebook.derivations_html(self)


def ask(
    statement: Formula,
    *domains: Any,
    let: str | Iterable[str] = (),
    assume: Formula | Iterable[Formula] = (),
    run: str | Iterable[str] = (),
    proof: str | Iterable[str] = (),
    eventually: Formula | None = None,
    repairs: bool = False,
    **options: Unpack[Options],
) -> Answer:
    """Decide one statement. `domains` are those of `for`, and the keywords are the other keys of a claim.

    A domain is a string, a SymPy relation, or a pair of a symbol and a set.
    What a SymPy symbol assumes becomes part of the claim; an assumption that cannot is a `ValueError`.
    """
    formulas, declarations = [statement, *_listed(assume)], list(domains)
    symbols: Mapping[str, Formula] = {}
    let, run = _listed(let), _listed(run)
    if not all(isinstance(each, str) for each in (*formulas, *declarations, "" if eventually is None else eventually)):
        from symbolic.bridge import from_sympy  # SymPy is slow to import
        from symbolic.questions import as_claim

        formulas, declarations, symbols = as_claim(formulas, declarations, [*let, *run])
        eventually = eventually if isinstance(eventually, str | None) else from_sympy(eventually)
    table = {"show": formulas[0], "for": declarations, "assume": formulas[1:]}
    table |= {"let": let, "run": run, "proof": _listed(proof)}
    claim = build_claim(table if eventually is None else {**table, "eventually": eventually})
    return Answer(_results([claim], None, 1, options, repairs)[0], symbols)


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
    return Answers(map(Answer, _results(claims, None if only is None else _listed(only), jobs, options, repairs)))


def derive(
    method: str | Method,
    kappa: int | str = KAPPA_FOR_NUMBERS,
    *,
    let: Sequence[str] = (),
    jobs: int = 1,
    **options: Unpack[Options],
) -> Analysis:
    """The analysis of a method on quadratics, each result with its verdict. A string is a name or an update rule."""
    if isinstance(method, str):
        method = Method(method, let) if "=" in method else named(method, let)
    else:
        method = replace(method, let=(*method.let, *_listed(let)))
    with _workers(1) as pool:
        found = derive_all([method], str(kappa), pool)
    return Analysis(
        with_verdicts(found, _results(claims_of(found), None, jobs, {"points": DERIVATION_POINTS, **options}))
    )


def _results(
    claims: Sequence[Claim], only: Sequence[str] | None, jobs: int, options: Options, repairs: bool = False
) -> list[Result]:
    wanted, settings = (
        chosen_ids(only, claims),
        Settings(full_grid="points" in options, reviews=len(claims) == 1, **options),
    )
    with _workers(jobs) as pool:
        results = {r.claim.id: r for r in check_claims(with_lemmas(wanted, claims, needed_claims), settings, pool)}
        asked = [results[name] for name in wanted]
        return list(with_repairs(asked, settings, pool)) if repairs else asked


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
