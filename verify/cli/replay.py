"""`verify-claims replay`."""

from argparse import Namespace
from functools import partial

from rich.text import Text

from verify.cli import options, output
from verify.cli.errors import AS_EXPECTED, INTERRUPTED, NOT_AS_EXPECTED, CallError
from verify.engine.replay import replay_claims, stored_lemmas
from verify.engine.schedule import chosen_ids, with_lemmas
from verify.engine.settings import SECONDS, Settings
from verify.engine.store import read_certificates
from verify.report import terminal
from verify.report.json_output import results_json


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
    replayed = [result for result in results if result.claim.id in stored]
    rejected = [result.claim.id for result in replayed if result.verdict == "undecided"]
    strays = [] if call.only else sorted(stored.keys() - wanted)
    if call.json:
        output.show_json({**results_json(results, None), "rejected": rejected, "strays": strays})
    else:
        standing = f"{len(replayed) - len(rejected):,} of {len(replayed):,} stored certificates stand."
        output.show(
            [*terminal.table(files, results, output.width()), *terminal.summary(results), Text(standing, "bold")]
        )
    output.warn(results, *["interrupted"] * interrupted)
    return INTERRUPTED if interrupted else NOT_AS_EXPECTED if rejected else AS_EXPECTED
