"""Short ways to build terms, statements and domains, in two-valued logic (see `verify.kernel.meaning`)."""

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import add, mul

from symbolic.language.classes import CLASSES
from symbolic.language.operations import row_of
from symbolic.language.operations.row import TOTAL
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh, substitute, subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Operand, Var, term

E, PI, I, OO, MINUS_OO = App("e"), App("pi"), App("I"), App("oo"), App("-oo")
TRUE, FALSE, ORIGIN, WHOLE = App("true"), App("false"), App("origin"), App("whole")
DIM, EVERYWHERE = App("dim"), App("everywhere")
LINE = App("()", (MINUS_OO, OO))
"""`reals`, or `integers` for a variable of sort INT."""


def call(op: str, *args: Operand) -> Expr:
    return App(op, tuple(map(term, args)))


def total(terms: Iterable[Expr]) -> Expr:
    parts = list(terms)
    if len(parts) > 32:  # in halves, so that a long sum is not a deep tree
        return total(parts[: len(parts) // 2]) + total(parts[len(parts) // 2 :])
    return reduce(add, parts, ZERO)


def product(factors: Iterable[Expr]) -> Expr:
    return reduce(mul, factors, ONE)


def lt(a: Operand, b: Operand) -> Expr:
    return call("lt", a, b)


def le(a: Operand, b: Operand) -> Expr:
    return call("le", a, b)


def gt(a: Operand, b: Operand) -> Expr:
    return lt(b, a)


def ge(a: Operand, b: Operand) -> Expr:
    return le(b, a)


def eq(a: Operand, b: Operand) -> Expr:
    return call("eq", a, b)


def ne(a: Operand, b: Operand) -> Expr:
    return call("ne", a, b)


def conjuncts(statement: Expr) -> tuple[Expr, ...]:
    return statement.args if statement.op == "and" else () if statement is TRUE else (statement,)


def disjuncts(statement: Expr) -> tuple[Expr, ...]:
    return statement.args if statement.op == "or" else () if statement is FALSE else (statement,)


def all_of(*statements: Expr) -> Expr:
    parts = tuple(dict.fromkeys(part for statement in statements for part in conjuncts(statement)))
    return FALSE if FALSE in parts else App("and", parts) if len(parts) > 1 else parts[0] if parts else TRUE


def any_of(*statements: Expr) -> Expr:
    parts = tuple(dict.fromkeys(part for statement in statements for part in disjuncts(statement)))
    return TRUE if TRUE in parts else App("or", parts) if len(parts) > 1 else parts[0] if parts else FALSE


def implies(a: Expr, b: Expr) -> Expr:
    return b if a is TRUE else TRUE if a is FALSE or b is TRUE else App("implies", (a, b))


def forall(x: Var, domain: Expr, statement: Expr) -> Expr:
    return TRUE if statement is TRUE else Bind("forall", (x,), (domain,), statement)


def exists(x: Var, domain: Expr, statement: Expr) -> Expr:
    return FALSE if statement is FALSE else Bind("exists", (x,), (domain,), statement)


def provided(term: Expr, condition: Expr) -> Expr:
    return term if condition is TRUE else call("provided", term, condition)


def is_total(expr: Expr) -> bool:
    """Has it a value everywhere, as far as its operations show?"""

    def has_a_value(node: Expr) -> bool:
        if node.op in ("div", "pow") and node.args[1].rational is not None:
            return (
                bool(node.args[1].rational)
                if node.op == "div"
                else node.args[1].sort == INT and node.args[1].rational >= 0
            )
        if node.op in ("at", "sum"):
            return node.args[-1].sort == INT or (all(end.sort == INT for end in node.args[0].args) and node.op == "sum")
        is_neutral = node.sort.kind in ("statement", "structure") and node.op not in ("psd", "pd")
        return is_neutral or (row_of(node).domain == TOTAL and None not in (node.sort.shape or ()))

    return all(map(has_a_value, subterms(expr, under_binders=True)))


def surely(statement: Expr) -> Expr:
    """That the statement has a value and is true."""
    return statement if is_total(statement) else call("surely", statement)


def throughout(binder: Bind, statement: Expr) -> Expr:
    """That a statement about the binder's variables holds wherever they range."""
    domains = (LINE,) if binder.op in ("diff", "root") else binder.args
    names: dict[Var, Var] = {}
    for x in binder.variables:  # a matrix's two ranges are both outside the scope of both its variables
        clash = len(binder.variables) > 1 and x in binder.free
        names[x] = (
            fresh(x.name, (*binder.free, *statement.free, *binder.variables, *names.values()), x.sort) if clash else x
        )
    statement = substitute(statement, {x: y for x, y in names.items() if x is not y})
    for x, domain in reversed(list(zip(names.values(), domains, strict=False))):
        statement = forall(x, domain, statement)
    return statement


def interval(low: Operand, high: Operand, brackets: str = "[]") -> Expr:
    """An infinite end is open, whatever `brackets` says."""
    return call(("(" if low is MINUS_OO else brackets[0]) + (")" if high is OO else brackets[1]), low, high)


def with_size(matrix: Expr, rows: Expr, columns: Expr) -> Expr:
    """A matrix as the member of a domain of this size. One whose sort says as much is left alone."""
    sized = call("sized", matrix, rows, columns)
    return matrix if sized.sort == matrix.sort and None not in (sized.sort.shape or ()) else sized


def is_integer(value: Expr) -> Expr:
    return TRUE if value.sort == INT else call("is_integer", value)


def membership(value: Expr, domain: Expr) -> Expr:
    """That `value`, which already has the sort of the domain's variable, lies in the domain."""
    if domain.op in INTERVALS:
        low, high = domain.args
        if low is OO or high is MINUS_OO:
            return FALSE
        return all_of(
            TRUE if low is MINUS_OO else (le if domain.op[0] == "[" else lt)(low, value),
            TRUE if high is OO else (le if domain.op[1] == "]" else lt)(value, high),
        )
    if domain.op == "set":
        return any_of(*(eq(value, element) for element in domain.args))
    match domain:
        case App("whole"):
            return TRUE
        case App("minimisers", (f,)):
            return eq(call("grad", f, value), ORIGIN)
        case App("within", (members,)):
            return call("contains", members, value)
        case App("meet", parts):
            return all_of(*(membership(value, part) for part in parts))
        case Bind("such_that", _, (wider,)):
            return all_of(membership(value, wider), body_at(domain, value))
        case App("sequences" | "family", (*size, each)):
            i = fresh("i" if size else "k", (*value.free, *domain.free), INT)
            return forall(i, interval(1, size[0]) if size else LINE, membership(call("at", value, i), each))
        case App("functions", (*sources, target)):
            xs: list[Var] = []
            for sort in value.sort.signature[:-1]:
                xs.append(fresh("z", (*value.free, *domain.free, *xs), sort))
            statement = membership(call("apply", value, *xs), target)
            for x, source in zip(xs[::-1], sources[::-1], strict=True):
                statement = forall(x, source, statement)
            return statement
        case App("matrices"):
            return TRUE
        case App("symmetric" | "positive_semidefinite" | "positive_definite" as kind, (n,)):
            M = with_size(value, n, n)
            definite = TRUE if kind == "symmetric" else call("pd" if kind == "positive_definite" else "psd", M)
            return all_of(eq(M, call("transpose", M)), definite)
        case App("convex_sets"):
            return call("member", value, domain)
    return all_of(admissible(domain), call("member", value, domain))


def admissible(domain: Expr) -> Expr:
    """That the parameters of a class lie in their range."""
    row = CLASSES[domain.op]
    named = dict(zip(row.parameters, domain.args, strict=True)) | {"0": ZERO}
    comparisons = map(str.split, row.admissible)
    return all_of(*({"<": lt, "<=": le}[sign](named[a], named[b]) for a, sign, b in comparisons))


def negate(statement: Expr) -> Expr:
    return normal(App("not", (statement,)))


@lru_cache(maxsize=1 << 16)
def normal(statement: Expr) -> Expr:
    """An equivalent statement without `gt` or `ge`, with flat `and` and `or`, and with each `not` pushed inward."""
    match statement:
        case App("gt" | "ge" as op, (a, b)):
            return gt(a, b) if op == "gt" else ge(a, b)
        case App("and" | "or" as op, parts):
            return (all_of if op == "and" else any_of)(*map(normal, parts))
        case App("implies", (a, b)):
            return implies(normal(a), normal(b))
        case App("iff", (a, b)):
            return App("iff", (normal(a), normal(b)))
        case Bind("forall" | "exists" as op, (x,), (domain,), body):
            return (forall if op == "forall" else exists)(x, domain, normal(body))
        case App("at", (App("table", (constant,)), _)):
            return normal(constant)
        case App("not", (inner,)):
            return _opposite(normal(inner))
    return statement


def _opposite(statement: Expr) -> Expr:
    match statement:
        case App("true" | "false"):
            return FALSE if statement is TRUE else TRUE
        case App("lt" | "le" as op, (a, b)):
            return le(b, a) if op == "lt" else lt(b, a)
        case App("eq" | "ne" as op, (a, b)):
            return ne(a, b) if op == "eq" else eq(a, b)
        case App("not", (inner,)):
            return inner
        case App("and" | "or" as op, parts):
            return (any_of if op == "and" else all_of)(*map(negate, parts))
        case App("implies", (a, b)):
            return all_of(a, negate(b))
        case App("iff", (a, b)):
            return App("iff", (a, negate(b)))
        case Bind("forall" | "exists" as op, (x,), (domain,), body):
            return (exists if op == "forall" else forall)(x, domain, negate(body))
    return App("not", (statement,))
