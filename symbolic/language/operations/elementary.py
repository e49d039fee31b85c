"""Functions of one number. `csqrt` and `clog` are the principal branches.

Reference for the derivatives: DLMF 4.7, 4.13, 4.20, 4.24, 4.34, 4.38 and 7.10.
"""

from functools import partial

from symbolic.language.operations.row import STRUCTURAL, TOTAL, Operation, Row, on_numbers, takes
from symbolic.language.sorts import COMPLEX, INT, REAL, widest

_row = partial(Operation, arity=(1, 1), is_reserved=True)
_real, _whole = takes(REAL, gives=REAL), takes(REAL, gives=INT)
_meromorphic = on_numbers(1, partial(widest, REAL))
_CLOSED, _OPEN = "-1 <= a and a <= 1", "-1 < a and a < 1"

ROWS: tuple[Row, ...] = (
    _row("sqrt", _real, "0 <= a", slope="1/(2*sqrt(a))", smooth="0 < a", continuous=TOTAL),
    _row("log", _real, "0 < a", slope="1/a", latex=r"\log"),
    _row("exp", _meromorphic, TOTAL, slope="exp(a)", latex=r"\exp"),
    _row("sin", _meromorphic, TOTAL, slope="cos(a)", latex=r"\sin"),
    _row("cos", _meromorphic, TOTAL, slope="-sin(a)", latex=r"\cos"),
    _row("tan", _meromorphic, "cos(a) != 0", slope="1 + tan(a)^2", latex=r"\tan"),
    _row("sinh", _meromorphic, TOTAL, slope="cosh(a)", latex=r"\sinh"),
    _row("cosh", _meromorphic, TOTAL, slope="sinh(a)", latex=r"\cosh"),
    _row("tanh", _meromorphic, STRUCTURAL, slope="1 - tanh(a)^2", smooth=TOTAL, continuous=TOTAL, latex=r"\tanh"),
    _row("asin", _real, _CLOSED, slope="1/sqrt(1 - a^2)", smooth=_OPEN, latex=r"\arcsin"),
    _row("acos", _real, _CLOSED, slope="-1/sqrt(1 - a^2)", smooth=_OPEN, latex=r"\arccos"),
    _row("atan", _real, TOTAL, slope="1/(1 + a^2)", latex=r"\arctan"),
    _row("asinh", _real, TOTAL, slope="1/sqrt(1 + a^2)", latex=r"\operatorname{arsinh}"),
    _row("acosh", _real, "1 <= a", slope="1/sqrt(a^2 - 1)", smooth="1 < a", latex=r"\operatorname{arcosh}"),
    _row("atanh", _real, _OPEN, slope="1/(1 - a^2)", latex=r"\operatorname{artanh}"),
    _row("erf", _real, TOTAL, slope="2/sqrt(pi)*exp(-a^2)"),
    _row("lambertw", _real, "-1/e <= a", slope="1/(a + exp(lambertw(a)))", smooth="-1/e < a", latex="W_{0}"),
    _row("abs", on_numbers(1, lambda a: INT if a == INT else REAL), TOTAL, slope="a/abs(a)", smooth="a != 0"),
    _row("sign", _whole, TOTAL, slope="0", smooth="a != 0", continuous="a != 0"),
    _row("floor", _whole, TOTAL, slope="0", smooth="a != floor(a)", continuous="a != floor(a)"),
    _row("ceil", _whole, TOTAL, slope="0", smooth="a != ceil(a)", continuous="a != ceil(a)"),
    _row("factorial", _whole, STRUCTURAL),
    _row("binomial", takes(REAL, REAL, gives=INT), STRUCTURAL, arity=(2, 2)),
    _row("csqrt", takes(COMPLEX, gives=COMPLEX), TOTAL, arity=None),
    _row("clog", takes(COMPLEX, gives=COMPLEX), "a != 0", arity=None),
)
