"""Fitted estimators to and from files that hold data, not code."""
