"""Sharing the time among methods of which any may be the quick one."""

from collections.abc import Iterable
from time import process_time

from verify.search.core.attempt import BRIEF_SECONDS, Attempt, Prover

FIRST_SHARE, LEAST_SECONDS_FOR_TWO_TURNS = 0.1, 1.5


def in_turn(at: Attempt, methods: Iterable[tuple[Prover, float]]) -> None:
    """Each method has a short try, and those that ran out then have their shares of what is left."""
    search, unfinished = at.search, list[tuple[Prover, float]]()
    is_brief = search.seconds_left > LEAST_SECONDS_FOR_TWO_TURNS
    for turn, most in ((methods, FIRST_SHARE if is_brief else 1), (unfinished, 1)):
        for prover, share in turn:
            at.check_time()
            start, overruns = process_time(), search.overruns
            closed = at.tries(prover, min(share, most))
            if search.trace and (seconds := process_time() - start) > BRIEF_SECONDS:
                name = getattr(prover, "func", prover).__name__
                search.trace(f"{'  ' * len(search.active)} {name} {'closed' if closed else 'failed'} {seconds:.2f}s")
            if closed:
                return
            if share > most and search.overruns > overruns:
                unfinished.append((prover, share))
