"""Evaluation in floats, mpmath and balls: sampling, screening and the grid. Nothing here decides a verdict."""
