"""How many claims get their expected verdict, unaided, by family; beside z3, cvc5 and SymPy. Linux only.

    uv run python tests/benchmarks/verdicts.py [FILE…] [--tools NAME…] [--timeout SECONDS] [--list]

With no file it takes the five files that the peers were run on. A claim without `expect` is right when it gets
one of the four certified verdicts. "Wrong" is a certified verdict other than the expected one, and "missed" is
`checked` on a claim that is not true. The peers have no way to state a function class, and so decide no claim over one.
"""

import argparse
import json
import multiprocessing
import resource
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from peers import computer_algebra, smt

from verify.claims.load import load_files

ROOT = Path(__file__).parents[2]
STANDARD = ("lecture", "literature-dynamic", "literature-scalar", "paper", "traps")
PEERS = {
    "z3": partial(smt.decide, solver="z3"),
    "cvc5": partial(smt.decide, solver="cvc5"),
    "SymPy": computer_algebra.decide,
}
OWN = "verify-claims"
OUTCOMES = ("right", "wrong", "missed", "undecided")


def ours(path, seconds):
    call = [sys.executable, "-m", "verify", "check", str(path), "--json", "--timeout", str(seconds)]
    printed = subprocess.run(call, stdout=subprocess.PIPE, cwd=ROOT, check=False).stdout
    return {claim["id"]: (claim["verdict"], claim["seconds"]) for claim in json.loads(printed)["claims"]}


def _answer(decide, proposition, seconds, answers):
    resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    with suppress(Exception):  # a solver that refuses its input has not decided the claim
        for verdict in decide(proposition):
            answers.send((verdict, time.process_time()))
    answers.send((None, time.process_time()))


def theirs(decide, seconds, claim):
    """In a process of its own, which its timer ends after that much processor time."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=_answer, args=(decide, claim.proposition, seconds, sender))
    process.start()
    process.join()
    verdict, taken = "undecided", seconds
    while receiver.poll():
        answer, spent = receiver.recv()
        verdict, taken = (answer, seconds) if answer else (verdict, spent)  # only a peer that ended says None
    return claim.id, (verdict, taken)


def verdicts(tool, path, claims, seconds):
    if tool == OWN:
        return ours(path, seconds)
    with ThreadPoolExecutor(multiprocessing.cpu_count()) as threads:
        return dict(threads.map(partial(theirs, PEERS[tool], seconds), claims))


def outcome(verdict, expected):
    if verdict in ("checked", "undecided"):
        return "missed" if verdict == "checked" and expected not in (None, "proved") else "undecided"
    return "right" if expected in (None, verdict) else "wrong"


def family(path, claim):
    return claim.id.split("-")[0] if path.stem.startswith("literature") else path.stem


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--tools", nargs="+", choices=[OWN, *PEERS], default=[OWN, *PEERS])
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--list", action="store_true", help="name each claim that is not right")
    options = parser.parse_args()
    standard = [ROOT / f"tests/claims/{name}.toml" for name in STANDARD]
    tally = defaultdict(lambda: defaultdict(Counter))
    for path in options.files or standard:
        claims = load_files([path])[0].claims
        answers = {name: verdicts(name, path.resolve(), claims, options.timeout) for name in options.tools}
        for name, found in answers.items():
            for claim in claims:
                verdict, seconds = found[claim.id]
                result = outcome(verdict, claim.expect)
                tally[family(path, claim)][name].update({result: 1, "seconds": seconds})
                if options.list and (result == "wrong" or (result != "right" and name not in PEERS)):
                    print(f"{name}: {claim.id} is {verdict} ({result})", file=sys.stderr)
    tally["all"] = {name: sum((row[name] for row in tally.values()), Counter()) for name in options.tools}
    print("| family | claims |", " | ".join(options.tools), "|")
    print("| --- " * (2 + len(options.tools)) + "|")
    for name, row in tally.items():
        cells = [" / ".join(str(own[o]) for o in OUTCOMES) + f", {own['seconds']:.0f} s" for own in row.values()]
        print(f"| {name} | {sum(row[options.tools[0]][o] for o in OUTCOMES)} |", " | ".join(cells), "|")
    print("\nEach cell:", " / ".join(OUTCOMES) + ", processor time.")


if __name__ == "__main__":
    main()
