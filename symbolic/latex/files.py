"""The files of a paper. Only `.tex`, `.sty` and `.cls` files under one folder are ever opened."""

import os
from pathlib import Path

from symbolic.language import limits
from symbolic.language.syntax import LanguageError, Source, Span
from symbolic.latex.tokens import Token, tokenise

_STYLES = (".sty", ".cls")
_SUFFIXES = (".tex", *_STYLES)


class Folder:
    """As in TeX, a path is relative to the root file. Files are named relative to `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = self._base = Path(os.path.realpath(folder))
        self.in_style = False
        self._open: list[tuple[Path, tuple[int, int]]] = []
        self._styles: set[Path] = set()
        self._room, self._inclusions = limits.PAPER_CHARACTERS, 0

    def root(self, name: str, span: Span) -> list[Token]:
        path = self._inside(self.folder / name, span)
        if path.suffix.lower() != ".tex" or not os.path.isfile(path):
            advice = "give the path of the paper's root `.tex` file, relative to the claim file"
            raise LanguageError(f"`{name}` is not a `.tex` file that exists", span, advice)
        self._base = path.parent
        return self._read(path, span, (0, 0))

    def enter(self, name: str, suffix: str, command: Token, state: tuple[int, int]) -> list[Token] | None:
        """The tokens of an included file, if the paper has it; an empty token ends them. `leave` gives `state` back."""
        bases = [self._base, self._open[-1][0].parent] if self._open else [self._base]
        for base in reversed(bases) if command.text.startswith("\\sub") else bases:
            for file in (name + suffix, name):
                if file.endswith(_SUFFIXES) and "\0" not in file:
                    path = self._inside(base / file, command.span)
                    if path in self._styles:
                        return None
                    if path.suffix in _SUFFIXES and os.path.isfile(path):
                        return self._read(path, command.span, state)
        return None

    def leave(self) -> tuple[int, int]:
        state = self._open.pop()[1]
        self.in_style = any(path.suffix in _STYLES for path, _ in self._open)
        return state

    def _inside(self, path: Path, span: Span) -> Path:
        path = Path(os.path.realpath(str(path).replace("\0", "")))
        if not path.is_relative_to(self.folder):
            advice = "put the claim file in a folder that holds all the paper's sources"
            raise LanguageError("this file lies outside the claim file's folder, so it is not read", span, advice)
        return path

    def _read(self, path: Path, span: Span, state: tuple[int, int]) -> list[Token]:
        name = path.relative_to(self.folder).as_posix()
        if any(path == other for other, _ in self._open):
            raise LanguageError(f"`{name}` includes itself", span, "remove the circular `\\input`")
        try:
            with path.open("rb") as file:
                data = file.read(self._room + 1)
        except OSError as error:
            raise LanguageError(f"cannot read `{name}`: {error.strerror}", span, "check the file") from None
        self._room, self._inclusions = self._room - len(data), self._inclusions + 1
        if self._room < 0 or self._inclusions > limits.PAPER_FILES:
            most = f"{limits.PAPER_CHARACTERS:,} bytes" if self._room < 0 else f"{limits.PAPER_FILES:,} inclusions"
            raise LanguageError(f"the paper has more than {most}", span, "check its chapters one at a time")
        source = Source(data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n"), file=name)
        self._open.append((path, state))
        if is_style := path.suffix in _STYLES:
            self._styles.add(path)
            self.in_style = True
        return [*tokenise(source, private=is_style), Token("", source, len(source.text), len(source.text))]
