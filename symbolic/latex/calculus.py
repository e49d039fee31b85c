"""Gradients, subdifferentials, derivatives and integrals."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symbolic.language.syntax import LanguageError, Node
from symbolic.latex import scripts, symbols
from symbolic.latex.atoms import Atom, Atoms, Cursor, extent, two_readings
from symbolic.latex.nodes import named, names_in, plain
from symbolic.latex.usage import mentions
from symbolic.latex.vocabulary import NUMBER, UNKNOWN

if TYPE_CHECKING:
    from symbolic.latex.expressions import Reader

TIME = "t"


def read(reader: Reader, cursor: Cursor) -> Node | None:
    atom = cursor.rest[0]
    if atom.is_sign("∇", "∂"):
        return _gradient(reader, cursor)
    if atom.is_sign("∫"):
        return _integral(reader, cursor)
    if atom.kind == "frac" and all(part and _is_d(part[0]) for part in atom.parts) and len(atom.parts[1]) == 2:
        return _derivative(reader, cursor)
    return None


def _is_path(reader: Reader, name: str) -> bool:
    return name not in reader.bound and bool(reader.vocabulary.sequences.get(name, UNKNOWN).parameters)


def now(reader: Reader, name: str, atom: Atom) -> Node | None:
    """The time at which a solution with no argument is meant."""
    return named(TIME, atom.span) if _is_path(reader, name) and reader.of(TIME) == NUMBER else None


def _is_d(atom: Atom) -> bool:
    return atom.is_sign("∂") or (atom.kind == "letter" and atom.stem == "d" and not atom.script("_"))


def _gradient(reader: Reader, cursor: Cursor) -> Node:
    """The function is read with its argument, as a call, so that it has all its spellings."""
    sign, start = cursor.pop(), cursor.at
    function = cursor.pop()
    if sign.is_sign("∇") and [atom.text for atom in sign.script("^")] == ["2"]:
        raise two_readings([sign, function, *cursor.rest[:1]], "is a Hessian, which the language does not have")
    if sign.scripts or not cursor.sees_fence("()"):
        doubt = "is not the gradient or subdifferential of a function at a point"
        raise two_readings([sign, function, *cursor.rest[:1]], doubt)
    fence = cursor.pop()
    marks = [each for each in function.scripts if scripts.is_transpose(each[1])]
    function = replace(function, scripts=tuple(each for each in function.scripts if each not in marks))
    call, span = reader.expression([function, replace(fence, scripts=())]), extent([sign, fence])
    if call.kind != "call" or len(call.children) != 2 or not reader.kind(call.children[0]).is_("function"):
        raise two_readings(cursor.atoms[start - 1 : cursor.at], "differentiates what is not declared in a class")
    node = reader.call(f"{'grad' if sign.text == '∇' else 'subdiff'}(_1, _2)", span, *call.children)
    return scripts.applied(reader, node, fence, [*marks, *fence.scripts])


def _derivative(reader: Reader, cursor: Cursor) -> Node:
    start, atom = cursor.at, cursor.pop()
    (upper, *top), (lower, variable) = atom.parts
    is_second = [x.text for each in (upper, variable) for x in each.script("^")] == ["2", "2"]
    if top and top[0].kind == "letter" and _is_path(reader, top[0].stem) and (is_second or not upper.scripts):
        time, point = reader.expression([replace(variable, scripts=())]), reader.expression(top)
        if point.head == top[0].stem and point.children[1].is_name(time.label) and (is_second or not variable.scripts):
            return scripts.applied(reader, plain(point.head + "'" * (1 + is_second) + "(_1)", atom.span, time), atom)
    if upper.scripts or lower.scripts or atom.scripts or variable.kind != "letter":
        raise two_readings([atom], "is not a first derivative")
    if len(top) == 1 and top[0].is_lone_letter and variable.is_lone_letter:
        own = (symbols.declared_name(reader, top[0]) or ("",))[0]
        if reader.vocabulary.definitions.get(own, ((),))[0] and reader.of(variable.stem) == NUMBER:
            top = [top[0].with_script("_", (variable,))]  # dE/dt is the derivative of E(t)
    body = reader.expression(top) if top else reader.factor(cursor)
    atoms = cursor.atoms[start : cursor.at]
    if not top and not cursor.at_term_end:
        raise two_readings([*atoms, cursor.pop()], "leaves open how far the derivative reaches")
    span, is_call = extent(atoms), (reader.of(body.head) or UNKNOWN).parameters == 1 and len(body.children) == 2
    if (
        top
        and is_call
        and variable.is_lone_letter
        and body.children[1].kind == "number"
        and not reader.of(variable.stem)
    ):
        return plain(f"diff({body.head}(s_), s_ = _1)", span, body.children[1])  # dg(0)/dt is g′(0)
    x = reader.expression([variable])
    if x in reader.entries and len(body.children) == 2 and reader.kind(body.children[0]).is_("function"):
        if body.children[1].is_name(x.head):
            return reader.call("grad(_1, _2)[_3]", span, *body.children, x.children[1])
    elif x.kind == "name" and reader.kind(x) == NUMBER and x.label in _depends_on(reader, body):
        return reader.call("diff(_1, _2)", span, body.bare, x)
    raise two_readings(atoms, "differentiates by something that is not a real variable of the formula")


def _depends_on(reader: Reader, node: Node) -> set[str]:
    names, definitions = names_in(node), reader.vocabulary.definitions
    for name, (parameters, body) in reversed(definitions.items()):
        if name in names:
            names |= names_in(body).difference(parameters)
    return names


def primed(reader: Reader, atom: Atom, cursor: Cursor) -> Node | None:
    """g′(u) for a definition g of one variable; X′(t), Ẋ(t) or Ẋ for a solution of `run`; V̇ along a solution."""
    primes = [each for each in scripts.peeled(atom.scripts) if len(each[1]) == 1 and each[1][0].is_sign("'")]
    others = [each for each in scripts.peeled(atom.scripts) if each not in primes]
    dots = {"dot": 1, "ddot": 2}.get("".join(atom.accents[-1:]), 0)
    base, order = replace(atom, accents=atom.accents[: -1 if dots else None], scripts=()), len(primes) + dots
    if not order or reader.of(atom.stem + "prime" * len(primes)):
        return None
    name = (symbols.declared_name(reader, base) or (base.stem,))[0]
    is_call = (reader.of(name) or UNKNOWN).parameters == 1 and cursor.sees_fence("()") and not others
    if not is_call and (time := now(reader, name, atom)) and all(side == "^" for side, _ in others):
        return scripts.applied(reader, plain(name + "'" * order + "(_1)", atom.span, time), atom, others)
    if not is_call and dots == order and not others and TIME in _depends_on(reader, named(name, atom.span)):
        return _along(reader, named(name, atom.span), order)
    if not is_call:
        if dots or not reader.of(name):
            return None
        doubt = two_readings([atom], f"is a derivative, a transpose, or the name `{name}prime`, which is not declared")
        advice = f"""{doubt.suggestion}; or, if each prime is a transpose, notation = {{ "'" = "transpose" }}"""
        raise symbols.Undeclared(f"{name}prime", atom, None, (doubt.message, advice))
    fence = cursor.pop()
    span, point = extent([atom, fence]), reader.expression(fence.parts[0], fence).bare
    if name in reader.vocabulary.sequences:
        return scripts.applied(reader, plain(name + "'" * order + "(_1)", span, point), fence)
    if dots and any(_is_path(reader, each.rstrip("'")) for each in _depends_on(reader, point)):
        return scripts.applied(reader, _along(reader, plain(f"{name}(_1)", span, point), order), fence)
    form = f"{name}(s_)"
    for _ in range(order - 1):
        form = f"diff({form}, s_)"
    return scripts.applied(reader, plain(f"diff({form}, s_ = _1)", span, point), fence)


def _along(reader: Reader, node: Node, order: int) -> Node:
    if reader.of(TIME) != NUMBER or TIME not in _depends_on(reader, node):
        raise LanguageError(f"a dot is the derivative by `{TIME}`, of which this is no function", node.span)
    for _ in range(order):
        node = reader.call(f"diff(_1, {TIME})", node.span, node)
    return node


def _integral(reader: Reader, cursor: Cursor) -> Node:
    """An integral of the language is 0 where its ends cross, so one whose ends may cross is read as a difference."""
    sign = cursor.pop()
    found = _differential(cursor.rest)
    if found is None or not (sign.script("_") and sign.script("^")):
        raise LanguageError(
            "an integral needs both its ends, and a `dt` after its integrand", sign.span, "see `notation`"
        )
    body, letter, length = found
    cursor.at += length
    ends = [sign.script(side) for side in "_^"]
    ends = [end[2:] if len(end) > 2 and (end[0].text, end[1].text) == (letter, "==") else end for end in ends]
    low, high = (reader.expression(end).bare for end in ends)
    with reader.binding(letter, NUMBER) as name:
        integrand = reader.expression(body, sign).bare if body else Node("number", "1", (), sign.span)
    span, is_finite = (
        extent(cursor.atoms[cursor.at - length - 1 : cursor.at]),
        [("oo" not in names_in(x)) for x in (low, high)],
    )
    form = f"integral(_1, _2 in {'(['[is_finite[0]]}_3, _4{')]'[is_finite[1]]})"
    numerals = [float(end.label) for end in (low, high) if end.kind == "number"]
    is_ordered = not all(is_finite) or (low.label == "0" and is_nonnegative(reader, high))
    if not is_ordered and not (len(numerals) == 2 and numerals[0] <= numerals[1]):
        form = f"({form} - integral(_1, _2 in [_4, _3]))"
    return reader.call(form, span, integrand, named(name, span), low, high)


def _differential(atoms: Atoms) -> tuple[Atoms, str, int] | None:
    """The integrand, the variable, and the number of atoms up to the end of the `dt` that closes this integral."""
    inner = 0
    for at, atom in enumerate(atoms):
        inner += atom.is_sign("∫")
        is_word = atom.kind == "word" and len(atom.text) == 2 and atom.text[0] == "d"
        after = atoms[at + 1] if at + 1 < len(atoms) else atom
        is_last = (
            at + 2 >= len(atoms)
            or atoms[at + 2].is_sign("·")
            or atoms[at + 2].is_sign("+", "-")
            or _is_d(atoms[at + 2])
        )
        is_constant = all(each.kind == "number" for each in atoms[:at])
        is_pair = atom.is_lone_letter and atom.text == "d" and after is not atom and after.is_lone_letter
        if is_word or (
            is_pair and (atom.font == "rm" or (is_last and (is_constant or mentions(atoms[:at], after.stem))))
        ):
            if inner == 0:
                return atoms[:at], atom.text[1] if is_word else after.stem, at + 2 - is_word
            inner -= 1
    return None


def is_nonnegative(reader: Reader, node: Node) -> bool:
    """Is that plain from its form and the declared lower bounds?"""
    node = node.bare
    if node.kind == "name" and node.label not in reader.bound:
        domain = reader.vocabulary.domains.get(node.label)
        is_interval = (
            domain is not None and domain.head in ("", "integers") and domain.label in ("[]", "[)", "(]", "()")
        )
        return node.is_name("pi") if domain is None else is_interval and domain.children[-2].kind == "number"
    if node.kind in ("product", "pow") or (node.kind == "sum" and "-" not in node.label):
        return all(is_nonnegative(reader, child) for child in node.children[: 1 if node.kind == "pow" else None])
    return node.kind == "number" or node.head in ("abs", "norm", "sqrt", "exp")
