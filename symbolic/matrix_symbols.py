"""SymPy's matrix expressions and its predicates on them, as formulas of the claim language.

Each is a formula in the operands `a`, `b`, …, which `symbolic.bridge` fills in. A `MatrixSymbol` is taken to be real.
"""

from functools import reduce
from typing import Any

import sympy
from sympy import Q

_PREDICATES = {
    Q.positive_definite: "pd(a)",
    Q.symmetric: "a == transpose(a)",
    Q.invertible: "det(a) != 0",
    Q.singular: "det(a) == 0",
    Q.normal: "transpose(conj(a))*a == a*transpose(conj(a))",
    Q.orthogonal: "transpose(a)*a == eye(b) and a*transpose(a) == eye(c)",
    Q.fullrank: "rank(a) == b or rank(a) == c",
}
_OPERATIONS = {
    sympy.Transpose: "transpose(a)",
    sympy.Adjoint: "transpose(conj(a))",
    sympy.Inverse: "inv(a)",
    sympy.Trace: "trace(a)",
    sympy.Determinant: "det(a)",
    sympy.Identity: "eye(a)",
    sympy.ZeroMatrix: "zeros(a, b)",
    sympy.OneMatrix: "ones(a)*transpose(ones(b))",
    sympy.MatPow: "a^b",
}


def formula_of(value: Any) -> tuple[str, tuple[Any, ...]] | None:
    """With its operands; None if the value is no such expression or predicate."""
    args = value.args
    if isinstance(value, sympy.AppliedPredicate):
        if value.function not in _PREDICATES or not isinstance(A := value.arguments[0], sympy.MatrixExpr):
            return None
        text = _PREDICATES[value.function]
        if value.function == Q.orthogonal and A.rows != A.cols:
            return None
        return text, (A, A.cols, A.rows)
    if isinstance(value, sympy.matrices.expressions.matexpr.MatrixElement):
        return ("a", args) if value.parent.shape == (1, 1) else ("a[b, c]", (value.parent, value.i + 1, value.j + 1))
    if type(value) is sympy.MatPow and args[1] == sympy.S.Half:
        return "sqrtm(a)", args
    if isinstance(value, sympy.MatAdd | sympy.MatMul | sympy.KroneckerProduct):
        step = (
            "kron({}, {})" if isinstance(value, sympy.KroneckerProduct) else "{} + {}" if value.is_MatAdd else "{}*{}"
        )
        return reduce(step.format, operand_names(len(args))), args
    if isinstance(value, sympy.BlockMatrix):
        rows = value.blocks.tolist()
        names = iter(operand_names(len(rows) * len(rows[0])))
        text = ", ".join(f"[{', '.join(next(names) for _ in row)}]" for row in rows)
        return f"[{text}]", tuple(block for row in rows for block in row)
    return (_OPERATIONS[type(value)], args) if type(value) in _OPERATIONS else None


def operand_names(count: int) -> list[str]:
    return [*"abc", *(f"a{i}" for i in range(3, count))][:count]


def sizes_in(values: list[Any]) -> set[Any]:
    """The symbols that are a whole size of some matrix."""
    matrices = (M for value in values for M in value.atoms(sympy.MatrixExpr))
    return {size for M in matrices for size in M.shape if isinstance(size, sympy.Symbol)}
