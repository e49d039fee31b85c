"""Asymptotic expansions with a bounded remainder, for the rules of `verify.kernel.rules.limits`."""
