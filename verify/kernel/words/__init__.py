"""Matrices of any size, as polynomials in letters that do not commute."""
