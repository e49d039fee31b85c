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
SEQUENCES = 64
"""Sequences in one `run`."""
RUN_INDEX = 10_000
"""Size of a number in the index on the left of a line of `run`."""
