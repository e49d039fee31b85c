"""`verify-claims ask`: a claim given on the command line."""

from argparse import Namespace

from verify.claims.load import build_claim
from verify.claims.model import ClaimFile
from verify.cli.check import audit, conclude
from verify.report.explanation import answer

_KEYS = ("show", "for", "let", "assume", "run", "proof", "eventually")


def run(call: Namespace) -> int:
    claim = build_claim({key: value for key in _KEYS if (value := getattr(call, key)) is not None})
    done = audit(call, [ClaimFile("", "", (claim,))])
    return conclude(call, done, (line for result in done.results for line in answer(result)))
