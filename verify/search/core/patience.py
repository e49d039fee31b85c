"""A limit on the processor time of work that does not watch the clock itself, and on which no verdict rests.

The limit needs a timer signal, which Windows and threads other than the main one lack.
"""

import signal
from collections.abc import Callable
from threading import current_thread, main_thread
from types import FrameType
from typing import TypeVar

T = TypeVar("T")
AGAIN = 0.01


class _Overdue(BaseException):
    """It must pass through the handlers of the work that it ends."""


def within(seconds: float, work: Callable[[], T], otherwise: T) -> T:
    if not hasattr(signal, "setitimer") or current_thread() is not main_thread():
        return work()
    handler = signal.signal(signal.SIGVTALRM, _give_up)
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, max(seconds, AGAIN), AGAIN)
            return work()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except _Overdue:
        return otherwise
    finally:
        signal.signal(signal.SIGVTALRM, handler)


def _give_up(_: int, frame: FrameType | None) -> None:
    """An exception in the callback of a weak reference would be printed and lost, so that waits for the next signal."""
    if frame is None or frame.f_globals.get("__name__") != "weakref":
        raise _Overdue
