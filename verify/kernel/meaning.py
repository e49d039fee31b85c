"""What a user's statement means, as a statement of ordinary two-valued logic.

A user's statement is true, false or undefined. In the kernel every function is total instead: outside its domain it has
some fixed value (docs/trust.md gives one choice under which every rule is valid). `defined(s)` says that s has a value,
and `value(s)` agrees with s wherever it has one. `holds` and `fails` join the two, and say "true" and "false" exactly.

A binder B that may lack a value is a number like any other, and these statements say when that number means something:
    finite(sup), finite(inf)           the domain is not empty, and the body is bounded on that side
    finite(argmax), finite(argmin)     there is a least point at which the extreme value is taken
    finite(sum), finite(product)       the partial sums or products converge, at each infinite end separately
    finite(limit), rises, falls        the point is a limit point of the domain, and the limit is finite, oo, -oo
    finite(diff), finite(root)         the derivative, the root exists

Trusted: every verdict is about this translation.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import cast

from symbolic.language.build import (
    FALSE,
    LINE,
    MINUS_OO,
    OO,
    TRUE,
    E,
    all_of,
    any_of,
    call,
    conjuncts,
    eq,
    exists,
    forall,
    implies,
    is_integer,
    le,
    lt,
    ne,
    negate,
    normal,
    throughout,
)
from symbolic.language.operations import row_of
from symbolic.language.operations.blocks import MATRIX_DOMAINS
from symbolic.language.operations.row import FINITE, OPERANDS, STRUCTURAL, TOTAL
from symbolic.language.parse import formula_at
from symbolic.language.runs import Recurrence, at, components, recurrence_of, recurrences, solutions
from symbolic.language.signatures import MAY_BE_INFINITE, RELATIONS, integer_value
from symbolic.language.sizes import dimensions, is_declared, is_sized, same, sizes_to_agree
from symbolic.language.sorts import BOOL, COMPLEX, INFINITY, INT
from symbolic.language.traversal import body_at, fresh, rebuild, substitute, subterms
from symbolic.language.tree import App, Bind, Expr, Var, term
from verify.kernel.numerals import COMPARE, rational_value, truth

_MARKS = ("provided", "surely", "regardless")
_Watched = frozenset[tuple[Var, Bind]]
"""The sequences of the runs whose lines are being translated, whose terms may lack a value; with their `_columns`."""


def holds(statement: Expr) -> Expr:
    return plain(_has_value(statement, True, frozenset()))


def fails(statement: Expr) -> Expr:
    return plain(_has_value(statement, False, frozenset()))


def defined(expr: Expr) -> Expr:
    """That a term has a finite value, or that a statement or a domain has a value."""
    return plain(_defined(expr, frozenset()))


@lru_cache(maxsize=1 << 14)
def plain(expr: Expr) -> Expr:
    """A term or domain as the kernel sees it: without the reader's marks of where it has a value."""
    if expr.ops.isdisjoint(_MARKS):
        return expr
    if expr.op in _MARKS:
        return holds(expr.args[0]) if expr.op == "surely" else plain(expr.args[0])
    return rebuild(expr, [plain(child) for child in expr.children])


def is_exact(expr: Expr) -> bool:
    """False where `defined` is enough for a value to exist, but is not necessary.

    It asks a possibly infinite value that feeds a maximum, a bound or a binder to be finite. And where the entries of
    a table may lack values, it asks for whole rows.
    """
    terms = [t for t in subterms(expr, under_binders=True) if t.op == "at" and t.args[0].op == "component"]
    if any(_may_have_gaps(cast(Bind, t.args[0].args[0])) and not _is_free(*t.args) for t in terms):
        return False
    return not any(
        child.op in (*MAY_BE_INFINITE, "as_number")
        for node in subterms(expr, under_binders=True)
        if isinstance(node, Bind) or node.op in ("min", "max", "neg", "abs") or node.sort.kind == "domain"
        for child in node.children
    )


def value(statement: Expr) -> Expr:
    return plain(_value(statement))


@lru_cache(maxsize=1 << 12)
def _value(statement: Expr) -> Expr:
    match statement:
        case App("surely" | "regardless" as mark, (inner,)):
            return holds(inner) if mark == "surely" else _value(inner)
        case App(op, (a, b)) if op in RELATIONS:
            return _comparison(normal(statement)) if _may_be_infinite(a) or _may_be_infinite(b) else normal(statement)
        case App("not" | "and" | "or" | "implies" | "iff" as op, parts):
            return normal(App(op, tuple(map(_value, parts))))
        case Bind("forall" | "exists" as op, variables, args, body):
            return normal(Bind(op, variables, args, _value(body)))
    return statement


def _may_be_infinite(term: Expr) -> bool:
    return term.sort == INFINITY or (term.op in MAY_BE_INFINITE and term.sort.is_real)


def _kinds(term: Expr) -> dict[int, Expr]:
    """When a term is -oo (-1), finite (0) or oo (1), given that its parts are defined."""
    if term.sort == INFINITY:
        return {1 if term is OO else -1: TRUE}
    if not _may_be_infinite(term):
        return {0: TRUE}
    finite = call("finite", term)
    if term.op == "limit":
        return {0: finite, 1: call("rises", term), -1: call("falls", term)}
    return {0: finite, 1 if term.op == "sup" else -1: negate(finite)}


def _comparison(relation: Expr) -> Expr:
    cases = []
    for i, left in _kinds(relation.args[0]).items():
        for j, right in _kinds(relation.args[1]).items():
            cases.append(
                all_of(left, right, relation if i == j == 0 else TRUE if COMPARE[relation.op](i, j) else FALSE)
            )
    return any_of(*cases)


def _has_value(statement: Expr, wanted: bool, watched: _Watched) -> Expr:
    """That the statement is defined and has the wanted truth value, in a form that is easy to prove."""
    match statement:
        case App("not", (inner,)):
            return _has_value(inner, not wanted, watched)
        case App("implies", (a, b)):
            return _has_value(App("or", (App("not", (a,)), b)), wanted, watched)
        case App("and" | "or" as op, (first, *others)):
            if (op == "and") == wanted:
                return all_of(*(_has_value(part, wanted, watched) for part in statement.args))
            rest = App(op, tuple(others)) if len(others) > 1 else others[0]
            settles = _value(first) if wanted else negate(_value(first))
            return all_of(_defined(first, watched), any_of(settles, _has_value(rest, wanted, watched)))
        case Bind("forall" | "exists" as op, (x,), (domain,), body):
            quantifier = forall if (op == "forall") == wanted else exists
            return all_of(_defined(domain, watched), quantifier(x, domain, _has_value(body, wanted, watched)))
        case App(op, sides) if op in RELATIONS and any(map(_may_be_infinite, sides)):
            relation = normal(statement) if wanted else negate(statement)
            return all_of(*(_side_defined(side, watched) for side in sides), _comparison(relation))
    return all_of(_defined(statement, watched), _value(statement) if wanted else negate(_value(statement)))


@lru_cache(maxsize=1 << 14)
def _defined(expr: Expr, watched: _Watched) -> Expr:
    match expr:
        case App("and" | "or" | "implies" as op, (first, *others)):
            rest = App(op, tuple(others)) if len(others) > 1 else others[0]
            still_open = negate(_value(first)) if op == "or" else _value(first)
            return all_of(_defined(first, watched), implies(still_open, _defined(rest, watched)))
        case Bind("forall" | "exists" as op, (x,), (domain,), body):
            settled = exists(x, domain, _has_value(body, op == "exists", watched))
            return all_of(_defined(domain, watched), any_of(forall(x, domain, _defined(body, watched)), settled))
        case App(op, sides) if op in RELATIONS and any(map(_may_be_infinite, sides)):
            return all_of(*(all_of(_side_defined(s, watched), any_of(*_kinds(s).values())) for s in sides))
        case App("surely" | "regardless"):
            return TRUE
        case App("provided", (inner, condition)):
            return all_of(_defined(inner, watched), _has_value(condition, True, watched))
        case App("at", (App("at", (table, k)), j)) if table.op in ("variable", "component"):
            return all_of(
                *(all_of(_defined(index, watched), _integer(index)) for index in (j, k)),
                _term_defined(table, k, watched),
                body_at(_columns(table, k, watched), j),
            )
        case App("at", (sequence, index)):
            columns = _columns(sequence, index, watched)
            whole = forall(columns.variables[0], LINE, columns.body) if expr.sort.sequence else TRUE
            return all_of(_defined(index, watched), _integer(index), _term_defined(sequence, index, watched), whole)
    return all_of(_parts_defined(expr, watched), _shapes_agree(expr), _in_domain(expr))


def _side_defined(side: Expr, watched: _Watched) -> Expr:
    """A side that may be infinite need not be finite. Any other side of the comparison needs all of its conditions."""
    return _parts_defined(side, watched) if _may_be_infinite(side) else _defined(side, watched)


def _parts_defined(expr: Expr, watched: _Watched) -> Expr:
    """All that `expr` needs in order to have a value, but for the condition of its own operation."""
    if not isinstance(expr, Bind):
        return all_of(*(_defined(arg, watched) for arg in expr.args if not _takes_its_size(arg, expr)))
    outside = all_of(*(_defined(arg, watched) for arg in expr.args))
    if expr.op == "course":  # its field needs a value only along the solution, which is what `reaches` asks
        return outside
    inside = _defined(expr.body, watched)
    if expr.op in ("limit", "diff") and inside is not TRUE:
        domain = expr.args[0] if expr.op == "limit" else LINE
        near = Bind("near", expr.variables, (domain, expr.args[-1]), inside)
        return all_of(
            outside, near, substitute(inside, {expr.variables[0]: expr.args[0]}) if expr.op == "diff" else TRUE
        )
    if expr.op == "sequence":
        return forall(expr.variables[0], LINE, inside)
    if expr.op in ("limit", "diff", "root"):
        return all_of(outside, inside)
    for x, domain in zip(expr.variables, expr.args, strict=False):
        if expr.op in ("sup", "inf") or (expr.op in ("vector", "matrix") and None in (expr.sort.shape or ())):
            outside = all_of(outside, exists(x, domain, TRUE))
    return all_of(outside, throughout(expr, inside))


def _in_domain(expr: Expr) -> Expr:
    domain = row_of(expr).domain
    if domain == TOTAL:
        return TRUE
    if domain == FINITE:
        return call("finite", expr)
    if domain != STRUCTURAL:
        return all_of(*map(_settled, conjuncts(formula_at(domain, OPERANDS, expr.args))))
    match expr:
        case Bind("sum" | "product", _, (ends,)):
            return call("finite", expr) if OO in ends.args or MINUS_OO in ends.args else TRUE
        case Bind("vector" | "matrix", _, domains):
            return FALSE if any(OO in ends.args or MINUS_OO in ends.args for ends in domains) else TRUE
        case App("reaches", (Bind(op, variables, starts, field), end)):
            condition = all_of(field.args[0], *map(defined, field.args[1:]))
            return call("reaches", Bind(op, variables, starts, call("field", condition, *field.args[1:])), end)
        case App("as_number"):
            return FALSE
        case App("pow", (base, exponent)):
            return _power_defined(base, exponent)
        case App("cpow", (base, exponent)):
            return any_of(_settled(ne(base, 0)), eq(exponent, 0), lt(0, call("re", exponent)))
        case App("tanh", (u,)):
            return ne(call("cosh", u), 0) if u.sort == COMPLEX else TRUE
        case App("factorial" | "binomial", args):
            return all_of(*map(_integer, args), _settled(le(0, args[0])))
        case App(op, sizes) if op in ("eye", "zeros", "ones", *MATRIX_DOMAINS):
            return all_of(*(all_of(_integer(n), _settled(le(1, n))) for n in sizes))
        case App("entry", (M, i, j)):
            within = (
                all_of(_integer(k), _settled(le(1, k)), _settled(le(k, n)))
                for k, n in zip((i, j), _size(M, expr), strict=True)
            )
            return all_of(*within)
        case App("lyap" | "dlyap" as op, (A, _)):
            one = call("eye", _size(A, expr)[0])
            system = (
                call("kron", A, one) + call("kron", one, A)
                if op == "lyap"
                else call("kron", A, A) - call("kron", one, one)
            )
            return ne(call("det", system), 0)
        case App("matpow", (M, t)):
            return all_of(_integer(t), any_of(_settled(le(0, t)), ne(call("det", M), 0)))
    raise NotImplementedError(f"nothing says where `{expr.op}` has a value")


def _power_defined(base: Expr, exponent: Expr) -> Expr:
    if base is E or (base.sort.is_real and truth(lt(0, base))):
        return TRUE
    constant = rational_value(exponent)
    if exponent.sort == INT or (constant is not None and constant.q == 1):
        return any_of(_settled(le(0, exponent)), _settled(ne(base, 0)))
    if constant is not None:
        return le(0, base) if constant > 0 else lt(0, base)
    return any_of(lt(0, base), all_of(le(0, base), le(0, exponent)), all_of(lt(base, 0), is_integer(exponent)))


def _takes_its_size(operand: Expr, expr: Expr) -> bool:
    """Is it a `zeros` or an `eye` that has the size of the declared matrix beside it, and so has a value?"""
    if operand.op not in ("zeros", "eye") or expr.op not in ("add", "sub", "eq", "ne"):
        return False
    is_plain = all(_defined(size, frozenset()) is TRUE for size in operand.args) and not is_declared(operand)
    return (
        is_plain
        and is_declared(expr)
        and all(map(is_sized, expr.args))
        and dimensions(expr.args[0]).fit(dimensions(expr.args[1]))
    )


def _size(M: Expr, within: Expr) -> tuple[Expr | int, Expr | int]:
    if is_declared(within) and is_sized(M):
        return dimensions(M).rows, dimensions(M).columns
    rows, columns = M.sort.shape or (None, None)
    return rows or call("height", M), columns or call("width", M)


def _shapes_agree(expr: Expr) -> Expr:
    """The sizes that the sorts leave open."""
    if isinstance(expr, Bind):
        is_open = expr.op == "sum" and None in (expr.sort.shape or ()) and not (is_declared(expr) and is_sized(expr))
        return _terms_alike(expr) if is_open else TRUE
    sizes = [_size(arg, expr) for arg in expr.args if arg.sort.is_matrix]
    if not sizes:
        return TRUE
    pairs = sizes_to_agree(expr.op, [(term(rows), term(columns)) for rows, columns in sizes])
    return all_of(*(_settled(eq(a, b)) for a, b in pairs if not (is_declared(expr) and same(a, b))))


def _terms_alike(total: Bind) -> Expr:
    """That all terms of a sum of matrices have one size."""
    i = fresh("i", total.free, INT)
    j, (domain,) = fresh("j", (*total.free, i), INT), total.args
    pairs = zip(_size(body_at(total, i), total), _size(body_at(total, j), total), strict=True)
    return forall(i, domain, forall(j, domain, all_of(*(eq(a, b) for a, b in pairs if a != b))))


def _settled(statement: Expr) -> Expr:
    return {True: TRUE, False: FALSE, None: statement}[truth(statement)]


def _integer(term: Expr) -> Expr:
    return _settled(is_integer(term))


_ALL_COLUMNS = Bind("sequence", (Var("j", INT),), (), TRUE)


def _columns(table: Expr, k: Expr, watched: _Watched) -> Bind:
    """At which j the entries of a row have values, if the row has. A table of gradients has them for 1 <= j <= n."""
    if table.op == "component" and not _is_free(table, k):
        return _columns_of(cast(Bind, table.args[0]))
    return dict(watched).get(table, _ALL_COLUMNS) if isinstance(table, Var) else _ALL_COLUMNS


def _is_free(sequence: Expr, k: Expr) -> bool:
    r, n = recurrence_of(sequence), integer_value(k)
    return n is not None and n not in r.starts and (r.step is None or n < r.offset)


def _entry_conditions(run: Bind, j: Var) -> Iterator[tuple[Expr, bool]]:
    """What the lines of tables ask of the column j, and whether that is the same at every step."""
    for r in recurrences(run):
        moving = {*run.variables, *(r.step.variables if r.step else ())}
        for line in (*r.starts.values(), *([r.step.body] if r.step else [])):
            if isinstance(line, Bind) and line.op == "sequence":
                conditions = conjuncts(_defined(body_at(line, j), frozenset()))
                yield from ((c, c.free.isdisjoint(moving)) for c in conditions if j in c.free)


def _column(run: Bind) -> Var:
    return fresh("j", {x for t in subterms(run, under_binders=True) for x in t.free}, INT)


@lru_cache(maxsize=1 << 8)
def _columns_of(run: Bind) -> Bind:
    if not any(x.sort.sequence > 1 for x in run.variables):
        return _ALL_COLUMNS
    j = _column(run)
    return Bind("sequence", (j,), (), all_of(*(c for c, is_steady in _entry_conditions(run, j) if is_steady)))


def _may_have_gaps(run: Bind) -> bool:
    return any(x.sort.sequence > 1 for x in run.variables) and any(_entry_conditions(run, _column(run)))


def _has_values(x: Var) -> Var:
    return Var(f"defined {x.name}", BOOL.sequences)


def _term_defined(sequence: Expr, index: Expr, watched: _Watched) -> Expr:
    """Whether a term of a run has a value is itself a recurrence, on statements."""
    if isinstance(sequence, Var):
        return at(_has_values(sequence), index) if sequence in dict(watched) else TRUE
    if sequence.op in ("at", "provided"):
        return _defined(sequence, watched)
    if sequence.op != "component":
        return _parts_defined(sequence, watched)
    run = cast(Bind, sequence.args[0])
    system = recurrences(run)
    lines = [line for r in system for line in (*r.starts.values(), *([r.step.body] if r.step else []))]
    if all(_defined(line, watched) is TRUE for line in lines):
        return TRUE
    solved = dict(zip(run.variables, components(run), strict=True))

    columns = _columns_of(run)
    inside = frozenset({**dict(watched), **dict.fromkeys(run.variables, columns)}.items())

    def condition(line: Expr) -> Expr:
        if isinstance(line, Bind) and line.op == "sequence":
            j = fresh(line.variables[0].name, line.free | columns.free | run.free | set(run.variables), INT)
            return forall(j, LINE, implies(body_at(columns, j), _defined(body_at(line, j), inside)))
        return _defined(line, inside)

    conditions = [
        Recurrence(
            _has_values(r.x),
            {n: substitute(condition(line), solved) for n, line in r.starts.items()},
            r.offset,
            r.step and cast(Bind, substitute(Bind("sequence", r.step.variables, (), condition(r.step.body)), solved)),
            call("table", TRUE),
        )
        for r in system
    ]
    return at(solutions(conditions)[integer_value(sequence.args[1]) or 0], index)
