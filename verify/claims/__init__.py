"""Claim files as typed values."""
