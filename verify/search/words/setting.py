"""A goal as the algebra of words sees it: its premises as rewriting rules, and the way back from words to terms."""

from collections.abc import Iterable
from functools import cached_property, reduce
from operator import mul

from symbolic.language.build import call, product, total
from symbolic.language.sizes import Size, is_sized
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, Expr, Num
from verify.kernel.goal import Goal
from verify.kernel.polynomials import Ring
from verify.kernel.rules.words import DEFINITE
from verify.kernel.words.algebra import Cut, Table, is_linear
from verify.kernel.words.letters import SINGLE, Sum, Word
from verify.kernel.words.relations import Relations
from verify.kernel.words.scalars import Scalar, Terms, parts
from verify.search.core.attempt import Attempt
from verify.search.terms.rational import tidy

FIRST_OVERLAPS = 24


def is_array(term: Expr) -> bool:
    return is_linear(term) and not term.sort.is_number


def is_measure(term: Expr) -> bool:
    """A number that is computed from a matrix or a vector."""
    return term.sort.is_number and any(map(is_array, term.args))


def has_arrays(expr: Expr) -> bool:
    return any(map(is_array, subterms(expr, under_binders=True)))


def is_of_open_size(statement: Expr) -> bool:
    return any(t.op == "sized" or (t.op == "ones" and t.free) for t in subterms(statement, under_binders=True))


def as_array(term: Expr) -> Expr:
    """With the sort of a matrix."""
    if term.op in ("scalar", "point"):
        return term.args[0]
    return term if term.sort.is_matrix else call("column" if term.sort.is_number else "coordinates", term)


def is_relation(statement: Expr, *ops: str) -> bool:
    return statement.op in ops and all(is_linear(side) and is_sized(side) for side in statement.args)


def is_solvability(statement: Expr) -> bool:
    """That a Lyapunov equation has one solution. The Kronecker products in this are of no further use."""
    return (
        statement.op == "ne"
        and statement.args[0].op == "det"
        and statement.args[0].args[0].op in ("add", "sub")
        and all(part.op == "kron" for part in statement.args[0].args[0].args)
    )


def is_letter(term: Expr) -> bool:
    """A matrix variable, or a term of a sequence of matrices."""
    return term.sort.is_matrix and term.op in ("sized", "variable", "at")


def premises_of(goal: Goal) -> tuple[Expr, ...]:
    return tuple(
        h
        for h in goal.hypotheses
        if is_relation(h, "eq") or (is_relation(h, "ne", "lt") and h.args[0].sort.is_number and not is_solvability(h))
    )


class Setting:
    def __init__(self, at: Attempt, overlaps: int = FIRST_OVERLAPS) -> None:
        self.at, self.premises = at, premises_of(at.goal)
        self.algebra = Relations(at.goal.statements, self.premises)
        self.complete(overlaps)

    def complete(self, overlaps: int) -> bool:
        """False once there are no more overlaps."""
        algebra = self.algebra
        while algebra.complete(min(overlaps, algebra.taken + 4)):
            self.at.check_time()
            if algebra.taken >= overlaps:
                return True
        return False

    @cached_property
    def semidefinite(self) -> list[Expr]:
        """The hypotheses `psd` and `pd`, the stronger one where there are both."""
        known = [h for h in self.at.goal.hypotheses if is_relation(h, *DEFINITE)]
        return [h for h in known if h.op == "pd" or call("pd", *h.args) not in known]

    @cached_property
    def inequalities(self) -> list[Expr]:
        return [h for h in self.at.goal.hypotheses if is_relation(h, "le", "lt")]

    def value(self, term: Expr) -> Table:
        return self.algebra.reduced(self.algebra.of(term))

    def number(self, c: Scalar) -> Expr:
        def polynomial(p: Terms) -> Expr:
            return total(Num(a) * product(map(self.atom, monomial)) for monomial, a in sorted(p.items()))

        top, bottom = parts(c)
        return tidy(polynomial(top) / polynomial(bottom))

    def atom(self, atom: int) -> Expr:
        meaning = self.algebra.atoms[atom]
        if isinstance(meaning, Expr):
            return meaning
        return call("scalar" if self.left(meaning) == SINGLE else "trace", self.word(meaning))

    def left(self, word: Word) -> Size:
        return self.algebra.letters[word[0]].rows

    def right(self, word: Word) -> Size:
        return self.algebra.letters[word[-1]].columns

    def holds_number(self, word: Word) -> bool:
        letters = [self.algebra.letters[x] for x in word]
        row = next((i for i, letter in enumerate(letters) if letter.rows == SINGLE), len(word))
        return any(letter.columns == SINGLE for letter in letters[row:])

    def factors(self, c: Scalar) -> list[Expr]:
        """Of its numerator."""
        ring = Ring([term := self.number(c)])
        return [ring.expression(p) for p, _ in ring.quotient(term)[0].factor()[1]]

    def word(self, word: Word) -> Expr:
        return reduce(mul, map(self._letter, word))

    def _letter(self, index: int) -> Expr:
        letter = self.algebra.letters[index]
        whole, (i, j), term = self.algebra.of(letter.term), letter.block, as_array(letter.term)
        if len(whole.rows) > 1:
            term = call("transpose", self._selector(whole.rows, i)) * term
        if len(whole.columns) > 1:
            term = term * self._selector(whole.columns, j)
        return call("transpose", term) if letter.transposed else term

    def _selector(self, cut: Cut, i: int) -> Expr:
        return call("stack", *(self.block({(): ONE.value} if k == i else {}, n, cut[i]) for k, n in enumerate(cut)))

    def block(self, p: Sum, rows: Size, columns: Size) -> Expr:
        height, width = self.algebra.sizes[rows], self.algebra.sizes[columns]
        if rows == columns == SINGLE:
            return call("column", self.number(p[()]) if p else ZERO)
        terms = (
            (self.number(c), self.word(w) if w else call("eye", height)) for w, c in sorted(p.items(), key=_shortest)
        )
        return combination(terms) if p else call("zeros", height, width)

    def matrix(self, a: Table) -> Expr:
        """A number, if it is 1 × 1."""
        if a.is_number:
            return self.number(a.number)
        lines = [
            joined("beside", [self.block(a.blocks.get((i, j), {}), n, m) for j, m in enumerate(a.columns)])
            for i, n in enumerate(a.rows)
        ]
        return joined("stack", lines)


def combination(terms: Iterable[tuple[Expr, Expr]]) -> Expr:
    """The sum of some multiples of matrices, with a minus sign for each negative factor."""
    return total(-(-c * term) if c.op == "neg" or (c.rational or 0) < 0 else c * term for c, term in terms)


def _shortest(term: tuple[Word, Scalar]) -> tuple[int, Word]:
    return len(term[0]), term[0]


def joined(op: str, blocks: list[Expr]) -> Expr:
    return call(op, *blocks) if len(blocks) > 1 else blocks[0]
