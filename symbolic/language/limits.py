"""Limits on input, each far above what papers bring. Input past one of them is refused with a message."""

FILE_BYTES = 5_000_000
STRING_LENGTH = 100_000
"""Characters in one formula."""
NESTING = 200
"""Levels of operations inside one another, before and after definitions are expanded."""
DIGITS = 10_000
"""Digits of a number as typed, counting the zeros that its exponent stands for."""
EXPANDED_SIZE = 10**9
"""Operations in one formula, were every definition written out in full."""
EXPANSION_STEPS = 100_000
"""Operations read while expanding the definitions of one claim; a repeated call counts once."""
MATRIX_SIDE = 1_000
"""Rows or columns of a matrix whose size is a number."""
WRITTEN_ENTRIES = 10_000
"""Entries of a `diag` or block matrix, which is written out."""
CONTEXTS = 1_000
"""Contexts in one file."""
SYMBOLS = 500
"""Lines of the table `[symbols]`."""

SEQUENCES = 64
"""Sequences in one `run`."""
RUN_INDEX = 10_000
"""Size of a number in the index on the left of a line of `run`."""
PAPER_CHARACTERS = 5_000_000
"""Bytes in all the files of a paper; a file that is included twice counts twice."""
PAPER_FILES = 2_000
"""Inclusions of files in a paper."""
MACRO_TOKENS = 50_000
"""Tokens that one call of a macro expands to, with those of the calls in its body."""
PAPER_TOKENS = 2_000_000
"""Tokens that all the macros of a paper expand to."""
LATEX_NESTING = 40
"""Levels of brackets, fractions and scripts inside one another, in a formula in LaTeX."""
LATEX_TOKENS = 20_000
"""Tokens in one formula in LaTeX, with its macros expanded."""
