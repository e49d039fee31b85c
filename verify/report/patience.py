"""A limit on the processor time for telling a proof or drawing a plot, which is done outside the workers.

No verdict rests on these parts, so one that takes too long is left out.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from verify.engine.settings import SECONDS
from verify.search.core.patience import within

T = TypeVar("T")
_seconds = ContextVar("seconds", default=SECONDS)


@contextmanager
def patience(seconds: float | None) -> Iterator[None]:
    """Each part gets this long, which is a claim's `--timeout`."""
    token = _seconds.set(seconds or SECONDS)
    try:
        yield
    finally:
        _seconds.reset(token)


def in_time(work: Callable[[], T], otherwise: T) -> T:
    return within(_seconds.get(), work, otherwise)
