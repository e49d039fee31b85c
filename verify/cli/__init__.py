"""The `verify-claims` command."""
