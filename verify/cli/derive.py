"""`verify-claims derive`, whose checked derivations also go into a report."""

from argparse import Namespace
from collections.abc import Sequence

from symbolic.derivations.methods import Method, MethodError, named
from symbolic.derivations.steps import Derivation
from verify.claims.model import ClaimFile
from verify.cli import options
from verify.cli.check import Audit, audit, conclude
from verify.cli.documents import publish, reserve
from verify.cli.errors import CallError
from verify.engine.deriving import DERIVATION_POINTS, claims_of, derive_all, with_verdicts
from verify.report import terminal
from verify.report.derivations import claim_file, derivation_json, derivation_lines


def run(call: Namespace) -> int:
    if call.pdf and not call.out:
        raise CallError("--pdf needs a folder: add --out DIR")
    method = _method(call)
    names = ("derivation.tex", "derivation-appendix.tex", f"{method.name}.claims.toml")
    if call.out:
        reserve(call, names, "derivation")
    derivations, done = derived(call, [method], call.kappa)
    lines = [*derivation_lines(derivations), *terminal.summary(done.results), *terminal.expectations(done.results)]
    status = conclude(call, done, lines, derivations=list(map(derivation_json, derivations)))
    if call.out and not done.unfinished:
        from verify.report.latex import documents  # only a run that writes LaTeX pays for importing it

        latex = documents([], [], command=call.line, derivations=derivations)
        texts = latex["report.tex"], latex["appendix.tex"], claim_file(method.title, derivations)
        publish(call, dict(zip(names, texts, strict=True)), "derivation")
    return status


def derived(call: Namespace, methods: Sequence[Method], kappa: str) -> tuple[list[Derivation], Audit]:
    with options.workers(call) as pool:
        derivations = derive_all(methods, kappa, pool, call.debug)
    unstored = Namespace(**{**vars(call), "certificates": None, "prune": False, "grid": [], "repairs": False})
    unstored.points = DERIVATION_POINTS if call.points is None else call.points
    done = audit(unstored, [ClaimFile("", "", claims_of(derivations))])
    return with_verdicts(derivations, done.results), done


def _method(call: Namespace) -> Method:
    rules = [*[call.method] * ("=" in (call.method or "")), *call.run]
    if rules and (call.method is None or call.method in rules):
        return Method(tuple(rules), tuple(call.let))
    if call.method and not rules:
        return named(call.method, call.let)
    raise MethodError('give either a name, or an update rule as in --run "x[k+1] = x[k] - alpha*grad(f, x[k])"')
