"""Finding the sorts of the sequences that a claim does not declare, by reading it again until they fit.

Every such sequence starts as one of real numbers. Where that gives a type error that a wider sort would mend, the claim
is read again with the wider sort. A sequence under `norm` or `dot` holds vectors if nothing forbids it. The claim is
read once more when its free terms are known.
"""

from collections.abc import Iterator, Mapping

from symbolic.language.any_size import SizedSort, sort_of_size
from symbolic.language.names import Scope
from symbolic.language.overloads import Mismatch
from symbolic.language.runs import name_of
from symbolic.language.sorts import COMPLEX, REAL, VECTOR, Sort
from symbolic.language.spelling import require_one_reading
from symbolic.language.syntax import LanguageError
from symbolic.language.tree import ONE, Expr
from verify.claims import draws
from verify.claims.doubts import doubts
from verify.claims.flows import solution_in
from verify.claims.reading import Choices, Formulas, Reading, collecting

_MOST_READINGS = 60


def read_formulas(formulas: Formulas, shared: Scope, internal: bool = False, is_extended: bool = False) -> Reading:
    """The reading with no errors if there is one, else the one that got furthest."""
    require_one_reading(formulas.nodes)
    reading = _well_sorted(Reading(formulas, shared, internal, Choices(is_extended=is_extended)))
    tried: set[str] = set()
    while not reading.errors and (name := next((x for x in _wishing(reading, VECTOR) if x not in tried), None)):
        tried.add(name)
        wider = _well_sorted(reading.again(sorts={**reading.described, name: VECTOR}))
        reading = reading if wider.errors else wider
    if reading.errors:
        return reading
    free, is_extended = reading.find_free_terms(), is_extended or reading.checker.is_extended
    if free or is_extended != reading.choices.is_extended:
        reading = reading.again(free_terms=free, is_extended=is_extended)
    if not internal and not reading.errors:
        with collecting(reading.errors):
            _require_real_or_complex(reading)
        reading.errors += [*doubts(reading), *draws.faults(reading)]
    return reading


def _well_sorted(first: Reading) -> Reading:
    tried, pending = [first], list[Mapping[str, Sort]]()
    while tried[-1].errors:
        wider = next(filter(None, _mends(tried[-1])), [])
        pending += [sorts for sorts in reversed(wider) if all(sorts != other.described for other in tried)]
        if not pending or len(tried) >= _MOST_READINGS:
            return min(reversed(tried), key=lambda reading: (len(reading.errors), any(_mends(reading))))
        tried.append(first.again(sorts=pending.pop()))
    return tried[-1]


def _mends(reading: Reading) -> Iterator[list[dict[str, Sort]]]:
    """For each mismatch: the sorts again, each time with one sequence widened as may mend it; likeliest first."""
    sorts = reading.described
    for mismatch in (error.__cause__ for error in reading.errors):
        if isinstance(mismatch, Mismatch):
            wishes = [
                (name, reading.usable(wanted))
                for operand, wanted in mismatch.wanted
                for name in _undeclared(reading, operand)
            ]
            yield [{**sorts, name: sort} for name, wanted in wishes for sort in _wider(sorts[name], wanted)]


def _wider(sort: Sort, wanted: Sort) -> Iterator[Sort]:
    if sort.sequence or wanted.sequence:
        inner = _wider(sort.element, wanted.element) if sort.sequence else (wanted.element,) * (sort == REAL)
        yield from (each.sequences for each in inner)
    elif isinstance(wanted, SizedSort):
        column = [sort_of_size(wanted.sizes[0], ONE, wanted.kind)] if sort.is_number else []
        yield from dict.fromkeys(each for each in (*column, wanted) if each != sort and each.shape != (1, 1))
    elif wanted.is_matrix and wanted.shape and sort.is_number:
        yield from dict.fromkeys((Sort(wanted.kind, (wanted.shape[0], 1)), wanted))
    elif (sort == REAL and wanted in (VECTOR, COMPLEX)) or (sort.is_matrix and sort != wanted and sort.within(wanted)):
        yield wanted


def _undeclared(reading: Reading, expr: Expr) -> list[str]:
    """The undeclared sequences that are summands or factors. Later factors come first, as in `alpha[k]*p[k]`."""
    names: dict[str, None] = {}
    stack, seen = [expr], set()
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            if node.op == "at":
                names[name_of(node.args[0])] = None
            elif node.op == "apply" and solution_in(node) in reading.flows.sorts:
                names[solution_in(node)] = None
            elif node.op in (
                "add",
                "sub",
                "neg",
                "mul",
                "matmul",
                "div",
                "sum",
                "integral",
                "column",
                "provided",
                "sized",
            ):
                stack += node.children[: 1 if node.op in ("div", "provided", "sized") else None]
    return [name for name in names if name in reading.described and name not in reading.declared]


def _wishing(reading: Reading, sort: Sort) -> list[str]:
    terms = (term for term, wanted in reading.checker.wishes if wanted == sort)
    return [name for term in terms for name in _undeclared(reading, term) if reading.described[name] == REAL]


def _require_real_or_complex(reading: Reading) -> None:
    """A free term beside a complex number may be complex itself, or a real part."""
    stepped = {line.name for line in reading.lines if line.variable}
    for name in dict.fromkeys(x for x in _wishing(reading, COMPLEX) if x in reading.sorts):
        is_free = name not in stepped or any(owner == name for owner, _ in reading.choices.free_terms)
        if is_free and not _well_sorted(reading.again(sorts={**reading.described, name: COMPLEX})).errors:
            node = next(part for root in reading.formulas.nodes for part in root.walk() if part.is_name(name))
            advice = f"add `{name} in sequences(reals)` or `{name} in sequences(complex)` to `for`"
            raise LanguageError(f"the free terms of `{name}` could be real or complex", node.span, advice)
