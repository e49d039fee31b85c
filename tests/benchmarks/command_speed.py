"""The command's start-up, second run and scaling, each as a ratio of whole processes in one run. Linux only.

uv run python tests/benchmarks/command_speed.py [start-up] [second-run] [scaling] [jobs]
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
KINDS = (
    ('["x in reals"]', "x^2 + {n}^2 >= 2*{n}*x"),
    ('["x in (0, oo)", "y in (0, oo)"]', "x/y + {n}^2*y/x >= 2*{n}"),
    ('["x in (0, oo)"]', "log(x) <= x/{n} + log({n}) - 1"),
    ('["t in integers[1, oo)"]', "t^2 <= {n}*t"),
    ('["k in integers[0, oo)"]', "sum(i + {n}, i in integers[1, k]) == k*(k + 1)/2 + {n}*k"),
)


class Cost(NamedTuple):
    clock: float
    processor: float
    megabytes: float


def cost(*arguments, repeats=1):
    """The median over the runs. The memory is that of the largest process."""

    def once():
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, cwd=ROOT)
        _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) in (0, 1), arguments
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024

    return Cost(*map(statistics.median, zip(*(once() for _ in range(repeats)), strict=True)))


def check(folder, count, *options, edited=False):
    tables = []
    for i in range(count):
        domains, show = KINDS[i % len(KINDS)]
        tables.append(
            f'[[claim]]\nid = "c{i}"\nfor = {domains}\nshow = "{show.format(n=i + 2 + (edited and not i))}"\n'
        )
    (folder / "claims.toml").write_text("".join(tables))
    return cost("-m", "verify", "check", folder / "claims.toml", *options)


def compare(label, ours, base, target):
    cells = (f"{a:.2f} / {b:.2f} = {a / b:.2f}" for a, b in zip(ours, base, strict=True))
    print(f"| {label} | {' | '.join(cells)} | {target} |", flush=True)


def start_up(_):
    sympy = cost("-c", "import sympy", repeats=7)
    compare("`--help` / `import sympy`", cost("-m", "verify", "--help", repeats=7), sympy, "under 1")
    ask = cost("-m", "verify", "ask", "x/(1+x) <= log(1+x)", "--for", "x in (-1, oo)", repeats=7)
    compare("`ask` / `import sympy`", ask, sympy, "under 2")


def second_run(folder):
    options = "--jobs", 1, "--certificates", folder / "certificates.json"
    first = check(folder, 100, *options)
    compare("first run / second, one of 100 claims edited", first, check(folder, 100, *options, edited=True), "over 5")


def scaling(folder):
    few = check(folder, 100, "--jobs", 1)
    compare("1,000 claims / 100", check(folder, 1000, "--jobs", 1), few, "under 12; memory under 2")


def jobs(folder):
    compare("one job / two, 200 claims", check(folder, 200, "--jobs", 1), check(folder, 200, "--jobs", 2), "over 1.7")


if __name__ == "__main__":
    parts = {"start-up": start_up, "second-run": second_run, "scaling": scaling, "jobs": jobs}
    print("| Ratio | Clock (s) | Processor (s) | Memory (MB) | Target |\n| --- | --- | --- | --- | --- |")
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as folder:
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
            os.environ["PYTHONPYCACHEPREFIX"] = folder
            cost("-c", "import sympy")
            check(Path(folder), len(KINDS))
            parts[name](Path(folder))
