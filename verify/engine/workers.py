"""Running calls in processes that can be killed.

C code ignores Python's alarms, and FLINT can end the interpreter, so every call on a claim runs in a worker. The
operating system ends a worker that overruns its processor time; the pool ends one that hangs without using any.

A task is a generator that yields calls and is sent their outcomes. It lives in the parent, so it survives its workers.
"""

import gc
import multiprocessing
import os
import signal
import sys
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from threading import Thread
from time import monotonic, process_time
from types import ModuleType
from typing import Any, Generic, Literal, TypeVar

from verify.engine.settings import MEMORY_MB, configure_interpreter

T = TypeVar("T")
StartMethod = Literal["fork", "spawn"]

HAS_PROCESSOR_TIMER = hasattr(signal, "setitimer")
SLOWDOWN = 6 if HAS_PROCESSOR_TIMER else 1
"""How many times its processor time a call may take by the clock, on a busy machine, before it counts as hung."""
START_SECONDS = 10
"""Clock time allowed for a worker to start and to import its libraries."""
CALLS_PER_WORKER = 400
"""A worker's caches grow with each claim, and would in the end take the memory that the next claim is allowed."""
_INTERRUPTS = {getattr(signal, name) for name in ("SIGINT", "SIGHUP") if hasattr(signal, name)}
"""A terminal sends these to every process of a run. They are for the parent alone to act on."""


@dataclass(frozen=True, slots=True)
class Call(Generic[T]):
    function: Callable[[], T]
    seconds: float


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a call gave no value. `details` is the traceback of an internal error, and empty when a limit was reached."""

    reason: str
    details: str = ""


OUT_OF_TIME = Failure("ran out of time")
Task = Generator[Call[Any], tuple[Any, float], T]
"""It is sent each call's value or `Failure`, with the processor time that the call took."""


class Worker:
    def __init__(self, start: StartMethod, memory: int, siblings: Sequence[Connection]) -> None:
        context: Any = multiprocessing.get_context(start)
        self.connection, theirs = context.Pipe()
        inherited = (self.connection, *siblings) if start == "fork" else ()
        self.process = context.Process(target=_serve, args=(theirs, inherited, memory), daemon=True)
        with _without_main(), _interrupts_held():
            self.process.start()
        theirs.close()
        self.allowed = self.started = self.deadline = 0.0
        self.calls = 0

    def send(self, call: Call[Any]) -> None:
        self.allowed, self.started, self.calls = call.seconds, monotonic(), self.calls + 1
        self.deadline = self.started + SLOWDOWN * call.seconds + START_SECONDS
        with suppress(ConnectionError):  # it has died, which `receive` reports
            self.connection.send(call)

    def receive(self) -> tuple[Any, float]:
        hung = False
        with suppress(EOFError, OSError):  # on Windows even `poll` raises, once the worker has died
            if not (hung := not self.connection.poll()):
                outcome, seconds = self.connection.recv()
                if isinstance(outcome, Failure):  # an exception may have left a library in any state
                    self.stop()
                return outcome, seconds
        self.stop()
        if hung or (HAS_PROCESSOR_TIMER and self.process.exitcode == -signal.SIGPROF):
            return OUT_OF_TIME, self.allowed
        return Failure("crashed or ran out of memory"), min(self.allowed, monotonic() - self.started)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


class Pool:
    """At most `jobs` workers, started when first needed. Leaving the `with` block ends them all."""

    def __init__(self, jobs: int = 1, start: StartMethod = "spawn", memory: int = MEMORY_MB) -> None:
        self.jobs, self.start, self.memory = jobs, start, memory
        self._idle: list[Worker] = []
        self._busy: dict[Worker, Task[Any]] = {}

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self._abandon()
        while self._idle:
            self._idle.pop().stop()

    def run(self, waiting: deque[Task[T]]) -> Generator[T, None, None]:
        """Each task's value as it finishes. The caller may add to `waiting` in between."""
        try:
            while waiting or self._busy:
                if waiting and len(self._busy) < self.jobs:
                    yield from self._advance(waiting.popleft(), None)
                    continue
                soonest = min(worker.deadline for worker in self._busy)
                ready = wait([worker.connection for worker in self._busy], min(soonest - monotonic(), 3600))
                for worker in [w for w in self._busy if w.connection in ready or w.deadline <= monotonic()]:
                    outcome = worker.receive()
                    if not worker.connection.closed:
                        self._idle.append(worker)
                    yield from self._advance(self._busy.pop(worker), outcome)
        finally:
            self._abandon()

    def _advance(self, task: Task[T], outcome: Any) -> Iterator[T]:
        try:
            call = task.send(outcome)
        except StopIteration as end:
            yield end.value
        else:
            worker = self._free_worker()
            self._busy[worker] = task
            worker.send(call)

    def _free_worker(self) -> Worker:
        while self._idle:
            if (worker := self._idle.pop()).process.is_alive() and worker.calls < CALLS_PER_WORKER:
                return worker
            worker.stop()
        return Worker(self.start, self.memory, [worker.connection for worker in self._busy])

    def _abandon(self) -> None:
        while self._busy:
            self._busy.popitem()[0].stop()


@contextmanager
def _without_main() -> Iterator[None]:
    """A spawned process runs its parent's main script again, which an unguarded script does not expect."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker inherits this, so Ctrl-C cannot reach it before it has begun to ignore it."""
    if sys.platform != "win32":
        before = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
    try:
        yield
    finally:
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(connection: Connection, inherited: Sequence[Connection], memory: int) -> None:
    for number in _INTERRUPTS:
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for other in inherited:  # or the parent's death would not close this worker's pipe
        other.close()
    _end_with_parent()
    _silence_libraries()
    configure_interpreter()
    gc.freeze()  # a collection would copy every page that is shared with the parent
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (memory << 20, memory << 20))
    with suppress(EOFError, ConnectionError):
        while True:
            _answer(connection, connection.recv(), memory)
            gc.collect(1)  # few objects, but their cycles hold large arrays


def _silence_libraries() -> None:
    """Only Python's own printing, which is the trace of `--debug`, gets through, and only to standard error."""
    with suppress(OSError):  # the caller has closed it
        sys.stdout = sys.stderr = open(os.dup(2), "w", 1, "utf-8", "backslashreplace")  # noqa: SIM115
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for handle in (1, 2):
        os.dup2(nowhere, handle)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")


def _end_with_parent() -> None:
    """The parent holds one end of a pipe. On Linux its closing raises SIGIO, which ends even C code."""
    parent: Any = multiprocessing.parent_process()
    if sys.platform == "linux":
        import fcntl

        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
        if not parent.is_alive():
            os._exit(1)
    else:
        Thread(target=lambda: (parent.join(), os._exit(1)), daemon=True).start()


def _answer(connection: Connection, call: Call[Any], memory: int) -> None:
    start = process_time()
    try:
        with _killed_after(call.seconds):
            value = call.function()
        connection.send((value, process_time() - start))
        return
    except MemoryError:
        failure = Failure(f"needed more than {memory} MB of memory")
    except RecursionError:
        failure = Failure("met an expression that is nested too deeply")
    except BaseException as error:  # a panic in a Rust library is no `Exception`
        failure = Failure(f"met an internal error ({type(error).__name__}: {error!s:.200})", traceback.format_exc())
    connection.send((failure, process_time() - start))


@contextmanager
def _killed_after(seconds: float) -> Iterator[None]:
    """Of processor time. By default SIGPROF ends the process, even inside C code."""
    if HAS_PROCESSOR_TIMER:
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        if HAS_PROCESSOR_TIMER:
            signal.setitimer(signal.ITIMER_PROF, 0)
