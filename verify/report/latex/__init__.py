"""The report in LaTeX: an appendix to put in a paper, and the same as a document by itself. Writing it needs no TeX."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.resources import files as resources
from typing import get_args

from symbolic.derivations.steps import Derivation
from symbolic.language.classes import CLASSES
from verify.claims.model import ClaimFile, Verdict
from verify.engine.results import FALSE, Result
from verify.report.latex.entries import Entry, guarded, wording
from verify.report.latex.escape import escape, folded
from verify.report.latex.figures import requested_figure
from verify.report.latex.findings import findings
from verify.report.latex.formulas import Formulas, listed
from verify.report.latex.graph import dependency_graph
from verify.report.latex.ledger import Detail, Ledger
from verify.report.phrases import counted

PREAMBLE_LINE = r"\usepackage{amsmath,amssymb,pgfplots}"
_MEANINGS: dict[Verdict, str] = {
    "refuted": "false at an exact witness, confirmed by exact or ball arithmetic",
    "undefined": "has no value at a point of its domain, and no counterexample was found",
    "vacuous": "its domain and assumptions admit no point",
    "undecided": "neither settled nor supported by a grid",
    "checked": "not proved, but true at every point of a grid",
    "proved": "true and defined on its whole domain, with a certificate",
}
_CLASSES = r"""$\mathcal{F}_{m,L}$ holds the $m$-strongly convex functions with an $L$-Lipschitz gradient and a
minimiser, and $\mathcal{Q}_{m,L}$ the quadratics among them. $x^\star$ is a minimiser of $f$."""
_INTERPOLATION = r""" With $h = f - m \lVert \cdot \rVert^2 / 2$,
the interpolation inequality for $x$ and $y$ is
\vcdisplay{\tfrac12 \lVert \nabla h(x) - \nabla h(y) \rVert^2 \le (L - m)
\bigl( h(x) - h(y) - \langle \nabla h(y), x - y \rangle \bigr).}"""
_GUIDE = """Each line of a proof is a statement with its reason, and an indented passage supports the line above it.
To add inequalities is to add their left sides and their right sides, as they are printed.
Left unsaid are the ranges of the variables, the laws of powers, that a term has a value, and plain signs.
The kernel, a small program that checks every step exactly, has checked those too.
Ball arithmetic computes with rigorous bounds on the error.
A link is one comparison of a chain, or one part of a conjunction."""
_DOCUMENT = r"""\documentclass[10pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[a4paper,margin=22mm]{geometry}
%(preamble)s
\usepackage{multicol}
\usepackage[colorlinks,linkcolor=blue!45!black,bookmarks=false]{hyperref}
\makeatletter
\def\l@subsection{\@dottedtocline{2}{1em}{0em}}
\def\vccontents{\begin{multicols}{2}\footnotesize\parskip=0pt\@starttoc{toc}\end{multicols}}
\makeatother
\begin{document}
%(body)s
\end{document}
"""


def documents(
    files: Sequence[ClaimFile],
    results: Sequence[Result],
    *,
    command: str,
    derivations: Sequence[Derivation] = (),
    detail: Detail = "proofs",
) -> dict[str, str]:
    """The text of `appendix.tex` and of `report.tex`. `command` is the call that writes them again."""
    ledger = Ledger(files, results, detail)
    if detail == "findings":
        parts = [*findings(ledger), *_legend(ledger), _signature(command)]
    else:
        parts = [*((*_summary(ledger), *_guide(ledger)) if ledger.results else ()), *_derivations(derivations)]
        for file, groups in ledger.groups:
            parts += _audit(ledger, file, groups)
        parts += _closing(ledger, command)
    titles = [file.title for file, _ in ledger.groups] or ["The analysis of a method on quadratics"]
    title = escape(titles[0]) if len(titles) == 1 and titles[0] else "Verification of the claims"
    contents = r"\vccontents" * (detail != "findings" and bool(ledger.results))
    titled = _enclosed([rf"\begin{{center}}\Large {title}\end{{center}}", contents, *parts])
    return {"appendix.tex": _enclosed(parts), "report.tex": _DOCUMENT % {"preamble": PREAMBLE_LINE, "body": titled}}


def _enclosed(parts: Sequence[str]) -> str:
    """The macros and settings end with the group, so the paper around it is left as it was."""
    macros = resources(__package__).joinpath("macros.tex").read_text(encoding="utf-8")
    body = folded("\n\n".join(filter(None, parts)))
    head = f"% Written by verify-claims. The preamble needs: {PREAMBLE_LINE}"
    return f"{head}\n\\begingroup\n{macros}\n{body}\n\\par\\endgroup\n"


def _summary(ledger: Ledger) -> Iterator[str]:
    results = list(ledger.results.values())
    counts = Counter(result.verdict for result in results)
    false = counts["refuted"]
    yield r"\section{Summary}"
    finding = f"{false:,} {'is' if false == 1 else 'are'} false" if false else "none was found false"
    yield rf"Of {counted(len(results), 'claim')}, \textbf{{{finding}}}."
    for verdict, meaning in _MEANINGS.items():
        if counts[verdict]:
            yield rf"\vcrow{{\hfill {counts[verdict]:,}\quad}}{{\vcverdict{{{verdict}}}: {meaning}.}}"
    if failures := [result for result in results if result.verdict in (*FALSE, "vacuous")]:
        yield r"\subsection*{Statements that fail}"
        yield from (_failure(ledger, result) for result in failures)
    if ledger.false_steps:
        yield r"\subsection*{True statements whose printed proof rests on a false step}"
        for step in filter(ledger.resting_on.__contains__, ledger.results):
            yield _row(ledger, ledger.results[step], f"Resting on it: {ledger.references(ledger.resting_on[step])}.")
    if graph := dependency_graph(ledger):
        yield r"\subsection*{What the printed proofs rely on}"
        colours = listed([rf"\vcverdict{{{verdict}}}" for verdict in get_args(Verdict) if counts[verdict]], "or")
        yield (
            f"A row joins, at a dot, the arrow to each row that its printed proof uses; it is red if that is false. "
            f"The colour is the verdict: {colours}. "
            "A thick orange border marks a true claim that rests on a false one."
        )
        yield rf"{{\medskip {graph}\par}}"


def _row(ledger: Ledger, result: Result, text: str) -> str:
    claim = result.claim
    name = ledger.title(claim.id)
    return rf"\vcrow{{{ledger.reference(claim.id)}}}{{\vcverdict{{{result.verdict}}}\enspace {name}. {text}}}"


def _failure(ledger: Ledger, result: Result) -> str:
    """One that is read from a paper is told by its failing links, each at its place there."""
    if links := [link for link in result.links or (result,) if link.claim.place and link.verdict in FALSE]:
        entries = (Entry(ledger, link) for link in links)
        lines = (f"{escape(x.claim.place)}: {x.formulas.inline(x.wording.show)}. {x.witness()}" for x in entries)
        return _row(ledger, result, "".join(rf"\par {line}" for line in lines))
    entry = Entry(ledger, result)
    repairs = [repair.claim.id for repair in ledger.true_repairs(result.claim.id)]
    statement = entry.formulas.inline(entry.wording.show) if sum(1 for _ in entry.wording.show.walk()) < 60 else ""
    witness = entry.witness() if result.verdict in FALSE else ""
    verb = {"undefined": "has no value", "vacuous": "is made for no point"}.get(result.verdict, "fails")
    where = f"{verb} a{witness[1:]}" if 0 < len(witness) < 400 else f"{verb}."
    text = rf"\par\nobreak {statement} {where}" if statement else ""
    return _row(
        ledger, result, text + (f" Repaired by {ledger.references(repairs)}." if repairs else f" {entry.repairs()}")
    )


def _derivations(derivations: Sequence[Derivation]) -> Iterator[str]:
    if derivations:
        yield r"\section{Derivations}"
        yield "SymPy computed each result below. Each was then decided as a claim, and its verdict stands beside it."
    formulas = Formulas()
    for derivation in derivations:
        yield rf"\vcsource{{{escape(derivation.title)}}}"
        if derivation.conditions:
            yield f"Throughout, {listed([formulas.inline(node) for node in derivation.conditions])}."
        for step in derivation.steps:
            tag = rf"\vcverdict{{{step.verdict}}}" if step.verdict in get_args(Verdict) else "not checked"
            conditions = listed([formulas.inline(node) for node in step.conditions])
            remarks = "; ".join(filter(None, (conditions and f"for {conditions}", tag * bool(step.claim))))
            aside = remarks and rf"{{\small({remarks})}}"
            shown = rf"\vcresult{{{formulas.box(step.formula).latex}}}{{{aside}}}" if step.formula else f" {aside}"
            yield escape(step.text) + shown


def _audit(ledger: Ledger, file: ClaimFile, groups: Sequence[Sequence[Result]]) -> Iterator[str]:
    yield rf"\section{{{escape(file.title) or 'Claims'}}}"
    yield escape(file.note)
    used = (line for group in groups for result in group for line in wording(result.claim).shared_definitions)
    if definitions := {(line.span.source.place, line.span.start): line for line in used}:
        yield "The claims share these definitions."
        boxes = (Formulas().box(definitions[place]) for place in sorted(definitions))
        flowing = "\n".join(rf"\vcdefinition{{{box.latex}}}" for box in boxes)
        yield rf"\vcindent{{\lineskip=6pt\lineskiplimit=6pt\relpenalty=3000\binoppenalty=3000 {flowing}}}"
    if ledger.detail == "proofs":
        yield "\n".join(guarded("figure", partial(requested_figure, figure)) for figure in file.figures)
    heading = ""
    for group in groups:
        if (source := group[0].claim.source) != heading:
            yield rf"\vcsource{{{escape(source) or 'Further claims'}}}"
        heading = source
        yield from _readings(ledger, group) if ledger.detail == "proofs" else ()
        yield from (Entry(ledger, result).latex() for result in group)


def _readings(ledger: Ledger, group: Sequence[Result]) -> Iterator[str]:
    """The readings of one statement side by side, if they fare differently. A repair stands by its false claim."""
    readings = [result for result in group if not result.claim.corrects]
    if len({result.verdict in FALSE for result in readings}) > 1:
        yield "Its parts or readings do not all hold:\\nobreak"
        cards = [f"{{{result.verdict}}}{{{Entry(ledger, result).card()}}}" for result in readings]
        for i in range(0, len(cards), 2):
            yield (r"\vcpair" if i + 1 < len(cards) else r"\vcsingle") + "".join(cards[i : i + 2])


def _guide(ledger: Ledger) -> Iterator[str]:
    if ledger.detail == "proofs":
        yield r"\subsection*{Reading the proofs}"
        yield _GUIDE
    yield from _legend(ledger)


def _legend(ledger: Ledger) -> Iterator[str]:
    """For the symbols that the printed statements use, and that the reader may not know."""
    printed = [result.claim.proposition for name, result in ledger.results.items() if ledger.is_printed(name)]
    if any("spectral_radius" in proposition.statement.ops for proposition in printed):
        yield r"\medskip $\operatorname{spr}$ is the spectral radius."
    domains = (each.domain for proposition in printed for each in proposition.declarations)
    if any(CLASSES[op].latex for domain in domains for op in domain.ops & CLASSES.keys()):
        yield _CLASSES + _INTERPOLATION * (ledger.detail == "proofs")


def _signature(command: str) -> str:
    return rf"\medskip Written by {{\small\texttt{{{escape(command)}}}}}."


def _closing(ledger: Ledger, command: str) -> Iterator[str]:
    if not ledger.results:
        yield _signature(command)
        return
    yield r"\section{What was not checked}"
    yield "Each verdict is about the statement printed above it. Whether the source means it is for the reader."
    for verdict, opening in (("checked", "Sampled on a grid, and not proved"), ("undecided", "Not decided")):
        if names := [name for name, result in ledger.results.items() if result.verdict == verdict]:
            yield f"{opening}: {ledger.references(names)}."
    for file, groups in ledger.groups:
        if left_out := len(file.claims) - sum(map(len, groups)):
            yield f"Left out of this run: {counted(left_out, 'claim')} of {escape(file.title or file.path)}."
        yield from (rf"\vcindent{{\leavevmode\llap{{\textbullet\ }}{escape(text)}}}" for text in file.unchecked)
    if ledger.detail != "proofs":
        yield _signature(command)
        return
    yield r"\subsection*{Checking the proofs again}"
    yield ("This command writes the report:")
    yield rf"\vcindent{{\small\texttt{{{escape(command)}}}}}"
    yield (
        r"With \texttt{-{}-certificates PATH} it stores the certificates, and \texttt{verify-claims replay}, given "
        "the same files and that option, confirms them with no search."
    )
