"""The time that a search has. It is processor time, so that a busy machine changes no verdict."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from time import process_time

LEAST_SECONDS, MOST_SHARE = 0.5, 0.85
FIRST_ROUND_SECONDS, GROWTH = 6.0, 4


@dataclass
class Budget:
    """`quick` says that only the quick tactics run. `overruns` counts the limits that may have cut something short."""

    deadline: float
    quick: bool = False
    end: float = inf
    refunded: float = 0
    overruns: int = 0

    @property
    def clock(self) -> float:
        """What deadlines are measured on: processor time, less what went into goals that are now closed."""
        return process_time() - self.refunded

    @property
    def seconds_left(self) -> float:
        return min(self.deadline + self.refunded, self.end) - process_time()

    def portion(self, share: float) -> float:
        """Shares of shares soon leave too little for anything, so a deep goal's tactics get more than theirs."""
        left = self.seconds_left
        return max(share * left, min(LEAST_SECONDS, MOST_SHARE * left))

    def rounds(self) -> Iterator[tuple[float, bool]]:
        """The length of each round, and whether it is the last. Only the last depends on the time there is."""
        seconds = FIRST_ROUND_SECONDS
        while self.seconds_left > 2 * seconds:
            yield seconds, False
            seconds *= GROWTH
        yield self.seconds_left, True

    @contextmanager
    def limited(self, seconds: float, *, quick: bool = False) -> Iterator[None]:
        before, start = (self.deadline, self.quick), self.clock
        self.deadline, self.quick = min(self.deadline, start + seconds), self.quick or quick
        try:
            yield
        finally:
            # Some methods turn the time left into a bound on their work, and so give up before the deadline.
            self.overruns += self.seconds_left < (self.deadline - start) / 2
            self.deadline, self.quick = before

    @contextmanager
    def glancing(self, seconds: float, *, quick: bool = True) -> Iterator[None]:
        """A limit that a longer search would not raise: to reach it is to fail, and not to run out."""
        overruns, has_them = self.overruns, seconds <= self.seconds_left
        try:
            with self.limited(seconds, quick=quick):
                yield
        finally:
            if has_them and quick and seconds <= LEAST_SECONDS:
                self.overruns = overruns

    @contextmanager
    def refunding(self) -> Iterator[None]:
        """Within this, only failures count against a tactic's share: one that keeps closing subgoals may go on.

        The whole still ends at the present deadline.
        """
        before = self.end, self.refunded
        self.end = process_time() + self.seconds_left
        try:
            yield
        finally:
            self.end, self.refunded = before

    def refund(self, since: float) -> None:
        if self.end < inf:
            self.refunded += self.clock - since
