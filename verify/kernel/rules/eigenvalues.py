"""Statements about the functions of one symmetric matrix, from the same statements about each of its eigenvalues.

Let A = Σ λᵢ·vᵢvᵢᵀ, with orthonormal vᵢ. What is made from A by sums, products, inverses, roots and exponentials is
Σ f(λᵢ)·vᵢvᵢᵀ, for the same function f. A matrix of p × q such blocks is Σ F(λᵢ) ⊗ vᵢvᵢᵀ, and so is block diagonal in
another orthonormal basis, with the p × q matrices F(λᵢ) as its blocks. A number stays what it is, even if it is
computed from A.

Reference: Horn and Johnson, Matrix Analysis, 2nd edition, Theorem 4.1.5; Topics in Matrix Analysis, 4.2 and 6.2.
"""

from symbolic.language.build import call, eq, le, lt, ne
from symbolic.language.sizes import dimensions, same
from symbolic.language.sorts import INT, REAL, SortError
from symbolic.language.tree import ONE, ZERO, App, Expr, Var
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule

MOST_BLOCKS = 8


@rule
def each_eigenvalue(goal: Goal, A: Expr, eigenvalue: Var) -> Subgoals:
    """A statement that `Diagonal` can read holds of the matrices if it holds at each eigenvalue of A.

    So does a comparison of two sums over the eigenvalues, such as traces, that holds term by term.
    """
    goal.must_lack(eigenvalue)
    require(eigenvalue.sort == REAL and eigenvalue not in A.free, "the eigenvalue is not new")
    reader = Diagonal(A, eigenvalue)
    conclusion, known = reader.sufficient(goal.conclusion), [reader.is_eigenvalue]
    for hypothesis in goal.hypotheses:
        try:
            statement = (other := Diagonal(A, eigenvalue)).statement(hypothesis)
        except (Rejected, SortError):
            continue
        if all(goal.evident(condition) or condition in reader.conditions for condition in other.conditions):
            known.append(statement)
    return *goal.needs(*reader.conditions), goal.assuming(*known).showing(conclusion)


@rule
def one_eigenvalue(goal: Goal, A: Expr, eigenvalue: Expr, statement: Expr) -> Subgoals:
    """A statement that `Diagonal` can read, and that holds of the matrices, holds at any eigenvalue of A."""
    reader = Diagonal(A, eigenvalue)
    there = reader.statement(statement)
    return *goal.needs(*reader.conditions, reader.is_eigenvalue, statement), goal.assuming(there)


class Diagonal:
    """What it gives is right wherever its `conditions` hold."""

    def __init__(self, A: Expr, eigenvalue: Expr) -> None:
        require(A.sort.is_matrix and A.sort.kind == "real" and eigenvalue.sort.is_real, "the matrix is not real")
        self.A, self.eigenvalue, self.order = A, eigenvalue, dimensions(A).rows
        require(same(self.order, dimensions(A).columns), "the matrix is not square")
        self.conditions = [eq(A, call("transpose", A))]
        self.is_eigenvalue = eq(call("det", A - eigenvalue * call("eye", self.order)), 0)
        self.block(A)

    def sufficient(self, statement: Expr) -> Expr:
        sides = statement.args
        if statement.op in ("le", "lt", "eq") and all(side.sort.is_real for side in sides) and any(map(_is_sum, sides)):
            return call(statement.op, *map(self._summand, sides))
        return self.statement(statement)

    def _summand(self, number: Expr) -> Expr:
        """What adds up to the number, over the eigenvalues."""
        match number:
            case App("add" | "sub" | "neg" as op, parts):
                return call(op, *map(self._summand, parts))
            case App("mul", (c, u)) if _is_sum(u):
                return c * self._summand(u)
            case App("mul" | "div" as op, (u, c)) if _is_sum(u):
                return call(op, self._summand(u), c)
            case App("trace", (M,)):
                return _measured("trace", self.block(M))
            case App("log", (App("det", (M,)),)):
                self.conditions.append(call("pd", M))
                return call("log", _measured("det", self.block(M)))
            case App("pow", (App("frobenius", (M,)), two)) if two.rational == 2:
                return _measured("frobenius", self.block(M)) ** 2
        return ONE if number is self.order else number / self.order

    def statement(self, statement: Expr) -> Expr:
        """It holds at each eigenvalue exactly when the statement holds."""
        match statement:
            case App("psd" | "pd" | "hurwitz" as op, (M,)):
                if (F := self.block(M)).sort.is_matrix:
                    return call(op, F)
                return lt(F, 0) if op == "hurwitz" else (le if op == "psd" else lt)(0, F)
            case App("eq", (M, N)) if M.sort.is_matrix:
                return eq(self.block(M), self.block(N))
            case App("ne", (App("det", (M,)), zero)) if zero is ZERO:
                return ne(_measured("det", self.block(M)), 0)
            case App("le" | "lt" as op, (App("norm" | "spectral_radius" as size, (M,)), c)) if M.sort.is_matrix:
                return call(op, _measured(size, self.block(M)), c)
            case App("le" | "lt" as op, (App("eig_max", (M,)), c)):
                return call(op, self._extreme("eig_max", M), c)
            case App("le" | "lt" as op, (c, App("eig_min", (M,)))):
                return call(op, c, self._extreme("eig_min", M))
        raise Rejected("the statement is not about each eigenvalue")

    def _extreme(self, op: str, M: Expr) -> Expr:
        if (F := self.block(M)).sort.is_matrix:
            self.conditions.append(eq(M, call("transpose", M)))
        return _measured(op, F)

    def block(self, M: Expr) -> Expr:
        """F at the eigenvalue: a number, if M has the size of A."""
        require(M.sort.is_matrix and M.sort.kind == "real", "a matrix is complex")
        size = dimensions(M)
        p, q = self._count(size.rows), self._count(size.columns)
        self.conditions += [le(1, n) for n in sorted(size.parts, key=hash) if n.op != "dim"]
        match M:
            case _ if M is self.A:
                return self.eigenvalue
            case App("eye" | "zeros" as op):
                return (ONE if op == "eye" else ZERO) if p == q == 1 else call(op, *(p, q)[: len(M.args)])
            case App("add" | "sub" | "neg" | "mul" | "div" as op, parts):
                return call(op, *(part if part.sort.is_number else self.block(part) for part in parts))
            case App("matmul" | "stack" | "beside" | "transpose" as op, parts):
                blocks = list(map(self.block, parts))
                if p == q == 1 and all(F.sort.is_number for F in blocks):
                    return call("mul", *blocks) if op == "matmul" else blocks[0]
                whole = App(op, tuple(call("column", F) if F.sort.is_number else F for F in blocks))
                return call("scalar", whole) if p == q == 1 else whole
            case App("expm", (N,)):
                return call("expm" if p > 1 else "exp", self.block(N))
            case App("inv", (N,)):
                self.conditions.append(ne(call("det", N), 0))
                return call("inv", self.block(N)) if p > 1 else 1 / self.block(N)
            case App("sqrtm", (N,)):
                self.conditions.append(call("psd", N))
                return call("sqrtm" if p > 1 else "sqrt", self.block(N))
            case App("matpow", (N, t)) if t.sort == INT:
                self.conditions.append(ne(call("det", N), 0) if (t.rational or 0) < 0 else le(0, t))
                return call("matpow" if p > 1 else "pow", self.block(N), t)
        raise Rejected("a matrix is not a function of the symmetric one")

    def _count(self, size: Expr) -> int:
        found = next((p for p in range(1, MOST_BLOCKS + 1) if same(size, p * self.order)), 0)
        require(found, "a matrix is not made of blocks of the symmetric one's size")
        return found


def _measured(op: str, F: Expr) -> Expr:
    if F.sort.is_matrix:
        return call(op, F)
    return call("abs", F) if op in ("norm", "frobenius", "spectral_radius") else F


def _is_sum(number: Expr) -> bool:
    if number.op in ("add", "sub", "neg", "mul", "div"):
        return any(map(_is_sum, number.args[:1] if number.op == "div" else number.args))
    inner = number.args[0].op if number.args else ""
    return number.op == "trace" or (number.op, inner) in (("log", "det"), ("pow", "frobenius"))
