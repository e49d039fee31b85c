"""Tactics for limits, suprema, maximisers and quantifiers, and the search for claims about large values."""
