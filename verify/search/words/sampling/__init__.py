"""Exact points of a claim or a goal about matrices."""
