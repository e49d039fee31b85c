"""Proposals for the true claims nearest to a false one. Each is a claim of its own, which the engine then decides."""
