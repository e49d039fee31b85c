"""Every claim of tests/claims and of the bundled audits, against its pinned verdict. Linux only.

    uv run python tests/benchmarks/pin.py [PATTERN…] [--using TACTIC…] [--without TACTIC…] [--update]

A pattern such as `fresh-algebra-*` or `traps/*-zero` chooses claims by `file/id`. The status is 1 if a verdict is lost,
or a tactic raises an error. To be cheap, a claim that is pinned as proved skips its grid, and its lemmas are taken as
proved: they are pinned too. Every verdict is still the kernel's.

tests/claims/pinned.txt has the verdicts. tests/claims/tactics.txt has, for each tactic, the quickest claims whose
proofs use it; the tests run the first of each. To see whether a tactic is needed, name it in both options.
"""

import argparse
import gc
import multiprocessing
import os
import signal
import sys
import traceback
from collections import defaultdict
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from time import process_time

from verify.engine.settings import DIGITS, POINTS, SECONDS, configure_interpreter

configure_interpreter()

from verify.claims.load import load_files  # noqa: E402
from verify.claims.model import Hint  # noqa: E402
from verify.engine import stages  # noqa: E402
from verify.kernel.checker import Theorem, check, known_givens  # noqa: E402
from verify.kernel.obligation import obligation  # noqa: E402
from verify.kernel.parts import constants, merged  # noqa: E402
from verify.numeric.results import GridSettings  # noqa: E402
from verify.search.constants.strategy import Choosing  # noqa: E402
from verify.search.core.attempt import STRICT, Search, schedule  # noqa: E402
from verify.search.core.tactic import Section  # noqa: E402
from verify.search.givens import settle  # noqa: E402

ROOT = Path(__file__).parents[2]
VERDICTS, TACTICS = ROOT / "tests/claims/pinned.txt", ROOT / "tests/claims/tactics.txt"
FILES = {path.stem: path for path in sorted((ROOT / "tests/claims").glob("*.toml"))}
FILES |= {f"audit-{path.stem}": path for path in sorted((ROOT / "verify/audits").glob("*.toml"))}
OPEN, MOST_LISTED = "open", 8


@dataclass(frozen=True)
class Outcome:
    verdict: str
    seconds: float
    tactics: frozenset = frozenset()
    error: str = ""


def read(path):
    return {name: rest for name, *rest in map(str.split, path.read_text().splitlines())}


@cache
def claims_of(file):
    return {claim.id: claim for claim in load_files([FILES[file]])[0].claims}


def examine(name, pinned, seconds=SECONDS):
    file, _, own = name.partition("/")
    claim, start = claims_of(file)[own], process_time()
    given = [g.name for g in claim.proposition.givens if claims_of(file)[g.name].expect == "proved"]
    used = [hint.name for hint in claim.proof if hint.kind == "use"]
    lemmas = {
        n: Theorem("proved", obligation(merged(claims_of(file)[n].proposition), "proved", {}, None))
        for n in (*used, *given)
    }
    hints, held = claim.proof, pinned == "proved"
    if not held:
        grid, _ = stages.grid(
            merged(claim.proposition, given), GridSettings(DIGITS, POINTS, {}, seconds / 4, patience=0.4)
        )
        held = grid.outcome == "holds" and grid.complete
        if grid.violation and not claim.proposition.eventually:
            hints += (Hint("witness", values={x.name: value for x, value in grid.violation.point.items()}),)
    search = Search.lasting(0.95 * seconds - (process_time() - start), hints, {n: lemmas[n] for n in used})
    search.screened = held
    arguments = claim.proposition, known_givens(claim.proposition, lemmas), search
    certificate = Choosing(*arguments).decide() if constants(claim.proposition) else settle(*arguments).certificate
    verdict = check(claim.proposition, certificate, lemmas).verdict if certificate else OPEN
    return Outcome(verdict, process_time() - start, frozenset(search.used if certificate else ()))


def _answer(name, pinned, seconds, answers):
    signal.setitimer(signal.ITIMER_PROF, 2 * seconds)
    try:
        answers.send(examine(name, pinned, seconds))
    except Exception:
        answers.send(Outcome(OPEN, 0, error=traceback.format_exc()))


def examine_apart(name, pinned, seconds):
    """In a process of its own, so that no claim gains from another's caches."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_answer, args=(name, pinned, seconds, sender))
    process.start()
    process.join()
    return receiver.recv() if receiver.poll() else Outcome(OPEN, 2 * seconds)


def switch_off(section, names):
    for line in section.lines:
        if isinstance(line, Section):
            switch_off(line, names)
    section.lines = tuple(line for line in section.lines if getattr(line, "name", None) not in names)
    section.quick_lines = tuple(line for line in section.quick_lines if line in section.lines)


def update(outcomes):
    """The claims that were not run keep their entries."""
    verdicts = read(VERDICTS) | {name: [outcome.verdict] for name, outcome in outcomes.items()}
    users = defaultdict(list)
    for name, outcome in sorted(outcomes.items(), key=lambda item: item[1].seconds):
        for tactic in outcome.tactics:
            users[tactic].append(name)
    before = read(TACTICS)
    uses = {
        tactic: [*(name for name in before.get(tactic, ()) if name not in outcomes), *users[tactic]][:MOST_LISTED]
        for tactic in (line.name for line in schedule().tactics())
    }
    for path, rows in ((VERDICTS, verdicts), (TACTICS, uses)):
        path.write_text("".join(" ".join((key, *rows[key])) + "\n" for key in sorted(rows)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*")
    tactics = sorted({line.name for line in schedule().tactics()})
    for option, text in (("--using", "only the claims listed for these"), ("--without", "switch these off")):
        parser.add_argument(option, nargs="+", default=[], choices=tactics, metavar="TACTIC", help=text)
    parser.add_argument("--timeout", type=float, default=SECONDS)
    parser.add_argument("--update", action="store_true", help="pin what was found")
    options = parser.parse_args()
    pinned = {name: verdict for name, (verdict,) in read(VERDICTS).items()}
    names = [f"{file}/{own}" for file in FILES for own in claims_of(file)]
    names = [n for n in names if any(fnmatch(n, p) or fnmatch(n, f"{p}/*") for p in options.patterns or "*")]
    if options.using:
        listed = {name for tactic in options.using for name in read(TACTICS)[tactic]}
        names = [name for name in names if name in listed]
    if not names:
        parser.error("no claim is chosen")
    switch_off(schedule(), options.without)
    os.environ[STRICT] = "1"
    import scipy.optimize  # noqa: F401  (once, and not in each process)

    gc.freeze()
    outcomes, lost, gained = {}, 0, 0
    for name in names:
        before = pinned.get(name, OPEN)
        now = outcomes[name] = examine_apart(name, before, options.timeout)
        if now.verdict != before or now.error:
            is_gain = before == OPEN and not now.error
            lost, gained = lost + (not is_gain), gained + is_gain
            print("gained" if is_gain else "LOST", name, f"{before} -> {now.verdict}", now.error, flush=True)
    seconds = sum(outcome.seconds for outcome in outcomes.values())
    print(f"{len(names)} claims, {lost} lost, {gained} gained, in {seconds:.0f} processor seconds")
    if options.update:
        update(outcomes)
    return int(lost > 0)


if __name__ == "__main__":
    sys.exit(main())
