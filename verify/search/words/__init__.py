"""Matrices of any size. `prover` says which method serves which goal."""
