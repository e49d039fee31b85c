"""Mutation testing of the kernel: python tests/benchmarks/mutants.py [FILE_REGEX] [--sample N] [--again REPORT]

Each place that can be mutated is compiled once, as `mutant if switch(number) else original`. A first run of the
kernel's tests notes which of them reach each switch. Then, for each mutant, a forked process turns its switch on and
runs just those tests, the quickest first, until one fails. The survivors are printed; `--again` reads such a list back.
Only code inside functions is mutated.
"""

import argparse
import ast
import builtins
import copy
import gc
import os
import random
import re
import resource
import signal
import sys
from collections import Counter
from dataclasses import dataclass
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from time import process_time

import pytest

ROOT = Path(__file__).parents[2]
KERNEL = ROOT / "verify/kernel"
GUARDS = ("require", "must_have", "must_lack", "demand", "_require_new", "_require_function", "_require_well_founded")
COLLECTORS = ("needs", "assuming", "all_of", "any_of")
OPERATORS = {ast.Lt: ast.LtE, ast.Gt: ast.GtE, ast.Add: ast.Sub}
OPERATORS |= {new: old for old, new in OPERATORS.items()}
NAMES = {"lt": "le", "all": "any", "min": "max", "forall": "exists"}
NAMES |= {new: old for old, new in NAMES.items()}


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    change: str

    def __str__(self):
        return f"{self.file}:{self.line}: {self.change}"


def changed(node, **fields):
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def each_dropped(node, field):
    parts = getattr(node, field)
    for i, part in enumerate(parts):
        rest = [*parts[:i], *parts[i + 1 :]]
        alone = isinstance(node, ast.BoolOp) and len(rest) == 1
        yield f"drop `{ast.unparse(part)}`", rest[0] if alone else changed(node, **{field: rest})


def variants(node, parent):
    """The mutants of one expression, each with its description."""
    conditions = [getattr(parent, "test", None), getattr(parent, "guard", None), *getattr(parent, "ifs", ())]
    if node in conditions and not isinstance(parent, ast.Assert):
        yield f"negate `{ast.unparse(node)}`", ast.UnaryOp(ast.Not(), node)
    others = []
    match node:
        case ast.BoolOp():
            yield from each_dropped(node, "values")
        case ast.Tuple() if isinstance(parent, ast.Return) and "goal" in ast.unparse(node):
            yield from each_dropped(node, "elts")
        case ast.Compare(ops=ops):
            places = [i for i, op in enumerate(ops) if type(op) in OPERATORS]
            others = [changed(node, ops=[*ops[:i], OPERATORS[type(ops[i])](), *ops[i + 1 :]]) for i in places]
        case ast.BinOp(op=op) if type(op) in OPERATORS:
            others = [changed(node, op=OPERATORS[type(op)]())]
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            if name in GUARDS:
                yield f"drop `{ast.unparse(node)}`", ast.Constant(None)
            elif name in COLLECTORS:
                yield from each_dropped(node, "args")
            elif name in NAMES and isinstance(node.func, ast.Name):
                others = [changed(node, func=ast.Name(NAMES[name], ast.Load()))]
    for other in others:
        yield f"`{ast.unparse(node)}` becomes `{ast.unparse(other)}`", other


def with_switches(node, parent, file, mutants, inside=False):
    """A copy of the tree with a switch at each mutant, which is added to `mutants`."""
    if isinstance(node, list):
        return [with_switches(item, parent, file, mutants, inside) for item in node]
    if not isinstance(node, ast.AST) or isinstance(node, ast.pattern | ast.arguments):
        return node
    deeper = inside or isinstance(node, ast.FunctionDef | ast.Lambda)
    fields = {name: with_switches(value, node, file, mutants, deeper) for name, value in ast.iter_fields(node)}
    result = changed(node, **fields)
    for change, other in variants(node, parent) if inside and isinstance(node, ast.expr) else ():
        switch = ast.Call(ast.Name("switch", ast.Load()), [ast.Constant(len(mutants))], [])
        result = ast.copy_location(ast.IfExp(switch, other, result), node)
        mutants.append(Mutant(file, node.lineno, change))
    return result


class Instrumenter:
    """An import hook for the kernel's files whose names match."""

    def __init__(self, pattern):
        self.pattern, self.mutants = pattern, []

    def find_spec(self, name, path, target=None):
        if not name.startswith("verify.kernel.") or not (spec := PathFinder.find_spec(name, path)):
            return None
        source = Path(spec.origin)
        if re.search(self.pattern, file := source.relative_to(KERNEL).as_posix()):
            tree = with_switches(ast.parse(source.read_text("utf-8")), None, file, self.mutants)
            spec.loader = SourceFileLoader(name, spec.origin)
            spec.loader.get_code = lambda _: compile(ast.fix_missing_locations(tree), spec.origin, "exec")
        return spec


def run_test(item):
    item.ihook.pytest_runtest_setup(item=item)
    item.runtest()
    item.ihook.pytest_runtest_teardown(item=item, nextitem=None)


def forked(work):
    """The exit status of a process that does the work: 0, 1 if that raises, or minus the signal that ends it."""
    if (pid := os.fork()) == 0:
        try:
            resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


class Campaign:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, mutants, choose):
        self.mutants, self.choose = mutants, choose

    def forget(self):
        for cache in self.caches:
            cache.cache_clear()

    def survey(self, items):
        """Each test with its time and the switches that it reaches. This also loads all that the tests load."""
        rows = []
        for item in items:
            self.forget()
            reached, start = set(), process_time()
            builtins.switch = reached.add
            run_test(item)
            rows.append((process_time() - start, item, reached))
        return sorted(rows, key=lambda row: row[0])

    def outcome(self, number, tests):
        def work():
            builtins.switch = {number}.__contains__
            for seconds, item in tests:
                signal.setitimer(signal.ITIMER_PROF, 1 + 4 * seconds)
                run_test(item)

        status = forked(work) if tests else 0
        return "survived" if status == 0 else "timed out" if status == -signal.SIGPROF else "killed"

    def pytest_runtestloop(self, session):
        modules = [module for name, module in sys.modules.items() if name.startswith("verify.kernel.")]
        values = {id(value): value for module in modules for value in vars(module).values()}.values()
        self.caches = [value for value in values if hasattr(value, "cache_clear")]
        rows, tally = self.survey(session.items), Counter()
        self.forget()
        gc.freeze()
        for number in self.choose(self.mutants):
            outcome = self.outcome(number, [(seconds, item) for seconds, item, reached in rows if number in reached])
            tally[outcome] += 1
            if outcome == "survived":
                print(self.mutants[number], flush=True)
        counts = ", ".join(f"{tally[outcome]} {outcome}" for outcome in ("killed", "timed out", "survived"))
        print(f"{tally.total()} of {len(self.mutants)} mutants run: {counts}; {sum(os.times()[:4]):.0f} CPU seconds")
        return True


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="?", default="", help="a pattern for paths within verify/kernel, such as rules/")
    parser.add_argument("--sample", type=int, help="run this many, drawn with a fixed seed")
    parser.add_argument("--again", type=Path, help="run only the survivors in this earlier output")
    options = parser.parse_args()

    def choose(mutants):
        numbers = list(range(len(mutants)))
        if options.again:
            listed = set(re.sub(r":\d+:", ":", options.again.read_text("utf-8")).splitlines())
            numbers = [n for n in numbers if f"{mutants[n].file}: {mutants[n].change}" in listed]
        return sorted(random.Random(0).sample(numbers, min(options.sample or len(numbers), len(numbers))))

    builtins.switch = set().__contains__
    sys.path.insert(0, str(ROOT))
    sys.meta_path.insert(0, instrumenter := Instrumenter(options.files))
    from verify.kernel.checker import all_rules

    all_rules()
    tests = ROOT / "tests/verify/kernel"  # those of the facts test the tables, and no code
    arguments = [str(tests), f"--ignore={tests / 'test_facts.py'}", "-qq", "--capture=no"]
    return pytest.main(arguments, plugins=[Campaign(instrumenter.mutants, choose)])


if __name__ == "__main__":
    sys.exit(main())
