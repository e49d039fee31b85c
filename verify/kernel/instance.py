"""A claim about abstract vectors, for one dimension and one explicit function in place of each function variable.

Each point of the instance's domain is a point of the claim's, and the statement has the same value at both. For an
interpolant it has that value or none, so a statement that is false of the instance is false of the claim.
"""

from collections.abc import Mapping
from dataclasses import replace

from symbolic.language.build import LINE, WHOLE, eq
from symbolic.language.explicit import Coordinates, belongs, dimension_of, gradient_at, is_abstract
from symbolic.language.sorts import FUNCTION, REAL, VECTOR
from symbolic.language.tree import Expr, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel.goal import require


def has_vectors(proposition: Proposition) -> bool:
    """Does the claim range over a function class, or over vectors of every dimension?"""
    return any(is_abstract(d.variable) for d in proposition.declarations)


def instance(proposition: Proposition, dimension: int, functions: Mapping[Var, Expr]) -> Proposition:
    """That a function lies in its class, and that `xstar` minimises it, become assumptions."""
    concrete = Coordinates(dimension, functions)
    declarations, conditions = [], []
    for declaration in proposition.declarations:
        x, domain = declaration.variable, declaration.domain
        if x.sort == FUNCTION:
            conditions.append(belongs(functions[x], domain.op, *map(concrete, domain.args)))
        elif x.sort == VECTOR:
            y = concrete.variable(x)
            require(domain.op in ("whole", "minimisers"), "a vector ranges over all vectors or over the minimisers")
            declarations.append(Declaration(y, LINE if y.sort == REAL else WHOLE))
            if isinstance(minimised := domain.args[0] if domain.args else None, Var):
                conditions.append(eq(gradient_at(functions[minimised], y), concrete.origin))
        else:
            declarations.append(Declaration(concrete.variable(x), concrete(domain)))
    return replace(
        proposition,
        declarations=tuple(declarations),
        assumptions=(*conditions, *map(concrete, proposition.assumptions)),
        statement=concrete(proposition.statement),
    )


def instance_at(proposition: Proposition, witness: Mapping[str, Expr]) -> tuple[Proposition, dict[str, Expr]]:
    """The instance that a witness names, and the rest of the witness. Other claims are their own instance."""
    abstract = [d.variable for d in proposition.declarations if is_abstract(d.variable)]
    if not abstract:
        return proposition, dict(witness)
    require(all(x.name in witness for x in abstract), "the witness does not give exactly the claim's variables")
    functions = {f: witness[f.name] for f in abstract if f.sort == FUNCTION}
    rest = {name: value for name, value in witness.items() if Var(name, FUNCTION) not in functions}
    return instance(proposition, dimension_of(witness[abstract[0].name]), functions), rest
