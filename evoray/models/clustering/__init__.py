"""Markov clustering and the classifier built on it."""
