"""A statement with its conditions and quantifiers. None is dropped unless what the claim declares implies it.

In what is to be shown, "for all k" of a declared k is that variable. In an assumption it must be a quantifier of its
own, since an assumption about the claim's k says nothing of any other.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

from symbolic.language import limits
from symbolic.language.syntax import LanguageError, Node
from symbolic.language.text import surface_text
from symbolic.latex.atoms import Atom, extent, printed, two_readings
from symbolic.latex.domains import Range, interval, is_naturals, range_of
from symbolic.latex.expressions import Reader
from symbolic.latex.nodes import conjuncts, joined, named, plain
from symbolic.latex.relations import chain
from symbolic.latex.rows import Piece
from symbolic.latex.statements import Statement
from symbolic.latex.symbols import Undeclared, declared_name
from symbolic.latex.usage import mentions
from symbolic.latex.vocabulary import INTEGER, fact

_ARROWS = {"⇒": "_1 implies _2", "⇐": "_2 implies _1", "⇔": "_1 iff _2"}
_INTERVALS = ("[]", "[)", "(]", "()")


def statement_node(reader: Reader, statement: Statement, is_assumed: bool) -> Node:
    """Quantifiers come outside plain conditions, which may name their variables."""
    if len(statement.conditions) > limits.LATEX_NESTING:
        raise LanguageError(f"this formula is nested more than {limits.LATEX_NESTING} deep", reader.span, "split it")
    conditions = sorted(statement.conditions, key=lambda piece: piece.role != "forall")
    return _under(reader, conditions, statement, is_assumed)


def _body(reader: Reader, statement: Statement) -> Node:
    groups = [joined("and", [chain(reader, tuple(piece.atoms)) for piece in group]) for group in statement.groups]
    if "or" in statement.joints:
        if set(statement.joints) != {"or"} or any(len(group) > 1 for group in statement.groups):
            raise two_readings(statement.atoms, 'leaves open how far its "or" reaches')
        return joined("or", groups)
    steps = zip(statement.joints, groups, groups[1:], strict=False)
    return joined("and", [plain(_ARROWS[arrow], right.span, left, right) for arrow, left, right in steps] or groups)


def _under(reader: Reader, conditions: Sequence[Piece], statement: Statement, is_assumed: bool) -> Node:
    if not conditions:
        return _body(reader, statement)
    piece, atoms = conditions[0], tuple(conditions[0].atoms)
    found = range_of(reader, atoms)

    def rest() -> Node:
        return _under(reader, conditions[1:], statement, is_assumed)

    if piece.role == "maybe":
        is_index = found is not None and any(reader.of(each.stem) == INTEGER for each in found.letters)
        if (is_assumed and is_index) or not is_implied(reader, atoms):
            advice = "put it in `for` or `assume`, or state the formula in the plain language"
            raise LanguageError(f"`{printed(atoms)}` may or may not be a condition on this", extent(atoms), advice)
        return rest()
    if found and (piece.role == "forall" or found.listed or not found.is_bounded):
        return _quantified(reader, found, found.letters, statement, is_assumed, rest)
    if is_implied(reader, atoms):
        return rest()
    if piece.role == "forall" and is_assumed:
        raise two_readings(atoms, "does not say which of its letters are quantified")
    premise, body = chain(reader, atoms), rest()
    return plain("_1 implies _2", body.span, premise, body)


def _quantified(
    reader: Reader,
    found: Range,
    letters: Sequence[Atom],
    statement: Statement,
    is_assumed: bool,
    rest: Callable[[], Node],
) -> Node:
    if not letters:
        return rest()
    letter = letters[0]
    name = (declared_name(reader, letter) or (letter.stem,))[0]
    kind, declared = reader.of(name), reader.vocabulary.domains.get(name)
    is_variable = kind is not None and not kind.depth and (declared is not None or name in reader.bound)

    def others() -> Node:
        return _quantified(reader, found, letters[1:], statement, is_assumed, rest)

    is_implied_here = is_variable and _lies_in(reader, name, found, letter)
    if is_implied_here and (not is_assumed or name in reader.bound):
        return others()
    is_vague = is_naturals(found.within) or not (found.within or found.listed or found.low)
    if kind is None and reader.is_closed and is_vague and letter.stem not in reader.usage.vectors:
        raise Undeclared(name, letter)
    if is_naturals(found.within) and not is_implied_here:
        raise two_readings(found.within, "starts at 0 or at 1", "integers[0, oo)", "integers[1, oo)")
    is_integer = kind == INTEGER if is_variable else (letter.stem in reader.usage.indices or None)
    domain = found.domain(reader, letter, is_integer) if not is_naturals(found.within) else None
    if domain and is_integer and domain.kind == "group" and domain.label in _INTERVALS:
        domain = plain(f"integers{domain.label[0]}_1, _2{domain.label[1]}", domain.span, *domain.children)
    is_partial = domain is None or not (found.within or found.listed or found.low)
    if is_variable and (not is_assumed or is_partial):
        premise = _membership(reader, named(name, letter.span), found, domain) if not is_implied_here else None
        body = others()
        body = plain("_1 implies _2", body.span, premise, body) if premise else body
        return (
            plain("forall(_1, _2 in _3)", body.span, body, named(name, letter.span), declared)
            if is_assumed and declared
            else body
        )
    if domain is None and not found.is_bounded and letter.stem in reader.usage.vectors:
        domain = named("vectors", letter.span)
    if domain is None:
        raise LanguageError(f"the range of `{name}` is not printed in full", letter.span, "declare it in `for`")
    if not any(mentions(piece.atoms, letter.stem) for piece in (*statement.chains, *statement.conditions)):
        return others()
    with reader.binding(name, reader.vocabulary.of_domain(domain)) as own:
        body = others()
    return reader.call("forall(_1, _2 in _3)", body.span, body, named(own, letter.span), domain)


def _membership(reader: Reader, x: Node, found: Range, domain: Node | None) -> Node:
    if found.within or found.listed:
        if domain is None:
            raise two_readings(found.atoms, "is a range that is not read")
        return plain("_1 in _2", x.span, x, domain)
    low, is_open_below, high, is_open_above = found.ends(reader)
    nodes = [*[low] * bool(found.low), x, *[high] * bool(found.high)]
    signs = [*["<" if is_open_below else "<="] * bool(found.low), *["<" if is_open_above else "<="] * bool(found.high)]
    return joined("chain", nodes, signs)


def condition(reader: Reader, atoms: tuple[Atom, ...]) -> Node:
    """A chain, or a list such as `k = 1, \\dots, n`."""
    found = range_of(reader, atoms)
    if found is None or not found.listed:
        return chain(reader, atoms)
    members = [_membership(reader, reader.expression([x]), found, found.domain(reader, x)) for x in found.letters]
    return joined("and", members)


def is_implied(reader: Reader, atoms: tuple[Atom, ...]) -> bool:
    """Do the claim's own lines plainly say so? False only costs a condition that was not needed."""
    try:
        if (found := range_of(reader, atoms, scripted=True)) is not None:
            names = [declared_name(reader, letter) for letter in found.letters]
            if all(
                each and not each[1] and _lies_in(reader, each[0], found, x)
                for each, x in zip(names, found.letters, strict=True)
            ):
                return True
        return all(_is_known(reader, link) for link in conjuncts(chain(reader, atoms)))
    except LanguageError:
        return False


def _is_known(reader: Reader, link: Node) -> bool:
    if fact(link) in reader.vocabulary.facts:
        return True
    for name in {child.label for child in link.children if child.kind == "name"}:
        if (ends := _ends(reader.vocabulary.domains.get(name))) is not None:
            for end, is_open, form in ((ends[0], ends[1], "_2 {} _1"), (ends[2], ends[3], "_1 {} _2")):
                facts = [
                    plain(form.format(sign), link.span, named(name, link.span), end)
                    for sign in ("<=", "<")[: 1 + is_open]
                ]
                if fact(link) in map(fact, facts):
                    return True
    return False


def _lies_in(reader: Reader, name: str, found: Range, letter: Atom) -> bool:
    if not found.is_bounded:
        return True
    if name in reader.bound or (declared := reader.vocabulary.domains.get(name)) is None:
        return False
    kind = reader.vocabulary.of_domain(declared)
    is_listed = found.within or found.listed
    printed_domain = found.domain(reader, letter) if is_listed else interval(*found.ends(reader), False, letter.span)
    if printed_domain is None:
        raise two_readings(found.atoms, "is a range that is not read")
    text, asked = surface_text(printed_domain), reader.vocabulary.of_domain(printed_domain)
    is_real = kind.is_number and surface_text(declared) != "complex"
    if text == surface_text(declared) or {"reals": is_real, "vectors": kind.is_column, "integers": kind == INTEGER}.get(
        text
    ):
        return True
    if printed_domain.head in ("vectors", "matrices"):
        return asked == kind
    inner, outer = _ends(declared), _ends(printed_domain)
    if inner is None or outer is None or (asked == INTEGER and kind != INTEGER):
        return False
    return _is_inside(*inner[:2], *outer[:2], 1) and _is_inside(*inner[2:], *outer[2:], -1)


def _ends(domain: Node | None) -> tuple[Node, bool, Node, bool] | None:
    if domain is None or domain.label not in _INTERVALS or domain.head not in ("", "integers", "reals"):
        return None
    items = domain.children[domain.kind == "call" :]
    return (items[0], domain.label[0] == "(", items[1], domain.label[1] == ")") if len(items) == 2 else None


def _is_inside(end: Node, is_open: bool, bound: Node, is_strict: bool, direction: int) -> bool:
    """Does a range with this end keep to the bound? `direction` is 1 for lower ends, and −1 for upper ones."""
    texts = surface_text(end), surface_text(bound)
    if texts[1] == ("-oo" if direction == 1 else "oo"):
        return True
    if texts[0] == texts[1]:
        return is_open or not is_strict
    try:
        return (Fraction(texts[0]) - Fraction(texts[1])) * direction > 0 if "e" not in "".join(texts) else False
    except (ValueError, ZeroDivisionError):
        return False
