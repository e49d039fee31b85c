"""A drawn vector is its mean plus a deviation, and in the mean the deviation is orthogonal to the past.

Taking those inner products out of every column leaves a smaller program, with far fewer weights to choose. In it, a
drawn atom stands for its deviation. The weights of the inner products are recovered once the others are known.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from symbolic.language.build import call, product, total
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import body_at
from symbolic.language.tree import Bind, Expr
from verify.kernel.rules.expectations import drawn, mean_over
from verify.search.estimation.chance.draws import Offer, is_before, values_at
from verify.search.estimation.lines.combination import Combination
from verify.search.estimation.lines.forms import Ratio, written
from verify.search.estimation.lines.program import Column, place
from verify.search.estimation.lines.weights import Weights


class Part(NamedTuple):
    """`symbol` stands for `vector` in the program. With a law it is a deviation; `values` are a uniform draw's."""

    symbol: Expr
    vector: Expr
    law: Expr | None = None
    values: Bind | None = None


class Orthogonal:
    def __init__(self, combination: Combination, laws: Sequence[Expr]) -> None:
        self.combination, self.facts = combination, combination.known
        self.parts: dict[Expr, list[Part]] = {}
        for law in laws:
            d = drawn(law)
            if law.op == "noise" and d.sort == VECTOR:
                self.parts[self.facts.terms.atom(d)] = [Part(d, d, law)]
            for U in values_at(self.facts, law) if law.op == "uniform" else ():
                if (u := body_at(U, d)).sort == VECTOR and u.op != "sum":
                    mean = mean_over(law, U)
                    self.parts[self.facts.terms.atom(u)] = [Part(mean, mean), Part(u, u - mean, law, U)]
        self._made: dict[Column, Column] = {}
        self._origins: dict[Column, tuple[Column, list[tuple[Offer, Ratio]]]] = {}

    def averaged(self, column: Column) -> Column:
        if column not in self._made:
            ((scope, term),), kept, dropped = column.parts, [], []
            for monomial, c in self.combination.exact.of(term).items():
                position, factor = place((scope, monomial)), written(c, self.combination.parameters)
                if not position or not position[0][1]:
                    kept.append(factor * product(monomial))
                    continue
                for p, q in ((p, q) for p in self._split(position[1]) for q in self._split(position[2])):
                    if offer := self._fair(p, q) or self._fair(q, p):
                        dropped.append((offer, c))
                    else:
                        kept.append(factor * call("dot", p.symbol, q.symbol))
            self._made[column] = replace(column, parts=((scope, total(kept)),))
            self._origins[self._made[column]] = column, dropped
        return self._made[column]

    def _split(self, atom: Expr) -> list[Part]:
        return self.parts.get(atom) or [Part(atom, atom)]

    def _fair(self, p: Part, q: Part) -> Offer | None:
        if q.law and is_before(self.facts, p.vector, q.law):
            return Offer(call("dot", p.vector, q.vector), q.law, p.vector, q.values)
        return None

    def restored(self, weights: Weights) -> tuple[Weights, list[tuple[Offer, Ratio]]]:
        """The weights of the columns as they were, and those of the inner products that were taken out."""
        squares = [replace(s, coordinates=dict(self._vectors(s.coordinates))) for s in weights.squares]
        fair: dict[Offer, Ratio] = {}
        for column, weight in weights.of.items():
            for offer, c in self._origins[column][1]:
                fair[offer] = fair[offer] - weight * c if offer in fair else -(weight * c)
        columns = {self._origins[column][0]: weight for column, weight in weights.of.items()}
        return Weights(columns, squares), [(offer, weight) for offer, weight in fair.items() if weight]

    def _vectors(self, coordinates: dict[Expr, Ratio]) -> Iterator[tuple[Expr, Ratio]]:
        return ((self._split(atom)[-1].vector, c) for atom, c in coordinates.items())
