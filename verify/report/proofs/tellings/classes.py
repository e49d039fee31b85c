"""Classes of functions and operators, and the points that optimality conditions define."""

from symbolic.language.tree import Expr, Var
from verify.kernel.classes import inequalities, row_of
from verify.report.proofs.reasons import Reason, by, fixed, routine, tells
from verify.report.proofs.tree import Proof

fixed(
    class_trait=routine(effort=0.1),
    inherit=routine(effort=0.1),
    first_order=by("the first-order condition for a minimiser"),
)
_GAP = "f(x) - f(y) - dot(gy, x - y)"
_NAMES = {
    f"0 <= {_GAP}": "the convexity",
    f"m/2*norm(x - y)^2 <= {_GAP}": "the strong convexity",
    f"{_GAP} <= L/2*norm(x - y)^2": "the smoothness",
    f"-L/2*norm(x - y)^2 <= {_GAP}": "the smoothness",
    f"norm(gx - gy)^2/2 <= L*({_GAP})": "the smoothness and convexity",
    "norm(gx - gy)^2 <= L^2*norm(x - y)^2": "the Lipschitz bound",
    "norm(gx)^2 <= G^2": "the bound on the subgradients",
    "f(x) - f(y) <= G*norm(x - y)": "the Lipschitz bound",
    "0 <= dot(gx - gy, x - y)": "the monotonicity",
    "m*norm(x - y)^2 <= dot(gx - gy, x - y)": "the strong monotonicity",
    "norm(gx - gy)^2 <= norm(x - y)^2": "the nonexpansiveness",
    "beta*norm(gx - gy)^2 <= dot(gx - gy, x - y)": "the cocoercivity",
    "f(x) - f(y) == dot(gx + gy, x - y)/2": "the quadratic form",
}
_DEFINED_BY = {
    "prox": "the optimality condition of the proximal point",
    "proj": "the optimality condition of the projection",
    "resolvent": "the definition of the resolvent",
    "pick": "the way in which the point is chosen",
    "diameter": "the definition of the diameter",
}


@tells("class_law")
def class_law(step: Proof, member: Expr, index: int, *_: object) -> Reason:
    return by(
        _NAMES.get(inequalities(row_of(member))[index].text, "the interpolation inequality"), " of ", member.args[0]
    )


@tells("spell_out")
def spell_out(step: Proof, statement: Expr) -> Reason:
    kind = {"subdiff": "a subgradient", "normal_cone": "a normal cone", "argmins": "a minimiser"}
    return routine(f"the definition of {kind.get(statement.args[0].op, 'the set')}", effort=0.5)


@tells("characterise")
def characterise(step: Proof, term: Expr) -> Reason:
    return Reason((_DEFINED_BY.get(term.op, "its definition"),), effort=0.2 if term.op == "pick" else None)


@tells("coercive")
def coercive(step: Proof, member: Expr) -> Reason:
    return by("the strong convexity of ", member.args[0])


@tells("convexity")
def convexity(step: Proof, member: Expr, *_: object) -> Reason:
    return by("the convexity of ", member.args[0])


@tells("jensen")
def jensen(step: Proof, member: Expr, *_: object) -> Reason:
    return by("Jensen’s inequality for ", member.args[0])


@tells("spectral")
def spectral(step: Proof, member: Expr, points: object, centre: Var | None, a: Var, c: Var) -> Reason:
    return Reason(
        ("the spectral theorem",),
        (
            ", if it does in each coordinate of an orthonormal basis of eigenvectors of the Hessian of ",
            member.args[0],
            ", with the origin at a minimiser. ",
            "In one coordinate the vectors are numbers, and the gradient is the product with the eigenvalue ",
            a,
        ),
    )
