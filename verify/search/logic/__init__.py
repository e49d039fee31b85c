"""Connectives, quantifiers, instances of hypotheses, and goals without variables."""
