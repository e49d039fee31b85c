"""Standard functions and operators, such as log, det, prox, E and the identity. A name that the claim declares wins."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symbolic.language.checker import ALIASES
from symbolic.language.operations import ARITIES
from symbolic.language.syntax import LanguageError, Node
from symbolic.latex import relations, scripts
from symbolic.latex.atoms import Atom, Atoms, Cursor, extent, has_relation, has_sum, printed, split, two_readings, walk
from symbolic.latex.nodes import called, named, plain
from symbolic.latex.symbols import declared_name, spelling
from symbolic.latex.usage import is_binder
from symbolic.latex.vocabulary import INTEGER, UNKNOWN

if TYPE_CHECKING:
    from symbolic.latex.expressions import Reader

_WORDS = {**ALIASES, "Tr": "trace", "Trace": "trace", "Re": "re", "Im": "im", "Diag": "diag", "rk": "rank"}
_WORDS |= {name: name for name in ("rank", "diameter", "trace", "det")} | {"diam": "diameter"}
_LONGHAND = {"cot": "cos(_1)/sin(_1)", "sec": "1/cos(_1)", "csc": "1/sin(_1)", "coth": "1/tanh(_1)"}
_LONGHAND |= {"He": "(_1 + transpose(_1))", "Var": "E((_1 - E(_1))^2)"}
_OF_MATRICES = {
    "lambdamax": "eig_max(_1)",
    "lambdamin": "eig_min(_1)",
    "sigmamax": "norm(_1)",
    "sigmamin": "sigma_min(_1)",
    "rho": "spectral_radius(_1)",
}
_OF_SETS = {**dict.fromkeys(("proj", "Proj", "Pi", "P", "pi"), "proj(_1, _2)"), "N": "normal_cone(_1, _2)"}
_OF_MULTIPLES = {"prox": "prox", "Prox": "prox", "J": "resolvent"}


def read(reader: Reader, cursor: Cursor) -> Node | None:
    atom = cursor.rest[0]
    if atom.font == "given" and reader.of(atom.text):
        return None
    found, word = declared_name(reader, atom), atom.stem
    is_double_struck = atom.font == "bb" and not (found and found[0].startswith(word + "bb"))
    after = cursor.rest[1] if len(cursor.rest) > 1 else None
    has_bracket = after is not None and after.is_fence("()", "[]", "{}")
    if word == "E" and (is_double_struck or (not found and (has_bracket or atom.font in ("bf", "rm")))):
        return _expectation(reader, cursor)
    is_event = not found and after is not None and has_bracket and has_relation(after.parts[0])
    if (
        has_bracket
        and not atom.scripts
        and (word in ("Pr", "Prob") or (word == "P" and (is_double_struck or is_event)))
    ):
        cursor.pop()
        fence = cursor.pop()
        return scripts.applied(
            reader, reader.call("prob(_1)", fence.span, relations.chain(reader, fence.parts[0])), fence
        )
    if has_bracket and (
        oracle := _oracle(reader, cursor, is_free=not found or any(side == "_" for side, _ in found[1]))
    ):
        return oracle
    if found and not (atom.kind == "word" and not atom.font and reader.of(found[0]) and word in ARITIES):
        return None
    if word in ("I", "Id") and (not atom.script("_") or _is_size(reader, atom)):
        low = cursor.pop().script("_")
        size = scripts.indices(reader, split(low, "×")[0], atom) if low else []
        identity = called(named("eye", atom.span), size, atom.span)
        return scripts.applied(reader, identity, atom, [each for each in atom.scripts if each[0] == "^"])
    if word == "e" and [side for side, _ in atom.scripts] == ["^"] and not scripts.is_transpose(atom.script("^")):
        return _exponential(reader, cursor)
    if atom.kind == "word" and word in ("min", "inf") and after and after.is_lone_letter:
        is_whole = len(cursor.rest) == 2 or cursor.rest[2].is_sign("+", "-")
        if is_whole and (reader.of(after.stem) or UNKNOWN).is_("function") and not reader.vocabulary.count("set"):
            cursor.at += 2
            return reader.call(f"{word}(_1(z_), z_ in vectors)", extent([atom, after]), named(after.stem, after.span))
    if (atom.kind == "word" or atom.font == "given") and (
        word in _WORDS or word in ARITIES or word in _LONGHAND or word == "dist"
    ):
        return _function(reader, cursor)
    if word in ("O", "o", "Theta", "Omega", "Otilde") and has_bracket and not atom.scripts:
        raise LanguageError("O-notation is not read", atom.span, "state the bound with `exists C in (0, oo)` in `for`")
    return None


def _is_size(reader: Reader, atom: Atom) -> bool:
    """`I_n` is an identity if some matrix has that size; else it may be a sequence."""
    size = spelling(split(atom.script("_"), "×")[0])
    shapes = [
        kind.shape for name in (*reader.vocabulary.domains, *reader.vocabulary.definitions) if (kind := reader.of(name))
    ]
    return any(size in shape for shape in shapes)


def _exponential(reader: Reader, cursor: Cursor) -> Node | None:
    atom = cursor.rest[0]
    letters = (reader.of(each.stem) or UNKNOWN for each in atom.script("^"))
    is_term = "e" in reader.usage.vectors and not any(kind.is_("matrix") for kind in letters)
    if is_term or (scripts.is_bracketed(atom.script("^")) and reader.usage.bracketed - {"e"}):
        return None
    power = cursor.pop().script("^")
    exponent = reader.expression(power, atom).bare
    kind = reader.kind(exponent)
    if kind == INTEGER and (power[0].kind == "letter" or power[0].is_fence("()")) and atom.font != "rm":
        raise two_readings([atom], "is an exponential, or a term of a sequence", "exp(…)", "e[…]")
    return reader.call("expm(_1)" if kind.is_("matrix") else "exp(_1)", atom.span, exponent)


def _function(reader: Reader, cursor: Cursor) -> Node:
    start, atom = cursor.at, cursor.pop()
    word, low, high = _WORDS.get(atom.text, atom.text), atom.script("_"), atom.script("^")
    if (low and word != "log") or (high and not (len(high) == 1 and high[0].kind in ("number", "letter"))):
        raise two_readings([atom, *cursor.rest[:1]], "has a script on a function's name that is not a plain power")
    fence = cursor.pop() if cursor.sees_fence("()", "[]", "{}") else None
    items = reader.arguments(fence) if fence else [_bare_argument(reader, cursor, start)]
    span = extent(cursor.atoms[start : cursor.at])
    if word == "exp" and reader.kind(items[0]).is_("matrix"):
        word = "expm"
    if fence and fence.scripts and len(fence.parts[0]) > 1 and word in ("log", "exp", "trace") and len(items) == 1:
        raise two_readings([atom, fence], "has a script on the value, or on the argument")
    node = reader.call(_LONGHAND.get(word) or f"{word}(_1)", span, items[0])
    if word == "dist" and len(items) == 2 and reader.kind(items[1]).is_("set"):
        node = reader.call("norm(_1 - proj(_2, _1))", span, *items)
    elif word == "Var" and not reader.kind(items[0]).is_number:
        raise two_readings(cursor.atoms[start : cursor.at], "is not the variance of what is declared as a number")
    elif len(items) > 1:
        node = called(named(word, atom.span), items, span)
    if low:
        node = Node("group", "()", (plain("_1/log(_2)", span, node, reader.expression(low)),), span)
    node = scripts.applied(reader, node, atom, [("^", high)] * bool(high))
    return scripts.applied(reader, node, fence) if fence else node


def _bare_argument(reader: Reader, cursor: Cursor, start: int) -> Node:
    """One factor. `\\log 2n` and `\\log k/k` have two readings; `\\log n \\log m` has one."""
    argument = reader.factor(cursor).bare
    after = cursor.next
    if after and not (cursor.at_term_end or cursor.sees("·", "×") or after.kind == "word" or is_binder(after)):
        doubt = "leaves open where the argument ends"
        raise two_readings(cursor.atoms[start : cursor.at + 1 + cursor.sees("/")], doubt)
    return argument


def _oracle(reader: Reader, cursor: Cursor, is_free: bool) -> Node | None:
    """What takes a subscript and a bracket: prox, a projection, a normal cone, a resolvent, an extreme eigenvalue."""
    atom, fence = cursor.rest[:2]
    word, low = atom.stem, atom.script("_")
    if word in ("prox", "Prox"):
        low = _step_first(reader, atom)
    elif not is_free or atom.script("^"):
        return None
    span, node = extent([atom, fence]), None
    if form := _OF_MATRICES.get(word + (spelling(low) or "")):
        matrix = reader.expression(fence.parts[0], fence).bare
        node = reader.call(form, span, matrix) if reader.kind(matrix).is_("matrix") else None
    last = declared_name(reader, low[-1]) if low and low[-1].kind == "letter" else None
    base = (reader.of(last[0]) or UNKNOWN).base if last else ""
    if word in _OF_SETS and base == "set":
        node = reader.call(_OF_SETS[word], span, reader.expression(low), reader.expression(fence.parts[0], fence).bare)
    if word in _OF_MULTIPLES and base == ("operator" if word == "J" else "function"):
        if has_sum(low) or any(each.is_sign(",") for each in low):
            raise two_readings([atom], "does not have the form of a step times a function")
        factors = low[: -2 if len(low) > 1 and low[-2].is_sign("·") else -1]
        step = reader.expression(factors) if factors else plain("1", span)
        point = reader.expression(fence.parts[0], fence).bare
        node = reader.call(f"{_OF_MULTIPLES[word]}(_1, _2, _3)", span, reader.expression(low[-1:]), point, step.bare)
    if node:
        cursor.at += 2
    return node and scripts.applied(reader, node, fence)


def _step_first(reader: Reader, prox: Atom) -> Atoms:
    """Its scripts as a step times a function, from `h/L`, `h, γ`, or the two on different sides."""
    parts = [part for _, script in prox.scripts for part in split(script, ",", "/")]
    named_ = [part for part in parts if len(part) == 1 and (reader.of(part[0].stem) or UNKNOWN).is_("function")]
    if len(parts) != 2 or len(named_) != 1 or not all(parts):
        return () if prox.script("^") else prox.script("_")
    step = parts[parts[0] == named_[0]]
    if not any(each.is_sign("/") for _, script in prox.scripts for each in script):
        return replace(step[0], kind="fence", text="()", parts=(step,), scripts=(), span=extent(step)), *named_[0]
    one = replace(prox, kind="number", text="1", font="", scripts=())
    return (replace(one, kind="frac", parts=((one,), step)), *named_[0]) if parts[0] == named_[0] else ()


def resolvent(reader: Reader, fence: Atom, cursor: Cursor) -> Node | None:
    """(I + γA)⁻¹ at the factor after it, for an operator A or for ∂h."""
    terms = split(fence.parts[0], "+")
    is_inverse = [(side, [x.text for x in script]) for side, script in fence.scripts] == [("^", ["-", "1"])]
    if not is_inverse or len(terms) != 2 or [x.text for x in terms[0]] not in (["I"], ["Id"]) or not terms[1]:
        return None
    *factors, last = terms[1]
    is_function = bool(factors) and factors[-1].is_sign("∂")
    factors = factors[: -1 if is_function else None]
    if not (reader.of(last.stem) or UNKNOWN).is_("function" if is_function else "operator") or has_sum(factors):
        return None
    step = reader.expression(factors).bare if factors else plain("1", fence.span)
    form = f"{'prox' if is_function else 'resolvent'}(_1, _2, _3)"
    return reader.call(form, fence.span, reader.expression([last]), reader.factor(cursor).bare, step)


def _expectation(reader: Reader, cursor: Cursor) -> Node:
    """Square or curly brackets end it. With none it covers its term, and 𝔼(a − b)² covers the square."""
    start, atom = cursor.at, cursor.pop()
    fence, given = cursor.next, atom.script("_")
    is_square = fence and fence.is_fence("()") and fence.scripts and has_sum(fence.parts[0])
    if fence and fence.is_fence("()", "[]", "{}") and not is_square:
        cursor.pop()
        is_last = cursor.at_term_end or cursor.sees("·", "/") or _has_expectation(cursor.rest[:1])
        if (
            fence.scripts
            or atom.script("^")
            or not (is_last or (fence.text != "()" and not cursor.sees_fence(fence.text)))
        ):
            raise two_readings(
                cursor.atoms[start : cursor.at + (not is_last)], "leaves open where the expectation ends"
            )
        inner, *conditions = split(fence.parts[0], "|")
        if conditions:
            match conditions:
                case [[Atom("letter", "F", font="cal") as field]] if not given and len(field.scripts) == 1:
                    given = field.script("_") or field.script("^")
                case _:
                    key = f"{printed([atom])}{fence.text[0]}#1 \\mid {printed(conditions[0] or [fence])}{fence.text[1]}"
                    advice = f"if it is the draws before step k, add notation = {{ '{key}' = \"E(#1, k)\" }}"
                    raise LanguageError("this condition is not known to be the draws before a step", fence.span, advice)
        body = reader.expression(inner, fence)
    else:
        first = cursor.at
        body = reader.term(cursor)
        if atom.script("^") or _has_expectation(cursor.atoms[first + 1 : cursor.at]):
            raise two_readings(cursor.atoms[start : cursor.at], "leaves open where the expectation ends")
    span = extent(cursor.atoms[start : cursor.at])
    if not given:
        return reader.call("E(_1)", span, body.bare)
    if len(given) == 1 and len(given[0].scripts) == 1 and reader.vocabulary.draws == {given[0].stem} and atom.scripts:
        given = given[0].scripts[0][1]  # over the one draw of that step, so given all that came before it
    letters = [each for each in walk(given) if each.kind == "letter"]
    if not all(reader.of(each.stem) == INTEGER and each.stem not in "ij" for each in letters):
        advice = f"if it is given the draws before step k, add notation = {{ '{printed([atom])}[#1]' = \"E(#1, k)\" }}"
        raise LanguageError(f"`{printed([atom])}` does not say which draws it is given", atom.span, advice)
    return reader.call("E(_1, _2)", span, body.bare, reader.expression(given))


def _has_expectation(atoms: Atoms) -> bool:
    return any(each.kind == "letter" and each.text == "E" for each in atoms)
