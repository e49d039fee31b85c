import shutil
import subprocess

import pytest

from verify.report.latex import _DOCUMENT, PREAMBLE_LINE, _enclosed
from verify.report.latex.plots import Series, plot

RANGES = [(0.999999, 1), (1e30, 1.00001e30), (-5e4 - 1e-8, -5e4), (0, 1e-200), (1e-90, 3e-90), (7e20, 7e20), (0, 0)]
RANGES += [(1, 1.0011), (1e6, 1.0011e6), (-1e99, 1e99), (1e-95, 1e-90), (1e90, 1e95), (1e5, 2.1e5)]


def test_a_narrow_axis_is_labelled_by_its_ends():
    picture = plot([Series([(0.999999, 0), (1, 5)])], "$x$")
    assert "xticklabels={{$0.999999$},{$1$}}" in picture and "{(0,0) (1,5)}" in picture


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_range_compiles(tmp_path):
    pictures = [
        plot([Series([(low, low), (high, high)])], "$x$", "", is_log, is_log)
        for low, high in RANGES
        for is_log in (False, True)
    ]
    (tmp_path / "a.tex").write_text(_DOCUMENT % {"preamble": PREAMBLE_LINE, "body": _enclosed(pictures)})
    call = ["pdflatex", "-draftmode", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "a.tex"]
    done = subprocess.run(call, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-600:]
