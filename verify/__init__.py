"""Verdicts for the claims of a paper."""
