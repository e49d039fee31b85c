"""Tactics for statements and terms without variables."""
