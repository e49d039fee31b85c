import multiprocessing
import os
import sys
import time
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


def test_what_a_worker_prints_stays_off_standard_output(capfd):
    outcomes(Call(partial(os.write, 1, b"noise"), 5))
    assert capfd.readouterr() == ("", "noise")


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
