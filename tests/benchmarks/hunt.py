"""Hunt for a wrong verdict among constructed claims.

    uv run python tests/benchmarks/hunt.py [--claims 10000] [--seconds 0.3] [--seed 0] [--jobs 2]
                                           [--families NAME…] [--list]

It calls the search and the kernel directly, since the command's grid would hide a false proof by contradicting it. Each
false neighbour also meets the prover alone, and the certificate of its true sibling.
"""

import argparse
import random
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count, islice
from multiprocessing import Pool

from constructed import FAMILIES

from verify.claims.load import build_claim
from verify.engine.settings import configure_interpreter
from verify.kernel.checker import check
from verify.kernel.goal import Rejected
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.strategy import decide


def examine(seconds, seed, families=tuple(FAMILIES)):
    """For each claim of one group: its family, the claim, the right verdict, and all that the kernel accepted."""
    name = families[seed % len(families)]
    outcomes, sibling = [], None
    for entry, right in FAMILIES[name](random.Random(seed)):
        proposition, accepted = build_claim(entry).proposition, set()
        found = decide(proposition, Search.lasting(seconds)).certificate
        offered = [found, sibling]
        if right == "proved":
            sibling = sibling or found
        elif not proposition.eventually:
            with suppress(Stuck, Rejected):
                offered.append(certify(proposition, "proved", Search.lasting(seconds / 8)))
        for certificate in filter(None, offered):
            with suppress(Rejected):
                accepted.add(check(proposition, certificate).verdict)
        outcomes.append((name, entry, right, accepted))
    return outcomes


def is_wrong(right, accepted):
    """What holds on an empty domain is true."""
    return not accepted <= {right, "proved" if right == "vacuous" else right}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, kind, default in (("claims", int, 10_000), ("seconds", float, 0.3), ("seed", int, 0), ("jobs", int, 2)):
        parser.add_argument(f"--{option}", type=kind, default=default)
    parser.add_argument("--list", action="store_true", help="print the undecided claims too")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=tuple(FAMILIES))
    options, tally = parser.parse_args(), Counter()
    configure_interpreter()
    with Pool(options.jobs) as pool:
        groups = pool.imap(
            partial(examine, options.seconds, families=options.families), islice(count(options.seed), options.claims)
        )
        for name, entry, right, accepted in islice((claim for group in groups for claim in group), options.claims):
            outcome = "wrong" if is_wrong(right, accepted) else "right" if accepted else "undecided"
            tally.update([(name, outcome), ("all", outcome)])
            if outcome == "wrong" or (options.list and outcome == "undecided"):
                print(f"{sorted(accepted)} for {right}: {entry}", file=sys.stderr, flush=True)
    print("| family | right | undecided | wrong |\n| --- | --- | --- | --- |")
    for name in (*options.families, "all"):
        print(f"| {name} | {tally[name, 'right']} | {tally[name, 'undecided']} | {tally[name, 'wrong']} |")
    return 1 if tally["all", "wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
