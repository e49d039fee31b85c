"""The commands and their options. Each command is the function `run` of the module of its name."""

import re
import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path

from symbolic.derivations.methods import KAPPA_FOR_NUMBERS, METHODS
from verify import __version__
from verify.engine.settings import DIGITS, MEMORY_MB, POINTS, SECONDS

PROGRAM = "verify-claims"
_EXAMPLES = """\
examples:
  verify-claims                                     check the bundled audits
  verify-claims ask "x/(1+x) <= log(1+x)" --for "x in (-1, oo)"
  verify-claims init paper.tex                      draft a claim file from a paper
  verify-claims check paper.toml --certificates proofs.json
  verify-claims explain lemma-2 paper.toml
  verify-claims report paper.toml --out appendix --pdf
  verify-claims replay paper.toml --certificates proofs.json
  verify-claims derive triple-momentum --out analysis

exit status:
  0  each claim has the verdict that it expects (with no `expect`: proved or checked)
  1  some claim has not
  2  a file or the call cannot be read, or the output cannot be written
"""


def parse_call(arguments: Sequence[str]) -> Namespace:
    """With no command, the call is `check`."""
    parser = ArgumentParser(
        PROGRAM,
        description="Prove or refute the lemmas of a paper, with certificates that anyone can replay.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, purpose: str, example: str) -> ArgumentParser:
        epilog = f"example:\n  {PROGRAM} {name} {example}"
        return subparsers.add_parser(
            name, help=purpose, description=purpose, epilog=epilog, formatter_class=RawDescriptionHelpFormatter
        )

    check = command("check", "give each claim a verdict", "paper.toml --only lemma-1 --grid kappa=2,100,1e6")
    report = command("report", "check, then write a LaTeX appendix and report", "paper.toml --out appendix --pdf")
    replay = command("replay", "confirm stored certificates, with no search", "paper.toml --certificates proofs.json")
    ask = command("ask", "decide one statement", '"x/(1+x) <= log(1+x)" --for "x in (-1, oo)"')
    explain = command("explain", "show one claim as it was understood, with its evidence", "lemma-2 paper.toml")
    derive = command("derive", "analyse a first-order method on quadratics", "triple-momentum --out analysis")
    init = command("init", "draft a claim file from a paper, or write a starter file", "paper.tex")

    explain.add_argument("id", metavar="ID")
    for each in (check, report, replay, explain):
        each.add_argument("files", nargs="*", metavar="FILE", help="claim files (default: the bundled audits)")
    for each in (check, report, replay):
        each.add_argument("--only", nargs="+", action="extend", metavar="ID", help="only the claims with these ids")
    for each in (check, report, explain):
        purpose = "store the certificates here; those already there are replayed first"
        each.add_argument("--certificates", type=Path, metavar="PATH", help=purpose)
        each.add_argument("--prune", action="store_true", help="drop the certificates that these files do not need")
    replay.add_argument("--certificates", type=Path, metavar="PATH", required=True, help="the file that `check` wrote")
    for each in (check, report, ask, explain):
        purpose = "look for the true claims nearest to a false one, and for the least threshold of an `eventually`"
        each.add_argument("--repairs", action=BooleanOptionalAction, default=each in (report, explain), help=purpose)
    for each in (report, derive):
        each.add_argument("--out", type=Path, metavar="DIR", required=each is report, help="the folder to write into")
        each.add_argument("--pdf", action="store_true", help="also compile a PDF with pdflatex")
    purpose = "only what fails; every statement with its verdict; or with the proofs too (default)"
    report.add_argument("--detail", choices=("findings", "statements", "proofs"), default="proofs", help=purpose)
    purpose = "a paper's root .tex file; or else the starter file to write (default: %(default)s)"
    init.add_argument("file", nargs="?", type=Path, default=Path("paper.claims.toml"), help=purpose)
    init.add_argument("--out", type=Path, metavar="FILE", help="the file to write (default: PAPER.claims.toml)")
    _add_question(ask)
    _add_method(derive)
    for each in (check, report, ask, explain, derive):
        _add_grid_options(each)
    for each in (check, report, replay, ask, explain, derive):
        _add_run_options(each)

    words = list(arguments)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "check")
    if words[0] not in subparsers.choices:
        if words[0].endswith(".toml"):
            parser.error(f"give a command first: {PROGRAM} check {shlex.quote(words[0])}")
        parser.parse_args(words)  # it prints the help, the version or an error, and exits
    call = Namespace(command=words[0], certificates=None, prune=False, line=shlex.join([PROGRAM, *words]))
    # The only short option is -h. A leading space keeps a formula such as -x<0 from being taken for one.
    words = [f" {word}" if re.match(r"-[^-].*[<>=]", word) else word for word in words]
    return subparsers.choices[words[0]].parse_intermixed_args(words[1:], call)


def _add_question(parser: ArgumentParser) -> None:
    parser.add_argument("show", metavar="STATEMENT")
    for key, metavar, purpose in (
        ("for", "DECLARATION", 'a variable and its domain, such as "x in [0, 1)"'),
        ("let", "DEFINITION", 'a definition, such as "g(x) = x^2"'),
        ("assume", "CONDITION", "a condition that narrows the domain"),
        ("run", "LINE", 'a line of a recurrence, such as "a[k+1] = a[k]/2"'),
        ("proof", "STEP", "a proof step"),
    ):
        parser.add_argument(f"--{key}", action="append", metavar=metavar, help=f"{purpose}; may be repeated")
    parser.add_argument("--eventually", metavar="NAME", help="claim it only for large values of this variable")


def _add_method(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("method", nargs="?", metavar="METHOD", help=f"one of {', '.join(METHODS)}")
    add("--run", action="append", default=[], metavar="LINE", help="a line of your own update rule; may be repeated")
    add("--let", action="append", default=[], metavar="DEFINITION", help="a parameter, in kappa, m = 1 and L = kappa")
    add("--kappa", default=KAPPA_FOR_NUMBERS, help="the condition number for numerical results (default: %(default)s)")


def _add_grid_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--digits", type=int, default=DIGITS, metavar="N", help=f"precision of the grid (default: {DIGITS})")
    add("--points", type=int, metavar="N", help=f"least number of grid points for a claim (default: {POINTS})")
    add("--grid", action="append", default=[], metavar="NAME=VALUE,…", help="a variable's grid values; may be repeated")
    add("--grid-only", action="store_true", help="look for counterexamples, but for no proof")
    add("--debug", action="store_true", help="trace the search, and show internal errors in full")


def _add_run_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--timeout", type=float, metavar="SECONDS", help=f"processor time for one claim (default: {SECONDS:g})")
    add("--memory", type=_positive, default=MEMORY_MB, metavar="MB", help=f"for one claim (default: {MEMORY_MB})")
    add("--jobs", type=_positive, metavar="N", help="worker processes (default: one for each core, at most 8)")
    start = "fork" if sys.platform == "linux" else "spawn"
    methods = tuple(dict.fromkeys((start, "spawn")))
    add("--start-method", choices=methods, default=start, help=f"how workers start (default: {start})")
    add("--json", action="store_true", help="print one JSON object and nothing else")


def _positive(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text[:10]) < 10**9):
        raise ArgumentTypeError(f"expected a positive whole number, not {text!r}")
    return int(text)
