"""Sorting and filtering a history of any length, one column at a time."""
