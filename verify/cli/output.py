"""Collecting results behind a progress bar, and printing them."""

import json
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TextIO

from rich.console import Console
from rich.text import Text

from verify.engine.results import Result
from verify.report import terminal


def collect(results: Generator[Result, None, None], total: int) -> tuple[dict[str, Result], bool]:
    """The results by id, and whether Ctrl-C came before the last."""
    finished: dict[str, Result] = {}
    try:
        with closing(results), _progress(total) as advance:
            for result in results:
                finished[result.claim.id] = result
                advance()
    except KeyboardInterrupt:
        return finished, True
    return finished, False


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], object]]:
    if total == 1 or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    # Without a refreshing thread: workers are forked from this process.
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as progress:
        task = progress.add_task("claims", total=total)
        yield lambda: progress.update(task, advance=1, refresh=True)


@contextmanager
def working(notice: str) -> Iterator[None]:
    """The notice stands on a terminal for as long as the work lasts."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.live import Live

    with Live(Text(notice, "dim"), console=Console(stderr=True), transient=True, auto_refresh=False) as live:
        live.refresh()
        yield


def width() -> int | None:
    return Console().width if sys.stdout.isatty() else None


def show(lines: Iterable[Text], stream: TextIO | None = None) -> None:
    """In colour only on a terminal."""
    stream = stream or sys.stdout
    if stream.isatty():
        Console(file=stream).print(Text("\n").join([*lines, Text()]), soft_wrap=True, end="")
    else:
        stream.writelines(f"{line.plain}\n" for line in lines)
    stream.flush()


def show_json(document: Mapping[str, object]) -> None:
    print(json.dumps(document, indent=1))


def warn(results: Sequence[Result], *notices: str) -> None:
    show([*terminal.faults(results), *(Text(f"verify-claims: {notice}", "bold") for notice in notices)], sys.stderr)
