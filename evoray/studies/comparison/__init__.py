"""Searchers against one another, with equal budgets and paired seeds."""
