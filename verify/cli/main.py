"""The entry point. It parses the call before it imports any library, so that `--help` is instant."""

import errno
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from verify.cli.arguments import parse_call
from verify.cli.errors import INTERRUPTED, UNREADABLE, CallError
from verify.engine.settings import configure_interpreter


def run() -> NoReturn:
    configure_interpreter()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, partial(_hang_up, [handle for handle in (1, 2) if os.isatty(handle)]))
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # such as NumPy's on an overflow, which the grid expects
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


def _hang_up(terminals: Sequence[int], number: int, _: object) -> NoReturn:
    """Certificates are still to be stored, so neither a second hang-up nor the lost terminal may end the run."""
    signal.signal(number, signal.SIG_IGN)
    for handle in terminals:
        if not os.isatty(handle):
            os.dup2(os.open(os.devnull, os.O_WRONLY), handle)
    raise KeyboardInterrupt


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
