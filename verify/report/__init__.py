"""Results as a terminal, JSON and LaTeX show them."""
