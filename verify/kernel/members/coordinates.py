"""Each operation on functions, operators, sets and maps, rewritten in coordinates for explicit members.

The result has the value of the original, or none. It has none wherever the original has none, since every operand is
kept in it, if need be with the factor 0. Where it may lack a value that the original has, it `is_partial`.

`pick(S, w)` becomes the member of S that is nearest to w, or one that is fixed by S and w. A claim is made for every w,
so the same run is also that of the claim with this member for w.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import cast

from symbolic.language.build import (
    LINE,
    MINUS_OO,
    OO,
    TRUE,
    WHOLE,
    all_of,
    any_of,
    call,
    eq,
    implies,
    interval,
    le,
    membership,
    ne,
)
from symbolic.language.explicit import EXPLICIT_FUNCTIONS, Coordinates, is_object
from symbolic.language.runs import Recurrence, at, solutions
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import BOOL, DOMAIN, INT, REAL, Sort, SortError
from symbolic.language.traversal import body_at, fresh, replace, subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num, Var
from verify.kernel.meaning import defined, plain
from verify.kernel.members.objects import Blend, Pieces, Samples, read
from verify.kernel.members.operands import Operands
from verify.kernel.members.regions import Box, Region
from verify.kernel.members.terms import NO_VALUE, guarded, known

_NARROWED = ("within", "meet", "such_that", "sequences", "family")
_SHORT_COLUMNS = [Sort("real", (n, 1)) for n in range(1, 13)]
_DATA = frozenset(("interpolant", "envelope", "pairs", "hull"))


class Members(Coordinates):
    """`functions` gives each function, operator, set and map, and `classes` those of the ones given by samples."""

    def __init__(self, dimension: int, members: Mapping[Var, Expr], classes: Mapping[Var, Sequence[Expr]]) -> None:
        super().__init__(dimension, members)
        self.dimension, self.classes = dimension, classes
        self._parameters = frozenset(self._meant)
        self._sequences: set[Var] = set()
        """Those that runs bind. Whether their terms have a value is not written in a line of the run."""
        for x, member in members.items():
            if (x.sort.kind, x.sort.sequence) != (member.sort.kind, member.sort.sequence) or x.sort.sequence > 1:
                raise SortError(f"`{x.name}` is {x.sort}, and the witness gives {member.sort}")

    def is_partial(self, rewritten: Expr) -> bool:
        sampled = any(not _DATA.isdisjoint(member.ops) for member in self.functions.values())
        return sampled or ("div" in rewritten.ops and NO_VALUE in subterms(rewritten, under_binders=True))

    def member(self, x: Var, written: Expr) -> Pieces | Samples | Region:
        member = read(written)
        if isinstance(member, Samples) and not isinstance(member, Blend):
            return type(member)(written, tuple(map(self, self.classes.get(x, ()))))
        return member

    def region(self, expr: Expr) -> Region:
        """For the search, which aims at its points."""
        return Operands(self).region(expr)

    def apart(self, binder: Bind) -> Bind:
        """With no variable that hides a parameter of a class, which memberships and envelopes bring under it."""
        if "member" not in binder.ops and all("envelope" not in f.ops for f in self.functions.values()):
            return binder
        hidden = {x for domains in self.classes.values() for domain in domains for x in domain.free}
        if hidden.isdisjoint(binder.variables):
            return binder
        taken, xs = (*hidden, *binder.free, *binder.variables, *self._meant), list[Var]()
        for x in binder.variables:
            xs.append(fresh(x.name, (*taken, *xs), x.sort) if x in hidden else x)
        return Bind(binder.op, tuple(xs), binder.args, body_at(binder, *xs))

    def _rewritten(self, expr: Expr) -> Expr:
        expr = self.apart(expr) if isinstance(expr, Bind) else expr
        match expr:
            case Var() if expr in self._parameters:
                return expr
            case App("dim"):
                return Num(self.dimension)
            case App("point", (column,)):
                return call("scalar", self(column)) if self.dimension == 1 else self(column)
            case App("coordinates", (v,)):
                return call("column", self(v)) if self.dimension == 1 else self(v)
            case App("surely", (inner,)) if self.is_partial(self(inner)):
                return self(inner)  # that it has no value here does not show that it has none in the claim
            case App("regardless", (inner,)):
                return (self._by_index(expr, inner) or self._offers(inner)) if inner.op == "nonempty" else self(inner)
            case App("value" | "grad", (Var() as f, _)) if self.functions.get(f, f).op in EXPLICIT_FUNCTIONS:
                if expr.op == "value" or not isinstance(g := self.member(f, self.functions[f]), Samples) or g.is_single:
                    return super()._rewritten(expr)
            case Bind("run"):
                self._sequences.update(expr.variables)
            case Bind(_, (z,), (domain,)) if domain.op in _NARROWED and expr.op != "argmins":
                return self._over(expr, z, domain)
        if isinstance(expr, App) and not is_object(expr) and any(map(is_object, expr.args)):
            return self._by_index(expr, expr) or (operands := Operands(self)).kept_in(operands.operation(expr))
        return self._by_entries(super()._rewritten(expr))

    def _by_entries(self, expr: Expr) -> Expr:
        """A quantifier over short columns as one over each entry, which is how the search can take it apart.

        Certificates with smooth functions alone hold it in the other form.
        """
        match expr:
            case Bind("forall" | "exists" as op, (z,), (App("whole" | "matrices") as domain,)) if not domain.free:
                is_released = all(f.op in EXPLICIT_FUNCTIONS for f in self.functions.values())
                if z.sort in _SHORT_COLUMNS and not is_released:
                    xs = [fresh(f"{z.name}_{i + 1}_", expr.body.free) for i in range(_SHORT_COLUMNS.index(z.sort) + 1)]
                    body = body_at(expr, call("column", *xs))
                    return reduce(lambda inner, x: Bind(op, (x,), (LINE,), inner), reversed(xs), body)
        return expr

    def may_lack_a_value(self, term: Expr) -> bool:
        """Of a term in coordinates."""
        in_runs = {x.name for x in self._sequences}
        return any(x.sort.sequence and x.name in in_runs for x in term.free) or defined(term) is not TRUE

    def _over(self, binder: Bind, z: Var, domain: Expr) -> Expr:
        """A quantifier takes the domain into its body. Any other binder needs an interval."""
        y, operands = self.variable(z), Operands(self)
        if binder.op in ("forall", "exists") and z not in domain.free:
            inside = App("implies" if binder.op == "forall" else "and", (membership(z, domain), binder.body))
            whole = Bind(binder.op, (y,), (LINE if y.sort.is_real else WHOLE,), self(inside))
            return all_of(self.has_value(domain), self._by_entries(whole))
        if isinstance(domain, Bind) and self._are_finite(domain.body):
            return self(Bind(binder.op, (z,), domain.args, binder.body))
        region = operands.domain(domain)
        if (
            not isinstance(region, Box)
            or y.sort != REAL
            or not {(r := region.ranges[0]).no_low, r.no_high} <= {ZERO, ONE}
        ):
            raise SortError(f"`{binder.op}` over this set has no closed form")
        ends = interval(MINUS_OO if r.no_low is ONE else r.low, OO if r.no_high is ONE else r.high)
        if region.where is not TRUE or operands.kept_in(ends) is not ends:
            raise SortError(f"`{binder.op}` over this set has no closed form")
        return Bind(binder.op, (y,), (ends,), self(binder.body))

    def _are_finite(self, statement: Expr) -> bool:
        """Does it say only that some values, which the binder's body names, are finite, of members that always are?"""
        if statement.op in ("and", "forall"):
            return all(self._are_finite(part) for part in statement.children if part.sort == BOOL)
        members = (self.functions.get(x) for x in statement.args[0].free if is_object(x)) if statement.args else ()
        return statement.op == "in_domain" and all(f and f.ops.isdisjoint(INTERVALS) for f in members)

    def has_value(self, expr: Expr) -> Expr:
        """True where a set or a domain has a value, and else without one."""
        if self._sequences.isdisjoint(expr.free):
            return known(self(defined(expr)))
        raise SortError("a line of a run quantifies over a set")

    def _by_index(self, expr: Expr, operation: Expr) -> Expr | None:
        """Where a member of a family has an index that is not a numeral, each listed one in turn."""
        varying = (t for t in _family_terms(operation) if integer_value(t.args[1]) is None)
        term = next((t for t in varying if replace(expr, {t: at(t.args[0], 0)}) is not expr), None)
        if term is None:
            return None
        family, index, listed = term.args[0], self(term.args[1]), self.listed(term.args[0])
        cases = {j: self(replace(expr, {term: at(family, j)})) for j in (*listed, max(listed, default=0) + 1)}
        default = cases.pop(max(cases))
        if expr.sort == BOOL:
            has_index = TRUE if index.op == "variable" and index.sort == INT else le(at(call("table", 0), index), 0)
            parts = [implies(eq(index, j), case) for j, case in cases.items() if case is not default]
            others = all_of(*(ne(index, j) for j, case in cases.items() if case is not default))
            return all_of(has_index, *parts, implies(others, default))
        if not cases or not any(map(self.is_partial, (default, *cases.values()))):
            return at(call("table", default, *(part for j, case in cases.items() for part in (j, case))), index)
        rest = call(
            "table", ZERO if default.sort.is_number else call("zeros", *cast(tuple[int, int], default.sort.shape))
        )
        (lazily,) = solutions([Recurrence(Var("#term", rest.sort), cases, 0, None, rest)])
        return guarded(at(lazily, index), any_of(*(eq(index, j) for j in cases)))

    def listed(self, family: Expr) -> list[int]:
        table = self.functions.get(family) if isinstance(family, Var) else None
        if table is None or table.op != "table":
            raise SortError("a family is not given by a table")
        return sorted({cast(int, integer_value(j)) for j in table.args[1::2]})

    def _offers(self, nonempty: Expr) -> Expr:
        """Said of every step of a run. It is often true whatever the terms are, though samples reach few steps."""
        operands = Operands(self)
        inhabited = operands.region(plain(nonempty.args[0])).nonempty()
        return all_of(known(all_of(*operands.conditions)), inhabited)


def _family_terms(expr: Expr) -> Iterator[Expr]:
    """Those in its functions, operators and sets, and in the formulas that define a set."""
    for child in expr.children:
        if child.op == "at" and is_object(child):
            yield child
        elif is_object(child) or child.sort == DOMAIN:
            yield from _family_terms(child)
        elif isinstance(expr, Bind):
            yield from (t for t in subterms(child) if t.op == "at" and is_object(t))
