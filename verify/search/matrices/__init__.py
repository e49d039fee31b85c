"""Tactics for matrices of fixed size, and for the roots of polynomials."""
