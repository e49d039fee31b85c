"""The claim language: its tree, parser, checks, printers and evaluator."""
