"""One claim's processor time, spent on calls in workers."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from verify.engine.workers import Call, Failure, Task

T = TypeVar("T")
GRACE = 0.6
"""Seconds past its own deadline in which a call may still hand in what it has, before it is killed."""


@dataclass
class Budget:
    seconds: float
    debug: bool = False
    spent: float = 0.0
    faults: list[str] = field(default_factory=list)

    @property
    def left(self) -> float:
        return max(0.0, self.seconds - self.spent)

    def call(self, name: str, function: Callable[[], T], seconds: float) -> Task[T | Failure]:
        """The function's value, or a failure whose reason starts with `name`."""
        outcome: T | Failure
        outcome, taken = yield Call(function, seconds + GRACE)
        self.spent += taken
        if isinstance(outcome, Failure):
            outcome = Failure(f"{name} {outcome.reason}", outcome.details)
            if outcome.details:
                self.faults.append(outcome.reason)
        if self.debug:
            ending = f": {outcome.reason}\n{outcome.details}" if isinstance(outcome, Failure) else ""
            print(f"[{name}: {taken:.2f} s of {seconds:.2f} s]{ending}", file=sys.stderr)
        return outcome
