"""Verdicts for the claims of a paper."""

__version__ = "0.2.0"
