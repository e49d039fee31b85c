"""Explicit members of the classes, and what each operation on abstract vectors comes to for them, in coordinates.

Trusted: a witness for a claim about vectors, functions, operators, sets or maps is checked through this package.
"""
