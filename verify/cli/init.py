"""`verify-claims init`."""

import shlex
from argparse import Namespace
from importlib.resources import files

from verify.cli.errors import AS_EXPECTED, CallError
from verify.engine.files import write_files
from verify.report.phrases import visible


def run(call: Namespace) -> int:
    try:
        call.file.touch(exist_ok=False)
    except FileExistsError as error:
        raise CallError(f"{call.file} exists already, and is left as it is; give another name") from error
    try:
        write_files({call.file: files("verify.cli").joinpath("starter.toml").read_bytes()})
    except BaseException:
        call.file.unlink()
        raise
    print(visible(f"Wrote {call.file}. Check it with: verify-claims check {shlex.quote(str(call.file))}"))
    return AS_EXPECTED
