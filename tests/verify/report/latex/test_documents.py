import re
import shutil
import subprocess
from pathlib import Path

import pytest

from symbolic.language.text import surface_text
from verify.api import ask, check
from verify.claims.load import load_files
from verify.report.arithmetic import worked
from verify.report.latex import PREAMBLE_LINE, documents

SAMPLE = Path(__file__).with_name("sample.toml")
PAPER = r"""\documentclass{%s}
%s
\begin{document}
See \ref{claim:step+20+1+20++25++7B+} and \ref{claim:theorem}.
\%s
\input{appendix}
\ifdim\parindent=0pt \errmessage{The appendix changed the paper}\fi
\end{document}
"""


@pytest.fixture(scope="module")
def results():
    return [answer.result for answer in check(SAMPLE, points=20)]


@pytest.fixture(scope="module")
def written(results):
    return documents(load_files([SAMPLE]), results, command="verify-claims report 'a $b.toml'")


def entry(written, number):
    return written["appendix.tex"].split("\n\\vcclaim{")[number]


def test_failures_come_first_with_their_repairs(written):
    summary = written["appendix.tex"].split(r"\section{")[1]
    assert r"\textbf{2 are false}" in summary
    assert re.search(r"(?s)\{C1\}.*refuted.*Repaired by .*\{C2\}", summary)


def test_a_false_step_flags_all_that_rests_on_it(written):
    flagged = [number for number in range(1, 8) if "rests on a false step:" in entry(written, number)]
    assert flagged == [3, 4]
    assert len(re.findall(r"\\node\[vcnode=proved,vcflagged\]", written["appendix.tex"])) == 2
    assert len(re.findall(r"\\draw\[vcfalse,-stealth\] \S+ -- \(0,-0.2\)", written["appendix.tex"])) == 1
    assert "(not in this report)" in entry(written, 3)


def test_a_counterexample_shows_both_sides_a_plot_and_its_repair(written):
    text = entry(written, 1)
    assert "At $x = 3$.\nThere the left side is $9$ and the right side is $6$." in text
    assert "(3,9)" in text and "(3,6)" in text and "(3.25," not in text
    assert r"\vcfield{Repaired by}\vcref" in text


def test_findings_hold_only_what_fails(results):
    text = documents(load_files([SAMPLE]), results, command="", detail="findings")["appendix.tex"]
    assert re.findall(r"\n\\vcclaim\{.*?\}\{(C\d)\}", text) == ["C1", "C5", "C7"]
    assert r"\vcfield{Repair}" in text and "Resting on it" in text and "Proof" not in text


def test_statements_have_no_proofs_and_no_plots(results):
    text = documents(load_files([SAMPLE]), results, command="", detail="statements")["appendix.tex"]
    assert text.count("\n\\vcclaim{") == 7 and "Proof" not in text and r"\addplot" not in text


def test_the_source_can_be_edited(written):
    body = written["appendix.tex"].partition(r"\makeatother")[2]
    assert not re.search(r"\\penalty|\{,\}|[a-z]\. [A-Z][a-z]", body)


def test_figures_hold_computed_points(written):
    assert "{(0,1) (1,0.5) (2,0.25) (3,0.125)}" in written["appendix.tex"]
    assert "the iterates" in entry(written, 7)


def test_a_fault_in_a_plot_costs_only_the_plot(results, written, monkeypatch):
    monkeypatch.setattr("verify.report.latex.figures.plot", lambda *_, **__: 1 / 0)
    appendix = documents(load_files([SAMPLE]), results, command="")["appendix.tex"]
    assert "kept this plot out: ZeroDivisionError" in appendix.replace(r"\vcbreak ", "") and "At $x = 3$" in appendix
    assert "A fault" not in written["appendix.tex"]


def test_an_induction_is_told(written):
    assert "by induction" in entry(written, 4)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize(("layout", "opening"), [("", ""), ("article", "appendix"), ("IEEEtran", "appendices")])
def test_it_compiles_with_no_line_in_the_margin(written, tmp_path, layout, opening):
    if layout and subprocess.run(["kpsewhich", f"{layout}.cls"], capture_output=True).returncode:
        pytest.skip(f"{layout} is not installed")
    main = PAPER % (layout, PREAMBLE_LINE, opening) if layout else written["report.tex"]
    (tmp_path / "main.tex").write_text(main)
    (tmp_path / "appendix.tex").write_text(written["appendix.tex"])
    command = ["pdflatex", "-draftmode", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    assert "Overfull" not in done.stdout
    labels = (tmp_path / "main.aux").read_text()
    assert r"\newlabel{claim:step+20+1+20++25++7B+}{{C1}" in labels and r"\newlabel{claim:theorem}{{C4}" in labels


def test_a_finding_shows_the_arithmetic_at_its_witness():
    answer = ask("g(x) <= 2*x", "x in {3}", let="g(t) = t^2 + t/2", points=10)
    assert [surface_text(equation) for equation in worked(answer.result)] == ["g(3) == 21/2"]
