"""The lines of the schedule: a tactic with the conditions under which it is tried, or a section of such lines."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verify.search.core.attempt import Attempt


@dataclass(frozen=True)
class Tactic:
    """on        it is tried only on goals in which one of these operations occurs
    share     the part of the time left that it may use
    quick     it is cheap enough for guesses and side conditions (`Attempt.shows`)
    lossless  its subgoals are equivalent to the goal, so it has all the time, and they stand in for the goal
    """

    run: Callable[[Attempt], object]
    on: Collection[str] = ()
    share: float = 0.6
    quick: bool = False
    lossless: bool = False

    @cached_property
    def name(self) -> str:
        return f"{self.run.__module__.removeprefix('verify.search.')}.{self.run.__name__}"


class Section:
    """Lines that apply only `when` the goal is of some kind, and that together may use a share of the time left."""

    def __init__(
        self,
        title: str,
        *lines: Tactic | Section,
        on: Collection[str] = (),
        when: Callable[[Attempt], bool] = lambda at: True,
        share: float = 1,
    ) -> None:
        self.title, self.lines, self.on, self.when, self.share = title, lines, on, when, share
        self.quick_lines = tuple(line for line in lines if line.quick)
        self.quick: bool = bool(self.quick_lines)

    def tactics(self) -> Iterator[Tactic]:
        for line in self.lines:
            yield from [line] if isinstance(line, Tactic) else line.tactics()
