"""Certificates, and their form in JSON.

An entry lists its `terms` once, each after the terms that it is built from, and refers to them by position:
    ["number", "3/4"] · ["variable", name, SORT…] · ["apply", op, [args]] ·
    ["bind", op, [variables], [args], body]
A SORT is a kind, a shape, how many indices it takes, and for a map each of the sorts in its signature.
Its `steps` are the proof tree in depth-first order, each a rule's name and its arguments; {"t": position} is a term.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from flint import fmpq

from symbolic.language.sorts import Kind, Sort, SortError
from symbolic.language.traversal import subterms
from symbolic.language.tree import App, Bind, Expr, Num, Var
from verify.kernel.goal import Rejected, require
from verify.kernel.obligation import Decided

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Step:
    rule: str
    arguments: tuple[object, ...] = ()


@dataclass(frozen=True, slots=True)
class Certificate:
    """An argument for a verdict, not yet checked. `lemmas` are the ids of the proved claims that it takes as known.

    `without` names the givens that it leaves out.
    """

    verdict: Decided
    steps: tuple[Step, ...]
    witness: Mapping[str, Expr] = field(default_factory=dict)
    threshold: Expr | None = None
    lemmas: tuple[str, ...] = ()
    without: tuple[str, ...] = ()


def to_json(certificate: Certificate) -> dict[str, Any]:
    positions: dict[Expr, int] = {}
    terms: list[list[object]] = []

    def position(expr: Expr) -> int:
        if expr not in positions:
            for node in subterms(expr, under_binders=True):
                if node not in positions:
                    terms.append(row(node))
                    positions[node] = len(terms) - 1
        return positions[expr]

    def row(node: Expr) -> list[object]:
        args = [positions[arg] for arg in node.args]
        match node:
            case Num(number):
                return ["number", str(number)]
            case Var(name):
                return ["variable", name, *_sort_row(node.sort)]
            case Bind(op, variables, _, body):
                return ["bind", op, [position(x) for x in variables], args, positions[body]]
        return ["apply", node.op, args]

    def write(argument: object) -> object:
        if isinstance(argument, Expr):
            return {"t": position(argument)}
        return [write(part) for part in argument] if isinstance(argument, tuple) else argument

    return {
        "verdict": certificate.verdict,
        "witness": {name: write(value) for name, value in certificate.witness.items()},
        "threshold": write(certificate.threshold),
        "lemmas": list(certificate.lemmas),
        **({"without": list(certificate.without)} if certificate.without else {}),
        "steps": [[step.rule, *map(write, step.arguments)] for step in certificate.steps],
        "terms": terms,
    }


def from_json(entry: Any) -> Certificate:
    """Raises `Rejected` on anything that `to_json` could not have written."""
    try:
        return _read(entry)
    except (SortError, AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError, RecursionError) as error:
        raise Rejected(f"the certificate is damaged ({type(error).__name__}: {error})") from error


def _read(entry: Any) -> Certificate:
    terms: dict[int, Expr] = {}
    for row in entry["terms"]:
        terms[len(terms)] = _read_term(row, terms)

    def read(argument: Any) -> object:
        if isinstance(argument, dict):
            return terms[argument["t"]]
        return tuple(map(read, argument)) if isinstance(argument, list) else argument

    require(entry["verdict"] in get_args(Decided), "the certificate names no verdict that can be certified")
    without = tuple(entry.get("without", ()))
    require(all(isinstance(name, str) for name in (*entry["lemmas"], *without)), "a lemma is named by its id")
    return Certificate(
        entry["verdict"],
        tuple(Step(str(name), tuple(map(read, arguments))) for name, *arguments in entry["steps"]),
        {name: terms[value["t"]] for name, value in entry["witness"].items()},
        None if entry["threshold"] is None else terms[entry["threshold"]["t"]],
        tuple(entry["lemmas"]),
        without,
    )


def _read_term(row: Any, terms: Mapping[int, Expr]) -> Expr:
    match row:
        case ["number", str(text)] if re.fullmatch(r"-?[0-9]+(/[0-9]+)?", text):
            return Num(fmpq(text))
        case ["variable", str(name), *sort]:
            return Var(name, _read_sort(sort))
        case ["apply", str(op), list(args)]:
            return App(op, tuple(terms[i] for i in args))
        case ["bind", str(op), list(bound), list(args), body]:
            variables = tuple(x for i in bound if isinstance(x := terms[i], Var))
            if len(variables) == len(bound):
                return Bind(op, variables, tuple(terms[i] for i in args), terms[body])
    raise Rejected(f"term {len(terms)} of the certificate is damaged")


def _sort_row(sort: Sort) -> list[object]:
    return [sort.kind, sort.shape and list(sort.shape), sort.sequence, *map(_sort_row, sort.signature)]


def _read_sort(row: Any) -> Sort:
    match row:
        case [kind, None | [int() | None, int() | None] as shape, int(depth), *signature] if depth >= 0:
            sort = Sort(kind, shape and tuple(shape), int(depth), tuple(map(_read_sort, signature)))
            array = kind in ("real", "complex") and all(size is None or size >= 1 for size in shape or ())
            has_values = kind in get_args(Kind) and kind not in ("infinity", "domain", "structure")
            if has_values and (not shape or array) and (len(signature) > 1 if kind == "map" else not signature):
                return sort
    raise Rejected("a variable of the certificate has a damaged sort")
