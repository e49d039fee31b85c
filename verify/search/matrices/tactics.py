"""The tactics on matrices that `Attempt.solve` may try."""

from verify.search.matrices.entries import by_entries, by_size

__all__ = ["by_entries", "by_size"]
