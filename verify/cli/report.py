"""`verify-claims report`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from symbolic.derivations.methods import KAPPA_FOR_NUMBERS, Method, named
from verify.claims.model import ClaimFile
from verify.cli import options, output
from verify.cli.check import audit, conclude
from verify.cli.derive import derived
from verify.cli.documents import publish, reserve
from verify.report.latex import documents
from verify.report.patience import patience


def run(call: Namespace) -> int:
    files = options.claim_files(call)
    methods = [] if call.only or call.detail != "proofs" else _methods(files)
    reserve(call, ("appendix.tex", "report.tex"), "report")
    derivations, behind = derived(call, methods, KAPPA_FOR_NUMBERS)
    output.warn(behind.results)
    if behind.unfinished:
        raise KeyboardInterrupt
    done = audit(call, files, call.only)
    status = conclude(call, done)
    if not done.unfinished:
        with patience(call.timeout):
            latex = documents(files, done.results, command=call.line, derivations=derivations, detail=call.detail)
        publish(call, latex, "report")
    return status


def _methods(files: Sequence[ClaimFile]) -> list[Method]:
    methods = []
    for number, request in enumerate((request for file in files for request in file.derivations), 1):
        method = (
            named(request.method, request.definitions) if request.method else Method(request.run, request.definitions)
        )
        methods.append(replace(method, name=f"{method.name}-{number}", title=request.title or method.title))
    return methods
