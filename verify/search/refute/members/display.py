"""A witness function as its reader sees it: in the claim language, and as a curve with its iterates."""

from collections.abc import Mapping

from symbolic.language.explicit import Coordinates, dimension_of, hessian, value_at
from symbolic.language.runs import at
from symbolic.language.sorts import FUNCTION, VECTOR
from symbolic.language.text import to_text
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import Expr, Var
from verify.claims.model import Proposition
from verify.kernel.numerals import rational_value

X = Var("x")


def function_text(f: Expr) -> str:
    """A formula in x; or the Hessian, minimiser and least value; or the points, gradients and values."""
    if f.op == "spline":
        return to_text(value_at(f, X))
    if f.op == "paraboloid":
        return f"hessian = {to_text(hessian(f))}, minimiser = {to_text(f.args[0])}, minimum = {to_text(f.args[1])}"
    fields = zip(("points", "gradients", "values"), zip(*(sample.args for sample in f.args), strict=True), strict=True)
    return ", ".join(f"{name} = [{', '.join(map(to_text, column))}]" for name, column in fields)


def iterates(proposition: Proposition, witness: Mapping[str, Expr]) -> dict[str, Expr]:
    """The terms of the first vector sequence in the statement, up to the last one that it names, as closed terms."""
    declared = {d.variable: witness[d.variable.name] for d in proposition.declarations}
    functions = {x: value for x, value in declared.items() if x.sort == FUNCTION}
    terms = [t for t in subterms(proposition.statement) if t.op == "at" and t.sort == VECTOR]
    terms = [t for t in terms if t.args[0].op == "component"]
    if not terms or not functions:
        return {}
    concrete = Coordinates(dimension_of(next(iter(functions.values()))), functions)
    values = {concrete.variable(x): value for x, value in declared.items() if x not in functions}
    sequence = terms[0].args[0]
    indices = [rational_value(substitute(concrete(t.args[1]), values)) or 0 for t in terms if t.args[0] is sequence]
    solution = substitute(concrete(sequence), values)
    return {to_text(at(sequence, n)): at(solution, n) for n in range(int(max(indices)) + 1)}
