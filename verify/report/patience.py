"""A limit on the processor time for telling a proof or drawing a plot, which is done outside the workers.

No verdict rests on these parts, so one that takes too long is left out. The limit needs a timer signal, which Windows
and threads other than the main one lack.
"""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import current_thread, main_thread
from typing import NoReturn, TypeVar

from verify.engine.settings import SECONDS

T = TypeVar("T")
_seconds = ContextVar("seconds", default=SECONDS)


class _Overdue(BaseException):
    """It must pass through the handlers of the work that it ends."""


@contextmanager
def patience(seconds: float | None) -> Iterator[None]:
    """Each part gets this long, which is a claim's `--timeout`."""
    token = _seconds.set(seconds or SECONDS)
    try:
        yield
    finally:
        _seconds.reset(token)


def in_time(work: Callable[[], T], otherwise: T) -> T:
    if not hasattr(signal, "setitimer") or current_thread() is not main_thread():
        return work()
    handler = signal.signal(signal.SIGVTALRM, _give_up)
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, _seconds.get())
            return work()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except _Overdue:
        return otherwise
    finally:
        signal.signal(signal.SIGVTALRM, handler)


def _give_up(*_: object) -> NoReturn:
    raise _Overdue
