"""Points of a claim about matrices of any size: its counterexamples and its grid."""
