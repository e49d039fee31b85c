"""Reading the calls whose meaning rests on declarations: values, gradients, proximal steps, maps and families."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language import domains, overloads
from symbolic.language.build import TRUE, WHOLE, all_of, call, is_integer, le, provided
from symbolic.language.declared import classes_of, domains_of, surely_at_most
from symbolic.language.finiteness import counted
from symbolic.language.oracles import oracle, parts
from symbolic.language.overloads import as_sort
from symbolic.language.sorts import FUNCTION, INT, OPERATOR, REAL, SET, VECTOR, SortError, map_sort
from symbolic.language.traversal import fresh, subterms
from symbolic.language.tree import ONE, Bind, Expr, Var

if TYPE_CHECKING:
    from symbolic.language.checker import Checker

_OPERANDS = {
    "grad": (FUNCTION, VECTOR),
    "subdiff": (FUNCTION, VECTOR),
    "normal_cone": (SET, VECTOR),
    "diameter": (SET,),
    "prox": (FUNCTION, VECTOR, REAL),
    "proj": (SET, VECTOR),
    "resolvent": (OPERATOR, VECTOR, REAL),
    "lmo": (SET, VECTOR),
    "line_search": (FUNCTION, VECTOR, VECTOR),
}
CHOICES = {"lmo": (2, 2), "line_search": (3, None)}
"""The calls that choose among minimisers, with the least and the most arguments."""
_NEEDS = {"prox": "convex", "resolvent": "monotone", "proj": "convex_sets"}


def function(checker: Checker, name: str, args: Sequence[Expr]) -> Expr:
    """A call by name, with the right number of arguments."""
    if name in ("norm", "dot"):
        checker.wishes += [(arg, VECTOR) for arg in args if arg.sort == REAL]
    if name in ("min", "max") and len(args) == 1:
        raise SortError(f"`{name}` of one term says nothing; write `{name}(a, b)` or `{name}(expr, x in DOMAIN)`")
    if name not in _OPERANDS:
        return overloads.function(name, args)
    sorts = _OPERANDS[name]
    f, *others = args = [as_sort(arg, sorts[min(i, len(sorts) - 1)]) for i, arg in enumerate(args)]
    if name == "grad":
        if not has_one_slope(checker, f):
            raise SortError(
                "this function need not have a gradient; add `& differentiable` to its class, or use `subdiff`"
            )
        return oracle("grad", f, *others)
    if name == "diameter":
        return provided(call(name, f), call("bounded", f))
    if name in CHOICES:
        return _choice(checker, name, args)
    if name not in _NEEDS:
        return call(name, *args)
    is_declared = any(row.convex for row in classes_of(f, checker.domains))
    is_declared |= any(domain.op == "convex_sets" for domain in domains_of(f, checker.domains))
    return provided(call(name, *args), TRUE if is_declared else call("member", f, call(_NEEDS[name])))


def has_one_slope(checker: Checker, f: Expr) -> bool:
    return all(any(row.single for row in classes_of(part, checker.domains)) for part in parts(f))


def applied(checker: Checker, f: Expr, args: Sequence[Expr]) -> Expr:
    """`f(x)`, for a function, an operator or an unknown map."""
    wanted = f.sort.signature[:-1] or (VECTOR,)
    if len(args) != len(wanted):
        raise SortError(f"{f.sort} of {len(wanted)} argument{'s' * (len(wanted) > 1)} is given {len(args)}")
    args = [
        _whole(x) if (x.sort, sort) == (REAL, INT) else as_sort(x, sort) for x, sort in zip(args, wanted, strict=True)
    ]
    if f.sort == FUNCTION:
        return oracle("value", f, args[0])
    if f.sort == OPERATOR:
        return oracle("apply" if has_one_slope(checker, f) else "image", f, args[0])
    sources = [d.args[:-1] for d in domains_of(f, checker.domains) if d.op == "functions"]
    for each in sources:
        args = list(map(domains.require_size, args, each))
    outside = [
        (x, d) for each in sources for x, d in zip(args, each, strict=True) if d not in domains_of(x, checker.domains)
    ]
    return provided(call("apply", f, *args), all_of(*(domains.inside_of(x, d) for x, d in outside)))


def _whole(x: Expr) -> Expr:
    """A real term, such as a term of a run, as the argument of a map on the integers."""
    return provided(call("floor", x), is_integer(x))


def indexed(checker: Checker, array: Expr, indices: Sequence[Expr]) -> Expr:
    """A term of a family has a value only from 1 to its size."""
    if array.sort.is_number and array.op not in ("scalar", "at") and "at" not in array.ops:
        advice = "a sequence is declared as `a in sequences(reals)`, or not at all; and no other name may hide it"
        raise SortError(f"{array.sort} has no entries; {advice}")
    ranges = [d for node in subterms(array) if node.op in ("vector", "matrix") for d in node.args]
    if array.sort.is_matrix and any(d.args[0].rational != (d.op[0] == "[") for d in ranges):
        raise SortError(
            "entries are counted from 1, and this array's range starts elsewhere; shift it to `integers[1, n]`"
        )
    term = overloads.indexed(array, indices)
    if term.op != "at":
        return term
    i, sizes = term.args[1], [d.args[0] for d in domains_of(array, checker.domains) if d.op == "family"]
    bounds = [(ONE, i), *((i, n) for n in sizes if i is not ONE)] if sizes else []
    unsure = (le(a, b) for a, b in bounds if not surely_at_most(a, b, checker.domains))
    return provided(term, all_of(*unsure, is_integer(i) if sizes else TRUE))


def argmins(checker: Checker, z: Var, domain: Expr, body: Expr) -> Bind:
    return counted("argmins", z, domain, as_sort(body, REAL), checker.domains)


def minimisers(checker: Checker, f: Expr, members: Expr | None = None) -> Bind:
    """Of a function, among the `members` of a set or among all vectors."""
    z = fresh("z", f.free | (members or f).free, VECTOR)
    return argmins(checker, z, call("within", members) if members else WHOLE, oracle("value", f, z))


def _choice(checker: Checker, name: str, args: Sequence[Expr]) -> Expr:
    """One unknown map makes all such choices, so equal arguments give the same one."""
    if name == "lmo":
        z = fresh("z", args[0].free | args[1].free, VECTOR)
        best = argmins(checker, z, call("within", args[0]), call("dot", args[1], z))
    else:
        best, name = minimisers(checker, args[0], call("span", *args[1:])), f"{name}{len(args) - 2}"
    chooser = Var(f"{name}()", map_sort(*(arg.sort for arg in args), VECTOR))
    checker.hidden[chooser] = None
    return provided(call("pick", best, call("apply", chooser, *args)), call("nonempty", best))
