"""Claims with `exists`, `least` or `greatest` in `for`: a value that serves, the best one, or a witness against all."""
