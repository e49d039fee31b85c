"""What sample points say about a goal, and which hypotheses bear on its conclusion."""
