"""What a user may choose about a run, and the defaults. `--help` reads this, so it imports no library."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from symbolic.language.tree import Expr

DIGITS, POINTS, SECONDS, MEMORY_MB = 50, 2000, 10.0, 2048
MAX_DIGITS, MAX_POINTS, MAX_SECONDS = 10_000, 10**9, 10**7


@dataclass(frozen=True, slots=True)
class Settings:
    """`timeout` is processor time for one claim. With None it is `SECONDS`, and a larger grid gets the time it needs.

    `full_grid` asks for the whole grid even beside a proof, as does any choice of the points. `reviews` asks
    which proof steps were needed.
    """

    digits: int = DIGITS
    points: int = POINTS
    grid: Mapping[str, tuple[Expr, ...]] = field(default_factory=dict)
    grid_only: bool = False
    timeout: float | None = None
    full_grid: bool = False
    debug: bool = False
    reviews: bool = False

    @property
    def wants_full_grid(self) -> bool:
        return self.full_grid or self.grid_only or bool(self.grid) or self.points != POINTS

    def __post_init__(self) -> None:
        for name, value, most in (("digits", self.digits, MAX_DIGITS), ("points", self.points, MAX_POINTS)):
            if not (isinstance(value, int) and 1 <= value <= most):
                raise ValueError(f"{name} must be a whole number from 1 to {most:,}, not {value}")
        if self.timeout is not None and not 0 < self.timeout <= MAX_SECONDS:
            raise ValueError(f"timeout must be more than 0 and at most {MAX_SECONDS:,} seconds, not {self.timeout}")


def configure_interpreter() -> None:
    """For the command's own process and for workers; call it before NumPy is imported."""
    # The threads of a linear algebra library would spin, and their time would be charged to the claim.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[name] = "1"
    gc.set_threshold(50_000)  # trees and proofs are many small objects with few cycles
    sys.setrecursionlimit(10_000)
    sys.set_int_max_str_digits(200_000)
