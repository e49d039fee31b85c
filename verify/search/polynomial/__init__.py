"""Real algebra: polynomial, rational and radical statements."""
