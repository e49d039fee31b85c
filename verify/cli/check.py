"""`verify-claims check`, which `report` and `explain` also begin with."""

from argparse import Namespace
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rich.text import Text

from verify.claims.model import ClaimFile
from verify.cli import options, output
from verify.cli.errors import AS_EXPECTED, INTERRUPTED, NOT_AS_EXPECTED, CallError
from verify.engine.checking import check_claims, needed_claims
from verify.engine.entries import written_entry
from verify.engine.repairing import with_repairs
from verify.engine.results import Result
from verify.engine.schedule import chosen_ids, with_lemmas
from verify.engine.store import earlier_certificates, store_certificates
from verify.report import terminal
from verify.report.json_output import results_json


@dataclass(frozen=True)
class Audit:
    """`results` are those asked for, in the order of the files.

    `certificates` has this run's entries, by file and id. `needed` are the ids to keep, if the store is to be pruned.
    """

    files: Sequence[ClaimFile]
    results: Sequence[Result]
    unfinished: int
    certificates: Mapping[str, Mapping[str, str]]
    needed: Collection[str] | None

    @property
    def status(self) -> int:
        if self.unfinished:
            return INTERRUPTED
        return AS_EXPECTED if all(result.as_expected for result in self.results) else NOT_AS_EXPECTED


def run(call: Namespace) -> int:
    return conclude(call, audit(call, options.claim_files(call), call.only))


def audit(call: Namespace, files: Sequence[ClaimFile], only: Sequence[str] | None = None) -> Audit:
    everything = [claim for file in files for claim in file.claims]
    wanted = chosen_ids(only, everything)
    claims = with_lemmas(wanted, everything, needed_claims)
    settings = options.settings(call, everything)
    if call.prune and not call.certificates:
        raise CallError("--prune needs a file to prune: add --certificates PATH")
    stored = earlier_certificates(call.certificates, (file.path for file in files)) if call.certificates else {}
    with options.workers(call) as pool:
        finished, interrupted = output.collect(check_claims(claims, settings, pool, stored), len(claims))
        results = [finished[name] for name in wanted if name in finished]
        if call.repairs and not interrupted:
            with suppress(KeyboardInterrupt), output.working("Looking for repairs; Ctrl-C skips this."):
                results = with_repairs(results, settings, pool)
    fresh = {name: entry for name, result in finished.items() if (entry := written_entry(result))}
    by_file = {file.path: {claim.id: fresh[claim.id] for claim in file.claims if claim.id in fresh} for file in files}
    needed = {claim.id for claim in everything if claim.id in fresh or claim.id not in finished or call.grid_only}
    return Audit(
        files, results, len(wanted) - len(results), by_file, needed if call.prune and not interrupted else None
    )


def conclude(call: Namespace, done: Audit, lines: Iterable[Text] | None = None, **fields: object) -> int:
    """Store the certificates, and even if that fails print the results: these lines, or else the table."""
    try:
        if path := call.certificates:
            store_certificates(path, done.certificates, done.needed)
    finally:
        if call.json:
            output.show_json({**results_json(done.results, call.digits), "unfinished": done.unfinished, **fields})
        elif lines is not None:
            output.show(lines)
        else:
            output.show(terminal.table(done.files, done.results, output.width()))
            output.show([*terminal.summary(done.results), *terminal.expectations(done.results)])
            output.show(terminal.false_statements(done.results, output.width()))
        output.warn(done.results, *[f"interrupted, with {done.unfinished:,} unfinished"] * bool(done.unfinished))
    return done.status
