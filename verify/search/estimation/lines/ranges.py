"""Bringing the sums of a line to few ranges, by splitting off terms and shifting indices."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple, cast

from symbolic.language.build import OO, interval, le
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh
from symbolic.language.tree import Bind, Expr
from verify.kernel.expansion import is_expanded, written_out
from verify.kernel.goal import Rejected
from verify.kernel.rules import sums
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact
from verify.search.terms.linear import affine

MOST_SPLIT_OFF = 4


class Range(NamedTuple):
    first: Expr
    last: Expr

    @property
    def length(self) -> Expr:
        return affine(self.last - self.first + 1).term

    def sum_of(self, binder: Bind, shift: Expr | None = None) -> Bind:
        """The binder's terms over this range, each at its index plus the shift."""
        i = fresh(binder.variables[0].name, binder.free.union(self.first.free, self.last.free), INT)
        return Bind("sum", (i,), (interval(*self),), body_at(binder, i + shift if shift else i))


def range_of(term: Expr) -> Range | None:
    """Of a finite sum that is not written out, or of a least or greatest term."""
    if isinstance(term, Bind) and term.op in ("sum", "inf", "sup") and term.variables[0].sort == INT:
        with suppress(Rejected):
            first, last = sums.integer_ends(term.args[0])
            if last is not OO and is_expanded(term) and not written_out(term):
                return Range(affine(first).term, affine(last).term)
    return None


def _offset(term: Expr) -> int | None:
    form = affine(term)
    return None if form.direction else form.offset


class Ranges:
    """`sums` has the sums over each range. `facts` express the others through those. With `peeled` each range loses
    its first term, which is how a sum is seen to be strictly positive."""

    def __init__(self, known: Known, terms: Iterable[Expr], peeled: bool = False) -> None:
        self.known, self.facts = known, list[Fact]()
        self.sums: dict[Range, list[Bind]] = {}
        spans = {cast(Bind, term): span for term in terms if (span := range_of(term))}
        for term, span in self._unnested(spans).items():
            self.sums.setdefault(self._common(span, spans.values(), peeled), [])
            if term.op == "sum":
                self._place(term, span, self._common(span, spans.values(), peeled))

    def _unnested(self, spans: dict[Bind, Range]) -> dict[Bind, Range]:
        """A sum is cut in two where another range, which shares one end with it, has its other end."""
        for (whole, outer), (_, inner) in permutations(list(spans.items()), 2):
            if whole.op == "sum" and whole in spans and _offset(outer.length - inner.length) is None:
                shared = [_offset(a - b) is not None for a, b in zip(outer, inner, strict=True)]
                cut = inner.last if shared[0] else affine(inner.first - 1).term
                if any(shared) and self.known.follows(le(cut, outer.last)):
                    halves = Range(outer.first, cut), Range(affine(cut + 1).term, outer.last)
                    parts = {_stretch(whole, half): half for half in halves}
                    if found := self.known.derive(sums.split_range, whole, tuple(parts)):
                        self.facts += found
                        del spans[whole]
                        spans.update(parts)
        return spans

    def _common(self, span: Range, spans: Iterable[Range], peeled: bool) -> Range:
        """The part that ranges of nearly this length share; or else the shortest of them."""
        alike = [
            s for s in spans if (gap := _offset(s.length - span.length)) is not None and abs(gap) <= MOST_SPLIT_OFF
        ]
        shortest = min(alike, key=lambda s: affine(s.length).offset)
        return Range(affine(shortest.first + 1).term, shortest.last) if peeled else shortest

    def _place(self, whole: Bind, span: Range, common: Range) -> None:
        spare, lead = _offset(span.length - common.length) or 0, _offset(common.first - span.first)
        lead = min(max(lead or 0, 0), spare)
        stretch = Range(affine(span.first + lead).term, affine(span.last - spare + lead).term)
        middle = _stretch(whole, stretch) if spare else whole
        if spare:
            before = (affine(span.first + n).term for n in range(lead))
            after = (affine(stretch.last + n + 1).term for n in range(spare - lead))
            self.facts += self.known.derive(sums.split_range, whole, (*before, middle, *after))
        shift = affine(stretch.first - common.first).term
        if middle.args[0] is not interval(*common):
            moved = common.sum_of(middle, shift)
            self.facts += self.known.derive(sums.reindex, middle, moved, shift, 1)
            middle = moved
        self.sums[common] += [] if middle in self.sums[common] else [middle]


def _stretch(whole: Bind, span: Range) -> Bind:
    return Bind("sum", whole.variables, (interval(*span),), whole.body)


def exchanges(term: Expr) -> Iterator[Bind]:
    """A double sum over a rectangle or a triangle, taken in the other order."""
    if isinstance(term, Bind) and (rows := range_of(term)) and term.op == term.body.op == "sum":
        i = fresh("i", term.free, INT)
        row = cast(Bind, body_at(term, i))
        j = fresh("j", (*term.free, i), INT)
        if columns := range_of(row):
            start, end = (_offset(side - i) for side in columns)
            first = columns.first if start is None else affine(rows.first + start).term
            last = columns.last if end is None else affine(rows.last + end).term
            inner = interval(rows.first if end is None else j - end, rows.last if start is None else j - start)
            if i not in first.free | last.free:
                yield Bind("sum", (j,), (interval(first, last),), Bind("sum", (i,), (inner,), body_at(row, j)))
