"""The words for each family of rules. See `reasons` for how to add one."""
