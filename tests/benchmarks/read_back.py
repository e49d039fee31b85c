"""Read the printed steps of proofs back from their text, and check each on a grid, under what is supposed there.

python tests/benchmarks/read_back.py CERTIFICATES [FILE …]      the bundled audits by default

The certificates are those that `verify-claims check --certificates` stored. A step is a line's statement, the identity
"the sides differ by …", or the identity behind "by adding w·(1) and …".
"""

import re
import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from symbolic.language.build import LINE, WHOLE, conjuncts, eq, interval, normal, total
from symbolic.language.checker import Checker
from symbolic.language.grammar import read_one
from symbolic.language.names import Scope, Value
from symbolic.language.syntax import LanguageError, Node, Source
from symbolic.language.text import surface_text
from symbolic.language.tree import ONE
from verify.claims.load import load_files
from verify.claims.model import Declaration, Proposition
from verify.engine.replay import replay_claims
from verify.engine.stages import grid
from verify.engine.store import read_certificates
from verify.engine.workers import Pool
from verify.kernel.certificate import Certificate, Step
from verify.kernel.checker import check
from verify.kernel.goal import Rejected
from verify.kernel.rules.arithmetic import slack
from verify.numeric.results import GridSettings
from verify.report.patience import in_time, patience
from verify.report.proofs.notation import sequences_in
from verify.report.proofs.obvious import is_idle
from verify.report.proofs.outline import outline

ROOT = Path(__file__).parents[2]


def reread(node):
    return read_one(Source(surface_text(node)))


class Reader:
    """Knows the claim's definitions, and the letters as the proof's first line prints them."""

    def __init__(self, claim, lines):
        self.claim, self.numbered = claim, {}
        opens = lines and lines[0].parts[0] == "Write "
        self.letters = [reread(part) for part in lines[0].parts if isinstance(part, Node)] if opens else []

    def read(self, node, context):
        """The variables and the sequences are those of the formulas in `context`, the last one first."""
        declared = [each.variable for each in self.claim.proposition.declarations]
        values = {x.name: x for x in declared} | sequences_in(self.claim.proposition.statement)
        for formula in context:
            values |= {x.name: x for x in formula.free} | sequences_in(formula)
        shared = Scope({})
        own = Scope({name: Value(value) for name, value in values.items()}, shared)
        for line in self.claim.wording.shared_definitions:
            shared.define(line)
        for line in (*self.claim.wording.definitions, *self.letters):
            own.define(line)
        return Checker(values, internal=True).formula(reread(node), own)

    def steps(self, lines, given=(), around=()):
        """The text, the hypotheses and the statement of each step. None stands for one that cannot be read."""
        around = (*around, *(line.asserts.meaning for line in lines if line.asserts))
        for line in lines:
            here = (*given, *line.supposed)
            # A class reads as one with minimisers outside its claim, so a membership is not read back.
            is_step = line.asserts and not line.introduces and "member" not in line.asserts.meaning.ops
            if is_step and not is_idle(line.asserts.meaning):
                yield from self._steps(line, here, around)
            elif line.label and line.supposed:
                self.numbered[line.label] = line.supposed[-1]
            self.numbered |= {line.label: line.asserts} if line.asserts else {}
            yield from self.steps(line.below, here, around)
            given = (*given, line.asserts) if line.introduces else given

    def _steps(self, line, here, around):
        context = [*(each.meaning for each in here), *around, line.asserts.meaning]
        try:
            hypotheses = [self._hypothesis(each, context) for each in here]
            statement = self.read(line.asserts.node or Node("name", "…"), context)
            yield line.text, hypotheses, statement
            if statement.op in ("lt", "le") and (made_of := self._slack(line.parts, context)) is not None:
                yield line.text, hypotheses, eq(slack(statement), made_of)
        except LanguageError:
            yield line.text, [], None

    def _hypothesis(self, formula, context):
        """One that only a declaration can say, such as a class, is taken as it is."""
        if formula.meaning.ops & {"member", "finite", "contains", "draws"}:
            return formula.meaning
        return self.read(formula.node, [*context, formula.meaning]) if formula.node else formula.meaning

    def _slack(self, parts, context):
        """What the sentence says the right side minus the left is."""
        words = [part if isinstance(part, str) else "F" for part in parts]
        after = {words[i]: parts[i + 1] for i in range(len(parts) - 1)}
        if ": the sides differ by " in after:
            return self.read(after[": the sides differ by "], context)
        if words[:2] != ["By ", "adding "] or "[" in words:
            return None
        terms, weight, is_last = [], ONE, False
        for part in parts[2:]:
            if isinstance(part, Node):
                weight = self.read(part, context)
            elif re.fullmatch(r"\(\d+\)", part):
                premise = self.read(self.numbered[part].node, [*context, self.numbered[part].meaning])
                if premise.op not in ("lt", "le"):
                    return None
                terms, weight = [*terms, weight * slack(premise)], ONE
                if is_last:
                    break
            is_last = is_last or part == " and "
        dropped = [self.read(after["; the term "], context)] if "; the term " in after else []
        return total((*terms, *dropped))


def is_declared(statement):
    return statement.op == "member" and statement.args[0].op == "variable"


def is_about_numbers(statement):
    return all((x.sort.element if x.sort.sequence else x.sort).is_number for x in statement.free)


def proposition(claim, hypotheses, statement):
    """The claim's own variables keep their domains. Any other takes its range from the hypotheses."""
    hypotheses = [h for each in hypotheses for h in conjuncts(normal(each)) if not is_declared(h)]
    if statement.free and is_about_numbers(statement):  # what is known of vectors is then left out
        hypotheses = list(filter(is_about_numbers, hypotheses))
    free = statement.free.union(*(h.free for h in hypotheses))
    own = [replace(each, quantifier="forall") for each in claim.proposition.declarations]
    for each in reversed(own):
        free |= each.domain.free if each.variable in free else set()
    declarations = [each for each in own if each.variable in free]
    for x in sorted(free.difference(each.variable for each in own), key=lambda x: x.name):
        earlier = {each.variable for each in declarations}
        low = [h.args[0] for h in hypotheses if h.op in ("lt", "le") and h.args[1] is x and h.args[0].free <= earlier]
        high = [h.args[1] for h in hypotheses if h.op in ("lt", "le") and h.args[0] is x and h.args[1].free <= earlier]
        ends = (*low, LINE.args[0])[0], (*high, LINE.args[1])[0]
        declarations.append(Declaration(x, interval(*ends) if x.sort.is_real else WHOLE))
    return Proposition(tuple(declarations), tuple(h for h in hypotheses if not is_idle(h)), statement)


def outcome(step, settings):
    """A violation counts once the kernel confirms it: the grid may take a supposition that just fails for true."""
    report = grid(step, settings)[0]
    if report.outcome != "violated":
        return report.outcome
    try:
        check(step, Certificate("refuted", (Step("compute"),), {x.name: v for x, v in report.violation.point.items()}))
    except Rejected:
        return "suspected"
    return "violated"


def outcomes(claim, lines, points=12):
    """For each step its text, and `holds`, `violated`, `unread`, or what else the grid answers."""
    settings = GridSettings(points=points, seconds=1, cross_check=True)
    for text, hypotheses, statement in Reader(claim, lines).steps(lines):
        if statement is None:
            yield text, "unread"
            continue
        step = proposition(claim, hypotheses, statement)
        with patience(3):
            yield text, in_time(partial(outcome, step, settings), "timed out")


def main(certificates, *paths):
    files = load_files(paths or sorted(ROOT.glob("verify/audits/*.toml")))
    claims, counts = [claim for file in files for claim in file.claims], Counter()
    with Pool(1, "fork", 2048) as pool:
        results = list(replay_claims(claims, read_certificates(Path(certificates)), 60, pool))
    for result in results:
        for _, part in result.arguments if result.verdict == "proved" else ():
            for text, found in outcomes(part.claim, outline(part.claim, part.own)):
                counts[found] += 1
                if found in ("violated", "suspected"):
                    print(f"{result.claim.id}: {found}: {text}", flush=True)
    print(dict(counts))
    return bool(counts["violated"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
