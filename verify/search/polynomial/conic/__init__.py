"""Semidefinite programs, solved in floats and then made exact."""
