"""Limits of stable linear runs, and series of matrices."""

from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from verify.search.core.attempt import Attempt
from verify.search.words import facts as table
from verify.search.words.prover import fitted
from verify.search.words.runs import transitions


def by_convergence(at: Attempt) -> None:
    """The table gives the value of a series; a limit is that of a norm which a stable matrix takes to zero."""
    if (known := table.with_facts(at, "series", [at.goal.conclusion], 1)) is not at:
        known.solve()
        return
    for limit in (t for t in subterms(at.goal.conclusion) if t.op == "limit"):
        for A in transitions(at, at.fresh("k", INT)):
            for name, values in table.rows_for("decay", limit, A):
                if at.tries(lambda at: fitted(at.fact(name, *values)).solve(), 0.6):  # noqa: B023
                    return
