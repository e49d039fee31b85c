"""A claim put to SymPy as its users would: evaluate sums and limits, then simplify, solve, or ask for a sign.

Each variable is measured from the ends of its range, so that SymPy's assumptions carry the domain. A claim in one real
variable goes to `solveset`. As users do, it also tries a few simple points, and takes a false one for a refutation.
"""

from contextlib import suppress
from itertools import islice, product

import sympy
from sympy.calculus.util import maximum, minimum

from symbolic.bridge import Untranslatable, to_sympy
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import COMPLEX, INT
from symbolic.language.traversal import body_at, rebuild, replace, subterms
from symbolic.language.tree import App, Bind, Num, Var

RELATIONS = {"lt": sympy.Lt, "le": sympy.Le, "gt": sympy.Gt, "ge": sympy.Ge, "eq": sympy.Eq, "ne": sympy.Ne}
OPERATIONS = {
    **RELATIONS,
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "implies": sympy.Implies,
    "iff": sympy.Equivalent,
    **dict.fromkeys(("mul", "matmul"), lambda a, b: a * b),
    **dict.fromkeys(("pow", "matpow", "cpow"), lambda a, b: a**b),
    **{op: lambda M, op=op: getattr(M, op)() for op in ("det", "trace", "inv", "transpose")},
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "div": lambda a, b: a / b,
    "neg": lambda a: -a,
    "-oo": lambda: -sympy.oo,
    "csqrt": sympy.sqrt,
    "clog": sympy.log,
    "column": lambda *entries: sympy.Matrix(entries),
    "rows": lambda *rows: sympy.Matrix.hstack(*rows).T,
    "entry": lambda M, i, j: M[i - 1, j - 1],
    "scalar": lambda M: M[0, 0],
    "eye": sympy.eye,
    "zeros": sympy.zeros,
    "dot": lambda u, v: u.dot(v),
    "norm": lambda M: M.norm(2),
    "spectral_radius": lambda M: sympy.Max(*map(abs, M.eigenvals())),
    "eig_max": lambda M: sympy.Max(*M.eigenvals()),
    "eig_min": lambda M: sympy.Min(*M.eigenvals()),
    "pd": lambda M: sympy.And(*(M[:k, :k].det() > 0 for k in range(1, M.rows + 1))),
    "psd": lambda M: sympy.And(*(c >= 0 for c in (-M).charpoly().all_coeffs())),
}


def symbol(x):
    return sympy.Dummy(**{"integer" if x.sort == INT else "complex" if x.sort == COMPLEX else "real": True})


def interval(domain, known):
    return sympy.Interval(*(read(end, known) for end in domain.args), domain.op[0] == "(", domain.op[1] == ")")


def read(e, known):
    match e:
        case Var() if e in known:
            return known[e]
        case App("eq", (a, b)) if a.sort.is_matrix:
            return sympy.And(*(sympy.Eq(x, 0) for x in read(a, known) - read(b, known)))
        case App("at", (App("component") as x, n)):
            return term(x, read(n, known), known)
        case App(op, args) if op in OPERATIONS:
            return OPERATIONS[op](*(read(arg, known) for arg in args))
        case App() | Num():
            names = {Var(f"#{i}", arg.sort): read(arg, known) for i, arg in enumerate(e.args)}
            return to_sympy(rebuild(e, list(names)), names)
        case Bind(op, variables, args, body):
            inner = known | {x: symbol(x) for x in variables}
            return bound(op, [inner[x] for x in variables], args, read(body, inner), known)
    raise Untranslatable(e.op)


def bound(op, variables, args, body, known):
    x = variables[0]
    if op in ("sum", "product"):
        return (sympy.summation if op == "sum" else sympy.product)(
            body, (x, *(read(end, known) for end in args[0].args))
        )
    if op in ("sup", "inf") and not x.is_integer:
        return (maximum if op == "sup" else minimum)(body, x, interval(args[0], known))
    if op == "limit":
        point, ends = read(args[1], known), [read(end, known) for end in args[0].args]
        return sympy.limit(body, x, point, "+" if point == ends[0] else "-" if point == ends[1] else "+-")
    if op == "diff":
        return body.diff(x).subs(x, read(args[0], known))
    if op in ("matrix", "vector"):
        rows, *columns = (range(read(d.args[0], known), read(d.args[1], known) + 1) for d in args)
        return sympy.Matrix(
            [[body.subs(zip(variables, (i, j), strict=False)) for j in (*columns, [0])[0]] for i in rows]
        )
    raise Untranslatable(op)


def term(x, n, known):
    """By iteration at a numeric index; else by `rsolve`."""
    r = recurrence_of(x)
    if n.is_Integer:
        return read(r.line(int(n)), known)
    k, f = Var("k#", INT), sympy.Function("f")
    inner = known | {k: symbol(k)}
    sequence = Var("x#", x.sort)
    line = replace(body_at(r.step, k), {x: sequence})
    terms = {t: Var(f"t{i}#") for i, t in enumerate(subterms(line)) if t.op == "at" and t.args[0] is sequence}
    inner |= {name: f(read(t.args[1], inner)) for t, name in terms.items()}
    equation = f(inner[k] + r.offset) - read(replace(line, terms), inner)
    return sympy.rsolve(equation, f(inner[k]), {f(i): read(v, known) for i, v in r.starts.items()}).subs(inner[k], n)


def some_values(d, known):
    if d.domain.op == "set":
        return [read(value, known) for value in d.domain.args]
    if d.domain.op == "whole":
        return [sympy.S.One, -sympy.S.One, sympy.I]
    span = interval(d.domain, known)
    low, high = span.args[:2]
    values = (low, high, (low + high) / 2, low + 1, high - 1, low + 10, *map(sympy.S, (0, 1, -1)))
    return [
        v for v in values if v.is_finite and span.contains(v) == sympy.true and (v.is_integer or d.variable.sort != INT)
    ]


def points(declarations, known):
    if not declarations:
        yield known
        return
    first, *others = declarations
    for value in some_values(first, known) if first.variable.sort.is_number else [None]:
        yield from points(others, known | {first.variable: value})


def measured(proposition):
    """One assignment for each choice of an end or the interior of each range."""
    declarations = [d for d in proposition.declarations if d.variable.sort.is_number]
    for choice in product(
        *(
            range(
                len(d.domain.args)
                if d.domain.op == "set"
                else 2
                if d.domain.op == "[]" and d.variable.sort != INT
                else 1
            )
            for d in declarations
        )
    ):
        known = {}
        for d, which in zip(declarations, choice, strict=True):
            ends = [read(end, known) for end in d.domain.args]
            if d.domain.op == "set" or which:
                known[d.variable] = ends[which]
            elif not any(end.is_finite is not False for end in ends):
                known[d.variable] = symbol(d.variable)
            else:
                rising = ends[0].is_finite is not False and d.domain.op != "(]"
                closed = d.domain.op != "()"
                y = sympy.Dummy(
                    **{"nonnegative" if closed else "positive": True}, integer=d.variable.sort == INT or None
                )
                start, far = ends if rising else ends[::-1]
                whole = far.is_finite is False or d.variable.sort == INT
                known[d.variable] = start + (y if rising else -y) if whole else (start + far * y) / (1 + y)
        yield known


def evidently(statement):
    if isinstance(statement, sympy.And):
        return all(map(evidently, statement.args))
    if not isinstance(statement, sympy.Rel):
        return sympy.simplify(statement) == sympy.true
    gap = statement.lhs - statement.rhs
    return any(statement.func(tidy(gap), 0) == sympy.true for tidy in (sympy.factor, sympy.simplify))


def by_points(proposition):
    for known in islice(points(proposition.declarations, {}), 0 if proposition.eventually else 60):
        with suppress(TypeError):  # a comparison with no value
            inside = all(read(assumption, known) == sympy.true for assumption in proposition.assumptions)
            if inside and read(proposition.statement, known) == sympy.false:
                return "refuted"
    return None


def by_signs(proposition):
    return "proved" if all(evidently(read(proposition.statement, known)) for known in measured(proposition)) else None


def by_solving(proposition):
    (d,) = proposition.declarations
    known = {d.variable: (x := sympy.Dummy(real=True))}
    failure = sympy.And(*(read(a, known) for a in proposition.assumptions), ~read(proposition.statement, known))
    span = interval(d.domain, known)
    failing = sympy.solveset(failure, x, span) if isinstance(failure, sympy.Rel) else failure.as_set() & span
    if failing.has(sympy.ConditionSet) or failing.is_empty is None:
        return None
    if failing.is_empty or (proposition.eventually and failing.sup.is_finite):
        return "proved"
    return "refuted" if d.variable.sort != INT or proposition.eventually else None


def decide(proposition):
    for method in (by_points, by_signs, by_solving):
        try:
            if verdict := method(proposition):
                yield verdict
                return
        except Exception:  # SymPy says that it cannot do something in many ways
            continue
