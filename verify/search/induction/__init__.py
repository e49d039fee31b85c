"""Induction over an integer, and the sources of its invariants."""
