"""Limits, and statements about all large values."""
