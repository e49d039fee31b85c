"""The inference rules. Each module here is read for its `@rule` functions."""
