"""Many points of a `Space` at once, in floats: drawing them, realising them, and moving them downhill."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from symbolic.language.evaluator import Frame, Program
from symbolic.language.matrices import entrywise
from symbolic.language.sorts import COMPLEX
from symbolic.language.tree import Expr, Var
from symbolic.language.truth import ANYTHING, EITHER, HOLDS, CannotTell, Undefined
from symbolic.language.values import Value
from verify.numeric.floats import Array, Floats, constant, drift, plain
from verify.numeric.space import Axis, Draw, Position, Space, U

_LARGEST_MATRIX = 7
_SIMPLE_FRACTIONS = np.array([0.5, 0.5, 0.25, 0.75, 0.1, 0.2, 0.4])
_SIMPLE_SIZES = np.array([1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 0.5, 0.5, 0.25, 10])


@dataclass(frozen=True, slots=True)
class Reach:
    """How far points go: u spans 10^±decades, and an integer that sets a loop's length goes up to `horizon`.

    Unless `far`, most points stay much closer in. With `thrifty`, the horizon also bounds the powers of a matrix.
    """

    decades: float
    horizon: int
    far: bool = False
    thrifty: bool = False


REGULAR, FAR, THRIFTY = Reach(12, 64), Reach(120, 64, far=True), Reach(3, 8, thrifty=True)


@dataclass(frozen=True, slots=True)
class Positions:
    """A row for each axis and a column for each point."""

    choices: Array
    us: Array

    def __len__(self) -> int:
        return int(self.us.shape[1])

    def __getitem__(self, columns: Array | slice) -> "Positions":
        return Positions(self.choices[:, columns], self.us[:, columns])

    def __add__(self, other: "Positions") -> "Positions":
        return Positions(np.hstack([self.choices, other.choices]), np.hstack([self.us, other.us]))

    def firsts(self) -> Array:
        """The columns that no earlier one equals."""
        table = np.vstack([self.choices, self.us])
        order = np.lexsort(table) if len(table) else np.arange(len(self))
        repeated = np.zeros(len(self), bool)
        repeated[order[1:]] = (table[:, order[1:]] == table[:, order[:-1]]).all(axis=0)
        return np.flatnonzero(~repeated)

    def distinct(self) -> "Positions":
        return self[self.firsts()]

    def each(self) -> list[Position]:
        columns = zip(self.choices.T.tolist(), self.us.T.tolist(), strict=True)
        return [tuple(zip(choices, us, strict=True)) for choices, us in columns]


def draw(space: Space, count: int, reach: Reach, rng: np.random.Generator) -> Positions:
    """Each point has a spread of its own, so that some are moderate in all variables and some extreme in several."""
    choices, us = np.zeros((len(space.axes), count), int), np.zeros((len(space.axes), count))
    spreads = [reach.decades / 3, reach.decades] if reach.far else [0, 0.7, 0.7, 1.5, 3, reach.decades]
    spread = rng.choice(spreads, count)
    for i, axis in enumerate(space.axes):
        weights = np.cumsum([p.weight for p in axis.placements])
        choices[i] = np.searchsorted(weights, rng.random(count) * weights[-1])
        even = [j for j, p in enumerate(axis.placements) if p.draw != "nudge"]
        choices[i] = np.where(spread == 0, rng.choice(even, count), choices[i])
        own = np.where((rng.random(count) < (0.7 if len(space.axes) > 1 else 1)) | (spread == 0), spread, 0.7)
        kinds = np.array([p.draw for p in axis.placements])
        for kind in dict.fromkeys(p.draw for p in axis.placements):
            here = (kinds == kind)[choices[i]]
            us[i, here] = numbers_for(kind, own[here], largest_count(space, axis.variable, reach), rng)
    return Positions(choices, shortened(us))


def shortened(us: Array, digits: int = 5) -> Array:
    """Rounded to a few decimal digits, as far as floats can do that exactly."""
    power = digits - 1 - np.floor(np.log10(np.where(us == 0, 1, np.abs(us))))
    up, down = 10.0 ** np.clip(power, 0, 300), 10.0 ** np.maximum(-power, 0)
    result: Array = np.round(us * up / down) * down / up
    return result


def largest_count(space: Space, x: Var, reach: Reach) -> float:
    if x in space.looping or (reach.thrifty and x in space.exponents):
        return _LARGEST_MATRIX if x in space.sizing else reach.horizon
    return 10 ** (6 + reach.decades / 6) if x in space.exponents else np.inf


def numbers_for(kind: Draw, spread: Array, largest: float, rng: np.random.Generator) -> Array:
    """A spread of 0 asks for simple numbers."""
    n, r = len(spread), rng.random(len(spread))
    match kind:
        case "fraction":
            varied = np.where(spread <= 1, np.clip(r, 1e-4, 0.9999), 0.5 * 10 ** (-spread * r))
            return np.where(spread == 0, rng.choice(_SIMPLE_FRACTIONS, n), varied)
        case "size":
            return np.where(spread == 0, rng.choice(_SIMPLE_SIZES, n), 10 ** (spread * (2 * r - 1)))
        case "count":
            varied = np.minimum(10 ** (0.6 + spread), largest + 1) ** r
            evenly = (spread > 3) & (largest <= 1e5)
            return np.where(spread == 0, 5 * r, np.where(evenly, min(largest + 1, 1e5) * r, varied)) // 1
        case "nudge":
            sizes = np.where(spread == 0, 0.5, 10 ** (-np.maximum(spread, 1.5) * r))
            return np.where(rng.random(n) < 0.5, sizes, -sizes)
    return np.zeros(n)


def moved(space: Space, positions: Positions, steps: Array, reach: Reach, rng: np.random.Generator) -> Positions:
    """Each u changed by a random factor of about exp(step), and now and then an axis drawn afresh."""
    shape = positions.us.shape
    us = positions.us * np.exp(steps * rng.standard_normal(shape) * (rng.random(shape) < 0.4 + 1 / max(1, shape[0])))
    for i, axis in enumerate(space.axes):
        kinds = np.array([p.draw for p in axis.placements])
        whole = np.clip(
            np.round(us[i] + rng.uniform(-0.8, 0.8, shape[1])), 0, largest_count(space, axis.variable, reach)
        )
        us[i] = np.where((kinds == "count")[positions.choices[i]], whole, us[i])
        us[i] = np.where((kinds == "fraction")[positions.choices[i]] & (us[i] >= 1), positions.us[i], us[i])
    size = np.abs(us)
    us = np.where((size > 10.0**reach.decades) | (size < 10.0**-reach.decades) & (size > 0), positions.us, us)
    fresh, afresh = draw(space, shape[1], reach, rng), rng.random(shape) < 0.15 / max(1, shape[0])
    return Positions(np.where(afresh, fresh.choices, positions.choices), np.where(afresh, fresh.us, shortened(us, 12)))


class Cloud:
    """Points with their values in `frame`. Use inside `with numbers.watching()`.

    `inside` marks those that clearly satisfy the hypotheses. `plausible` adds those where one is too close to call, and
    passes over a hypothesis that floats cannot evaluate at all. `possible` leaves out only those that clearly fail one.
    """

    def __init__(self, space: Space, program: Program, positions: Positions) -> None:
        self.frame, self.positions = program.frame(), positions
        for axis, choices, us in zip(space.axes, positions.choices, positions.us, strict=True):
            self.frame.assign(U, us[None, :])
            self.frame.assign(axis.variable, self._realise(axis, choices))
            if axis.equation:
                _newton(self.frame, axis.variable, axis.equation)
        self.inside, self.plausible, self.possible = np.ones((3, len(positions)), bool)
        solved = {axis.solves for axis in space.axes}
        for h in space.hypotheses:
            truth = self.truths(h)
            near = truth == EITHER
            self.possible &= truth & HOLDS > 0
            self.inside &= (truth == HOLDS) | (near & (h in solved))
            self.plausible &= (truth == HOLDS) | (near & (h.op not in ("lt", "ne"))) | (truth == ANYTHING).all()

    def truths(self, statement: Expr) -> Array:
        return self.spread(self.frame.value(statement))

    def values(self, expr: Expr) -> Array:
        return self.spread(plain(number_or_nan(self.frame, expr)))

    def spread(self, value: Value) -> Array:
        """One entry for each point."""
        return np.broadcast_to(value, (1, len(self.positions))).reshape(-1)

    def _realise(self, axis: Axis, choices: Array) -> Value:
        options = [(choices == i, number_or_nan(self.frame, p.formula)) for i, p in enumerate(axis.placements)]
        if not axis.variable.sort.sequence:
            return _merge(options)
        return lambda n: _merge([(here, sequence(n)) for here, sequence in options])


def number_or_nan(frame: Frame, expr: Expr) -> Value:
    try:
        return frame.value(expr)
    except (Undefined, CannotTell):
        return constant(np.nan)


def _merge(options: list[tuple[Array, Value]]) -> Value:
    """At each point, the option that is marked there."""
    result = options[0][1]
    for here, value in options[1:]:
        if isinstance(value, tuple):
            result = entrywise(lambda new, old, here=here: np.where(here, new, old), value, result)
        else:
            result = np.where(here, value, result)
    return result


def _newton(frame: Frame, x: Var, g: Expr) -> None:
    """Move x to a root of g, or to nan."""
    z = frame.value(x) * (1 + 0.01j if x.sort == COMPLEX else 1)  # a real start would never leave the real line
    for _ in range(30):
        h = 1e-6 * (np.abs(plain(z)) + 1e-6)
        frame.assign(x, z + h)
        ahead = plain(number_or_nan(frame, g))
        frame.assign(x, z)
        here = number_or_nan(frame, g)
        step = here * h / (ahead - plain(here))
        z = z - step / np.maximum(1, np.abs(step) / (1 + np.abs(z)))
        if not (np.abs(step) > 1e-14 * np.abs(z) + drift(z)).any():
            break
    settled = np.abs(plain(step)) <= 1e-12 * np.abs(plain(z)) + drift(z)
    frame.assign(x, np.where(settled, z, np.nan))


def descend(
    space: Space,
    starts: Positions,
    height: Callable[[Positions], Array],
    reach: Reach,
    rng: np.random.Generator,
    rounds: int,
    tries: int = 24,
) -> tuple[Positions, Array]:
    """A random local search from each start, with steps that follow its last success. `height` is never nan."""
    best, steps, columns = starts, np.full(len(starts), 0.5), np.arange(len(starts))
    heights = np.full(len(starts), np.inf)
    for _ in range(rounds):
        sizes = np.minimum(2, np.tile(steps, tries) * 10 ** rng.uniform(-1, 0.6, tries * len(best)))
        trials = best + moved(space, best[np.tile(columns, tries)], sizes, reach, rng)
        found = height(trials)
        winners = found.reshape(tries + 1, -1).argmin(axis=0) * len(best) + columns
        best, heights, steps = trials[winners], found[winners], np.concatenate([steps / 4, sizes])[winners]
    return best, heights


def program_for(space: Space, numbers: Floats, *exprs: Expr) -> Program:
    return Program(numbers, *space.formulas, *space.hypotheses, *exprs)
