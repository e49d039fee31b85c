"""What a whole process costs, with the workers that it starts. Linux only."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Event, Thread
from typing import NamedTuple

ROOT = Path(__file__).parents[2]


class Cost(NamedTuple):
    """`megabytes` is the peak of all the processes together, with a shared page counted once."""

    clock: float
    processor: float
    megabytes: float
    output: bytes = b""


def cost(*arguments, repeats=1, root=ROOT):
    """Of the interpreter with these arguments; the median over the runs."""
    *figures, outputs = zip(*(_once(arguments, root) for _ in range(repeats)), strict=True)
    return Cost(*map(statistics.median, figures), outputs[0])


def _once(arguments, root):
    peak, ended = [0], Event()

    def watch():
        while not ended.wait(0.2):
            peak[0] = max(peak[0], _kilobytes(process.pid))

    with TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, cwd=root)
        Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        clock, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        ended.set()
        assert process.returncode in (0, 1), arguments
        output.seek(0)
        return Cost(clock, usage.ru_utime + usage.ru_stime, max(peak[0], usage.ru_maxrss) / 1024, output.read())


def _kilobytes(pid):
    with suppress(OSError, IndexError):  # it has ended
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
        return int(own) + sum(map(_kilobytes, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return 0


@contextmanager
def installed():
    """A scratch folder. Meanwhile Python keeps bytecode, as it does for an installed package."""
    with TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"PYTHONPYCACHEPREFIX": folder, "OPENBLAS_NUM_THREADS": "1"}
        cost("-c", "import sympy, scipy.optimize, scipy.sparse, verify.cli.check, verify.cli.replay")
        cost("-m", "verify", "ask", "x^2 >= 0", "--for", "x in reals")
        yield Path(folder)
