"""What a claim file may ask of the report besides its claims: figures and derivations."""

from symbolic.language.build import OO
from symbolic.language.names import Scope
from symbolic.language.signatures import INTERVALS
from symbolic.language.syntax import LanguageError, Node
from verify.claims.inference import read_formulas
from verify.claims.model import Curve, DerivationRequest, Figure
from verify.claims.reading import Formulas, collecting
from verify.claims.tables import Table

FIGURE_KEYS = ("caption", "for", "let", "run", "curves", "labels", "ylabel", "log")
DERIVATION_KEYS = ("title", "method", "run", "let")


def read_figure(table: Table, shared: Scope) -> Figure | None:
    errors = table.errors
    table.require("for", '"t in integers[0, 100]"')
    table.require("curves", '["t*0.9^t"]')
    caption, ylabel, log = table.text("caption"), table.text("ylabel"), table.text("log")
    if log not in ("", "x", "y", "xy"):
        table.fail("log", "`log` names the logarithmic axes", 'write "x", "y" or "xy"')
    nodes, labels = table.formulas("curves"), [source.text for source in table.sources("labels")]
    formulas = Formulas(Node("name", "true"), table.items("for"), table.formulas("let"), (), table.formulas("run"))
    if not errors and (not nodes or len(labels) not in (0, len(nodes))):
        table.fail("curves", "there must be a curve, and one label for each", "or leave `labels` out")
    if errors:
        return None
    with collecting(errors):
        reading = read_formulas(formulas, shared)
        errors += reading.errors
        if errors:
            return None
        declarations = reading.proposition().declarations
        axis = declarations[0].domain if len(declarations) in (1, 2) else None
        is_real = all(each.variable.sort.is_real for each in declarations)
        if axis is None or not is_real or axis.op not in (*INTERVALS, "set") or OO in axis.args or "-oo" in axis.ops:
            table.fail(
                "for", "a figure needs one variable with a bounded range", "a second gives a curve for each value"
            )
            return None
        curves = []
        for node, label in zip(nodes, labels or [""] * len(nodes), strict=True):
            expr = reading.checker.formula(node, reading.scope)
            unknown = expr.free - {each.variable for each in declarations}
            if not all(x.sort.sequence and x.sort.kind != "vector" for x in unknown):
                raise LanguageError("a curve cannot hold a free term or a function", node.span, "give every start")
            if not expr.sort.is_real:
                raise LanguageError("a curve is a real number", node.span, "plot an entry, a `norm` or an `abs`")
            curves.append(Curve(expr, node, label))
        return Figure(caption, declarations, tuple(curves), ylabel, "x" in log, "y" in log)
    return None


def read_derivation(table: Table) -> DerivationRequest | None:
    if ("method" in table.entries) == ("run" in table.entries):
        table.fail("method", "a derivation needs either `method` or `run`", 'write, for instance, `method = "polyak"`')
    run, definitions = (tuple(source.text for source in table.sources(key)) for key in ("run", "let"))
    request = DerivationRequest(table.text("title"), table.text("method"), run, definitions)
    return None if table.errors else request
