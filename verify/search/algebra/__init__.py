"""Tactics for logic, and for polynomial, rational and radical statements."""
