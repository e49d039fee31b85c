"""Statements about the functions of one symmetric matrix, from the same statements about each of its eigenvalues.

In an orthonormal basis of eigenvectors of A, what is made from A by sums, products, inverses, roots and exponentials
is diagonal, and its entry at the eigenvalue λ is the same function of λ. A number stays what it is, even if it is
computed from A.

Reference: Horn and Johnson, Matrix Analysis, 2nd edition, Theorem 4.1.5; Topics in Matrix Analysis, section 6.2.
"""

from symbolic.language.build import call, eq, le, lt, ne
from symbolic.language.sizes import dimensions
from symbolic.language.sorts import INT, REAL, SortError
from symbolic.language.tree import ONE, ZERO, App, Expr, Var
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule


@rule
def each_eigenvalue(goal: Goal, A: Expr, eigenvalue: Var) -> Subgoals:
    """A statement that `Diagonal` can read holds of the matrices exactly when it holds at each eigenvalue of A."""
    goal.must_lack(eigenvalue)
    require(eigenvalue.sort == REAL and eigenvalue not in A.free and A.sort.kind == "real", "the eigenvalue is not new")
    reader = Diagonal(A, eigenvalue)
    conclusion, known = reader.statement(goal.conclusion), []
    for hypothesis in goal.hypotheses:
        other = Diagonal(A, eigenvalue)
        try:
            statement = other.statement(hypothesis)
        except (Rejected, SortError):
            continue
        if all(goal.evident(condition) or condition in reader.conditions for condition in other.conditions):
            known.append(statement)
    return *goal.needs(*reader.conditions), goal.assuming(*known).showing(conclusion)


class Diagonal:
    """What it gives is right wherever its `conditions` hold."""

    def __init__(self, A: Expr, eigenvalue: Var) -> None:
        self.A, self.eigenvalue, self.size = A, eigenvalue, dimensions(A)
        self.conditions = [eq(A, call("transpose", A))]

    def statement(self, statement: Expr) -> Expr:
        match statement:
            case App("psd" | "pd" as op, (M,)):
                return (le if op == "psd" else lt)(0, self.entry(M))
            case App("hurwitz", (M,)):
                return lt(self.entry(M), 0)
            case App("eq", (M, N)) if M.sort.is_matrix:
                return eq(self.entry(M), self.entry(N))
            case App("ne", (App("det", (M,)), zero)) if zero is ZERO:
                return ne(self.entry(M), 0)
            case App("le" | "lt" as op, (App("norm" | "spectral_radius", (M,)), c)) if M.sort.is_matrix:
                return call(op, call("abs", self.entry(M)), c)
            case App("le" | "lt" as op, (App("eig_max", (M,)), c)):
                return call(op, self.entry(M), c)
            case App("le" | "lt" as op, (c, App("eig_min", (M,)))):
                return call(op, c, self.entry(M))
        raise Rejected("the statement is not about each eigenvalue")

    def entry(self, M: Expr) -> Expr:
        size = dimensions(M)
        require(
            M.sort.is_matrix and M.sort.kind == "real" and size.fit(self.size),
            "a matrix is complex, or of another size",
        )
        self.conditions += [le(1, n) for n in sorted(size.parts, key=hash) if n.op != "dim"]
        match M:
            case _ if M is self.A:
                return self.eigenvalue
            case App("eye" | "zeros" as op):
                return ONE if op == "eye" else ZERO
            case App("add" | "sub" | "neg" | "mul" | "div" | "matmul" as op, parts):
                return call(op.removeprefix("mat"), *(p if p.sort.is_number else self.entry(p) for p in parts))
            case App("transpose", (N,)):
                return self.entry(N)
            case App("expm", (N,)):
                return call("exp", self.entry(N))
            case App("inv", (N,)):
                self.conditions.append(ne(call("det", N), 0))
                return 1 / self.entry(N)
            case App("sqrtm", (N,)):
                self.conditions.append(call("psd", N))
                return call("sqrt", self.entry(N))
            case App("matpow", (N, t)) if t.sort == INT:
                self.conditions.append(ne(call("det", N), 0) if (t.rational or 0) < 0 else le(0, t))
                return call("pow", self.entry(N), t)
        raise Rejected("a matrix is not a function of the symmetric one")
