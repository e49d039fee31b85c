"""Claims about expectations, by the engine for single lines: what is fair given the past may be added at no cost."""
