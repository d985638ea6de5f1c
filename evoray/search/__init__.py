"""Spaces, the ask/tell loop, budget, cache, replay and results."""
