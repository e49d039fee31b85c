"""Computing with terms, with no proof: normal forms, solutions of equations, and recognising a number."""
