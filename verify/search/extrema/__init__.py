"""Suprema, maximisers, and values for a quantified variable."""
