"""The results in the order of the report, with their numbers and the links between them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from verify.claims.model import ClaimFile
from verify.engine.results import FALSE, TRUE, Result
from verify.report.latex.escape import escape, label
from verify.report.latex.formulas import listed

Detail = Literal["findings", "statements", "proofs"]


class Ledger:
    """`groups` holds, for each file, the claims of each source; a claim with no source is a group by itself."""

    def __init__(self, files: Sequence[ClaimFile], results: Sequence[Result], detail: Detail = "proofs") -> None:
        self.detail = detail
        given = {result.claim.id: result for result in results}
        self.groups: list[tuple[ClaimFile, list[list[Result]]]] = []
        for file in files:
            by_source: dict[str | int, list[Result]] = {}
            for i, claim in enumerate(file.claims):
                if claim.id in given:
                    by_source.setdefault(claim.source or i, []).append(given[claim.id])
            if by_source:
                self.groups.append((file, list(by_source.values())))
        self.results = {r.claim.id: r for _, groups in self.groups for group in groups for r in group}
        self.numbers = {name: f"C{i}" for i, name in enumerate(self.results, 1)}
        self.repairs = _inverse({name: result.claim.corrects for name, result in self.results.items()})
        self.uses = {name: (*result.claim.uses, *result.given) for name, result in self.results.items()}
        """What each claim's printed proof relies on."""
        self.false_steps = self._false_steps()
        self.resting_on = _inverse({name: self.false_steps.get(name, ()) for name in self.results})

    def _false_steps(self) -> Mapping[str, list[str]]:
        """For each true claim, the false ones on which its printed proof rests, directly or not."""
        users = _inverse(self.uses)
        found: dict[str, list[str]] = {}
        for step in (name for name, result in self.results.items() if result.verdict in FALSE):
            pending, seen = [step], {step}
            while pending:
                for user in users.get(pending.pop(), ()):
                    if user not in seen:
                        seen.add(user)
                        pending.append(user)
                        if self.results[user].verdict in TRUE:
                            found.setdefault(user, []).append(step)
        return found

    def true_repairs(self, name: str) -> list[Result]:
        return [self.results[other] for other in self.repairs.get(name, ()) if self.results[other].verdict in TRUE]

    def is_printed(self, name: str) -> bool:
        return self.detail != "findings" or self.results[name].verdict in (*FALSE, "vacuous")

    def title(self, name: str) -> str:
        return escape(self.results[name].claim.source) or rf"\texttt{{{escape(name)}}}"

    def reference(self, name: str) -> str:
        if name not in self.numbers:
            return rf"\texttt{{{escape(name)}}} (not in this report)"
        if not self.is_printed(name):
            return self.title(name)
        return rf"\vcref{{{label(name)}}}{{{self.numbers[name]}}}"

    def references(self, names: Iterable[str]) -> str:
        return listed(
            list(dict.fromkeys(map(self.reference, names))), separator="; " if self.detail == "findings" else ", "
        )


def _inverse(links: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    inverse: dict[str, list[str]] = {}
    for name, targets in links.items():
        for target in dict.fromkeys(targets):
            inverse.setdefault(target, []).append(name)
    return inverse
