"""From a call's options to the files, claims, settings and workers that they name."""

import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import verify
from symbolic.language.grammar import read_one
from symbolic.language.parse import parse
from symbolic.language.syntax import LanguageError, Source, did_you_mean
from symbolic.language.text import surface_text
from symbolic.language.tree import Expr
from verify.claims.load import load_files
from verify.claims.model import Claim, ClaimFile
from verify.cli.errors import CallError
from verify.engine.settings import POINTS, Settings
from verify.engine.workers import Pool

MOST_DEFAULT_JOBS = 8


def claim_files(call: Namespace) -> tuple[ClaimFile, ...]:
    audits = sorted(Path(verify.__file__).with_name("audits").glob("*.toml"), reverse=True)
    return load_files(dict.fromkeys(call.files) or audits)


def settings(call: Namespace, claims: Sequence[Claim]) -> Settings:
    names = {declaration.variable.name for claim in claims for declaration in claim.proposition.declarations}
    grid: dict[str, tuple[Expr, ...]] = {}
    for option in call.grid:
        name, values = _grid_values(option)
        if name not in names:
            raise CallError(f"--grid {option}: no claim has a variable `{name}`. {did_you_mean(name, names)}".strip())
        grid[name] = grid.get(name, ()) + values
    points = POINTS if call.points is None else call.points
    shows_grids = call.command == "explain" or (call.command == "report" and call.detail != "findings")
    full_grid = shows_grids or call.points is not None
    reviews = call.command in ("ask", "explain")
    try:
        return Settings(call.digits, points, grid, call.grid_only, call.timeout, full_grid, call.debug, reviews)
    except ValueError as error:
        raise CallError(f"--{error}") from error


def _grid_values(option: str) -> tuple[str, tuple[Expr, ...]]:
    name, _, values = option.partition("=")
    if not (name.strip() and values.strip()):
        raise CallError(f"--grid {option}: write a name and its values, as in --grid kappa=2,100,1e6")
    try:
        numbers = tuple(parse(surface_text(item)) for item in read_one(Source(f"{{{values}}}")).children)
        name = surface_text(read_one(Source(name)))
    except LanguageError as error:
        raise CallError(f"--grid {option}: {error}") from error
    if not all(number.sort.is_number for number in numbers):
        raise CallError(f"--grid {option}: each value must be a finite number")
    return name, numbers


def workers(call: Namespace) -> Pool:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return Pool(call.jobs or min(cores, MOST_DEFAULT_JOBS), call.start_method, call.memory)
