"""Words in matrices that do not commute, and their linear combinations.

A letter is a matrix, or the transpose of one. A word is a product of letters whose sizes fit, and the empty word is an
identity matrix. A part of a word whose size is written 1 × 1, such as uᵀAv, is a number: it leaves the word, and
becomes an atom of its coefficient. So does the trace of a word, which no rotation or transposition changes.

Trusted: the algebra of matrices rests on this module.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from symbolic.language.sizes import Size, polynomial
from symbolic.language.tree import ONE, Expr
from verify.kernel.goal import require
from verify.kernel.words.scalars import NIL, UNIT, Scalar, generator

Word = tuple[int, ...]
Sum = dict[Word, Scalar]
"""A linear combination of words of one size. No coefficient is zero."""
Key = TypeVar("Key", bound=Hashable)

SINGLE = polynomial(ONE)
MOST_WORK = 3_000_000


@dataclass(frozen=True, slots=True)
class Letter:
    """Block (i, j) of a matrix term, or the transpose of that block."""

    term: Expr
    block: tuple[int, int]
    transposed: bool
    rows: Size
    columns: Size


def add_to(total: dict[Key, Scalar], terms: Iterable[tuple[Key, Scalar]], factor: Scalar = UNIT) -> dict[Key, Scalar]:
    for key, c in terms:
        if value := total.get(key, NIL) + (c if factor is UNIT else c * factor):
            total[key] = value
        else:
            total.pop(key, None)
    return total


class Alphabet:
    """The letters and the atoms that have been met. An atom is an opaque term, or the word whose trace it is."""

    def __init__(self) -> None:
        self.letters: list[Letter] = []
        self.flip: list[int] = []
        self.atoms: list[Expr | Word] = []
        self.work = 0
        self._generators: dict[Hashable, Scalar] = {}
        self._has_numbers = False

    def spend(self, work: int) -> None:
        self.work += work
        require(self.work <= MOST_WORK, "the matrices are too long to multiply out")

    def letter(self, term: Expr, block: tuple[int, int], rows: Size, columns: Size, symmetric: bool) -> int:
        """A new letter. Its transpose is another, unless it is symmetric."""
        first = len(self.letters)
        self._has_numbers |= SINGLE in (rows, columns)
        self.letters.append(Letter(term, block, False, rows, columns))
        if symmetric or rows == columns == SINGLE:
            self.flip.append(first)
        else:
            self.letters.append(Letter(term, block, True, columns, rows))
            self.flip += [first + 1, first]
        return first

    def atom(self, key: Hashable, meaning: Expr | Word) -> Scalar:
        if key not in self._generators:
            self._generators[key] = generator(len(self.atoms))
            self.atoms.append(meaning)
        return self._generators[key]

    def transposed(self, word: Word) -> Word:
        return tuple([self.flip[x] for x in reversed(word)])

    def cycle(self, word: Word) -> Word:
        """One word for all that have this trace. It starts and ends at a size 1, if it passes through one."""
        rotations = [w[i:] + w[:i] for w in (word, self.transposed(word)) for i in range(len(w))]
        return min([w for w in rotations if self.letters[w[0]].rows == SINGLE] or rotations)

    def trace(self, word: Word) -> Scalar:
        word = self.cycle(word)
        return self.atom(word, word)

    def joined(self, a: Word, b: Word) -> tuple[Word, Scalar]:
        """The product of two words that hold no numbers. One arises where a row of a meets a column of b."""
        if self._has_numbers:
            i = next((i for i, x in enumerate(a) if self.letters[x].rows == SINGLE), None)
            j = next((j for j, x in enumerate(b) if self.letters[x].columns == SINGLE), None)
            if i is not None and j is not None:
                return a[:i] + b[j + 1 :], self.trace(a[i:] + b[: j + 1])
        return a + b, UNIT

    def product(self, p: Mapping[Word, Scalar], q: Mapping[Word, Scalar]) -> Sum:
        self.spend(len(p) * len(q))
        total: Sum = {}
        for a, c in p.items():
            joins = ((*self.joined(a, b), d) for b, d in q.items())
            add_to(total, ((word, d if number is UNIT else d * number) for word, number, d in joins), c)
        return total

    def between(self, left: Word, middle: Mapping[Word, Scalar], right: Word) -> Sum:
        return self.product(self.product({left: UNIT}, middle), {right: UNIT})


def mapped(terms: Mapping[Key, Scalar], change: Callable[[Scalar], Scalar]) -> dict[Key, Scalar]:
    """With each coefficient changed."""
    return {key: value for key, c in terms.items() if (value := change(c))}
