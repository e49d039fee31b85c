"""Closed forms for first-order methods on quadratics, computed by SymPy. Each result is also a claim to be checked."""
