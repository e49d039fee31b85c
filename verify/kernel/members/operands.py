"""The functions, operators, sets and maps in one operation, as explicit members: their sums, images and minimisers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, cast

from symbolic.language.build import (
    TRUE,
    all_of,
    call,
    conjuncts,
    le,
    total,
)
from symbolic.language.explicit import is_object
from symbolic.language.signatures import integer_value
from symbolic.language.sorts import BOOL, OPERATOR, VECTOR, SortError
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num, Var
from verify.kernel.matrices import expanded
from verify.kernel.members.conditions import belongs, is_convex, is_single, squares_as_products
from verify.kernel.members.graphs import Graph
from verify.kernel.members.minimisers import minimisers, quadratic_part
from verify.kernel.members.objects import Blend, Pieces, Samples
from verify.kernel.members.regions import Box, Flat, Region, is_region
from verify.kernel.members.terms import at_most, if_positive, if_zero, known, less, point, squared

if TYPE_CHECKING:
    from verify.kernel.members.coordinates import Members

MOST_TERMS = 256


def anchor(term: Expr) -> Expr:
    """0, where the term has a value."""
    return App("mul", (ZERO, call("entry", term, 1, 1) if term.sort.is_matrix else term))


class Operands:
    """The functions, operators and sets in one operation, with all the terms and conditions that they rest on."""

    def __init__(self, concrete: Members) -> None:
        self.concrete = concrete
        self.terms: list[Expr] = []
        self.conditions: list[Expr] = []
        """Where one is false, the result is not known."""
        self.provisos: list[Expr] = []
        """Where one is false, the operation has no value."""

    def term(self, expr: Expr) -> Expr:
        self.terms.append(self.concrete(expr))
        return self.terms[-1]

    def kept_in(self, result: Expr) -> Expr:
        needed = _surely_needed(result)
        lost = [t for t in dict.fromkeys(self.terms) if t not in needed and self.concrete.may_lack_a_value(t)]
        condition = all_of(
            *self.provisos, *(le(call("abs", anchor(t)), 0) for t in lost), known(all_of(*self.conditions))
        )
        if condition is TRUE:
            return result
        if result.sort == BOOL:
            return App("and", (le(call("provided", 0, condition), 0), result))
        return call("provided", result, condition)

    def operation(self, expr: Expr) -> Expr:
        first, *rest = expr.args
        if first.sort.kind == "map":
            return self._applied(expr)
        if expr.op == "member":
            domain = App(rest[0].op, tuple(map(self.term, rest[0].args)))
            return is_region(self.region(first)) if first.sort.kind == "set" else belongs(self.single(first), domain)
        args = list(map(self.term, rest))
        if first.sort.kind == "set":
            region = self.region(first)
            methods: dict[str, Callable[..., Expr]] = {"pick": region.pick, "proj": region.nearest}
            methods |= {"contains": region.contains, "nonempty": region.nonempty}
            methods |= {"bounded": region.bounded, "diameter": region.diameter}
        else:
            f = self.single(first)
            methods = {"value": f.value, "grad": f.gradient, "apply": f.gradient, "in_domain": f.is_finite_at}
            methods |= {"prox": f.resolvent, "resolvent": f.resolvent, "single_valued": lambda: is_single(f)}
            self.provisos += [less(0, args[1])] if expr.op in ("prox", "resolvent") else []
        if expr.op not in methods:
            raise SortError(f"`{expr.op}` has no form in coordinates")
        return methods[expr.op](*args)

    def _written(self, expr: Expr) -> tuple[Var, Expr]:
        """A variable or a term of a family, as the witness gives it."""
        match expr:
            case App("provided", (inner, condition)):
                self.provisos.append(self.concrete(condition))
                return self._written(inner)
            case Var() if expr in self.concrete.functions:
                return expr, self.concrete.functions[expr]
            case App("at", (Var() as family, index)) if (j := integer_value(index)) is not None:
                self.concrete.listed(family)
                default, *pairs = self.concrete.functions[family].args
                return family, next((f for i, f in zip(pairs[::2], pairs[1::2], strict=True) if i is Num(j)), default)
        raise SortError("a function, an operator, a set or a map has no explicit form")

    def _applied(self, expr: Expr) -> Expr:
        for each in expr.args[1:]:
            if is_object(each):  # the map's value does not depend on it
                self.provisos.append(self.concrete.has_value(each) if not isinstance(each, Var) else TRUE)
        _, written = self._written(expr.args[0])
        args = [self.term(arg) for arg in expr.args[1:] if not is_object(arg)]
        if isinstance(written, Bind) and len(written.variables) == len(args):
            value = body_at(written, *args)
        elif written.op == "cases" and all(len(case.args) == len(args) + 1 for case in written.args[1:]):
            value = written.args[0]
            for *xs, y in (case.args for case in written.args[:0:-1]):
                hit = if_zero(total(_distance(a, x) for a, x in zip(args, xs, strict=True)))
                value = hit * y + (1 - hit) * value
        else:
            raise SortError("a map is not given explicitly, or has another number of arguments")
        wanted = self.concrete.point if expr.sort == VECTOR else expr.sort
        if (
            expr.op != "apply"
            or not value.sort.within(wanted)
            or (value.sort.kind == "complex") != (wanted.kind == "complex")
        ):
            raise SortError("a map gives values of another sort")
        return value

    def combination(self, expr: Expr) -> list[tuple[Expr, Pieces | Samples]]:
        """A function or operator as a weighted sum of members."""
        match expr:
            case App("add" | "sub" | "neg" as op, (*first, last)):
                rest = [(w if op == "add" else -w, f) for w, f in self.combination(last)]
                return [*(part for each in first for part in self.combination(each)), *rest]
            case App("mul" | "div" as op, (a, b)):
                f, c = (b, a) if a.sort.is_number else (a, b)
                weight = self.term(
                    App("div", (ONE, c)) if op == "div" and not c.rational else c if op == "mul" else 1 / c
                )
                return [(weight * w, each) for w, each in self.combination(f)]
            case App("provided", (inner, condition)):
                self.provisos.append(self.concrete(condition))
                return self.combination(inner)
            case Bind("sum"):
                terms = [(counts, part) for counts, term in self._summands(expr) for part in self.combination(term)]
                self._must_count([(counts, f) for counts, (_, f) in terms])
                return [(self.term(counts) * w, f) for counts, (w, f) in terms]
        member = self.concrete.member(*self._written(expr))
        if isinstance(member, Region):
            raise SortError("a set stands for a function")
        return [(ONE, member)]

    def _summands(self, binder: Bind) -> list[tuple[Expr, Expr]]:
        """Each after a factor that is 1 if it counts. Ends that are not numerals must lie among a family's indices."""
        (domain,) = binder.args
        first, last = map(integer_value, domain.args)
        if domain.op != "[]" or not all(end.sort.kind == "integer" for end in domain.args):
            raise SortError("a sum of functions has no closed form")
        if first is not None and last is not None and last - first < MOST_TERMS:
            return [(ONE, body_at(binder, j)) for j in range(first, last + 1)]
        families = (t.args[0] for t in subterms(binder.body) if t.op == "at" and is_object(t))
        listed = [j for family in families for j in self.concrete.listed(family)] or [0]
        indices, (low, high) = range(min(listed), max(listed) + 1)[:MOST_TERMS], domain.args
        self.conditions += [at_most(indices[0], self.term(low)), at_most(self.term(high), indices[-1])]
        return [(if_positive(j + 1 - low) * if_positive(high + 1 - j), body_at(binder, j)) for j in indices]

    def _must_count(self, parts: Sequence[tuple[Expr, Pieces | Samples]]) -> None:
        """A term that does not count would still restrict the domain."""
        for counts, f in parts:
            if isinstance(f, Pieces) and any(g.has_ends for g in f.graphs):
                self.conditions.append(less(0, self.term(counts)))

    def single(self, expr: Expr) -> Pieces | Samples:
        """A sum of operators is taken set by set, so no jump or end of theirs may cancel or vanish."""
        parts = self.combination(expr)
        if len(parts) == 1 and parts[0][0] is ONE:
            return parts[0][1]
        if parts and len(blends := [(w, f) for w, f in parts if isinstance(f, Blend)]) == len(parts):
            return Blend.of((w * c, part) for w, f in blends for c, part in f.weights)
        result = Pieces((Graph(),) * self.concrete.dimension)
        for w, f in parts:
            if isinstance(f, Samples):
                raise SortError("a sum of functions given by samples has no closed form")
            if expr.sort == OPERATOR and any(g.kinks or g.has_ends for g in f.graphs):
                self.conditions.append(less(0, w))
            result += f.times(w)
        return result

    def region(self, expr: Expr) -> Region:
        match expr:
            case App("add", (a, b)):
                return self.region(a) + self.region(b)
            case App("sub" | "neg", (*first, last)):
                return reduce(lambda a, b: b + a, map(self.region, first), self.region(last).times(-ONE))
            case App("mul" | "div" as op, (a, b)):
                inner, c = (b, a) if a.sort.is_number else (a, b)
                return self.region(inner).times(self.term(App("div", (ONE, c)) if op == "div" else c))
            case App("provided", (inner, condition)):
                self.provisos.append(self.concrete(condition))
                return self.region(inner)
            case App("subdiff" | "image" as op, (f, x)):
                member = self.single(f)
                self.conditions += [is_convex(member)] if op == "subdiff" else []
                return member.image(self.term(x))
            case App("normal_cone", (inner, x)):
                return self.region(inner).normals(self.term(x))
            case App("singleton", (x,)):
                return Box.at(self.term(x))
            case App("everywhere"):
                return Box((Graph().domain,) * self.concrete.dimension)
            case App("span", (x, *directions)):
                return Flat(self.term(x), tuple(map(self.term, directions)))
            case Bind("argmins"):
                return self._minimisers(self.concrete.apart(expr))
        region = self.concrete.member(*self._written(expr))
        if not isinstance(region, Region):
            raise SortError("a function stands for a set")
        return region

    def domain(self, domain: Expr) -> Region:
        if domain.op == "whole":
            return self.region(App("everywhere"))
        if domain.op == "within":
            return self.region(domain.args[0])
        raise SortError("this domain has no closed form")

    def _minimisers(self, binder: Bind) -> Region:
        (z,), (domain,) = binder.variables, binder.args
        finite: set[Expr] = set()
        if isinstance(domain, Bind) and z not in domain.free:
            finite, domain = self._finite_ones(body_at(domain, z), z), domain.args[0]
        body = squares_as_products(self._opened(binder.body, z))
        values = {t: Var(f"#value {i}") for i, t in enumerate(subterms(body)) if t.op == "value" and t.args[1] is z}
        coordinates = [Var(f"#z{i}") for i in range(self.concrete.dimension)]
        polynomial = substitute(
            self.concrete(replace(body, dict(values))), {self.concrete.variable(z): point(coordinates)}
        )
        self.terms.append(substitute(polynomial, dict.fromkeys((*coordinates, *values.values()), ZERO)))
        formulas, weights = quadratic_part(expanded(polynomial), coordinates, list(values.values()))
        weighted = dict.fromkeys(finite, cast(Expr, ZERO)) | {
            t.args[0]: w for t, w in zip(values, weights, strict=True)
        }
        sampled = []
        for f, w in weighted.items():
            if isinstance(member := self.single(f), Samples):
                sampled.append((w, member))
            elif _bare(f) in set(map(_bare, finite)) or not any(g.has_ends for g in member.graphs):
                formulas += member.times(w)
            else:
                raise SortError("a function is minimised where it may be infinite")
        return minimisers(formulas, sampled, self.domain(domain))

    def _finite_ones(self, statement: Expr, z: Var) -> set[Expr]:
        """The functions that may be infinite, where the statement says just that they are finite at z."""
        found = set()
        for part in conjuncts(statement):
            if part.op == "in_domain" and part.args[1] is z and z not in part.args[0].free:
                found.add(part.args[0])
            elif isinstance(part, Bind) and part.op == "forall" and z not in part.args[0].free:
                for counts, each in self._summands(part):
                    self.conditions.append(less(0, self.term(counts)) if self.concrete(each) is not TRUE else TRUE)
                    found |= self._finite_ones(each, z)
            elif z in part.free:
                raise SortError("this domain has no closed form")
            else:
                self.conditions.append(self.concrete(part))
        return found

    def _opened(self, body: Expr, z: Var) -> Expr:
        """With sums of functions written out, and with the reader's conditions set aside."""
        if z not in body.free or ("value" not in body.ops and "provided" not in body.ops):
            return body
        if body.op == "provided" and z not in body.args[1].free:
            self.provisos.append(self.concrete(body.args[1]))
            return self._opened(body.args[0], z)
        if isinstance(body, Bind):
            if (
                body.op != "sum"
                or z in body.args[0].free
                or not any(t.op == "value" and z in t.free for t in subterms(body.body))
            ):
                return body
            terms = [App("mul", (counts, self._opened(term, z))) for counts, term in self._summands(body)]
            return reduce(lambda a, b: App("add", (a, b)), terms, cast(Expr, ZERO))
        return App(body.op, tuple(self._opened(arg, z) for arg in body.args)) if body.args else body


def _bare(f: Expr) -> Expr:
    return _bare(f.args[0]) if f.op == "provided" else f


def _distance(a: Expr, b: Expr) -> Expr:
    return call("abs", a - b) if a.sort.is_number else squared(a - b)


def _surely_needed(result: Expr) -> set[Expr]:
    """Terms without whose value it has none."""
    needed, stack = set(), [result]
    while stack:
        if (node := stack.pop()) not in needed:
            needed.add(node)
            stack += (
                node.args[:1]
                if node.op in ("and", "or", "implies")
                else ()
                if node.op in ("surely", "component")
                else node.args
            )
    return needed
