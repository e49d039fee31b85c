"""Bounds that compare step n with the start, by a quantity that shrinks at every step."""
