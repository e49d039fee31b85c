"""The command's start-up, second run and scaling, each as a ratio of whole processes in one run; and the bundled audit.

python tests/benchmarks/command_speed.py [start-up] [second-run] [scaling] [jobs] [audit] [lines] [paper] [FOLDER]

FOLDER is a checkout of an earlier version, whose time for the bundled audits is compared with this one's.
"""

import json
import sys
from pathlib import Path

from processes import ROOT, cost, installed

KINDS = (
    ('["x in reals"]', "x^2 + {n}^2 >= 2*{n}*x"),
    ('["x in (0, oo)", "y in (0, oo)"]', "x/y + {n}^2*y/x >= 2*{n}"),
    ('["x in (0, oo)"]', "log(x) <= x/{n} + log({n}) - 1"),
    ('["t in integers[1, oo)"]', "t^2 <= {n}*t"),
    ('["k in integers[0, oo)"]', "sum(i + {n}, i in integers[1, k]) == k*(k + 1)/2 + {n}*k"),
)

PROOF = """
[context.descent-{n}]
for = ["L in (0, oo)", "eta in (0, 1/({n}*L)]", "f in smooth_convex(L)"]
run = "x[k+1] = x[k] - eta*grad(f, x[k])"
let = ["gap(k) = f(x[k]) - f(xstar)", "d(k) = norm(x[k] - xstar)^2", "g(k) = grad(f, x[k])"]

[[claim]]
id = "decrease-{n}"
context = "descent-{n}"
for = "k in integers[0, oo)"
show = '''f(x[k+1]) <= f(x[k]) + dot(g(k), x[k+1] - x[k]) + L/2*norm(x[k+1] - x[k])^2
  == f(x[k]) - eta*(1 - L*eta/2)*norm(g(k))^2 <= f(x[k]) - eta/2*norm(g(k))^2'''

[[claim]]
id = "distance-{n}"
context = "descent-{n}"
for = "k in integers[0, oo)"
show = '''d(k+1) == d(k) - 2*eta*dot(g(k), x[k] - xstar) + eta^2*norm(g(k))^2
  <= d(k) - 2*eta*gap(k) + eta^2*norm(g(k))^2'''

[[claim]]
id = "one-step-{n}"
context = "descent-{n}"
given = ["decrease-{n}", "distance-{n}"]
for = "k in integers[0, oo)"
show = "gap(k+1) <= gap(k) - eta/2*norm(g(k))^2 <= (d(k) - d(k+1))/(2*eta)"

[[claim]]
id = "summed-{n}"
context = "descent-{n}"
given = "one-step-{n}"
for = "N in integers[1, oo)"
show = "sum(gap(k+1), k in integers[0, N - 1]) <= (d(0) - d(N))/(2*eta) <= d(0)/(2*eta)"

[[claim]]
id = "slip-{n}"
context = "descent-{n}"
given = "decrease-{n}"
for = "k in integers[0, oo)"
show = "f(x[k+1]) <= f(x[k]) - eta/2*norm(g(k))^2 <= f(x[k]) - eta*norm(g(k))^2"
expect = "refuted"
"""


LEMMA = r"""
\begin{lemma}\label{lem:#}\end{lemma}
\begin{proof} Write $g_k = \nabla f(x_k)$.
\[ f(x_{k+1}) \le f(x_k) + \langle g_k, x_{k+1} - x_k \rangle + \frac{L}{2}\|x_{k+1} - x_k\|^2 \]
\[ f(x_{k+1}) \le f(x_k) - \frac{\eta}{2}\|g_k\|^2 \]
\[ \|x_{k+1} - x^*\|^2 \le \|x_k - x^*\|^2 - 2\eta(f(x_k) - f(x^*)) + \eta^2\|g_k\|^2 \]
\[ 2\eta(f(x_{k+1}) - f(x^*)) \le \|x_k - x^*\|^2 - \|x_{k+1} - x^*\|^2 \]
\[ 2\eta\sum_{j=1}^{N}(f(x_j) - f(x^*)) \le \|x_0 - x^*\|^2 \]
\end{proof}
"""
SYMBOLS = """tex = "paper.tex"
[symbols]
for = ["L in (0, oo)", "f in smooth_convex(L)", "k in integers[0, oo)", "N in integers[1, oo)"]
run = "x[k+1] = x[k] - eta*grad(f, x[k])"
"""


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


def lines(folder):
    """Five displays of one textbook proof, one of them false, for 20 ranges of the step."""
    (folder / "lines.toml").write_text("".join(PROOF.format(n=n) for n in range(1, 21)))
    used = cost("-m", "verify", "check", folder / "lines.toml", "--jobs", 2, "--json")
    claims = json.loads(used.output)["claims"]
    right, links = (
        sum(claim["as_expected"] and claim["verdict"] != "checked" for claim in claims),
        sum(len(claim["links"]) for claim in claims),
    )
    cells = f"{used.clock:.1f} | {used.processor:.1f} | {used.megabytes:.0f}"
    print(f"| {len(claims)} lines of {links} links: {right} decided rightly | {cells} | 30 s |", flush=True)


def paper(folder):
    """Proofs of five displays each, for as many ranges of the step; then one display is made false."""
    for count in (20, 200):
        claims = (
            f"[[claim]]\nid = 'p{n}'\nfor = 'eta in (0, 1/({n}*L)]'\nshow = 'proof(\"lem:{n}\")'\n"
            for n in range(1, count + 1)
        )
        (folder / "paper.toml").write_text(SYMBOLS + "".join(claims))
        text = "".join(LEMMA.replace("#", str(n)) for n in range(1, count + 1))
        call = "check", folder / "paper.toml", "--jobs", 2, "--json", "--certificates", folder / f"paper-{count}.json"
        for label, source in (("first run", text), ("one line edited", text.replace(r"\frac{\eta}{2}", r"\eta", 1))):
            (folder / "paper.tex").write_text(source)
            used = cost("-m", "verify", *call)
            links = [link["verdict"] for claim in json.loads(used.output)["claims"] for link in claim["links"]]
            decided = f"{links.count('proved')} proved, {links.count('refuted')} refuted"
            cells = f"{used.clock:.1f} | {used.processor:.1f} | {used.megabytes:.0f}"
            target = "3 s" * (count == 20 and source != text)
            print(f"| a paper of {len(links):,} displays, {label}: {decided} | {cells} | {target} |", flush=True)


def earlier(checkout):
    ours, theirs = (cost("-m", "verify", "--jobs", 2, root=root) for root in (ROOT, checkout))
    compare("the bundled audits / the same in the earlier version", ours, theirs, "processor under 1/3; 1 GB")


if __name__ == "__main__":
    parts = {
        "start-up": start_up,
        "second-run": second_run,
        "scaling": scaling,
        "jobs": jobs,
        "audit": audit,
        "lines": lines,
        "paper": paper,
    }
    print("| Measure | Clock (s) | Processor (s) | Memory (MB) | Target |\n| --- | --- | --- | --- | --- |")
    with installed() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](folder) if name in parts else earlier(Path(name).resolve(strict=True))
