"""Writing LaTeX files into the folder of `--out`, and compiling one of them."""

import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from verify.cli.errors import CallError
from verify.engine.files import require_replaceable, sealed, write_files
from verify.report.phrases import visible

PACKAGES = "install TeX Live (on Debian or Ubuntu: apt install texlive-latex-extra texlive-pictures lmodern)"
TEX_SECONDS = 600


def reserve(call: Namespace, names: Iterable[str], main: str) -> None:
    """Refuse unless all that `publish` may replace or remove is the tool's own."""
    require_replaceable(call.out / name for name in (*names, f"{main}.pdf"))


def publish(call: Namespace, files: Mapping[str, str], main: str) -> None:
    """The LaTeX is written even if it cannot be compiled. An earlier PDF goes with the LaTeX that it was made from."""
    reserve(call, files, main)  # again, since a run is long
    names, pdf = list(files), call.out / f"{main}.pdf"
    write_files({call.out / name: sealed(Path(name), text) for name, text in files.items()})
    if is_stale := pdf.is_file():
        pdf.resolve().unlink()
    if call.pdf:
        write_files({pdf: sealed(pdf, _compile(files, main, call.out))})
        names.append(pdf.name)
    removed = f" Removed the earlier {pdf.name}; --pdf makes a new one." * (is_stale and not call.pdf)
    print(visible(f"Wrote {', '.join(names)} in {call.out}.{removed}"), file=sys.stderr if call.json else sys.stdout)


def _compile(files: Mapping[str, str], main: str, out: Path) -> bytes:
    written = f"{out / main}.tex is written, but"
    if not (pdflatex := shutil.which("pdflatex")):
        raise CallError(f"{written} pdflatex was not found: {PACKAGES}")
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_files({folder / file: text for file, text in files.items()})
        command = [pdflatex, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", f"{main}.tex"]
        try:
            for _ in range(2):  # the first run collects the contents
                done = subprocess.run(command, cwd=folder, capture_output=True, timeout=TEX_SECONDS, errors="replace")
                if done.returncode or not (folder / f"{main}.toc").exists():
                    break
        except subprocess.TimeoutExpired as error:
            raise CallError(f"{written} pdflatex did not finish within {TEX_SECONDS} s") from error
        if done.returncode:
            reason = next((line for line in done.stdout.splitlines() if line.startswith("!")), "no reason given")
            advice = f"; {PACKAGES}" if "not found" in reason or "not loadable" in reason else ""
            raise CallError(f"{written} pdflatex failed: {reason.lstrip('! ')}{advice}")
        return (folder / f"{main}.pdf").read_bytes()
