"""Verdicts for the claims of a paper."""

__version__ = "0.1.0"
