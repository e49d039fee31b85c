"""The entry point. It parses the call before it imports any library, so that `--help` is instant."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from verify.cli.arguments import parse_call
from verify.cli.errors import INTERRUPTED, UNREADABLE, CallError
from verify.engine.settings import configure_interpreter


def run() -> NoReturn:
    configure_interpreter()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A stream that the caller has closed is None.
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _complain("interrupted", INTERRUPTED)
    except OSError as error:
        unwritten = error.errno in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        what = f"{error.filename or ('cannot write the output' if unwritten else 'error')}: {error.strerror}"
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails to flush it again on exit
        status = _complain(what, UNREADABLE)
    gc.freeze()  # spares the collections at exit
    sys.exit(status)


def main(arguments: Sequence[str]) -> int:
    """Carry out one call, and return its exit status."""
    call = parse_call(arguments)
    from symbolic.derivations.methods import MethodError
    from verify.claims.errors import ClaimFileError
    from verify.engine.files import FileProblem
    from verify.engine.schedule import UnknownClaim

    try:
        status: int = import_module(f"verify.cli.{call.command}").run(call)
    except ClaimFileError as error:
        with suppress(OSError):
            print(error, file=sys.stderr)
        return UNREADABLE
    except (CallError, FileProblem, MethodError, UnknownClaim) as error:
        return _complain(f"error: {error}", UNREADABLE)
    return status


def _complain(message: str, status: int) -> int:
    with suppress(OSError):
        print("verify-claims:", "".join(sign if sign.isprintable() else " " for sign in message), file=sys.stderr)
    return status
