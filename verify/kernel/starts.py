"""A claim about the solutions of differential equations, for one solution from each start.

The start values take the place of the solutions among the variables. Each point of the instance's domain gives a point
of the claim's, at which the statement has the same value: the lines of `run` hold of a `course` as far as it `reaches`
(see `symbolic.language.operations.continuous`). A derivative that is only bounded keeps a constant gap to its bound.
An integral along the solution is one more state, and a `diff` along it is worked out by the chain rule.

Trusted: a witness that gives a solution by its start is checked through this module.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from symbolic.language import traversal
from symbolic.language.build import (
    OO,
    TRUE,
    all_of,
    call,
    conjuncts,
    eq,
    interval,
    is_total,
    le,
    lt,
    membership,
    normal,
)
from symbolic.language.lifetimes import LIFETIME
from symbolic.language.traversal import body_at, fresh, rebuild, substitute, subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel.goal import Rejected, require
from verify.kernel.motion import Motion

TIME = Var("time()")
MARGIN = ONE / 1024
"""How much longer than the last time that the claim names a solution has to last."""


def laws_of(proposition: Proposition) -> dict[Var, Bind]:
    """For each solution, the assumption that gives its derivative."""
    found: dict[Var, Bind] = {}
    for law in proposition.assumptions:
        if isinstance(law, Bind) and law.op == "moves" and (X := _map_in(body_at(law, TIME).args[0])):
            found.setdefault(X, law)
    return found


def bounds_in(proposition: Proposition) -> dict[Var, Bind]:
    """For each derivative that no equation gives, the first assumption that bounds it."""
    laws, found = laws_of(proposition), dict[Var, Bind]()
    speeds = {_map_in(body_at(law, TIME).args[1]) for law in laws.values()}
    for line in proposition.assumptions:
        if isinstance(line, Bind) and line.op == "forall" and line.body.op in ("le", "lt", "ge", "gt"):
            W = _map_in(line.body.args[0], line.variables[0])
            if W and W in speeds and W not in laws and W not in line.body.args[1].free:
                found.setdefault(W, line)
    return found


def names_starts(proposition: Proposition, witness: Mapping[str, Expr]) -> bool:
    return any(X.name not in witness for X in laws_of(proposition))


def _map_in(value: Expr, time: Var = TIME) -> Var | None:
    """X, if the term is X(time), perhaps with a fixed size."""
    if value.op == "sized" and not any(time in size.free for size in value.args[1:]):
        value = value.args[0]
    is_value = value.op == "apply" and value.args[1:] == (time,)
    return value.args[0] if is_value and isinstance(value.args[0], Var) else None


class System:
    """The lines of `run` as y' = F(TIME, y), with the other assumptions and the statement still in terms of maps.

    `states` has a variable for each solution and each integral along one; `starts` and `rates` are keyed by those.
    """

    def __init__(self, proposition: Proposition) -> None:
        self.laws, self.bounds = laws_of(proposition), bounds_in(proposition)
        self.maps, lines = {*self.laws, *self.bounds}, (*self.laws.values(), *self.bounds.values())
        ranges = {line.args[0].args for line in lines}
        require(ranges in ({(ZERO, LIFETIME)}, {(ZERO, OO)}), "the lines do not hold from time 0 to one end")
        require(all(line.args[0].op == "()" for line in self.bounds.values()), "a bound is made at the start")
        self.end, self._domains = lines[0].args[0].args[1], {d.variable: d.domain for d in proposition.declarations}
        require(all(membership(X, self._domains[X]) is TRUE for X in self.maps), "a solution has a narrow domain")
        self.assumptions = [each for each in proposition.assumptions if each not in lines]
        self.declarations = [d for d in proposition.declarations if d.variable not in self.maps]
        self.states: dict[Expr, Var] = {X: Var(f"{X.name}()", X.sort.signature[-1]) for X in self.laws}
        self.starts: dict[Var, Expr] = {self.states[X]: self._start(X) for X in self.laws}
        self.gaps = {W: self._gap(W) for W in self.bounds}
        self.rates: dict[Var, Expr] = {}
        for X, law in self.laws.items():
            self.rates[self.states[X]] = self.in_states(body_at(law, TIME).args[1])

    def _start(self, X: Var) -> Expr:
        value, first = body_at(self.laws[X], ZERO).args[0], call("apply", X, 0)
        for h in self.assumptions:
            is_given = h.op == "eq" and h.args[0] is value and h.args[1].free.isdisjoint(self.maps)
            if is_given and h.args[1].sort.within(first.sort):
                return traversal.replace(value, {first: h.args[1]})
        self.declarations.append(Declaration(x := Var(f"{X.name}(0)", first.sort), self._domains[X].args[-1]))
        return traversal.replace(value, {first: x})

    def _gap(self, W: Var) -> Expr:
        op, gap = self.bounds[W].body.op, Var(f"slack of {W.name}")
        self.declarations.append(Declaration(gap, interval(0, OO, "[)" if op in ("le", "ge") else "()")))
        return -gap if op in ("le", "lt") else gap

    def bounded(self, W: Var, time: Expr) -> Expr:
        return body_at(self.bounds[W], time).args[1] + self.gaps[W]

    def in_states(self, expr: Expr) -> Expr:
        """A term that looks at the solutions at `TIME`, at the start, and by integrals between the two."""
        if expr.free.isdisjoint(self.maps):
            return expr
        match expr:
            case App("apply", (Var() as X, time)) if X in self.laws and time in (TIME, ZERO):
                return self.states[X] if time is TIME else self.starts[self.states[X]]
            case App("apply", (Var() as W, time)) if W in self.bounds and time is TIME:
                return self.in_states(self.bounded(W, TIME))
            case Bind("integral", _, (App(_, ends),)) if ends == (ZERO, TIME):
                return self.accumulated(expr)
            case App(_, args):
                return rebuild(expr, list(map(self.in_states, args)))
            case Bind("sum" | "product" | "vector"):
                expr = apart(expr, {TIME, *self._domains, *self.states.values()})
                return rebuild(expr, list(map(self.in_states, expr.children)))
        raise Rejected("this looks at a solution at another time")

    def accumulated(self, integral: Bind) -> Var:
        """The state that has the integrand for its derivative, and starts at 0."""
        require(TIME not in integral.body.free, "an integrand changes with the upper end")
        g = body_at(integral, TIME)
        if (key := call("changes", g, g)) not in self.states:
            rate = self.in_states(g)
            J = self.states[key] = Var(f"integral {len(self.states)}", integral.sort)
            self.starts[J] = ZERO if J.sort.is_real else call("mul", 0, substitute(rate, {TIME: ZERO, **self.starts}))
            self.rates[J] = rate
        return self.states[key]

    def course(self) -> Bind:
        is_open = {self.states[X] for X, law in self.laws.items() if law.args[0].op == "()"}
        fields = (_damped(self.rates[y], y) if y in is_open else (ZERO, self.rates[y]) for y in self.states.values())
        field = call("field", TRUE, *(part for pair in fields for part in pair))
        return Bind(
            "course", (TIME, *self.states.values()), tuple(map(self.starts.__getitem__, self.states.values())), field
        )


def apart(binder: Bind, taken: set[Var]) -> Bind:
    """With variables that capture none of those taken."""
    variables: list[Var] = []
    for x in binder.variables:
        variables.append(fresh(x.name, (*taken, *binder.free, *variables), x.sort))
    return Bind(binder.op, tuple(variables), binder.args, body_at(binder, *variables))


def _damped(rate: Expr, y: Var) -> tuple[Expr, Expr]:
    """r and F, with rate = F − r·y/t for t > 0. Nothing is dropped, so where those have values the rate has one."""

    def is_damping(term: Expr) -> Expr | None:
        """c, if the term is c·y/t."""
        above, below = _factors(term)
        states = [x for x in above if y is (x.args[0] if x.op == "sized" else x)]
        if len(states) != 1 or above.count(states[0]) != 1 or below.count(TIME) != 1:
            return None
        c: Expr = ONE
        for x in (x for x in above if x is not states[0]):
            c = call("mul", c, x)
        for x in (x for x in below if x is not TIME):
            c = call("div", c, x)
        return c if c.sort.is_real and not any(x.name.endswith("()") for x in c.free) else None

    strength: Expr = ZERO
    rest: list[Expr] = []
    for term in _terms(rate):
        c = is_damping(term)
        strength, rest = (strength, [*rest, term]) if c is None else (call("sub", strength, c), rest)
    if strength is ZERO:
        return ZERO, rate
    force = rest[0] if rest else call("mul", 0, y)
    for term in rest[1:]:
        force = call("add", force, term)
    return strength, force


def _terms(expr: Expr) -> list[Expr]:
    """It is their sum. Only what holds a division by the time is multiplied out."""
    if not any(node.op == "div" and TIME in node.args[1].free for node in subterms(expr)):
        return [expr]
    match expr:
        case App("add", (a, b)):
            return [*_terms(a), *_terms(b)]
        case App("sub", (a, b)):
            return [*_terms(a), *(call("neg", term) for term in _terms(b))]
        case App("neg", (a,)):
            return [call("neg", term) for term in _terms(a)]
        case App("mul", (a, b)):
            return [call("mul", u, v) for u in _terms(a) for v in _terms(b)]
    return [expr]


def _factors(term: Expr) -> tuple[list[Expr], list[Expr]]:
    """It is the product of the first, over that of the second."""
    match term:
        case App("neg", (a,)):
            above, below = _factors(a)
            return [-ONE, *above], below
        case App("mul", (a, b)):
            (p, q), (r, s) = _factors(a), _factors(b)
            return p + r, q + s
        case App("div", (a, b)):
            (p, q), (r, s) = _factors(a), _factors(b)
            return (p, q + r) if not s else (p, [*q, b])
    return [term], []


@lru_cache(maxsize=32)
def from_starts(proposition: Proposition) -> Proposition:
    system = System(proposition)
    require(system.end is LIFETIME, "no solution is enclosed for all time")
    formulas, conditions = _without_derivatives(proposition, system, [proposition.statement, *system.assumptions])
    integrals = (t for t in subterms(*formulas) if isinstance(t, Bind) and t.op == "integral" and t.free & system.maps)
    sums = {integral: system.accumulated(integral) for integral in integrals}
    conditions += [all_of(le(0, a), le(a, b), lt(b, LIFETIME)) for a, b in (each.args[0].args for each in sums)]
    course, declared = system.course(), {d.variable for d in system.declarations}

    def along(y: Var, time: Expr) -> Expr:
        return system.starts[y] if time is ZERO else call("along", course, course.variables.index(y) - 1, written(time))

    @cache
    def written(expr: Expr) -> Expr:
        if expr.free.isdisjoint(system.maps):
            return expr
        if expr.op == "apply" and isinstance(X := expr.args[0], Var) and X in system.maps:
            time = expr.args[1]
            return along(system.states[X], time) if X in system.laws else written(system.bounded(X, time))
        if isinstance(expr, Bind) and expr in sums:
            return call("sub", *(along(sums[expr], end) for end in expr.args[0].args[::-1]))
        require(expr.children and expr.op != "run", "a solution is used in another way than at a time")
        expr = apart(expr, declared) if isinstance(expr, Bind) else expr
        return rebuild(expr, list(map(written, expr.children)))

    statement, *assumptions = map(written, (*formulas, *conditions))
    assumptions = [h for h in assumptions if not (h.op == "eq" and h.args[0] is h.args[1] and is_total(h))]
    require(all(d.domain.free <= declared for d in system.declarations), "a domain depends on a solution")
    instance = replace(
        proposition,
        declarations=tuple(system.declarations),
        assumptions=(*assumptions, call("reaches", course, LIFETIME)),
        statement=statement,
        links=(),
    )
    return _just_long_enough(instance)


def _without_derivatives(
    proposition: Proposition, system: System, formulas: Sequence[Expr]
) -> tuple[list[Expr], list[Expr]]:
    """The formulas with its value for each `diff` along a solution, and the conditions for that."""
    inside = (part for d in proposition.declarations for part in conjuncts(membership(d.variable, d.domain)))
    motion = Motion(TIME, (*system.laws.values(), *(part for part in inside if part.op == "member")), LIFETIME)
    values, conditions = dict[Expr, Expr](), list[Expr]()
    for term in subterms(*formulas):
        if isinstance(term, Bind) and term.op == "diff" and term.free & system.maps:
            require("integral" not in term.ops, "the derivative of an integral is not enclosed")
            f, now = body_at(term, TIME), {TIME: term.args[0]}
            values[term], here = substitute(motion.rate(f), now), substitute(f, now)
            conditions += [substitute(normal(motion.smooth(f)), now), eq(here, here), eq(values[term], values[term])]
    return [traversal.replace(formula, values) for formula in formulas], conditions


def _just_long_enough(instance: Proposition) -> Proposition:
    """With a lifetime a little beyond the times that are named, if those are known."""
    formulas = (instance.statement, *instance.assumptions)
    others = [d for d in instance.declarations if d.variable is not LIFETIME]
    guards = [node for node in subterms(*formulas, under_binders=True) if node.op == "lt" and node.args[1] is LIFETIME]
    times, outside = [guard.args[0] for guard in guards], set(subterms(*formulas))
    if not all(guard in outside and is_total(time) for guard, time in zip(guards, times, strict=True)):
        return instance
    last = call("max", 0, *times) if times else ZERO
    changes: dict[Expr, Expr] = {**dict.fromkeys(guards, TRUE), LIFETIME: last + MARGIN}
    statement, *assumptions = (traversal.replace(formula, changes) for formula in formulas)
    kept = tuple(h for h in assumptions if h is not TRUE)
    return replace(instance, declarations=tuple(others), assumptions=kept, statement=statement)
