"""The command's start-up, second run and scaling, each as a ratio of whole processes in one run; and the bundled audit.

python tests/benchmarks/command_speed.py [start-up] [second-run] [scaling] [jobs] [audit]
"""

import json
import sys

from processes import cost, installed

KINDS = (
    ('["x in reals"]', "x^2 + {n}^2 >= 2*{n}*x"),
    ('["x in (0, oo)", "y in (0, oo)"]', "x/y + {n}^2*y/x >= 2*{n}"),
    ('["x in (0, oo)"]', "log(x) <= x/{n} + log({n}) - 1"),
    ('["t in integers[1, oo)"]', "t^2 <= {n}*t"),
    ('["k in integers[0, oo)"]', "sum(i + {n}, i in integers[1, k]) == k*(k + 1)/2 + {n}*k"),
)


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
    cells = (f"{a:.2f} / {b:.2f} = {a / b:.2f}" for a, b in zip(ours[:3], base[:3], strict=True))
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
    few = check(folder, 100, "--jobs", 2)
    compare("1,000 claims / 100", check(folder, 1000, "--jobs", 2), few, "under 12; memory under 2")


def jobs(folder):
    compare("one job / two, 100 claims", check(folder, 100, "--jobs", 1), check(folder, 100, "--jobs", 2), "over 1.7")


def audit(folder):
    stored = "--certificates", folder / "audit.json"
    for label, call, target in (
        ("`check`, the paper", ("check", "verify/audits/paper.toml"), "60 s and 1 GB"),
        ("`check`, the paper and the lecture", ("check", *stored), "60 s and 1 GB"),
        ("`replay`, both", ("replay", *stored), "10 s"),
    ):
        used = cost("-m", "verify", *call, "--jobs", 2, "--json")
        verdicts = [claim["verdict"] for claim in json.loads(used.output)["claims"]]
        decided = f"{sum(verdict not in ('checked', 'undecided') for verdict in verdicts)} of {len(verdicts)} decided"
        cells = f"{used.clock:.1f} | {used.processor:.1f} | {used.megabytes:.0f}"
        print(f"| {label}: {decided} | {cells} | {target} |", flush=True)


if __name__ == "__main__":
    parts = {"start-up": start_up, "second-run": second_run, "scaling": scaling, "jobs": jobs, "audit": audit}
    print("| Measure | Clock (s) | Processor (s) | Memory (MB) | Target |\n| --- | --- | --- | --- | --- |")
    with installed() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](folder)
