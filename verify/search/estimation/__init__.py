"""Goals about abstract vectors and function classes, by performance estimation."""
