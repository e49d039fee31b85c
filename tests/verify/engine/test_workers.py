import multiprocessing
import os
import subprocess
import sys
import time
import warnings
from collections import deque
from functools import partial

import pytest

from verify.engine import workers
from verify.engine.workers import OUT_OF_TIME, Call, Failure, Pool

START = "fork" if sys.platform == "linux" else "spawn"
FINE = Call(partial(pow, 2, 10), 5)


def outcomes(*calls, start=START, **options):
    def task():
        found = []
        for call in calls:
            found.append((yield call)[0])
        return found

    with Pool(1, start, **options) as pool:
        (found,) = pool.run(deque([task()]))
    return found


@pytest.mark.parametrize("start", sorted({START, "spawn"}))
def test_one_worker_answers_call_after_call(start):
    first, value, second = outcomes(Call(os.getpid, 5), FINE, Call(os.getpid, 5), start=start)
    assert (value, second) == (1024, first)
    assert first != os.getpid()
    assert first not in [child.pid for child in multiprocessing.active_children()]


def test_a_worker_is_retired_in_time(monkeypatch):
    monkeypatch.setattr(workers, "CALLS_PER_WORKER", 2)
    first, second, third = outcomes(*[Call(os.getpid, 5)] * 3)
    assert first == second != third


def test_c_code_is_killed_at_its_time():
    assert outcomes(Call(partial(sum, range(10**15)), 0.1), FINE) == [OUT_OF_TIME, 1024]


def test_a_hang_that_uses_no_processor_is_killed(monkeypatch):
    monkeypatch.setattr(workers, "START_SECONDS", 0)
    assert outcomes(Call(partial(time.sleep, 1000), 0.02), Call(FINE.function, 100)) == [OUT_OF_TIME, 1024]


def test_a_crash_costs_only_its_call():
    assert outcomes(Call(partial(os._exit, 3), 5), FINE) == [Failure("crashed or ran out of memory"), 1024]


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit is Linux's")
def test_memory_is_limited():
    failure, value = outcomes(Call(partial(bytearray, 1 << 30), 5), FINE, start="spawn", memory=200)
    assert (failure, value) == (Failure("needed more than 200 MB of memory"), 1024)


def test_an_exception_keeps_its_traceback_and_retires_the_worker():
    before, failure, after = outcomes(Call(os.getpid, 5), Call(partial(int, "x"), 5), Call(os.getpid, 5))
    assert "ValueError" in failure.reason
    assert "Traceback" in failure.details
    assert before != after


def test_what_a_worker_prints_stays_off_standard_output_and_a_library_is_silent(capfd):
    outcomes(Call(partial(print, "trace"), 5), *(Call(partial(os.write, handle, b"noise"), 5) for handle in (1, 2)))
    assert capfd.readouterr() == ("", "trace\n")


def test_two_jobs_run_side_by_side_and_closing_ends_the_busy_one():
    def task(call):
        return (yield call)[0]

    before = set(multiprocessing.active_children())
    with Pool(2, START) as pool:
        results = pool.run(deque([task(Call(partial(time.sleep, 1000), 1000)), task(FINE)]))
        assert next(results) == 1024
        results.close()
        assert len(set(multiprocessing.active_children()) - before) == 1
    assert set(multiprocessing.active_children()) == before


ORPHAN = """
import sys
from collections import deque
from functools import partial
from verify.engine.workers import Call, Pool

def task():
    yield Call(partial(exec, "print(flush=True); sum(range(10**15))"), 60)

list(Pool(2, sys.argv[1]).run(deque([task(), task()])))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker ends only once its C code returns")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_no_worker_outlives_a_killed_parent(python, start):
    with subprocess.Popen([python, "-c", ORPHAN, start], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.read(2) == b"\n\n"
        parent.kill()
        parent.communicate(timeout=20)  # the pipe closes when the last worker has gone


def test_a_pipe_that_raises_on_polling_is_a_crash(monkeypatch):
    def poll(_):
        raise BrokenPipeError

    monkeypatch.setattr(workers.Connection, "poll", poll)
    assert outcomes(Call(partial(os._exit, 3), 5)) == [Failure("crashed or ran out of memory")]


def test_a_panic_is_an_internal_error():
    (failure,) = outcomes(Call(partial(exec, "raise type('PanicException', (BaseException,), {})"), 5))
    assert "PanicException" in failure.reason


def test_warnings_stay_off_the_terminal(capfd):
    assert outcomes(Call(partial(warnings.warn, "overflow", RuntimeWarning), 5), start="spawn") == [None]
    assert capfd.readouterr() == ("", "")
