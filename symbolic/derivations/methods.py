"""Methods by name, as a user would type them. The condition number is kappa, with m = 1 and L = kappa."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

KAPPA_FOR_NUMBERS = "100"
_MOMENTUM = "x[k] + beta*(x[k] - x[k-1])"


@dataclass(frozen=True, slots=True)
class Method:
    """An update rule as the lines of a `run`, and its parameters as the lines of a `let`.

    A name that the rule uses and no definition gives is a free parameter.
    """

    run: Sequence[str]
    let: Sequence[str] = ()
    name: str = "method"
    title: str = "The method"

    def __post_init__(self) -> None:
        object.__setattr__(self, "run", _lines(self.run))
        object.__setattr__(self, "let", _lines(self.let))


def _lines(lines: Sequence[str]) -> tuple[str, ...]:
    """A single string is one line."""
    return (lines,) if isinstance(lines, str) else tuple(lines)


class MethodError(ValueError):
    """The rule cannot be analysed. The message is written for the user."""


METHODS = {
    method.name: method
    for method in (
        Method(("x[k+1] = x[k] - alpha*grad(f, x[k])",), ("alpha = 2/(L + m)",), "gradient", "Gradient descent"),
        Method(
            (f"x[k+1] = {_MOMENTUM} - alpha*grad(f, x[k])",),
            ("alpha = 4/(sqrt(L) + sqrt(m))^2", "beta = (sqrt(kappa) - 1)^2/(sqrt(kappa) + 1)^2"),
            "polyak",
            "Polyak's heavy ball",
        ),
        Method(
            (f"y[k] = {_MOMENTUM}", "x[k+1] = y[k] - alpha*grad(f, y[k])"),
            ("alpha = 4/(3*L + m)", "beta = (sqrt(3*kappa + 1) - 2)/(sqrt(3*kappa + 1) + 2)"),
            "nesterov",
            "Nesterov's method",
        ),
        # Van Scoy, Freeman and Lynch, IEEE Control Systems Letters 2(1), 2018. Here x is their internal sequence ξ.
        Method(
            ("y[k] = x[k] + gamma*(x[k] - x[k-1])", f"x[k+1] = {_MOMENTUM} - alpha*grad(f, y[k])"),
            ("r = 1 - 1/sqrt(kappa)", "alpha = (1 + r)/L", "beta = r^2/(2 - r)", "gamma = r^2/((1 + r)*(2 - r))"),
            "triple-momentum",
            "Triple momentum",
        ),
    )
}


def named(name: str, let: Sequence[str] = ()) -> Method:
    """A method of the table; a line of `let` replaces the parameter that it defines."""
    if name not in METHODS:
        raise MethodError(f"no method is called `{name}`: choose {', '.join(METHODS)}, or give an update rule")
    usual, own = (
        {line.partition("=")[0].strip(): line for line in lines} for lines in (METHODS[name].let, _lines(let))
    )
    helpers = [line for key, line in own.items() if key not in usual]
    return replace(METHODS[name], let=(*helpers, *(own.get(key, line) for key, line in usual.items())))
