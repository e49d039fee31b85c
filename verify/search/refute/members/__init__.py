"""Witnesses among the explicit members of a class."""
