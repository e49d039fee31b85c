"""Which facts get a line, what each line cites, and in which scope it stands.

A routine fact is absorbed by the line that draws on it, which then cites the fact's own grounds. Where that would ask
too much of the reader at once, the heaviest of the absorbed facts gets a line after all.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from symbolic.language.build import FALSE
from symbolic.language.tree import Expr
from verify.report.proofs.facts import Block, Fact, Scope
from verify.report.proofs.reasons import Cite, Words

_EFFORT, _EFFORT_BESIDE_A_RULE, _MOST_CITED = 2.2, 0.9, 5
_INLINE, _WORTH_STATING, _WORTH_REPEATING = 14, 24, 0.7


@dataclass
class Grounds:
    """The lines and suppositions that a step draws on, and the routine steps on the way, with what each takes.

    Steps that have the same `means` are done in one go.
    """

    cited: dict[Fact, None] = field(default_factory=dict)
    efforts: dict[Words | Fact, float] = field(default_factory=dict)

    def add(self, other: Grounds) -> None:
        self.cited |= other.cited
        self.efforts |= {key: max(effort, self.efforts.get(key, 0)) for key, effort in other.efforts.items()}

    @property
    def effort(self) -> float:
        return sum(self.efforts.values())

    @property
    def means(self) -> list[Words]:
        return [words for words in self.efforts if isinstance(words, tuple) and words]


class Selection:
    """`size` is that of a statement as it will be printed."""

    def __init__(self, conclusion: Fact, size: Callable[[Expr], int]) -> None:
        self.size, self.conclusion = size, conclusion
        self.forced = {conclusion}
        self._grounds: dict[Fact, Grounds] = {}
        self._blocks: dict[Fact, list[Block]] = {}
        settled = 0
        while settled != len(self.forced):
            settled = len(self.forced)
            self._grounds.clear()
            self._blocks.clear()
            self.lines = self._reached(conclusion)
        self.places = self._places(conclusion)

    def grounds(self, fact: Fact) -> Grounds:
        """Without its own `by`, and without the premises that its sentence names."""
        if fact not in self._grounds:
            self._grounds[fact] = self._gathered(fact)
        return self._grounds[fact]

    def blocks(self, fact: Fact) -> list[Block]:
        """Those that are written out."""
        self.grounds(fact)
        return self._blocks[fact]

    def has_a_line(self, fact: Fact) -> bool:
        if fact.is_substituted and not fact.is_obvious:
            is_value = fact.statement.args[0].op == "variable" and fact.statement.args[1].rational is not None
            if is_value or self.size(fact.statement) > _WORTH_STATING:
                return True
        if fact.is_obvious or fact.supposed_in:
            return fact in self.forced or not fact.is_obvious
        return bool(self.blocks(fact)) or fact.reason.effort is None or fact in self.forced or fact.is_authors

    def _absorbed(self, fact: Fact) -> Grounds:
        """What a line gains by drawing on the fact."""
        if fact.is_obvious:
            return Grounds()
        if self.has_a_line(fact):
            return Grounds({fact: None})
        is_identity = all(premise.is_obvious for premise in fact.premises) and not fact.blocks and not fact.reason.since
        key = fact.reason.by or (() if is_identity or fact.reason.restates else fact)
        own = Grounds({}, {key: fact.reason.effort} if fact.reason.effort else {})
        own.add(self.grounds(fact))
        return own

    def _gathered(self, fact: Fact) -> Grounds:
        named = self._named(fact)
        premises = [premise for premise in fact.premises if premise not in named]
        blocks = [
            block for block in fact.blocks if block.scope.kind != "premise" or self._is_worth_a_line(block.result)
        ]
        self.forced.update(
            block.result for block in blocks if block.scope.kind == "premise" and fact.reason.effort is None
        )
        flat = [self._flattened(block) for block in blocks]
        is_flat = fact.reason.effort is not None and all(flat) and sum(each.effort for each in flat if each) <= _EFFORT
        is_flat = is_flat and not any(map(self._is_opened, blocks))
        self._blocks[fact] = [] if is_flat else blocks
        room = _EFFORT_BESIDE_A_RULE if fact.reason.effort is None else _EFFORT - fact.reason.effort
        while True:
            whole = Grounds()
            for part in (*map(self._absorbed, premises), *(filter(None, flat) if is_flat else ())):
                whole.add(part)
            if fact.statement is FALSE:  # here even the ranges of the variables are worth naming
                whole.cited |= {each: None for each in premises if each.supposed_in}
            is_light = whole.effort <= room + _is_list(fact) and (len(whole.cited) <= _MOST_CITED or _is_list(fact))
            if is_light or not self._force_heaviest(premises):
                return whole

    def _is_worth_a_line(self, premise: Fact) -> bool:
        """A long one, such as the sign of a derivative, is shown even if it is plain once it is seen."""
        return not premise.is_obvious or (
            premise.statement.op in ("lt", "le") and self.size(premise.statement) > _INLINE
        )

    def _is_opened(self, block: Block) -> bool:
        """The reader knows the suppositions of the claim, and that the first case of an induction is in its range."""
        scope = block.scope
        is_first_case = scope.parent is not None and scope.parent.kind == "base" and not scope.variables
        return scope.kind == "general" and (block in self.conclusion.blocks or is_first_case)

    def _force_heaviest(self, premises: Sequence[Fact]) -> bool:
        """A list, half an equation, or a half rewritten statement is no help: one of its grounds is."""
        parts = {premise: self._absorbed(premise) for premise in premises}
        heavy = [p for p, part in parts.items() if p not in part.cited and (part.effort > 0.3 or len(part.cited) > 1)]
        for fact in sorted(heavy, key=lambda p: -parts[p].effort - len(parts[p].cited) / 4):
            is_half = any(
                p.statement.op == fact.statement.op == "le" and p.statement.args == fact.statement.args[::-1]
                for p in premises
            )
            if fact.reason.restates or _is_list(fact) or (is_half and not fact.reason.since and not fact.blocks):
                if self._force_heaviest(fact.premises):
                    self._grounds.pop(fact, None)
                    return True
            elif parts[fact].cited or fact.reason.since or fact.blocks:
                self.forced.add(fact)
                return True
        return False

    def _named(self, fact: Fact) -> set[Fact]:
        """The premises that the sentence names by their numbers. A short one that is easily had is repeated instead."""
        named = set()
        for word in (*fact.reason.by, *fact.reason.since):
            if isinstance(word, Cite) and (premise := fact.cited.get(word.statement)):
                is_plain = premise.is_obvious and self.size(premise.statement) <= _INLINE // 2
                is_short = is_plain or (not word.numbered and self.size(premise.statement) <= _INLINE)
                is_easy = premise.is_obvious or self._absorbed(premise).effort <= _WORTH_REPEATING
                if not is_short or not is_easy or premise.supposed_in:
                    self.forced.update([premise] * (not is_short and (word.numbered or not premise.is_obvious)))
                    self.forced.update([premise] * (not is_easy))
                    named.add(premise)
                elif self.has_a_line(premise):
                    named.add(premise)
        return named

    def _flattened(self, block: Block) -> Grounds | None:
        """The grounds outside the block, if nothing inside it needs a line."""
        if block.scope.kind in ("base", "step"):
            return None
        inner = self._absorbed(block.result)
        outside = {each: None for each in inner.cited if each.supposed_in is not block.scope}
        is_plain = not any(block.scope in each.rests for each in outside) and self.forced.isdisjoint(
            block.scope.supposed
        )
        return Grounds(outside, inner.efforts) if is_plain else None

    def is_numbered(self, fact: Fact) -> bool:
        """Is it cited by a number? A short supposition is cited as itself, unless it heads its block."""
        if fact.supposed_in and fact.supposed_in.kind != "general":
            return self.has_a_line(fact)
        return self.has_a_line(fact) and (
            not fact.supposed_in or fact in self.forced or self.size(fact.statement) > _INLINE
        )

    def _used(self, fact: Fact) -> Iterator[Fact]:
        yield from (each for each in (*self.grounds(fact).cited, *fact.cited.values()) if self.is_numbered(each))

    def _reached(self, conclusion: Fact) -> list[Fact]:
        """The last fact of a block that is written out has a line, even if it is routine or obvious."""
        reached: set[Fact] = set()
        pending = [conclusion]
        while pending:
            if (fact := pending.pop()) not in reached:
                reached.add(fact)
                results = [block.result for block in self.blocks(fact)]
                self.forced.update(r for r in results if not r.supposed_in and (fact is conclusion or not r.is_obvious))
                pending += (*self._used(fact), *filter(self.is_numbered, results))
        return sorted(reached, key=lambda fact: fact.number)

    def _places(self, conclusion: Fact) -> dict[Fact, tuple[Scope, ...]]:
        """A line stands as deep as it can: in the innermost scope that holds all the lines which cite it."""
        places: dict[Fact, tuple[Scope, ...]] = {conclusion: ()}
        for fact in reversed(self.lines):
            here = places[fact]
            uses = [(each, here) for each in self._used(fact)]
            uses += [(block.result, (*here, block.scope)) for block in self.blocks(fact)]
            for each, path in uses:
                shared = [a for a, b in zip(places.get(each, path), path, strict=False) if a is b]
                is_supposed = each.supposed_in in shared
                places[each] = tuple(
                    shared[: shared.index(each.supposed_in) + 1] if each.supposed_in and is_supposed else shared
                )
        return places


def _is_list(fact: Fact) -> bool:
    return fact.statement.op == "and" and fact.reason.effort == 0
