"""`verify-claims check`, which `report` and `explain` also begin with."""

from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rich.text import Text

from verify.claims.model import ClaimFile
from verify.cli import options, output
from verify.cli.errors import AS_EXPECTED, INTERRUPTED, NOT_AS_EXPECTED
from verify.engine.checking import check_claims, used_lemmas
from verify.engine.files import read_certificates, require_writable, write_certificates
from verify.engine.repairing import with_repairs
from verify.engine.results import Certified, Result
from verify.engine.schedule import chosen_ids, with_lemmas
from verify.report import terminal
from verify.report.json_output import results_json


@dataclass(frozen=True)
class Audit:
    """`results` are those asked for, in the order of the files; `certificates` is what the stored file should hold."""

    files: Sequence[ClaimFile]
    results: Sequence[Result]
    unfinished: int
    certificates: Mapping[str, str]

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
    claims = with_lemmas(wanted, everything, used_lemmas)
    settings, stored = options.settings(call, everything), _stored(call.certificates)
    with options.workers(call) as pool:
        finished, interrupted = output.collect(check_claims(claims, settings, pool, stored), len(claims))
        results = [finished[name] for name in wanted if name in finished]
        if call.repairs and not interrupted:
            with suppress(KeyboardInterrupt), output.working("Looking for repairs; Ctrl-C skips this."):
                results = with_repairs(results, settings, pool)
    partial = only or interrupted or call.grid_only
    kept = {name: entry for name, entry in stored.items() if partial and (call.grid_only or name not in finished)}
    fresh = {name: result.evidence.entry for name, result in finished.items() if isinstance(result.evidence, Certified)}
    return Audit(files, results, len(wanted) - len(results), kept | fresh)


def _stored(path: Path | None) -> dict[str, str]:
    """A file that holds anything but certificates is an error, so it is never overwritten."""
    if path is None:
        return {}
    if path.is_dir() or (path.is_file() and path.stat().st_size):
        stored = read_certificates(path)
    elif path.exists():
        return {}
    else:
        stored = {}
    require_writable(path.parent)
    return stored


def conclude(call: Namespace, done: Audit, lines: Iterable[Text] | None = None, **fields: object) -> int:
    """Store the certificates, and even if that fails print the results: these lines, or else the table."""
    try:
        if path := call.certificates:
            write_certificates(path, done.certificates)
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
