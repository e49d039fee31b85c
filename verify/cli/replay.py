"""`verify-claims replay`."""

from argparse import Namespace
from functools import partial

from rich.text import Text

from verify.cli import options, output
from verify.cli.errors import AS_EXPECTED, INTERRUPTED, NOT_AS_EXPECTED, CallError
from verify.engine.entries import read_entry
from verify.engine.replay import replay_claims, stored_lemmas
from verify.engine.results import Result, Undecided
from verify.engine.schedule import chosen_ids, with_lemmas
from verify.engine.settings import SECONDS, Settings
from verify.engine.store import read_certificates
from verify.report import terminal
from verify.report.json_output import results_json
from verify.report.phrases import visible


def run(call: Namespace) -> int:
    try:
        seconds = Settings(timeout=call.timeout).timeout or SECONDS
    except ValueError as error:
        raise CallError(f"--{error}") from error
    files = options.claim_files(call)
    stored = read_certificates(call.certificates, (file.path for file in files))
    everything = [claim for file in files for claim in file.claims]
    wanted = chosen_ids(call.only, everything)
    claims = with_lemmas(wanted, everything, partial(stored_lemmas, stored))
    with options.workers(call) as pool:
        finished, interrupted = output.collect(replay_claims(claims, stored, seconds, pool), len(claims))
    results = [finished[name] for name in wanted if name in finished]
    replayed = [result for result in results if _has_certificate(stored.get(result.claim.id))]
    rejected = [result.claim.id for result in replayed if _is_rejected(result)]
    missed = [result.claim.id for result in results if not _is_confirmed(result)]
    strays = [] if call.only else sorted(stored.keys() - wanted)
    if call.json:
        output.show_json({**results_json(results, None), "rejected": rejected, "strays": strays, "unconfirmed": missed})
    else:
        standing = f"{len(replayed) - len(rejected):,} of {len(replayed):,} stored certificates stand."
        output.show(
            [*terminal.table(files, results, output.width()), *terminal.summary(results), Text(standing, "bold")]
        )
        output.show(
            [Text(visible(f"Not confirmed as expected ({len(missed):,}): {', '.join(missed)}"), "bold")] * bool(missed)
        )
        output.show(terminal.false_statements(results, output.width()))
    output.warn(results, *["interrupted"] * interrupted)
    return INTERRUPTED if interrupted else NOT_AS_EXPECTED if missed else AS_EXPECTED


def _has_certificate(text: str | None) -> bool:
    entry = read_entry(text)
    return text is not None and (not entry.searched or entry.claims_verdict or any(entry.links))


def _is_rejected(result: Result) -> bool:
    return isinstance(result.evidence, Undecided) and result.evidence.is_rejection


def _is_confirmed(result: Result) -> bool:
    """Has it, by certificate, the verdict that it expects? One that expects to stay open needs none."""
    expected = result.claim.expect or "proved"
    return not _is_rejected(result) and result.verdict == ("undecided" if expected == "checked" else expected)
