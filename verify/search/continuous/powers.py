"""Powers whose exponents differ by whole numbers, written through one of them: s^(p + 1) as s^p·s."""

from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import Expr
from verify.kernel.numerals import rational_value
from verify.search.terms.rational import tidy


def common_powers(*terms: Expr) -> dict[Expr, Expr]:
    """Each such power, as the one with the least exponent times a whole power of the base."""
    powers = [t for t in subterms(*terms) if t.op == "pow" and t.args[0].free and t.args[1].free]
    found = {}
    for power in powers:
        base, exponent = power.args
        steps = {other: rational_value(tidy(exponent - other.args[1])) for other in powers if other.args[0] is base}
        whole = {other: int(step.p) for other, step in steps.items() if step is not None and step.q == 1}
        if (least := max(whole, key=whole.__getitem__)) is not power:
            found[power] = least * base ** whole[least]
    return found


def in_lowest_terms(term: Expr) -> Expr:
    return tidy(replace(term, common_powers(term)))
