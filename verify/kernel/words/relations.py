"""Equations of matrices as rules for rewriting words.

Words are ordered by length, and then letter by letter. An equation gives its greatest word in terms of smaller ones, if
that word's coefficient is known not to vanish; an equation of numbers gives one of its atoms. Where the left sides of
two rules overlap, the two ways to rewrite the overlap give a further equation. That need never end, so the caller says
how many overlaps are taken, the shortest first. Whatever the order, each step puts equals for equals.

Reference: Mora, An introduction to commutative and noncommutative Gröbner bases, Theor. Comput. Sci. 134 (1994).
Trusted: the rules on matrices of any size rest on this module.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush

from symbolic.language.sizes import dimensions
from symbolic.language.tree import App, Expr
from verify.kernel.goal import require
from verify.kernel.words.algebra import Algebra, Table, identity, is_linear, table
from verify.kernel.words.letters import SINGLE, Sum, Word, add_to, mapped
from verify.kernel.words.scalars import (
    NIL,
    UNIT,
    Fraction,
    Monomial,
    Scalar,
    atoms_in,
    generator,
    multiplied,
    parts,
    scalar,
    with_values,
    without_common_factor,
)

MOST_OVERLAPS = 2000


def symmetric_in(premise: Expr) -> Expr | None:
    """The A of `A == transpose(A)`."""
    match premise:
        case App("eq", (A, App("transpose", (B,)))) | App("eq", (App("transpose", (B,)), A)) if A is B:
            return A
    return None


class Relations(Algebra):
    """A premise is an equation; or `det(M) != 0`, which makes inv(M) an inverse; or `a != b` or `a < b` of numbers."""

    def __init__(self, context: Iterable[Expr], premises: Sequence[Expr], overlaps: int = 0) -> None:
        require(0 <= overlaps <= MOST_OVERLAPS, "there are too many overlaps")
        super().__init__((*context, *premises), filter(None, map(symmetric_in, premises)))
        self.rules: dict[Word, Sum] = {}
        self.values: dict[int, Scalar] = {}
        self.unused: list[Sum] = []  # the equations that give no rule
        self.taken = 0
        self._nonzero: list[Scalar] = []
        self._overlaps: list[tuple[int, Word, Word, int]] = []
        self._waiting: list[Sum] = []
        self._circular: set[int] = set()
        self._words: dict[Word, Sum] = {}
        self._atoms: dict[int, Scalar | None] = {}
        equations = [p for premise in premises for a in self.equations(premise) for p in a.blocks.values()]
        for p in sorted(equations, key=lambda p: max(map(len, p))):
            self._learn(p)
        self.complete(overlaps)

    def equations(self, premise: Expr) -> list[Table]:
        """The matrices that vanish."""
        require(premise.op in ("eq", "ne", "lt") and all(map(is_linear, premise.args)), "a premise is no relation")
        gap = self.of(premise.args[0]) - self.of(premise.args[1])
        if premise.op == "eq":
            return [gap]
        self._nonzero.append(gap.number)
        match premise:
            case App("ne", (App("det", (M,)), zero)) if zero.rational == 0:
                a, b, one = self.of(M), self.of(App("inv", (M,))), identity(self.cut(dimensions(M).rows))
                return [self.multiply(a, b) - one, self.multiply(b, a) - one]
        return []

    def complete(self, overlaps: int) -> bool:
        """Take overlaps until so many have been taken. False once there are no more."""
        while self.taken < overlaps and self._overlaps:
            _, a, b, shared = heappop(self._overlaps)
            if a in self.rules and b in self.rules:
                self.taken += 1
                left, right = self.between((), self.rules[a], b[shared:]), self.between(a[:-shared], self.rules[b], ())
                self._learn(add_to(left, right.items(), -UNIT))
        return bool(self._overlaps)

    @property
    def is_absurd(self) -> bool:
        """Do the premises make an identity matrix zero?"""
        return any(p.keys() == {()} and self._is_nonzero(p[()]) for p in self.unused)

    def reduced(self, a: Table) -> Table:
        return table(a.rows, a.columns, ((at, self.reduced_sum(p)) for at, p in a.blocks.items()))

    def reduced_sum(self, p: Sum) -> Sum:
        total: Sum = {}
        for word, c in p.items():
            add_to(total, self._reduced_word(word).items(), c)
        return mapped(total, self.reduced_number)

    def reduced_number(self, c: Scalar) -> Scalar:
        if not isinstance(c, Fraction):
            return c
        if self.squares.keys().isdisjoint(c.atoms) and all(self._reduced_atom(x) is None for x in c.atoms):
            return c
        return with_values(c, self._reduced_monomial)

    def _reduced_monomial(self, monomial: Monomial) -> Scalar:
        factors: list[Scalar] = []
        for atom, n in Counter(monomial).items():
            value = self._reduced_atom(atom)
            if value is None and n > 1 and atom in self.squares:
                factors += [self.reduced_number(self._square(atom))] * (n // 2)
                n %= 2
            factors += [generator(atom) if value is None else value] * n
        return multiplied(factors)

    def _square(self, atom: int) -> Scalar:
        """Of a Euclidean norm."""
        return self.trace_of(self.multiply(self.transpose(self.squares[atom]), self.squares[atom]))

    def _reduced_atom(self, atom: int) -> Scalar | None:
        """None if it stays as it is, as it does within its own value."""
        if atom not in self._atoms:
            self._atoms[atom] = None
            value = self.values.get(atom)
            if value is None and atom in self.squares and not self.reduced_number(self._square(atom)):
                value = NIL
            if value is None and isinstance(word := self.atoms[atom], tuple):
                value = self._through_itself(atom, word)
            if value is None and isinstance(word := self.atoms[atom], tuple):
                turns = 1 if self.letters[word[0]].rows == SINGLE else len(word)
                for rotation in (word[i:] + word[:i] for i in range(turns)):
                    if (p := self._rewritten(rotation)) is not None:
                        value = self.trace_of_sum(p, self.letters[rotation[0]].rows)
                        break
            if value is not None and atom not in atoms_in(value := self.reduced_number(value)):
                self._atoms[atom] = value
            elif value is not None and atom not in self._circular:
                self._circular.add(atom)
                self._waiting.insert(0, {(): generator(atom) - value})
        return self._atoms[atom]

    def _through_itself(self, atom: int, word: Word) -> Scalar | None:
        """Where a rule gives the trace as r less itself, as AᵀP + PA == Q does for xᵀPAx, it is r/2."""
        for p in filter(None, map(self._rewritten, (word, self.transposed(word)))):
            r = self.trace_of_sum(p, self.letters[word[0]].rows) + generator(atom)
            if atom not in atoms_in(r):
                return r / (UNIT + UNIT)
        return None

    def _reduced_word(self, word: Word) -> Sum:
        if word not in self._words:
            total: Sum = {}
            if (p := self._rewritten(word)) is None:
                total[word] = UNIT
            for smaller, c in (p or {}).items():
                self.spend(len(part := self._reduced_word(smaller)))
                add_to(total, part.items(), c)
            self._words[word] = total
        return self._words[word]

    def _rewritten(self, word: Word) -> Sum | None:
        """By the first rule that applies."""
        for end in range(1, len(word) + 1):
            for start in range(end):
                if (p := self.rules.get(word[start:end])) is not None:
                    return self.between(word[:start], p, word[end:])
        return None

    def _learn(self, equation: Sum) -> None:
        self._waiting.append(equation)
        while self._waiting:
            self.spend(100)
            if not (p := self.reduced_sum(self._waiting.pop())):
                continue
            lead = max(p, key=lambda word: (len(word), word))
            if not (self._is_nonzero(p[lead]) if lead else self._solve(p[lead])):
                self.unused.append(p)
                continue
            if lead:
                self._waiting.append({self.transposed(word): c for word, c in p.items()})
                self._reopen(lead)
                factor = -UNIT / p.pop(lead)
                self.rules[lead] = mapped(p, lambda c: c * factor)  # noqa: B023
                self._note_overlaps(lead)
            self._words.clear()
            self._atoms.clear()
            self.reduced_sum(self.rules.get(lead, {}))  # an atom of the rule may now be given through itself

    def _reopen(self, lead: Word) -> None:
        """A rule or a value whose left side can now be rewritten is an equation again."""

        def holds_lead(word: Word | Expr) -> bool:
            return isinstance(word, tuple) and any(word[i : i + len(lead)] == lead for i in range(len(word)))

        for word in list(filter(holds_lead, self.rules)):
            self._waiting.append(add_to({word: -UNIT}, self.rules.pop(word).items()))
        for atom in [atom for atom in self.values if holds_lead(self.atoms[atom])]:
            self._waiting.insert(0, {(): generator(atom) - self.values.pop(atom)})

    def _note_overlaps(self, new: Word) -> None:
        for a, b in dict.fromkeys(pair for old in self.rules for pair in ((new, old), (old, new))):
            for shared in range(1, min(len(a), len(b))):
                if a[-shared:] == b[:shared]:
                    heappush(self._overlaps, (len(a) + len(b) - shared, a, b, shared))

    def _solve(self, c: Scalar) -> bool:
        """Give a value to an atom in which c is linear, so that it vanishes; to a trace if possible, and a long one."""
        top = parts(c)[0]

        def weight(atom: int) -> tuple[int, int]:
            meaning = self.atoms[atom]
            return len(meaning) if isinstance(meaning, tuple) else 0, atom

        for atom in sorted(atoms_in(scalar(top)), key=weight, reverse=True):
            if atom not in self.values and all(monomial.count(atom) < 2 for monomial in top):
                slope = scalar({tuple(x for x in m if x != atom): a for m, a in top.items() if atom in m})
                if self._is_nonzero(slope):
                    self.values[atom] = -scalar({m: a for m, a in top.items() if atom not in m}) / slope
                    if atom in self.squares:
                        self._waiting.append(
                            add_to({}, [((), self._square(atom) - self.values[atom] * self.values[atom])])
                        )
                    return True
        return False

    def _is_nonzero(self, c: Scalar) -> bool:
        """Does its numerator divide a power of the product of what is known not to vanish?"""
        top = parts(c)[0]
        for known in self._nonzero if top.keys() != {()} else ():
            other = parts(self.reduced_number(known * known))[0]
            while other and (rest := without_common_factor(top, other)[0]) is not top:
                top = rest
        return top.keys() == {()}
