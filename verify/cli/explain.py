"""`verify-claims explain`."""

from argparse import Namespace

from verify.cli import options
from verify.cli.check import audit, conclude
from verify.report.explanation import explanation
from verify.report.patience import patience


def run(call: Namespace) -> int:
    done = audit(call, options.claim_files(call), [call.id])
    with patience(call.timeout):
        return conclude(call, done, (line for result in done.results for line in explanation(result)))
