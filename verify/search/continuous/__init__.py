"""Continuous time: integrals, and potentials along the solutions of differential equations."""
