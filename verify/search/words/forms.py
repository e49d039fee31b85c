"""Inequalities between quadratic forms and norms of vectors."""

from functools import partial

from symbolic.language.build import call, le
from symbolic.language.sizes import dimensions
from symbolic.language.tree import ONE, Expr
from verify.kernel.goal import require
from verify.kernel.rules import words
from verify.kernel.words.algebra import Table, table
from verify.kernel.words.letters import SINGLE
from verify.kernel.words.scalars import Scalar, atoms_in, parts, scalar
from verify.search.core.attempt import Attempt
from verify.search.logic.moves import abstractly
from verify.search.words.laws import squared
from verify.search.words.numbers import as_numbers
from verify.search.words.order import by_congruences
from verify.search.words.setting import Setting
from verify.search.words.spectra import by_each_eigenvalue


def quadratic(setting: Setting, y: Expr, number: Expr) -> tuple[Table, Table]:
    """H and g, where the gradient of the number in the vector y is Hy + g."""
    algebra, column = setting.algebra, setting.algebra.of(y)
    if set(column.rows) == {SINGLE}:
        return _by_entries(column, algebra.of(number).number)
    require(len(column.rows) == 1, "the vector is cut into blocks")
    (((letter,),),) = column.blocks.values()
    top, bottom = parts(algebra.reduced_number(algebra.of(number).number))
    H, g = Table(column.rows, column.rows, {}), Table(column.rows, (SINGLE,), {})
    for monomial, c in top.items():
        own = [x for x in monomial if _holds(setting, x, y, letter)]
        require(len(own) <= 1 and all(isinstance(algebra.atoms[x], tuple) for x in own), "this is not quadratic")
        for word in (w for x in own if isinstance(w := algebra.atoms[x], tuple)):
            weight = scalar({tuple(x for x in monomial if x not in own): c}, bottom)
            for w in (w[1:] for w in (word, algebra.transposed(word)) if w[0] == algebra.flip[letter]):
                if w[-1] == letter:
                    H += table(H.rows, H.columns, [((0, 0), {w[:-1]: weight})])
                else:
                    g += table(g.rows, g.columns, [((0, 0), {w: weight})])
    require(H.blocks, "the function is linear")
    return H, g


def _by_entries(y: Table, number: Scalar) -> tuple[Table, Table]:
    place = {atoms_in(p[()])[0]: i for (i, _), p in y.blocks.items()}
    top, bottom = parts(number)
    H, g = Table(y.rows, y.rows, {}), Table(y.rows, (SINGLE,), {})
    for monomial, c in top.items():
        own, weight = (
            [place[x] for x in monomial if x in place],
            scalar({tuple(x for x in monomial if x not in place): c}, bottom),
        )
        require(len(own) <= 2, "this is not quadratic")
        if len(own) == 2:
            H += table(H.rows, H.columns, [((i, j), {(): weight}) for i, j in (own, own[::-1])])
        elif own:
            g += table(g.rows, g.columns, [((own[0], 0), {(): weight})])
    require(H.blocks, "the function is linear")
    return H, g


def _holds(setting: Setting, atom: int, y: Expr, letter: int) -> bool:
    meaning = setting.algebra.atoms[atom]
    if isinstance(meaning, tuple):
        return letter in meaning or setting.algebra.flip[letter] in meaning
    return (y.args[0] if y.op == "sized" else y) in meaning.free


def by_its_matrix(at: Attempt) -> None:
    """A quadratic form in one vector is not negative if its matrix, a function of a symmetric one, is semidefinite."""
    setting, gap = Setting(at, 0), words.gap(at.goal.conclusion)
    traces = [w for x in atoms_in(setting.value(gap).number) if isinstance(w := setting.algebra.atoms[x], tuple)]
    if len(ends := {w[-1] for w in traces}) == 1 and dimensions(y := setting.word((*ends,))).columns is ONE:
        M = call("psd", setting.matrix(quadratic(setting, y, gap)[0]))
        by_congruences(at.have(M, by_each_eigenvalue), 0)


def by_squaring(at: Attempt) -> None:
    """Norms of vectors have no square roots once both sides are squared."""
    conclusion = at.goal.conclusion
    a, b = conclusion.args
    setting = Setting(at, 0)
    roots = [
        set(atoms_in(setting.value(side).number)) & setting.algebra.squares.keys()
        for side in (a - b, squared(a) - squared(b))
    ]
    if (roots[0] or "sqrt" in conclusion.ops) and not roots[1] and (squared(a), squared(b)) != (a, b):
        squares = call(conclusion.op, a**2, b**2)
        known = at.have(le(0, b), lambda side: as_numbers(side).solve())
        abstractly(known.have(squares, _by_squares), squares, le(0, b), hiding=(a, b))


def _by_squares(at: Attempt) -> None:
    for side in at.goal.conclusion.args:
        if side.op == "pow" and side.args[1].rational == 2:
            at = at.rewrite(side, squared(side.args[0]), lambda at: as_numbers(at).solve())
    for prover in (partial(by_congruences, level=0), by_its_matrix, partial(by_congruences, level=1)):
        if at.tries(prover, 0.5):
            return
