"""The classes of functions and operators, one row each. Their inequalities are written in the claim language.

An inequality is about two points `x` and `y`. `gx` is a gradient or subgradient of `f` at x, or a value of the operator
there; likewise `gy`. `verify.kernel.classes` instantiates them, and nothing else unpacks a class's parameters.

References: Taylor, Hendrickx and Glineur, Mathematical Programming 161 (2017) and SIAM Journal on Optimization 27
(2017), for functions; Ryu, Taylor, Bergeling and Giselsson, SIAM Journal on Optimization 30 (2020), for operators.

Trusted: the kernel takes each inequality as true of each member.
"""

from dataclasses import dataclass, replace
from functools import partial

from symbolic.language.sorts import FUNCTION, OPERATOR, Sort


@dataclass(frozen=True, slots=True)
class Class:
    """
    parameters    the operands of the domain, of which the first `implied` are 0 and are not typed
    admissible    comparisons of a parameter with 0 or with another. Values that break one lie outside the claim
    laws          the sharpest inequalities, which a semidefinite program needs
    corollaries   the forms that proofs quote. They add to the laws only where the parameters are degenerate
    curvature     the parameters m and L, perhaps negated, for which f − m‖·‖²/2 and L‖·‖²/2 − f are convex
    steepest      the parameter that bounds the length of each subgradient
    interpolates  finitely many samples that meet all of these belong to some member
    shaped        a formula can be tested (see `verify.kernel.members.conditions`): a function by the flags and bounds
                  alone, and an operator by laws that are quadratic forms, concave in gx − gy
    single        each point has exactly one gradient, or one value of the operator
    finite        no member takes the value oo
    convex        each member is convex, or is maximal monotone
    quadratic     each member is a quadratic
    lipschitz     each member is an operator with some Lipschitz constant
    averages      the mean of finitely many members is one
    attained      each member has a minimiser
    """

    name: str
    sort: Sort
    parameters: tuple[str, ...] = ()
    admissible: tuple[str, ...] = ()
    laws: tuple[str, ...] = ()
    corollaries: tuple[str, ...] = ()
    curvature: tuple[str, str] = ("", "")
    steepest: str = ""
    interpolates: bool = False
    shaped: bool = False
    single: bool = False
    finite: bool = True
    convex: bool = False
    quadratic: bool = False
    lipschitz: bool = False
    averages: bool = False
    attained: bool = False
    implied: int = 0
    latex: str = ""

    @property
    def typed(self) -> str:
        return self.name.removeprefix(UNATTAINED)

    @property
    def form(self) -> str:
        shown = ", ".join(self.parameters[self.implied :])
        return f"{self.typed}({shown})" if shown else self.typed


UNATTAINED = "any_"
"""Marks the twin of a class whose members have a minimiser: the same class without that promise."""

_textbook = partial(Class, interpolates=True, shaped=True)
_GAP = "f(x) - f(y) - dot(gy, x - y)"
_CONVEX, _STRONGLY_CONVEX = f"0 <= {_GAP}", f"m/2*norm(x - y)^2 <= {_GAP}"
_DESCENT, _LIPSCHITZ = f"{_GAP} <= L/2*norm(x - y)^2", "norm(gx - gy)^2 <= L^2*norm(x - y)^2"
_MONOTONE = "0 <= dot(gx - gy, x - y)"

_CURVED = _textbook(
    "smooth_strongly_convex",
    FUNCTION,
    ("m", "L"),
    ("0 <= m", "m <= L", "0 < L"),
    laws=(f"norm(gx - gy - m*(x - y))^2/2 <= (L - m)*({_GAP} - m/2*norm(x - y)^2)",),
    corollaries=(_STRONGLY_CONVEX, _DESCENT, _LIPSCHITZ),
    curvature=("m", "L"),
    single=True,
    convex=True,
    attained=True,
    latex=r"\mathcal{F}",
)
_WITH_MINIMISER = (
    _CURVED,
    replace(
        _CURVED,
        name="smooth_convex",
        laws=(f"norm(gx - gy)^2/2 <= L*({_GAP})",),
        corollaries=(_CONVEX, _DESCENT, _LIPSCHITZ),
        implied=1,
    ),
    replace(
        _CURVED,
        name="quadratic",
        corollaries=(*_CURVED.corollaries, "f(x) - f(y) == dot(gx + gy, x - y)/2"),
        interpolates=False,
        quadratic=True,
        latex=r"\mathcal{Q}",
    ),
)

_ROWS = (
    *_WITH_MINIMISER,
    *(replace(row, name=UNATTAINED + row.name, attained=False, averages=True) for row in _WITH_MINIMISER),
    _textbook("differentiable", FUNCTION, interpolates=False, single=True, averages=True),
    _textbook(
        "smooth",
        FUNCTION,
        ("L",),
        ("0 <= L",),
        laws=("norm(gx - gy)^2/4 <= L*(f(x) - f(y) - dot(gx + gy, x - y)/2 + L/4*norm(x - y)^2)",),
        corollaries=(_DESCENT, f"-L/2*norm(x - y)^2 <= {_GAP}", _LIPSCHITZ),
        curvature=("-L", "L"),
        single=True,
        averages=True,
    ),
    _textbook("convex", FUNCTION, laws=(_CONVEX,), finite=False, convex=True),
    _textbook(
        "strongly_convex",
        FUNCTION,
        ("m",),
        ("0 <= m",),
        laws=(_STRONGLY_CONVEX,),
        curvature=("m", ""),
        finite=False,
        convex=True,
    ),
    _textbook(
        "lipschitz_convex",
        FUNCTION,
        ("G",),
        ("0 <= G",),
        laws=(_CONVEX, "norm(gx)^2 <= G^2"),
        corollaries=("f(x) - f(y) <= G*norm(x - y)",),
        steepest="G",
        averages=True,
        convex=True,
    ),
    _textbook("monotone", OPERATOR, laws=(_MONOTONE,), convex=True),
    _textbook(
        "strongly_monotone", OPERATOR, ("m",), ("0 <= m",), ("m*norm(x - y)^2 <= dot(gx - gy, x - y)",), convex=True
    ),
    _textbook("lipschitz", OPERATOR, ("L",), ("0 <= L",), (_LIPSCHITZ,), single=True, lipschitz=True, averages=True),
    _textbook(
        "nonexpansive", OPERATOR, laws=("norm(gx - gy)^2 <= norm(x - y)^2",), single=True, lipschitz=True, averages=True
    ),
    _textbook(
        "cocoercive",
        OPERATOR,
        ("beta",),
        ("0 < beta",),
        laws=("beta*norm(gx - gy)^2 <= dot(gx - gy, x - y)",),
        corollaries=(_MONOTONE,),
        single=True,
        lipschitz=True,
        averages=True,
        convex=True,
    ),
)
CLASSES = {row.name: row for row in _ROWS}
