"""A random claim on one finite probability space, as a claim with no randomness: each expectation is written out.

A witness names the space, and fixes the claim's integers so that runs are short.

    P(1), P(2), …     for variables of `random`: the probabilities of the outcomes. X becomes X(1), X(2), …, and what
                      stands outside every expectation is taken at the first outcome
    w.direction       for noise of a variance at most v: a point u with ‖u‖ <= 1, and w[k] = ±√v·u on a fair coin
    i[0], w[0].sign   the draws at which the statement fails, as far as it reads them outside every expectation

Each point of the instance's domain is a point of the claim's, and the statement has the same value there, or none.

Trusted: a counterexample to a random claim is checked through this module.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import cast

from symbolic.language.build import LINE, ORIGIN, TRUE, WHOLE, all_of, call, eq, implies, le, lt, membership, total
from symbolic.language.expectations import admissible_law, law_of
from symbolic.language.operations.chance import OUTCOME, values_of
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.stages import OMEGA, Stage, Unbounded, known, needs
from symbolic.language.traversal import body_at, rebuild, substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel.goal import Rejected, require

Draw = tuple[int, int]
"""A step, and a place in it."""
Path = tuple[tuple[Draw, int], ...]
"""An outcome, as the value of each draw in order. With variables of `random` it is their one draw, at `_ONLY`."""
Outcomes = Mapping[Var, Path]

MOST_PATHS, MOST_TERMS = 8192, 32
_ONLY = (0, 1)


def is_random(proposition: Proposition) -> bool:
    statements = (proposition.statement, *proposition.assumptions)
    declared = any(OUTCOME in (d.variable.sort, *d.variable.sort.signature) for d in proposition.declarations)
    return declared or any("expectation" in statement.ops for statement in statements)


def on_a_finite_space(proposition: Proposition, witness: Mapping[str, Expr]) -> tuple[Proposition, dict[str, Expr]]:
    """The instance, and the part of the witness that is still to be put in."""
    space = Space(proposition, witness)
    path = tuple((draw, space.chosen(draw, witness)) for draw in space.draws_in(space.statement, OMEGA))
    at_hand = {OMEGA: path}
    statement = space.written_out(space.statement, at_hand)
    assumptions = [space.written_out(each, {}) for each in space.assumptions]
    declarations = [each for declaration in proposition.declarations for each in space.declared(declaration)]
    conditions = [*space.conditions, space.is_possible(path)]
    instance = Proposition(
        (*declarations, *space.directions.values()),
        tuple(each for each in dict.fromkeys((*conditions, *assumptions)) if each is not TRUE),
        statement,
    )
    used = {*map(space.name, (draw for draw, _ in path)), *space.names}
    return instance, {name: value for name, value in witness.items() if name not in used}


class Space:
    """`conditions` collects what must hold for the laws to exist as far as they are read."""

    def __init__(self, proposition: Proposition, witness: Mapping[str, Expr]) -> None:
        require(not proposition.eventually and not proposition.givens, "a finite space serves one plain claim")
        integers = [d.variable for d in proposition.declarations if d.variable.sort == INT]
        self.fixed = {x: witness.get(x.name, x) for x in integers}
        require(all(isinstance(n, Num) for n in self.fixed.values()), "the integers of a random claim are numerals")
        self._drawn = {law.args[0] for each in proposition.assumptions if (law := law_of(each))}
        self.statement = self._steady(substitute(proposition.statement, self.fixed))
        assumptions = [self._steady(substitute(each, self.fixed)) for each in proposition.assumptions]
        self.assumptions = [each for each in assumptions if not law_of(each)]
        stated = [law for each in assumptions if (law := law_of(each))]
        self.laws = dict(sorted(((integer_value(law.args[2]) or 0, law) for law in stated), key=lambda pair: pair[0]))
        require(len(self.laws) == len(stated) == len({law.args[0] for law in stated}), "two laws share a draw")
        self.names = [name for i in range(1, MOST_TERMS) if (name := f"P({i})") in witness and not self.laws]
        self.chances = [witness[name] for name in self.names]
        self.conditions: list[Expr] = [admissible_law(self.law((0, place))) for place in self.laws]
        self.directions = {p: _direction(law) for p, law in self.laws.items() if law.op == "noise"}
        for each in self.directions.values():
            u = each.variable
            self.conditions.append(le(call("dot", u, u) if u.sort == VECTOR else u**2, 1))
        self.conditions = [self._settled(each) for each in self.conditions]
        if not self.laws:
            self.conditions += [eq(total(self.chances), 1), *(lt(0, chance) for chance in self.chances)]
        self._done: dict[tuple[Expr, tuple[tuple[Var, Path], ...]], Expr] = {}
        self._paths = 0

    def _steady(self, expr: Expr) -> Expr:
        """A free term or a choice may follow the draws. Here it does not."""
        if expr.op == "draws" and expr.args[0] not in self._drawn:
            return _without_outcome(expr.args[0])
        return rebuild(expr, list(map(self._steady, expr.children))) if "draws" in expr.ops else expr

    def _settled(self, condition: Expr) -> Expr:
        """One that reads a draw is added when the draw is made."""
        return TRUE if OMEGA in condition.free else condition

    def law(self, draw: Draw) -> Expr:
        law = self.laws[draw[1]]
        return substitute(law, {cast(Var, law.args[3]): draw[0]})

    def name(self, draw: Draw) -> str:
        if not self.laws:
            return ""
        law = self.laws[draw[1]]
        return f"{_stem(law)}[{draw[0]}]" + ".sign" * (law.op == "noise")

    def options(self, draw: Draw) -> dict[int, Expr]:
        """The values of a draw, with their probabilities."""
        if not self.laws:
            return dict(enumerate(self.chances, 1))
        law = self.law(draw)
        if law.op == "noise":
            return {1: ONE / 2, -1: ONE / 2}
        require(OMEGA not in admissible_law(law).free, "the parameters of a draw from finitely many values are random")
        self.conditions.append(admissible_law(law))
        if law.op == "bernoulli":
            return {1: law.args[4], 0: 1 - law.args[4]}
        low, high = map(integer_value, law.args[4:])
        if low is None or high is None or not 0 <= high - low < MOST_TERMS:
            raise Rejected("a uniform draw has too many values, or none")
        return dict.fromkeys(range(low, high + 1), ONE / (high - low + 1))

    def chosen(self, draw: Draw, witness: Mapping[str, Expr]) -> int:
        value = integer_value(witness.get(self.name(draw), OMEGA)) if self.laws else 1
        if value is None or value not in self.options(draw):
            raise Rejected(f"the witness gives no possible value for `{self.name(draw)}`")
        return value

    def is_possible(self, path: Path) -> Expr:
        return all_of(*(lt(0, p) for draw, value in path if (p := self.options(draw)[value]).free or not p.rational))

    def draws_in(self, term: Expr, outcome: Var) -> list[Draw]:
        """In order, up to the last that the term reads."""
        if not self.laws:
            return [_ONLY] * (outcome in term.free)
        try:
            stages = [(integer_value(step), place) for step, place in needs(term, outcome)]
        except Unbounded:
            raise Rejected("a term reads draws without end") from None
        last = max(((k, p) for k, p in stages if k is not None), default=(0, 0))
        require(all(k is not None for k, _ in stages) and last[0] < MOST_TERMS, "a term reads draws too far along")
        return [(k, p) for k in range(last[0] + 1) for p in self.laws if (k, p) <= last]

    def paths(self, start: Path, draws: Sequence[Draw]) -> Iterator[tuple[Path, Expr]]:
        """Each way to go on, with its probability."""
        self._paths += 1
        require(self._paths <= MOST_PATHS, "there are too many outcomes")
        if not draws:
            yield start, ONE
            return
        for value, chance in self.options(draws[0]).items():
            yield from ((path, chance * rest) for path, rest in self.paths((*start, (draws[0], value)), draws[1:]))

    def declared(self, declaration: Declaration) -> Iterator[Declaration]:
        x, domain = declaration.variable, self.written_out(substitute(declaration.domain, self.fixed), {})
        if x in self.fixed:
            self.conditions.append(
                all_of(call("surely", Bind("forall", (x,), (domain,), TRUE)), membership(self.fixed[x], domain))
            )
            yield Declaration(x, call("set", self.fixed[x]))
        elif values_of(x.sort) and not self.laws:
            yield from (Declaration(self.at(x, i), _of_values(domain)) for i in self.options(_ONLY))
        elif x is not OMEGA and all(x is not law.args[0] for law in self.laws.values()):
            require(not values_of(x.sort) or domain is WHOLE, "a variable that is random has no law")
            yield replace(declaration, variable=_without_outcome(x) if values_of(x.sort) else x, domain=domain)

    def at(self, X: Expr, outcome: int) -> Var:
        values = values_of(X.sort)
        if not isinstance(X, Var) or values is None:
            raise Rejected("this random variable is not written out")
        return Var(f"{X.name}({outcome})", replace(values, sequence=values.sequence + X.sort.sequence))

    def written_out(self, expr: Expr, outcomes: Outcomes) -> Expr:
        if expr.ops.isdisjoint(("expectation", "apply", "draws", "forall")):
            return expr
        key = expr, tuple((x, path) for x, path in outcomes.items() if x in expr.free)
        if key not in self._done:
            self._done[key] = self._written_out(expr, outcomes)
        return self._done[key]

    def _written_out(self, expr: Expr, outcomes: Outcomes) -> Expr:
        match expr:
            case App("finite", (Bind("expectation"),)):
                return TRUE
            case App("apply", (X, Var() as outcome)) if outcome.sort == OUTCOME:
                require(outcome in outcomes and not self.laws, "a random variable stands beside draws")
                return self._value(X, dict(outcomes[outcome])[_ONLY], outcomes)
            case App("draws", (W, Var() as outcome, place)):
                law = self.laws.get(integer_value(place) or 0)
                require(outcome in outcomes and law and law.args[0] is W, "a choice that is random has no law")
                return self._table(integer_value(place) or 0, outcomes[outcome])
            case Bind("expectation" | "forall" as op, (x,), args, body) if x.sort == OUTCOME:
                start = self._given(args[1:], outcomes)
                draws = [draw for draw in self.draws_in(body, x) if draw not in dict(start)]
                cases = [
                    (path, p, self.written_out(body, {**outcomes, x: path})) for path, p in self.paths(start, draws)
                ]
                if op == "forall":
                    return all_of(*(implies(self.is_possible(path), value) for path, _, value in cases))
                return total(call("mul", p, value) for _, p, value in cases)
            case Bind("sum" | "forall" as op, (i,), (domain,)) if "expectation" in expr.ops and i.sort == INT:
                parts = [self.written_out(body_at(expr, n), outcomes) for n in _members(domain)]
                return all_of(*parts) if op == "forall" else total(parts) if parts or expr.sort != VECTOR else ORIGIN
            case Bind(_, variables):
                require(
                    all(OUTCOME not in (x.sort, *x.sort.signature) for x in variables), "a bound variable is random"
                )
        return rebuild(expr, [self.written_out(child, outcomes) for child in expr.children])

    def _value(self, X: Expr, outcome: int, outcomes: Outcomes) -> Expr:
        if X.op in ("at", "provided"):
            return call(X.op, self._value(X.args[0], outcome, outcomes), self.written_out(X.args[1], outcomes))
        return self.at(X, outcome)

    def _given(self, args: Sequence[Expr], outcomes: Outcomes) -> Path:
        if not args:
            return ()
        step, path = integer_value(args[1]), outcomes.get(cast(Var, args[0]))
        if step is None or path is None or not self.laws:
            raise Rejected("an expectation is given a step that is not a numeral")
        return tuple(each for each in path if each[0] < (step, 0))

    def _table(self, place: int, path: Path) -> Expr:
        """No term beyond the path is read: `draws_in` saw to that."""
        law, entries = self.laws[place], list[Expr]()
        for i, (draw, value) in enumerate(path):
            if draw[1] == place:
                entries += [Num(draw[0]), Num(value) if law.op != "noise" else value * self._spread(draw, path[:i])]
        if law.op != "noise":
            return Bind("sequence", (_INDEX,), (), call("floor", call("at", call("table", 0, *entries), _INDEX)))
        return call("table", ORIGIN if self.directions[place].variable.sort == VECTOR else ZERO, *entries)

    def _spread(self, draw: Draw, before: Path) -> Expr:
        v = self.law(draw).args[4]
        require(known(v, OMEGA, Stage(Num(draw[0]), draw[1] - 1)) is TRUE, "a variance reads later draws")
        variance = self.written_out(v, {OMEGA: before})
        self.conditions.append(implies(self.is_possible(before), le(0, variance)))
        return call("mul", call("sqrt", variance), self.directions[draw[1]].variable)


_INDEX = Var("k", INT)


def _without_outcome(W: Expr) -> Var:
    values = values_of(W.sort)
    if not isinstance(W, Var) or values is None or not W.name.endswith("~") or W.sort.sequence != 1:
        raise Rejected("a variable that is random has no law")
    return Var(f"{W.name[:-1]}[]", values.sequences)


def _stem(law: Expr) -> str:
    require(isinstance(law.args[0], Var), "a draw has no name")
    return cast(Var, law.args[0]).name.rstrip("~")


def _direction(law: Expr) -> Declaration:
    u = Var(f"{_stem(law)}.direction", call("draws", *law.args[:3]).sort.element)
    return Declaration(u, WHOLE if u.sort == VECTOR else LINE)


def _of_values(domain: Expr) -> Expr:
    """The domain of a random variable, or of a sequence of them, as that of its values."""
    if domain.op == "functions":
        return domain.args[1]
    require(domain.op in ("sequences", "family"), "this domain of random variables is not written out")
    return call(domain.op, *domain.args[:-1], _of_values(domain.args[-1]))


def _members(domain: Expr) -> range:
    low, high = map(integer_value, domain.args) if domain.op in INTERVALS else (None, None)
    if low is None or high is None or high - low > MOST_TERMS:
        raise Rejected("a range of expectations is too long to write out")
    return range(low + (domain.op[0] == "("), high + (domain.op[1] == "]"))
