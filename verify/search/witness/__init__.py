"""The search for a point at which a claim is false, or has no value."""
