"""The order of attempts on a claim, their budgets, and the processes that run them."""
