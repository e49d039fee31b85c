"""Sums, products and brackets: the recursive descent from atoms to the surface tree."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from symbolic.language import limits
from symbolic.language.syntax import NOWHERE, LanguageError, Node, Span
from symbolic.latex import arrays, binders, calculus, functions, scripts, symbols
from symbolic.latex.atoms import Atom, Atoms, Cursor, extent, printed, split, two_readings
from symbolic.latex.nodes import called, instance, joined, named, negated, over, plain, times
from symbolic.latex.usage import Usage
from symbolic.latex.vocabulary import UNKNOWN, Kind, Vocabulary

_NOT_READ = {
    "…": "dots are not read; state the sum or product with its index",
    "±": "`\\pm` has two readings; state each sign in a claim of its own",
    "|": "this bar has no partner",
    ",": "a comma was not expected here",
}


class Reader:
    """Reads the parts of one statement. `is_closed`: an undeclared name is refused, and is not a free sequence."""

    def __init__(self, vocabulary: Vocabulary, atoms: Atoms, bound: Mapping[str, Kind], is_closed: bool) -> None:
        self.vocabulary, self.bound, self.is_closed = vocabulary, dict(bound), is_closed
        self.renamed: dict[str, str] = {}
        self.entries: set[Node] = set()  # the terms in which a subscript was read as picking an entry
        self.usage = Usage(atoms, self._takes_vectors, lambda atom: bool((self.of(atom.stem) or UNKNOWN).parameters))
        self._depth = 0
        self.span = extent(atoms) if atoms else NOWHERE

    def _takes_vectors(self, atom: Atom) -> bool:
        return (self.of(atom.stem) or UNKNOWN).base in ("function", "operator")

    def of(self, name: str) -> Kind | None:
        return self.bound.get(name) or self.vocabulary.of(name)

    def kind(self, node: Node) -> Kind:
        seen = {name: Kind("vector", depth=1) for name in self.usage.vectors if self._is_open(name)}
        return self.vocabulary.kind(node, {**seen, **self.bound})

    def _is_open(self, name: str) -> bool:
        return self.vocabulary.of(name) in (None, Kind("unknown", depth=1))

    @contextmanager
    def binding(self, name: str, kind: Kind) -> Iterator[str]:
        """Gives the variable's name. In a minimum over x of ‖x − xₖ‖, it must not hide the sequence."""
        before = dict(self.bound), dict(self.renamed)
        outer = self.of(name)
        if (outer.depth or outer.parameters) if outer else name in self.usage.iterates:
            self.renamed[name] = name = name + "_"
        self.bound[name] = kind
        try:
            yield name
        finally:
            self.bound, self.renamed = before

    def call(self, form: str, span: Span, *operands: Node) -> Node:
        """A formula of the plain language, none of whose functions the claim has taken for its own."""
        for part in plain(form, span, *[named("", span)] * len(operands)).walk():
            if part.head and (own := self.of(part.head)) and (part.head in ("E", "dim") or not own.is_number):
                raise LanguageError(f"this is `{part.head}`, which the claim declares for itself", span, "rename that")
        return plain(form, span, *operands)

    def expression(self, atoms: Sequence[Atom], owner: Atom | None = None) -> Node:
        if not atoms:
            raise LanguageError("an operand is missing", owner.span if owner else self.span, "it is read as printed")
        cursor = Cursor(atoms)
        terms, signs = [self._signed(cursor, "+-")], list[str]()
        while cursor.sees("+", "-"):
            signs.append(cursor.pop().text)
            terms.append(self._signed(cursor, "-" if signs[-1] == "+" else ""))
        if cursor.next:
            raise unread(cursor.next)
        return joined("sum", arrays.with_sizes(self, terms), signs)

    def _signed(self, cursor: Cursor, signs: str) -> Node:
        sign = cursor.pop() if cursor.sees(*signs) else None
        term = self.term(cursor)
        return negated(term, sign.span) if sign and sign.text == "-" else term

    def term(self, cursor: Cursor) -> Node:
        return self.product([factor for factor, _ in self.factors(cursor)])

    def product(self, factors: Sequence[Node]) -> Node:
        return times(arrays.inner_products(self, factors))

    def factors(self, cursor: Cursor) -> list[tuple[Node, Atoms]]:
        """Each with the atoms that it was read from. A quotient by a slash is one factor."""
        found: list[tuple[Node, Atoms]] = []
        while not found or not cursor.at_term_end:
            start = cursor.at
            sign = cursor.pop() if found and cursor.sees("·", "×", "*", "/", "⊗") else None
            if sign and sign.scripts:
                raise unread(sign)
            if found and not sign:
                _check_neighbours(cursor)
            minus = cursor.pop() if sign and cursor.sees("-") else None
            node = self.factor(cursor)
            node, atoms = negated(node, minus.span) if minus else node, cursor.atoms[start : cursor.at]
            if sign and sign.text == "/":
                if not cursor.at_term_end and not cursor.sees("·", "×", "/"):
                    doubt = "leaves open what is under the slash"
                    raise two_readings((*found[-1][1], *atoms, cursor.pop()), doubt, "a/(b*c)", "a/b*c")
                found[-1] = over(found[-1][0], node, extent((*found[-1][1], *atoms))), (*found[-1][1], *atoms)
            elif sign and sign.text == "⊗":
                found[-1] = self.call("kron(_1, _2)", sign.span, found[-1][0], node), (*found[-1][1], *atoms)
                if len(found) > 1 or not cursor.at_term_end:
                    raise two_readings(cursor.atoms, "leaves open how far the Kronecker product reaches")
            elif sign:
                found = [*found, (node, atoms)]
                arrays.mark_dot(self, found, sign)
            else:
                found.append((node, atoms))
        return found

    def factor(self, cursor: Cursor) -> Node:
        self._depth += 1
        try:
            if self._depth > limits.LATEX_NESTING:
                raise LanguageError(
                    f"this formula is nested more than {limits.LATEX_NESTING} deep", self.span, "split it"
                )
            node = self._primary(cursor)
        finally:
            self._depth -= 1
        if cursor.sees("!"):
            mark = cursor.pop()
            if cursor.sees("!") or node.kind == "product":
                raise two_readings(cursor.atoms[: cursor.at], "is not a plain factorial")
            node = scripts.applied(self, self.call("factorial(_1)", mark.span, node), mark)
        return node

    def _primary(self, cursor: Cursor) -> Node:
        atom = cursor.next
        if atom and atom.kind in ("letter", "word"):
            return binders.read(self, cursor) or functions.read(self, cursor) or symbols.read(self, cursor)
        if atom and (found := binders.read(self, cursor) or calculus.read(self, cursor)):
            return found
        atom = cursor.pop()
        if atom.kind == "noted":
            return symbols.value(self, self.noted(atom), atom, atom.scripts, cursor)
        if atom.kind == "fence":
            return self._fence(atom, cursor)
        return scripts.applied(self, self._nucleus(atom), atom)

    def noted(self, atom: Atom) -> Node:
        assert atom.node is not None
        return instance(atom.node, atom.span, [self.expression(part) if part else atom.node for part in atom.parts])

    def _nucleus(self, atom: Atom) -> Node:
        if atom.kind == "number" and (atom.font not in ("bf", "bb") or atom.text == "0"):
            return Node("number", atom.text, (), atom.span)
        if atom.is_sign("∞"):
            return named("oo", atom.span)
        if atom.kind not in ("frac", "binom", "sqrt"):
            raise unread(atom)
        parts = [self.expression(part, atom) for part in atom.parts]
        if atom.scripts and atom.kind == "frac":
            raise two_readings([atom], "has a script on a fraction with no brackets")
        if atom.kind == "frac":
            return over(parts[0], parts[1], atom.span)
        if atom.kind == "binom":
            return self.call("binomial(_1, _2)", atom.span, *parts)
        if len(parts) == 1:
            return self.call("sqrtm(_1)" if self.kind(parts[0]).is_("matrix") else "sqrt(_1)", atom.span, *parts)
        is_odd = parts[1].kind == "number" and parts[1].label[-1] in "13579"
        is_signed = is_odd and not calculus.is_nonnegative(self, parts[0])
        return self.call("sign(_1)*abs(_1)^(1/_2)" if is_signed else "_1^(1/_2)", atom.span, *parts)

    def _fence(self, atom: Atom, cursor: Cursor) -> Node:
        if found := arrays.fence(self, atom):
            return found
        if atom.is_fence("[)", "(]"):
            raise LanguageError("these brackets do not match", atom.span, "a slip is read as printed, never mended")
        if found := functions.resolvent(self, atom, cursor):
            return found
        inner = self.expression(atom.parts[0], atom)
        if atom.is_fence("()", "[]") and inner.label.isdigit() and not atom.scripts and not cursor.is_in_product:
            raise two_readings([atom], "is a number, or names a formula")
        if form := {"||": "abs(_1)", "⌊⌋": "floor(_1)", "⌈⌉": "ceil(_1)"}.get(atom.text):
            if form == "abs(_1)" and self.kind(inner).is_column:
                form = "norm(_1)"
            return scripts.applied(self, self.call(form, atom.span, inner), atom)
        group = Node("group", "()", (inner,), atom.span)
        if self.kind(inner).is_("function", "operator") and cursor.sees_fence("()") and not atom.scripts:
            return symbols.value(self, group, atom, (), cursor)
        return scripts.applied(self, group, atom)

    def arguments(self, fence: Atom) -> list[Node]:
        if [atom.kind for atom in fence.parts[0]] == ["matrix"]:  # its own brackets serve as the function's
            return [self.expression([replace(fence, scripts=())])]
        return [self.expression(item, fence).bare for item in split(fence.parts[0], ",", ";")]

    def applied(self, head: Node, fence: Atom, first: Sequence[Node] = ()) -> Node:
        """A call, with the scripts of its closing bracket."""
        node = called(head, [*first, *self.arguments(fence)], extent((replace(fence, span=head.span), fence)))
        return scripts.applied(self, node, fence)


def _check_neighbours(cursor: Cursor) -> None:
    before, atom = cursor.atoms[cursor.at - 1 : cursor.at + 1]
    if before.kind != "number" or before.scripts:
        return
    if (
        atom.is_lone_letter
        and atom.text == "e"
        and [x.kind for x in cursor.rest[1:3]] in (["sign", "number"], ["number"])
    ):
        raise two_readings([before, *cursor.rest[:3]], "is a numeral or a product")
    if atom.kind == "number":
        raise two_readings([before, atom], "is two numerals side by side")
    if atom.kind == "frac" and all(
        len(part) == 1 and part[0].kind == "number" and not part[0].scripts for part in atom.parts
    ):
        raise two_readings([before, atom], "is a product or a mixed number", "a*b/c", "a + b/c")


def unread(atom: Atom) -> LanguageError:
    if atom.kind == "bad":
        return LanguageError(atom.text, atom.span, "state this formula in the plain language")
    if atom.kind == "command":
        return two_readings([atom], f"holds `{atom.text}`, which has no meaning that is known")
    message, _, advice = _NOT_READ.get(atom.text, f"`{printed([atom])}` is not read here").partition("; ")
    return LanguageError(message, atom.span, advice or "state this formula in the plain language, or use `notation`")
