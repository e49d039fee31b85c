"""One line of a proof: add up known facts with symbolic weights, expand, and drop what has a sign."""
