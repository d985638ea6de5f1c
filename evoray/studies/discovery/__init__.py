"""Clusters of samples or nodes, and their agreement with what is known."""
