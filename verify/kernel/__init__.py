"""The trusted base: only `checker.check` turns an argument into a verdict. Nothing here searches or uses floats."""
