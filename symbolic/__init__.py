"""The expression language, and derivations of closed forms."""
