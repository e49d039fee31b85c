"""`verify-claims init`."""

import shlex
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from verify.claims.drafting import draft
from verify.cli.errors import AS_EXPECTED, CallError
from verify.engine.files import write_files
from verify.report.phrases import counted, visible


def run(call: Namespace) -> int:
    is_paper = call.file.suffix.lower() == ".tex"
    path: Path = call.out or (call.file.with_suffix(".claims.toml") if is_paper else call.file)
    try:
        path.touch(exist_ok=False)
    except FileExistsError as error:
        raise CallError(f"{path} exists already, and is left as it is; give another name") from error
    try:
        text, summary = _drafted(call.file, path) if is_paper else (None, "")
        write_files({path: text.encode() if text else files("verify.cli").joinpath("starter.toml").read_bytes()})
    except BaseException:
        path.unlink()
        raise
    print(visible(f"Wrote {path}{summary}. Check it with: verify-claims check {shlex.quote(str(path))}"))
    return AS_EXPECTED


def _drafted(paper: Path, path: Path) -> tuple[str, str]:
    found = draft(paper, path)
    claims, refused, guesses = found.counts
    if not claims + refused:
        raise CallError(f"{paper} has no theorem with a formula and no labelled display, so there is nothing to draft")
    parts = [f"{counted(claims, 'claim')}", f"{guesses:,} guessed {'line' if guesses == 1 else 'lines'} to confirm"]
    parts += [f"{refused:,} more that could not be read, as comments"] * bool(refused)
    parts += [f"{counted(found.unlabelled, 'result')} left out for want of a label of its own"] * bool(found.unlabelled)
    parts += [f"{counted(found.in_words, 'result')} with no formula to check"] * bool(found.in_words)
    return found.text, f": {'; '.join(parts)}"
