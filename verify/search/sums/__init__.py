"""Sums, products and series."""
