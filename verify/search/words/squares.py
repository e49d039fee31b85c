"""Writing a matrix or a number as a sum of congruences of what is known to be semidefinite.

Each such matrix H gives the sum of Q[i, j]·XᵢᵀHXⱼ over some words Xᵢ, with Q semidefinite; an inequality of numbers
gives a multiple of its gap. Comparing the coefficients of each word is a semidefinite program. The words Xᵢ are the
tails of those in the goal, and at higher levels what further letters make of those.

References: Helton, "Positive" noncommutative polynomials are sums of squares, Ann. of Math. 156 (2002); Burgdorf, Klep
and Povh, Optimization of Polynomials in Non-Commuting Variables (2016), chapters 2 and 3.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from symbolic.language.sizes import Size, is_sized
from symbolic.language.tree import ONE, Expr
from verify.kernel.rules.words import Congruence, Multiple, compared, congruence, multiple, semidefinite
from verify.kernel.words.algebra import Cut, Table, identity, table
from verify.kernel.words.letters import SINGLE, Word, add_to
from verify.kernel.words.scalars import UNIT, Scalar, atoms_in, generator, parts, scalar
from verify.search.words.programs import Program, Solution, Unknown, squares
from verify.search.words.setting import Setting, is_array, is_relation
from verify.search.words.spans import Span, Vector, flat

Tail = tuple[Word, Size, Cut, int]
"""A word, its height, and the block column in which it stands."""
MOST_WORDS = (24, 22, 30)
"""Of one size, at each level."""
MOST_MULTIPLES = 120
_MOMENTS = ("value", "apply", "sum", "at")
ZERO_NUMBER = Table((SINGLE,), (SINGLE,), {})


@dataclass(frozen=True, slots=True)
class Decomposition:
    multiples: tuple[Multiple, ...]
    terms: tuple[Congruence, ...]


class Comparison:
    """The coefficients of a matrix by its words; those of a number by the atoms that are not parameters."""

    def __init__(self, setting: Setting, whole: Table) -> None:
        self.setting, self.algebra, self.whole = setting, setting.algebra, whole
        algebra = setting.algebra
        gaps = {h: algebra.reduced(semidefinite(algebra, h)) for h in (*setting.semidefinite, *setting.inequalities)}
        target = algebra.reduced(whole)
        self.parameters = self._nonlinear(target)
        # What the goal is linear in stays so: a hypothesis that divides by such a trace is left out.
        monomials = parts(target.number)[0] if whole.is_number else {}
        moments = [[x for x in monomial if self._is_moment(x)] for monomial in monomials]
        linear = {m[0] for m in moments if len(m) == 1} - self.parameters
        self.gaps = {h: a for h, a in gaps.items() if linear.isdisjoint(self._nonlinear(a))}
        self.parameters.update(x for a in self.gaps.values() for x in self._nonlinear(a))
        given = [c for p in algebra.rules.values() for c in p.values()]
        given += [scalar(parts(value)[1]) for value in algebra.values.values()]
        self.parameters.update(x for c in given for x in atoms_in(c) if x not in linear)

    def _nonlinear(self, a: Table) -> set[int]:
        found: set[int] = set()
        for (i, j), p in a.blocks.items():
            is_entry = a.rows[i] == a.columns[j] == SINGLE and self.whole.is_number
            for top, bottom in map(parts, p.values()):
                found.update(x for m in bottom for x in m)
                if is_entry or a.is_number:
                    found.update(x for m in top if len(m) > 1 for x in m if not self._is_moment(x))
                else:
                    found.update(x for m in top for x in m)
        return found

    def _is_moment(self, atom: int) -> bool:
        meaning = self.algebra.atoms[atom]
        return isinstance(meaning, tuple) or meaning.op in _MOMENTS

    def coefficients(self, part: Table) -> Vector:
        part = compared(self.algebra, part, self.whole)
        if not part.is_number:
            return flat(part)
        top, bottom = parts(part.number)
        split = (
            (tuple(x for x in m if x not in self.parameters), scalar({tuple(x for x in m if x in self.parameters): c}))
            for m, c in top.items()
        )
        return add_to(Vector(), split, UNIT / scalar(bottom))

    @property
    def positive(self) -> list[Scalar]:
        """What is known of the parameters alone."""
        gaps = (a.number for a in self.gaps.values() if a.is_number)
        known = [
            c for c in gaps if atoms_in(c) and (self.parameters.issuperset(atoms_in(c)) or not self.whole.is_number)
        ]
        signed = ("norm", "frobenius", "sqrt", "abs", "exp", "spectral_radius", "sigma_min")
        return known + [generator(x) for x in self.parameters if getattr(self.algebra.atoms[x], "op", "") in signed]


def decomposition(setting: Setting, target: Table | None, level: int, *, sparse: bool = True) -> Decomposition | None:
    """With no target: terms that add up to zero, and are not all zero by the rules."""
    algebra, whole = setting.algebra, target or ZERO_NUMBER
    comparison = Comparison(setting, whole)
    program = Program(setting.at, None if target is None else comparison.coefficients(whole))
    if program.target and program.target.keys() == {()} and atoms_in(program.target[()]):
        return None  # it is about the parameters alone
    tails = _tails(setting, comparison, level, everything=target is None)
    bases = list(_bases(setting, comparison, tails))
    for H, G, basis in bases:
        setting.at.check_time()
        columns = {}
        for j, y in enumerate(basis):
            for i, x in enumerate(basis[: j + 1]):
                column = columns[i, j] = comparison.coefficients(congruence(algebra, H, x, y, G))
                if i < j:
                    other = (
                        dict(column) if whole.is_number else comparison.coefficients(congruence(algebra, H, y, x, G))
                    )
                    add_to(column, other.items())
        program.block(len(basis), columns, [len(word) for x in basis for p in x.blocks.values() for word in p])
    zeros: dict[Unknown, Multiple] = {
        program.free(v): m for m, v in residuals(setting, comparison, [t[0] for t in tails])
    }
    if (solution := program.solve(comparison.positive, sparse=sparse)) is None:
        return None
    multiples = tuple((setting.number(solution[u]) * L, e, R) for u, (L, e, R) in zeros.items() if solution.get(u))
    terms = [term for b, (H, G, basis) in enumerate(bases) for term in _terms(setting, solution, b, H, G, basis)]
    return Decomposition(multiples, tuple(terms))


def _terms(
    setting: Setting, solution: Solution, b: int, H: Expr | None, G: Expr | None, basis: list[Table]
) -> Iterator[Congruence]:
    for weight, row in squares(solution, b, len(basis)):
        blocks = (pair for i, c in sorted(row.items()) for pair in basis[i].times(c).blocks.items())
        X = table(basis[0].rows, basis[0].columns, blocks)
        first = min(((at, len(w), w), c) for at, p in X.blocks.items() for w, c in p.items())[1]
        yield (
            setting.number(weight),
            H,
            setting.matrix(X.times(-UNIT) if next(iter(parts(first)[0].values())) < 0 else X),
            G,
        )


def residuals(setting: Setting, comparison: Comparison, words: Iterable[Word]) -> Iterator[tuple[Multiple, Vector]]:
    """Multiples of equations that the rules leave over. A trace has some, since it can be read from any start."""
    algebra, span, count = setting.algebra, Span[int](), 0
    if not comparison.whole.is_number:
        return
    words = sorted({*words, *((x,) for x in range(len(algebra.letters)))} - {()}, key=lambda w: (len(w), w))
    traced = any(isinstance(w, tuple) and setting.left(w) != SINGLE for w in algebra.atoms)
    for equation in (h for h in setting.premises if h.op == "eq"):
        zero = algebra.equations(equation)[0]
        fitting = [
            w for w in words if ((setting.right(w),), (setting.left(w),)) == (zero.rows, zero.columns) and traced
        ]
        for word in [()] * (zero.rows == zero.columns) + fitting if zero.blocks and count < MOST_MULTIPLES else ():
            L, count = setting.word(word) if word else ONE, count + 1
            vector = comparison.coefficients(multiple(algebra, algebra.of(L), zero, algebra.of(ONE)))
            if span.add(count, vector):
                yield (L, equation, ONE), vector


def _bases(
    setting: Setting, comparison: Comparison, tails: list[Tail]
) -> Iterator[tuple[Expr | None, Expr | None, list[Table]]]:
    """For each H and G, the words X for which the H·X are independent."""
    algebra, whole = setting.algebra, comparison.whole
    widths: list[tuple[Expr | None, Cut]] = [(None, cut) for cut in dict.fromkeys(tail[2] for tail in tails)]
    if whole.is_number and any(cut != (SINGLE,) for _, cut in widths):
        widths += [
            (G, comparison.gaps[G].rows)
            for G in setting.semidefinite
            if G in comparison.gaps and len(comparison.gaps[G].rows) == 1
        ]
    # An inverse adds nothing as H, since X may begin with it.
    given = [
        H for H in setting.semidefinite if H in comparison.gaps and (H.args[0].op != "inv" or _stands_alone(setting, H))
    ]
    heights: list[tuple[Expr | None, Cut]] = [(None, (n,)) for n in dict.fromkeys(t[1] for t in tails)]
    heights += [(H, comparison.gaps[H].rows) for H in given]
    for h in setting.inequalities if whole.is_number else ():
        if h in comparison.gaps and not comparison.parameters.issuperset(atoms_in(comparison.gaps[h].number)):
            yield h, None, [identity((SINGLE,))]
    for (H, rows), (G, columns) in product(heights, widths):
        span, basis = Span[int](), list[Table]()
        for (word, height, cut, j), (i, n) in product(tails, enumerate(rows)):
            if height == n and cut == columns:
                X = Table(rows, columns, {(i, j): {word: UNIT}})
                image = algebra.multiply(comparison.gaps[H], X) if H and H.op == "psd" else X
                if span.add(
                    len(basis), flat(algebra.reduced(algebra.multiply(image, comparison.gaps[G]) if G else image))
                ):
                    basis.append(X)
        if basis:
            yield H, G, basis


def _stands_alone(setting: Setting, H: Expr) -> bool:
    """Is the inverse all that is known to be semidefinite?"""
    return all(other.args[0] is not H.args[0].args[0] for other in setting.semidefinite)


def _tails(setting: Setting, comparison: Comparison, level: int, *, everything: bool) -> list[Tail]:
    algebra, whole = setting.algebra, comparison.whole
    found: dict[Tail, None] = {}

    def note(word: Word, cut: Cut, j: int) -> None:
        for start in range(len(word) + 1):
            for w in algebra.reduced_sum({word[start:]: UNIT}) if not setting.holds_number(word[start:]) else ():
                found.update(
                    ((w[i:], setting.left(w[i:]) if w[i:] else cut[j], cut, j), None) for i in range(len(w) + 1)
                )

    for a in (whole, algebra.reduced(whole)) if not whole.is_number else ():
        for j in range(len(a.columns)):
            for word in ((), *(w for (_, k), p in a.blocks.items() if k == j for w in p)):
                note(word, a.columns, j)
    if whole.is_number:
        for word in _seeds(setting, comparison, everything=everything):
            note(word, (setting.right(word),), 0)
        note((), (SINGLE,), 0)
    for tail in list(found):
        for word in _continuations(setting, tail[0]):
            note(algebra.joined(word, tail[0])[0], *tail[2:])
    for lead, p in list(algebra.rules.items()):  # as A·Aᵏ for Aᵏ⁺¹
        for word, _, cut, j in list(found) if len(p) == 1 and all(len(w) == 1 for w in p) else ():
            if word[:1] in p and not setting.holds_number(lead):
                note(lead[1:] + word[1:], cut, j)
        for word, _, cut, j in list(found) if len(p) > 1 and len(lead) > 2 else ():  # as PBR⁻¹BᵀP for AᵀP + PA + Q
            if word and word == max(p, key=lambda w: (len(w), w)) and not setting.holds_number(lead):
                note(lead[len(lead) // 2 :], cut, j)
    first = set(found)
    for _ in range(level):
        for (word, height, cut, j), (x, letter) in product(list(found), enumerate(algebra.letters)):
            if letter.columns == height and not setting.holds_number((x, *word)) and letter.rows != SINGLE:
                note((x, *word), cut, j)
    classes: defaultdict[tuple[Size, Cut], list[Tail]] = defaultdict(list)
    for tail in sorted(found, key=lambda tail: (tail not in first, len(tail[0]))):
        classes[tail[1], tail[2]].append(tail)
    return sorted((tail for tails in classes.values() for tail in tails[: MOST_WORDS[level]]), key=lambda t: len(t[0]))


def _seeds(setting: Setting, comparison: Comparison, *, everything: bool) -> Iterator[Word]:
    """The halves of the traces in a number and in the inequalities; for a sum that is zero, the words of equations."""
    algebra, whole = setting.algebra, comparison.whole
    numbers = [whole, algebra.reduced(whole), *comparison.gaps.values()]
    equations = [algebra.equations(h)[0] for h in setting.premises if h.op == "eq"]
    if everything:
        conclusion = setting.at.goal.conclusion
        sides = [
            side for side in conclusion.args if is_relation(conclusion, "eq") and is_array(side) and is_sized(side)
        ]
        columns = [a for a in equations if a.columns == (SINGLE,)]
        others = [a for a in (*equations, *map(algebra.of, sides)) if not columns or a.columns == (SINGLE,)]
        numbers += others
        words = [w for a in others for p in a.blocks.values() for w in p if w]
        yield from words if columns else (v for w in words for v in (w, algebra.transposed(w)))
        if not columns and sides:
            yield from _gap_words(setting, *sides)
    for atom in dict.fromkeys(x for a in numbers if a.is_number for x in atoms_in(a.number)):
        if isinstance(word := algebra.atoms[atom], tuple):
            for w in (word, algebra.transposed(word)):
                turns = range(len(w) if setting.left(w) != SINGLE else 0)
                yield from (
                    ((w + w)[i : i + len(w) // 2 + 1][-len(w) :] for i in turns) if turns else [w[1:]] * (len(w) > 1)
                )
        elif atom in algebra.squares:
            yield from (w for p in algebra.squares[atom].blocks.values() for w in p if w)


def _gap_words(setting: Setting, left: Expr, right: Expr) -> Iterator[Word]:
    for p in setting.value(left - right).blocks.values():
        yield from (v for w in p if w for v in (w, setting.algebra.transposed(w)))


def _continuations(setting: Setting, word: Word) -> Iterator[Word]:
    """The words of M, before a word that begins with inv(M)."""
    algebra = setting.algebra
    if word and (letter := algebra.letters[word[0]]).term.op in ("inv", "pinv"):
        M = algebra.of(letter.term.args[0])
        M = algebra.transpose(M) if letter.transposed else M
        yield from (w for (_, j), p in M.blocks.items() for w in p if w and M.columns[j] == letter.rows)


def first_tails(setting: Setting, whole: Table) -> list[Table]:
    """The words that a first search would use for a number, as matrices."""
    tails = _tails(setting, Comparison(setting, whole), 0, everything=False)
    return [Table((height,), cut, {(0, 0): {word: UNIT}}) for word, height, cut, _ in tails]
