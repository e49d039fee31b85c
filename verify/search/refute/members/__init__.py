"""Counterexamples to claims about vectors, functions, operators, sets, maps and sequences: explicit members of each."""
