"""Claims over function classes and vectors of every dimension."""
