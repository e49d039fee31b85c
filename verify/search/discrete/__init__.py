"""Induction: integer exponents, sums, products, series, runs and powers of a matrix."""
