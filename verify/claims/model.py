"""A claim as typed values. Definitions are expanded, and recurrences are part of the terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from symbolic.language.sorts import INT
from symbolic.language.syntax import Node
from symbolic.language.tree import Expr, Var

Verdict = Literal["proved", "refuted", "undefined", "vacuous", "checked", "undecided"]
HintKind = Literal["use", "have", "cases", "substitute", "invariant", "potential", "threshold", "witness", "choose"]
Quantifier = Literal["forall", "exists", "least", "greatest"]

FAMILY_INDEX = Var("n", INT)
"""The integer that grows along a family of counterexamples to an `eventually` claim."""


@dataclass(frozen=True, slots=True)
class Declaration:
    variable: Var
    domain: Expr
    quantifier: Quantifier = "forall"


@dataclass(frozen=True, slots=True)
class Given:
    """A further assumption, taken from the claim `name`. If `inherited`, that claim implies it on this one's domain."""

    name: str
    statement: Expr
    inherited: bool


@dataclass(frozen=True, slots=True)
class Proposition:
    """The mathematics of a claim: all that the grid, the search and the kernel may see.

    `declarations` binds every free variable: first those of `for`, in order; then `xstar`; then each free term at a
    numeric index, as a variable named as it is written (`x[0]`); last, for each sequence, a variable of sequence sort
    named `x[]` that holds its other free terms.

    A line `a[k+1] <= b` of `run` is held as `a[k+1] = b - abs(a[][k+1])`, and a strict one with `exp` for `abs`: as the
    free sequence varies, these are exactly the sequences that satisfy the inequality. A line `g[k] in S` is held as
    `g[k] = pick(S, g[][k])`, with the assumption that no such S is empty.

    A counterexample must also meet each statement of `presumed` (see `verify.claims.presumptions`).

    For a paper's proof, `earlier` has for each link the number of links before its display, which it may assume.
    """

    declarations: tuple[Declaration, ...]
    assumptions: tuple[Expr, ...]
    statement: Expr
    eventually: Var | None = None
    givens: tuple[Given, ...] = ()
    links: tuple[Expr, ...] = ()
    presumed: tuple[tuple[Expr, str], ...] = ()
    earlier: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Hint:
    """One of the author's proof steps. The kernel checks what comes of it, so a wrong one can only cost a proof.

    use ID [with x = a, y = b]     `name` is the id; `values` is keyed by that claim's variable names
    have STATEMENT                 `expr`
    cases STATEMENT                `expr`
    substitute s = EXPR            `name`, `expr`; later steps may use the new variable, which has the sort of `expr`
    invariant k: STATEMENT         `name` is an integer variable of the claim; proved by induction over it
    potential k: EXPR              a quantity that does not increase with k
    threshold EXPR                 for `eventually`
    witness x = a, y = b           `values`; with `eventually` they are expressions in the integer `FAMILY_INDEX`
    """

    kind: HintKind
    name: str = ""
    expr: Expr | None = None
    values: Mapping[str, Expr] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Wording:
    """A claim as its author put it, with definitions unexpanded: for showing it to a reader, never for deciding it.

    Each of `declarations` holds the items of one string of `for`. Only the definitions that are used are listed:
    the claim's own, and those that the file shares. `sorts` says what the terms of each sequence were taken to be, and
    `indices` at which indices each line of `run` holds.
    """

    show: Node
    declarations: tuple[tuple[Node, ...], ...]
    assumptions: tuple[Node, ...]
    run: tuple[Node, ...]
    definitions: tuple[Node, ...]
    shared_definitions: tuple[Node, ...]
    links: tuple[Node, ...] = ()
    sorts: Mapping[str, str] = field(default_factory=dict)
    indices: Mapping[Node, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Unread:
    """A display of a paper's proof that the claim does not hold, at `FILE:LINE`."""

    place: str
    reason: str
    suggestion: str = ""


@dataclass(frozen=True, slots=True)
class Claim:
    """
    guesses   its lines that are marked as guessed. While there are any, it gets no verdict
    unread    of a paper's proof; while there are any, it is not proved
    caveats   for each link of such a proof, what the prose supposes there. Such a link is never called false
    supposed  likewise, where it can be stated: a counterexample must meet it, as it must `Proposition.presumed`
    """

    id: str
    proposition: Proposition
    proof: tuple[Hint, ...] = ()
    source: str = ""
    note: str = ""
    uses: tuple[str, ...] = ()
    corrects: tuple[str, ...] = ()
    expect: Verdict | None = None
    wording: Wording | None = field(default=None, compare=False, repr=False)
    guesses: tuple[str, ...] = ()
    unread: tuple[Unread, ...] = ()
    caveats: tuple[str, ...] = ()
    supposed: tuple[tuple[tuple[Expr, str], ...], ...] = ()

    @property
    def place(self) -> str:
        """Where its statement stands in a paper, as `FILE:LINE`: for a comparison, where the relation does."""
        node = self.wording.show.bare if self.wording else Node("")
        while node.kind in ("and", "implies") or node.head == "forall":
            node = node.children[node.kind != "and"].bare
        return (node.children[1] if node.kind == "chain" else node).span.location


@dataclass(frozen=True, slots=True)
class Curve:
    """With no `label`, the legend shows `wording`."""

    expr: Expr
    wording: Node
    label: str = ""


@dataclass(frozen=True, slots=True)
class Figure:
    """Curves against the first of `declarations`. If there is a second, each curve is drawn for each of its values."""

    caption: str
    declarations: tuple[Declaration, ...]
    curves: tuple[Curve, ...]
    ylabel: str = ""
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True, slots=True)
class DerivationRequest:
    """A method to analyse: by its name, or by the strings of its `run` and `let`."""

    title: str
    method: str
    run: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ClaimFile:
    """`note` states the file's conventions; `unchecked` lists what its source says and no claim covers."""

    path: str
    title: str
    claims: tuple[Claim, ...]
    note: str = ""
    unchecked: tuple[str, ...] = ()
    figures: tuple[Figure, ...] = ()
    derivations: tuple[DerivationRequest, ...] = ()
