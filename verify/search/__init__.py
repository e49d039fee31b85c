"""Untrusted search for proofs and witnesses. Each package here offers the tactics that its `tactics` module holds."""
